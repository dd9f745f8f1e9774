package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// flowsFollowed is how many of a transfer's queue pairs are followed through the fabric, where each may reach
// thousands of links. A transfer waits for its slowest, so those that were at work for longest are taken.
const flowsFollowed = 128

// CriticalLink is a link that held up some transfers of a critical path: it was among the busiest that they crossed, or
// it lost their packets.
type CriticalLink struct {
	Port graph.PortID // that sends
	Time units.Time   // that those transfers have of the path
	// IsLossy says that it failed or lost packets, and that recovery took those transfers longer than sending.
	IsLossy bool
}

// CriticalLinks lists those of a job, with the most time first.
func (e *Explainer) CriticalLinks(j *record.Job) (links []CriticalLink) {
	if known, ok := e.criticalLinks[j.Job]; ok {
		return known
	}
	times := map[graph.PortID]units.Time{}
	isLossy := map[graph.PortID]bool{}
	for _, transfer := range j.Steps.Path.Transfers {
		flows := e.slowestFlows(j, transfer)
		ports := e.lossyPorts(flows)
		for _, port := range ports {
			isLossy[port] = true
		}
		if len(ports) == 0 {
			ports = e.busiestOf(e.portsCrossed(flows))
		}
		for _, port := range ports {
			times[port] += transfer.Time
		}
	}
	for _, port := range slices.SortedFunc(maps.Keys(times), func(a, b graph.PortID) int {
		byLoad := cmp.Compare(e.Utilisation(b), e.Utilisation(a))
		return cmp.Or(cmp.Compare(times[b], times[a]), byLoad, cmp.Compare(a, b))
	}) {
		links = append(links, CriticalLink{port, times[port], isLossy[port]})
	}
	e.criticalLinks[j.Job] = links
	return links
}

func (e *Explainer) busiestOf(ports []graph.PortID) []graph.PortID {
	var busiest float64
	for _, port := range ports {
		busiest = max(busiest, e.Utilisation(port))
	}
	return slices.DeleteFunc(ports, func(port graph.PortID) bool { return e.Utilisation(port) <= nearlyFull*busiest })
}

// lossyPorts lists where some flows last lost packets, if they spent longer recovering than sending. The fast engine
// does not know whose packets a link lost, so there it is the links that failed while in use.
func (e *Explainer) lossyPorts(flows []traffic.FlowID) []graph.PortID {
	if spent := e.timeSpentBy(flows); spent.Retransmitting <= spent.Sending {
		return nil
	}
	if e.Model.Scenario.Engine == scenario.EngineFast {
		return worstFirst(e.failedInUse())
	}
	losses := portCounts{}
	for _, id := range flows {
		if link, isHit := e.deadLinkOf(id); isHit {
			losses[link]++
		} else if loss, isLost := e.Losses[id]; isLost {
			losses[loss.Port]++
		}
	}
	return worstFirst(losses)
}

// slowestFlows has the queue pairs of a transfer that were at work for longest.
func (e *Explainer) slowestFlows(j *record.Job, transfer record.Transfer) (flows []traffic.FlowID) {
	slowerFirst := func(a, b traffic.FlowID) int {
		return cmp.Or(cmp.Compare(e.JobFlows[b].Busy, e.JobFlows[a].Busy), cmp.Compare(a, b))
	}
	for _, id := range transfer.Connections {
		c := &j.Connections[id]
		for pair := range uint32(c.QueuePairs) {
			flow := traffic.FlowID(c.FirstFlow + pair)
			if place, isListed := slices.BinarySearchFunc(flows, flow, slowerFirst); !isListed && place < flowsFollowed {
				flows = slices.Insert(flows, place, flow)
				flows = flows[:min(len(flows), flowsFollowed)]
			}
		}
	}
	return flows
}

// portsCrossed lists those by which the data of some flows of a job may leave, by the routes as they are at the end.
func (e *Explainer) portsCrossed(flows []traffic.FlowID) []graph.PortID {
	m := e.Model
	crossed := map[graph.PortID]bool{}
	for _, id := range flows {
		first := e.Flows[id].Port
		if m.Sprays(id) {
			first = m.Graph.Nodes[m.Traffic.Flows[id].Src].FirstPort
		}
		reached := map[graph.NodeID]bool{m.Traffic.Flows[id].Dst: true}
		var pending []graph.PortID
		for plane := range graph.PortID(m.PlanesOf(id)) {
			pending = append(pending, first+plane)
		}
		for i := 0; i < len(pending); i++ {
			crossed[pending[i]] = true
			if node := m.Graph.Ports[pending[i]].PeerNode; !reached[node] {
				reached[node] = true
				pending = e.appendNextPorts(pending, id, node)
			}
		}
	}
	return slices.Sorted(maps.Keys(crossed))
}

// appendNextPorts adds the one port that a switch gives a flow, or all that it may spread the flow over.
func (e *Explainer) appendNextPorts(ports []graph.PortID, id traffic.FlowID, node graph.NodeID) []graph.PortID {
	m := e.Model
	dst := m.Traffic.Flows[id].Dst
	switch {
	case m.Graph.IsHost(node):
	case e.hasCredits() && !m.Reorders():
		from := m.Graph.Ends[m.Graph.Nodes[node].FirstPort].Node
		next := ib.End{Node: from, Port: e.subnetTables().Next(from, m.Subnet.LID(id, dst))}
		for port := range m.Graph.PortsOf(node) {
			if m.Graph.Ends[port] == next {
				ports = append(ports, port)
			}
		}
	case !e.hasCredits() && m.OnlyHashes(node) && !m.Traffic.Style(id).UET: // whose packets each hash anew
		for hop := range m.Hasher.Path(e.Routes, node, m.Tuple(id)) {
			return append(ports, hop.Port)
		}
	default:
		for _, hop := range cmp.Or(e.Routes, m.Routes).NextHops(nil, node, dst) {
			ports = append(ports, m.Graph.PortAt(node, hop))
		}
	}
	return ports
}
