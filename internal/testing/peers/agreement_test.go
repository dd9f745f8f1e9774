//go:build integration

package peers

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// within logs a difference, for docs/evidence/validation.md. A tolerance of zero asks for no more than that.
func within(t *testing.T, what string, ours, theirs, tolerance float64) {
	t.Helper()
	difference := 0.0
	if ours != theirs {
		difference = ours/theirs - 1
	}
	t.Logf("%s: %.6g against %.6g, %+.2f%%", what, ours, theirs, 100*difference)
	if tolerance > 0 && math.Abs(difference) > tolerance {
		t.Errorf("%s is off by more than %v%%", what, 100*tolerance)
	}
}

// hpccRun is what people's scripts take from fct.txt and pfc.txt.
type hpccRun struct {
	fct, standalone map[string]float64 // by addresses, ports and size
	slowdowns       []float64
	mean, pauses    float64
}

func readHPCC(t *testing.T, dir string) hpccRun {
	t.Helper()
	r := hpccRun{fct: map[string]float64{}, standalone: map[string]float64{}}
	for _, row := range rows(t, dir, "fct.txt") {
		key := strings.Join(row[:5], " ")
		r.fct[key], r.standalone[key] = number(t, row[6]), number(t, row[7])
		r.slowdowns = append(r.slowdowns, max(1, r.fct[key]/r.standalone[key]))
		r.mean += r.slowdowns[len(r.slowdowns)-1]
	}
	r.mean /= float64(len(r.slowdowns))
	for _, row := range rows(t, dir, "pfc.txt") {
		r.pauses += number(t, row[4])
	}
	return r
}

// publishedSlowdowns is the peer's mean, p50, p95 and p99, from the table that came with its runs. The stored fct.txt of
// ls64_dcqcn and of fat320_dcqcn do not match that table but Sluice's own output, so they are no reference.
func publishedSlowdowns(t *testing.T, name string) (figures []float64) {
	t.Helper()
	const firstFigure, columns = 8, 14
	for line := range strings.Lines(content(t, data(t, "ns3", "README.md"))) {
		if cells := strings.Split(line, "|"); len(cells) == columns && strings.TrimSpace(cells[1]) == name {
			for _, cell := range cells[firstFigure : firstFigure+4] {
				figures = append(figures, number(t, strings.TrimSpace(cell)))
			}
			return figures
		}
	}
	t.Fatalf("the table has no row for %s", name)
	return nil
}

type tolerances struct{ everyFlow, mean, p50, p95, p99, pauses float64 }

// The tolerances are about twice the spread of the peer between its own seeds, which the README of its
// runs lists. The pauses of the two DCQCN incasts are held to less than that.
func TestAgreementWithNS3(t *testing.T) {
	lone := tolerances{everyFlow: 0.001}
	// In these the peer draws no random number, so it has no spread. Only the order of ties differs.
	exact := tolerances{mean: 0.01, p50: 0.01, p95: 0.01, p99: 0.01, pauses: 0.02}
	for name, tolerance := range map[string]tolerances{
		"lone_dcqcn":       lone,
		"lone_hpcc":        lone,
		"lone_timely":      lone,
		"lone_dctcp":       lone,
		"ecmp_probe":       lone,
		"incast16_pfconly": exact,
		"dumbbell_hpcc":    exact,
		"dumbbell_dctcp":   exact,
		// These two have no spread either, but magnify those ties. They get twice the difference seen.
		"dumbbell_timely": {mean: 0.01, p50: 0.04, p95: 0.04, p99: 0.04, pauses: 0.02},
		"victim_pfconly":  {mean: 0.01, p50: 0.01, p95: 0.01, p99: 0.02, pauses: 0.15},

		"dumbbell_dcqcn": {mean: 0.03, p50: 0.10, p95: 0.10, p99: 0.10, pauses: 0.02},
		"incast16_dcqcn": {mean: 0.10, p50: 0.05, p95: 0.20, p99: 0.20, pauses: 0.25},
		"victim_dcqcn":   {mean: 0.10, p50: 0.16, p95: 0.14, p99: 0.09, pauses: 0.25},
		"ls64_dcqcn":     {mean: 0.035, p50: 0.025, p95: 0.015, p99: 0.10},
		"ls64_hpcc":      {mean: 0.008, p50: 0.004, p95: 0.012, p99: 0.055},
		"ls64_dctcp":     {mean: 0.004, p50: 0.008, p95: 0.01, p99: 0.035},
		"ls64_timely":    {mean: 0.08, p50: 0.04, p95: 0.15, p99: 0.08},
		// Both programs hash alike here, so the spread is that of the random marks alone. It is from two
		// runs, whose tails happen to agree, so these get the median's.
		"ls32_pfc_dcqcn": {mean: 0.06, p50: 0.12, p95: 0.12, p99: 0.12, pauses: 0.14},
		// The peer was run only once. This is like ls64_dcqcn, with a thinner tail.
		"fat320_dcqcn": {mean: 0.035, p50: 0.025, p95: 0.05, p99: 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			summary, dir := simulate(t, ns3Case(t, name), "--compat", "hpcc")
			ours := readHPCC(t, dir)
			theirs := readHPCC(t, data(t, "ns3", name))
			if summary.Drops > 0 || summary.Unfinished > 0 || len(ours.fct) != len(theirs.fct) {
				t.Fatalf("%d drops; %d flows against %d", summary.Drops, len(ours.fct), len(theirs.fct))
			}
			if math.Abs(summary.Slowdown.Mean-ours.mean) > 1e-6 || float64(summary.Pauses) != ours.pauses {
				t.Errorf("summary.json has %v and %d pauses; the peer's files have %v and %v",
					summary.Slowdown.Mean, summary.Pauses, ours.mean, ours.pauses)
			}
			worst := 0.0
			for key, fct := range theirs.fct {
				worst = max(worst, math.Abs(ours.fct[key]/fct-1))
				if ours.standalone[key] != theirs.standalone[key] {
					t.Fatalf("flow %s: standalone time %v against %v", key, ours.standalone[key],
						theirs.standalone[key])
				}
			}
			within(t, "worst flow", 1+worst, 1, tolerance.everyFlow)
			published := publishedSlowdowns(t, name)
			within(t, "mean", ours.mean, published[0], tolerance.mean)
			within(t, "p50", percentile(ours.slowdowns, 50), published[1], tolerance.p50)
			within(t, "p95", percentile(ours.slowdowns, 95), published[2], tolerance.p95)
			within(t, "p99", percentile(ours.slowdowns, 99), published[3], tolerance.p99)
			within(t, "pauses", ours.pauses, theirs.pauses, tolerance.pauses)
		})
	}
}

// Between the peer's runs of perm1024 the median spreads by 4.5%, and the last finish, which is one
// unlucky flow, by a third. In the other cases its two forks differ by about 1%, or only one finishes.
func TestAgreementWithHtsim(t *testing.T) {
	for name, tolerance := range map[string]struct{ median, last float64 }{
		"perm128":    {median: 0.09},
		"perm1024":   {median: 0.09},
		"a2a128":     {median: 0.02, last: 0.025},
		"a2a128par":  {median: 0.035, last: 0.065},
		"incast1024": {median: 0.025, last: 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			summary, dir := simulate(t, htsimCase(t, name), "--compat", "htsim")
			if summary.Drops > 0 || summary.Unfinished > 0 {
				t.Fatalf("%d drops, %d not done", summary.Drops, summary.Unfinished)
			}
			flows := rows(t, dir, "flows.csv")[1:]
			var ours, theirs, finishes []float64
			for i, row := range rows(t, data(t, "htsim", name, "fct_uet.csv"))[1:] {
				if !slices.Equal(flows[i][:4], row[:4]) {
					t.Fatalf("our flow %v is their %v", flows[i], row)
				}
				finishes = append(finishes, number(t, row[6]))
				ours = append(ours, number(t, flows[i][5])/1000)
				theirs = append(theirs, finishes[i]-number(t, row[5]))
			}
			within(t, "median", percentile(ours, 50), percentile(theirs, 50), tolerance.median)
			within(t, "last finish", summary.EndNs/1000, slices.Max(finishes), tolerance.last)
		})
	}
}

func TestFlowsThatHangInThePeerFinishHere(t *testing.T) {
	for _, name := range []string{"loss_gbn", "linkdown"} {
		if summary, _ := simulate(t, ns3Case(t, name)); summary.Unfinished > 0 || summary.Drops == 0 ||
			summary.Retransmitted == 0 {
			t.Errorf("%s: %d drops, %d resent, not done: %+v", name, summary.Drops, summary.Retransmitted,
				summary.NotDone)
		}
		// With its model they hang too, but not in silence.
		summary, _ := simulate(t, ns3Case(t, name), "--compat", "hpcc")
		if summary.Unfinished == 0 || !strings.Contains(summary.NotDone[0].Reason, "no retransmit timer") {
			t.Errorf("%s with --compat: %+v", name, summary.NotDone)
		}
	}
}

func TestThePeersFilesRunLosslessWithoutItsModel(t *testing.T) {
	for _, name := range []string{"lone_hpcc", "victim_pfconly", "victim_dcqcn", "ls32_pfc_dcqcn"} {
		summary, dir := simulate(t, ns3Case(t, name))
		if summary.Drops > 0 || summary.Unfinished > 0 {
			t.Errorf("%s: %d drops, %d not done", name, summary.Drops, summary.Unfinished)
		}
		for _, flow := range rows(t, dir, "flows.csv")[1:] {
			if number(t, flow[7]) < 1 {
				t.Errorf("%s: %v", name, flow)
			}
		}
	}
}

func TestRerunsAndThreadsGiveTheSameBytes(t *testing.T) {
	for _, args := range [][]string{
		append(ns3Case(t, "linkdown"), "--compat", "hpcc"), ns3Case(t, "victim_dcqcn"), append(htsimCase(t, "a2a128"), "--compat", "htsim"),
	} {
		_, want := simulate(t, args, "--threads", "1")
		_, threaded := simulate(t, args, "--threads", "4")
		_, rerun := simulate(t, []string{want + "/scenario.yaml"}, "--threads", "2")
		for _, file := range []string{"summary.json", "flows.csv", "ports.csv", "counters.csv", "unfinished.csv", "scenario.yaml"} {
			if text := content(t, want, file); content(t, threaded, file) != text || content(t, rerun, file) != text {
				t.Errorf("%v: %s differs", args, file)
			}
		}
	}
}

func TestNamedDistributionsAreThePublishedOnes(t *testing.T) {
	for name, file := range map[string]string{"hadoop": "FbHdp_distribution.txt", "web-search": "WebSearch_distribution.txt", "storage": "AliStorage2019.txt"} {
		args := []string{"../../../examples/datacenter.yaml", "--set", "stop=1us", "--set"}
		_, named := simulate(t, args, "workload.0.poisson.sizes="+name)
		_, read := simulate(t, args, "workload.0.poisson.sizes_file="+data(t, "ns3", "cdf", file))
		if content(t, named, "flows.csv") != content(t, read, "flows.csv") {
			t.Errorf("%s draws other flows than %s", name, file)
		}
	}
	simulate(
		t,
		[]string{
			"../../../examples/datacenter.yaml",
			"--set",
			"stop=1us",
			"--set",
			"workload.0.poisson.sizes_file=" + data(t, "ns3", "cdf", "GoogleRPC2008.txt"),
		},
	)
}
