package network

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/stats"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// Tuning shapes how work is divided. It never changes a result.
type Tuning struct {
	// Window is how long the window must be before devices are no longer joined across their shortest links.
	Window units.Time
	// UnitPorts ends that joining sooner, if a unit would have more ports than this.
	UnitPorts int
	// Across links shorter than TinyWindow a unit may grow to LargeUnitPorts, if every thread still gets one. A unit
	// would otherwise have two or three events at each turn.
	TinyWindow     units.Time
	LargeUnitPorts int
	// Siblings is how many hosts of a rack share a unit, since one alone has too few events in a
	// window to pay for its turn.
	Siblings int
	// ChunkPorts is about how many ports a thread claims at a time.
	ChunkPorts int
	// Thick is how many events make a window worth sharing among threads.
	Thick int
	// Cold is how many events in a window are likely to push the devices out of the cache.
	Cold int
}

// DefaultTuning was found by measurement on the benchmark cases.
var DefaultTuning = Tuning{
	Window:         500 * units.Nanosecond,
	UnitPorts:      256,
	TinyWindow:     100 * units.Nanosecond,
	LargeUnitPorts: 2048,
	Siblings:       8,
	ChunkPorts:     64,
	Thick:          400,
	Cold:           1000,
}

// shortestWindow is the least lookahead worth having. Shorter links always lie inside a unit.
const shortestWindow = units.Nanosecond

// layout is the division of a fabric into units.
type layout struct {
	unitOf  []engine.Unit    // by node
	nodesOf [][]graph.NodeID // by unit
	engine.Config
}

// groups is a disjoint-set forest of devices that counts their ports.
type groups struct {
	parent []graph.NodeID
	ports  []int
}

func (g groups) find(node graph.NodeID) graph.NodeID {
	for g.parent[node] != node {
		g.parent[node] = g.parent[g.parent[node]]
		node = g.parent[node]
	}
	return node
}

// join returns the number of ports in the joined group.
func (g groups) join(a, b graph.NodeID) int {
	root := min(g.find(a), g.find(b))
	other := max(g.find(a), g.find(b))
	if root != other {
		g.parent[other] = root
		g.ports[root] += g.ports[other]
	}
	return g.ports[root]
}

func partition(m *model.Model, tuning Tuning, threads int) layout {
	g := m.Graph
	joined := groups{make([]graph.NodeID, len(g.Nodes)), make([]int, len(g.Nodes))}
	for i, node := range g.Nodes {
		joined.parent[i] = graph.NodeID(i)
		joined.ports[i] = int(node.EndPort - node.FirstPort)
	}
	joinTriggered(m, joined)
	joinServers(m, joined)
	var l layout
	l.Window = joinShortLinks(m, joined, tuning, threads)
	l.Reach = typicalReach(m)
	l.Thick = tuning.Thick
	l.Cold = max(tuning.Cold, len(g.Ports)/4)
	joinSiblings(g, joined, tuning.Siblings)
	l.number(g, joined, tuning.ChunkPorts)
	return l
}

// joinTriggered puts all hosts of a trigger in one unit, because it acts with no delay.
func joinTriggered(m *model.Model, joined groups) {
	anchors := map[traffic.TriggerID]graph.NodeID{}
	tie := func(trigger traffic.TriggerID, host graph.NodeID) {
		if anchor, ok := anchors[trigger]; ok {
			joined.join(anchor, host)
		} else if trigger != 0 {
			anchors[trigger] = host
		}
	}
	for i := 0; i < len(m.Traffic.Flows) && len(m.Traffic.Triggers) > 0; i++ {
		requester := m.Traffic.Requester(traffic.FlowID(i))
		d := m.Traffic.Dependencies(traffic.FlowID(i))
		tie(d.After, requester)
		tie(d.OnSent, requester)
		tie(d.OnReceived, m.Traffic.Flows[i].Dst)
	}
}

// joinServers puts the NICs of a server with a rank in one unit, so that NVLink's delay sets no window.
func joinServers(m *model.Model, joined groups) {
	servers := &m.Graph.Servers
	for _, j := range m.Traffic.Jobs {
		for _, gpu := range j.GPUs {
			first := graph.NodeID(servers.Of(gpu) * servers.NICs)
			for nic := range graph.NodeID(servers.NICs) {
				joined.join(first, first+nic)
			}
		}
	}
}

func joinSiblings(g *graph.Graph, joined groups, most int) {
	var rack graph.NodeID
	var size int
	for host, node := range g.Nodes[:g.Hosts] {
		if node.FirstPort == node.EndPort {
			size = most
			continue
		}
		above := g.Ports[node.FirstPort].PeerNode
		if above == rack && size < most && host > 0 {
			joined.join(graph.NodeID(host-1), graph.NodeID(host))
			size++
		} else {
			rack = above
			size = 1
		}
	}
}

// joinShortLinks returns the window: the least lookahead of the links that it leaves between units.
func joinShortLinks(m *model.Model, joined groups, tuning Tuning, threads int) units.Time {
	type link struct {
		port      *graph.Port
		lookahead units.Time
	}
	var short []link
	window := engine.MaxWindow
	for i := range m.Graph.Ports {
		port := &m.Graph.Ports[i]
		lookahead := wire.Lookahead(m, port)
		if lookahead < max(tuning.Window, shortestWindow) {
			short = append(short, link{port, lookahead})
		} else {
			window = min(window, lookahead)
		}
	}
	slices.SortStableFunc(short, func(a, b link) int { return cmp.Compare(a.lookahead, b.lookahead) })

	// Find on a copy the first link that makes a unit too large. Joining links that are no
	// shorter than that one would not lengthen the window.
	trial := groups{slices.Clone(joined.parent), slices.Clone(joined.ports)}
	for _, l := range short {
		apart := trial.find(l.port.Node) != trial.find(l.port.PeerNode)
		ports := trial.join(l.port.Node, l.port.PeerNode)
		most := tuning.UnitPorts
		if l.lookahead < tuning.TinyWindow {
			most = max(most, min(tuning.LargeUnitPorts, len(m.Graph.Ports)/max(1, threads)))
		}
		if ports > most && apart && l.lookahead >= shortestWindow {
			window = l.lookahead
			break
		}
	}
	for _, l := range short {
		if l.lookahead < window {
			joined.join(l.port.Node, l.port.PeerNode)
		}
	}
	return window
}

// typicalReach is how far ahead nine links in ten post the arrival of a full frame, or hosts the passing of their
// TCP stack, or jobs their chunks on NVLink, or a large one the notices that cross the whole fabric at once.
func typicalReach(m *model.Model) units.Time {
	reach := make([]units.Time, len(m.Graph.Ports))
	for i, port := range m.Graph.Ports {
		reach[i] = port.Delay + *m.Profile(port.PeerNode).Switch.Latency + port.Rate.TimeFor(m.LargestFrame())
	}
	slices.Sort(reach)
	typical := stats.Percentile(reach, 90)
	if m.HasManyJobFlows() {
		const linksAcross = 6
		typical *= linksAcross
	}
	if len(m.Traffic.Jobs) > 0 {
		typical = max(typical, jobs.CourierReach(m))
	}
	if slices.ContainsFunc(m.Scenario.Workload, func(item workload.Item) bool { return item.Transport == "tcp" }) {
		return max(typical, *m.Scenario.TCP.StackDelay)
	}
	return typical
}

// number gives out the units in an order that keeps neighbours near each other, so that each
// thread's share is a slice through all tiers: some racks, and the switches above them.
func (l *layout) number(g *graph.Graph, joined groups, chunkPorts int) {
	position := positionsInTier(g)
	order := make([]graph.NodeID, len(g.Nodes))
	for i := range order {
		order[i] = graph.NodeID(i)
	}
	slices.SortStableFunc(order, func(a, b graph.NodeID) int { return cmp.Compare(position[a], position[b]) })

	// Large fabrics get larger chunks: what matters is that there are enough to balance.
	const enoughChunks = 128
	chunkPorts = max(chunkPorts, len(g.Ports)/enoughChunks)
	l.unitOf = make([]engine.Unit, len(g.Nodes))
	l.Chunks = []engine.Unit{0}
	var next engine.Unit
	var ports int
	for _, node := range order {
		if joined.find(node) != node {
			continue
		}
		if next-l.Chunks[len(l.Chunks)-1] == engine.ChunkSize || ports >= chunkPorts {
			l.Chunks = append(l.Chunks, next)
			ports = 0
		}
		l.unitOf[node] = next
		next++
		ports += joined.ports[node]
	}
	l.Chunks = append(l.Chunks, next)
	l.nodesOf = make([][]graph.NodeID, next)
	for _, node := range order {
		unit := l.unitOf[joined.find(node)]
		l.unitOf[node] = unit
		l.nodesOf[unit] = append(l.nodesOf[unit], node)
	}
}

// positionsInTier places each node from 0 to 1 among those as far from a host as it is.
func positionsInTier(g *graph.Graph) []float64 {
	position := make([]float64, len(g.Nodes))
	seen := make([]bool, len(g.Nodes))
	var tier []graph.NodeID
	for host := range graph.NodeID(g.Hosts) {
		tier = append(tier, host)
		seen[host] = true
	}
	for len(tier) > 0 {
		var above []graph.NodeID
		for i, node := range tier {
			position[node] = (float64(i) + 0.5) / float64(len(tier))
			for _, port := range g.PortsOf(node) {
				if !seen[port.PeerNode] {
					above = append(above, port.PeerNode)
					seen[port.PeerNode] = true
				}
			}
		}
		tier = above
	}
	return position
}
