package switching

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/sim/internal/balancing"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

func (s *Switches) enableBalancers(links *wire.Wire) {
	shared := &balancing.Fabric{Model: s.model, Wire: links, Hasher: &s.hasher}
	shared.Queued = func(id graph.PortID, pkt *packet.Packet) units.Bytes {
		return s.lanes[links.Index(id, wire.Lane(s.deviceOf(&links.Ports[id]).laneOf[pkt.Flags.Marking()]))].queued
	}
	s.balancers = make([]balancing.Balancer, len(s.devices))
	for i := range s.devices {
		node := s.firstNode + graph.NodeID(i)
		s.balancers[i] = shared.New(node)
		if sw := &s.devices[i]; s.balancers[i] != nil {
			sw.onlyMeters = !sw.unusual && s.model.Profile(node).Routing.Balance == model.CONGA
			sw.balances = true
			sw.unusual = true
		}
	}
}

// hopsToward is valid until the next call, and empty if the switch has no route.
func (s *Switches) hopsToward(node, dst graph.NodeID) []uint16 {
	return s.routes.Toward(node, dst, &s.hops)
}

// choose is the port by which a switch sends a packet on, if it has a route.
func (s *Switches) choose(node graph.NodeID, e *engine.Event) (id graph.PortID, ok bool) {
	if e.Hint != 0 {
		return graph.PortID(e.Hint), true
	}
	balancer := s.balancers[node-s.firstNode]
	if balancer == nil {
		return s.Hashed(node, &e.Packet)
	}
	hops := s.hopsToward(node, e.Packet.Address.Host())
	if len(hops) == 0 {
		return 0, false
	}
	return s.devices[node-s.firstNode].firstPort + graph.PortID(balancer.Choose(e, hops, &s.routes)), true
}

// Hashed is that port if the switch only hashes.
func (s *Switches) Hashed(node graph.NodeID, pkt *packet.Packet) (id graph.PortID, ok bool) {
	if s.subnet != nil {
		return s.byLID(node, pkt)
	}
	sw := &s.devices[node-s.firstNode]
	hops := s.hopsToward(node, pkt.Address.Host())
	if len(hops) == 0 {
		return 0, false
	}
	return sw.firstPort + graph.PortID(hops[s.hasher.Pick(sw.salt, pkt, uint32(len(hops)))]), true
}

// mustAwaitTail reports whether cutting through could run out of frame to send, on a faster link. A
// balancer chooses only once, so it waits if it might choose such a link.
func (s *Switches) mustAwaitTail(in *wire.Port, pkt *packet.Packet) bool {
	if s.balancers[in.Node-s.firstNode] == nil {
		id, ok := s.Hashed(in.Node, pkt)
		return ok && s.wire.Port(id).FasterThan(in)
	}
	ports := &s.model.Graph.Nodes[in.Node]
	return slices.ContainsFunc(s.wire.Ports[ports.FirstPort:ports.EndPort],
		func(out wire.Port) bool { return out.FasterThan(in) })
}

// Crosses reports whether a packet that leaves by a port would also leave by another, or might.
func (s *Switches) Crosses(from graph.PortID, pkt *packet.Packet, other graph.PortID) bool {
	g := s.model.Graph
	for from != other {
		next := g.Ports[from].PeerNode
		if g.IsHost(next) {
			return false
		}
		if s.balancers[next-s.firstNode] != nil || s.subnet != nil && pkt.Flags.Marking().IsAdaptive() {
			return s.mayCross(next, pkt.Address.Host(), other)
		}
		var routed bool
		from, routed = s.Hashed(next, pkt)
		if !routed {
			return false
		}
	}
	return true
}

// mayCross reports whether a port is on any route from a switch to a host.
func (s *Switches) mayCross(from, dst graph.NodeID, port graph.PortID) bool {
	g := s.model.Graph
	goal := s.model.Graph.Ports[port].Node
	if !slices.Contains(s.hopsToward(goal, dst), uint16(port-g.Nodes[goal].FirstPort)) {
		return false
	}
	seen := map[graph.NodeID]bool{from: true}
	for queue := []graph.NodeID{from}; len(queue) > 0 && !seen[goal]; queue = queue[1:] {
		for _, hop := range s.hopsToward(queue[0], dst) {
			if next := g.Ports[g.Nodes[queue[0]].FirstPort+graph.PortID(hop)].PeerNode; !seen[next] && !g.IsHost(next) {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return seen[goal]
}
