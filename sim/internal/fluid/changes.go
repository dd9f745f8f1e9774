package fluid

import "github.com/sluice/sluice/units"

// change is a difference in what a flow does to a queue.
type change struct {
	queue                   queueID
	inflow, outflow, onward Rate
	held                    Volume
	bursts                  bursts
	sendingSince            units.Time
	nextPace                float64
	step                    units.Time
}

// pending is the sum of the changes to a queue at one instant.
type pending struct {
	change
	stepOfHeld units.Time // zero unless held has changed
}

// gather takes in what the sources of one worker have decided, but leaves the queues as they are. The sums are made in
// the order of the sources, so they do not depend on which worker had which.
func (n *Network) gather(w *worker) {
	for i := range w.changes {
		c := &w.changes[i]
		position := &n.pendingOf[c.queue]
		if *position == 0 {
			n.pending = append(n.pending, pending{change: *c})
			*position = uint32(len(n.pending))
		} else {
			n.pending[*position-1].add(c)
		}
		if c.held != 0 {
			sum := &n.pending[*position-1]
			sum.stepOfHeld = c.step
			sum.nextPace = c.nextPace
		}
	}
	for i := range w.useChanges { // no source reads the use of a ration, only what settleQueues makes of it
		c := &w.useChanges[i]
		n.queues[c.queue].ration.apply(c)
	}
	for _, delivery := range w.deliveries {
		n.listener.Delivered(delivery)
	}
	for _, tag := range w.disturbed {
		n.listener.Disturbed(tag)
	}
	n.counts.cnps += w.cnps
	w.changes = w.changes[:0]
	w.useChanges = w.useChanges[:0]
	w.deliveries = w.deliveries[:0]
	w.disturbed = w.disturbed[:0]
	w.cnps = 0
}

func (p *pending) add(c *change) {
	p.inflow += c.inflow
	p.outflow += c.outflow
	p.onward += c.onward
	p.held += c.held
	p.bursts.variance += c.bursts.variance
	p.bursts.spreading += c.bursts.spreading
	p.step = max(p.step, c.step)
	p.sendingSince = max(p.sendingSince, c.sendingSince)
}

// commit applies what has been gathered.
func (n *Network) commit() {
	for i := range n.pending {
		c := &n.pending[i]
		q := &n.queues[c.queue]
		q.advance(n.now)
		q.inflow += c.inflow
		q.outflow += c.outflow
		q.onward += c.onward
		q.longestStep = max(q.longestStep, c.step)
		q.newestAt = max(q.newestAt, c.sendingSince)
		q.variance += c.bursts.variance
		q.spreading += c.bursts.spreading
		if c.stepOfHeld > 0 {
			q.held += c.held
			q.step = c.stepOfHeld
			q.nextPace = Most(c.nextPace, 1.0/mostInertia)
			if pool := q.ingress.memory; pool != nil {
				pool.used += c.held
			}
		}
	}
}
