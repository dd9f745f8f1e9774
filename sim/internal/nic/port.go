package nic

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// place is where a port's scheduler keeps a queue pair.
type place uint8

const (
	nowhere      place = iota // it has nothing to send, or no window
	ready                     // in its lane's round
	pacing                    // in the heap, until its time comes
	justSent                  // it rejoins the round behind those that turn up while it sends
	pooled                    // in a round of its NIC's pool, for any plane
	pooledPacing              // in the heap of that pool
)

// port shares a wire among queue pairs, a packet each in turn. Within a lane, ACKs and CNPs go first.
type port struct {
	justSent    *queuePair
	paced       pacingHeap
	withControl wire.LaneSet
	pipeline    *pipeline // nil if the NIC keeps up with its link
	adapter     *adapter
	refusals    int64        // of messages, for want of a posted receive
	stack       *packetQueue // TCP segments on their way up; nil until there is one

	// Only for warming the cache.
	lastReceived    traffic.FlowID
	lastSender      *requester
	lastUET         *uetSender
	lastUETReceiver *uetReceiver
}

type lane struct {
	round   round
	control packetQueue
}

// offer gives the scheduler a queue pair that may have become sendable.
func (h *Hosts) offer(qp *queuePair, now units.Time) {
	if qp.place != nowhere || !qp.sendable() {
		return
	}
	h.accountIdling(qp, now)
	if qp.planes != 0 {
		qp.host.pool.add(qp, now)
		h.wakeFor(qp.host.pool, now)
		return
	}
	p := &h.wire.Ports[qp.port]
	h.admit(qp, p, now)
	h.wire.Wake(qp.port, p, max(now, p.BusyUntil, qp.notBefore))
}

func (h *Hosts) admit(qp *queuePair, p *wire.Port, now units.Time) {
	if qp.notBefore > now {
		qp.place = pacing
		h.ports[qp.port].paced.push(qp)
		return
	}
	qp.place = ready
	h.lanes[h.wire.Index(qp.port, qp.lane)].round.pushBack(qp)
	p.Backlog |= wire.Only(qp.lane)
}

// withdraw takes a queue pair from wherever the scheduler has it.
func (h *Hosts) withdraw(qp *queuePair) {
	switch qp.place {
	case ready:
		l := &h.lanes[h.wire.Index(qp.port, qp.lane)]
		l.round.remove(qp)
		if l.empty() {
			h.wire.Ports[qp.port].Backlog &^= wire.Only(qp.lane)
		}
	case pacing:
		h.ports[qp.port].paced.remove(qp.heapIndex)
	case justSent:
		h.ports[qp.port].justSent = nil
	case pooled:
		qp.host.pool.rounds[qp.lane].remove(qp)
	case pooledPacing:
		qp.host.pool.paced.remove(qp.heapIndex)
	case nowhere:
	}
	qp.place = nowhere
}

func (l *lane) empty() bool { return l.round.first == nil && l.control.count == 0 }

func (h *Hosts) sendControl(adapter *adapter, id graph.PortID, now units.Time, pkt *packet.Packet) {
	w := &h.wire
	p := &w.Ports[id]
	laneID := wire.Lane(adapter.laneOf[pkt.Flags.Marking()])
	w.Created++
	if p.Free(now, laneID) {
		w.Send(p, w.Index(id, laneID), now, pkt)
		return
	}
	h.lanes[w.Index(id, laneID)].control.push(pkt)
	h.ports[id].withControl |= wire.Only(laneID)
	p.Backlog |= wire.Only(laneID)
	w.Wake(id, p, max(now, p.BusyUntil))
}

// wakes handles HostWake.
type wakes Hosts

// Handle sends the next frame of a port if it can, and arranges the next wake.
func (k *wakes) Handle(e *engine.Event) {
	h := (*Hosts)(k)
	w := &h.wire
	id := e.Target.Port()
	now := e.Time
	p := &w.Ports[id]
	port := &h.ports[id]
	if !p.Woken(now) {
		return
	}
	if p.Flags&wire.PausePending != 0 && p.BusyUntil <= now {
		w.SendPauseFrame(id, now)
	}
	if p.BusyUntil > now {
		w.Wake(id, p, p.BusyUntil)
		return
	}
	for len(port.paced) > 0 && port.paced[0].notBefore <= now {
		qp := port.paced[0]
		port.paced.remove(0)
		h.admit(qp, p, now)
	}
	if qp := port.justSent; qp != nil {
		port.justSent = nil
		h.admit(qp, p, now)
	}
	sent := h.sendNext(id, p, now)
	switch {
	case sent && (port.justSent != nil || h.eligible(p, port) != 0):
		w.Wake(id, p, p.BusyUntil)
	case len(port.paced) > 0:
		w.Wake(id, p, max(p.BusyUntil, port.paced[0].notBefore))
	}
}

func (h *Hosts) eligible(p *wire.Port, port *port) wire.LaneSet {
	if h.acksIgnorePause {
		return p.Backlog&^p.Paused | port.withControl
	}
	return p.Backlog &^ p.Paused
}

func (h *Hosts) sendNext(id graph.PortID, p *wire.Port, now units.Time) (sent bool) {
	w := &h.wire
	port := &h.ports[id]
	for lanes := h.eligible(p, port); lanes != 0; lanes = h.eligible(p, port) {
		laneID, uncontested := w.Uncontested(p, lanes)
		if !uncontested {
			var ok bool
			if laneID, ok = w.Choose(id, lanes, now); !ok {
				return false
			}
		}
		index := w.Index(id, laneID)
		l := &h.lanes[index]
		pkt := &h.outgoing // a variable would go to the heap, since senders are behind an interface
		if l.control.count > 0 {
			*pkt = *l.control.pop()
			if l.control.count == 0 {
				port.withControl &^= wire.Only(laneID)
			}
			if l.empty() {
				p.Backlog &^= wire.Only(laneID)
			}
			w.Send(p, index, now, pkt)
		} else if !h.sendData(l.round.first, p, index, now, pkt) {
			continue
		}
		if !uncontested {
			w.Charge(id, laneID, now, pkt.Bytes())
		}
		return true
	}
	return false
}

// sendData gives a queue pair its turn. Its window may have shrunk while it waited.
func (h *Hosts) sendData(qp *queuePair, p *wire.Port, index uint32, now units.Time, pkt *packet.Packet) (sent bool) {
	if now > qp.accounted {
		h.accountDelay(qp, now)
	}
	if qp.behind != nil && qp.behind.behind != nil && qp.place == ready {
		warmRound(qp.behind)
	}
	h.withdraw(qp)
	if !qp.sendable() {
		return false
	}
	resent := h.nextPacket(qp, now, pkt)
	h.wire.Send(p, index, now, pkt)
	qp.accounted = p.BusyUntil
	if resent {
		h.Resends++
		qp.spent.Retransmitting += p.BusyUntil - now
	} else {
		qp.spent.Sending += p.BusyUntil - now
	}
	switch {
	case !qp.sendable():
		qp.sender.onBlocked(h, now)
	case qp.inBurst():
		qp.place = ready
		h.lanes[h.wire.Index(qp.port, qp.lane)].round.pushFront(qp)
		p.Backlog |= wire.Only(qp.lane)
	case qp.notBefore > p.BusyUntil:
		h.admit(qp, p, now)
	default:
		qp.place = justSent
		h.ports[qp.port].justSent = qp
	}
	return true
}
