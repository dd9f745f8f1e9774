package route

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
)

// Traffic is how the bytes of one sink pass through the nodes on their way.
type Traffic struct {
	to          graph.NodeID
	firstSwitch graph.NodeID
	switches    []passing
	hosts       map[graph.NodeID]passing // the sources with several links
}

// passing is zero off the paths.
type passing struct {
	bytes    float64
	links    int32 // that are left to go
	isSource bool
}

func (t *Traffic) at(node graph.NodeID) passing {
	if node >= t.firstSwitch {
		return t.switches[node-t.firstSwitch]
	}
	return t.hosts[node]
}

func (t *Traffic) set(node graph.NodeID, p passing) {
	if node >= t.firstSwitch {
		t.switches[node-t.firstSwitch] = p
	} else {
		t.hosts[node] = p
	}
}

// Traffic spreads a sink's bytes over the tables, which must have no refinement, and a path from every source.
func (s *Spreader) Traffic(t *Tables, to *Sink) *Traffic {
	g := s.graph
	traffic := &Traffic{to.Host, graph.NodeID(g.Hosts), make([]passing, g.Switches()), map[graph.NodeID]passing{}}
	s.Spread(t, to, func(graph.PortID, float64) {})
	for _, at := range s.stops {
		next := g.Ports[g.PortAt(at.node, s.hops[at.first])].PeerNode
		traffic.set(at.node, passing{bytes: at.bytes, links: 1 + traffic.at(next).links})
	}
	for _, from := range to.Sources {
		p := traffic.at(s.entryOf(from.Host))
		p.isSource = true
		traffic.set(s.entryOf(from.Host), p)
	}
	return traffic
}

// A Detourer finds what failed links change in some Traffic, without new tables. As long as every source keeps one of
// its shortest paths, the new routes are the old ones less those that lead only to a failed link. It serves one thread.
type Detourer struct {
	graph    *graph.Graph
	tables   *Tables
	failed   []graph.PortID
	isFailed []bool         // by port
	peers    []graph.NodeID // likewise, and far smaller than the graph's ports

	// By node, for one Traffic.
	gain             []float64
	isQueued         []bool
	hasLost, isStuck []bool           // some of its next hops, and all
	queued           [][]graph.NodeID // by the links that are left to go
	stuck            []graph.NodeID
	scratch          []uint16
}

// NewDetourer makes one for some tables without any refinement.
func NewDetourer(t *Tables) *Detourer {
	nodes := len(t.graph.Nodes)
	d := &Detourer{
		graph: t.graph, tables: t, isFailed: make([]bool, len(t.graph.Ports)),
		gain: make([]float64, nodes), isQueued: make([]bool, nodes), isStuck: make([]bool, nodes), hasLost: make([]bool, nodes),
	}
	for _, port := range t.graph.Ports {
		d.peers = append(d.peers, port.PeerNode)
	}
	return d
}

// Fail takes one end of each link that fails, in place of those that did before.
func (d *Detourer) Fail(links []graph.PortID) {
	for _, id := range d.failed {
		d.isFailed[id] = false
	}
	d.failed = d.failed[:0]
	for _, id := range links {
		d.failed = append(d.failed, id, d.graph.Ports[id].Peer)
		d.isFailed[id] = true
		d.isFailed[d.graph.Ports[id].Peer] = true
	}
}

// Detour visits the links whose bytes change, as Spread would count them. It visits none, and returns false, if some
// source has lost all its shortest paths.
func (d *Detourer) Detour(t *Traffic, visit func(id graph.PortID, change float64)) (ok bool) {
	for _, id := range d.failed {
		d.examine(t, d.graph.Ports[id].Node)
	}
	ok = !slices.ContainsFunc(d.stuck, func(node graph.NodeID) bool { return t.at(node).isSource })
	for links := len(d.queued) - 1; links >= 0; links-- {
		for _, node := range d.queued[links] {
			if ok {
				d.passOn(t, node, visit)
			}
			d.isQueued[node] = false
			d.hasLost[node] = false
			d.gain[node] = 0
		}
		d.queued[links] = d.queued[links][:0]
	}
	for _, node := range d.stuck {
		d.isStuck[node] = false
	}
	d.stuck = d.stuck[:0]
	return ok
}

// examine queues a node if it has lost a next hop. If it has lost all, so have those that send to it.
func (d *Detourer) examine(t *Traffic, node graph.NodeID) {
	at := t.at(node)
	if at.links == 0 || d.isStuck[node] {
		return
	}
	hops := d.tables.Toward(node, t.to, &d.scratch)
	left := d.usableHops(node, hops)
	if left < len(hops) {
		d.hasLost[node] = true
		d.queue(node, at.links)
	}
	if left > 0 {
		return
	}
	d.isStuck[node] = true
	d.stuck = append(d.stuck, node)
	for _, port := range d.graph.PortsOf(node) {
		if t.at(port.PeerNode).links > at.links {
			d.examine(t, port.PeerNode)
		}
	}
}

// usableHops counts those of its next hops that a node still has.
func (d *Detourer) usableHops(node graph.NodeID, hops []uint16) (left int) {
	first := d.graph.Nodes[node].FirstPort
	for _, hop := range hops {
		if d.isUsable(first + graph.PortID(hop)) {
			left++
		}
	}
	return left
}

func (d *Detourer) isUsable(id graph.PortID) bool {
	return !d.isFailed[id] && !d.isStuck[d.peers[id]]
}

func (d *Detourer) queue(node graph.NodeID, links int32) {
	if d.isQueued[node] {
		return
	}
	for int(links) >= len(d.queued) {
		d.queued = append(d.queued, nil)
	}
	d.isQueued[node] = true
	d.queued[links] = append(d.queued[links], node)
}

// passOn divides a node's bytes anew among its next hops.
func (d *Detourer) passOn(t *Traffic, node graph.NodeID, visit func(id graph.PortID, change float64)) {
	at := t.at(node)
	hops := d.tables.Toward(node, t.to, &d.scratch)
	left := len(hops)
	hasLost := d.hasLost[node]
	if hasLost {
		left = d.usableHops(node, hops)
	}
	before := at.bytes / float64(len(hops))
	after := (at.bytes + d.gain[node]) / float64(max(1, left))
	first := d.graph.Nodes[node].FirstPort
	for _, hop := range hops {
		id := first + graph.PortID(hop)
		change := after - before
		if hasLost && !d.isUsable(id) {
			change = -before
		}
		if next := d.peers[id]; next != t.to {
			d.gain[next] += change
			d.queue(next, at.links-1)
		} else if _, hasOneLink := d.graph.OnlyLink(t.to); hasOneLink {
			continue
		}
		visit(id, change)
	}
}
