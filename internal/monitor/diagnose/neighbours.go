package diagnose

import (
	"fmt"
	"slices"
)

// findNoisyNeighbour tells of an incast that goes on, and whose pauses hold up the traffic of other jobs than its own.
func (p *pauses) findNoisyNeighbour(r root, t tree) {
	target := p.across(r.sender)
	own := p.roster.on[target]
	if own == nil || r.portLoad < nearlyFull {
		return
	}
	isOther := func(j *job) bool { return !slices.Contains(own, j) && j.RanIn(p.now, p.now) }
	holdsUpOthers := func(l *link) bool {
		const long share = 0.25
		return l.heldFor() >= long && slices.ContainsFunc(p.lowerEnds(l.anchor()), func(id deviceID) bool {
			return slices.ContainsFunc(p.jobsAt(id), isOther)
		})
	}
	if !slices.ContainsFunc(t.links, holdsUpOthers) {
		return
	}
	p.suspect(suspicion{
		subject: subject{ofCrowd, p.devices[target].ports[0]}, kind: NoisyNeighbour, seen: r.seen,
		weight: float64(len(t.links)),
		tell: func(i *Incident) {
			i.causing = []deviceID{target}
			i.Culprit = p.devices[target].name
			i.Where = p.portName(r.sender)
			i.Message = fmt.Sprintf("Job %s keeps sending more to %s than its link can carry, "+
				"and other jobs wait behind that traffic. No device is at fault.%s", own[0].ID, i.Culprit, p.spread(t))
			i.Fix = "Check that congestion control is on and acts before flow control does. " +
				"Otherwise give that job a class of its own, or have it spread its traffic."
			p.list(i, append([]*link{&r.link}, t.links...), t.hosts)
		},
	})
}
