package nic

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/wire"
)

// WarmState fetches the first port of a host into the cache.
func (h *Hosts) WarmState(node graph.NodeID) {
	w := &h.wire
	id := h.model.Graph.Nodes[node].FirstPort
	first := w.Index(id, 0)
	end := w.Index(id+1, 0)
	prefetch.Value(&w.Ports[id])
	prefetch.Value(&h.ports[id])
	prefetch.Slice(w.Volumes[first:end])
	prefetch.Slice(h.lanes[first:end])
	if h.hasUET {
		h.ports[id].warmUET()
	}
}

// warmUET comes a stage earlier than the same for RoCE, since the ends of UET point to rings in their turn.
func (p *port) warmUET() {
	if p.lastUET != nil {
		prefetch.Value(p.lastUET)
	}
	if p.lastUETReceiver != nil {
		prefetch.Value(p.lastUETReceiver)
	}
}

// WarmQueues fetches what that port last worked on, which it most likely will again.
func (h *Hosts) WarmQueues(node graph.NodeID) {
	id := h.model.Graph.Nodes[node].FirstPort
	port := &h.ports[id]
	if control := &h.lanes[h.wire.Index(id, 0)].control; control.ring != nil {
		prefetch.Value(control.first())
	}
	if port.lastSender != nil {
		prefetch.Value(port.lastSender)
	}
	if port.lastUET != nil {
		port.lastUET.connection.Warm()
		prefetch.Value(&h.hosts[node].expiryAt)
	}
	if port.lastUETReceiver != nil {
		port.lastUETReceiver.connection.Warm()
	}
	prefetch.Value(&h.inbound[port.lastReceived])
}

// WarmSideRecords fetches those of the packets that are about to arrive at hosts. A reply of UET has its header in
// one, which was written half a round trip ago and has left the cache since.
func (h *Hosts) WarmSideRecords(events []engine.Event) {
	for i := range events {
		if events[i].Target.Kind() != wire.HostArrival { // so the rest are most likely for a switch too
			return
		}
		if side := h.wire.SideRecord(&events[i].Packet); side != nil {
			prefetch.Value(side)
		}
	}
}

// warmRound fetches the next two of a long round of queue pairs, which have left the cache since their last turn. Of
// the second it can know only the address.
func warmRound(next *queuePair) {
	prefetch.Value(next.behind)
	if r, ok := next.sender.(*requester); ok {
		prefetch.Value(&r.Requester)
		prefetch.Value(&r.config)
	}
	prefetch.Behind(next.controller)
}
