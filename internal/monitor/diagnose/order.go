package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/finding"
)

// ranked has the cases with an incident, the gravest first, and among errors or warnings those that go on.
func (l *ledger) ranked() []*candidate {
	all := slices.DeleteFunc(slices.AppendSeq(slices.Clone(l.closed), maps.Values(l.cases)),
		func(d *candidate) bool { return d.incident == nil })
	isOver := func(d *candidate) int {
		if d.incident.End != nil && d.incident.Severity != finding.Info {
			return 1
		}
		return 0
	}
	slices.SortFunc(all, func(a, b *candidate) int {
		x := a.incident
		y := b.incident
		return cmp.Or(x.Severity.Compare(y.Severity), isOver(a)-isOver(b), x.Kind.rank()-y.Kind.rank(),
			cmp.Compare(b.weight, a.weight), x.ID-y.ID)
	})
	return causesFirst(all)
}

// causesFirst moves the failures of queue pairs that a fault explains behind all the faults. They are the graver, since a
// job has died, but they are not what is to be mended.
func causesFirst(all []*candidate) []*candidate {
	var faults, symptoms, mild []*candidate
	for _, d := range all {
		switch {
		case d.incident.Severity == finding.Info:
			mild = append(mild, d)
		case d.incident.Kind.isFailure() && slices.ContainsFunc(all, func(cause *candidate) bool { return cause.explains(d) }):
			symptoms = append(symptoms, d)
		default:
			faults = append(faults, d)
		}
	}
	return slices.Concat(faults, symptoms, mild)
}

// isFailure reports whether a kind is known only by the queue pairs that it killed.
func (k Kind) isFailure() bool {
	return k == DeadQueuePairs || k == DeadPeer || k == UnreachableNIC || k == BrokenPath
}

// explains reports whether a fault that loses packets was there when queue pairs failed.
func (d *candidate) explains(failure *candidate) bool {
	isUndated := failure.seen.to == 0
	wasThere := isUndated || d.seen.from <= failure.seen.to && d.seen.to+retriesLast >= failure.seen.from
	return wasThere && !d.incident.Kind.isFailure() && d.incident.Kind.hides(finding.Retransmission)
}

func (e *Engine) incidents() []Incident {
	e.placeJobsOnNewDevices()
	e.costs = newCosts()
	ranked := e.ledger.ranked()
	incidents := make([]Incident, len(ranked))
	for i, d := range ranked {
		e.nameJobs(d)
		incidents[i] = *d.incident
	}
	return incidents
}
