package simcounters

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

const healthy diagnose.Kind = "healthy"

var faultKinds = []diagnose.Kind{
	diagnose.PauseStorm,
	diagnose.SlowReceiver,
	diagnose.Deadlock,
	diagnose.Incast,
	diagnose.SmallAlpha,
	diagnose.LostLink,
	diagnose.LosslessDrops,
	diagnose.CorruptingLink,
	diagnose.FlappingWatchdog,
	diagnose.SilentPath,
}

// A trial is a random fabric under random traffic, with one fault.
type trial struct {
	*rand.Rand
	kind diagnose.Kind
	// slowdown divides every rate and multiplies every time, so that polls can be seconds apart at no more cost.
	slowdown int64

	topology, cc              string
	hosts, perLeaf            int
	gbps, fabricGbps          int64
	links                     [][2]string // between switches, the lower first
	settings, traffic, faults []string
	overrides                 []string
	culprits                  []string
	causes                    []cause

	// These are of a trial with jobs.
	shape, nic         string // nic has further keys
	nics, planes       int    // of a server, and of a NIC
	hidesRates, isLong bool
	jobHosts           [][]string
	noise              []string // traffic that is part of the fault
	hurt               []string // jobs
}

// A cause is what a diagnosis must name: one of some kinds, at one of some devices.
type cause struct {
	kinds    []diagnose.Kind
	culprits []string
}

// A run lasts this many microseconds, and a fault begins in its first third.
const runLength = 15_000

func pick[T any](t *trial, choices ...T) T { return choices[t.IntN(len(choices))] }

func (t *trial) between(least, most int) int { return least + t.IntN(most-least+1) }

func (t *trial) us(count int) units.Time {
	return units.Time(int64(count)*t.slowdown) * units.Microsecond
}

func (t *trial) rate(gbps float64) units.Rate { return units.Rate(gbps * 1e9 / float64(t.slowdown)) }

func write(list *[]string, format string, values ...any) {
	*list = append(*list, fmt.Sprintf(format, values...))
}

func newTrial(kind diagnose.Kind, seed uint64, slowdown int64) *trial {
	t := &trial{
		Rand:     rand.New(rand.NewPCG(seed, uint64(slices.Index(faultKinds, kind)+1))),
		kind:     kind,
		slowdown: slowdown,
	}
	t.gbps, t.cc = pick[int64](t, 25, 40, 50, 100), pick(t, "dcqcn-nic", "dcqcn-nic", "dcqcn", "none")
	t.fabricGbps = t.gbps * pick[int64](t, 1, 2, 4)
	if slowdown > 1 {
		t.cc = "none" // whose timers would have to be scaled too
	}
	switch {
	case kind == diagnose.Deadlock:
		t.buildRing()
	case t.IntN(2) == 0:
		t.buildLeafSpine()
	default:
		t.buildClos()
	}
	write(&t.settings, "switch: {buffer: {size: %dMiB, alpha: 1/%d}}", pick(t, 16, 32, 64), pick(t, 2, 4, 8, 16))
	write(&t.traffic, "pingmesh: {every: %v, timeout: %v, duration: %v, classes: [26, 0]}", t.us(20),
		t.us(pick(t, 2000, 4000)), t.us(runLength))
	t.addLoad()
	t.inject()
	if kind != healthy {
		t.expect(t.culprits, kind)
	}
	return t
}

func (t *trial) buildLeafSpine() {
	leaves := t.between(3, 6)
	spines := t.between(2, 4)
	t.perLeaf = t.between(3, 6)
	t.topology = fmt.Sprintf("leaf_spine: {leaves: %d, spines: %d, hosts_per_leaf: %d}", leaves, spines, t.perLeaf)
	t.hosts = leaves * t.perLeaf
	for i := range leaves * spines {
		t.links = append(t.links, [2]string{fmt.Sprint("leaf", i/spines), fmt.Sprint("spine", i%spines)})
	}
}

func (t *trial) buildClos() {
	const aggs = 2
	pods := t.between(2, 3)
	leaves := 2
	perAgg := t.between(1, 2)
	t.perLeaf = t.between(3, 5)
	t.hosts = pods * leaves * t.perLeaf
	t.topology = fmt.Sprintf("clos: {pods: %d, leaves_per_pod: %d, aggs_per_pod: %d, spines: %d, hosts_per_leaf: %d}",
		pods, leaves, aggs, aggs*perAgg, t.perLeaf)
	for agg := range pods * aggs {
		for leaf := range leaves {
			t.links = append(t.links, [2]string{fmt.Sprint("leaf", agg/aggs*leaves+leaf), fmt.Sprint("agg", agg)})
		}
		for spine := range perAgg {
			t.links = append(t.links, [2]string{fmt.Sprint("agg", agg), fmt.Sprint("spine", agg%aggs+spine*aggs)})
		}
	}
}

// buildRing has a loop of racks, and more racks that hang off it and are no part of any cycle.
func (t *trial) buildRing() {
	ring := t.between(5, 8)
	spurs := t.between(1, 4)
	t.perLeaf = 2
	t.fabricGbps = t.gbps
	t.cc = "none"
	t.hosts = t.perLeaf * (ring + spurs)
	var hosts, switches, links []string
	for i := range ring + spurs {
		next := (i + 1) % ring
		write(&switches, "leaf%d", i)
		if i >= ring {
			next = t.IntN(ring)
		} else {
			t.culprits = append(t.culprits, switches[i])
			write(&t.traffic, "long_running: {from: h%d, to: h%d, start: %v, duration: %v}", 2*i, 2*((i+2)%ring),
				t.us(t.between(1000, 3000)), t.us(runLength))
		}
		write(&hosts, "h%d, h%d", 2*i, 2*i+1)
		write(&links, "{a: leaf%d, b: leaf%d}, {a: h%d, b: leaf%[1]d}, {a: h%[4]d, b: leaf%[1]d}", i, next, 2*i, 2*i+1)
	}
	t.topology = fmt.Sprintf("graph: {hosts: [%s], switches: [%s], links: [%s]}",
		strings.Join(hosts, ", "), strings.Join(switches, ", "), strings.Join(links, ", "))
	write(&t.overrides, "{devices: leaf*, switch: {buffer: {threshold: %dKB}}}", t.between(50, 600))
}

// addLoad makes a healthy fabric much busier than one with a fault.
func (t *trial) addLoad() {
	load := t.between(5, 25)
	if t.kind == healthy {
		load = t.between(30, 70)
		write(&t.traffic, "incast: {senders: %d, size: %dKB, load: %d%%, duration: %v}", t.between(4, t.hosts-1),
			t.between(100, 2000), t.between(2, 15), t.us(runLength))
		if t.IntN(2) == 0 {
			write(&t.traffic, "poisson: {load: 5%%, size: 200KB, duration: %v, dscp: 0}", t.us(runLength))
		}
		if t.IntN(3) == 0 { // as real NICs do at line rate, these send the odd pause
			write(&t.overrides, "{devices: h*, nic: {receive: {pcie_rate: %v}}}", t.rate(float64(t.gbps)*0.97))
		}
	}
	write(&t.traffic, "poisson: {load: %d%%, sizes: %s, duration: %v}", load,
		pick(t, "web-search", "hadoop", "storage"), t.us(runLength))
}

func (t *trial) leafOf(host int) string { return fmt.Sprint("leaf", host/t.perLeaf) }

// sendTo has some other hosts send to one for the rest of the run.
func (t *trial) sendTo(host, senders int, from units.Time) {
	others := slices.DeleteFunc(t.Perm(t.hosts), func(other int) bool { return other == host })
	for _, other := range others[:min(senders, len(others))] {
		write(&t.traffic, "long_running: {from: h%d, to: h%d, start: %v, duration: %v}", other, host, from,
			t.us(runLength))
	}
}

func (t *trial) inject() {
	host := t.IntN(t.hosts)
	at := t.between(1000, runLength/3)
	name := fmt.Sprint("h", host)
	leaf := t.leafOf(host)
	watchdog := "pfc: {watchdog: {detection: %v, restoration: %v, action: %s}}"
	switch t.kind {
	case diagnose.PauseStorm:
		t.culprits = []string{name}
		write(&t.faults, "stalled_nic: {hosts: %s, at: %v}", name, t.us(at))
		t.sendTo(host, t.between(1, 4), 0)
		if t.IntN(3) == 0 {
			write(&t.settings, watchdog, t.us(t.between(2000, 4000)), t.us(4000), pick(t, "drop", "forward"))
		}
	case diagnose.SlowReceiver:
		t.culprits = []string{name}
		write(&t.faults, "slow_nic: {hosts: %s, at: %v, rate: %v}", name, t.us(at),
			t.rate(float64(t.gbps)*float64(t.between(5, 70))/100))
		t.sendTo(host, t.between(1, 4), 0)
	case diagnose.Incast:
		t.culprits = []string{name}
		senders := t.between(4, min(16, t.hosts-1))
		if t.IntN(2) == 0 {
			t.sendTo(host, senders, t.us(at))
		} else {
			write(&t.traffic, "incast: {senders: %d, to: %s, size: 1MB, every: %v, duration: %v}", senders, name,
				t.us(senders*12_000/int(t.gbps)), t.us(runLength))
		}
	case diagnose.SmallAlpha:
		t.culprits = []string{leaf}
		write(&t.overrides, "{devices: %s, switch: {buffer: {size: 16MiB, alpha: 1/%d}}}", leaf, pick(t, 64, 128, 256))
		write(&t.traffic, "incast: {senders: %d, to: %s, size: 1MB, every: %v, duration: %v}", min(8, t.hosts-1), name,
			t.us(int(100_000/t.gbps)), t.us(runLength))
		t.sendTo(host, t.between(2, 6), t.us(at))
	case diagnose.LosslessDrops:
		t.culprits = []string{leaf}
		write(&t.overrides, "{devices: %s, switch: {buffer: {headroom: %dKB, threshold: %dKB}}}", leaf, t.between(1, 8),
			t.between(60, 400))
		t.sendTo(host, t.between(4, 12), t.us(at))
	case diagnose.FlappingWatchdog:
		t.culprits = []string{name}
		detection := t.between(300, 600)
		write(&t.settings, watchdog, t.us(detection), t.us(400), "drop")
		for ; at < runLength; at += detection + t.between(1500, 2000) {
			write(&t.faults, "stalled_nic: {hosts: %s, at: %v, until: %v}", name, t.us(at), t.us(at+detection+500))
			t.sendTo(host, 1, t.us(at))
		}
	case diagnose.LostLink, diagnose.CorruptingLink, diagnose.SilentPath:
		t.injectOnPath(name, leaf, t.us(at))
	default:
	}
}

func (t *trial) injectOnPath(host, leaf string, at units.Time) {
	link := pick(t, t.links...)
	if t.kind != diagnose.LostLink && t.IntN(5) == 0 {
		link = [2]string{host, leaf}
	}
	t.culprits = link[:]
	switch t.kind {
	case diagnose.LostLink:
		t.fabricGbps = t.gbps
		write(&t.faults, "link_down: {link: [%s, %s], at: %v, reroute_delay: %v}", link[0], link[1], at,
			t.us(t.between(10, 300)))
		write(&t.traffic, "poisson: {load: 30%%, size: 2MB, duration: %v}", t.us(runLength))
		for from := range t.hosts { // a job that needs all the links there are
			write(&t.traffic, "long_running: {from: h%d, to: h%d, per_pair: 4, duration: %v}", from,
				(from+t.hosts/2)%t.hosts, t.us(runLength))
		}
	case diagnose.CorruptingLink:
		write(&t.faults, "link_errors: {link: [%s, %s], rate: %v}", link[0], link[1], pick(t, 0.002, 0.005, 0.02))
	default:
		where := fmt.Sprintf("link: [%s, %s]", link[0], link[1])
		if t.IntN(2) == 0 {
			where = fmt.Sprintf("link: [%s, %s]", link[1], link[0])
		}
		if t.IntN(3) == 0 {
			where = "switch: " + link[1]
			t.culprits = link[1:]
		}
		write(&t.faults, "silent_drop: {%s, share: %d%%, of: %s, at: %v}", where, t.between(5, 50),
			pick(t, "packets", "paths"), at)
	}
}

func (t *trial) scenario(seed uint64) string {
	list := func(items []string) string {
		text := " []"
		for _, item := range items {
			text = strings.TrimPrefix(text, " []") + "\n  - " + item
		}
		return text
	}
	stop := t.us(runLength)
	if t.isLong {
		stop *= 4
	}
	settings := t.settings
	if t.cc != "" {
		write(&settings, "cc: {algorithm: %s}", t.cc)
	}
	return fmt.Sprintf(`seed: %d
stop: %v
topology: {%s, host_links: {rate: %v}, fabric_links: {rate: %v}}
nic: {ack_every: 8, retransmit_timeout: %v%s}
%s
overrides:%s
workload:%s
faults:%s
`, seed, stop, t.topology, t.rate(float64(t.gbps)), t.rate(float64(t.fabricGbps)), t.us(16_000), t.nic,
		strings.Join(settings, "\n"), list(t.overrides), list(slices.Concat(t.traffic, t.noise)), list(t.faults))
}

// tookEffect goes by what the simulator knows, never by the engine. A fault that did nothing is drawn again.
func (t *trial) tookEffect(result *sim.Result) bool {
	has := func(code finding.Code) bool {
		return slices.ContainsFunc(result.Summary.Findings, func(f sim.Finding) bool { return f.Code == code })
	}
	var pausing units.Time
	var drops, errors int64
	var queued units.Bytes
	for lane := range result.Lanes() {
		if slices.Contains(t.culprits, lane.Peer) {
			queued = max(queued, lane.PeakQueued)
		}
		if slices.Contains(t.culprits, lane.Device) {
			pausing = max(pausing, lane.PausingFor)
			drops += lane.IngressDrops
			errors += lane.CRCErrors
		}
	}
	switch t.kind {
	case diagnose.Deadlock:
		i := slices.IndexFunc(result.Summary.Findings,
			func(f sim.Finding) bool { return f.Code == finding.PFCDeadlock })
		return i >= 0 && result.Summary.Findings[i].AtNs < t.us(runLength*2/3).Nanoseconds()
	case diagnose.SmallAlpha, diagnose.SlowReceiver:
		return pausing > t.us(runLength/10)
	case diagnose.LostLink: // congestion control may have made room, and then nothing spreads
		return pausingSince(result, t.us(runLength/2)) > t.us(runLength/10)
	case diagnose.Incast:
		return queued > 200*units.KB
	case diagnose.LosslessDrops:
		return drops > 0
	case diagnose.CorruptingLink:
		return errors >= 10
	case diagnose.FlappingWatchdog:
		return result.Summary.WatchdogDetections >= 3
	case diagnose.SilentPath:
		return has(finding.SilentDrop)
	default:
		return true
	}
}

// pausingSince is summed over all ports.
func pausingSince(result *sim.Result, since units.Time) (total units.Time) {
	before := map[sim.Lane]units.Time{}
	for sample := range result.Samples() {
		if sample.At <= since {
			before[sample.Lane] = sample.PausingFor
		}
	}
	for lane := range result.Lanes() {
		total += lane.PausingFor - before[lane.Lane]
	}
	return total
}
