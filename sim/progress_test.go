package sim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

func runWith(t *testing.T, text string, options sim.Options) *sim.Summary {
	t.Helper()
	s, err := scenario.Parse("s.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return &result.Summary
}

func TestTheEstimateIsCloseToTheHopsOfTheRun(t *testing.T) {
	const fabric = "topology: {leaf_spine: {leaves: 2, spines: 4, hosts_per_leaf: 4}}\n"
	for _, rest := range []string{
		"workload: [{permutation: {size: 1MB}}]",
		"workload: [{permutation: {size: 1MB}}]\nnic: {ack_every: 8}",
		"workload: [{incast: {size: 1GB}}]\nstop: 10ms\ncc: {algorithm: none}",
		"workload: [{long_running: {from: h0-h3, to: h4, duration: 10ms}}]\ncc: {algorithm: none}",
		"workload: [{job: {placement: scattered, steps: [{collective: all-reduce, size: 4MB}]}}]",
	} {
		var estimate sim.Estimate
		summary := runWith(t, fabric+rest, sim.Options{OnEstimate: func(e sim.Estimate) { estimate = e }})
		if ratio := estimate.PacketHops / float64(summary.PacketHops); math.Abs(math.Log(ratio)) > math.Log(1.5) {
			t.Errorf("%s: the estimate is %.2f times the hops", rest, ratio)
		}
	}
}

func TestBytesOnNVLinkDoNotPassForProgress(t *testing.T) {
	const heavyLast = `
topology: {rail_optimised: {servers_per_group: 2, rails: 4}}
workload:
  - job:
      parallel: {tensor: 4}
      steps:
        - {collective: all-reduce, group: tensor, size: 64MiB, repeat: 10}
        - {compute: 1s}
        - {collective: all-reduce, group: data, size: 32MiB}`
	var beforeFabric, last float64
	runWith(t, heavyLast, sim.Options{Progress: func(p sim.Progress) {
		if p.Simulated < units.Second {
			beforeFabric = p.Fraction
		}
		last = p.Fraction
	}})
	if beforeFabric > 0.3 || last < 0.9 {
		t.Errorf("%.2f was done before the first packet, and %.2f at the last look", beforeFabric, last)
	}
}

func TestTheFastEngineIsNamedOnlyWhereItSuits(t *testing.T) {
	for rest, want := range map[string]bool{
		"workload: [{permutation: {size: 2MB}}]":                          true,
		"workload: [{permutation: {size: 8KB}}]":                          false,
		"workload: [{permutation: {size: 2MB}}]\ncc: {algorithm: timely}": false,
	} {
		var estimate sim.Estimate
		options := sim.Options{OnEstimate: func(e sim.Estimate) { estimate = e }}
		runWith(t, "topology: {single_switch: {hosts: 2}}\n"+rest, options)
		if estimate.SuitsFastEngine != want {
			t.Errorf("%s: %+v", rest, estimate)
		}
	}
}

func TestAFastRunsProgressCoversItsTrial(t *testing.T) {
	const text = `
engine: fast
topology: {leaf_spine: {leaves: 8, spines: 8, hosts_per_leaf: 8}}
workload: [{job: {steps: [{collective: all-reduce, algorithm: ring, size: 1MB}, {collective: all-gather, size: 1MB}]}}]`
	var withTrial, without []float64
	runWith(t, text, sim.Options{Progress: func(p sim.Progress) { withTrial = append(withTrial, p.Fraction) }})
	runWith(t, text, sim.Options{
		SkipPerfectNetwork: true,
		Progress:           func(p sim.Progress) { without = append(without, p.Fraction) },
	})
	if len(withTrial) <= len(without) || !slices.IsSorted(withTrial) || withTrial[len(without)-1] > 0.7 {
		t.Errorf("the fractions are %.2f with the trial, and %.2f without", withTrial, without)
	}
}
