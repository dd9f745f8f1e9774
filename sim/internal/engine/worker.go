package engine

import (
	"math/bits"

	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/internal/unchecked"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// Worker is one thread's view of the engine. Only that thread may use it while a window runs.
type Worker struct {
	base       units.Time // the start of the present window
	local      uint64     // events this far past base go to the calendar; zero between windows
	span       uint64     // and those this far past it go to the far heap
	reciprocal uint64     // 2^64 over the window's length
	slot       uint64     // of the present window, on the wheel
	slotMask   uint64
	units      uint64

	// The wheel holds what this worker has posted: an inbox and a bit for each slot and unit.
	inboxes []inbox
	active  []uint64 // a word for each slot and chunk
	chunks  uint64
	bitOf   []uint32 // by unit
	pages   pagePool
	far     farHeap

	ran       int // events in this window
	handlers  [Kinds]Handler
	warmer    Warmer
	warmLocal func(Target, *packet.Packet) // or nil
	hinter    Hinter
	mail      []MailWarmer
	isCold    bool   // its units are warmed
	turns     []Unit // that it is to run next
	calendar  calendar

	order order // used only under the build tag invariants
}

// Handle sets the handler of a kind.
func (w *Worker) Handle(kind Kind, handler Handler) { w.handlers[kind] = handler }

// HandlerOf is that of a kind, or nil.
func (w *Worker) HandlerOf(kind Kind) Handler { return w.handlers[kind] }

// Post schedules an event that carries a packet. An event for another unit must be at least a
// window away.
//
// Here and in Signal the common case makes no call, and the others end in one, which keeps the
// arguments in registers.
func (w *Worker) Post(unit Unit, at units.Time, target Target, pkt *packet.Packet) {
	if invariant.Enabled {
		w.checkPost(unit, at)
	}
	if offset := uint64(at - w.base); offset >= w.local && offset < w.span {
		if box := unchecked.At(w.inboxes, w.slotOf(offset)*w.units+uint64(unit)); len(box.room) > 0 {
			e := &box.room[len(box.room)-1]
			box.room = box.room[:len(box.room)-1]
			e.fill(at, target, pkt)
			return
		}
	}
	w.postAnywhere(unit, at, target, pkt)
}

var noPacket packet.Packet

// Signal schedules an event without a packet, for the unit that is running.
func (w *Worker) Signal(unit Unit, at units.Time, target Target) {
	if invariant.Enabled {
		w.checkPost(unit, at)
	}
	c := &w.calendar
	offset := uint64(at - w.base)
	bucket := c.bucketOf(offset)
	index := c.used
	if offset < w.local && bucket != c.runBucket && int(index) < len(c.entries) {
		e := &c.entries[index]
		c.used = index + 1
		e.Time = at
		e.Target = target
		c.chain(e, index, bucket)
		return
	}
	w.Post(unit, at, target, &noPacket)
}

func (w *Worker) slotOf(offset uint64) uint64 {
	ahead, _ := bits.Mul64(offset, w.reciprocal)
	return (w.slot + ahead) & w.slotMask
}

func (w *Worker) postAnywhere(unit Unit, at units.Time, target Target, pkt *packet.Packet) {
	var e *Letter
	offset := uint64(at - w.base)
	switch {
	case offset < w.local:
		c := &w.calendar
		c.reserve()
		index := c.used
		c.used++
		e = &c.entries[index].Letter
		c.entries[index].Hint = 0
		if c.bucketOf(offset) == c.runBucket {
			c.joinRun(ranked{rank(offset, target), index})
		} else {
			c.chain(&c.entries[index], index, c.bucketOf(offset))
		}
	case offset < w.span: // the inbox has no room
		slot := w.slotOf(offset)
		bit := uint64(w.bitOf[unit])
		fresh := w.pages.get()
		box := &w.inboxes[slot*w.units+uint64(unit)]
		w.active[slot*w.chunks+bit/ChunkSize] |= 1 << (bit % ChunkSize)
		fresh.next = box.page
		box.page = fresh
		box.room = fresh.events[:pageEvents-1]
		e = &fresh.events[pageEvents-1]
	default:
		e = w.far.push(unit, at)
	}
	e.fill(at, target, pkt)
	if w.warmLocal != nil && offset < w.local {
		w.warmLocal(target, &e.Packet) // the copy, since the caller's packet would otherwise have to be on the heap
	}
}

// load moves an inbox into the calendar.
func (w *Worker) load(box *inbox) {
	p := box.page
	first := len(box.room)
	*box = inbox{}
	for p != nil {
		if p.next != nil {
			prefetch.Value(p.next)
		}
		w.calendar.reserve()
		w.file(p.events[first:])
		read := p
		p = p.next
		first = 0
		w.pages.put(read)
	}
}

func (w *Worker) file(events []Letter) {
	c := &w.calendar
	index := w.calendar.used
	for i := range events {
		e := unchecked.At(c.entries, index)
		e.Letter = events[i]
		e.Hint = 0
		c.chain(e, index, c.bucketOf(uint64(events[i].Time-w.base)))
		index++
	}
	c.used = index
}

// drain runs the calendar's events before limit, and returns the later ones to the unit's inbox.
func (w *Worker) drain(unit Unit, limit units.Time) {
	c := &w.calendar
	for c.summary != 0 {
		head, bucket := c.takeBucket(c.summary)
		if e := unchecked.At(c.entries, head); e.next == 0 && e.Time < limit {
			if invariant.Enabled {
				w.checkRun(unit, e)
			}
			w.handlers[e.Target.Kind()%Kinds].Handle(e)
		} else {
			w.drainBucket(unit, limit, head, bucket)
		}
	}
	w.ran += int(c.used) - 1
	c.used = 1
}

func (w *Worker) drainBucket(unit Unit, limit units.Time, head uint32, bucket uint64) {
	c := &w.calendar
	for c.startRun(head, bucket, uint64(w.base)); c.next < len(c.run); {
		e := unchecked.At(c.entries, c.run[c.next].index)
		c.next++
		if e.Time < limit {
			if invariant.Enabled {
				w.checkRun(unit, e)
			}
			w.handlers[e.Target.Kind()%Kinds].Handle(e)
			continue
		}
		local := w.local
		w.local = 0
		w.Post(unit, e.Time, e.Target, &e.Packet)
		w.local = local
	}
	c.runBucket = noBucket
}

// Detached returns a worker that belongs to no engine. It only collects what is posted to it, for
// a scheduler that takes the events with Collect and runs them with Run.
func Detached() *Worker { return &Worker{} }

// Collect hands over the events that were posted to a detached worker.
func (w *Worker) Collect(take func(Event)) {
	for _, e := range w.far {
		take(Event{Letter: e.Letter})
	}
	w.far = w.far[:0]
}

// Run calls the handler of an event.
func (w *Worker) Run(e *Event) { w.handlers[e.Target.Kind()].Handle(e) }
