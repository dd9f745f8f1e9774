package engine

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/units"
)

// MaxWindow keeps the calendar's buckets near a nanosecond, however long the links are.
const MaxWindow = 1 << 21 * units.Picosecond

// Config sizes an engine. None of it changes the result.
type Config struct {
	Chunks  []Unit     // where each begins, and then the number of units
	Window  units.Time // from 2 ps to MaxWindow
	Reach   units.Time // most events are posted no further ahead than this
	Threads int
	// Thick is how many events a window must have had for the next to be shared among threads.
	Thick int
	// Cold is how many it must have had for units to be warmed in the next.
	Cold int
}

// Engine is the clock and the workers.
type Engine struct {
	config  Config
	chunks  int
	workers []*Worker
	crew    *crew

	base  units.Time // the start of the present window
	slot  uint64
	slots uint64
	limit units.Time // the end of what is being run of it
	ran   int        // events in the last window

	backward bool
	turn     uint32 // counts shared windows
	claimed  []claim
}

// claim is the last turn in which a chunk was taken. Each has a cache line.
type claim struct {
	turn atomic.Uint32
	_    [60]byte
}

// New starts the threads of an engine; Close stops them.
func New(config Config) *Engine {
	chunks := len(config.Chunks) - 1
	unitCount := uint64(config.Chunks[chunks])
	bitOf := make([]uint32, 0, unitCount)
	for chunk := range chunks {
		for offset := range config.Chunks[chunk+1] - config.Chunks[chunk] {
			bitOf = append(bitOf, uint32(chunk*ChunkSize)+uint32(offset))
		}
	}
	slots := wheelSlots(config, unitCount)
	e := &Engine{config: config, slots: slots, claimed: make([]claim, chunks), chunks: chunks}
	var clocks []units.Time
	if invariant.Enabled {
		clocks = make([]units.Time, unitCount)
	}
	for range config.Threads {
		w := &Worker{
			span:       slots * uint64(config.Window),
			reciprocal: math.MaxUint64/uint64(config.Window) + 1,
			slotMask:   slots - 1,
			units:      unitCount,
			chunks:     uint64(chunks),
			bitOf:      bitOf,
			order:      order{clocks: clocks},
			inboxes:    make([]inbox, slots*unitCount),
			active:     make([]uint64, slots*uint64(chunks), slots*uint64(chunks)+16),
		}
		w.calendar.shift = uint8(max(0, bits.Len64(uint64(config.Window-1))-bucketBits))
		w.calendar.used = 1
		w.calendar.runBucket = noBucket
		e.workers = append(e.workers, w)
	}
	e.crew = newCrew(config.Threads, e.share)
	return e
}

// wheelSlots is how many windows the wheel holds: a power of two that covers the reach, if memory allows.
// Events beyond it only take the slower way through the far heap.
func wheelSlots(config Config, unitCount uint64) uint64 {
	const (
		mostSlots   = 64      // each is scanned to find the next busy window
		mostInboxes = 1 << 22 // 128 MB
	)
	wanted := min(uint64(config.Reach/config.Window)+2, mostSlots)
	inboxesPerSlot := unitCount * uint64(config.Threads)
	slots := uint64(4)
	for slots < wanted && 2*slots*inboxesPerSlot <= mostInboxes {
		slots *= 2
	}
	return slots
}

// Close stops the threads.
func (e *Engine) Close() { e.crew.stop() }

// Workers has one worker for each thread. Between calls of Advance, any may be posted to.
func (e *Engine) Workers() []*Worker { return e.workers }

// Advance runs all events before until, or stops at the end of a window once it has run about as
// many as the budget. All events before the time that it returns have run, and no others.
func (e *Engine) Advance(until units.Time, budget int) units.Time {
	for e.findWindow(until) {
		end := e.base + e.config.Window
		e.limit = min(end, until)
		e.runWindow()
		if e.limit < end {
			break
		}
		e.moveTo(end, e.slot+1)
		budget -= e.ran + 1
		if budget <= 0 {
			return end
		}
	}
	return until
}

func (e *Engine) moveTo(base units.Time, slot uint64) {
	e.base = base
	e.slot = slot % e.slots
	for _, w := range e.workers {
		w.base = e.base
		w.slot = e.slot
	}
}

// findWindow skips to the next window with an event, unless that begins at until or later.
func (e *Engine) findWindow(until units.Time) bool {
	window := e.config.Window
	far := units.Never
	for _, w := range e.workers {
		far = min(far, w.far.earliest())
	}
	base := far
	slot := e.slot // if the wheel is empty, windows may begin anywhere
	if ahead := e.firstBusySlot(); ahead < e.slots {
		ahead = min(ahead, uint64((far-e.base)/window))
		base = e.base + units.Time(ahead)*window
		slot = e.slot + ahead
	}
	if base >= until {
		return false
	}
	e.moveTo(base, slot)
	for _, w := range e.workers {
		for w.far.earliest() < base+window {
			event := w.far.pop()
			w.Post(event.unit, event.Time, event.Target, &event.Packet)
		}
	}
	return true
}

func (e *Engine) firstBusySlot() (ahead uint64) {
	chunks := uint64(e.chunks)
	for ; ahead < e.slots; ahead++ {
		first := (e.slot + ahead) % e.slots * chunks
		for _, w := range e.workers {
			if slices.ContainsFunc(w.active[first:first+chunks], func(word uint64) bool { return word != 0 }) {
				return ahead
			}
		}
	}
	return ahead
}

// nth counts through the chunks from first to end in this window's direction. That alternates, so
// that a window begins with the units that the last one left in cache.
func (e *Engine) nth(n, first, end int) int {
	if e.backward {
		return end - 1 - n
	}
	return first + n
}

func (e *Engine) runWindow() {
	e.backward = !e.backward
	for _, w := range e.workers {
		w.local = uint64(e.config.Window)
		w.ran = 0
	}
	if len(e.workers) > 1 && e.ran >= e.config.Thick {
		e.turn++
		e.crew.run()
		shareFreePages(e.workers)
	} else {
		for chunk := range e.chunks {
			e.lineUp(e.workers[0], e.nth(chunk, 0, e.chunks))
		}
		e.runTurns(e.workers[0])
	}
	e.ran = 0
	for _, w := range e.workers {
		w.local = 0
		e.ran += w.ran
	}
}

// share is one thread's part of a window. It works through its own chunks, which are still in its
// cache from the last window, and then takes what others have left, from the far end.
func (e *Engine) share(thread int) {
	threads := len(e.workers)
	chunks := e.chunks
	w := e.workers[thread]
	take := func(chunk int) bool {
		if e.claimed[chunk].turn.Swap(e.turn) == e.turn {
			return false
		}
		e.lineUp(w, chunk)
		e.runTurns(w)
		return true
	}
	for step := range threads {
		owner := (thread + step) % threads
		first := owner * chunks / threads
		end := (owner + 1) * chunks / threads
		for n := range end - first {
			if step > 0 {
				n = end - first - 1 - n
			}
			// Thread 0 looks at every chunk, since the others may each leave one to another.
			if !take(e.nth(n, first, end)) && thread != 0 {
				break
			}
		}
	}
}
