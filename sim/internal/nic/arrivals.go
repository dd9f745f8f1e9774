package nic

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/hashing"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// inbound is what every flow has at the host that its data goes to. It outlives the flow, to answer
// late duplicates.
type inbound struct {
	plain        transport.Responder // the receiver of a plain flow
	nextCNP      units.Time
	ackDue       units.Time // the first packet from then on gets an ACK unasked; zero before any has come
	messagesLeft int64
	replyTo      ecmp.Address
	ackFlags     packet.Flags // the kind, the marking, and an echo that has yet to be sent
	owesCNP      bool
	ofJob        bool
}

func (h *Hosts) newInbound(id traffic.FlowID) inbound {
	_, replyTo := hashing.Addresses(&h.model.Traffic.Flows[id])
	return inbound{
		plain:        transport.NewResponder(h.FirstPSN(id)),
		messagesLeft: h.messagesOf(id),
		replyTo:      replyTo,
		ofJob:        h.model.Traffic.Style(id).OfJob,
		ackFlags:     packet.NewFlags(h.kindOf(id), h.model.ReplyMarking(id)),
	}
}

// messagesOf is zero for a long-running flow.
func (h *Hosts) messagesOf(id traffic.FlowID) int64 {
	size := h.model.MessageSize(id)
	return int64((h.model.Traffic.Flows[id].Size + size - 1) / size)
}

// arrivals handles HostArrival.
type arrivals Hosts

func (a *arrivals) Handle(e *engine.Event) {
	h := (*Hosts)(a)
	w := &h.wire
	id := e.Target.Port()
	now := e.Time
	pkt := &e.Packet
	p := &w.Ports[id]
	adapter := h.ports[id].adapter
	laneID := wire.Lane(adapter.laneOf[pkt.Flags.Marking()])
	if now <= p.SuspectUntil && w.Lost(id, laneID, now, pkt) {
		return
	}
	if pkt.Address.Host() != p.Node {
		h.turnAway(id, laneID, now, pkt)
		return
	}
	if pipe := h.ports[id].pipeline; pipe != nil {
		h.enterPipeline(pipe, laneID, now, pkt)
		return
	}
	w.Receive(w.Index(id, laneID), pkt)
	h.deliver(id, now, pkt)
}

// turnAway ends a packet that is for another host: a flooded copy, or one from a neighbour that had
// no route and only this cable.
func (h *Hosts) turnAway(id graph.PortID, laneID wire.Lane, now units.Time, pkt *packet.Packet) {
	w := &h.wire
	if pkt.Kind() != packet.Flooded {
		w.Refuse(id, laneID, now, pkt, record.NoRoute)
		return
	}
	w.Receive(w.Index(id, laneID), pkt)
	w.Consumed++
	w.Forget(pkt)
}

// deliver gives a packet to its flow. A plain one passes no interface.
func (h *Hosts) deliver(id graph.PortID, now units.Time, pkt *packet.Packet) {
	h.wire.Consumed++
	switch {
	case pkt.Kind() != packet.Plain:
		h.deliverByKind(id, now, pkt)
	case pkt.Flags&packet.Data != 0:
		h.ports[id].lastReceived = pkt.Flow
		if pkt.Flags&packet.Marked != 0 {
			h.onMark(id, pkt.Flow, now)
		}
		action, reply := h.inbound[pkt.Flow].plain.Receive(&h.plain, now, headerOf(pkt))
		h.respond(id, now, pkt, action, reply)
	default:
		if qp := h.senders[pkt.Flow]; qp != nil { // or else the flow has ended
			qp.sender.(*requester).onReply(h, now, pkt)
		}
		h.wire.Forget(pkt)
	}
}

func (h *Hosts) deliverByKind(id graph.PortID, now units.Time, pkt *packet.Packet) {
	switch pkt.Kind() {
	case packet.Flooded:
		h.wire.Forget(pkt)
	case packet.Probe:
		h.onProbe(id, now, pkt)
	case packet.UET:
		h.dispatch(id, now, pkt)
	case packet.Segment:
		h.enterStack(id, now, pkt)
	case packet.Plain, packet.RoCE:
		// The NAK of a read request travels as data, but calls for no CNP.
		isData := pkt.Flags&packet.Data != 0 && pkt.Sequence.Opcode() != packet.Nak
		if isData && pkt.Flags&packet.Marked != 0 {
			h.onMark(id, pkt.Flow, now)
		}
		h.dispatch(id, now, pkt)
	}
}

// respond does what the responder asks, and acknowledges what has long gone without. An answer leaves by the port that the packet came in by.
func (h *Hosts) respond(
	id graph.PortID, now units.Time, pkt *packet.Packet, action transport.Action, reply transport.Reply,
) {
	flow := pkt.Flow
	adapter := h.ports[id].adapter
	in := &h.inbound[flow]
	if in.ackDue == 0 {
		in.ackDue = now + h.ackDelay
	}
	if action.Respond || now >= in.ackDue && action.Place && pkt.Sequence.Opcode().Service() == transport.RC {
		in.ackDue = now + h.ackDelay
		h.turnRound(pkt)
		h.writeReply(adapter, reply, pkt)
		h.sendControl(adapter, id, now, pkt)
	} else {
		h.wire.Forget(pkt)
	}
	if action.Completed > 0 {
		h.onMessages(flow, action.Completed, now)
	}
}

// turnRound makes a packet its own answer, which keeps its timestamp and its side record.
func (h *Hosts) turnRound(pkt *packet.Packet) {
	r := &h.inbound[pkt.Flow]
	pkt.Turn(r.replyTo, r.ackFlags)
	r.ackFlags &^= packet.Marked
}

// onMessages counts those of a flow that have arrived whole.
func (h *Hosts) onMessages(flow traffic.FlowID, count int, now units.Time) {
	r := &h.inbound[flow]
	if r.ofJob && h.application != nil {
		h.application.Arrived(flow, count, now)
		return
	}
	if h.arrivedAt != nil {
		h.arrivedAt[flow] = now
	}
	r.messagesLeft -= int64(count)
	if r.messagesLeft == 0 {
		h.listener.FlowReceived(flow, now)
	}
}
