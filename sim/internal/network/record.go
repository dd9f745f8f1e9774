package network

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// Record takes out what the run did. Call it once, after Run. The record points to no device, so the network can
// then be let go.
func (n *Network) Record(ending record.Ending) *record.Run {
	totals := n.Totals().Hosts
	r := &record.Run{
		Model:     n.Model,
		Ending:    ending,
		Begin:     n.Begin,
		End:       max(n.Now, n.Begin),
		StoppedAt: n.Now,
		Routes:    n.routes,
		Moves:     n.Hosts.Moves(),
		Transport: record.Transport{
			CNPs:          totals.CNPs,
			Naks:          totals.Naks,
			RNRNaks:       totals.NotReady,
			Timeouts:      totals.Timeouts,
			Retransmitted: totals.Resends,
		},
	}
	n.recordLosses(r)
	n.recordFlows(r)
	n.recordExchanges(r)
	n.Jobs.RecordJobs(r)
	if ending == record.Drained {
		r.End = r.WorkloadEnd()
		for i := range n.Wire.Ports { // copies and duplicates outlast their flows
			r.End = max(r.End, n.Wire.Ports[i].BusyUntil)
		}
	}
	// The rest is read as of r.End.
	n.Jobs.RecordFlows(r)
	n.recordPorts(r)
	n.recordLanes(r)
	n.recordPauses(r)
	return r
}

func (n *Network) recordLosses(r *record.Run) {
	r.Losses = map[traffic.FlowID]record.Loss{}
	for id := range traffic.FlowID(len(n.Model.Traffic.Flows) + len(n.Model.Traffic.Probes)) {
		for _, view := range n.views {
			loss, isLost := view.Wire.LastLoss(id)
			if !isLost {
				continue
			}
			if last, isKnown := r.Losses[id]; !isKnown || loss.After(last) {
				r.Losses[id] = loss
			}
		}
	}
}

func (n *Network) recordFlows(r *record.Run) {
	isOver := r.Ending == record.Drained || r.Ending == record.Stalled
	r.Flows = n.Hosts.OutcomeStorage()
	r.PausedReplies = map[traffic.FlowID]graph.PortID{}
	for id := range r.FlowCount() {
		style := n.Model.Traffic.Style(id)
		_, hasLost := r.Losses[id]
		lostForGood := hasLost && style.Service != transport.RC
		outcome := n.Hosts.Outcome(id, n.Now, !isOver && !lostForGood)
		if lostForGood && style.Audience != traffic.Unicast && outcome.State == record.Done {
			outcome.State = record.Incomplete
		}
		r.Flows[id] = outcome
		if outcome.State != record.Running {
			continue
		}
		if port, isPaused := n.Hosts.PausedResponder(id); isPaused {
			r.PausedReplies[id] = port
		}
	}
}

// recordExchanges takes what waits for an answer: requests and probes.
func (n *Network) recordExchanges(r *record.Run) {
	r.Arrivals = map[traffic.FlowID]units.Time{}
	for _, exchange := range n.Model.Traffic.Exchanges {
		for id := exchange.First; id < exchange.End; id++ {
			if at, hasArrived := n.Hosts.Arrived(id); hasArrived {
				r.Arrivals[id] = at
			}
		}
	}
	r.RoundTrips = make([]units.Time, len(n.Model.Traffic.Probes))
	for position := range r.RoundTrips {
		r.RoundTrips[position] = n.Hosts.RoundTrip(position)
	}
}

func (n *Network) recordPorts(r *record.Run) {
	g := n.Model.Graph
	refusals := n.Hosts.Refusals()
	r.Ports = make([]record.Port, len(g.Ports))
	for id := range graph.PortID(len(g.Ports)) {
		r.Ports[id] = record.Port{
			SentOnWire:    n.Wire.SentOnWire(id),
			CorruptPauses: n.Wire.CorruptPauses(id),
			Refusals:      refusals[id],
		}
	}
	r.PeakShared = make(map[graph.NodeID]units.Bytes, g.Switches())
	for node := graph.NodeID(g.Hosts); int(node) < len(g.Nodes); node++ {
		_, peak, _ := n.Switches.Shared(node)
		r.PeakShared[node] = peak
	}
	r.Receptions = slices.Collect(n.Hosts.Receptions(r.End))
}

func (n *Network) recordLanes(r *record.Run) {
	r.Lanes = make([]*record.Lane, len(n.Wire.Volumes))
	for id, laneID := range n.Lanes {
		lane := n.readLane(id, laneID, r.End)
		if id > 0 && lane == *r.Lane(id-1, laneID) {
			r.Lanes[r.LaneIndex(id, laneID)] = r.Lane(id-1, laneID)
		} else {
			r.Lanes[r.LaneIndex(id, laneID)] = new(lane)
		}
	}
}

func (n *Network) readLane(id graph.PortID, laneID wire.Lane, now units.Time) record.Lane {
	volume := &n.Wire.Volumes[n.Wire.Index(id, laneID)]
	lane := record.Lane{
		Counters:  n.Counters(id, laneID, now),
		TxPackets: volume.TxPackets,
		RxPackets: volume.RxPackets,
		IdleFor:   n.Wire.IdleFor(id, laneID, now),
	}
	if mishaps := n.Wire.Mishaps(id, laneID); mishaps != nil {
		lane.DroppedBytes = mishaps.DroppedBytes
		if drops := record.Drops(mishaps.Drops); drops != (record.Drops{}) {
			lane.Drops = new(drops)
		}
	}
	if int(id) < n.Model.Graph.HostPorts() {
		return lane
	}
	occupancy := n.Switches.Occupancy(id, laneID)
	lane.PeakQueued = occupancy.PeakQueued
	lane.ThresholdAtPeak = occupancy.ThresholdAtPeak
	lane.PeakHeadroom = occupancy.PeakHeadroom
	lane.Headroom = occupancy.Headroom
	lane.WantedHeadroom = n.Switches.WantedHeadroom(id, laneID)
	return lane
}

func (n *Network) recordPauses(r *record.Run) {
	for _, d := range n.deadlocks {
		r.Deadlocks = append(r.Deadlocks, d.Deadlock)
	}
	for _, j := range n.jams {
		r.Jams = append(r.Jams, j.Jam)
	}
	slices.SortFunc(r.Jams, func(a, b record.Jam) int {
		return cmp.Or(cmp.Compare(a.Root, b.Root), cmp.Compare(a.First, b.First))
	})
}
