package route

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
)

// Sink is all the traffic that goes to one host.
type Sink struct {
	Host    graph.NodeID
	Sources []Source
}

// Source is what one host sends to a sink.
type Source struct {
	Host  graph.NodeID
	Bytes float64
}

// Spreader divides traffic evenly over the hops of every group, as spraying would. It serves one thread.
type Spreader struct {
	graph   *graph.Graph
	through []float64 // by node
	isSeen  []bool
	stops   []stop // each after all that it sends to
	hops    []uint16
}

type stop struct {
	node        graph.NodeID
	first, last int // of hops
	bytes       float64
}

// NewSpreader makes one for any tables of a graph.
func NewSpreader(g *graph.Graph) *Spreader {
	return &Spreader{graph: g, through: make([]float64, len(g.Nodes)), isSeen: make([]bool, len(g.Nodes))}
}

// Spread visits each link that carries some of a sink's bytes, but for hosts' only links, and reports whether
// all arrive.
func (s *Spreader) Spread(t *Tables, to *Sink, visit func(id graph.PortID, bytes float64)) (arrives bool) {
	g := s.graph
	s.stops = s.stops[:0]
	s.hops = s.hops[:0]
	arrives = true
	for _, from := range to.Sources {
		node := s.entryOf(from.Host)
		s.through[node] += from.Bytes
		s.explore(t, node, to.Host)
	}
	_, hasOneLink := g.OnlyLink(to.Host)
	for i, at := range slices.Backward(s.stops) {
		s.stops[i].bytes = s.through[at.node]
		bytes := s.through[at.node] / float64(max(1, at.last-at.first))
		first := g.Nodes[at.node].FirstPort
		for _, hop := range s.hops[at.first:at.last] {
			id := first + graph.PortID(hop)
			if next := g.Ports[id].PeerNode; next != to.Host {
				s.through[next] += bytes
			} else if hasOneLink {
				continue
			}
			visit(id, bytes)
		}
		s.through[at.node] = 0
		s.isSeen[at.node] = false
		arrives = arrives && at.last > at.first
	}
	return arrives
}

// entryOf is the first node with a choice in a host's traffic.
func (s *Spreader) entryOf(host graph.NodeID) graph.NodeID {
	if id, ok := s.graph.OnlyLink(host); ok {
		return s.graph.Ports[id].PeerNode
	}
	return host
}

func (s *Spreader) explore(t *Tables, node, dst graph.NodeID) {
	if node == dst || s.isSeen[node] {
		return
	}
	first := len(s.hops)
	s.hops = t.NextHops(s.hops, node, dst)
	s.isSeen[node] = true
	at := stop{node: node, first: first, last: len(s.hops)}
	for _, hop := range s.hops[at.first:at.last] {
		s.explore(t, s.graph.Ports[s.graph.PortAt(node, hop)].PeerNode, dst)
	}
	s.stops = append(s.stops, at)
}
