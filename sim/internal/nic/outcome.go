package nic

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// Outcome reads a flow, between windows. An unreliable one that has not all arrived counts as
// running if it may yet.
func (h *Hosts) Outcome(id traffic.FlowID, now units.Time, mayArrive bool) record.Outcome {
	outcome := h.outcomes[id]
	style := h.model.Traffic.Style(id)
	if qp := h.senders[id]; qp != nil {
		h.fillOutcome(qp, &outcome, now)
		outcome.Acked += h.awaitingAck(qp, now)
	}
	if style.Verb == transport.Read {
		outcome.Spent = h.spentAnswering(id, outcome.Spent, now)
	}
	if style.Service != transport.RC && style.Audience == traffic.Unicast {
		h.settle(id, &outcome, mayArrive)
	}
	return outcome
}

// settle judges an unreliable flow by what its receiver has.
func (h *Hosts) settle(id traffic.FlowID, outcome *record.Outcome, mayArrive bool) {
	messages := units.Bytes(h.messagesOf(id) - h.inbound[id].messagesLeft)
	outcome.Posted = outcome.Acked
	outcome.Acked = min(outcome.Posted, messages*h.model.MessageSize(id))
	switch {
	case outcome.State != record.Sent:
	case outcome.Acked == outcome.Posted:
		outcome.State = record.Done
		outcome.End = h.arrivedAt[id]
	case mayArrive:
		outcome.State = record.Running
	default:
		outcome.State = record.Incomplete
		outcome.End = max(outcome.End, h.arrivedAt[id])
	}
}

// Arrived is when the receiver had all of a flow that has a size, if it has. Only the flows of
// requests and responses keep the time.
func (h *Hosts) Arrived(id traffic.FlowID) (at units.Time, ok bool) {
	return h.arrivedAt[id], h.inbound[id].messagesLeft == 0
}

// PausedResponder is a port of a flow's responder that is paused now in the lane of its answers.
func (h *Hosts) PausedResponder(id traffic.FlowID) (port graph.PortID, ok bool) {
	flow := &h.model.Traffic.Flows[id]
	style := h.model.Traffic.Style(id)
	node := flow.Dst
	marking := h.model.ReplyMarking(id)
	if style.Verb == transport.Read {
		node = flow.Src
		marking = h.model.DataMarking(flow.Src, id)
	}
	for port := range h.model.Graph.PortsOf(node) {
		if style.Service == transport.RC && h.wire.Ports[port].Paused.Has(wire.Lane(h.hosts[node].laneOf[marking])) {
			return port, true
		}
	}
	return 0, false
}

func (h *Hosts) fillOutcome(qp *queuePair, outcome *record.Outcome, now units.Time) {
	p := &h.wire.Ports[qp.port]
	status := qp.sender.status()
	outcome.Acked = status.delivered
	outcome.Port = qp.port
	outcome.Spent = h.spentBy(qp, now)
	outcome.Paused = p.Paused.Has(qp.lane)
	outcome.LinkDown = p.Flags&wire.Down != 0
	outcome.Restarts = status.restarts
	outcome.Setbacks = status.setbacks
}

// Delivered is the Acked of a flow's Outcome, at a small part of the cost.
func (h *Hosts) Delivered(id traffic.FlowID, now units.Time) units.Bytes {
	if qp := h.senders[id]; qp != nil {
		return qp.sender.status().delivered + h.awaitingAck(qp, now)
	}
	return h.outcomes[id].Acked
}

// AwaitingAcks is what Delivered has beyond Tally.Acked, over all flows. Among many flows that evens out by itself,
// and is not worth the search.
func (h *Hosts) AwaitingAcks(now units.Time) (sum units.Bytes) {
	const manyFlows = 4096
	if len(h.senders) > manyFlows {
		return 0
	}
	for _, qp := range h.senders {
		if qp != nil {
			sum += h.awaitingAck(qp, now)
		}
	}
	return sum
}

// awaitingAck is the payload that has arrived in a moving flow since its last ACK. Without it, a flow's throughput would
// move in steps of nic.ack_every packets. It reads the other end, so call it only between windows.
func (h *Hosts) awaitingAck(qp *queuePair, now units.Time) units.Bytes {
	r, isRDMA := qp.sender.(*requester)
	if !isRDMA || r.config.AckEvery == 1 || r.config.Recovery != transport.GoBackN || r.config.Service != transport.RC || r.verb.Fetches() {
		return 0
	}
	if isStalled := now > h.inbound[r.flow].ackDue+h.ackDelay; isStalled || r.Resending() {
		return 0
	}
	expected := h.inbound[r.flow].plain.Expected()
	if r.flags.Kind() != packet.Plain {
		other, hasHeard := h.receivers[r.flow].(*responder)
		if !hasHeard {
			return 0
		}
		expected = other.Expected()
	}
	packets := expected.Sub(r.Unacknowledged())
	return max(0, min(units.Bytes(packets), (r.InFlight()-1)/r.config.MTU)) * r.config.MTU
}
