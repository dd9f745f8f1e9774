package switching

import (
	"math"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/unchecked"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// buffer is the memory of one switch that its lanes compete for.
type buffer struct {
	cell, perCell   uint64 // bytes, and 2^32 over that
	free, leastFree cells  // shared memory
	headroomFree    cells  // in the headroom pool, if there is one
}

// account is what a lane holds: a lossless one for the packets that came in by its port, a lossy
// one for those that wait to go out by it. It fills its reserve, then shared memory, then headroom,
// and empties in the opposite order.
type account struct {
	used, inHeadroom   cells
	pausing            bool
	peak, peakHeadroom cells
	thresholdAtPeak    cells
}

func newBuffer(m *model.Model, node graph.NodeID) buffer {
	settings := &m.Profile(node).Switch.Buffer
	budget := m.Budget(node)
	cell := uint64(settings.Cell)
	b := buffer{
		cell:         cell,
		perCell:      (1<<32 + cell - 1) / cell,
		free:         cells(budget.Shared / settings.Cell),
		headroomFree: math.MaxInt64,
	}
	if *settings.HeadroomPool > 0 {
		b.headroomFree = cells(budget.Headroom / settings.Cell)
	}
	b.leastFree = b.free
	return b
}

// cellsFor rounds up. It multiplies by a reciprocal, since a division is slow for the path of every packet.
func (b *buffer) cellsFor(frame uint16) cells {
	padded := uint64(frame) + b.cell - 1
	return cells((padded * b.perCell) >> 32)
}

// passes reports whether a packet that comes in by a lane and leaves at once need not be charged,
// because that could cause no pause. For a lossy packet, whose queue is empty, the lane only makes
// the answer cautious.
func (b *buffer) passes(l *lane, size cells) bool {
	return !l.pausing && size <= b.free && l.used+size-l.bypassBelow < l.alpha.of(b.free-size)
}

// charge finds room for a packet, and pauses the sender when the lane reaches its threshold.
func (s *Switches) charge(sw *device, account uint32, size cells, now units.Time) (cause record.Cause, refused bool) {
	l := unchecked.At(s.lanes, account)
	shared := max(0, l.used+size-l.reserve)
	extra := min(shared, size)
	if shared > l.threshold(sw.free) || extra > sw.free {
		return s.chargeHeadroom(sw, account, size, now)
	}
	l.used += size
	sw.free -= extra
	sw.leastFree = min(sw.leastFree, sw.free)
	threshold := l.threshold(sw.free)
	if l.used > l.peak {
		l.peak = l.used
		l.thresholdAtPeak = threshold + l.reserve
		l.bookable = l.bookAhead
	}
	if shared >= threshold && l.pauses {
		s.pause(account, now)
	}
	return 0, false
}

// chargeHeadroom deals with a packet that is beyond its lane's threshold.
func (s *Switches) chargeHeadroom(
	sw *device, account uint32, size cells, now units.Time,
) (cause record.Cause, refused bool) {
	l := unchecked.At(s.lanes, account)
	switch {
	case !l.lossless:
		return record.QueueLimit, true
	case !l.pauses:
		return record.IngressLimit, true
	case size > l.headroom+l.forgiven-l.inHeadroom:
		cause = record.HeadroomFull
		refused = true
	case size > sw.headroomFree:
		cause = record.HeadroomPoolEmpty
		refused = true
	default:
		l.inHeadroom += size
		sw.headroomFree -= size
		l.peakHeadroom = max(l.peakHeadroom, min(l.inHeadroom, l.headroom))
	}
	// Only a departure resumes, so an empty lane must not pause.
	if l.used > 0 || l.inHeadroom > 0 {
		s.pause(account, now)
	}
	if refused {
		s.noteShortfall(sw, account, size)
	}
	return cause, refused
}

// shortfall is the headroom that a lane would have used had it dropped nothing.
type shortfall struct {
	pause           units.Time // when the one began that refused counts for
	refused, wanted cells
}

func (s *Switches) noteShortfall(sw *device, account uint32, size cells) {
	rare := sw.rareState()
	short := rare.shortfalls[account]
	pause := s.wire.PausingSince(s.wire.Split(account))
	if short.pause != pause || !s.lanes[account].pausing {
		short.pause = pause
		short.refused = 0
	}
	short.refused += size
	short.wanted = max(short.wanted, s.lanes[account].inHeadroom+short.refused)
	rare.shortfalls[account] = short
}

func (s *Switches) pause(account uint32, now units.Time) {
	if l := &s.lanes[account]; !l.pausing {
		l.pausing = true
		id, lane := s.wire.Split(account)
		s.wire.Pause(id, lane, now)
	}
}

// release returns a packet's memory, and resumes the sender once the lane is low enough.
func (s *Switches) release(sw *device, account uint32, size cells, now units.Time) {
	l := unchecked.At(s.lanes, account)
	fromHeadroom := min(size, l.inHeadroom)
	l.inHeadroom -= fromHeadroom
	sw.headroomFree += fromHeadroom
	rest := size - fromHeadroom
	sw.free += min(rest, max(0, l.used-l.reserve))
	l.used -= rest
	if !l.pausing || l.inHeadroom != 0 {
		return
	}
	shared := l.used - l.reserve
	if shared <= 0 || shared+l.xon <= l.threshold(sw.free) {
		l.pausing = false
		id, lane := s.wire.Split(account)
		s.wire.Resume(id, lane, now)
	}
}

// Occupancy is how full a lane of a switch port is and has been.
type Occupancy struct {
	Lossless           bool
	Queued, PeakQueued units.Bytes // at egress
	// The lane's account: at ingress if it is lossless, else at egress.
	Held, PeakHeld, ThresholdAtPeak units.Bytes
	PeakHeadroom, Headroom          units.Bytes
}

// Depth is what waits in a lane, and the most that has.
func (s *Switches) Depth(id graph.PortID, lane wire.Lane) (now, peak units.Bytes) {
	l := &s.lanes[s.wire.Index(id, lane)]
	return l.queued, l.peakQueued
}

// Held is what is in a lane's account, and the most that has been without headroom.
func (s *Switches) Held(id graph.PortID, lane wire.Lane) (now, peak units.Bytes) {
	l := &s.lanes[s.wire.Index(id, lane)]
	cell := units.Bytes(s.deviceOf(&s.wire.Ports[id]).cell)
	return units.Bytes(l.used+l.inHeadroom) * cell, units.Bytes(l.peak) * cell
}

// Occupancy reads a lane.
func (s *Switches) Occupancy(id graph.PortID, lane wire.Lane) Occupancy {
	l := &s.lanes[s.wire.Index(id, lane)]
	cell := units.Bytes(s.deviceOf(&s.wire.Ports[id]).cell)
	threshold := units.Bytes(l.thresholdAtPeak) * cell
	if s.subnet != nil {
		threshold = s.subnet.Buffer
	} else if l.uetRoom != 0 {
		threshold = min(threshold, l.uetRoom)
	}
	held, peakHeld := s.Held(id, lane)
	return Occupancy{
		Lossless:        l.lossless,
		Queued:          l.queued,
		PeakQueued:      l.peakQueued,
		Held:            held,
		PeakHeld:        peakHeld,
		ThresholdAtPeak: threshold,
		PeakHeadroom:    units.Bytes(l.peakHeadroom) * cell,
		Headroom:        units.Bytes(l.headroom) * cell,
	}
}

// WantedHeadroom is the most that came to a lane beyond its threshold, dropped packets included.
func (s *Switches) WantedHeadroom(id graph.PortID, lane wire.Lane) units.Bytes {
	sw := s.deviceOf(&s.wire.Ports[id])
	index := s.wire.Index(id, lane)
	cells := s.lanes[index].peakHeadroom
	if sw.rare != nil {
		cells = max(cells, sw.rare.shortfalls[index].wanted)
	}
	return units.Bytes(cells) * units.Bytes(sw.cell)
}

// Shared is how much of a switch's shared memory is in use, the most that has been, and its size.
func (s *Switches) Shared(node graph.NodeID) (used, peak, size units.Bytes) {
	sw := &s.devices[node-s.firstNode]
	size = s.model.Budget(node).Shared
	cell := units.Bytes(sw.cell)
	return size - units.Bytes(sw.free)*cell, size - units.Bytes(sw.leastFree)*cell, size
}
