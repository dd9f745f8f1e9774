package diagnose

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
)

const second = telemetry.Second

// A rig is a fabric whose counters a test advances by hand. All links are 100G, and half busy in priority 3.
type rig struct {
	*Engine
	graph  *graph.Graph
	lanes  [][]telemetry.Lane // by device; for each port, the whole and then its priorities
	probes [][]telemetry.Probe
	now    telemetry.Instant
	silent map[string]bool
	change func(*telemetry.Snapshot)
}

const halfBusy = 6_250_000_000 // bytes a second

func newRig(tb testing.TB, topology string, priorities ...telemetry.Priority) *rig {
	tb.Helper()
	s, err := scenario.Parse("rig.yaml", "topology: {host_links: {rate: 100Gbps}, "+topology+"}")
	if err != nil {
		tb.Fatal(err)
	}
	m, err := model.CompileFabric(s)
	if err != nil {
		tb.Fatal(err)
	}
	g := m.Graph
	r := &rig{
		Engine: New(&telemetry.Cabling{Graph: g}, Options{}),
		graph:  g,
		now:    1e9 * second,
		silent: map[string]bool{},
	}
	r.lanes = make([][]telemetry.Lane, len(g.Nodes))
	r.probes = make([][]telemetry.Probe, len(g.Nodes))
	for id, port := range g.Ports {
		for _, priority := range append([]telemetry.Priority{telemetry.WholePort, 3}, priorities...) {
			if !g.IsHost(port.Node) || priority == 3 || priority == telemetry.WholePort {
				all := telemetry.Set(1<<telemetry.RateMbps-1) &^ (1 << telemetry.XmitWait)
				r.lanes[port.Node] = append(
					r.lanes[port.Node],
					telemetry.Lane{
						Port:     strconv.Itoa(g.PortNumber(graph.PortID(id))),
						Priority: priority,
						Present:  all,
					},
				)
			}
		}
	}
	return r
}

func smallRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}")
	r.run(2, nil)
	return r
}

// lane finds one by a name such as leaf0:1.
func (r *rig) lane(port string, priority telemetry.Priority) *telemetry.Lane {
	device, name, _ := strings.Cut(port, ":")
	id, _ := r.graph.Device(device)
	return &r.lanes[id][slices.IndexFunc(r.lanes[id], func(l telemetry.Lane) bool { return l.Port == name && l.Priority == priority })]
}

// hold has the receiver pause the sender for a share of one second.
func (r *rig) hold(sender, receiver string, share float64) {
	tx := r.lane(sender, 3)
	rx := r.lane(receiver, 3)
	tx.Values[telemetry.PausedNs] += uint64(share * 1e9)
	rx.Values[telemetry.PausingNs] += uint64(share * 1e9)
	frames := uint64(6000 + 100_000*(1-share)) // refreshes, and many more if it is let go in between
	tx.Values[telemetry.PauseFramesReceived] += frames
	rx.Values[telemetry.PauseFramesSent] += frames
	tx.Values[telemetry.TxBytes] -= uint64(share * halfBusy)
	rx.Values[telemetry.RxBytes] -= uint64(share * halfBusy)
}

func (r *rig) storm() {
	r.hold("leaf0:1", "h0:1", 1)
	r.hold("spine0:1", "leaf0:3", 1)
	r.hold("leaf1:3", "spine0:2", 1)
	r.hold("h2:1", "leaf1:1", 1)
}

func (r *rig) advance(each func()) {
	r.now += second
	for _, lanes := range r.lanes {
		for i := range lanes {
			if l := &lanes[i]; l.Priority == 3 || l.Priority == telemetry.WholePort {
				l.Values[telemetry.TxBytes] += halfBusy
				l.Values[telemetry.RxBytes] += halfBusy
			}
		}
	}
	if each != nil {
		each()
	}
}

func (r *rig) poll() Report {
	for id, node := range r.graph.Nodes {
		s := telemetry.Snapshot{Device: node.Name, At: r.now, Lanes: r.lanes[id], Probes: r.probes[id]}
		if r.change != nil {
			s.Lanes = slices.Clone(s.Lanes)
			r.change(&s)
		}
		if !r.silent[node.Name] {
			r.Observe(&s)
		}
	}
	return r.Diagnose(r.now)
}

func (r *rig) run(seconds int, each func()) (last Report) {
	for range seconds {
		r.advance(each)
		last = r.poll()
	}
	return last
}

func verdicts(r Report) string {
	var all []string
	for _, i := range r.Incidents {
		all = append(all, fmt.Sprintf("#%d %s %s %v", i.ID, i.Kind, i.Culprit, i.Hosts))
		if i.End != nil {
			all[len(all)-1] += fmt.Sprintf(" for %v s", (*i.End - i.Start).Seconds())
		}
	}
	return strings.Join(all, "; ")
}

func expect(t *testing.T, r Report, want string) {
	t.Helper()
	if got := verdicts(r); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStormIsOneIncidentFromStartToEnd(t *testing.T) {
	r := smallRig(t)
	r.NoteChange(Change{r.now - 3600*second, "leaf0", "long ago"})
	r.NoteChange(Change{r.now - second, "h0", "firmware"})
	r.NoteChange(Change{r.now, "spine1", "elsewhere"})
	expect(t, r.run(3, func() { r.hold("leaf0:1", "h0:1", 0.5) }), "#1 slow-receiver h0 [h0]")
	expect(t, r.run(2, r.storm), "#1 pause-storm h0 [h0 h2 h1 h3]")
	r.run(1, func() { r.hold("leaf0:1", "h0:1", 0.5) })
	last := r.run(5, nil)
	expect(t, last, "#1 pause-storm h0 [h0 h2 h1 h3] for 6 s")
	if changes := last.Incidents[0].Changes; len(changes) != 2 || changes[0].What != "firmware" {
		t.Errorf("changes: %v", changes)
	}
	expect(t, r.run(2, r.storm), "#1 pause-storm h0 [h0 h2 h1 h3]")
	r.run(60, nil)
	expect(t, r.run(2, r.storm), "#2 pause-storm h0 [h0 h2 h1 h3]; #1 pause-storm h0 [h0 h2 h1 h3] for 13 s")
}

func TestAStormIsFoundThroughSilentDevices(t *testing.T) {
	for silent, want := range map[string]string{
		"h0": "#1 pause-storm h0 [h0 h2 h1 h3]", "leaf0": "#1 pause-storm h0 [h0 h2 h1 h3]",
		"leaf0 spine0": "#1 pause-storm h0 [h0 h2 h3]", "h0 leaf0": "#1 pause-storm h0 [h2 h0 h1 h3]",
	} {
		r := smallRig(t)
		for name := range strings.FieldsSeq(silent) {
			r.silent[name] = true
		}
		r.run(5, nil)
		last := r.run(6, r.storm)
		expect(t, last, want)
		if !slices.Equal(slices.Sorted(slices.Values(last.Coverage.Silent)), strings.Fields(silent)) {
			t.Errorf("silent: %v, not %s", last.Coverage.Silent, silent)
		}
	}
}

func TestAnIncidentDoesNotEndBecauseItsWitnessesFellSilent(t *testing.T) {
	r := smallRig(t)
	r.run(2, r.storm)
	for _, node := range r.graph.Nodes {
		r.silent[node.Name] = true
	}
	expect(t, r.run(20, nil), "#1 pause-storm h0 [h0 h2 h1 h3]")
}

func TestResetsWrapsAndJumpsMakeNoRate(t *testing.T) {
	r := smallRig(t)
	l := r.lane("leaf0:1", 3)
	whole := r.lane("leaf0:1", telemetry.WholePort)
	l.Values[telemetry.PauseFramesReceived] = 1<<32 - 5
	l.Values[telemetry.IngressDrops] = 1000
	whole.Values[telemetry.CRCErrors] = 500
	r.Engine = New(r.cabling, Options{})
	r.run(2, nil)
	l.Values[telemetry.PauseFramesReceived] = 3
	wrapped := r.run(1, nil)
	if !slices.ContainsFunc(wrapped.Coverage.Gaps,
		func(gap string) bool { return strings.Contains(gap, "leaf0 were reset") }) {
		t.Errorf("gaps: %q", wrapped.Coverage.Gaps)
	}
	r.run(100, nil)
	r.change = func(s *telemetry.Snapshot) { // one reading of zeros, as while a database restarts
		for i := range s.Lanes {
			clear(s.Lanes[i].Values[:])
		}
	}
	r.run(1, nil)
	r.change = nil
	r.run(1, nil)
	l.Remove(telemetry.IngressDrops)
	r.run(1, nil)
	l.Set(telemetry.IngressDrops, 2000)
	expect(t, r.run(1, nil), "")
	l.Values[telemetry.IngressDrops]++
	expect(t, r.run(1, nil), "#1 lossless-drops leaf0 [h0]")
}

// SONiC refreshes a port's counters every second and a queue's every ten, and Broadcom's chips give no durations.
func TestSlowQueueCountersAreNoStandstill(t *testing.T) {
	r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}")
	r.silent["h0"] = true
	shown := uint64(0)
	r.change = func(s *telemetry.Snapshot) {
		s.Refresh = second
		s.QueueRefresh = 10 * second
		for i := range s.Lanes {
			l := &s.Lanes[i]
			l.Remove(telemetry.PausedNs, telemetry.PausingNs, telemetry.QueuedBytes)
			if s.Device == "leaf0" && l.Port == "1" && l.Priority == 3 {
				if r.now/second%10 == 0 {
					shown = l.Values[telemetry.TxBytes]
				}
				l.Values[telemetry.TxBytes] = shown
			}
		}
	}
	expect(t, r.run(40, func() { r.hold("leaf0:1", "h0:1", 0.5) }), "#1 slow-receiver h0 [h0]")
	// Other priorities keep the port busy, so the storm shows only once the queue's counter is overdue.
	expect(t, r.run(25, func() { r.hold("leaf0:1", "h0:1", 1) }), "#1 pause-storm h0 [h0]")
}

func (r *rig) probeAll(targets int) {
	for host := range r.graph.Hosts {
		for i := range 2 * targets {
			target := (host + 1 + i/2*(r.graph.Hosts/targets+1)) % r.graph.Hosts
			r.probes[host] = append(r.probes[host],
				telemetry.Probe{Target: r.graph.Nodes[target].Name, Priority: telemetry.Priority(i % 2 * 3)})
		}
	}
}

// answer has all probes come back, but a share of those between some pairs.
func (r *rig) answer(each, lost uint64, isHit func(from, to string) bool) {
	for host, probes := range r.probes {
		for i := range probes {
			p := &probes[i]
			p.Answered += each
			if isHit(r.graph.Nodes[host].Name, p.Target) {
				p.Answered -= lost
				p.Lost += lost
			}
		}
	}
}

func TestADeadAgentIsNoPathFault(t *testing.T) {
	for _, isDead := range []bool{true, false} {
		r := newRig(t, "leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}")
		r.probeAll(7)
		r.run(3, func() { r.answer(10, 0, func(_, _ string) bool { return false }) })
		r.silent["h5"] = isDead
		last := r.run(12, func() { r.answer(10, 10, func(from, to string) bool { return from == "h5" || to == "h5" }) })
		if isDead {
			expect(t, last, "")
		} else if got := verdicts(last); !strings.HasPrefix(got, "#1 silent-path h5 ") {
			t.Error(got)
		}
	}
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	r := smallRig(t)
	for i := range 3 * mostClosed {
		r.NoteChange(Change{r.now, "leaf0", "a"})
		r.NoteChange(Change{r.now, "leaf0", "b"})
		r.run(1,
			func() { r.lane("leaf0:"+strconv.Itoa(1+i%4), telemetry.WholePort).Values[telemetry.CRCErrors] += 100 })
		r.run(10, nil)
	}
	got := len(r.run(1, nil).Incidents)
	if got != mostClosed || len(r.ledger.cases) > 0 || len(r.ledger.changes) != mostChanges {
		t.Errorf("%d incidents, %d open, %d changes", got, len(r.ledger.cases), len(r.ledger.changes))
	}
}

// BenchmarkRound takes in the snapshots of 32,768 hosts and 1,152 switches with all eight priorities, and
// diagnoses them. Each host has 48 series of probes. Use -benchtime 1000x to see that memory stays flat.
func BenchmarkRound(b *testing.B) {
	for _, trouble := range []string{"storm", "silent-loss"} {
		b.Run(trouble, func(b *testing.B) {
			r := newRig(b, "clos: {pods: 32, leaves_per_pod: 16, aggs_per_pod: 16, spines: 128, hosts_per_leaf: 64}", 0,
				1, 2, 4, 5, 6, 7)
			r.probeAll(24)
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc) / 1e6
			}
			r.Engine = nil
			rigOnly := heap()
			r.Engine = New(&telemetry.Cabling{Graph: r.graph}, Options{})
			each := r.stormEverywhere
			want := "#1 pause-storm h0 "
			if trouble == "silent-loss" {
				each = func() { r.answer(4, 2, func(from, to string) bool { return from == "h77" || to == "h77" }) }
				want = "#1 silent-path h77 "
			}
			last := r.run(6, each)
			early := heap()
			for b.Loop() {
				b.StopTimer()
				r.advance(each)
				b.StartTimer()
				last = r.poll()
			}
			if got := verdicts(last); !strings.HasPrefix(got, want) || len(last.Incidents) != 1 {
				b.Fatalf("%.200s", got)
			}
			late := heap()
			b.ReportMetric(late-rigOnly, "engine-MB")
			b.ReportMetric(late, "with-snapshots-MB")
			b.ReportMetric(late-early, "growth-MB")
			runtime.KeepAlive(r)
		})
	}
}

// stormEverywhere stalls h0, and every link into a switch.
func (r *rig) stormEverywhere() {
	r.answer(4, 2, func(from, to string) bool { return len(from) != len(to) })
	for id, lanes := range r.lanes {
		for i := range lanes {
			l := &lanes[i]
			port := r.graph.Nodes[id].FirstPort
			number, _ := strconv.Atoi(l.Port)
			if l.Priority == 3 {
				if peer := r.graph.Ports[port+graph.PortID(number-1)].PeerNode; peer == 0 || !r.graph.IsHost(peer) {
					l.Values[telemetry.TxBytes] -= halfBusy
					l.Values[telemetry.PausedNs] += 1e9
				}
			}
		}
	}
}

func TestAStormGoesOnThoughCountersAreRefreshedMoreSlowlyThanRead(t *testing.T) {
	r := smallRig(t)
	for _, host := range []string{"h0", "h1", "h2", "h3"} {
		r.silent[host] = true
	}
	r.run(3, r.storm)
	for range 3 {
		began := r.now
		for range 4 {
			r.now += second
			r.poll()
		}
		r.now = began
		for range 5 {
			r.advance(r.storm)
		}
		if last := r.poll(); len(last.Incidents) != 1 || last.Incidents[0].End != nil {
			t.Fatal(verdicts(last))
		}
	}
	for range 2 {
		r.now += second
		if last := r.poll(); last.Incidents[0].End != nil {
			t.Fatal(verdicts(last))
		}
	}
}

// once is the diagnosis of two readings of the switches, with no durations of pauses, a minute apart.
func once(t *testing.T, meanwhile func(*rig)) Report {
	t.Helper()
	r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}")
	r.options.Once = true
	r.change = func(s *telemetry.Snapshot) {
		for i := range s.Lanes {
			s.Lanes[i].Present &^= telemetry.SetOf(telemetry.PausedNs, telemetry.PausingNs)
		}
	}
	r.run(1, nil)
	for range 60 {
		r.advance(nil)
	}
	meanwhile(r)
	return r.poll()
}

func TestAStormInPartOfAnIntervalIsNotMissed(t *testing.T) {
	expect(t, once(t, func(r *rig) { r.lane("leaf0:1", 3).Values[telemetry.PauseFramesReceived] += 120_000 }), "#1 slow-receiver h0 [h0]")
	expect(t, once(t, func(r *rig) { r.lane("leaf0:1", 3).Values[telemetry.PauseFramesReceived] += 500 }), "")
}

func TestOneBadFrameBetweenTwoReadingsIsOnlyMentioned(t *testing.T) {
	last := once(t, func(r *rig) { r.adding("leaf0:1", telemetry.CRCErrors, 1)() })
	expect(t, last, "")
	if !strings.Contains(strings.Join(last.Coverage.Gaps, ""), "Errors were counted at leaf0:1") {
		t.Errorf("gaps: %v", last.Coverage.Gaps)
	}
	expect(t, once(t, func(r *rig) { r.adding("leaf0:1", telemetry.CRCErrors, 3)() }), "#1 corrupting-link h0 [h0]")
}

func TestPausesOnAPortWithNoCablingBlameTheDeviceOnIt(t *testing.T) {
	reading := func(at telemetry.Instant, frames uint64) []telemetry.Snapshot {
		l := telemetry.Lane{Port: "Ethernet1", Priority: 3}
		l.Set(telemetry.PauseFramesReceived, frames)
		return []telemetry.Snapshot{{Device: "leaf0", At: at, Lanes: []telemetry.Lane{l}}}
	}
	report, err := Between(&telemetry.Cabling{}, Readings{Before: reading(second, 1), After: reading(61*second, 4e6)})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, report, "#1 slow-receiver leaf0:Ethernet1 []")
}
