package sim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s is %.6g, not %.6g", what, got, want)
	}
}

func (o outcome) firstRow() sim.Collective { return o.Summary.Jobs[0].Collectives[0] }

const ring = `
topology: {single_switch: {hosts: 8}}
workload: [{job: {library: ideal, steps: [{collective: all-reduce, size: 1MB}]}}]`

// ringTime is the closed form of docs/simulate/jobs.md in nanoseconds, on one switch with links of 1 us.
func ringTime(ranks int, size, gbps, mtu float64) float64 {
	const chunk, perPacket, perMessage, ack, ackEvery, cables = 512 << 10, 62 + 20, 16, 66 + 20, 64, 2000
	block := math.Ceil(size / float64(ranks))
	perByte := 8 / gbps
	onWire := func(bytes float64) float64 {
		return perByte * (bytes + math.Ceil(bytes/mtu)*perPacket + math.Ceil(bytes/chunk)*perMessage)
	}
	latency := cables + onWire(min(block, mtu))
	acks := perByte * ack * math.Ceil(block/mtu/ackEvery)
	steps := float64(2 * (ranks - 1))
	notice := cables + 2*perByte*ack
	if block > chunk { // the next chunk is sent while one is on its way, beside the ACKs of those that come
		return notice + steps*(onWire(block)+acks) + latency
	}
	return notice + steps*(onWire(block)+acks*max(0, 1-latency/onWire(block))+latency)
}

func TestAnUncontendedRingMatchesItsClosedForm(t *testing.T) {
	for _, c := range []struct {
		ranks           int
		size, gbps, mtu float64
	}{{2, 8, 100, 4096}, {8, 64e3, 100, 4096}, {8, 1e6, 100, 4096}, {5, 2e6, 25, 1024}, {16, 4e6, 400, 4096}, {4, 64e6, 400, 4096}, {3, 10e6, 100, 1024}} {
		o := simulate(t, ring, fmt.Sprint("topology.single_switch.hosts=", c.ranks),
			fmt.Sprintf("workload.0.job.steps.0.size=%.0f", c.size),
			fmt.Sprintf("topology.host_links.rate=%vG", c.gbps), fmt.Sprint("nic.mtu=", c.mtu))
		row := o.firstRow()
		n := float64(c.ranks)
		t.Logf("%+v: %.0f ns, closed form %.0f", c, row.TimeNs, ringTime(c.ranks, c.size, c.gbps, c.mtu))
		within(t, fmt.Sprintf("the time of %+v", c), row.TimeNs, ringTime(c.ranks, c.size, c.gbps, c.mtu), 0.02)
		within(t, "busbw", row.BusBandwidth, c.size/row.TimeNs*2*(n-1)/n, 1e-9)
		within(t, "the bytes on the fabric", float64(o.Summary.Jobs[0].FabricBytes), 2*(n-1)*c.size, 1e-5)
		if row.BusBandwidth > c.gbps/8 || row.FabricBytes != o.Summary.AckedBytes {
			t.Errorf("%+v", row)
		}
	}
}

func TestAJobsFlowIsNotSlowedByWaitingForItsMessages(t *testing.T) {
	o := simulate(t, ring, "workload.0.job.steps.0={compute: 1ms, collective: all-reduce, size: 8KB}",
		"workload.0.job.iterations=3")
	for _, f := range o.flows {
		if f.Size != 3*14*1000 || f.Start < ms || f.FCT < 2*ms || f.Slowdown > 1.001 || f.Time.RateLimited > 0 {
			t.Errorf("%+v", f)
		}
	}
	within(t, "the share of computing", o.Summary.Jobs[0].ComputeShare, 1e6/(1e6+ringTime(8, 8e3, 100, 4096)), 0.001)
}

func TestALateRankHoldsUpAll(t *testing.T) {
	const compute = "workload.0.job.steps.0.compute=100us"
	punctual := simulate(t, ring, compute).Summary.Jobs[0]
	for setting, wait := range map[string]float64{"delay: 300us": 300e3, "slowdown: 3": 200e3} {
		late := simulate(t, ring, compute, "workload.0.job.iterations=2", "workload.0.job.late=[{ranks: [5], "+setting+"}]").Summary.Jobs[0]
		within(t, "the iteration", late.IterationNs.Mean, punctual.IterationNs.Mean+wait, 0.03)
		within(t, "the wait", late.Collectives[0].WaitNs, wait, 0.15)
	}
}

func TestAnOverlappedCollectiveHidesBehindComputing(t *testing.T) {
	const steps = "workload.0.job.steps=[{collective: all-reduce, size: 1MB, overlap: %v}, {compute: %v}]"
	alone := simulate(t, ring).firstRow().TimeNs
	for setting, want := range map[string]float64{fmt.Sprintf(steps, false, ms): alone + 1e6, fmt.Sprintf(steps, true, ms): 1e6, fmt.Sprintf(steps, true, us): alone} {
		within(t, setting, simulate(t, ring, setting).Summary.Jobs[0].IterationNs.Mean, want, 1e-9)
	}
}

func TestAPipelineHasItsBubble(t *testing.T) {
	const stages, batches = 4, 6
	job := simulate(t, ring, "workload.0.job.parallel.pipeline=4",
		"workload.0.job.steps.0={pipeline: {micro_batches: 6, size: 1KB, forward: [{compute: 1ms}], backward: [{compute: 2ms}]}}").Summary.Jobs[0]
	within(t, "the iteration", job.IterationNs.Mean, (batches+stages-1)*3e6, 0.005)
	if job.FabricBytes != 2*2*(stages-1)*batches*1000 {
		t.Errorf("%+v", job)
	}
}

// pairs lists who sent to whom.
func (o outcome) pairs() string {
	var pairs []string
	for _, f := range o.flows {
		pairs = append(pairs, f.Src[1:]+">"+f.Dst[1:])
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func TestGroupsAndPlacements(t *testing.T) {
	const fabric = `
topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 4}}
workload: [{job: {steps: [{collective: broadcast, size: 1KB}]}}]`
	for want, settings := range map[string][]string{
		"0>1 2>3 4>5 6>7": {"parallel={tensor: 2, pipeline: 2}", "steps.0.group=tensor"},
		"0>2 1>3 4>6 5>7": {"parallel={tensor: 2, pipeline: 2}", "steps.0.group=data"},
		"0>4 1>5 2>6 3>7": {"parallel={tensor: 2, pipeline: 2}", "steps.0.group=pipeline"},
		"2>0 3>1 6>4 7>5": {"parallel={tensor: 2, expert: 2}", "steps.0.group=expert", "steps.0.root=1"},
		"4>0 5>1 6>2 7>3": {"parallel={tensor: 2, expert: 2}", "steps.0.group=expert-data", "steps.0.root=1"},
		"0>1 1>2":         {"ranks=3"},
		"0>4 1>5 4>1":     {"ranks=4", "placement=scattered"},
		"2>3 6>2":         {"hosts=[h6, h2-h3]"},
	} {
		for i := range settings {
			settings[i] = "workload.0.job." + settings[i]
		}
		if got := simulate(t, fabric, settings...).pairs(); got != want {
			t.Errorf("%v gives %s, not %s", settings, got, want)
		}
	}
	both := simulate(t, fabric, "workload.0.job.ranks=2",
		"workload.1={job: {hosts: [h0, h2], steps: [{collective: broadcast, size: 1KB}]}}")
	if got := both.pairs(); got != "0>2 1>3" {
		t.Errorf("a job should leave the GPUs of a later list alone: %s", got)
	}
}

const railed = `
topology: {rail_optimised: {servers_per_group: 3, rails: 4, spines: 1}}
workload: [{job: {library: ideal, steps: [{collective: all-reduce, size: 24MB}]}}]`

func (o outcome) sentBySpines() (bytes units.Bytes) {
	for lane := range o.Lanes() {
		if strings.HasPrefix(lane.Device, "spine") {
			bytes += lane.TxBytes
		}
	}
	return bytes
}

func TestRingsUseEveryRailAndStayOnIt(t *testing.T) {
	o := simulate(t, railed)
	row := o.firstRow()
	if row.BusBandwidth < 0.9*4*12.5 || row.BusBandwidth > 4*12.5 || row.FabricBytes != 2*11*24e6/4 ||
		o.sentBySpines() > 0 {
		t.Errorf("%+v, and %v through the spine", row, o.sentBySpines())
	}
	if simulate(t, railed, "workload.0.job.pxn=false", "workload.0.job.steps.0.size=1MB").sentBySpines() == 0 {
		t.Error("without PXN the ideal library's ring changes rails")
	}
	for setting, nics := range map[string]float64{"workload.0.job.channels=1": 1, "topology.servers.gpus=8": 4, "topology.servers.gpus=1": 4} {
		within(t, setting, simulate(t, railed, setting).firstRow().BusBandwidth, 0.96*nics*12.5, 0.04)
	}
}

func TestAJobInOneServerRunsAtTheRateOfNVLink(t *testing.T) {
	for _, kind := range []string{"all-reduce", "all-to-all", "send-receive"} {
		o := simulate(t, railed, "workload.0.job.ranks=4", "topology.servers.nvlink.rate=800G",
			"workload.0.job.steps.0.collective="+kind)
		job := o.Summary.Jobs[0]
		if len(o.flows) > 0 || job.FabricBytes > 0 || job.NVLinkBytes == 0 || job.Status != sim.Done ||
			job.EndNs != o.Summary.EndNs {
			t.Errorf("%+v", job)
		}
		within(t, kind, o.firstRow().BusBandwidth, 99.5, 0.005)
	}
}

func TestQueuePairsShareAConnection(t *testing.T) {
	const two = `
topology: {single_switch: {hosts: 2}}
workload: [{job: {library: ideal, chunk_size: 1000, queue_pairs: 4, source_ports: 2, steps: [{collective: broadcast, size: 2002}]}}]`
	for spread, want := range map[string][]units.Bytes{"rotate": {1000, 1000, 2}, "split": {501, 501, 500, 500}} {
		o := simulate(t, two, "workload.0.job.spread="+spread)
		var got []units.Bytes
		for _, f := range o.flows {
			got = append(got, f.Size)
		}
		if !slices.Equal(got, want) || o.flows[0].SrcPort == o.flows[1].SrcPort ||
			o.flows[0].SrcPort != o.flows[2].SrcPort ||
			o.Summary.Unfinished > 0 {
			t.Errorf("%s: %+v", spread, o.flows)
		}
	}
}

const schedule = `
topology: {single_switch: {hosts: 3}}
workload:
  - job:
      schedule:
        - operations: [{kind: compute, time: 1ms}, {kind: compute, time: 1ms}, {kind: compute, time: 5ms, cpu: 1},
            {kind: send, peer: 1, size: 1, tag: 7, with: [1]}, {kind: send, peer: 1, size: 1, tag: 8, after: [1]}]
        - operations: [{kind: receive, peer: -1, tag: 8}, {kind: receive, tag: -1, after: [0]}, {kind: send, peer: 2, after: [1]}]
        - operations: [{kind: receive, peer: 1}]`

func TestAScheduleFollowsItsDependenciesTagsAndCPUs(t *testing.T) {
	o := simulate(t, schedule)
	f := o.flows
	if len(f) != 3 || f[0].Start != ms || f[1].Start != 2*ms || f[2].Start < 2*ms+2*us || f[2].Start > 2*ms+3*us ||
		o.Summary.Jobs[0].EndNs != 5e6 {
		t.Errorf("%+v\n%+v", f, o.Summary.Jobs)
	}
}

func TestAJobThatCannotFinishSaysWhy(t *testing.T) {
	for want, o := range map[string]outcome{
		"rank 0 had 1 operations left, and waited for a message from rank 1 with tag 0": simulate(t, schedule,
			"workload.0.job.schedule.0.operations.5={kind: receive, peer: 1}", "workload.0.job.schedule.1.operations.3={kind: receive, peer: 1, tag: 9}",
			"workload.0.job.schedule.1.operations.4={kind: send, peer: 1, tag: 9, after: [3]}", "workload.0.job.schedule.1.operations.5={kind: send, after: [3]}"),
		"the run stopped at 50us: rank 0 was in the all-reduce of 1MB of iteration 1": simulate(t, ring, "stop=50us"),
		"its retries ran out": simulate(t, ring, "faults=[{link_down: {link: [h3, sw0], at: 30us}}]"),
	} {
		job := o.Summary.Jobs[0]
		if job.Status == sim.Done || job.IterationsDone > 0 || !strings.Contains(job.Reason, want) {
			t.Errorf("want %q: %+v", want, job)
		}
	}
}

func TestBadJobsAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"job.ranks=9":                         "needs 9 GPUs",
		"job.parallel.tensor=3":               "not a multiple",
		"job.parallel.expert=3":               "does not divide",
		"job.late=[{ranks: [8]}]":             "no rank 8",
		"job.steps.0={size: 1MB}":             "needs a collective",
		"job.steps.0={collective: broadcast}": "size is missing",
		"job.steps.0.root=1":                  "only a broadcast",
		"job.steps.0.up_to=1KB":               "less than the size",
		"transport=ud":                        "only on transport rc",
		"job={iterations: 1000000, steps: [{collective: all-to-all, size: 1, repeat: 1000}]}":                        "limit",
		"job={parallel: {pipeline: 2}, steps: [{pipeline: {size: 1, forward: [{collective: broadcast, size: 1}]}}]}": "a group within one",
		"job={schedule: [{operations: [{kind: compute}, {kind: compute, after: [2]}, {kind: compute, with: [1]}]}]}": "operations.1: waits for itself",
		"job={schedule: [{operations: [{kind: send, peer: 1}]}, {operations: [{kind: receive, tag: 1}]}]}":           "no send is left",
	} {
		_, err := sim.Run(t.Context(), parse(t, ring, "workload.0."+setting), sim.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}
