package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/network"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

var seeds = flag.Uint64("seeds", 150, "random scenarios for each property")

// forRandom runs a check on lossless and on troubled scenarios. A failure prints the scenario,
// which sluice sim runs as it is.
func forRandom(t *testing.T, draw func(dice) *scenario.Scenario, check func(*testing.T, *scenario.Scenario)) {
	t.Helper()
	for seed := range *seeds {
		s := draw(newDice(seed))
		check(t, s)
		if t.Failed() {
			t.Fatalf("with seed %d:\n%s", seed, yamlOf(t, s))
		}
	}
}

func either(d dice) *scenario.Scenario {
	if d.oneIn(4) {
		return d.troubledSubnet()
	}
	draw := d.troubled
	if d.oneIn(3) {
		draw = d.lossless
	}
	s := draw()
	if d.oneIn(5) {
		d.moveToTiers(s)
	} else if d.oneIn(6) {
		d.moveToPlanes(s)
	}
	d.probe(s)
	if d.oneIn(3) {
		d.moveToUET(s)
	}
	if d.oneIn(4) {
		s.LinkRetry = new(true)
	}
	return s
}

func yamlOf(t *testing.T, s *scenario.Scenario) string {
	t.Helper()
	var text strings.Builder
	if err := s.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// transcript is everything that a run can tell, as text.
func transcript(t *testing.T, s *scenario.Scenario, config network.Config, sample bool) (results, samples string) {
	t.Helper()
	var all, series strings.Builder
	r, err := run(t.Context(), s, Options{Sample: sample, OnPause: func(p Pause) { fmt.Fprintln(&all, p) }}, config)
	if err != nil {
		t.Fatal(err)
	}
	summary := r.Summary
	encoder := json.NewEncoder(&all)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(summary); err != nil {
		t.Fatal(err)
	}
	for i := range summary.Jobs {
		fmt.Fprintln(&all, r.RankTimeline(i))
	}
	for flow := range r.Flows() {
		fmt.Fprintln(&all, flow)
	}
	for probe := range r.Probes() {
		fmt.Fprintln(&all, probe)
	}
	for collective := range r.Collectives() {
		fmt.Fprintln(&all, collective)
	}
	for lane := range r.Lanes() {
		fmt.Fprintln(&all, lane)
	}
	for sample := range r.Samples() {
		if sample.Port == 1 && sample.Priority%3 == 0 {
			fmt.Fprintln(&series, int64(sample.At), int64(sample.TxBytes), int64(sample.Held), int64(sample.PausedFor))
		}
	}
	return all.String(), series.String()
}

func firstDifference(a, b string) string {
	linesA := strings.Split(a, "\n")
	linesB := strings.Split(b, "\n")
	for i := range min(len(linesA), len(linesB)) {
		if linesA[i] != linesB[i] {
			return fmt.Sprintf("line %d:\n%s\n%s", i, linesA[i], linesB[i])
		}
	}
	return "one is longer"
}

func TestThreadsAndWindowsAgreeWithTheOracle(t *testing.T) {
	// Every device a unit and a chunk of its own, and every window shared.
	finest := network.Tuning{UnitPorts: 1, ChunkPorts: 1}
	configs := map[string]network.Config{
		"1 thread":  {Threads: 1, Tuning: network.DefaultTuning},
		"2 threads": {Threads: 2, Tuning: finest},
		"4 threads": {Threads: 4, Tuning: finest},
		"small units": {
			Threads: 2,
			Tuning:  network.Tuning{Window: 400 * units.Nanosecond, UnitPorts: 12, ChunkPorts: 4, Thick: 8},
		},
	}
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		sample := *s.Seed%4 == 0
		s.Model.WholeNanoseconds = new(*s.Seed%3 == 0)
		want, wantSamples := transcript(t, s,
			network.Config{Scheduler: func(engine.Config) network.Scheduler { return newOracle() }}, sample)
		for name, config := range configs {
			if got, samples := transcript(t, s, config, sample); got != want || samples != wantSamples {
				t.Errorf("%s differs from the oracle at %s", name, firstDifference(got+samples, want+wantSamples))
			}
		}
		if got, _ := transcript(t, s, configs["1 thread"], !sample); got != want {
			t.Errorf("sampling changes the result at %s", firstDifference(got, want))
		}
	})
}

// The random scenarios are too small for bursts of tasks, for units of many servers, and for mail to be warmed.
func TestThreadsAgreeWithTheOracleOnALargeAllToAll(t *testing.T) {
	s, err := scenario.Parse("large.yaml", `
topology:
  rail_optimised: {groups: 2, servers_per_group: 12, rails: 8, spines: 6}
  host_links: {rate: 400Gbps, length: 5m}
  fabric_links: {length: 50m}
workload:
  - job: {library: ideal, steps: [{collective: all-to-all, size: 1MiB}]}`)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := transcript(t, s, network.Config{Scheduler: func(engine.Config) network.Scheduler { return newOracle() }}, false)
	for _, threads := range []int{1, 4} {
		if got, _ := transcript(t, s, network.Config{Threads: threads, Tuning: network.DefaultTuning}, false); got != want {
			t.Errorf("%d threads differ from the oracle at %s", threads, firstDifference(got, want))
		}
	}
}

func mustRun(t *testing.T, s *scenario.Scenario) *Result {
	t.Helper()
	r, err := Run(t.Context(), s, Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// build compiles a scenario, and sets up the packet engine for it.
func build(s *scenario.Scenario, options Options, config network.Config) (*network.Network, error) {
	m, err := compile(s, options)
	if err != nil {
		return nil, err
	}
	return newNetwork(m, options, config)
}

// runKeepingEngine is mustRun for a test that looks into the devices afterwards.
func runKeepingEngine(t *testing.T, s *scenario.Scenario) (*Result, *network.Network) {
	t.Helper()
	n, err := build(s, Options{}, network.Config{Threads: 1, Tuning: network.DefaultTuning})
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := simulate(t.Context(), n, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return newResult(recorded), n
}

func TestBytesAreConservedAndBuffersReturnToZero(t *testing.T) {
	endings := map[string]int{}
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		r, n := runKeepingEngine(t, s)
		endings[r.Summary.Ended]++
		checkFlowAccounts(t, r)
		// What hosts sent was received by hosts, was dropped, or is stuck in a switch.
		var balance, dropped, held units.Bytes
		for lane := range r.Lanes() {
			if !lane.IsSwitch {
				balance += lane.TxBytes - lane.RxBytes
			}
			balance -= lane.Queued
			dropped += lane.DroppedBytes
			held += lane.Held
		}
		ended := r.Summary.Ended
		if balance != dropped && !floods(s) && !isSilent(s) && (ended == "drained" || ended == "stalled") {
			t.Errorf("%d bytes left the hosts for good, and %d were dropped", balance, dropped)
		}
		if r.Summary.Ended != "drained" {
			return
		}
		g := n.Model.Graph
		for node := graph.NodeID(g.Hosts); int(node) < len(g.Nodes); node++ {
			used, _, _ := n.Switches.Shared(node)
			held += max(used, -used)
		}
		if held != 0 {
			t.Errorf("%d bytes of buffer are still held", held)
		}
	})
	if endings["drained"] == 0 || endings["stalled"] == 0 {
		t.Errorf("some runs should have drained, and some stalled: %v", endings)
	}
}

// isSilent reports whether the counters may miss a drop.
func isSilent(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Faults, func(f scenario.Fault) bool { return f.SilentDrop != nil })
}

// floods reports whether switches may copy packets.
func floods(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Faults, func(f scenario.Fault) bool { return f.DeadHost != nil }) ||
		slices.ContainsFunc(s.Workload,
			func(item workload.Item) bool { return item.Broadcast != nil || item.Multicast != nil })
}

func checkFlowAccounts(t *testing.T, r *Result) {
	t.Helper()
	var acked, drops int64
	for f := range r.Flows() {
		acked += int64(f.Acked)
		if (f.Status == Done) != (f.Reason == "") || f.Status == Done && f.Acked != f.Size || f.Acked > f.Size {
			t.Errorf("flow %+v", f)
		}
		parts := []units.Time{f.Time.Sending, f.Time.RateLimited, f.Time.Paused, f.Time.Retransmitting, f.Time.Waiting}
		if slices.Min(parts) < 0 ||
			f.Status == Done && (f.Time.Sending == 0 || parts[0]+parts[1]+parts[2]+parts[3]+parts[4] != f.FCT) ||
			f.Time.Paused > 0 && r.Summary.Pauses == 0 {
			t.Errorf("the time of flow %+v", f)
		}
	}
	for _, site := range r.Summary.DropSites {
		drops += site.Packets
	}
	if acked != r.Summary.AckedBytes || drops != r.Summary.Drops {
		t.Errorf("flows have %d bytes and sites %d drops; the summary has %d and %d",
			acked, drops, r.Summary.AckedBytes, r.Summary.Drops)
	}
}

func TestEnoughHeadroomMeansNoDrop(t *testing.T) {
	var pauses int64
	forRandom(t, dice.lossless, func(t *testing.T, s *scenario.Scenario) {
		summary := mustRun(t, s).Summary
		pauses += summary.Pauses
		// TCP is lossy. A random graph may deadlock, but nothing else may stop a flow.
		if slices.ContainsFunc(summary.DropSites, func(site DropSite) bool { return site.Priority != 0 }) ||
			(summary.Unfinished > 0 || len(summary.Jobs) > 0 && summary.Jobs[0].Status != Done) &&
				!slices.ContainsFunc(summary.Findings, func(f Finding) bool { return f.Code == "pfc-deadlock" }) {
			t.Errorf("drops %+v, not done %+v", summary.DropSites, summary.NotDone)
		}
	})
	if pauses < int64(*seeds) {
		t.Errorf("only %d pauses: the scenarios do not test headroom", pauses)
	}
}

func TestSlowdownIsNeverBelowOne(t *testing.T) {
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		check := func() {
			for f := range mustRun(t, s).Flows() {
				if f.Status == Done && f.FCT < f.Ideal {
					t.Errorf("flow %d took %v, less than its ideal %v", f.ID, f.FCT, f.Ideal)
				}
			}
		}
		check()
		// Flows that run one at a time come nearest to the bound.
		s.Workload = s.Workload[:1]
		if s.InfiniBand.OpenSM == nil {
			s.Switch.Buffer.Threshold = new(units.MB)
		}
		for i := range s.Workload[0].Flows {
			s.Workload[0].Flows[i].Start = units.Time(i) * units.Millisecond
		}
		check()
	})
}

func TestNoLinkEverCarriesMoreThanItsRate(t *testing.T) {
	var fullest float64
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		m, err := model.Compile(s)
		if err != nil {
			t.Fatal(err)
		}
		scheduler := newOracle()
		n := network.New(m, network.Config{Scheduler: func(engine.Config) network.Scheduler { return scheduler }})
		sent := make([]units.Bytes, len(m.Graph.Ports))
		freeAt := make([]units.Time, len(m.Graph.Ports))
		scheduler.around = func(e engine.Event, run func()) {
			run()
			for id, port := range m.Graph.Ports {
				if total := n.Wire.SentOnWire(graph.PortID(id)); total > sent[id] {
					if e.Time < freeAt[id] {
						t.Errorf("%s began a frame at %v, and the one before lasts until %v",
							m.Graph.PortName(graph.PortID(id)), e.Time, freeAt[id])
					}
					freeAt[id] = e.Time + port.Rate.TimeFor(total-sent[id])
					sent[id] = total
					fullest = max(fullest, float64(port.Rate.TimeFor(total))/float64(freeAt[id]))
				}
			}
		}
		m.Scenario.Stop = 30 * units.Microsecond
		n.Run(t.Context(), &sampledProgress{newSampler(m, nil, false), newMeter(m, nil, nil)})
	})
	if fullest < 0.99 {
		t.Errorf("no link was ever fuller than %.2f", fullest)
	}
}

func TestNothingLeavesAPausedQueue(t *testing.T) {
	watched := 0
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		s.Model.AcksIgnorePause = nil
		m, err := model.Compile(s)
		if err != nil {
			t.Fatal(err)
		}
		scheduler := newOracle()
		n := network.New(m, network.Config{Scheduler: func(engine.Config) network.Scheduler { return scheduler }})
		scheduler.around = func(e engine.Event, run func()) {
			before := slices.Clone(n.Wire.Volumes)
			paused := slices.Clone(n.Wire.Ports)
			run()
			for id, lane := range n.Lanes {
				index := n.Wire.Index(id, lane)
				if paused[id].Paused.Has(lane) {
					watched++
					if n.Wire.Volumes[index].TxPackets != before[index].TxPackets {
						t.Errorf("%s sent in a paused lane at %v", m.Graph.PortName(id), e.Time)
					}
				}
			}
		}
		m.Scenario.Stop = 30 * units.Microsecond
		n.Run(t.Context(), &sampledProgress{newSampler(m, nil, false), newMeter(m, nil, nil)})
	})
	if watched == 0 {
		t.Error("no lane was ever paused")
	}
}

func TestTheFilledScenarioRerunsToTheSameResult(t *testing.T) {
	config := network.Config{Threads: 1, Tuning: network.DefaultTuning}
	forRandom(t, either, func(t *testing.T, s *scenario.Scenario) {
		before := yamlOf(t, s)
		filled := yamlOf(t, mustRun(t, s).Scenario)
		again, err := scenario.Parse("filled.yaml", filled)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := transcript(t, s, config, false)
		if got, _ := transcript(t, again, config, false); got != want {
			t.Errorf("the rerun differs at %s", firstDifference(got, want))
		}
		if refilled := yamlOf(t, mustRun(t, again).Scenario); refilled != filled {
			t.Errorf("filling in twice changes %s", firstDifference(refilled, filled))
		}
		if after := yamlOf(t, s); after != before {
			t.Errorf("Run changed its scenario at %s", firstDifference(after, before))
		}
	})
}
