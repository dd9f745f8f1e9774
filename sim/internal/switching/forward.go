package switching

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/unchecked"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// arrivals handles SwitchArrival and SwitchTail.
type arrivals Switches

// Handle classifies and routes a packet. One that finds its port free, or about to be, and the buffer far from full goes
// straight out, with no queueing and no further event.
//
// This is the hottest path of all. Whatever is unusual leaves it by a last call, since Go would
// otherwise save every live value to the stack for a call that is seldom made.
func (a *arrivals) Handle(e *engine.Event) {
	s := (*Switches)(a)
	w := &s.wire
	inID := e.Target.Port()
	in := w.Port(inID)
	sw := s.deviceOf(in)
	if sw.unusual || e.Time <= in.SuspectUntil {
		s.arriveUnusually(e)
		return
	}
	if e.Hint == 0 {
		s.arriveUnrouted(e)
		return
	}
	laneID := wire.Lane(sw.laneOf[e.Packet.Flags.Marking()])
	account := w.Index(inID, laneID)
	w.Receive(account, &e.Packet)
	outID := graph.PortID(e.Hint)
	out := w.Port(outID)
	l := unchecked.At(s.lanes, account)
	if out.Free(e.Time+l.bookable, laneID) && sw.passes(l, sw.cellsFor(e.Packet.Size)) {
		w.Send(out, w.Index(outID, laneID), max(e.Time, out.BusyUntil), &e.Packet)
		return
	}
	s.hold(e, sw, outID, laneID, laneID)
}

// Hint routes the packets that are about to arrive.
func (a *arrivals) Hint(mail []engine.Event) {
	for i := range mail {
		if e := &mail[i]; e.Target.Kind() == wire.SwitchArrival {
			e.Hint = (*Switches)(a).route(e)
		}
	}
}

// route gives the port that the hash chooses, or zero if the switch must look further. That is never a switch's port.
func (s *Switches) route(e *engine.Event) uint32 {
	sw := s.deviceOf(s.wire.Port(e.Target.Port()))
	if sw.balances {
		return 0
	}
	first, count := s.routes.Choices(&sw.row, e.Packet.Address.Host())
	if s.hasher.IsByAddress() {
		// There is no branch on count here, since that would defy prediction.
		first += ecmp.PickByAddress(sw.salt, e.Packet.Address, count)
	} else if count > 1 {
		first += s.hasher.Pick(sw.salt, &e.Packet, count)
	}
	hop := s.routes.Hop(first)
	if hop == route.AskAgain {
		return 0
	}
	return uint32(sw.firstPort) + uint32(hop)
}

// arriveUnrouted is for a packet from within the unit, or one for which the tables have no plain answer.
func (s *Switches) arriveUnrouted(e *engine.Event) {
	e.Hint = s.route(e)
	if e.Hint == 0 {
		s.arriveUnusually(e)
	} else {
		(*arrivals)(s).Handle(e)
	}
}

// arriveUnusually is for links that lose frames, and switches that do more than forward.
func (s *Switches) arriveUnusually(e *engine.Event) {
	w := &s.wire
	inID := e.Target.Port()
	in := w.Port(inID)
	sw := s.deviceOf(in)
	laneID := wire.Lane(sw.laneOf[e.Packet.Flags.Marking()])
	if e.Target.Kind() == wire.SwitchArrival {
		if e.Time <= in.SuspectUntil && w.Lost(inID, laneID, e.Time, &e.Packet) {
			return
		}
		w.Receive(w.Index(inID, laneID), &e.Packet)
	} else if invariant.Enabled {
		s.awaitingTail--
	}
	s.forward(e, sw, laneID)
}

// forward is the rest of Handle, for any packet.
func (s *Switches) forward(e *engine.Event, sw *device, laneID wire.Lane) {
	w := &s.wire
	inID := e.Target.Port()
	now := e.Time
	pkt := &e.Packet
	in := w.Port(inID)
	if pkt.Kind() == packet.Flooded {
		s.copyToGroup(e, sw, laneID)
		return
	}
	if e.Target.Kind() == wire.SwitchArrival && sw.cutsThrough && s.mustAwaitTail(in, pkt) {
		s.awaitTail(inID, now, pkt)
		return
	}
	outID, ok := s.choose(in.Node, e)
	if !ok {
		w.Drop(inID, laneID, now, pkt, record.NoRoute)
		return
	}
	out := w.Port(outID)
	outLane := laneID
	if out.Flags&wire.Floods != 0 && s.handleAgedOut(e, sw, outID, laneID) {
		return
	}
	if s.rewrites {
		outLane = s.rewrite(sw, inID, outID, pkt)
	}
	l := &s.lanes[w.Index(inID, laneID)]
	latestStart := now
	if sw.onlyMeters {
		latestStart += l.bookable
	}
	if out.Free(latestStart, outLane) && sw.passes(l, sw.cellsFor(pkt.Size)) {
		s.stamp(outID, now, pkt)
		w.Send(out, w.Index(outID, outLane), max(now, out.BusyUntil), pkt)
		return
	}
	s.hold(e, sw, outID, laneID, outLane)
}

// awaitTail has a packet that cannot be cut through arrive again, when all of it is there.
func (s *Switches) awaitTail(inID graph.PortID, now units.Time, pkt *packet.Packet) {
	if invariant.Enabled {
		s.awaitingTail++
	}
	in := s.wire.Port(inID)
	s.wire.Post(in.Unit, now+s.wire.TailAfter(in, pkt), engine.NewTarget(wire.SwitchTail, inID), pkt)
}

// rewrite changes the marking of a packet that goes on to another switch, and returns its egress
// lane. A new tag counts here already; the loss of the VLAN priority only at the next switch.
func (s *Switches) rewrite(sw *device, inID, outID graph.PortID, pkt *packet.Packet) wire.Lane {
	m := s.model
	marking := pkt.Flags.Marking()
	link := &m.Graph.Ports[outID]
	profile := m.Profile(link.Node)
	if len(profile.PFC.Tagger) > 0 && m.LeadsUp(inID) && m.LeadsUp(outID) {
		marking = profile.Bounced(marking)
	}
	if !m.Graph.IsHost(link.PeerNode) {
		pkt.Flags = pkt.Flags.With(profile.Routed(marking))
	}
	return wire.Lane(sw.laneOf[marking])
}

// hold admits a packet to the buffer and queues it.
func (s *Switches) hold(e *engine.Event, sw *device, outID graph.PortID, inLane, laneID wire.Lane) {
	w := &s.wire
	out := w.Port(outID)
	egress := unchecked.At(s.lanes, w.Index(outID, laneID))
	account := w.Index(e.Target.Port(), inLane)
	var cause record.Cause
	var refused bool
	// Behind this branch the choice of account need not wait for the egress lane to come from memory.
	if out.Flags != 0 || egress.bounded {
		if !egress.lossless {
			account = w.Index(outID, laneID)
		}
		cause, refused = s.egressRefuses(egress, outID, laneID, &e.Packet)
	}
	if !refused {
		cause, refused = s.charge(sw, account, sw.cellsFor(e.Packet.Size), e.Time)
	}
	if refused {
		s.turnAway(e, sw, refusal{cause: cause, port: outID, lane: laneID, account: account})
		return
	}
	if egress.full() {
		s.rings.grow(&egress.queue)
	}
	egress.push(&e.Packet, account)
	out.Backlog |= wire.Only(laneID)
	switch {
	case out.WakeAt <= out.BusyUntil, out.Paused.Has(laneID): // it will be seen to
	case out.BusyUntil > e.Time:
		w.Wake(outID, out, out.BusyUntil)
	default:
		s.serve(outID, out, e.Time)
	}
}
