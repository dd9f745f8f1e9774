package engine

import (
	"math/bits"

	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/sim/internal/packet"
)

// Warmer fetches into the cache what a unit is about to need. It changes nothing.
type Warmer interface {
	// WarmState fetches all of a unit that lies at known addresses, while the one before it runs. WarmQueues then
	// fetches what that points to.
	WarmState(Unit)
	WarmQueues(Unit)
}

// MailWarmer is a Warmer for what single events concern.
type MailWarmer interface {
	// WarmEarly is called while the unit before runs, and WarmLate just before this one does.
	WarmEarly(mail []Letter)
	WarmLate(mail []Event)
}

// Hinter sets the hints of a unit's mail, before any of it runs. Work that depends on nothing that events change is done
// faster in one loop, where the processor can overlap it.
type Hinter interface{ Hint(mail []Event) }

// HintWith sets the hinter.
func (w *Worker) HintWith(hinter Hinter) { w.hinter = hinter }

// Warm sets the warmers.
func (w *Worker) Warm(units Warmer, mail []MailWarmer) {
	w.warmer = units
	w.mail = mail
}

// WarmLocal sets a function that fetches what a packet will need that is posted within its unit and window, and so is
// in no mail.
func (w *Worker) WarmLocal(warm func(Target, *packet.Packet)) { w.warmLocal = warm }

// lineUp adds the active units of a chunk to a worker's turns, in this window's direction.
func (e *Engine) lineUp(w *Worker, chunk int) {
	word := int(e.slot)*e.chunks + chunk
	var active uint64
	for _, poster := range e.workers {
		if posted := poster.active[word]; posted != 0 {
			active |= posted
			poster.active[word] = 0
		}
	}
	for active != 0 {
		next := bits.TrailingZeros64(active)
		if e.backward {
			next = bits.Len64(active) - 1
		}
		active &^= 1 << next
		w.turns = append(w.turns, e.config.Chunks[chunk]+Unit(next))
	}
}

// runTurns runs each unit to the end of the window, and meanwhile has the next two fetched.
func (e *Engine) runTurns(w *Worker) {
	turns := w.turns
	w.turns = turns[:0]
	w.isCold = e.ran >= e.config.Cold
	if len(turns) > 0 {
		e.warmEarly(w, turns[0])
	}
	for i, unit := range turns {
		if i+2 < len(turns) {
			e.warmInbox(turns[i+2])
		}
		if i+1 < len(turns) {
			e.warmEarly(w, turns[i+1])
		}
		if w.isCold {
			w.warmer.WarmQueues(unit)
		}
		for _, poster := range e.workers {
			if box := e.inboxOf(poster, unit); box.page != nil {
				w.load(box)
			}
		}
		mail := w.calendar.entries[1:w.calendar.used]
		for _, warmer := range w.mail {
			warmer.WarmLate(mail)
		}
		if w.hinter != nil {
			w.hinter.Hint(mail)
		}
		w.drain(unit, e.limit)
	}
}

func (e *Engine) inboxOf(poster *Worker, unit Unit) *inbox {
	return &poster.inboxes[e.slot*poster.units+uint64(unit)]
}

func (e *Engine) warmInbox(unit Unit) {
	for _, poster := range e.workers {
		if box := e.inboxOf(poster, unit); box.page != nil {
			prefetch.Slice(box.newest())
		}
	}
}

func (e *Engine) warmEarly(w *Worker, unit Unit) {
	if w.isCold {
		w.warmer.WarmState(unit)
	}
	for _, warmer := range w.mail {
		for _, poster := range e.workers {
			e.inboxOf(poster, unit).warmEarly(warmer)
		}
	}
}

func (b *inbox) warmEarly(warmer MailWarmer) {
	if b.page == nil {
		return
	}
	warmer.WarmEarly(b.newest())
	for older := b.page.next; older != nil; older = older.next {
		warmer.WarmEarly(older.events[:])
	}
}
