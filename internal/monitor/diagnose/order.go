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

// causesFirst moves each failure of queue pairs behind the faults that explain it. It is the graver, since a job has
// died, but they are what is to be mended.
func causesFirst(all []*candidate) []*candidate {
	for at := len(all) - 1; at >= 0; at-- {
		failure := all[at]
		if !failure.incident.Kind.isFailure() {
			continue
		}
		for last := len(all) - 1; last > at; last-- {
			if all[last].explains(failure) {
				copy(all[at:last], all[at+1:last+1])
				all[last] = failure
				break
			}
		}
	}
	return all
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
	ranked := e.ledger.ranked()
	incidents := make([]Incident, len(ranked))
	for i, d := range ranked {
		e.nameJobs(d)
		incidents[i] = *d.incident
	}
	return incidents
}
