package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

func (e *Engine) isDown(id portID) bool {
	return e.laneAt(id, telemetry.WholePort).level(telemetry.LinkIsDown) > 0
}

func (r *round) findDownLinks() {
	for id := range portID(len(r.ports)) {
		if r.firstEnd(id) != id || !r.isDown(id) && !r.isDown(r.ports[id].peer) || r.isAtDeadSwitch(id) {
			continue
		}
		isKnown := r.ledger.cases[caseID{subject: subject{ofLinkState, id}}] != nil
		if r.ports[id].peer == noPort && !r.wasInUse(id) && !r.mayHaveBeenInUse(id) && !isKnown {
			continue // a port with no cable is expected to be down
		}
		r.blameDownLink(id)
	}
}

func (r *round) blameDownLink(id portID) {
	witness := id
	if !r.isDown(id) {
		witness = r.ports[id].peer
	}
	kind := LinkDown
	message := fmt.Sprintf("The link %s is down.", r.linkName(id))
	if r.joinsSwitches(id) {
		r.down = append(r.down, id)
	} else {
		r.owner(id).lostAt[telemetry.WholePort] = r.now
		if r.wasInUse(id) {
			message = fmt.Sprintf("The link %s went down while it was in use, and what is behind it is cut off.",
				r.linkName(id))
		} else if !r.mayHaveBeenInUse(id) && !r.hasJobOn(id) {
			kind = HostLinkDown
		}
	}
	r.suspect(suspicion{
		subject: subject{ofLinkState, id}, kind: kind, seen: r.ports[witness].counted, isCertain: true,
		tell: func(i *Incident) {
			r.nameLink(i, id)
			i.Message = message
			i.Fix = "Check its cable and transceivers, unless it was taken down on purpose."
			for _, end := range r.ends(id) {
				i.Ports = append(i.Ports, r.portName(end))
			}
			i.cutsTraffic = r.wasInUse(id) || r.mayHaveBeenInUse(id)
			r.listAffected(i, nil, id)
		},
	})
}

// wasInUse reports whether a link was busy in the last few intervals, or has had packets dropped that were
// meant for it.
func (e *Engine) wasInUse(id portID) bool {
	return slices.ContainsFunc(e.ends(id), func(end portID) bool {
		p := &e.ports[end]
		if !e.isFresh(p.counted) {
			wasBusyToTheLast := p.exchange.busyAt != 0 && p.exchange.busyAt == p.counted.to
			return wasBusyToTheLast && e.now-p.counted.to <= 2*missedPolls*p.counted.pace
		}
		for priority, l := range p.lanes {
			if e.lossless.has(telemetry.Priority(priority)) && l.gain(telemetry.EgressDrops) >= manyErrors {
				return true
			}
		}
		return p.exchange.busyAt != 0 && p.counted.to-p.exchange.busyAt <= missedPolls*p.counted.pace
	})
}

// mayHaveBeenInUse reports whether a link has just gone down, and no counter says that it was idle.
func (e *Engine) mayHaveBeenInUse(id portID) bool {
	hasJustGone := false
	for _, end := range e.ends(id) {
		p := &e.ports[end]
		if p.countsTraffic() || p.knows(telemetry.WholePort, telemetry.RxPackets) {
			return false
		}
		hasJustGone = hasJustGone || p.wentDownAt != 0 && p.wentDownAt == p.counted.to
	}
	return hasJustGone
}

// findBounces finds links that went down and came back between two polls, or keep going down.
func (r *round) findBounces() {
	for _, id := range r.portsWithNew(telemetry.LinkDowns) {
		downs := r.tallyOf(id, telemetry.LinkDowns)
		if downs.count < flapping && (r.isDown(id) || r.isDown(r.ports[id].peer)) {
			continue
		}
		errors := r.errorsAt(id).unjudged
		s := suspicion{
			subject: subject{ofLinkState, r.firstEnd(id)}, kind: LinkDown, seen: downs.seen,
			isCertain: true, weight: downs.count,
		}
		message := "went down and came back."
		fix := "Check its cable and transceivers, unless someone was at work on it."
		if downs.count >= flapping {
			s.kind = FlappingLink
			s.linger = flappingGap
			message = fmt.Sprintf("keeps going down: %.0f times so far.", downs.count)
			fix = "Take the link out of service, then clean or replace its cable and transceivers."
		} else if errors < manyErrors && r.mayHaveRebooted(id) && !r.hasJobOn(id) {
			s.kind = HostLinkDown
		}
		s.tell = func(i *Incident) {
			r.nameLink(i, id)
			i.Message = fmt.Sprintf("The link %s %s", r.linkName(id), message)
			i.Fix = fix
			i.Ports = []string{r.portName(id)}
			counted := fmt.Sprintf("down %s, with %s,",
				wording.Counted(int(downs.unjudged), "time"), wording.Counted(int(errors), "bad frame"))
			i.Evidence = []string{r.countedAt(id, counted)}
			i.cutsTraffic = true // nothing says what it carried just then
			r.listAffected(i, nil, id)
		}
		r.suspect(s)
	}
}

// mayHaveRebooted reports whether a link's bounce is only that of an idle host that started again. A host that counted
// the bounce itself has not, or its counters would have begun anew.
func (e *Engine) mayHaveRebooted(id portID) bool {
	if e.owner(id).isHost || e.joinsSwitches(id) {
		return false
	}
	return e.ports[id].countsTraffic() && !e.wasInUse(id)
}
