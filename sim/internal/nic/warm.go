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

// FlowWarmer is that of this thread's view.
func (h *Hosts) FlowWarmer() engine.MailWarmer { return (*flowWarmer)(h) }

// flowWarmer fetches the ends of flows, where they are so many that a host's next packet is seldom of its last flow.
type flowWarmer Hosts

func (h *flowWarmer) WarmEarly(events []engine.Letter) {
	for i := range events {
		switch e := &events[i]; e.Target.Kind() {
		case wire.HostArrival:
			(*Hosts)(h).WarmArrival(e.Target, &e.Packet)
		case wire.HostTimer:
			h.warmStart(&h.hosts[h.wire.Port(e.Target.Port()).Node])
		}
	}
}

// isPlainArrival leaves out one at the wrong host, since another thread may be running the right one.
func (h *Hosts) isPlainArrival(target engine.Target, pkt *packet.Packet) bool {
	return target.Kind() == wire.HostArrival && pkt.Kind() == packet.Plain &&
		pkt.Address.Host() == h.wire.Port(target.Port()).Node
}

// WarmArrival fetches the end of the flow that a packet is about to reach.
func (h *Hosts) WarmArrival(target engine.Target, pkt *packet.Packet) {
	if !h.isPlainArrival(target, pkt) {
		return
	}
	if pkt.Flags&packet.Data != 0 {
		prefetch.Value(&h.inbound[pkt.Flow])
		if h.application != nil && pkt.Sequence.AckRequest() {
			h.application.WarmReceiver(pkt.Flow)
		}
		return
	}
	warmSender(h.senders[pkt.Flow])
	prefetch.Value(&h.outcomes[pkt.Flow])
	if h.application != nil {
		h.application.WarmSender(pkt.Flow)
	}
}

func (h *flowWarmer) warmStart(host *host) {
	for _, id := range host.starts[:min(len(host.starts), 2)] {
		(*Hosts)(h).WarmFlow(id)
	}
	if last := len(host.spare) - 1; last >= 0 && len(host.starts) > 0 {
		prefetch.Value(host.spare[last])
	}
}

// WarmLate is only for jobs, whose flows lead on to connections.
func (h *flowWarmer) WarmLate(events []engine.Event) {
	for i := 0; i < len(events) && h.application != nil; i++ {
		switch pkt := &events[i].Packet; {
		case !(*Hosts)(h).isPlainArrival(events[i].Target, pkt):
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

// WarmFlow fetches what a flow needs to start, or to take a message.
func (h *Hosts) WarmFlow(id traffic.FlowID) {
	prefetch.Value(&h.outcomes[id])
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
