package sim_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

const tracedIncast = `
topology: {leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 4}}
switch: {buffer: {threshold: 20KB}}
workload:
- incast: {from: h4-h11, to: h0, size: 1MB}
- {flows: [{id: 20, src: h1, dst: h5, size: 1MB}], transport: tcp}
- {flows: [{id: 21, src: h6, dst: h0, size: 1MB}], verb: read}
faults: [{link_down: {link: [leaf2, spine0], at: 300us, reroute_delay: 10us}}]`

type traced struct {
	*sim.Result
	flows []sim.FlowPoint
	ports []sim.PortPoint
}

func runTraced(t *testing.T, every units.Time, threads int, sets ...string) traced {
	t.Helper()
	var r traced
	trace := &sim.Trace{
		Flows: []string{"1-2, 20", "h[6,7]"}, Ports: []string{"leaf0,h0", "h4", "leaf1,h4"}, Every: every,
		OnFlow: func(p sim.FlowPoint) { r.flows = append(r.flows, p) },
		OnPort: func(p sim.PortPoint) { r.ports = append(r.ports, p) },
	}
	var err error
	r.Result, err = sim.Run(t.Context(), parse(t, tracedIncast, sets...), sim.Options{Trace: trace, Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestATraceChangesNoResultAndThreadsNoTrace(t *testing.T) {
	plain := simulate(t, tracedIncast)
	for _, every := range []units.Time{0, 700 * ns} {
		one := runTraced(t, every, 1)
		many := runTraced(t, every, 3)
		if !reflect.DeepEqual(one.Summary, plain.Summary) {
			t.Errorf("every %v: the summary is not that of a run without a trace", every)
		}
		if !slices.Equal(one.flows, many.flows) || !slices.Equal(one.ports, many.ports) {
			t.Errorf("every %v: threads changed the trace", every)
		}
		if !slices.IsSortedFunc(one.ports, func(a, b sim.PortPoint) int { return int(a.At - b.At) }) {
			t.Errorf("every %v: the points are out of order", every)
		}
	}
}

func TestATraceOfEveryChangeAddsUpToTheTotals(t *testing.T) {
	r := runTraced(t, 0, 1, "cc.algorithm=dctcp")
	var peak units.Bytes
	var paused, since units.Time
	wasPaused := false
	for _, p := range r.ports {
		if p.Device == "leaf0" {
			peak = max(peak, p.Queued)
		}
		if p.Device != "h4" || p.Priority != 3 {
			continue
		}
		if wasPaused {
			paused += p.At - since
		}
		wasPaused = p.Paused
		since = p.At
	}
	totals := outcome{Result: r.Result}
	if want := totals.lane(t, "h4", 1, 3).PausedFor; paused != want || paused == 0 {
		t.Errorf("h4 was paused for %v by its trace, and for %v by its counters", paused, want)
	}
	// A packet that comes and one that leaves at the same instant make one point.
	if want := totals.lane(t, "leaf0", 1, 3).PeakQueued; peak > want || peak < want-4200 {
		t.Errorf("the queue peaked at %v by its trace, and at %v by its counters", peak, want)
	}
	last := map[int64]sim.FlowPoint{}
	for _, p := range r.flows {
		last[p.ID] = p
	}
	for f := range r.Flows() {
		p, isTraced := last[f.ID]
		if isTraced && f.ID != 21 && (p.At != f.Start+f.FCT || p.Acked != f.Size || p.Window == 0 || p.RTT == 0) {
			t.Errorf("flow %d ended at %v, and its trace with %+v", f.ID, f.Start+f.FCT, p)
		}
	}
	if len(last) != 6 {
		t.Errorf("%d flows were traced", len(last))
	}
}

func TestAPointAtAnIntervalIsTheLastChangeBeforeIt(t *testing.T) {
	changes := runTraced(t, 0, 1).flows
	now := map[int64]sim.FlowPoint{}
	points := runTraced(t, 5*us, 1).flows
	for _, p := range points {
		for ; len(changes) > 0 && changes[0].At < p.At; changes = changes[1:] {
			now[changes[0].ID] = changes[0]
		}
		// It also counts what has arrived since the last ACK.
		const betweenAcks = 2 * 64 * 4096
		want := now[p.ID]
		arrived := p.Acked - want.Acked
		want.Acked = p.Acked
		if p.At%(5*us) != 0 || arrived < 0 || arrived > betweenAcks || p.Acked < units.MB && p.FlowState != want.FlowState {
			t.Fatalf("%+v follows the change %+v", p, want)
		}
	}
	if len(points) < 100 {
		t.Errorf("only %d points", len(points))
	}
}

func TestATraceChangesNoJobWithMoreConnectionsThanPorts(t *testing.T) {
	s := parse(t, `
topology: {rail_optimised: {groups: 1, servers_per_group: 3, rails: 8, spines: 2}}
workload:
- job: {steps: [{collective: all-to-all, size: 1MiB}, {collective: all-reduce, size: 1MiB}]}`)
	var points int
	trace := &sim.Trace{Ports: []string{"h0"}, OnPort: func(sim.PortPoint) { points++ }}
	traced, err := sim.Run(t.Context(), s, sim.Options{Trace: trace})
	if err != nil {
		t.Fatal(err)
	}
	plain, err := sim.Run(t.Context(), s, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if points == 0 || !reflect.DeepEqual(traced.Summary, plain.Summary) {
		t.Errorf("with a trace of %d points the run ends at %v, and without at %v", points, traced.Summary.EndNs, plain.Summary.EndNs)
	}
}

func TestMistakesInATrace(t *testing.T) {
	for want, trace := range map[string]sim.Trace{
		`--trace-flows: "99" names no flow`:  {Flows: []string{"1,99"}},
		`--trace-flows: "h0" names no flow`:  {Flows: []string{"h0"}},
		"--trace-port: there is no port":     {Ports: []string{"leaf0:99"}},
		"--trace-every: 1ps is outside the ": {Every: ps},
	} {
		_, err := sim.Run(t.Context(), parse(t, tracedIncast), sim.Options{Trace: &trace})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := sim.Run(t.Context(), parse(t, rivals, "engine=fast"), sim.Options{Trace: &sim.Trace{Flows: []string{"1"}}})
	if err == nil || !strings.Contains(err.Error(), "use --engine packet") {
		t.Errorf("on the fast engine: %v", err)
	}
}

func TestAWarmUpIsLeftOutOfTheStatisticsAndChangesNothingElse(t *testing.T) {
	const text = `
topology: {single_switch: {hosts: 8}}
workload:
- incast: {to: h0, size: 1MB}
- flows: [{src: h1, dst: h2, size: 1MB, start: 1ms}]
- {long_running: {from: h3, to: h4, start: 900us, duration: 1100us}, rate: 10Gbps}
- request_response: {clients: h5, servers: h0, every: 20us, duration: 1500us}`
	whole := simulate(t, text)
	warm := simulate(t, text, "warm_up=1ms")
	late := 0
	for i, f := range warm.flows {
		if f.InWarmUp != (f.Start < ms) || f.FCT != whole.flows[i].FCT {
			t.Errorf("with a warm-up, %+v", f)
		}
		if !f.InWarmUp {
			late++
		}
	}
	s := &warm.Summary
	if s.MeasuredFlows() != late || s.WarmUp.Flows != s.Flows-late || s.Slowdown.Max > 1.2 || s.Marks != whole.Summary.Marks {
		t.Errorf("%d flows are measured, of %d late ones: %+v", s.MeasuredFlows(), late, s.Slowdown)
	}
	if before := whole.Summary.Latency[0]; s.Latency[0].Requests >= before.Requests || s.Latency[0].Ns.Max > before.Ns.Max/5 {
		t.Errorf("the latency is %+v, and without a warm-up %+v", s.Latency[0], before)
	}
	// The second millisecond has 1 MB, and a flow at 10G less its framing.
	if want := 8 + 9.8; math.Abs(s.ThroughputGbps-want) > 0.2 {
		t.Errorf("the throughput is %.2f Gb/s, want %.2f", s.ThroughputGbps, want)
	}
	fast, _ := sim.Run(t.Context(), parse(t, rivals, "engine=fast", "warm_up=500us", "workload.1.long_running.start=500us"),
		sim.Options{})
	if got := fast.Summary.ThroughputGbps; got < 95 || got > 100 {
		t.Errorf("on the fast engine, a full link of 100G carries %.1f Gb/s", got)
	}
	_, err := sim.Run(t.Context(), parse(t, text, "warm_up=1ms", "stop=1ms"), sim.Options{})
	if err == nil || !strings.Contains(err.Error(), "warm_up: leaves nothing to measure") {
		t.Errorf("a warm-up as long as the run: %v", err)
	}
}
