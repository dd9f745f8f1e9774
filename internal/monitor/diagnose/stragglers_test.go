package diagnose

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// rackRig has one job on a rack of six hosts.
func rackRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, "leaf_spine: {leaves: 1, spines: 1, hosts_per_leaf: 6}")
	r.SetJobs(jobsOn("1", "h[0-5]"))
	r.run(2, nil)
	return r
}

// The rig's links are half busy, and its polls are far longer than a burst.
func TestAQueueMoreOftenThanTheLoadExplainsIsAStraggler(t *testing.T) {
	for name, c := range map[string]struct {
		own, others float64 // the share of the readings with a queue
		marks       uint64
		isStale     bool
		want        string
	}{
		"half rate":                     {own: 0.95, others: 0.1, want: "#1 slow-nic h1 [h1]"},
		"bursts that meet at one NIC":   {own: 0.4, marks: 1000},
		"a chip that always shows some": {own: 0.95, others: 0.9},
		"a level that is stuck":         {own: 1, isStale: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := rackRig(t)
			random := rand.New(rand.NewPCG(1, 0))
			last := r.run(1000, func() {
				for host := range 6 {
					own := r.lane(fmt.Sprint("leaf0:", host+1), 3)
					chance := c.others
					if host == 1 {
						chance = c.own
						own.Values[telemetry.Marks] += c.marks
					}
					queued := 20_000 + random.Uint64N(10_000)*telemetry.OneIf(!c.isStale)
					own.Values[telemetry.QueuedBytes] = queued * telemetry.OneIf(random.Float64() < chance)
				}
			})
			last.Incidents = faultsIn(last)
			expect(t, last, c.want)
		})
	}
}

func TestMarksAloneShowAStragglerIfTheSwitchGivesNoQueues(t *testing.T) {
	r := rackRig(t)
	r.change = func(s *telemetry.Snapshot) {
		for i := range s.Lanes {
			s.Lanes[i].Remove(telemetry.QueuedBytes)
		}
	}
	last := r.run(15, func() { r.lane("leaf0:2", 3).Values[telemetry.Marks] += 1000 })
	if faults := faultsIn(last); len(faults) != 1 || faults[0].Kind != SlowNIC || faults[0].Culprit != "h1" {
		t.Error(verdicts(last))
	}
}

func TestTheOnlyNICOfAJobThatKeepsPausingIsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		hosts, polls int
		want         string
	}{
		"alone":      {1, 8, "#1 slow-receiver h0 [h0]"},
		"only twice": {1, 2, ""},
		"as others":  {3, 8, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := rackRig(t)
			expect(t, r.run(c.polls, func() {
				for host := range c.hosts {
					r.hold(fmt.Sprint("leaf0:", host+1), fmt.Sprintf("h%d:1", host), 0.012)
				}
			}), c.want)
		})
	}
}
