package simcounters

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

// The shapes of fabric that jobs run on.
const (
	railOptimised = "rail-optimised"
	multiPlane    = "multi-plane"
	infiniBand    = "infiniband"
	leafSpine     = "leaf-spine"
)

var jobFabrics = []string{railOptimised, multiPlane, infiniBand, leafSpine}

// jobFaults are the families of faults that are tried under jobs.
var jobFaults = []struct {
	name   string
	inject func(*trial)
}{
	{"storm", (*trial).stallNIC},
	{"slow-nic", func(t *trial) { t.slowNIC(20, 60) }},
	{"slow-link", func(t *trial) { t.slowLink(25, 50) }},
	{"unreported-rate", (*trial).hideSlowNIC},
	{"dead-link", (*trial).killLink},
	{"dead-switch", (*trial).killSwitch},
	{"dead-host", (*trial).killHost},
	{"flapping-link", (*trial).flapLink},
	{"link-errors", func(t *trial) { t.corruptLink(1e-3, 1e-2) }},
	{"rare-errors", func(t *trial) { t.corruptLink(2e-5, 5e-5, 1e-4) }},
	{"mild", (*trial).injectMildly},
	{"noisy-neighbour", (*trial).crowdHost},
	{"two-faults", (*trial).injectTwo},
}

// newJobTrial has a few jobs that compute and communicate in turn, and the fault that inject adds, if it is not nil.
func newJobTrial(inject func(*trial), shape string, seed uint64) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(seed, 0)), shape: shape, slowdown: 1}
	t.gbps = pick[int64](t, 25, 50, 100)
	t.fabricGbps = t.gbps * pick[int64](t, 1, 1, 2)
	t.cc = pick(t, "dcqcn-nic", "dcqcn", "none")
	t.nics = 1
	switch shape {
	case railOptimised:
		t.buildRails()
	case multiPlane:
		t.buildPlanes()
	case infiniBand:
		t.cc = ""
		pick(t, t.buildRails, t.buildLeafSpine, t.buildClos)()
	default:
		pick(t, t.buildLeafSpine, t.buildClos)()
	}
	switch isAdaptive := t.IntN(2) == 0; {
	case shape == infiniBand && isAdaptive:
		write(&t.settings, "infiniband: {opensm: {ar_sl_mask: 0xffff}}")
	case shape == infiniBand:
		write(&t.settings, "infiniband: {enabled: true}")
	case isAdaptive:
		write(&t.settings, "routing: {balance: adaptive}")
		t.nic = ", out_of_order: true"
	}
	if t.IntN(2) == 0 {
		t.shortenTimeout()
	}
	if shape != infiniBand && t.IntN(3) == 0 { // as real NICs do at line rate, these send the odd pause
		write(&t.overrides, "{devices: h*, nic: {receive: {pcie_rate: %v}}}", t.rate(float64(t.gbps)*0.97))
	}
	t.addJobs()
	if inject != nil {
		inject(t)
	} else {
		t.isLong = t.IntN(4) == 0
	}
	return t
}

// shortenTimeout makes it two polls long, as NCCL's is on a real fabric, so that queue pairs can die within the run.
func (t *trial) shortenTimeout() {
	if !strings.Contains(t.nic, "job_timeout") {
		t.nic += fmt.Sprintf(", job_timeout: %v, retries: 3", t.us(t.between(1500, 2500)))
	}
}

func (t *trial) buildRails() {
	groups := t.between(2, 3)
	servers := t.between(2, 4)
	spines := t.between(2, 4)
	t.nics = pick(t, 2, 4)
	t.hosts = groups * servers * t.nics
	t.topology = fmt.Sprintf("rail_optimised: {groups: %d, servers_per_group: %d, rails: %d, spines: %d}",
		groups, servers, t.nics, spines)
	for i := range groups * t.nics * spines {
		t.links = append(t.links, [2]string{fmt.Sprint("leaf", i/spines), fmt.Sprint("spine", i%spines)})
	}
}

func (t *trial) buildPlanes() {
	t.buildLeafSpine()
	planes := pick(t, 2, 4)
	t.gbps /= 2
	t.fabricGbps /= 2
	t.topology += fmt.Sprint(", planes: ", planes)
	for i, link := range t.links {
		plane := fmt.Sprint("-p", t.IntN(planes))
		t.links[i] = [2]string{link[0] + plane, link[1] + plane}
	}
	t.planes = planes
}

// addJobs shares the servers out, in order or at random.
func (t *trial) addJobs() {
	servers := t.Perm(t.hosts / t.nics)
	if t.IntN(2) == 0 {
		slices.Sort(servers)
	}
	count := min(t.between(2, 4), len(servers)/2)
	for i := range count {
		var hosts []string
		for _, server := range slices.Sorted(slices.Values(servers[i*len(servers)/count : (i+1)*len(servers)/count])) {
			for nic := range t.nics {
				write(&hosts, "h%d", server*t.nics+nic)
			}
		}
		t.jobHosts = append(t.jobHosts, hosts)
		burst := t.rate(float64(t.gbps * int64(max(1, t.planes)))).BytesIn(t.us(t.between(200, 1200)))
		collective := pick(t, "all-reduce", "all-reduce", "all-gather", "reduce-scatter", "all-to-all")
		if collective != "all-to-all" {
			burst *= units.Bytes(t.nics)
		}
		write(&t.traffic, "job: {name: job%d, hosts: [%s], iterations: 1000, start: %v, jitter: %d%%, queue_pairs: %d, "+
			"steps: [{compute: %v, collective: %s, size: %dKiB}]}", i, strings.Join(hosts, ", "),
			t.us(t.IntN(500)), t.IntN(20), pick(t, 1, 1, 2, 4), t.us(t.between(200, 3000)), collective, burst/units.KiB)
	}
}

// anyHost is one that no fault has yet.
func (t *trial) anyHost() string {
	for {
		host := fmt.Sprint("h", t.IntN(t.hosts))
		if !t.isCulprit(host) {
			return host
		}
	}
}

func (t *trial) isCulprit(device string) bool {
	return slices.ContainsFunc(t.causes, func(c cause) bool { return slices.Contains(c.culprits, device) })
}

// anyLink is a host's as often as not. It also gives the devices that may be blamed for it.
func (t *trial) anyLink() (link string, ends []string) {
	if t.IntN(2) == 0 {
		between := pick(t, t.links...)
		return fmt.Sprintf("link: [%s, %s]", between[0], between[1]), between[:]
	}
	host := t.anyHost()
	plane := ""
	if t.planes > 0 {
		plane = fmt.Sprint("-p", t.IntN(t.planes))
	}
	return fmt.Sprintf(`link: [%s, "leaf*%s"]`, host, plane), []string{host}
}

// onset is in the first third of the run.
func (t *trial) onset() units.Time { return t.us(t.between(500, runLength/3)) }

// onsetOrStart is as often before the run.
func (t *trial) onsetOrStart() units.Time { return pick(t, 0, t.onset()) }

func (t *trial) expect(culprits []string, kinds ...diagnose.Kind) {
	t.causes = append(t.causes, cause{kinds, culprits})
}

func (t *trial) stallNIC() {
	host := t.anyHost()
	write(&t.faults, "stalled_nic: {hosts: %s, at: %v}", host, t.onset())
	t.expect([]string{host}, diagnose.PauseStorm)
}

func (t *trial) share(least, most int) float64 { return float64(t.between(least, most)) / 100 }

func (t *trial) slowNIC(least, most int) {
	host := t.anyHost()
	write(&t.faults, "slow_nic: {hosts: %s, at: %v, rate: %v}", host, t.onsetOrStart(),
		t.rate(float64(t.gbps)*t.share(least, most)))
	t.expect([]string{host}, diagnose.SlowReceiver, diagnose.SlowNIC)
}

func (t *trial) slowLink(least, most int) {
	link, ends := t.anyLink()
	write(&t.faults, "slow_link: {%s, at: %v, rate: %v}", link, t.onsetOrStart(),
		t.rate(float64(t.gbps)*t.share(least, most)))
	t.expect(ends, diagnose.SlowLink)
}

// hideSlowNIC makes a NIC that runs at half rate, pauses nobody, and does not say so. InfiniBand has no marks to show it by.
// It stands out only over many bursts, so the run is a long one.
func (t *trial) hideSlowNIC() {
	host := t.anyHost()
	write(&t.faults, `slow_link: {link: [%s, "leaf*"], at: %v, rate: %v}`, host, t.onsetOrStart(), t.rate(float64(t.gbps)/2))
	t.isLong = true
	t.hidesRates = t.shape != infiniBand
	t.expect([]string{host}, diagnose.SlowNIC, diagnose.SlowLink)
}

func (t *trial) killLink() {
	link, ends := t.anyLink()
	at := t.onsetOrStart()
	if len(ends) == 1 && t.planes == 0 { // no job starts on a host that is cut off
		at = t.onset()
	}
	write(&t.faults, "link_down: {%s, at: %v}", link, at)
	t.expect(ends, diagnose.LinkDown, diagnose.LostLink)
}

func (t *trial) killSwitch() {
	dead := pick(t, t.links...)[t.IntN(2)]
	write(&t.faults, "switch_down: {switch: %s, at: %v}", dead, t.onset())
	t.expect([]string{dead}, diagnose.SwitchDown)
}

// killHost shows only in what is sent to the host again.
func (t *trial) killHost() {
	t.shortenTimeout()
	host := t.anyHost()
	write(&t.faults, "dead_host: {hosts: %s, at: %v}", host, t.onset())
	t.expect([]string{host}, diagnose.CutOff)
}

func (t *trial) flapLink() {
	link, ends := t.anyLink()
	write(&t.faults, "link_flap: {%s, at: %v, every: %v, down_for: %v, count: %d}", link, t.onset(),
		t.us(t.between(1200, 3000)), t.us(t.between(50, 800)), t.between(3, 6))
	t.expect(ends, diagnose.FlappingLink)
}

func (t *trial) corruptLink(rates ...float64) {
	link, ends := t.anyLink()
	write(&t.faults, "link_errors: {%s, at: %v, rate: %f}", link, t.onsetOrStart(), pick(t, rates...))
	t.expect(ends, diagnose.CorruptingLink)
}

func (t *trial) injectMildly() {
	if t.IntN(3) == 0 {
		t.slowLink(70, 80)
	} else {
		t.slowNIC(65, 85)
	}
}

// crowdHost has all of one job send to one of its hosts for the rest of the run, with nothing to slow the senders.
func (t *trial) crowdHost() {
	if t.cc != "" {
		t.cc = "none"
	}
	hosts := pick(t, t.jobHosts...)
	target := pick(t, hosts...)
	at := t.onset()
	for _, host := range hosts {
		if host != target {
			write(&t.noise, "long_running: {from: %s, to: %s, start: %v, duration: %v}", host, target, at, t.us(runLength))
		}
	}
	t.expect([]string{target}, diagnose.NoisyNeighbour)
}

func (t *trial) injectTwo() {
	injections := []func(){
		t.stallNIC, t.killLink, t.flapLink,
		func() { t.slowNIC(20, 60) }, func() { t.slowLink(25, 50) }, func() { t.corruptLink(1e-3, 1e-2) },
	}
	for _, i := range t.Perm(len(injections))[:2] {
		injections[i]()
	}
}

// hurtShare is how much of its progress a job must lose, against the same run without the fault, to count as hurt.
const hurtShare = 0.1

func hurtJobs(faulty, sound *sim.Result) (hurt []string) {
	for i, j := range faulty.Summary.Jobs {
		if float64(j.FabricBytes) < (1-hurtShare)*float64(sound.Summary.Jobs[i].FabricBytes) {
			hurt = append(hurt, j.Name)
		}
	}
	return hurt
}

// leftItsMarks goes by what the simulator knows, never by the engine. Errors that never struck, a NIC that never had to
// wait, and a crowd that hurt no other job are no faults, and are drawn again.
func (t *trial) leftItsMarks(result *sim.Result) bool {
	for i, c := range t.causes {
		var errors int64
		var waited units.Time
		for lane := range result.Lanes() {
			if slices.Contains(c.culprits, lane.Device) || slices.Contains(c.culprits, lane.Peer) {
				errors += lane.CRCErrors
			}
			if slices.Contains(c.culprits, lane.Peer) {
				waited += lane.PausedFor
			}
		}
		var hasMarks bool
		switch c.kinds[0] {
		case diagnose.CorruptingLink:
			hasMarks = errors > 0
		case diagnose.SlowReceiver, diagnose.PauseStorm:
			hasMarks = waited > 0
		case diagnose.NoisyNeighbour:
			hasMarks = slices.ContainsFunc(t.hurt, func(job string) bool { return job != t.jobOn(c.culprits[0]) })
		default:
			hasMarks = true
		}
		isRepeated := slices.ContainsFunc(t.causes[:i], func(o cause) bool { return slices.Equal(o.culprits, c.culprits) })
		if !hasMarks || isRepeated {
			return false
		}
	}
	return true
}

func (t *trial) jobOn(host string) string {
	return fmt.Sprint("job", slices.IndexFunc(t.jobHosts, func(hosts []string) bool { return slices.Contains(hosts, host) }))
}
