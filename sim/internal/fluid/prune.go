package fluid

import (
	"cmp"
	"slices"
)

// prune finds the queues that can never fill, and ends each flow's hops where only such queues are left. A flow that
// meets no other then costs no more than a closed form would.
func (b *builder) prune() {
	bySource := make([]*flow, len(b.flows))
	for i := range bySource {
		bySource[i] = &b.flows[i]
	}
	slices.SortStableFunc(bySource, func(x, y *flow) int { return cmp.Compare(x.source, y.source) })
	b.findOverloads(bySource)
	for b.spreadPauses() {
	}
	for _, f := range bySource {
		p := &f.path
		p.liveBack = b.liveLegs(p.back)
		p.live = b.liveLegs(p.legs)
		for _, l := range p.legs[:p.live] {
			q := &b.queues[l.queue]
			if len(q.users) == 0 || q.users[len(q.users)-1] != f.source {
				q.users = append(q.users, f.source)
			}
		}
	}
}

// offer is bounds on what can come to a queue.
type offer struct {
	ofSources Rate // if each sent all that it can this way
	source    sourceID
	ofSource  Rate // the part of that last source
	feeder    queueID
	feeders   int // counted as far as two
}

func (b *builder) findOverloads(bySource []*flow) {
	offers := make([]offer, len(b.queues))
	for _, f := range bySource {
		legs := f.path.legs
		for i, l := range legs {
			o := &offers[l.queue]
			if o.source != f.source {
				o.source = f.source
				o.ofSource = 0
			}
			own := Most(o.ofSource, b.sources[f.source].line.Times(float64(l.share)))
			o.ofSources += own - o.ofSource
			o.ofSource = own
			switch {
			case i == 0:
			case legs[i-1].to != l.from || legs[i-1].ofPlace < 1:
				o.feeders = 2
			case o.feeders == 0:
				o.feeder = legs[i-1].queue
				o.feeders = 1
			case o.feeder != legs[i-1].queue:
				o.feeders = 2
			}
		}
	}
	const rounding = 1.0001 // of the shares
	for id := range b.queues {
		q := &b.queues[id]
		o := &offers[id]
		most := o.ofSources
		if o.feeders == 1 && !b.Perfect {
			most = Least(most, b.queues[o.feeder].capacity)
		}
		if q.isShared && !q.atHost && b.isFedByOneLink(q, offers) { // which has already decided among its lanes
			q.isShared = false
			q.lanes = nil
		}
		q.mayQueue = q.atHost || q.isShared || most > Least(q.capacity, q.claim.most).Times(rounding)
		q.mayQueue = q.mayQueue || q.isSprayedOver || q.isRationed && q.ration.isDown
		if b.Perfect && !q.atHost && !b.model.Graph.IsHost(b.model.Graph.Ports[q.ports[0]].PeerNode) {
			q.mayQueue = false
			q.capacity = Unlimited
			q.limit = Unlimited
		}
	}
}

// isFedByOneLink reports whether all lanes of a queue's port get their data from one link that is no faster.
func (b *builder) isFedByOneLink(q *queue, offers []offer) bool {
	link := &b.queues[offers[q.lanes[0]].feeder]
	hasOtherFeeder := func(lane queueID) bool {
		return offers[lane].feeders != 1 || b.queues[offers[lane].feeder].ports[0] != link.ports[0]
	}
	return link.capacity <= q.capacity && !slices.ContainsFunc(q.lanes, hasOtherFeeder)
}

// spreadPauses marks the queues before one that may fill, and reports whether any was new.
func (b *builder) spreadPauses() (isNew bool) {
	for i := range b.flows {
		legs := b.flows[i].path.legs
		for _, l := range legs[:b.liveLegs(legs)] {
			q := &b.queues[l.queue]
			isNew = isNew || !q.mayQueue
			q.mayQueue = true
		}
	}
	return isNew
}

// liveLegs counts the legs as far as the last place from which one may queue.
func (b *builder) liveLegs(legs []leg) int {
	live := len(legs)
	for live > 0 && !b.queues[legs[live-1].queue].mayQueue {
		live--
	}
	for live > 0 && live < len(legs) && legs[live].from == legs[live-1].from {
		live++
	}
	return live
}
