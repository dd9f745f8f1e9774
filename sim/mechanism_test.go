package sim_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/examples"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

const (
	ps = units.Picosecond
	ns = units.Nanosecond
	us = units.Microsecond
	ms = units.Millisecond
)

// parse reads a scenario, and applies settings of the form key=value.
func parse(t testing.TB, text string, sets ...string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", text)
	for _, set := range sets {
		key, value, _ := strings.Cut(set, "=")
		if err == nil {
			err = s.Set(key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type outcome struct {
	*sim.Result
	flows  []sim.Flow
	pauses []sim.Pause
}

func simulate(t testing.TB, text string, sets ...string) outcome {
	t.Helper()
	var o outcome
	var err error
	o.Result, err = sim.Run(t.Context(), parse(t, text, sets...),
		sim.Options{OnPause: func(p sim.Pause) { o.pauses = append(o.pauses, p) }})
	if err != nil {
		t.Fatal(err)
	}
	o.flows = slices.Collect(o.Flows())
	return o
}

func (o outcome) lane(t *testing.T, device string, port, priority int) sim.LaneTotals {
	t.Helper()
	for lane := range o.Lanes() {
		if lane.Device == device && lane.Port == port && lane.Priority == priority {
			return lane
		}
	}
	t.Fatalf("no lane %s:%d priority %d", device, port, priority)
	return sim.LaneTotals{}
}

func (o outcome) onlyDrops(t *testing.T, cause string) {
	t.Helper()
	sites := o.Summary.DropSites
	if len(sites) == 0 || slices.ContainsFunc(sites, func(s sim.DropSite) bool { return s.Cause != cause }) {
		t.Errorf("want drops by %s alone, got %+v", cause, sites)
	}
}

func near[T ~int64 | ~float64](t *testing.T, what string, got, want T, tolerance float64) {
	t.Helper()
	if math.Abs(float64(got-want)) > tolerance*float64(want) {
		t.Errorf("%s is %v, want %v within %v%%", what, got, want, 100*tolerance)
	}
}

const lone = `
topology: {single_switch: {hosts: 2}}
workload: [{flows: [{src: h0, dst: h1, size: 10000}]}]`

// At 100G a byte takes 80 ps. On the wire a packet is its payload and 82 bytes, the first 16 more,
// and an ACK is 86 bytes. So 10,000 bytes are packets of 4194, 4178 and 1890 bytes: 10,262 in all.
func TestALoneFlowTakesTheTimeWorkedOutByHand(t *testing.T) {
	for name, c := range map[string]struct {
		sets  []string
		want  units.Time
		loose bool // the ideal is below it
	}{
		"store and forward": {nil, 4*us + (10262+4194+2*86)*80*ps, false},
		"one byte, padded":  {[]string{"workload.0.flows.0.size=1"}, 4*us + (2*102+2*86)*80*ps, false},
		"switch latency":    {[]string{"switch.latency=600ns"}, 4*us + 1200*ns + (10262+4194+2*86)*80*ps, false},
		"cut-through":       {[]string{"switch.forwarding=cut-through"}, 4*us + (10262+64+86+64)*80*ps, false},
		"VLAN tags":         {[]string{"qos.trust=pcp"}, 4*us + (10274+4198+2*90)*80*ps, false},
		"1.6T over 99 m":    {[]string{"topology.host_links={rate: 1.6T, length: 99m}"}, 2*us + (10262+4194+2*86)*5*ps, false},
		"10G, MTU 1024":     {[]string{"topology.host_links.rate=10G", "nic.mtu=1024"}, 4*us + (10000+10*82+16+1122+2*86)*800*ps, false},
		"two messages":      {[]string{"nic.message_size=5000"}, 4*us + (10000+4*82+2*16+4194+2*86)*80*ps, false},
		"coalesced ACKs":    {[]string{"nic.ack_every=100"}, 4*us + (10262+4194+2*86)*80*ps, false},
		"faster fabric": {
			[]string{"topology={leaf_spine: {leaves: 2, spines: 3, hosts_per_leaf: 1}, fabric_links: {rate: 400G, delay: 2us}}"},
			12*us + (10262+4194+2*86)*80*ps + 2*(4194+86)*20*ps, false,
		},
		"slower trunk": {
			[]string{"topology={dumbbell: {hosts_per_side: 1}, fabric_links: {rate: 10G}}"},
			6*us + (4194+1890+2*86)*80*ps + (10262+86)*800*ps, false,
		},
		// The first switch must store the frame, since its uplink is the faster.
		"cut-through to a faster link": {
			[]string{"topology={dumbbell: {hosts_per_side: 1}, fabric_links: {rate: 400G}}", "switch.forwarding=cut-through"},
			6*us + (4194+10262+2*86)*80*ps + 2*64*20*ps, true,
		},
	} {
		for _, algorithm := range []string{"none", "dcqcn", "dcqcn-nic", "timely", "dctcp"} {
			flow := simulate(t, lone, append(c.sets, "cc.algorithm="+algorithm)...).flows[0]
			if flow.FCT != c.want || (flow.Ideal == c.want) == c.loose {
				t.Errorf("%s, %s: took %v with an ideal of %v, want %v", name, algorithm, flow.FCT, flow.Ideal, c.want)
			}
		}
	}
}

func TestAckCoalescing(t *testing.T) {
	o := simulate(t, lone, "workload.0.flows.0.size=409601", "nic.ack_every=8")
	if acks := o.lane(t, "h1", 1, 3).TxPackets; acks != 101/8+1 {
		t.Errorf("101 packets got %d ACKs", acks)
	}
	for _, every := range []string{"4", "16", "1000"} {
		o := simulate(t, lone, "workload.0.flows.0.size=10MB", "nic.ack_every="+every, "cc.algorithm=dctcp")
		near(t, "the slowdown with a window and an ACK every "+every, o.flows[0].Slowdown, 1, 0.01)
	}
}

// A fast sender behind a port that drains next to nothing.
const blocked = `
topology:
  graph:
    hosts: [a, b]
    switches: [sw]
    links: [{a: a, b: sw, rate: 100G}, {a: sw, b: b, rate: 10Mbps}]
nic: {mtu: 1168, retransmit_timeout: 0s}
model: {first_overhead: 0}
switch: {buffer: {cell: 1, reserve: 0, threshold: 12000}}
pfc: {reaction: 500ns}
cc: {algorithm: none}
stop: 900us
workload: [{flows: [{src: a, dst: b, size: 10MB}]}]`

func TestAPauseIsAFrameThatTakesTime(t *testing.T) {
	// Frames are 1230 bytes and take 100 ns. The first goes straight on, and the eleventh is past
	// the threshold when it arrives at 2.1 us. The pause then takes 6.72 ns to send, 1 us to travel
	// and 500 ns to act. By then 37 frames have begun: 9 fit below the threshold, and 27 do not.
	o := simulate(t, blocked)
	want := []sim.Pause{{At: 3606720 * ps, Lane: sim.Lane{Device: "a", Port: 1, Peer: "sw", Priority: 3}, Paused: true}}
	if !slices.Equal(o.pauses, want) {
		t.Errorf("pauses are %v, want %v: refreshes must hold it past its 335 us", o.pauses, want)
	}
	if lane := o.lane(t, "sw", 1, 3); lane.PeakHeadroom != 27*1230 || lane.Drops != 0 {
		t.Errorf("%+v", lane)
	}
	if o := simulate(t, blocked, "switch.buffer.headroom=33210"); o.Summary.Drops != 0 {
		t.Errorf("exactly enough headroom drops %d", o.Summary.Drops)
	}
	o = simulate(t, blocked, "switch.buffer.headroom=33209")
	o.onlyDrops(t, "headroom-full")
	if o.Summary.Drops != 1 || o.Summary.Findings[0].Code != "lossless-drop" {
		t.Errorf("a byte less drops %d, with %+v", o.Summary.Drops, o.Summary.Findings)
	}
}

func TestAPauseWaitsForTheWire(t *testing.T) {
	// A frame from c to a has the wire from 2.05 us to 2.15 us.
	o := simulate(t, blocked, "topology.graph.hosts=[a, b, c]", "topology.graph.links.2={a: c, b: sw}",
		"workload.0.flows.1={src: c, dst: a, size: 1168, start: 950ns}")
	if at := o.pauses[0].At; at != 3656720*ps {
		t.Errorf("the pause took effect at %v", at)
	}
}

func TestAPauseExpiresWithoutRefresh(t *testing.T) {
	o := simulate(t, blocked, "pfc.quanta=1000", "pfc.refresh=3")
	if got := o.pauses[1].At - o.pauses[0].At; o.pauses[1].Paused || got != 1000*64*80*ps {
		t.Errorf("1000 quanta lasted %v", got)
	}
	o.onlyDrops(t, "headroom-full")
}

func TestResumeComesAtXON(t *testing.T) {
	// 36 frames wait, and one starts to leave each ms. With 5 left, 6150 + 5000 is below 12000.
	o := simulate(t, blocked, "switch.buffer.xon_offset=5000", "stop=32ms")
	if resume := o.pauses[1]; resume.Paused || resume.At != 1100*ns+31*ms+1506720*ps {
		t.Errorf("%+v", resume)
	}
}

func TestBufferIsCountedInCells(t *testing.T) {
	// A frame of 1230 bytes takes two cells of 1024, and the threshold is 12 cells.
	lane := simulate(t, blocked, "switch.buffer.cell=1024").lane(t, "sw", 1, 3)
	if lane.PeakHeld != 12*1024 || lane.PeakHeadroom%2048 != 0 {
		t.Errorf("%+v", lane)
	}
}

const incast = `
topology: {single_switch: {hosts: 9}}
switch: {buffer: {size: 3MiB}}
cc: {algorithm: none}
workload: [{incast: {size: 2MB}}]`

func TestDynamicThresholdsSettleAsTheoryHasIt(t *testing.T) {
	for _, alpha := range []float64{1.0 / 16, 1.0 / 2} {
		o := simulate(t, incast, fmt.Sprint("switch.buffer.alpha=", alpha), "switch.buffer.reserve=0")
		shared := float64(o.Summary.FullestSwitch.Shared)
		near(t, "the use of eight saturated ports", float64(o.Summary.FullestSwitch.Peak), 8*alpha*shared/(1+8*alpha),
			0.05)
	}
	o := simulate(t, incast, "pfc.enabled=false", "switch.buffer.lossy_alpha=2")
	near(t, "one lossy queue", o.lane(t, "sw0", 1, 3).PeakHeld, 2*units.MiB, 0.01)
	near(t, "a static lossy queue",
		simulate(t, incast, "pfc.enabled=false", "switch.priorities.3.threshold=500KB").lane(t, "sw0", 1, 3).PeakHeld,
		500*units.KB, 0.01)
}

func TestASharedHeadroomPool(t *testing.T) {
	simulate(t, incast, "switch.buffer.headroom_pool=100KB").onlyDrops(t, "headroom-pool-empty")
	if o := simulate(t, incast, "switch.buffer.headroom_pool=500KB"); o.Summary.Drops > 0 {
		t.Errorf("%+v", o.Summary.DropSites)
	}
}

func TestPFCAndCongestionControlAreIndependent(t *testing.T) {
	for _, algorithm := range cc.Names() {
		for _, pfc := range []bool{true, false} {
			o := simulate(t, incast, "cc.algorithm="+algorithm, fmt.Sprint("pfc.enabled=", pfc))
			s := o.Summary
			if s.Unfinished > 0 || pfc && s.Drops > 0 || !pfc && s.Pauses > 0 || s.CC.Algorithm != algorithm {
				t.Errorf("%s with PFC %v: %+v", algorithm, pfc, s)
			}
			if algorithm == "none" && pfc && s.Pauses == 0 {
				t.Error("nothing paused")
			} else if algorithm == "none" && !pfc {
				o.onlyDrops(t, "queue-limit")
			}
		}
	}
}

func TestEveryAlgorithmSharesALinkAndKeepsItsQueueDown(t *testing.T) {
	const pair = `
topology: {single_switch: {hosts: 3}, host_links: {rate: 40G}}
workload: [{long_running: {from: h1-h2, to: h0, duration: 40ms}}]`
	for _, algorithm := range []string{"dcqcn", "dcqcn-nic", "timely", "dctcp", "hpcc", "swift", "powertcp", "ztr-template"} {
		o := simulate(t, pair, "cc.algorithm="+algorithm)
		a := float64(o.flows[0].Size)
		b := float64(o.flows[1].Size)
		fairness := (a + b) * (a + b) / (2 * (a*a + b*b))
		if fairness < 0.9 || o.Summary.ThroughputGbps < 30 || o.Summary.Pauses > 0 {
			t.Errorf("%s: fairness %.2f, %.1f Gb/s, %d pauses",
				algorithm, fairness, o.Summary.ThroughputGbps, o.Summary.Pauses)
		}
	}
}

func TestDefaultsAreLosslessAtAnyRadixAndRate(t *testing.T) {
	for _, c := range []struct {
		hosts     int
		link, mtu string
	}{{1024, "{rate: 1.6T}", "4096"}, {128, "{rate: 10G, length: 1m}", "4096"}, {64, "{rate: 800G, length: 300m}", "84"}, {8, "{rate: 400G, length: 10km}", "4096"}} {
		o := simulate(
			t,
			incast,
			"switch=",
			fmt.Sprint("topology.single_switch.hosts=", c.hosts),
			"topology.host_links="+c.link,
			"nic.mtu="+c.mtu,
			fmt.Sprint("workload.0.incast.size=",
				max(300_000, 80_000_000/c.hosts/map[string]int{"84": 3, "4096": 1}[c.mtu])),
			"nic.retransmit_timeout=1s",
		)
		if s := o.Summary; s.Drops > 0 || s.Pauses == 0 || s.Unfinished > 0 {
			t.Errorf("%+v: %d drops, %d pauses, %d not done", c, s.Drops, s.Pauses, s.Unfinished)
		}
	}
}

func TestREDMarksInProportion(t *testing.T) {
	// Two senders fill a queue at line rate, and then it drains, so all its lengths are equally likely.
	o := simulate(t, incast, "switch={ecn: {kmin: 1MB, kmax: 3MB, pmax: 0.4}}", "topology.single_switch.hosts=3",
		"workload.0.incast.size=4MB", "nic.mtu=256")
	lane := o.lane(t, "sw0", 1, 3)
	peak := float64(lane.PeakQueued)
	near(t, "the marked share", float64(lane.Marks)/float64(lane.TxPackets), (2e6*0.2+peak-3e6)/peak, 0.03)
}

func TestCNPsAreSpacedByTheirInterval(t *testing.T) {
	o := simulate(t, lone, "topology={dumbbell: {hosts_per_side: 1}, fabric_links: {rate: 10G}}",
		"workload.0.flows.0.size=2MB", "switch.ecn={kmin: 0, kmax: 0}",
		"cc={algorithm: dcqcn, params: {min_rate: 50G}}")
	near(t, "CNPs", o.Summary.CNPs, int64(o.flows[0].FCT/(50*us))+1, 0.04)
	if sent := o.lane(t, "h1", 1, 6).TxPackets; sent != o.Summary.CNPs {
		t.Errorf("priority 6 carried %d of %d CNPs", sent, o.Summary.CNPs)
	}
}

func TestScheduling(t *testing.T) {
	const two = `
topology: {single_switch: {hosts: 3}}
pfc: {priorities: [3, 4]}
cc: {algorithm: none}
stop: 3ms
workload:
  - flows: [{src: h1, dst: h0, size: 1GB, dscp: 26}, {src: h2, dst: h0, size: 1GB, dscp: 34}]`
	for name, c := range map[string]struct {
		sets []string
		gbps [2]float64
	}{
		"equal":              {nil, [2]float64{50, 50}},
		"weights":            {[]string{"qos.queues={3: {weight: 70}, 4: {weight: 30}}"}, [2]float64{70, 30}},
		"weights by bytes":   {[]string{"qos.queues.3.weight=4", "overrides=[{devices: h2, nic: {mtu: 256}}]"}, [2]float64{80, 20}},
		"strict":             {[]string{"qos.queues.3.strict=true"}, [2]float64{100, 0}},
		"the higher strict":  {[]string{"qos.queues={3: {strict: true}, 4: {strict: true}}"}, [2]float64{0, 100}},
		"strict but limited": {[]string{"overrides=[{devices: sw0, qos: {queues: {3: {strict: true, rate_limit: 15G}}}}]"}, [2]float64{15, 85}},
		"both limited":       {[]string{"qos.queues={3: {rate_limit: 5G}, 4: {rate_limit: 30G}}"}, [2]float64{5, 30}},
		"weights in the NIC": {[]string{"qos.queues.4.weight=3", "workload.0.flows.1.src=h1"}, [2]float64{25, 75}},
		"many DSCPs to one":  {[]string{"qos.dscp={34: 3, 0: 4}", "workload.0.flows.2={src: h2, dst: h1, size: 1, dscp: 0}"}, [2]float64{100, 0}},
		"by PCP":             {[]string{"qos={trust: pcp, pcp: {3: 4, 4: 3}, queues: {3: {strict: true}}}"}, [2]float64{100, 0}},
	} {
		o := simulate(t, two, c.sets...)
		for i, want := range c.gbps {
			lane := o.lane(t, "sw0", 1, 3+i)
			if got := float64(lane.TxBytes+20*units.Bytes(lane.TxPackets)) * 8 / 3e6; math.Abs(got-want) > 0.3 {
				t.Errorf("%s: priority %d got %.2f Gb/s, want %v", name, 3+i, got, want)
			}
		}
	}
}

func TestECMPSpreadsFlowsEvenlyAndKeepsEachOnOnePath(t *testing.T) {
	o := simulate(t, `
topology: {fat_tree: {k: 6}}
workload: [{poisson: {load: 0.1, size: 9000, duration: 400us}}]`)
	var loads []float64
	var total float64
	for lane := range o.Lanes() {
		if strings.HasPrefix(lane.Device, "spine") && lane.Priority == 3 {
			loads = append(loads, float64(lane.TxBytes))
			total += float64(lane.TxBytes)
		}
	}
	// About 50 flows a link. Hashes that agreed between tiers would leave two links in three idle.
	mean := total / float64(len(loads))
	if slices.Min(loads) < 0.5*mean || slices.Max(loads) > 1.6*mean || o.Summary.Naks > 0 {
		t.Errorf("spine links carry from %v to %v; %d NAKs", slices.Min(loads), slices.Max(loads), o.Summary.Naks)
	}
}

const twoPaths = `
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 1}}
workload: [{long_running: {from: h0, to: h1, duration: 300us, per_pair: 8}}]
faults: [{link_down: {link: [leaf0, spine0], at: 100us, reroute_delay: 50us}}]`

func TestALinkFailsAndRoutesFollow(t *testing.T) {
	o := simulate(t, twoPaths)
	slow := simulate(t, twoPaths, "faults.0.link_down.reroute_delay=150us")
	o.onlyDrops(t, "link-down")
	if o.Summary.Unfinished > 0 || slow.Summary.Drops < 2*o.Summary.Drops {
		t.Errorf("%d not done; %d drops, and %d with three times the delay",
			o.Summary.Unfinished, o.Summary.Drops, slow.Summary.Drops)
	}
	repaired := simulate(t, twoPaths, "faults.0.link_down.up_at=180us")
	dead := o.lane(t, "leaf0", 2, 3).TxBytes
	back := repaired.lane(t, "leaf0", 2, 3).TxBytes
	if back < dead*3/2 {
		t.Errorf("the link carried %v, and %v when it came back", dead, back)
	}
}

func TestAHostWithTwoLinksMovesToTheOther(t *testing.T) {
	o := simulate(t, twoPaths, "faults.0.link_down.link=[h0, x]",
		"topology={graph: {hosts: [h0, h1], switches: [x, y], links: [{a: h0, b: x}, {a: h0, b: y}, {a: h1, b: x}, {a: h1, b: y}]}}")
	if o.Summary.Unfinished > 0 || o.Summary.Drops == 0 || o.lane(t, "h0", 1, 3).TxBytes == 0 {
		t.Errorf("%+v", o.Summary)
	}
}

func TestRetriesRunOut(t *testing.T) {
	const dead = "faults=[{link_down: {link: [sw0, h1], at: 1ns}}]"
	for _, c := range []struct {
		sets []string
		want units.Time
	}{
		{nil, 8 * 4096 * ns << 12}, // the least step that outlasts four times a buffer of 33 MiB at 100G
		{[]string{"switch.buffer.size=4MiB"}, 8 * 4 * ms},
		{[]string{"nic={retries: 2, retransmit_timeout: 100us}"}, 300 * us},
		{[]string{"topology.host_links.delay=1ms", "nic={retransmit_timeout: 4ms, timeout_rtts: 3}"}, 8 * 3 * (4*ms + (2*4178+2*86)*80*ps)},
	} {
		o := simulate(t, lone, append(c.sets, dead, "nic.ack_every=1")...) // so that the first packet starts the timer
		f := o.flows[0]
		if f.Status != sim.Failed || o.Summary.EndNs != c.want.Nanoseconds() || !strings.Contains(f.Reason, "sw0:") {
			t.Errorf("%v: ended at %v ns, want %v: %+v", c.sets, o.Summary.EndNs, c.want, f)
		}
	}
	o := simulate(t, lone, dead, "nic.retransmit_timeout=0s")
	f := o.flows[0]
	if f.Status != sim.Unfinished || o.Summary.Ended != "stalled" ||
		!strings.Contains(f.Reason, "sw0:2 (to h1) (link-down)") {
		t.Errorf("without a timer: %+v", f)
	}
}

func TestLinkErrorsAtTheirRate(t *testing.T) {
	o := simulate(t, lone, "workload.0.flows.0.size=200MB", "faults=[{link_errors: {rate: 0.002}}]")
	o.onlyDrops(t, "link-error")
	near(t, "the share lost", float64(o.Summary.Drops)/float64(o.Summary.PacketHops), 0.002, 0.15)
	if o.Summary.Unfinished > 0 || o.Summary.Naks == 0 || o.Summary.Findings[0].Code != "link-errors" {
		t.Errorf("%+v", o.Summary)
	}
}

func TestALinkThatIsDeadFromTheStartFailsItsFlows(t *testing.T) {
	f := simulate(t, lone, "faults=[{link_down: {link: [h0, sw0]}}]").flows[0]
	if f.Status != sim.Failed || !strings.Contains(f.Reason, "h0:1 (to sw0) was down") {
		t.Errorf("%+v", f)
	}
}

func TestTimeoutsWithoutLossAreAFinding(t *testing.T) {
	found := simulate(t, incast, "nic.retransmit_timeout=20us").Summary.Findings
	if len(found) != 1 || found[0].Code != "spurious-timeout" {
		t.Errorf("%+v", found)
	}
}

func TestLongRunningFlowsEndOnTime(t *testing.T) {
	o := simulate(t, lone, "workload=[{long_running: {from: h0, to: h1, duration: 1ms, per_pair: 100}}]")
	near(t, "the end, a packet of each flow later", o.Summary.EndNs, 1e6+100*334.24+4350, 0.001)
}

func TestANICsPCPHoldsWhateverTheDSCP(t *testing.T) {
	o := simulate(t, lone, "qos.trust=pcp", "nic.pcp=5", "workload.0.flows.0.dscp=0")
	if o.lane(t, "sw0", 2, 5).TxPackets != 3 {
		t.Errorf("%+v", slices.Collect(o.Lanes()))
	}
}

func TestIDsStayApart(t *testing.T) {
	o := simulate(t, lone, "workload.0.flows.0.id=2", "workload.0.flows.1={src: 0, dst: 1, size: 1}",
		"workload.0.flows.2={id: 0, src: 0, dst: 1, size: 1}")
	if ids := []int64{o.flows[0].ID, o.flows[1].ID, o.flows[2].ID}; !slices.Equal(ids, []int64{2, 4, 0}) {
		t.Error(ids)
	}
}

// graphOf sets a topology of the hosts h0 to h2 and the switches x, y and z.
func graphOf(links string) string {
	return "topology={graph: {hosts: [h0, h1, h2], switches: [x, y, z], links: [" + links + "]}}"
}

func TestTheBaseRoundTripIsThatOfTheRoutedPath(t *testing.T) {
	detour := graphOf("{a: h0, b: x}, {a: h1, b: y}, {a: x, b: y, delay: 20ms}, {a: x, b: z}, {a: z, b: y}")
	o := simulate(t, lone, detour, "cc.algorithm=hpcc", "workload.0.flows.0.size=1MB")
	if f := o.flows[0]; o.Summary.Timeouts > 0 || f.FCT < 40*ms || f.FCT > 41*ms || f.Ideal > ms {
		t.Errorf("%d timeouts, %+v", o.Summary.Timeouts, f)
	}
}

func TestOnlyItsDestinationAnswersAFlow(t *testing.T) {
	o := simulate(t, lone, graphOf("{a: h0, b: h2}, {a: h0, b: x}, {a: h1, b: x}"),
		"faults=[{link_down: {link: [h1, x], at: 1ns, reroute_delay: 0s}}]")
	o.onlyDrops(t, "no-route")
	if o.flows[0].Status != sim.Failed {
		t.Errorf("%+v", o.flows[0])
	}
}

func TestAFlowThatMovesToAFasterLinkUsesIt(t *testing.T) {
	o := simulate(t, lone, graphOf("{a: h0, b: x, rate: 10G}, {a: h1, b: x}, {a: h0, b: y}, {a: y, b: x}"),
		"workload.0.flows.0.size=10MB", "faults=[{link_down: {link: [h0, x], at: 10us, reroute_delay: 0s}}]")
	near(t, "the slowdown", o.flows[0].Slowdown, 1, 0.05)
}

func TestAnEndlessFlowHasAnIdealTime(t *testing.T) {
	f := simulate(t, lone, "workload.0.flows.0.size=100TB", "topology.host_links.rate=10Mbps", "stop=1ms").flows[0]
	if f.Ideal < 24*3600*units.Second {
		t.Errorf("%+v", f)
	}
}

func TestADeadlockIsFoundAndEndsTheRun(t *testing.T) {
	_, ring, _ := examples.Find("deadlock")
	for _, set := range []string{"nic.retransmit_timeout=0s", "faults=[{link_down: {link: [sa, sb], at: 1h}}]"} {
		s := simulate(t, ring, "nic.retransmit_timeout=4ms", set).Summary
		if s.Ended != "deadlocked" || s.EndNs > 40e6 || len(s.Findings) != 1 ||
			s.Findings[0].Where != "sa:2 -> sb:3 -> sc:3 -> sd:3 -> se:3 -> sa:2" {
			t.Errorf("%s: %+v", set, s)
		}
	}
}

func TestTriggers(t *testing.T) {
	o := simulate(t, `
topology: {single_switch: {hosts: 4}}
workload:
  - flows:
      - {src: h0, dst: h1, size: 1000, on_sent: 1, on_received: 2}
      - {src: h2, dst: h3, size: 1MB, on_sent: 1}
      - {src: h3, dst: h0, size: 1, after: 1}
      - {src: h1, dst: h0, size: 1, after: 2}
      - {src: h1, dst: h0, size: 1, after: 2, start: 50us}
      - {src: h1, dst: h0, size: 1, after: 3}
    triggers: [{id: 1, kind: barrier, count: 2}, {id: 2, kind: oneshot}, {id: 3, kind: multishot}]`)
	f := o.flows
	if f[2].Start != f[1].FCT || f[3].Start != 2*us+2*1098*80*ps || f[4].Start != 50*us ||
		!strings.Contains(f[5].Reason, "trigger 3") {
		t.Errorf("%+v", f)
	}
}

func TestCancellingGivesTheResultSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last sim.Progress
	result, err := sim.Run(
		ctx,
		parse(t, lone, "workload.0.flows.0.size=100MB"),
		sim.Options{Sample: true, Progress: func(p sim.Progress) {
			last = p
			if p.Fraction > 0.3 {
				cancel()
			}
		}},
	)
	if !errors.Is(err, context.Canceled) || result.Summary.Ended != "interrupted" ||
		!strings.Contains(result.Summary.NotDone[0].Reason, "interrupted") {
		t.Fatalf("%v, %+v", err, result.Summary)
	}
	near(t, "the bytes so far", float64(result.Summary.AckedBytes), last.Fraction*100e6, 1e-9)
}
