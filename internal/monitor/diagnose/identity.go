package diagnose

import "slices"

// isAtPort reports whether subjects of the aspect have a port.
func (a aspect) isAtPort() bool {
	return a != ofFabric && a != ofProbes && a != ofQueuePairs && a != ofLogs
}

// hasSuspects reports whether the devices of a suspicion are alternatives, which more evidence may narrow down.
// In other aspects they are all involved, and their number comes and goes.
func (a aspect) hasSuspects() bool { return a == ofProbes || a == ofUnseenSource }

// candidateOf finds the candidate of the same fault, or else starts one.
func (l *ledger) candidateOf(s *suspicion) *candidate {
	id := caseID{subject: s.subject}
	if s.where != nil {
		id.serial = l.serialOf(s)
	}
	d := l.cases[id]
	if d == nil {
		d = &candidate{caseID: id, sightings: map[Kind]sightings{}, seen: s.seen}
		l.cases[id] = d
	}
	if d.incident == nil {
		d.where = s.where
	}
	return d
}

// serialOf is that of the oldest case which a suspicion continues, or else a new one.
func (l *ledger) serialOf(s *suspicion) int {
	serial := l.placed + 1
	for id, d := range l.cases {
		if id.serial < serial && d.isContinuedBy(s) {
			serial = id.serial
		}
	}
	l.placed = max(l.placed, serial)
	return serial
}

// isContinuedBy reports whether a suspicion may be of the fault that an open case is about.
func (d *candidate) isContinuedBy(s *suspicion) bool {
	switch {
	case d.subject != s.subject:
		return false
	case s.where == nil:
		return true
	case d.hasStopped && (d.isAmbiguous || s.isAmbiguous): // nothing says that it is the same device again
		return false
	case d.aspect.hasSuspects():
		return containsAll(s.where, d.where) || containsAll(d.where, s.where)
	case d.incident == nil:
		return slices.ContainsFunc(d.where, func(id deviceID) bool { return slices.Contains(s.where, id) })
	}
	return slices.Contains(s.where, d.where[0])
}

// isRepeatedBy is stricter, for a case that is closed: suspects that merely include the old culprit may
// stand for another.
func (d *candidate) isRepeatedBy(s *suspicion) bool {
	isAsExact := !d.aspect.hasSuspects() || len(s.where) == len(d.where)
	return d.incident.Kind == s.kind && isAsExact && d.isContinuedBy(s)
}

func containsAll(all, some []deviceID) bool {
	return !slices.ContainsFunc(some, func(id deviceID) bool { return !slices.Contains(all, id) })
}
