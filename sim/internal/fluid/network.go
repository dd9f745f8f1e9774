// Package fluid is the fabric of the fast engine. Data is a fluid, which flows at a rate and gathers in queues.
//
// All that happens is decided by sources, which are the NICs' ports. When a source ticks, it reads the queues on its
// flows' paths, turns their marks into CNPs for the flows' controllers, shares its port among the flows, and follows
// the new rates along the paths, thinning them at each full link. It ticks when a message begins or ends, and as often
// as its queues move. While they are empty it sleeps, and a queue that begins to fill wakes it.
package fluid

import (
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/units"
)

// Listener hears what becomes of messages. It must not call back into the network.
type Listener interface {
	// Delivered is called as soon as it is known when a message will arrive, and again for its ACK.
	Delivered(Delivery)
	// Disturbed is called when a flow can no longer send at about the rate that Forecast last gave.
	Disturbed(tag Tag)
}

// Tag is the caller's own mark on a message.
type Tag uint64

// Delivery is the arrival of a message, or of its ACK.
type Delivery struct {
	Flow     traffic.FlowID
	Tag      Tag
	Size     units.Bytes
	Left, At units.Time
	IsAck    bool
}

// Config is how to run a network.
type Config struct {
	Threads int // which changes no result
	// Perfect leaves only the NICs' own links to be shared, with no congestion control, pauses or faults.
	Perfect bool
	// Draw changes which packets are marked, and nothing else that the seed decides.
	Draw int
}

// Network is a fabric in motion.
type Network struct {
	Config
	// Routes are the tables that the switches have now.
	Routes *route.Tables

	model    *model.Model
	listener Listener
	begin    units.Time // of the traffic
	now      units.Time

	flows   []flow
	flowOf  []uint32 // by traffic.FlowID
	sources []source
	queues  []queue
	ticker  agenda.Ticker
	workers []worker

	markingSeed, surgeSeed uint64
	faults                 faults
	troubles               []Sighting
	counts                 counts

	// Scratch.
	pending   []pending
	pendingOf []uint32 // by queue, from 1
	demands   []demand
}

// New routes the flows of a model, none of which has anything to send yet.
func New(m *model.Model, config Config, listener Listener) *Network {
	n := &Network{Config: config, model: m, listener: listener, Routes: m.Routes, begin: m.Traffic.Begin()}
	n.workers = make([]worker, max(1, config.Threads))
	for i := range n.workers {
		n.workers[i].Network = n
	}
	n.markingSeed = *m.Scenario.Seed + uint64(config.Draw)<<48
	n.surgeSeed = uint64(random.New(n.markingSeed, random.Surges, 0))
	n.makeFlows()
	n.beginFaults()
	n.route()
	n.followOutages()
	return n
}

// Next is a time before which nothing happens in the network, or Never.
func (n *Network) Next() units.Time { return min(n.ticker.Next(), n.faults.next()) }

const fewFlows = 4

// Advance does all that is due at a time, which must be no later than Next. Its work is in ticks of a source
// with a few flows.
func (n *Network) Advance(now units.Time) (work int) {
	n.now = now
	if n.faults.next() <= now {
		n.applyFaults()
	}
	due := n.ticker.Take(now)
	// All sources see the queues as they were, and only then change them.
	for left := due; len(left) > 0; {
		left = left[n.tickBatch(left):]
	}
	n.commit()
	for _, id := range due {
		n.schedule(sourceID(id))
		work += max(1, len(n.sources[id].active)/fewFlows)
	}
	n.settleQueues()
	return work
}

const (
	// leastForThread is the flows that are worth waking another thread for.
	leastForThread = 256
	// mostForThread is the flows whose changes fit in a processor's cache.
	mostForThread = 2048
)

// tickBatch ticks the first of some sources, and returns how many.
func (n *Network) tickBatch(due []uint32) (count int) {
	flows := 0
	for ; count < len(due) && flows < mostForThread*len(n.workers); count++ {
		flows += max(1, len(n.sources[due[count]].active))
	}
	parts := 1
	if flows < 2*leastForThread {
		n.workers[0].tickAll(due[:count])
	} else {
		parts = agenda.Share(count, max(1, leastForThread*count/flows), len(n.workers), func(part, first, end int) {
			n.workers[part].tickAll(due[first:end])
		})
	}
	for part := range parts {
		n.gather(&n.workers[part])
	}
	return count
}

func (n *Network) schedule(id sourceID) {
	s := &n.sources[id]
	if s.next < Forever {
		n.ticker.Hasten(uint32(id), n.now, s.next)
	}
	if s.step > 0 {
		return
	}
	for _, f := range s.active {
		for i := range f.hops {
			n.queues[f.hops[i].queue].hasSleepers = true
		}
	}
}

// surgeLasts is about as long as a few chunks take on a link.
const surgeLasts = 64 * agenda.Grain

// settleQueues works out what follows from the new rates.
func (n *Network) settleQueues() {
	for i := range n.pending {
		id := n.pending[i].queue
		q := &n.queues[id]
		n.pendingOf[id] = 0
		wasLimit := q.limit
		if q.held >= negligible || wasLimit < q.capacity {
			n.throttle(q, q.step)
		}
		if q.limit != wasLimit || q.isShared {
			n.onLimit(q, wasLimit)
		}
		q.setInertia(n.now)
		if q.variance >= leastVariance || q.surge > 0 {
			q.drawSurge(random.Stream(n.surgeSeed + random.Mix(uint64(id)<<40+uint64(n.now/surgeLasts))))
		}
		if q.isRationed {
			n.onRationUsed(q)
		}
		if q.isHot(q.level) {
			n.checkOverflow(q)
			n.watch(q, q.horizon(q.level))
		} else if q.hasSleepers && q.maySurge {
			n.watch(q, slowestOfAll)
		}
	}
	n.pending = n.pending[:0]
}

func (n *Network) onLimit(q *queue, was Rate) {
	if q.atHost {
		if change := q.limit - was; change != 0 {
			n.watch(q, q.tolerance.At(Most(change, -change)))
		}
		return
	}
	n.serve(q)
	for _, id := range q.lanes {
		lane := &n.queues[id]
		if lane.isRationed {
			n.onRationUsed(lane)
		}
		if lane.isHot(lane.level) {
			n.watch(lane, lane.horizon(lane.level))
		}
	}
}

// watch has the sources that use a queue look at it within some time.
func (n *Network) watch(q *queue, within units.Time) {
	within = min(within, q.slowest)
	if 2*within > q.longestStep && !q.hasSleepers {
		return
	}
	q.hasSleepers = false
	q.longestStep = within
	by := agenda.OnGrid(n.now, within)
	for _, id := range q.users {
		if s := &n.sources[id]; n.ticker.Due(uint32(id)) > by && len(s.active) > 0 {
			n.ticker.Hasten(uint32(id), n.now, max(by, s.restsUntil, s.strideEnd()))
		}
	}
}
