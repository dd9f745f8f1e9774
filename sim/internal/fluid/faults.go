package fluid

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/units"
)

// faults is the changes to the links that are still to come, and what those so far have left.
type faults struct {
	changes     []model.LinkChange
	rates       []model.RateChange
	down        []int32 // by port: the faults that hold it down
	hasTimedOut bool    // some flow surely has, after the last change
	stall       stall
	tables      ib.Tables
}

func (f *faults) next() units.Time {
	next := units.Never
	if len(f.changes) > 0 {
		next = f.changes[0].At
	}
	if len(f.rates) > 0 {
		next = min(next, f.rates[0].At)
	}
	return next
}

func (f *faults) isDown(id graph.PortID) bool { return f.down[id] > 0 }

// NextFault is when a link or the routes next change, or Never.
func (n *Network) NextFault() units.Time { return n.faults.next() }

func (n *Network) rateOf(id graph.PortID) units.Rate {
	if n.Perfect {
		return n.model.CabledRate(id)
	}
	if len(n.model.RateChanges) == 0 {
		return n.model.Graph.Ports[id].Rate
	}
	return n.model.RateAt(id, n.now)
}

func (n *Network) beginFaults() {
	m := n.model
	n.faults.down = make([]int32, len(m.Graph.Ports))
	if m.Subnet != nil {
		n.faults.tables = m.Subnet.Tables
	}
	if !n.Perfect {
		n.faults.changes = m.Changes
		n.faults.rates = m.RateChanges
		n.changeLinks()
	}
}

// changeLinks takes in the changes that are due.
func (n *Network) changeLinks() {
	m := n.model
	f := &n.faults
	reroutes := false
	for ; len(f.changes) > 0 && f.changes[0].At <= n.now; f.changes = f.changes[1:] {
		change := &f.changes[0]
		if change.Routes {
			reroutes = true
			continue
		}
		step := int32(-1)
		if change.Down {
			step = 1
		}
		for _, id := range change.Ports {
			for _, end := range [...]graph.PortID{id, m.Graph.Ports[id].Peer} {
				f.down[end] += step
				n.counts.noteLinkDown(end, change.Down && f.down[end] == 1)
			}
		}
	}
	for len(f.rates) > 0 && f.rates[0].At <= n.now {
		f.rates = f.rates[1:]
	}
	if !reroutes {
		return
	}
	n.Routes = m.RoutesAt(n.now)
	if m.Subnet != nil {
		f.tables = m.TablesAt(n.now)
	}
}

// Halt stops all flows where they are, and empties the queues. Nothing but the counters may be used afterwards.
func (n *Network) Halt() {
	for _, f := range n.stop() {
		f.rate = 0
	}
	for i := range n.queues {
		q := &n.queues[i]
		q.advance(n.now)
		*q = queue{queueDetail: q.queueDetail, red: q.red, service: q.capacity, limit: q.capacity, capacity: q.capacity}
	}
}

// stop brings the active flows up to date, takes them from their sources, and lists them.
func (n *Network) stop() (active []*flow) {
	for i := range n.sources {
		s := &n.sources[i]
		for _, f := range s.active {
			f.spend(s, n.now)
			f.sent = f.sentAt(n.now - s.at)
		}
		active = append(active, s.active...)
		s.active = s.active[:0]
		s.at = n.now
	}
	return active
}

func (n *Network) applyFaults() {
	active := n.stop()
	n.bank(n.now)
	n.changeLinks()
	risks := n.tailRisks(active)
	n.route()
	n.followOutages()
	n.noteLostTails(risks)
	for i := range n.flows {
		f := &n.flows[i]
		f.hops = nil
		f.isActive = false
		f.rate = 0
	}
	for _, f := range active {
		n.activate(f, n.now)
		n.ticker.Hasten(uint32(f.source), n.now, n.now)
	}
}
