package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
)

// A large fabric always has a link between switches that is down or bad, and nearly every job may cross it. Such a job is
// spared, and not named on the incident, as long as the counters show that it has cost the job nothing.

// noteStrain records the signs that a port has been short of capacity or has lost packets.
func (p *port) noteStrain() {
	isStrained := p.pauses != 0 || p.counted.seen == 2 && p.loadOf(p.traffic(sending)) >= busy
	for _, l := range p.lanes {
		isStrained = isStrained || l != nil && l.showsStrain()
	}
	if isStrained {
		p.strainedAt = p.counted.to
	}
	whole := p.lanes[telemetry.WholePort]
	if whole.gain(telemetry.Retransmissions)+whole.gain(telemetry.Timeouts) > 0 || whole != nil && whole.wasReset {
		p.resentAt = p.counted.to
	}
}

// showsStrain also holds if the lane's counters were reset, since then nobody knows.
func (l *lane) showsStrain() bool {
	const inPassing = 2 * markedPacket
	return l.gain(telemetry.Marks)+l.gain(telemetry.EgressDrops) > 0 || l.level(telemetry.QueuedBytes) > inPassing || l.wasReset
}

// mayBeSpared reports whether an incident's kind is one that a job can cross at no cost.
func (d *candidate) mayBeSpared() bool {
	switch d.incident.Kind {
	case CorruptingLink:
		return true
	case LinkDown, SlowLink, SwitchDown:
		return !d.hasCutTraffic
	default:
		return false
	}
}

// sparedAmong gives the sorted IDs of the jobs that an incident has spared at every device where it touches them.
func (e *Engine) sparedAmong(touched map[*job][]deviceID, d *candidate) (ids []string) {
	for j, devices := range touched {
		if !slices.ContainsFunc(devices, func(id deviceID) bool { return !e.isSpared(j, d, id) }) {
			ids = append(ids, j.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// isSpared reports whether a job has lost nothing by an incident on the uplinks of a switch.
func (e *Engine) isSpared(j *job, d *candidate, below deviceID) bool {
	if e.devices[below].isHost || !d.mayBeSpared() {
		return false
	}
	since := max(d.seen.from, j.Start)
	own := e.resendsOf(j)
	if own.last > since {
		return false
	}
	uplinks := e.uplinksOf(below)
	if d.incident.Kind == CorruptingLink {
		// Unless another job's NICs account for the bad frames, these counters may be ones that never rise.
		return own.areCounted && uplinks.lastResend > since
	}
	// With few paths left to the switch, the traffic for it also crowds the uplinks of the racks that send it.
	const fewLinks = 4
	return uplinks.haveHadRoom(since) && (uplinks.count >= fewLinks || e.racksOf(j).haveHadRoom(since))
}

// costs keeps what a round has worked out, since many incidents ask about the same jobs and switches.
type costs struct {
	resends map[*job]resends
	racks   map[*job]uplinks
	uplinks map[deviceID]uplinks
}

func newCosts() costs {
	return costs{resends: map[*job]resends{}, racks: map[*job]uplinks{}, uplinks: map[deviceID]uplinks{}}
}

// uplinks are the working ones of a switch, in both directions.
type uplinks struct {
	count       int
	isAnyUnseen bool // it would not show strain
	lastStrain  telemetry.Instant
	lastResend  telemetry.Instant // of any job that crosses them
}

func (u uplinks) haveHadRoom(since telemetry.Instant) bool {
	return u.count > 0 && !u.isAnyUnseen && u.lastStrain <= since
}

// racksOf takes together the uplinks of all the switches that a job's hosts are cabled to.
func (e *Engine) racksOf(j *job) uplinks {
	all, isKnown := e.costs.racks[j]
	if isKnown {
		return all
	}
	var racks deviceSet
	for _, host := range j.hosts {
		for _, id := range e.devices[host].ports {
			if rack := e.across(id); rack != noDevice && racks.add(rack) {
				own := e.uplinksOf(rack)
				all.count += own.count
				all.isAnyUnseen = all.isAnyUnseen || own.isAnyUnseen
				all.lastStrain = max(all.lastStrain, own.lastStrain)
			}
		}
	}
	e.costs.racks[j] = all
	return all
}

func (e *Engine) uplinksOf(id deviceID) uplinks {
	all, isKnown := e.costs.uplinks[id]
	if isKnown {
		return all
	}
	var ends []portID
	for _, own := range e.devices[id].ports {
		isUplink := e.joinsSwitches(own) && slices.Contains(e.lowerEnds(own), id)
		if isUplink && !slices.ContainsFunc(e.ends(own), e.isDown) {
			ends = append(ends, e.ends(own)...)
		}
	}
	all.count = len(ends) / 2
	for _, end := range ends {
		all.isAnyUnseen = all.isAnyUnseen || !e.wouldShowStrain(end)
		all.lastStrain = max(all.lastStrain, e.ports[end].strainedAt)
	}
	for _, j := range e.jobsAt(id) {
		all.lastResend = max(all.lastResend, e.resendsOf(j).last)
	}
	e.costs.uplinks[id] = all
	return all
}

// wouldShowStrain holds of a port that counts marks, or InfiniBand's waits for credit. Congestion control keeps the other
// signs away.
func (e *Engine) wouldShowStrain(id portID) bool {
	p := &e.ports[id]
	has, _ := p.counters()
	return e.isFresh(p.counted) && p.countsTraffic() && (has.Has(telemetry.Marks) || has.Has(telemetry.XmitWait))
}

// resends are those of all a job's NICs.
type resends struct {
	areCounted bool // by every one
	last       telemetry.Instant
}

func (e *Engine) resendsOf(j *job) resends {
	all, isKnown := e.costs.resends[j]
	if isKnown {
		return all
	}
	all.areCounted = j.unknown == nil
	for _, host := range j.hosts {
		for _, id := range e.devices[host].ports {
			p := &e.ports[id]
			all.last = max(all.last, p.resentAt)
			isCounted := e.isFresh(p.counted) && p.knows(telemetry.WholePort, telemetry.Retransmissions)
			isUnused := p.peer == noPort && !p.countsTraffic()
			all.areCounted = all.areCounted && (isCounted || isUnused)
		}
	}
	e.costs.resends[j] = all
	return all
}

// describeSpared tells of the faults that a job's traffic may cross, and that have cost it nothing.
func (e *Engine) describeSpared(q *Inquiry, parts []*job) {
	for _, d := range e.ledger.ranked() {
		isSpared := slices.ContainsFunc(parts, func(part *job) bool { return slices.Contains(d.sparedJobs, part.ID) })
		if !isSpared || d.incident.Severity == finding.Info {
			continue
		}
		why := "the uplinks there have had room to spare"
		if d.incident.Kind == CorruptingLink {
			why = "its NICs have sent nothing again, and another job's have"
		}
		q.Seen = append(q.Seen, fmt.Sprintf("Its traffic may cross the %s at %s, but %s.", d.incident.Kind, d.incident.Where, why))
	}
}
