// Package engine runs events in order of time, on any number of threads, with one result.
//
// Devices are grouped into units, and nothing that a unit does can reach another sooner than one
// window. So time advances a window at a time. Within a window each active unit takes its inbox,
// orders it in a calendar and runs it to the end, with its state in cache. Units are shared out
// among threads, which meet once a window.
//
// Events at the same time run in order of their target. Two events for one unit with the same time
// and target must be interchangeable.
package engine

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// Letter is something that will happen at a port. It fills half a cache line.
type Letter struct {
	Time   units.Time
	Target Target
	Packet packet.Packet
}

// Event is a letter that has been taken in, to be run.
type Event struct {
	Letter
	// Hint is what a Hinter has worked out of an event with a packet, or zero.
	Hint uint32
	next uint32 // in its bucket of the calendar
}

// fill copies the packet in a statement of its own. In a multiple assignment it would go by way of
// the stack, in overlapping moves that stall the processor.
func (e *Letter) fill(at units.Time, target Target, pkt *packet.Packet) {
	e.Packet = *pkt
	e.Time = at
	e.Target = target
}

// Kind picks the handler of an event.
type Kind uint8

// Kinds is the number of possible kinds.
const Kinds = 32

const portBits = 27

// Target is a kind above a port. The kinds that happen at no port have another number there, to put them in order.
type Target uint32

// NewTarget packs a kind with a port.
func NewTarget(kind Kind, port graph.PortID) Target { return Target(kind)<<portBits | Target(port) }

// Kind is the kind of event.
func (t Target) Kind() Kind { return Kind(t >> portBits) }

// Port is where it happens, or else the number that puts it in order.
func (t Target) Port() graph.PortID { return graph.PortID(t & (1<<portBits - 1)) }

// Unit numbers a group of devices that run on one clock.
type Unit uint32

// ChunkSize is the most units in a chunk, which is what a thread claims at a time.
const ChunkSize = 64

// Handler runs an event, which it may change but not keep.
type Handler interface{ Handle(*Event) }

// HandlerFunc is a Handler for rare events: it costs one more call.
type HandlerFunc func(*Event)

// Handle calls the function.
func (f HandlerFunc) Handle(e *Event) { f(e) }
