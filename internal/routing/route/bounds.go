package route

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/units"
)

// Bound is the best that any route between two hosts could be, whatever fails and however packets
// are spread. Each figure may come from a different path.
type Bound struct {
	First, Last  units.Rate // the fastest links of the sender and the receiver
	Capacity     units.Rate // a cut between them carries no more than this
	Delay        units.Time // one way, cables and switches
	InnerPerByte float64    // picoseconds to send a byte on each link between switches in turn
	Direct       bool       // they share a cable, so a path may have no switch
}

// Reach is what two hosts can expect of the fabric.
type Reach struct {
	Best Bound
	// Routed is like Best, but with the slowest figures among the paths that the routes use.
	Routed Bound
}

// Survey finds the bounds from one rack at a time.
type Survey struct {
	graph      *graph.Graph
	racks      racks
	neighbours [][]edge
	latency    []units.Time // by switch

	present   []uint32     // the switches of the present rack
	distances []distance   // by switch, from the present rack
	cuts      []units.Rate // cuts[d] is the thinnest cut within d links of it
	queue     []uint32
	queued    []bool
}

type edge struct {
	to      uint32
	delay   units.Time // with the far switch's latency
	perByte float64
	rate    units.Rate
}

// distance is how far a switch is.
type distance struct {
	links         int
	least, routed cost // over all paths, and the most over those of fewest links
}

type cost struct {
	delay   units.Time
	perByte float64
}

const unreached = math.MaxInt

// NewSurvey prepares to survey a fabric with every link up.
func NewSurvey(g *graph.Graph, latency func(graph.NodeID) units.Time) *Survey {
	s := &Survey{
		graph:     g,
		racks:     findRacks(g, NoneDown),
		distances: make([]distance, g.Switches()),
		queued:    make([]bool, g.Switches()),
	}
	for i := range g.Switches() {
		s.latency = append(s.latency, latency(graph.NodeID(g.Hosts+i)))
	}
	for _, neighbours := range switchNeighbours(g, NoneDown) {
		edges := make([]edge, len(neighbours))
		for i, n := range neighbours {
			port := &g.Ports[n.port]
			edges[i] = edge{
				to:      n.to,
				delay:   port.Delay + s.latency[n.to],
				perByte: 8 * float64(units.Second) / float64(port.Rate),
				rate:    port.Rate,
			}
		}
		s.neighbours = append(s.neighbours, edges)
	}
	return s
}

// Racks is the number of racks.
func (s *Survey) Racks() int { return len(s.racks.switches) }

// RackOf is the rack of a host.
func (s *Survey) RackOf(host graph.NodeID) int { return int(s.racks.of[host]) }

// From moves the survey to a rack, and reports whether that is a twin of the last: its one switch has the same links to
// the same switches, as all the leaves of a pod have. The two then only change places.
func (s *Survey) From(rack int) (isTwin bool) {
	last := s.present
	now := s.racks.switches[rack]
	s.present = now
	isTwin = len(last) == 1 && len(now) == 1 && s.latency[last[0]] == s.latency[now[0]] &&
		slices.Equal(s.neighbours[last[0]], s.neighbours[now[0]])
	if isTwin {
		s.distances[last[0]], s.distances[now[0]] = s.distances[now[0]], s.distances[last[0]]
	} else {
		s.search(rack)
	}
	return isTwin
}

// search corrects labels in breadth-first order, which on a regular fabric visits each switch once.
func (s *Survey) search(rack int) {
	for i := range s.distances {
		s.distances[i] = distance{links: unreached, least: cost{units.Never, math.Inf(1)}}
	}
	s.queue = s.queue[:0]
	s.cuts = append(s.cuts[:0], math.MaxInt64)
	for _, sw := range s.racks.switches[rack] {
		inside := cost{delay: s.latency[sw]}
		s.distances[sw] = distance{0, inside, inside}
		s.queued[sw] = true
		s.queue = append(s.queue, sw)
	}
	counted := make([]bool, len(s.distances))
	for head := 0; head != len(s.queue); head++ { // the queue grows meanwhile
		sw := s.queue[head]
		s.queued[sw] = false
		outward := s.relax(sw)
		level := s.distances[sw].links + 1
		if !counted[sw] {
			if level == len(s.cuts) {
				s.cuts = append(s.cuts, 0)
			}
			counted[sw] = true
			s.cuts[level] = min(s.cuts[level]+outward, math.MaxInt64/2) // so that the next sum cannot overflow
		}
	}
	for d := 1; d < len(s.cuts); d++ {
		s.cuts[d] = min(s.cuts[d], s.cuts[d-1])
	}
}

// relax improves a switch's neighbours, and returns the rate of its links that lead outward.
func (s *Survey) relax(sw uint32) (outward units.Rate) {
	here := s.distances[sw]
	for _, e := range s.neighbours[sw] {
		there := &s.distances[e.to]
		if there.links > here.links {
			there.links = min(there.links, here.links+1)
			there.routed = cost{
				max(there.routed.delay, here.routed.delay+e.delay),
				max(there.routed.perByte, here.routed.perByte+e.perByte),
			}
			outward += e.rate
		}
		via := cost{here.least.delay + e.delay, here.least.perByte + e.perByte}
		if via.delay < there.least.delay || via.perByte < there.least.perByte {
			there.least = cost{min(there.least.delay, via.delay), min(there.least.perByte, via.perByte)}
			if !s.queued[e.to] {
				s.queued[e.to] = true
				s.queue = append(s.queue, e.to)
			}
		}
	}
	return outward
}

// Between surveys the paths from a host of the present rack, and reports whether there is any.
func (s *Survey) Between(src, dst graph.NodeID) (Reach, bool) {
	g := s.graph
	best := Bound{First: g.FastestPort(src), Last: g.FastestPort(dst), Delay: units.Never, InnerPerByte: math.Inf(1)}
	routed := Bound{First: g.SlowestPort(src), Last: g.SlowestPort(dst)}
	shortest := units.Never
	longest := units.Time(0) // of the sender's cables
	for _, port := range g.PortsOf(src) {
		shortest = min(shortest, port.Delay)
		longest = max(longest, port.Delay)
	}
	const direct = -1 // as a number of links between switches
	fewest := unreached
	arriving := units.Rate(0)
	for _, port := range g.PortsOf(dst) {
		arriving += port.Rate
		d := distance{links: direct}
		if port.PeerNode != src {
			if g.IsHost(port.PeerNode) || s.distances[int(port.PeerNode)-g.Hosts].links == unreached {
				continue
			}
			d = s.distances[int(port.PeerNode)-g.Hosts]
			d.least.delay += shortest
			d.routed.delay += longest
		}
		best.Delay = min(best.Delay, d.least.delay+port.Delay)
		best.InnerPerByte = min(best.InnerPerByte, d.least.perByte)
		if d.links < fewest {
			fewest = d.links
			routed.Delay = 0
			routed.InnerPerByte = 0
		}
		if d.links == fewest {
			routed.Delay = max(routed.Delay, d.routed.delay+port.Delay)
			routed.InnerPerByte = max(routed.InnerPerByte, d.routed.perByte)
		}
	}
	if fewest == unreached {
		return Reach{}, false
	}
	best.Direct = fewest == direct
	best.Capacity = min(s.cuts[max(0, fewest)], arriving, g.NICRate(src))
	routed.Direct = best.Direct
	routed.Capacity = best.Capacity
	return Reach{best, routed}, true
}
