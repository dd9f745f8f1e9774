package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

func TestScenariosDifferKeyByKey(t *testing.T) {
	flows := func(count int, size string) string {
		return "workload: [{flows: [" + strings.Repeat("{src: h0, dst: h1, size: "+size+"},", count) + "]}]"
	}
	for _, c := range []struct {
		a, b string
		want []document.Difference
	}{
		{"seed: 1\nnic: {mtu: 1KiB}", "nic: {mtu: 1024}\nseed: 1", nil},
		{"seed: 1\nstop: 1ms", "seed: 2\nnic: {mtu: 1KiB}", []document.Difference{{Key: "seed", A: "1", B: "2"}, {Key: "stop", A: "1ms"}, {Key: "nic", B: "{mtu: 1KiB}"}}},
		{"pfc: {priorities: [3]}", "pfc: {priorities: [3, 4]}", []document.Difference{{Key: "pfc.priorities", A: "[3]", B: "[3, 4]"}}},
		{"cc: {algorithm: hpcc, params: {eta: 0.9}}", "cc: {algorithm: hpcc, params: {eta: 0.8}}", []document.Difference{{Key: "cc.params.eta", A: "0.9", B: "0.8"}}},
		{"cc: {algorithm: hpcc, params: {eta: 0.9}}", "cc: {algorithm: dctcp, params: {g: 0.1}}", []document.Difference{{Key: "cc.algorithm", A: "hpcc", B: "dctcp"}}},
		{flows(1, "1MB"), flows(1, "2MB"), []document.Difference{{Key: "workload.0.flows.0.size", A: "1MB", B: "2MB"}}},
		{flows(50, "1MB"), flows(51, "1MB"), []document.Difference{{Key: "workload.0.flows.50", B: "{src: h0, dst: h1, size: 1MB}"}}},
		{flows(50, "1MB"), flows(50, "2MB"), []document.Difference{{Key: "workload.0.flows", A: "(a list of 50)", B: "(a list of 50; 50 differ)"}}},
	} {
		parse := func(text string) scenario.Scenario {
			s, err := scenario.Parse("s.yaml", text)
			if err != nil {
				t.Fatal(err)
			}
			return *s
		}
		if got := scenarios(parse(c.a), parse(c.b)); !slices.Equal(got, c.want) {
			t.Errorf("%.60s: got %q, want %q", c.a, got, c.want)
		}
	}
}

func TestFindingsMatchByCodeAndFirstPort(t *testing.T) {
	at := func(where string, ports ...string) sim.Finding {
		return sim.Finding{Code: "lossless-drop", Where: where, Ports: ports}
	}
	storm := sim.Finding{Code: "pause-storm", Where: "storm", Ports: []string{"s:2"}}
	got := findings([]sim.Finding{at("s:1", "s:1"), at("s:2", "s:2")},
		[]sim.Finding{storm, at("s:1 and 1 more", "s:1", "s:3")})
	if len(got.OnlyA) != 1 || got.OnlyA[0].Where != "s:2" || len(got.OnlyB) != 1 || got.OnlyB[0].Where != "storm" ||
		len(got.Both) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSizeClassesPairWhereTheyOverlap(t *testing.T) {
	a := []sim.SizeClass{{MinBytes: 1, MaxBytes: 900}, {MinBytes: 20_000, MaxBytes: 50_000}}
	b := []sim.SizeClass{
		{MinBytes: 2000, MaxBytes: 2000},
		{MinBytes: 50_000, MaxBytes: 90_000},
		{MinBytes: 1e6, MaxBytes: 1e6},
	}
	var got []string
	for _, class := range sizeClasses(a, b) {
		got = append(got, fmt.Sprint(class.MinBytes, class.MaxBytes, class.A != nil, class.B != nil))
	}
	want := []string{"1 900 true false", "2000 2000 false true", "20000 90000 true true", "1000000 1000000 false true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFlowsAreRankedByTheirChange(t *testing.T) {
	// Each flow took 100 ns in A, and so many in B. Zero is a failure.
	times := []float64{100.5, 110, 50, 400, 0, 120, 90, 300, 200, 100, 100, 0}
	var a, b []runfolder.Flow
	for i, time := range times {
		a = append(a, runfolder.Flow{ID: int64(i), Src: "x", Dst: "y", Bytes: 10, FCTNs: 100, Status: sim.Done})
		b = append(b, a[i])
		if time == 0 {
			b[i].Status = sim.Failed
		}
		b[i].FCTNs = time
	}
	b[9].Bytes = 40 // it is long-running, and sent more
	a[10].Status = sim.Unfinished
	a[11].Status = sim.Unfinished
	slices.Reverse(b)

	c := flowChanges(a, b)
	ids := func(flows []FlowChange) (ids []int64) {
		for _, f := range flows {
			ids = append(ids, f.ID)
		}
		return ids
	}
	if !slices.Equal(ids(c.Worse), []int64{4, 3, 7, 8, 5}) || !slices.Equal(ids(c.Better), []int64{10, 9, 2, 6}) {
		t.Errorf("worse are %v, and better %v", ids(c.Worse), ids(c.Better))
	}
	counts := []int{c.Faster, c.Slower, c.Alike, c.OnlyA, c.OnlyB, c.Neither}
	if !slices.Equal(counts, []int{3, 5, 1, 1, 1, 1}) {
		t.Errorf("the counts are %v", counts)
	}
	if flowChanges(a, b[1:]) != nil {
		t.Error("runs with more and fewer flows match")
	}
	b[0].Dst = "z"
	if flowChanges(a, b) != nil {
		t.Error("flows to different hosts match")
	}
}

func TestQueuesAreWeighedByTimeAndAbsentWithoutTheirFiles(t *testing.T) {
	levels := []plot.Point{{X: 0, End: 1, Y: 100}, {X: 1, End: 4, Y: 20}}
	a := &runfolder.Run{
		PeakQueues: map[runfolder.Port]int64{{Name: "s:1"}: 100, {Name: "s:2"}: 300},
		Plots:      []plot.Plot{{Name: DeepestQueuePlot, Series: []plot.Series{{Points: levels}}}},
	}
	q := queues(a, &runfolder.Run{PeakQueues: map[runfolder.Port]int64{{Name: "s:1"}: 600}})
	peak := q.Figures[0]
	mean := q.Figures[1]
	if *peak.A != 300 || *peak.Change != 1 || *mean.A != 40 || mean.B != nil {
		t.Errorf("the peak goes from %v by %v, and the mean from %v to %v", *peak.A, *peak.Change, *mean.A, mean.B)
	}
	if len(q.Ports) != 2 || q.Ports[0].Port != "s:1" || *q.Ports[1].B != 0 {
		t.Errorf("the ports are %+v", q.Ports)
	}
	if q := queues(a, &runfolder.Run{}); q.Figures[0].B != nil || q.Ports[0].B != nil {
		t.Error("a folder without a table of ports has queues")
	}
}
