package fluid

import (
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/units"
)

// inLine is where a packet waits on its way through some legs.
type inLine struct {
	leg   int // beyond the last once it has passed them all
	ahead Volume
}

// foreseeable is a wait that is short enough to be taken as it is now, though it begins only later.
const foreseeable = 8 * agenda.Grain

// lineUp joins the back of a leg's queue at some time. Where a path forks, each branch counts by its share.
func (w *worker) lineUp(legs []leg, position int, at units.Time) inLine {
	if position >= len(legs) {
		return inLine{leg: position}
	}
	l := &legs[position]
	return inLine{position, w.queues[l.queue].levelAt(at).Times(float64(l.share))}
}

// moveUp lets some time pass, which ends now.
func (w *worker) moveUp(legs []leg, l *inLine, elapsed units.Time) {
	for l.leg < len(legs) {
		service := w.queues[legs[l.leg].queue].service
		wait := l.ahead.At(service)
		if wait > elapsed {
			l.ahead -= service.Over(elapsed)
			return
		}
		elapsed -= wait
		*l = w.lineUp(legs, l.leg+1, w.now-elapsed)
	}
}

// outlook is what a packet has still to wait, if the queues stay as they are.
type outlook struct {
	next, later units.Time // in the first queue that holds anything, and in those after it
	isStarved   bool       // one of them
}

func (w *worker) outlookFrom(legs []leg, l inLine) (o outlook) {
	var unthinned units.Time // of the queue before
	for ; l.leg < len(legs); l = w.lineUp(legs, l.leg+1, w.now) {
		if l.ahead == 0 {
			continue
		}
		q := &w.queues[legs[l.leg].queue]
		o.isStarved = o.isStarved || q.isStarved()
		if wait := l.ahead.At(q.service); o.next == 0 {
			o.next = wait
		} else {
			o.later = min(Forever, o.later+max(0, wait-unthinned))
		}
		unthinned = q.unthinnedAt(w.now)
	}
	return o
}

// outlookOf is that of a packet that sets out now.
func (w *worker) outlookOf(legs []leg) outlook { return w.outlookFrom(legs, w.lineUp(legs, 0, w.now)) }

func (o outlook) whole() units.Time { return o.next + o.later }

// near is the wait that is short enough to be foretold in any queue.
const near = 4 * agenda.Grain

// isStarved reports whether a queue's service is well below its link's rate, or another lane could make it so at once.
func (q *queue) isStarved() bool { return q.isShared || q.service < q.capacity.Times(0.9) }

// recheckIn is how soon the outlook of a packet of some age must be taken again, or Forever if it can be relied on.
// What ends within its source's stride must be.
func (o outlook) recheckIn(age, stride units.Time) units.Time {
	soonest := max(near, stride)
	switch {
	case o.isStarved && o.whole() >= soonest:
		return min(o.whole(), slowestStep, max(soonest, age/8))
	case o.later >= max(foreseeable, stride):
		return min(slowestStep, max(soonest, o.next))
	}
	return Forever
}
