package fluid

import (
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/units"
)

// A source with more flows than crowd in a lane would spend its time on their beginnings and ends. It gathers those,
// making each late by one part in leeway of its own length at most.
const (
	crowd  = 8
	leeway = 32
)

// countSending fills in that of each lane, and reports whether one has a crowd.
func (s *source) countSending() (isCrowded bool) {
	for i := range s.lanes {
		s.lanes[i].sending = 0
	}
	for _, f := range s.active {
		if f.rate > 0 {
			s.lanes[f.lane].sending++
			isCrowded = isCrowded || s.lanes[f.lane].sending > crowd
		}
	}
	return isCrowded
}

// patience is how long a new message may wait for the source's next tick.
func (s *source) patience(f *flow, size Volume) units.Time {
	sending := int(s.lanes[f.lane].sending)
	if sending <= crowd {
		return 0
	}
	late := size / leeway
	if sending > multitude {
		late = Most(late, f.inStride(size))
	}
	return late.Times(float64(sending)).At(s.line)
}

// A source with a throng of flows that have left it and stand in queues is deep in an overload, beside which a few
// microseconds are nothing. It rests after each tick, or it would go through them all whenever one begins or ends.
const (
	throng      = 32
	restForEach = agenda.Grain / 4
)

func (s *source) rest(now units.Time) {
	queued := 0
	for i := 0; i < len(s.active) && len(s.active) > throng; i++ {
		if f := s.active[i]; len(f.messages) == 0 && f.feed.window == 0 && f.wait > longWayBack {
			queued++
			s.throngLane = f.lane
		}
	}
	s.restsUntil = 0
	if queued > throng {
		s.restsUntil = agenda.OnGrid(now, min(slowestStep, units.Time(queued)*restForEach))
		s.next = max(s.next, s.restsUntil)
	}
}

// restFor is the time before which a flow may not wake its source. One that is not in the throng always may.
func (s *source) restFor(f *flow) units.Time {
	if f.lane != s.throngLane {
		return 0
	}
	return s.restsUntil
}
