package switching

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// AwaitingTail is this thread's part of the count of packets whose head alone has reached a switch.
// Only the build tag invariants keeps it.
func (s *Switches) AwaitingTail() int64 { return s.awaitingTail }

// Audit checks every switch's accounts against what its queues hold, and counts the packets there.
// Call it between windows.
func (s *Switches) Audit() (queued int64) {
	charged := make([]cells, len(s.lanes))
	for i := range s.devices {
		node := s.firstNode + graph.NodeID(i)
		queued += s.auditQueues(node, charged)
		s.auditBuffer(node, charged)
	}
	return queued
}

// auditQueues adds the cells of a switch's packets to their accounts in charged.
func (s *Switches) auditQueues(node graph.NodeID, charged []cells) (queued int64) {
	w := &s.wire
	sw := &s.devices[node-s.firstNode]
	copies := map[packet.Original]int32{}
	for id := range s.model.Graph.PortsOf(node) {
		if account, ok := s.Leaving(id); ok {
			charged[account] += s.leaving[id].size
		}
		for laneID := range w.Lanes {
			l := &s.lanes[w.Index(id, laneID)]
			var bytes units.Bytes
			for account, pkt := range s.Queued(w.Index(id, laneID)) {
				bytes += pkt.Bytes()
				copies[pkt.Original()]++
				if pkt.Original() == 0 || copies[pkt.Original()] == 1 {
					charged[account] += sw.cellsFor(pkt.Size)
				}
			}
			invariant.Check(bytes == l.queued, "port %d counts %d bytes in lane %d, which holds %d",
				id, l.queued, laneID, bytes)
			invariant.Check(w.Port(id).Backlog.Has(laneID) == (l.count > 0),
				"the backlog of port %d is wrong for lane %d, which holds %d packets", id, laneID, l.count)
			queued += int64(l.count)
		}
	}
	for original, count := range copies {
		invariant.Check(original == 0 || sw.rare.copies[original] == count,
			"switch %d miscounts the %d copies of a packet", node, count)
	}
	return queued
}

// auditBuffer checks that every cell of a switch is either free or charged for a packet.
func (s *Switches) auditBuffer(node graph.NodeID, charged []cells) {
	w := &s.wire
	sw := &s.devices[node-s.firstNode]
	var inShared, inHeadroom cells
	for id := range s.model.Graph.PortsOf(node) {
		for laneID := range w.Lanes {
			l := &s.lanes[w.Index(id, laneID)]
			held := charged[w.Index(id, laneID)]
			invariant.Check(l.used+l.inHeadroom == held, "port %d is charged %d cells in lane %d, for packets of %d",
				id, l.used+l.inHeadroom, laneID, held)
			invariant.Check(l.inHeadroom <= l.headroom+l.forgiven, "port %d is beyond its headroom in lane %d", id, laneID)
			invariant.Check(!l.pausing || held > 0, "port %d pauses lane %d, which no departure could resume",
				id, laneID)
			inShared += max(0, l.used-l.reserve)
			inHeadroom += l.inHeadroom
		}
	}
	if s.subnet != nil { // which shares no memory among ports
		return
	}
	empty := newBuffer(s.model, node)
	invariant.Check(sw.free >= 0 && sw.free+inShared == empty.free,
		"switch %d has %d cells free and %d in use, of %d", node, sw.free, inShared, empty.free)
	invariant.Check(sw.headroomFree+inHeadroom == empty.headroomFree,
		"the headroom pool of switch %d does not match the %d cells in use", node, inHeadroom)
}
