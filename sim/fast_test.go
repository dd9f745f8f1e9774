package sim_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/sim"
)

const (
	fastEngine = "engine=fast"
	eightHosts = `
topology:
  leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}
  host_links: {rate: 100Gbps}
`
)

func runFast(t *testing.T, text string, sets ...string) sim.Summary {
	t.Helper()
	return verify(t, sim.Options{}, text, append(sets, fastEngine)...)
}

func TestFastFlowsTakeAsLongAsPackets(t *testing.T) {
	const noControl = "cc.algorithm=none"
	lone := "workload: [{flows: [{src: h0, dst: h4, size: 10MB}]}]"
	for name, c := range map[string]struct {
		text   string
		sets   []string
		margin float64
	}{
		"alone":         {eightHosts + lone, nil, 0.01},
		"with a limit":  {eightHosts + lone, []string{"workload.0.rate=7Gbps"}, 0.01},
		"UET's limit":   {eightHosts + lone, []string{"workload.0.rate=7Gbps", "workload.0.transport=uet"}, 0.03},
		"an incast":     {eightHosts + "workload: [{incast: {size: 8MB}}]", []string{noControl}, 0.03},
		"short credits": {eightHosts + lone, []string{"infiniband.buffer=64KiB", "topology.fabric_links.delay=20us"}, 0.1},
		"a busy link has fewer credits to queue with": {`
topology: {single_switch: {hosts: 8}, host_links: {rate: 800Gbps, length: 5m}}
infiniband: {enabled: true}
workload:
  - flows: [{src: h0, dst: h4, size: 10MB}, {src: h0, dst: h5, size: 10MB}]
  - flows: [{src: h1, dst: h4, size: 60MB}, {src: h2, dst: h4, size: 60MB}]`, nil, 0.01},
		"overtaken by a strict lane": {eightHosts + `
pfc: {priorities: [3, 4]}
qos: {queues: {3: {strict: true}}}
workload:
  - flows: [{src: h0, dst: h4, size: 1MB, dscp: 34}, {src: h1, dst: h5, size: 1MB, dscp: 34}]
  - flows: [{src: h2, dst: h6, size: 10MB, start: 100us}]`, []string{noControl, "topology.leaf_spine.spines=1"}, 0.07},
		"queue after queue": {`
topology: {fat_tree: {k: 8}, host_links: {rate: 400Gbps, delay: 1us}}
workload: [{permutation: {size: 2MB}}]`, []string{noControl}, 0.07},
	} {
		exact := verify(t, sim.Options{}, c.text, c.sets...)
		fast := runFast(t, c.text, c.sets...)
		within(t, name+": the mean", fast.FCTNs.Mean, exact.FCTNs.Mean, c.margin)
		within(t, name+": the longest", fast.FCTNs.Max, exact.FCTNs.Max, c.margin)
		if len(fast.Unreliable) > 0 {
			t.Errorf("%s: %q", name, fast.Unreliable)
		}
	}
}

func TestFastJobsTakeAsLongAsPackets(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		margin float64
	}{
		"chunks of many queue pairs leave in turn": {`
topology: {single_switch: {hosts: 16}, servers: {gpus: 1, nics: 1}, host_links: {rate: 800Gbps, length: 5m}}
workload: [{job: {queue_pairs: 2, spread: rotate, steps: [{collective: reduce-scatter, size: 80MiB}]}}]`, 0.03},
		"a multitude on each NIC": {allToAll, 0.07},
	} {
		exact := verify(t, sim.Options{}, c.text)
		within(t, name, runFast(t, c.text).Jobs[0].Step.TimeNs, exact.Jobs[0].Step.TimeNs, c.margin)
	}
}

const allToAll = `
topology: {leaf_spine: {leaves: 4, spines: 8, hosts_per_leaf: 16}, servers: {gpus: 1, nics: 1}}
workload: [{job: {library: ideal, steps: [{collective: all-to-all, size: 16MiB}]}}]`

func TestManyShortFlowsAreLeftToPackets(t *testing.T) {
	const text = eightHosts + "workload: [{poisson: {load: 30%, size: 4KB, duration: 5ms}}]"
	s := parse(t, text, fastEngine)
	var warnings []string
	result, err := sim.Run(t.Context(), s, sim.Options{OnWarning: func(w string) { warnings = append(warnings, w) }})
	if err != nil {
		t.Fatal(err)
	}
	want := verify(t, sim.Options{}, text)
	want.HandedOver = true
	if !reflect.DeepEqual(result.Summary, want) || len(warnings) != 1 || s.Engine != "fast" {
		t.Errorf("it ran on %s with the warnings %q, and left the scenario with %s", result.Summary.Engine, warnings, s.Engine)
	}
	if kept := verify(t, sim.Options{KeepEngine: true}, text, fastEngine); kept.Engine != "fast" {
		t.Errorf("told to keep its engine, it ran on %s", kept.Engine)
	}
}

func TestTheFastEngineSaysWhatItDoubts(t *testing.T) {
	const text = eightHosts + "workload: [{incast: {size: 40MB}}]"
	for want, sets := range map[string][]string{
		"congestion control hpcc": {"cc.algorithm=hpcc"},
		"does not model loss":     {"cc.algorithm=none", "pfc.enabled=false"},
		"too little headroom":     {"cc.algorithm=none", "switch.buffer.headroom=5KB"},
		"may time out":            {"cc.algorithm=none", "nic.retransmit_timeout=100us"},
		"packets are reordered":   {"routing.balance=spray"},
		"flows as short as":       {"cc.algorithm=none", "workload.0.incast.size=500KB", "switch.buffer.threshold=50KB"},
		"needs more entropies":    {"workload.0.transport=uet", "uet.entropies=1"},
		"without trimming":        {"workload.0.transport=uet", "uet.trimming=false"},
		"times out after the failure": {
			"workload=[{job: {library: ideal, steps: [{collective: all-to-all, size: 2MB}]}}]",
			"topology.servers={gpus: 1, nics: 1}", "cc.algorithm=none",
			"faults=[{link_down: {link: [leaf0, spine1], at: 160us, reroute_delay: 0s}}]",
		},
		"evenly over unequal paths": {
			"workload=[{flows: [{src: h0, dst: h4, size: 40MB}], transport: uet}]", "uet.spraying=oblivious",
			"faults=[{slow_link: {link: [leaf0, spine0], rate: 10Gbps}}]",
		},
	} {
		if got := runFast(t, text, sets...).Unreliable; !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

// The first job fills what is left of one plane. The second's packets wait there, while those in the other plane arrive.
func TestTheFastEngineDoubtsAJobThatIsStarvedOnOneOfItsPaths(t *testing.T) {
	const text = `
topology:
  rail_optimised: {groups: 2, servers_per_group: 2, rails: 4, spines: 2}
  planes: 2
  servers: {gpu: b200, gpus: 4, nics: 4}
  host_links: {rate: 200Gbps}
routing: {balance: adaptive}
nic: {out_of_order: true}
pfc: {priorities: [3, 4]}
qos: {queues: {3: {strict: true}}}
faults: [{switch_down: {switch: spine0-p0}}]
workload:
  - job: {ranks: 8, placement: scattered, parallel: {tensor: 4}, steps: [{collective: all-reduce, group: data, size: 448MiB}]}
  - job:
      ranks: 8
      placement: scattered
      parallel: {tensor: 4}
      dscp: 34
      steps: [{compute: 1ms, collective: all-gather, group: data, size: 64MiB}]`
	if got := runFast(t, text).Unreliable; !strings.Contains(fmt.Sprint(got), "packets are sent again") {
		t.Errorf("its doubts are %q", got)
	}
}

func TestAFastRunEndsWhenAHostIsCutOffForGood(t *testing.T) {
	for _, transport := range []string{"rc", "uet"} {
		s := runFast(t, eightHosts+"workload: [{incast: {to: h0, size: 40MB}}]", "workload.0.transport="+transport,
			"topology.planes=2", "faults=[{link_down: {link: [h0, '*'], at: 1ms}}, {link_down: {link: [h1, '*'], at: 1ms}}]")
		if s.Ended != "stalled" || s.Unfinished != s.Flows || len(s.Unreliable) == 0 {
			t.Errorf("%s: it ended %s with %d flows unfinished, and the doubts %q", transport, s.Ended, s.Unfinished, s.Unreliable)
		}
	}
}

func TestOnlyASmallRunOfFlowsIsVerifiedUnasked(t *testing.T) {
	for workload, want := range map[string]bool{
		"{incast: {size: 1MB}}":                                 true,
		"{incast: {size: 1GB}}":                                 false,
		"{job: {steps: [{collective: all-reduce, size: 1MB}]}}": false,
	} {
		s := runFast(t, eightHosts+"workload: ["+workload+"]", "cc.algorithm=none")
		if got := s.Verification != nil && s.Verification.Whole; got != want {
			t.Errorf("%s: %+v", workload, s.Verification)
		}
	}
}

// The fabric is large enough for the sources and the relays to be shared among threads.
func TestThreadsDoNotChangeALargeFastRun(t *testing.T) {
	const text = `
engine: fast
topology: {leaf_spine: {leaves: 16, spines: 8, hosts_per_leaf: 16}, host_links: {rate: 400Gbps}}
workload:
  - job:
      placement: scattered
      parallel: {pipeline: 16}
      steps: [{collective: all-reduce, group: data, size: 256MiB}]`
	one := verify(t, sim.Options{Threads: 1}, text)
	if three := verify(t, sim.Options{Threads: 3}, text); !reflect.DeepEqual(one, three) || one.CNPs == 0 {
		t.Errorf("%+v\nis not\n%+v", three, one)
	}
}

// Its sources have more flows than one batch of ticks takes, and a batch is larger with more threads.
func TestThreadsDoNotChangeAFastAllToAll(t *testing.T) {
	one := verify(t, sim.Options{Threads: 1}, allToAll, fastEngine)
	if three := verify(t, sim.Options{Threads: 3}, allToAll, fastEngine); !reflect.DeepEqual(one, three) {
		t.Errorf("%+v\nis not\n%+v", three, one)
	}
}

// The first sends of this step meet the gathering of its weights, and take twice as long as the later ones.
func TestWhatIsRememberedDoesNotOutlastItsCompany(t *testing.T) {
	const text = `
topology:
  rail_optimised: {groups: 2, servers_per_group: 2, rails: 4, spines: 2}
  host_links: {rate: 100Gbps}
workload:
  - job:
      placement: scattered
      parallel: {context: 8, expert: 2}
      training:
        shape: {layers: 4, hidden: 1024, heads: 8, feed_forward: 1024, gated: true, vocabulary: 2000, experts: {count: 8, active: 2}}
        sequence: 1024
        global_batch: 16`
	unhindered := verify(t, sim.Options{}, text, "topology.fabric_links.rate=3200Gbps").Jobs[0].Step
	within(t, "the step on a perfect network", runFast(t, text).Jobs[0].Step.PerfectNetworkNs, unhindered.TimeNs, 0.03)
}

func TestAPerfectNetworkHasNoSlowNIC(t *testing.T) {
	const text = eightHosts + "workload: [{job: {steps: [{collective: all-reduce, size: 64MiB}]}}]"
	slowed := runFast(t, text, "faults=[{slow_link: {link: [h3, leaf0], rate: 10Gbps}}]").Jobs[0].Step
	within(t, "the step on it", slowed.PerfectNetworkNs, runFast(t, text).Jobs[0].Step.PerfectNetworkNs, 0.01)
}
