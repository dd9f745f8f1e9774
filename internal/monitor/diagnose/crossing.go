package diagnose

import (
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
)

// jobsAcross finds the jobs with a server below a switch and another that is not. A job whose servers all have a NIC
// below it is taken to keep to its rails, as NCCL does, unless the uplinks carry more than the others explain.
func (e *Engine) jobsAcross(top deviceID) (crossing []*job) {
	type presence struct {
		job    *job
		server deviceID
	}
	var present []*job
	isCounted := map[presence]bool{}
	serversBelow := map[*job]int{}
	hostsBelow := map[*job]int{}
	for _, host := range e.below(top) {
		for _, j := range e.roster.on[host] {
			if hostsBelow[j] == 0 {
				present = append(present, j)
			}
			hostsBelow[j]++
			if at := (presence{j, e.serverOf(host)}); !isCounted[at] {
				isCounted[at] = true
				serversBelow[j]++
			}
		}
	}
	var onRails []*job
	for _, j := range present {
		if serversBelow[j] < j.servers+len(j.unknown) {
			crossing = append(crossing, j)
		} else if j.servers > 1 && hostsBelow[j] < len(j.hosts) {
			onRails = append(onRails, j)
		}
	}
	if onRails != nil && e.hasUnexplainedTraffic(top, crossing) {
		crossing = append(crossing, onRails...)
	} else if onRails != nil {
		e.roster.onRails[top] = onRails
	}
	return append(crossing, e.jobsInTransit(top)...)
}

// hasUnexplainedTraffic reports whether more went up from a switch than the hosts of some jobs below it sent.
func (e *Engine) hasUnexplainedTraffic(top deviceID, jobs []*job) bool {
	const wellOver = 1.5 // devices are read at different times
	rateOf := func(id portID) float64 {
		l := e.link(id, e.ports[id].peer, telemetry.WholePort)
		if l.portLoad == unknown {
			return e.ports[id].bytesPerSecond()
		}
		return float64(l.portLoad) * e.ports[id].bytesPerSecond()
	}
	var up, explained float64
	for _, own := range e.devices[top].ports {
		if e.isBusyUplink(own) {
			up += rateOf(own)
		}
	}
	for _, host := range e.below(top) {
		if slices.ContainsFunc(e.roster.on[host], func(j *job) bool { return slices.Contains(jobs, j) }) {
			for _, id := range e.devices[host].ports {
				explained += rateOf(id)
			}
		}
	}
	return up > wellOver*explained || jobs == nil && slices.ContainsFunc(e.devices[top].ports, e.hasBeenBusyUplink)
}

// reviseJobsOnRails has the incidents name those that the last interval shows to have left their rails.
func (e *Engine) reviseJobsOnRails() {
	for top, jobs := range e.roster.onRails {
		if e.hasUnexplainedTraffic(top, e.roster.across[top]) {
			e.roster.across[top] = append(e.roster.across[top], jobs...)
			delete(e.roster.onRails, top)
			e.roster.edition++
		}
	}
}

func (e *Engine) hasBeenBusyUplink(id portID) bool {
	return e.joinsSwitches(id) && e.ports[id].exchange.busyAt != 0 && e.lowerEnds(id)[0] == e.ports[id].device
}

func (e *Engine) isBusyUplink(id portID) bool {
	p := &e.ports[id]
	return e.hasBeenBusyUplink(id) && p.exchange.busyAt == p.counted.to && e.isFresh(p.counted) && p.countsTraffic()
}

// jobsInTransit are those that may pass through a rack's switch, as in a ring, where such switches forward for each other.
func (e *Engine) jobsInTransit(id deviceID) (jobs []*job) {
	const rackTier = 2
	tiers := e.tiers()
	isFlat := tiers[id] == rackTier && slices.ContainsFunc(e.devices[id].ports, func(own portID) bool {
		return e.across(own) != noDevice && tiers[e.across(own)] == rackTier
	})
	if !isFlat {
		return nil
	}
	for i := range e.roster.jobs {
		j := &e.roster.jobs[i]
		switchOf := func(host deviceID) deviceID { return e.across(e.devices[host].ports[0]) }
		isElsewhere := func(host deviceID) bool { return e.isCabled(host) && switchOf(host) != switchOf(j.hosts[0]) }
		if j.servers > 1 && e.isCabled(j.hosts[0]) && slices.ContainsFunc(j.hosts, isElsewhere) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// faultOffRails finds one on busy uplinks that some jobs are taken not to use, though other traffic could hide theirs.
func (e *Engine) faultOffRails(jobs []*job) *Incident {
	for _, d := range e.ledger.ranked() {
		for top, onRails := range e.roster.onRails {
			isAsked := slices.ContainsFunc(onRails, func(j *job) bool { return slices.Contains(jobs, j) })
			if isAsked && d.incident.Severity != finding.Info && d.touched.has(top) &&
				slices.ContainsFunc(e.devices[top].ports, e.hasBeenBusyUplink) {
				return d.incident
			}
		}
	}
	return nil
}
