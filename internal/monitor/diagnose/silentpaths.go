package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// A pair is the recent probes from one host to one target.
type pair struct {
	from, to   deviceID
	sent, lost float64
	justLost   float64 // in the last interval
}

// fewestLost probes can be a few unlucky ones.
const fewestLost = 5

func (r *round) findSilentPaths() {
	var recent [telemetry.WholePort + 1]float64
	var seen [telemetry.WholePort + 1]interval
	var latest interval
	isQuiet := true
	r.eachProbe(func(d *device, _ deviceID, p *probe) {
		isQuiet = isQuiet && p.lost == 0
		if p.answered > 0 && d.probed.to > latest.to {
			latest = d.probed
		}
		until := r.excusedUntil[p.priority]
		sentFrom := d.probed.from - missedPolls*d.probed.length() // a probe counts as lost only after a wait
		if until != 0 && sentFrom <= until {
			p.recentLost = 0
			return
		}
		recent[p.priority] += float64(p.recentLost)
		if p.lost > 0 && d.probed.to > seen[p.priority].to {
			seen[p.priority] = d.probed
		}
	})
	if latest.seen > 0 {
		r.noteStoppedLosses(latest, isQuiet)
	}
	for priority := range telemetry.WholePort + 1 {
		if recent[priority] >= fewestLost && seen[priority].seen > 0 {
			r.locateLoss(priority, seen[priority])
		}
	}
}

// noteStoppedLosses marks the faults that would by now have lost more probes than chance can spare. Unless no probe at
// all was lost, that is known only of those that are closed.
func (r *round) noteStoppedLosses(latest interval, isQuiet bool) {
	const surelyLost = 20
	hasJustStopped := func(d *candidate) bool {
		if d.aspect != ofProbes || d.hasStopped {
			return false
		}
		polls := float64(latest.to-d.seen.to) / float64(latest.length())
		return d.weight*(1-fade)*polls >= surelyLost
	}
	for _, d := range r.ledger.closed {
		d.hasStopped = d.hasStopped || hasJustStopped(d)
	}
	for _, d := range r.ledger.cases {
		if isQuiet && hasJustStopped(d) {
			d.hasStopped = true
			r.forgetLosses()
		}
	}
}

// eachProbe leaves out targets that do not probe themselves: their agent may be what is dead.
func (r *round) eachProbe(visit func(*device, deviceID, *probe)) {
	var newest telemetry.Instant
	for id := range r.devices {
		newest = max(newest, r.devices[id].probed.to)
	}
	// They must be given up sooner than their losses could become an incident. All readings may come late, as from
	// files, so it is by the newest that one is overdue.
	isAlive := func(d *device) bool {
		return r.isFresh(d.probed) && (r.options.Once || min(r.now, newest)-d.probed.to <= d.probed.length()*3/2)
	}
	answers := make([]bool, len(r.devices))
	for id := range r.devices {
		if d := &r.devices[id]; d.isHost {
			answers[id] = isAlive(d)
		} else {
			answers[id] = !slices.ContainsFunc(d.ports,
				func(own portID) bool { return r.facesHost(own) && !isAlive(&r.devices[r.across(own)]) })
		}
	}
	for id := range deviceID(len(r.devices)) {
		d := &r.devices[id]
		for i := 0; answers[id] && i < len(d.probes); i++ {
			if p := &d.probes[i]; p.target != noDevice && answers[p.target] {
				visit(d, id, p)
			} else {
				p.recentSent = 0
				p.recentLost = 0
			}
		}
	}
}

func (r *round) locateLoss(priority telemetry.Priority, seen interval) {
	if r.paths == nil {
		r.paths = newPaths(r.fabric)
	}
	survey := r.paths.survey()
	r.eachProbe(func(_ *device, from deviceID, p *probe) {
		if p.priority == priority {
			survey.add(pair{from, p.target, float64(p.recentSent), float64(p.recentLost), float64(p.lost)})
		}
	})
	// The sums of losses reach back about this far.
	since := seen.to - telemetry.Instant(float64(seen.length())*3/(1-fade))
	isExcused := func(id deviceID) bool {
		at := max(r.devices[id].lostAt[priority], r.devices[id].lostAt[telemetry.WholePort])
		return at != 0 && at >= since
	}
	isExplained := func(p place) bool { return slices.ContainsFunc(r.devicesOf(p), isExcused) }
	for _, fault := range survey.faults() {
		if !fault.isCurrent || slices.ContainsFunc(fault.places, isExplained) {
			continue
		}
		for _, places := range r.narrowByBytes(fault.places) {
			r.suspect(suspicion{
				subject: subject{ofProbes, noPort}, where: r.devicesAt(places), isAmbiguous: !r.shareADevice(places),
				kind: SilentPath, seen: seen, weight: fault.lost,
				tell: func(i *Incident) { r.tellOfLoss(i, priority, places, fault.lossy) },
			})
		}
	}
}

func (r *round) shareADevice(places []place) bool {
	return slices.ContainsFunc(r.devicesOf(places[0]), func(id deviceID) bool {
		return !slices.ContainsFunc(places, func(p place) bool { return !slices.Contains(r.devicesOf(p), id) })
	})
}

// devicesAt lists each once.
func (r *round) devicesAt(places []place) (devices []deviceID) {
	for _, p := range places {
		devices = append(devices, r.devicesOf(p)...)
	}
	slices.Sort(devices)
	return slices.Compact(devices)
}

// forgetLosses keeps the evidence of a fault that is over from being held against the next.
func (e *Engine) forgetLosses() {
	for _, d := range e.ledger.cases {
		if d.aspect == ofProbes && !d.hasStopped {
			return
		}
	}
	for i := range e.devices {
		d := &e.devices[i]
		d.vanished = 0
		for j := range d.probes {
			d.probes[j].recentSent = 0
			d.probes[j].recentLost = 0
		}
	}
}

func (r *round) tellOfLoss(i *Incident, priority telemetry.Priority, places []place, lossy []pair) {
	votes := map[deviceID]int{}
	var devices []deviceID
	var names []string
	for _, p := range places {
		for _, id := range r.devicesOf(p) {
			votes[id]++
			if votes[id] == 1 {
				devices = append(devices, id)
			}
		}
		names = append(names, r.placeName(p))
		if p.port != noPort && len(i.Ports) < mostListed {
			i.Ports = append(i.Ports, r.portName(p.port))
		}
	}
	slices.SortStableFunc(devices, func(a, b deviceID) int { return votes[b] - votes[a] })
	i.Culprit = r.devices[devices[0]].name
	i.Where = r.devices[devices[0]].name
	i.Suspects = r.names(devices[1:])
	where := names[0]
	if len(names) > 1 {
		where = fmt.Sprintf("one of %d places that probes cannot tell apart: %s",
			len(names), strings.Join(names[:min(len(names), mostEvidence)], "; "))
	}
	i.Message = fmt.Sprintf(
		"Probes in priority %d are lost, and no counter shows why. The pairs that lose them point to %s.",
		priority, where)
	i.Fix = "Drain the suspects one at a time until the loss stops. " +
		"A switch that drops without counting often has a corrupt table, which a reload mends."
	var hosts []deviceID
	for _, p := range lossy {
		hosts = append(hosts, p.from)
		if len(i.Evidence) < mostEvidence {
			line := fmt.Sprintf("%s to %s: %s of recent probes lost",
				r.devices[p.from].name, r.devices[p.to].name, percent(share(p.lost/p.sent)))
			i.Evidence = append(i.Evidence, line)
		}
	}
	var links []portID
	for _, p := range places {
		if p.port == noPort {
			links = append(links, r.devices[p.device].ports...)
		} else {
			links = append(links, p.port)
		}
	}
	r.listAffected(i, hosts, links...)
}
