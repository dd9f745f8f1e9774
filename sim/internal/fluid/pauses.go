package fluid

import "github.com/sluice/sluice/units"

// memory is the shared buffer of a switch, or of a pool of like switches.
type memory struct{ size, used Volume }

// allowance is how much of a switch's memory a lane may take.
type allowance struct {
	memory *memory // nil for no limit
	fixed  Volume
	alpha  float64 // times what is free
	// loop is the time for which what a link sends holds credits, though it waits in no queue.
	loop units.Time
	// trouble is what reaching it leads to, which is nothing if it only pauses.
	trouble Trouble
}

func (a *allowance) threshold() Volume {
	return a.fixed + Most(0, a.memory.size-a.memory.used).Times(a.alpha)
}

// room is what a link may have waiting in the next switch. Under InfiniBand a busy link has less, and so gets a smaller
// share of a queue there.
func (q *queue) room() Volume { return q.ingress.threshold() - q.onward.Over(q.ingress.loop) }

// trickle is the least share of a link that pauses leave. A deadlock, which is reported as a doubt, then still ends.
const trickle = 1.0 / 1024

// throttle sets the limit of a queue for a step. Pausing and resuming many times over holds what the next switch has
// from a link at the threshold, so the link gets what leaves that switch, and what would fill the room that is left.
func (n *Network) throttle(q *queue, step units.Time) {
	q.limit = q.capacity
	if q.held < negligible || q.ingress.memory == nil {
		return
	}
	threshold := q.ingress.threshold()
	q.tally.noteHeld(q.held, threshold)
	threshold = q.room()
	if q.held < threshold/2 {
		return
	}
	// Lanes that fill one memory together lower each other's thresholds, and would overshoot in one step.
	pool := q.ingress.memory
	crowding := 1.0
	if q.ingress.alpha > 0 {
		crowding = float64(pool.size / Most(pool.size-pool.used, pool.size/16))
	}
	filling := max((threshold/2).At(q.capacity)+q.ingress.loop, units.Time(float64(step)*crowding*q.nextPace))
	limit := q.onward + (threshold - q.held).Per(filling)
	q.limit = Least(q.capacity, Most(limit, q.capacity.Times(trickle)))
	if q.ingress.trouble != 0 && q.held > threshold.Times(nearlyFull) {
		n.noteTrouble(q.ingress.trouble, q.ports[0])
	}
}

// nearlyFull is the share of a threshold at which it counts as reached, since a fluid only approaches it.
const nearlyFull = 0.9

// pausedHorizon is how long the flows of a throttled queue may go without looking at it. Links that pause each other
// come to equal shares only in steps as short as their buffers.
func (q *queue) pausedHorizon() units.Time {
	threshold := q.room()
	if miss := q.held - threshold; Most(miss, -miss) < threshold/8 {
		return Forever
	}
	return q.ingress.threshold().At(q.capacity.Times(q.nextPace))
}

// checkOverflow notes a queue that would have dropped packets.
func (n *Network) checkOverflow(q *queue) {
	if q.overflow.memory != nil && q.level > q.overflow.threshold() {
		n.noteTrouble(Overflow, q.ports[0])
	}
}
