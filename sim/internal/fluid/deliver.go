package fluid

import (
	"slices"

	"github.com/sluice/sluice/units"
)

// A message's arrival is known when it leaves, since nothing that comes later overtakes it in a queue. That does not
// hold in a queue that is paused, or that another lane starves, whose service may change at any time. Nor does it hold
// behind a second queue, which will have changed by the time that the message has passed the first. There the message
// is followed until its end is near, and likewise its ACK.

// transits is a flow's messages that have left, and whose fate is still open.
type transits struct {
	there, back []transit
	waitThere   units.Time // as it was at the last tick
}

type transit struct {
	Delivery
	inLine
	// toGo is the share of its wait, for a message whose path forks, and which so stands in no one line.
	toGo float64
	// hasSetOut says of an ACK that its message has arrived.
	hasSetOut bool
	// lostUntil is when its sender times out, if its ACK was lost and no later one comes.
	lostUntil units.Time
}

// deliver reports the messages that have left, and returns the longest step that those in transit allow.
func (w *worker) deliver(s *source, f *flow, elapsed units.Time) (step units.Time) {
	if f.transits != nil {
		w.advanceTransits(f, elapsed)
	}
	isReordered := w.reorders(f)
	if f.rate > 0 || f.isHot {
		f.underWayFor += elapsed
		if isReordered {
			f.reorderedFor += elapsed
		}
	}
	left := 0
	for ; left < len(f.messages) && f.messages[left].end <= f.sent+negligible; left++ {
		m := &f.messages[left]
		if isReordered {
			f.reordered += m.size
		}
		d := Delivery{Flow: m.flow, Tag: m.tag, Size: m.size, Left: w.now}
		if f.transits == nil && w.isForeseeable(f) {
			w.arrive(f, d, f.wait-s.headStart(f, m))
		} else {
			t := f.openTransits()
			t.there = append(t.there, transit{Delivery: d, toGo: 1, inLine: w.lineUp(f.path.inSwitches(), 0, w.now)})
		}
	}
	if left > 0 {
		f.messages = f.messages[:copy(f.messages, f.messages[left:])]
		if len(f.messages) == 0 {
			f.sent = f.posted
		}
	}
	if f.transits == nil {
		return Forever
	}
	step = w.followMessages(f)
	step = min(step, w.followAcks(f))
	if t := f.transits; len(t.there)+len(t.back) == 0 {
		f.transits = nil
	}
	return step
}

// isForeseeable reports whether the wait of a message that leaves now is known.
func (w *worker) isForeseeable(f *flow) bool {
	if f.isStarved {
		return f.wait < near
	}
	return f.wait < foreseeable || f.path.forks() || w.outlookOf(f.path.inSwitches()).later < foreseeable
}

// reorders reports whether the packets of a flow that is spread arrive so far apart that its receiver asks for them again.
func (w *worker) reorders(f *flow) bool {
	if f.wait < foreseeable || !f.path.forks() || f.spraying != nil {
		return false
	}
	patience := w.model.Profile(w.model.Traffic.Flows[f.id].Dst).NIC.ReorderTimeout
	if f.wait < patience {
		return false
	}
	const leastUsed = 0.01 // of what comes to a place
	shortest := w.placesFor(f)
	for i := 1; i < len(shortest); i++ {
		shortest[i].wait = Forever
	}
	for i := range f.hops {
		h := &f.hops[i]
		q := &w.queues[h.queue]
		wait := shortest[h.from].wait
		if h.from > 0 {
			wait += q.levelAt(w.now).At(q.service)
		}
		shortest[h.from].isLeft = true
		if h.split > leastUsed {
			shortest[h.to].wait = min(shortest[h.to].wait, wait)
		}
	}
	isQuickEnd := func(p place) bool { return !p.isLeft && f.wait-p.wait > 2*patience }
	return slices.ContainsFunc(shortest, isQuickEnd)
}

// mostInTurn is the flows of a source up to which their order is worked out, which takes the square of their number.
const mostInTurn = 64

// headStart is how much sooner than a fluid's the last packet of a message leaves. Flows take turns by whole packets,
// so each that began later is up to half a packet further behind. That pulls chunks apart which travel together.
func (s *source) headStart(f *flow, m *message) units.Time {
	later := 0
	for i := 0; i < len(s.active) && len(s.active) <= mostInTurn; i++ {
		if other := s.active[i]; other != f && other.rate > 0 && len(other.messages) > 0 &&
			other.messages[0].posted >= m.posted {
			later++
		}
	}
	// No message can arrive before now, so on a short path all head starts are shortened alike.
	each := min((f.framing.frame() / 4).At(s.line), f.path.latency(f.lastPacket(m.size))/units.Time(len(s.active)))
	return each * units.Time(later)
}

func (f *flow) openTransits() *transits {
	if f.transits == nil {
		f.transits = new(transits)
	}
	return f.transits
}

func (w *worker) advanceTransits(f *flow, elapsed units.Time) {
	t := f.transits
	for i := range t.there {
		m := &t.there[i]
		m.toGo = Most(0, m.toGo-float64(elapsed)/float64(max(1, t.waitThere)))
		w.moveUp(f.path.inSwitches(), &m.inLine, elapsed)
	}
	for i := range t.back {
		ack := &t.back[i]
		if !ack.hasSetOut && ack.At <= w.now {
			ack.hasSetOut = true
			ack.inLine = w.lineUp(f.path.wayBack(), 0, ack.At)
		}
		if ack.hasSetOut {
			w.moveUp(f.path.wayBack(), &ack.inLine, min(elapsed, w.now-ack.At))
		}
	}
}

// followMessages reports those in transit whose end is in sight, and returns when to look at the others.
func (w *worker) followMessages(f *flow) (step units.Time) {
	t := f.transits
	t.waitThere = f.wait
	for ; len(t.there) > 0; t.there = t.there[1:] {
		first := &t.there[0]
		rest := outlook{next: units.Time(first.toGo * float64(f.wait)), isStarved: f.isStarved}
		if !f.path.forks() {
			rest = w.outlookFrom(f.path.inSwitches(), first.inLine)
		}
		if step := rest.recheckIn(w.now-first.Left, w.sources[f.source].stride); step < Forever {
			return step
		}
		w.arrive(f, first.Delivery, rest.whole())
	}
	return Forever
}

func (f *flow) lastPacket(message units.Bytes) Volume {
	return Volume(min(message, f.framing.mtu) + f.framing.overhead)
}

// arrive reports a message that has so long still to wait.
func (w *worker) arrive(f *flow, d Delivery, wait units.Time) {
	f.clearsAt = max(f.clearsAt, w.now+f.path.latency(f.lastPacket(d.Size))+wait)
	f.longestWait = max(f.longestWait, w.now-d.Left+wait)
	d.At = f.clearsAt
	w.deliveries = append(w.deliveries, d)
	d.IsAck = true
	ack := transit{Delivery: d}
	if f.transits == nil && !f.path.isBackCut {
		if back, step := w.outlookOfAck(f, &ack); step == Forever {
			w.acknowledge(f, d, back)
			return
		}
	}
	t := f.openTransits()
	if f.path.isBackCut {
		ack.lostUntil = w.now + w.timeoutOf(f)
	} else {
		for i := range t.back { // an ACK covers all before it
			t.back[i].lostUntil = 0
		}
	}
	t.back = append(t.back, ack)
}

// outlookOfAck gives its wait, and how soon to look at that again.
func (w *worker) outlookOfAck(f *flow, ack *transit) (wait, step units.Time) {
	stride := w.sources[f.source].stride
	if ack.hasSetOut {
		rest := w.outlookFrom(f.path.wayBack(), ack.inLine)
		return rest.whole(), rest.recheckIn(w.now-ack.Left, stride)
	}
	rest := w.outlookOf(f.path.wayBack())
	isUnsure := rest.recheckIn(0, stride) < Forever || rest.whole() >= max(foreseeable, stride) && ack.At-w.now >= foreseeable
	if isUnsure {
		return rest.whole(), max(near, stride, ack.At-w.now)
	}
	return rest.whole(), Forever
}

func (w *worker) acknowledge(f *flow, d Delivery, wait units.Time) {
	f.ackedAt = max(f.ackedAt, max(d.At, w.now)+f.path.backLatency+wait)
	d.At = f.ackedAt
	w.deliveries = append(w.deliveries, d)
}

// followAcks is followMessages for the way back.
func (w *worker) followAcks(f *flow) (step units.Time) {
	t := f.transits
	for ; len(t.back) > 0; t.back = t.back[1:] {
		first := &t.back[0]
		if first.lostUntil > 0 && first.lostUntil <= w.now && f.path.isBackCut {
			first.lostUntil = max(w.now+w.timeoutOf(f), min(Forever, w.faults.next()))
		}
		if first.lostUntil > w.now {
			return first.lostUntil - w.now
		}
		wait, step := w.outlookOfAck(f, first)
		if step < Forever {
			return step
		}
		w.acknowledge(f, first.Delivery, wait)
	}
	return Forever
}
