package model

import (
	"slices"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// Path is what an empty fabric offers a pair of hosts.
type Path struct {
	route.Bound
	BaseRTT units.Time // on the slowest path that the routes use
}

func (p *Path) bdp() units.Bytes { return p.Capacity.BytesIn(p.BaseRTT) }

// Capacity is the most that a flow could get, over all its paths together.
func (m *Model) Capacity(id traffic.FlowID) units.Rate { return m.paths[m.pathOf[id]].Capacity }

// ControlledFlow is the part of DescribeFlow that is about sizes and round trips.
func (m *Model) ControlledFlow(id traffic.FlowID) cc.Flow {
	path := &m.paths[m.pathOf[id]]
	nic := &m.Profile(m.Traffic.Flows[id].Src).NIC
	coalesced := units.Bytes(nic.AckEvery-1) * nic.MTU
	return cc.Flow{
		MTU:     m.MTU(id),
		BaseRTT: path.BaseRTT,
		BDP:     path.bdp() + coalesced,
		MaxRTT:  m.maxRTT,
		MaxBDP:  m.maxBDP + coalesced,
	}
}

// surveyPaths finds the path of each flow, and the longest of the fabric.
func (m *Model) surveyPaths() error {
	survey := route.NewSurvey(m.Graph, func(node graph.NodeID) units.Time { return *m.Profile(node).Switch.Latency })
	flowsFrom := make([][]traffic.FlowID, survey.Racks())
	for id, flow := range m.Traffic.Flows {
		rack := survey.RackOf(flow.Src)
		flowsFrom[rack] = append(flowsFrom[rack], traffic.FlowID(id))
	}
	typical := m.typicalHosts(survey)
	everyTypical := slices.Concat(typical...)
	known := map[Path]uint32{}
	var position uint32
	m.pathOf = make([]uint32, len(m.Traffic.Flows))
	for rack, flows := range flowsFrom {
		isTwin := survey.From(rack)
		for _, id := range flows {
			flow := &m.Traffic.Flows[id]
			path, ok := m.pathBetween(survey, flow.Src, flow.Dst)
			if !ok {
				return m.noPath(id)
			}
			if m.maxRTT == 0 { // in a single rack, findLongest has no pair
				m.farthest = [2]graph.NodeID{flow.Src, flow.Dst}
			}
			if m.Graph.Planes > 0 && !m.Sprays(id) {
				path.Capacity = min(path.Capacity, m.Graph.FastestPort(flow.Src))
			}
			if len(m.paths) == 0 || m.paths[position] != path { // most are like the last, and hashing one is slow
				position = m.notePath(known, path)
			}
			m.pathOf[id] = position
		}
		if isTwin && slices.EqualFunc(typical[rack], typical[rack-1], m.areCabledAlike) {
			continue
		}
		for _, src := range typical[rack] {
			m.findLongest(survey, src, everyTypical)
		}
	}
	for i := range m.paths {
		m.noteLongest(&m.paths[i])
	}
	return nil
}

// notePath gives its position in paths.
func (m *Model) notePath(known map[Path]uint32, path Path) uint32 {
	if _, isKnown := known[path]; !isKnown {
		known[path] = uint32(len(m.paths))
		m.paths = append(m.paths, path)
	}
	return known[path]
}

func (m *Model) areCabledAlike(a, b graph.NodeID) bool {
	portsOf := func(host graph.NodeID) []graph.Port {
		return m.Graph.Ports[m.Graph.Nodes[host].FirstPort:m.Graph.Nodes[host].EndPort]
	}
	isAlike := func(p, q graph.Port) bool {
		return KindOf(&p) == KindOf(&q) && !m.Graph.IsHost(q.PeerNode) && !m.Graph.IsHost(p.PeerNode)
	}
	return m.ProfileID(a) == m.ProfileID(b) && slices.EqualFunc(portsOf(a), portsOf(b), isAlike)
}

func (m *Model) noteLongest(path *Path) {
	m.maxRTT = max(m.maxRTT, path.BaseRTT)
	m.maxBDP = max(m.maxBDP, path.bdp())
}

// typicalHosts keeps, for each rack, one host of each rate: the one with the longest cable.
func (m *Model) typicalHosts(survey *route.Survey) [][]graph.NodeID {
	g := m.Graph
	typical := make([][]graph.NodeID, survey.Racks())
	cable := func(host graph.NodeID) *graph.Port { return &g.Ports[g.Nodes[host].FirstPort] }
	for host := range graph.NodeID(g.Hosts) {
		if g.FastestPort(host) == 0 {
			continue
		}
		rack := &typical[survey.RackOf(host)]
		i := slices.IndexFunc(*rack, func(other graph.NodeID) bool { return cable(other).Rate == cable(host).Rate })
		switch {
		case i < 0:
			*rack = append(*rack, host)
		case cable(host).Delay > cable((*rack)[i]).Delay:
			(*rack)[i] = host
		}
	}
	return typical
}

func (m *Model) findLongest(survey *route.Survey, src graph.NodeID, others []graph.NodeID) {
	var previous route.Reach
	for _, dst := range others {
		reach, _ := survey.Between(src, dst)
		if reach == previous || dst == src {
			continue // most racks are alike
		}
		if path, ok := m.pathBetween(survey, src, dst); ok {
			previous = reach
			if path.BaseRTT > m.maxRTT {
				m.farthest = [2]graph.NodeID{src, dst}
			}
			m.noteLongest(&path)
		}
	}
}

func (m *Model) pathBetween(survey *route.Survey, src, dst graph.NodeID) (Path, bool) {
	if src == dst { // a broadcast or a multicast
		return Path{BaseRTT: units.Nanosecond}, true
	}
	if m.Scenario.Model.Ideal == "hpcc" {
		return m.hpccPath(src, dst)
	}
	reach, ok := survey.Between(src, dst)
	if !ok {
		return Path{}, false
	}
	data := &m.Profile(src).Framing
	ack := &m.Profile(dst).Framing
	transit := transit{Bound: &reach.Routed}
	full := data.Data(data.MTU, transport.WriteMiddle) + data.Gap
	return Path{reach.Best, transit.alone(full) + transit.alone(ack.Ack+ack.Gap)}, true
}

// hpccPath follows one shortest path, and counts a payload one way and nothing back.
func (m *Model) hpccPath(src, dst graph.NodeID) (path Path, ok bool) {
	payload := m.Profile(src).NIC.MTU
	ok = m.Routes.Walk(src, dst, func(port *graph.Port) {
		path.BaseRTT += 2*port.Delay + port.Rate.TimeFor(payload).Truncate(units.Nanosecond)
		if path.Capacity == 0 || port.Rate < path.Capacity {
			path.Capacity = port.Rate
		}
	})
	path.BaseRTT = max(path.BaseRTT, units.Nanosecond)
	return path, ok
}

func (m *Model) noPath(id traffic.FlowID) error {
	flow := &m.Traffic.Flows[id]
	hint := ""
	rails := m.Scenario.Topology.RailOptimised
	if servers := &m.Graph.Servers; rails != nil && servers.Rail(flow.Src) != servers.Rail(flow.Dst) {
		hint = ": they are on other rails, which only spines join"
		if rails.RailOnly {
			hint = ": they are on other rails, which rail_only keeps apart"
		}
		if m.Traffic.Style(id).OfJob {
			hint += "; a job changes rails over NVLink if it has pxn, and a GPU on each rail"
		}
	}
	return problem.Key(m.Traffic.Key(id), "no path leads from %s to %s%s",
		m.Graph.Nodes[flow.Src].Name, m.Graph.Nodes[flow.Dst].Name, hint)
}
