package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/finding"
)

// jobsOn takes an ID and a list of nodes in turn.
func jobsOn(listed ...string) (jobs []telemetry.Job) {
	for pair := range slices.Chunk(listed, 2) {
		nodes, _ := nodelist.Expand(pair[1])
		jobs = append(jobs, telemetry.Job{ID: pair[0], Nodes: nodes})
	}
	return jobs
}

func expectJobs(t *testing.T, r Report, want string) {
	t.Helper()
	if len(r.Incidents) == 0 {
		t.Fatal("no incident")
	}
	i := r.Incidents[0]
	if got := fmt.Sprint(i.Kind, i.Jobs, i.CausingJobs, i.Drain); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func faultsIn(r Report) []Incident {
	return slices.DeleteFunc(slices.Clone(r.Incidents), func(i Incident) bool { return i.Severity == finding.Info })
}

func TestAJobIsSparedByADeadUplinkUntilTheRestAreStrained(t *testing.T) {
	dead := func() *rig {
		r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}")
		r.SetJobs(jobsOn("1", "h[0-3]"))
		r.lane("leaf0:3", whole).Set(telemetry.LinkIsDown, 1)
		return r
	}
	run := func(r *rig, each func()) Report {
		return r.run(3, all(each, func() {
			for _, port := range []string{"leaf0:3", "spine0:1"} {
				r.take(port, telemetry.TxBytes)
				r.take(port, telemetry.RxBytes)
			}
		}))
	}
	r := dead()
	expectJobs(t, run(r, func() {}), "link-down[] [] []")
	if q, _ := r.AboutJob("1"); q.Verdict != NoFault || !strings.Contains(strings.Join(q.Seen, ""), "link-down at leaf0:3") {
		t.Errorf("%+v", q)
	}
	for _, port := range []string{"leaf0:4", "spine1:1", "leaf1:4"} {
		r = dead()
		run(r, func() {})
		run(r, func() { r.lane(port, 3).Values[telemetry.Marks]++ })
		if last := run(r, func() {}); !slices.Equal(last.Incidents[0].Jobs, []string{"1"}) {
			t.Errorf("after marks at %s: %+v", port, last.Incidents[0])
		}
	}
	r = dead()
	r.silent["spine1"] = true
	expectJobs(t, run(r, func() {}), "link-down[1] [] []")

	r = smallRig(t) // it goes down while in use
	r.SetJobs(jobsOn("1", "h[0-3]"))
	r.lane("leaf0:3", whole).Set(telemetry.LinkIsDown, 1)
	expectJobs(t, run(r, func() {}), "link-down[1] [] []")
}

func TestBadFramesSpareAJobThatIsSeenToSendNothingAgain(t *testing.T) {
	for silent, want := range map[string]string{"": "[hit]", "h3": "[hit past]"} {
		r := smallRig(t)
		r.SetJobs(jobsOn("hit", "h0,h2", "past", "h1,h3"))
		r.silent[silent] = true
		last := r.run(5, all(r.adding("leaf0:3", telemetry.CRCErrors, 100), r.adding("h2:1", telemetry.Retransmissions, 50)))
		expectJobs(t, last, "corrupting-link"+want+" [] []")
	}
}

func TestASlowLinkTouchesTheJobsThatWaitBehindIt(t *testing.T) {
	r := smallRig(t)
	r.SetJobs(jobsOn("own", "h0,h2", "behind", "h1,h3"))
	r.lane("h0:1", whole).Set(telemetry.RateMbps, 50_000)
	marks := func() { r.lane("leaf0:1", 3).Values[telemetry.Marks] += 1000 }
	expectJobs(t, r.run(2, marks), "slow-link[own] [] [h0]")
	expectJobs(t, r.run(2, all(marks, func() { r.hold("spine0:1", "leaf0:3", 0.3) })), "slow-link[behind own] [] [h0]")
}

func TestALinkBetweenSwitchesTouchesTheJobsThatCrossIt(t *testing.T) {
	for name, c := range map[string]struct {
		topology, port string
		jobs           []telemetry.Job
		want           string
	}{
		"racks": {
			"leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 4}", "leaf0:5",
			jobsOn("inside", "h[0-1]", "across", "h[2-5]", "elsewhere", "h[6-9]"), "[across]",
		},
		"rails": {
			"rail_optimised: {groups: 2, servers_per_group: 3, rails: 2, spines: 1}", "leaf0:4",
			jobsOn("in-group", "h[0-3]", "across", "h[4-7]"), "[across]",
		},
		"pods": {
			"clos: {pods: 2, leaves_per_pod: 2, aggs_per_pod: 2, spines: 2, hosts_per_leaf: 2}", "spine0:1",
			jobsOn("in-pod", "h0,h2", "across", "h1,h4"), "[across]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.topology)
			r.SetJobs(c.jobs)
			r.run(2, nil)
			expectJobs(t, r.run(1, r.adding(c.port, telemetry.CRCErrors, 100)), "corrupting-link"+c.want+" [] []")
		})
	}
}

func TestAStormHasItsJobsItsCauseAndItsServer(t *testing.T) {
	r := smallRig(t)
	jobs := jobsOn("9", "h0", "10", "h2", "in-rack", "h1", "ended", "h0", "unknown", "x1")
	jobs[3].End = r.now - 60*second
	r.SetJobs(jobs)
	last := r.run(3, r.storm)
	expectJobs(t, last, "pause-storm[9 10] [9] [h0]")
	if !strings.Contains(strings.Join(last.Coverage.Gaps, ""), "Jobs run on x1") {
		t.Errorf("gaps: %v", last.Coverage.Gaps)
	}
	for id, want := range map[string]Verdict{"9": Fault, "10": Fault, "in-rack": NoFault, "ended": NoVerdict, "unknown": NoVerdict} {
		if about, err := r.AboutJob(id); err != nil || about.Verdict != want {
			t.Errorf("job %s: %+v, %v", id, about, err)
		}
	}
	if about := r.AboutHost("h1"); about.Verdict != Fault {
		t.Errorf("the culprit's rack-mate: %+v", about)
	}
}

func TestAJobIsNotCalledInnocentOfWhatWasNotSeen(t *testing.T) {
	for silent, want := range map[string]Verdict{"h3": NoFault, "leaf1": NoVerdict, "spine0 spine1": NoFault} {
		r := smallRig(t)
		r.SetJobs(jobsOn("1", "h[0-3]"))
		for name := range strings.FieldsSeq(silent) {
			r.silent[name] = true
		}
		r.run(8, nil)
		if about, _ := r.AboutJob("1"); about.Verdict != want {
			t.Errorf("with %s silent: %+v", silent, about)
		}
	}
}

func TestAJobsOwnServerIsItsFirstSuspect(t *testing.T) {
	r := smallRig(t)
	r.SetJobs(jobsOn("1", "h0,h3"))
	slow := func() { r.hold("leaf1:2", "h3:1", 0.5) }
	r.run(4, all(slow, r.adding("leaf0:3", telemetry.CRCErrors, 100)))
	about, _ := r.AboutJob("1")
	if len(about.Suspects) != 2 || about.Suspects[0].Where != "h3:1" || about.Suspects[1].Kind != CorruptingLink {
		t.Errorf("%+v", about.Suspects)
	}
}

func TestDeadQueuePairsFollowTheirCause(t *testing.T) {
	r := smallRig(t)
	r.lane("leaf0:3", whole).Set(telemetry.LinkIsDown, 1)
	last := r.run(2, r.adding("h2:1", telemetry.RetriesExceeded, 1))
	if len(last.Incidents) != 2 || last.Incidents[0].Kind != LinkDown || last.Incidents[1].Kind != DeadQueuePairs {
		t.Error(verdicts(last))
	}
}

func TestADeadSwitchIsOneIncident(t *testing.T) {
	r := smallRig(t)
	r.silent["leaf0"] = true
	r.lane("h0:1", whole).Set(telemetry.LinkIsDown, 1) // read a little before the rest
	r.run(1, nil)
	for _, port := range []string{"h1:1", "spine0:1", "spine1:1"} {
		r.lane(port, whole).Set(telemetry.LinkIsDown, 1)
	}
	expect(t, r.run(5, nil), "#2 switch-down leaf0 [h0 h1]")
}

func TestANICThatPausesLittleIsSlowOnlyIfItsPeersDoNot(t *testing.T) {
	lag := func(r *rig, hosts ...int) func() {
		return func() {
			for _, host := range hosts {
				r.hold(fmt.Sprintf("leaf%d:%d", host/2, host%2+1), fmt.Sprintf("h%d:1", host), 0.06)
			}
		}
	}
	r := smallRig(t)
	expect(t, r.run(8, lag(r, 1)), "#1 slow-receiver h1 [h1]")
	r = smallRig(t)
	expect(t, r.run(8, lag(r, 0, 1, 2, 3)), "")
}

func TestOneNICThatMovesLessThanTheRestOfItsJobIsAStraggler(t *testing.T) {
	halve := func(r *rig, nics ...string) func() {
		return func() {
			for _, nic := range nics {
				id, _ := r.graph.Device(nic)
				for _, port := range []string{nic + ":1", r.portName(r.ports[id].peer)} {
					for _, priority := range []telemetry.Priority{3, whole} {
						r.lane(port, priority).Values[telemetry.TxBytes] -= halfBusy / 2
						r.lane(port, priority).Values[telemetry.RxBytes] -= halfBusy / 2
					}
				}
			}
		}
	}
	for nics, want := range map[string]string{"h3": "#1 slow-nic h3 [h3]", "h2 h3": ""} { // the second is a whole server
		r := newRig(t, "rail_optimised: {groups: 1, servers_per_group: 4, rails: 2, spines: 1}")
		r.SetJobs(jobsOn("1", "h[0-7]"))
		expect(t, r.run(6, halve(r, strings.Fields(nics)...)), want)
	}
}

func TestADrainHasOnlyPlainNames(t *testing.T) {
	drain := DrainOf([]Incident{
		{Kind: PauseStorm, Drain: []string{"gpu10"}}, {Kind: PauseStorm, Drain: []string{"gpu9"}},
		{Kind: SlowLink, Drain: []string{"gpu9"}}, {Kind: CutOff, Drain: []string{"a';reboot'"}}, {Kind: CutOff, Drain: []string{"ALL"}},
	})
	want := []string{"scontrol update NodeName='gpu[9-10]' State=DRAIN Reason='sluice: pause-storm'"}
	if drain.Nodes != "gpu[9-10]" || !slices.Equal(drain.Commands, want) {
		t.Errorf("%+v", drain)
	}
}

func TestAJobThatLeavesItsRailsIsNamedOnceTheUplinksShowIt(t *testing.T) {
	r := newRig(t, "rail_optimised: {groups: 2, servers_per_group: 3, rails: 2, spines: 2}")
	r.SetJobs(jobsOn("in-group", "h[0-3]", "across", "h[4-7]"))
	errors := r.adding("leaf0:4", telemetry.CRCErrors, 100)
	oneUplinkIdle := func() { r.take("leaf0:5", telemetry.TxBytes) }
	r.run(2, oneUplinkIdle)
	expectJobs(t, r.run(1, all(errors, oneUplinkIdle)), "corrupting-link[across] [] []")
	if q, _ := r.AboutJob("in-group"); q.Verdict != NoVerdict {
		t.Errorf("the other job's traffic may hide its own, and the verdict is %s", q.Verdict)
	}
	expectJobs(t, r.run(1, errors), "corrupting-link[across in-group] [] []")
}

func TestTheIDOfAWholeJobStandsForItsParts(t *testing.T) {
	r := smallRig(t)
	r.SetJobs(jobsOn("7+0", "h3", "7+1", "h0", "8_2", "h2", "70", "h1"))
	r.run(1, r.adding("leaf0:1", telemetry.CRCErrors, 100))
	for id, want := range map[string]string{"7": "h[0,3] fault", "8": "h2 no-fault"} {
		if q, err := r.AboutJob(id); err != nil || q.Nodes+" "+string(q.Verdict) != want {
			t.Errorf("job %s: %+v, %v", id, q, err)
		}
	}
}
