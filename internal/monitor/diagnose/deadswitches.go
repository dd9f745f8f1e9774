package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/files/wording"
)

// findDeadSwitches finds those of which every link that is seen is down. Their links are then no incidents of their own.
func (r *round) findDeadSwitches() {
	const fewestLinks = 2
	for id := range deviceID(len(r.devices)) {
		if r.devices[id].isHost {
			continue
		}
		down, witness := r.downLinksIfAll(id)
		if len(down) >= fewestLinks {
			r.deadSwitches.add(id)
			r.blameDeadSwitch(id, down, witness)
		}
	}
}

// downLinksIfAll returns nothing if any cabled link of the switch is known to be up.
func (e *Engine) downLinksIfAll(id deviceID) (down []portID, witness portID) {
	for _, own := range e.devices[id].ports {
		if e.ports[own].peer == noPort {
			continue
		}
		ends := e.ends(own)
		if at := slices.IndexFunc(ends, e.isDown); at >= 0 {
			down = append(down, own)
			witness = ends[at]
		} else if slices.ContainsFunc(ends, func(end portID) bool { return e.isFresh(e.ports[end].counted) }) {
			return nil, noPort
		}
	}
	return down, witness
}

func (r *round) isAtDeadSwitch(id portID) bool {
	return slices.ContainsFunc(r.ends(id), func(end portID) bool { return r.deadSwitches.has(r.ports[end].device) })
}

func (r *round) blameDeadSwitch(id deviceID, down []portID, witness portID) {
	d := &r.devices[id]
	for _, own := range down {
		r.ledger.absorb(subject{ofLinkState, r.firstEnd(own)}, r.ports[witness].counted)
	}
	r.suspect(suspicion{
		subject: subject{ofSwitch, d.ports[0]}, kind: SwitchDown, seen: r.ports[witness].counted, isCertain: true,
		weight: float64(len(down)),
		tell: func(i *Incident) {
			i.Culprit = d.name
			i.Where = d.name
			i.Message = fmt.Sprintf("%s is down: %s to it are, and none is seen to be up.",
				d.name, wording.Counted(len(down), "link"))
			i.Fix = "Check its power, and whether it has restarted, unless it was taken down on purpose."
			for _, own := range down[:min(len(down), mostListed)] {
				i.Ports = append(i.Ports, r.portName(r.ports[own].peer))
			}
			for _, own := range down[:min(len(down), mostEvidence)] {
				i.Evidence = append(i.Evidence, r.linkName(r.ports[own].peer)+": down")
			}
			i.cutsTraffic = slices.ContainsFunc(down, r.wasInUse) || slices.ContainsFunc(down, r.mayHaveBeenInUse)
			r.listAffected(i, nil, down...)
		},
	})
}

// absorb forgets the case of a link that was seen to be down just before the rest of its switch was. One that is older is
// a fault of its own.
func (l *ledger) absorb(link subject, now interval) {
	id := caseID{subject: link}
	if d := l.cases[id]; d != nil && d.seen.from >= now.from-missedPolls*now.pace {
		delete(l.cases, id)
	}
}
