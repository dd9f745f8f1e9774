package fluid

import "github.com/sluice/sluice/units"

// sourceLane is one lane of a source. It has a queue for each plane that the source sprays over.
type sourceLane struct {
	planes  []plane
	limit   Rate // that pauses leave it, on all of them
	claim   claim
	sending int32   // flows, at the last tick
	waiting float64 // queue pairs that have a message; kept only for a multitude
}

type plane struct {
	queue   queueID
	portion float64 // of what the lane sends, in any unit
}

// readLane finds a lane's limit, and returns the longest step that pauses allow.
func (w *worker) readLane(lane *sourceLane) (step units.Time) {
	step = Forever
	lane.limit = 0
	for _, p := range lane.planes {
		q := &w.queues[p.queue]
		lane.limit += q.limit
		if q.limit < q.capacity {
			step = min(step, q.slowest, q.pausedHorizon())
		}
	}
	return step
}

// share divides the port among its lanes, and each lane among its flows, a packet each in turn.
func (w *worker) share(s *source) {
	if len(s.lanes) == 1 {
		w.shareLane(s, 0, Least(s.lanes[0].limit, s.lanes[0].claim.most))
		return
	}
	w.ofLanes = w.ofLanes[:0]
	for _, lane := range s.lanes {
		w.ofLanes = append(w.ofLanes, demand{weight: lane.claim.weight})
	}
	for _, f := range s.active {
		lane := &s.lanes[f.lane]
		wanted := &w.ofLanes[f.lane].most
		*wanted = Least(*wanted+f.most, Least(lane.limit, lane.claim.most))
	}
	for position, lane := range s.lanes {
		w.shareLane(s, uint8(position), laneShare(w.ofLanes, position, Least(lane.limit, lane.claim.most), s.line))
	}
}

// sharePlanes spreads what a lane sends. A NIC gives each packet to the port that is free soonest, so what one plane
// pauses goes by the others.
func (w *worker) sharePlanes(lane *sourceLane, rate Rate) {
	if len(lane.planes) == 1 {
		return
	}
	w.ofPlanes = w.ofPlanes[:0]
	for _, p := range lane.planes {
		q := &w.queues[p.queue]
		w.ofPlanes = append(w.ofPlanes, demand{q.limit, float64(q.capacity)})
	}
	level := fairLevel(w.ofPlanes, Most(rate, lane.limit.Times(trickle)))
	for i, d := range w.ofPlanes {
		lane.planes[i].portion = float64(Least(d.most, level.Times(d.weight)))
	}
}

// followPlanes splits a flow among the planes that it has a route on.
func (f *flow) followPlanes(lane *sourceLane) {
	var whole float64
	count := 0
	for ; count < len(f.hops) && f.hops[count].from == 0; count++ {
		h := &f.hops[count]
		for _, p := range lane.planes {
			if p.queue == h.queue {
				h.split = p.portion
			}
		}
		whole += h.split
	}
	for i := range count {
		f.hops[i].split /= whole
	}
}

func (w *worker) shareLane(s *source, lane uint8, capacity Rate) {
	paused := 1 - float64(s.lanes[lane].limit/s.line)
	w.flowsOfLane = w.flowsOfLane[:0]
	spare := capacity
	for _, f := range s.active {
		if f.lane == lane && f.most > 0 {
			w.flowsOfLane = append(w.flowsOfLane, demand{f.most, f.weight})
			spare -= f.most
		}
	}
	w.sharePlanes(&s.lanes[lane], capacity-Most(0, spare))
	level := Unlimited
	if spare < 0 {
		level = fairLevel(w.flowsOfLane, capacity)
	} else {
		paused = 0
	}
	for _, f := range s.active {
		if f.lane != lane {
			continue
		}
		f.rate = Least(f.most, level.Times(f.weight))
		f.spent.pausedShare = paused
		if len(f.messages) == 0 {
			continue
		}
		reach := level.Times(f.weight)
		if spare >= 0 {
			reach = Most(f.rate+spare, capacity.Times(f.weight/float64(len(w.flowsOfLane)+1)))
		}
		f.ability = Least(f.ability, reach)
		miss := Least(f.ability, f.supply) - Least(f.forecast, f.supply)
		if f.forecast > 0 && Most(miss, -miss) > Least(f.forecast, f.supply).Times(disturbing) {
			f.forecast = 0
			w.disturbed = append(w.disturbed, f.messages[0].tag)
		}
	}
}

// disturbing is the share by which a forecast may be wrong before the listener is told.
const disturbing = 0.1
