// Package route computes shortest-path forwarding tables, and bounds on what any path can do.
package route

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/unchecked"
)

// Tables give every switch its next hops toward each rack. A rack is the hosts that hang off the
// same switches. Equal groups of next hops, and equal rows of groups, are stored once.
type Tables struct {
	graph        *graph.Graph
	isDown       func(graph.PortID) bool
	racks        racks
	destinations []destination // by host
	rows         []Row         // by switch
	groups       []group
	hops         []uint16
}

// Row is one switch's group for each rack. Its own rack is kept apart, so that all the rack
// switches of a regular fabric can share one list.
type Row struct {
	groups []groupID
	own    uint32 // or noRack
}

const noRack = math.MaxUint32

func (r *Row) toward(rack uint32) groupID {
	// A branch here would be a toss-up in a rack's switch, and the compiler makes one of an if.
	isOwn := groupID((uint64(rack^r.own) - 1) >> 32) // all ones, or zero
	return r.groups[rack]&^isOwn | attached&isOwn
}

type groupID uint32

// The groups that every table has.
const (
	noRoute groupID = iota
	attached
)

// A group is a run of hops.
type group struct {
	first, count uint32
	lastHopMask  uint32 // all ones in the group attached
}

// AskAgain is the hop toward a host that has no route, or several links to this switch's rack.
// NextHops has the answer.
const AskAgain = limit.Ports

// firstHops begins the hops of every table with each port number and then AskAgain. The group
// attached starts at the first of these, and a destination's lastHop is an offset into them.
func firstHops() (hops []uint16, groups []group) {
	for port := range uint16(AskAgain + 1) {
		hops = append(hops, port)
	}
	return hops, []group{noRoute: {AskAgain, 1, 0}, attached: {0, 1, math.MaxUint32}}
}

type destination struct{ rack, lastHop uint32 }

// Row returns the table of a switch.
func (t *Tables) Row(node graph.NodeID) *Row { return &t.rows[int(node)-t.graph.Hosts] }

// Choices returns the positions of a switch's next hops toward a host, without a branch.
func (t *Tables) Choices(row *Row, dst graph.NodeID) (first, count uint32) {
	d := t.destinations[dst]
	g := t.groups[row.toward(d.rack)]
	offset := d.lastHop & g.lastHopMask // the host's own port if it is attached, and else zero
	return g.first + offset, g.count
}

// Hops is the group that Choices found. It must not be changed.
func (t *Tables) Hops(first, count uint32) []uint16 { return t.hops[first : first+count : first+count] }

func (t *Tables) hopsOf(id groupID) []uint16 { return t.Hops(t.groups[id].first, t.groups[id].count) }

// Hop is the next hop at a position, as an offset from the switch's first port, or AskAgain.
func (t *Tables) Hop(position uint32) uint16 { return *unchecked.At(t.hops, position) }

// Toward is NextHops without a copy where a switch's table has the answer, which must then not be changed. Otherwise it
// uses the scratch list.
func (t *Tables) Toward(node, dst graph.NodeID, scratch *[]uint16) []uint16 {
	if hops := t.listedHops(node, dst); hops != nil {
		return hops
	}
	*scratch = t.NextHops((*scratch)[:0], node, dst)
	return *scratch
}

// listedHops is nil for a host, and where a switch's table says to ask again.
func (t *Tables) listedHops(node, dst graph.NodeID) []uint16 {
	if t.graph.IsHost(node) {
		return nil
	}
	first, count := t.Choices(t.Row(node), dst)
	if t.hops[first] == AskAgain {
		return nil
	}
	return t.Hops(first, count)
}

// NextHops appends the ports of any node that lie on a shortest path to a host, as offsets from
// its first port.
func (t *Tables) NextHops(hops []uint16, node, dst graph.NodeID) []uint16 {
	if listed := t.listedHops(node, dst); listed != nil {
		return append(hops, listed...)
	}
	g := t.graph
	first := g.Nodes[node].FirstPort
	start := len(hops)
	for id, port := range g.PortsOf(dst) {
		if port.PeerNode == node && !t.isDown(id) {
			hops = append(hops, uint16(port.Peer-first))
		}
	}
	if len(hops) > start || !g.IsHost(node) {
		return hops
	}
	best := len(g.Nodes)
	for id, port := range g.PortsOf(node) {
		if t.isDown(id) || g.IsHost(port.PeerNode) {
			continue
		}
		distance, ok := t.linksToRack(port.PeerNode, t.destinations[dst].rack)
		switch {
		case ok && distance < best:
			best = distance
			hops = append(hops[:start], uint16(id-first))
		case ok && distance == best:
			hops = append(hops, uint16(id-first))
		}
	}
	slices.SortStableFunc(hops[start:],
		func(a, b uint16) int { return byNeighbour(g, first+graph.PortID(a), first+graph.PortID(b)) })
	return hops
}

// linksToRack counts the links from a switch to a rack, if it has a route there.
func (t *Tables) linksToRack(node graph.NodeID, rack uint32) (links int, ok bool) {
	for ; ; links++ {
		id := t.Row(node).toward(rack)
		if id <= attached {
			return links, id == attached
		}
		node = t.graph.Ports[t.graph.PortAt(node, t.hops[t.groups[id].first])].PeerNode
	}
}

// Walk visits the ports along the path that always takes the first next hop, and reports whether
// there is one.
func (t *Tables) Walk(src, dst graph.NodeID, visit func(*graph.Port)) bool {
	for node := src; node != dst; {
		hop, ok := t.firstHop(node, dst)
		if !ok {
			return false
		}
		port := &t.graph.Ports[t.graph.PortAt(node, hop)]
		visit(port)
		node = port.PeerNode
	}
	return true
}

// firstHop is the first of NextHops, without copying a switch's others.
func (t *Tables) firstHop(node, dst graph.NodeID) (hop uint16, ok bool) {
	if listed := t.listedHops(node, dst); listed != nil {
		return listed[0], true
	}
	var space [16]uint16
	if hops := t.NextHops(space[:0], node, dst); len(hops) > 0 {
		return hops[0], true
	}
	return 0, false
}
