package nic

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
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

// MailWarmer is nil where it would cost more than it saves.
func (h *Hosts) MailWarmer() engine.MailWarmer {
	switch {
	case h.hasUET:
		return (*sideRecordWarmer)(h)
	case h.model.HasManyJobFlows():
		return (*flowWarmer)(h)
	}
	return nil
}

// sideRecordWarmer fetches those of the packets that are about to arrive at hosts. A reply of UET has its header in
// one, which was written half a round trip ago and has left the cache since.
type sideRecordWarmer Hosts

func (*sideRecordWarmer) WarmEarly([]engine.Event) {}

func (h *sideRecordWarmer) WarmLate(events []engine.Event) {
	for i := range events {
		if events[i].Target.Kind() != wire.HostArrival { // so the rest are most likely for a switch too
			return
		}
		if side := h.wire.SideRecord(&events[i].Packet); side != nil {
			prefetch.Value(side)
		}
	}
}

// flowWarmer fetches the ends of flows. In a large all-to-all, no two packets in a row at a host are of the same one.
type flowWarmer Hosts

func (h *flowWarmer) WarmEarly(events []engine.Event) {
	for i := range events {
		switch pkt := &events[i].Packet; {
		case events[i].Target.Kind() != wire.HostArrival || pkt.Kind() != packet.Plain:
		case pkt.Flags&packet.Data == 0:
			warmSender(h.senders[pkt.Flow])
			prefetch.Value(&h.outcomes[pkt.Flow])
			h.application.WarmSender(pkt.Flow)
		case pkt.Sequence.AckRequest():
			prefetch.Value(&h.inbound[pkt.Flow])
			h.application.WarmReceiver(pkt.Flow)
		default:
			prefetch.Value(&h.inbound[pkt.Flow])
		}
	}
}

func (h *flowWarmer) WarmLate(events []engine.Event) {
	for i := range events {
		switch pkt := &events[i].Packet; {
		case events[i].Target.Kind() != wire.HostArrival || pkt.Kind() != packet.Plain:
		case pkt.Flags&packet.Data == 0:
			if qp := h.senders[pkt.Flow]; qp != nil {
				prefetch.Behind(qp.controller)
			}
			h.application.WarmOutbound(pkt.Flow)
		case pkt.Sequence.AckRequest():
			h.application.WarmInbound(pkt.Flow)
		}
	}
}

// WarmFlow fetches what a message needs that is about to be posted.
func (h *Hosts) WarmFlow(id traffic.FlowID) {
	prefetch.Value(&h.outcomes[id].State)
	prefetch.Value(&h.senders[id])
	prefetch.Value(&h.model.Traffic.Flows[id])
}

// warmRound fetches the next two of a long round of queue pairs, which have left the cache since their last turn. Of
// the second it can know only the address.
func warmRound(next *queuePair) {
	warmSender(next.behind)
	prefetch.Behind(next.controller)
}

// warmSender fetches a queue pair with what follows it, which as a rule is the rest of a requester.
func warmSender(qp *queuePair) { prefetch.As[requester](qp) }
