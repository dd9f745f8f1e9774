package fluid

import (
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/units"
)

// A tick costs each flow of a source about as much as a packet would. Where a multitude shares a port, each sends a
// packet only now and then, and a tick for every beginning, end and move of a queue would cost more than the packets.
// So such a source goes in strides, within which nothing but a new message wakes it.
const (
	multitude = 16
	// In a stride no flow sends more than a few packets, or more than a small part of its message.
	packetsInStride  = 8
	stridesInMessage = 8
	// stepsInStride is of those that the queues ask for. With more, pauses overshoot and leave links idle.
	stepsInStride = 4
	// leastStride saves enough ticks to be worth its error.
	leastStride = 2 * agenda.Grain
)

// inStride is the most that a queue pair may send of a message in a stride.
func (f *flow) inStride(message Volume) Volume {
	return Least(f.framing.frame().Times(packetsInStride), message/stridesInMessage)
}

// strideFor takes the step that a source's queues ask for. It gives zero unless the source has a multitude.
func (s *source) strideFor(step units.Time) units.Time {
	if len(s.active) <= multitude {
		return 0
	}
	stride := min(slowestStep, stepsInStride*min(step, slowestStep), s.strideOfFlows())
	if stride < leastStride {
		return 0
	}
	return stride
}

// strideOfFlows is the longest that all flows allow. It ends no later than the last of their messages could.
func (s *source) strideOfFlows() units.Time {
	for i := range s.lanes {
		s.lanes[i].waiting = 0
	}
	var left Volume
	for _, f := range s.active {
		if len(f.messages) > 0 {
			s.lanes[f.lane].waiting += f.weight
			left += f.posted - f.sent
		}
	}
	if left == 0 { // they only drain from the queues
		return units.Time(len(s.active)) * restForEach
	}
	stride := left.At(s.line)
	for _, f := range s.active {
		if len(f.messages) > 0 {
			rate := Most(f.rate/Rate(f.weight), s.line/Rate(s.lanes[f.lane].waiting))
			stride = min(stride, f.inStride(Volume(f.messages[0].size)).At(rate))
		}
	}
	return stride
}

// strideEnd is that of the stride that began with the source's last tick, or zero.
func (s *source) strideEnd() units.Time {
	if s.stride == 0 {
		return 0
	}
	return agenda.OnGrid(s.at, s.stride)
}

// cachedFlows, at about a kilobyte each, stay in a processor's cache from one tick to the next.
const cachedFlows = 1 << 13

// fetchAhead asks for the memory of flows that a tick will soon come to.
func fetchAhead(flows []*flow) {
	const ahead = 3
	if len(flows) <= 2*ahead {
		return
	}
	prefetch.Value(flows[2*ahead])
	f := flows[ahead]
	prefetch.Slice(f.hops)
	prefetch.Slice(f.path.legs)
	prefetch.Slice(f.messages[:min(1, len(f.messages))])
	if f.spraying != nil {
		prefetch.Value(f.spraying)
	}
	if f.control.wasCut {
		prefetch.Behind(f.control.controller)
	}
}
