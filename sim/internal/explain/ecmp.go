package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

const (
	// A port with a collision was given at least this many times its share of the bytes.
	collisionExcess = 1.4
	// It was sending for at least this part of the time that its flows had something to send.
	collisionBusy = 0.5
	// One of its flows took at least this many times its ideal.
	collisionSlowdown = 1.3
	// The hash is called unfair if a fair one would give some port so many flows less often than this.
	unfairBelow = 1e-4
)

// hashed is what the hash gave a port, beside what an even split would have.
type hashed struct {
	flows            int
	fairFlows        float64
	bytes, fairBytes float64
	first, last      units.Time
	leastIdle        units.Time
	slowdown         float64
	hasChoice        bool
	sender           graph.PortID // of its first flow
	overloaded       bool         // its flows' NICs together are faster than it
	isBottleneck     bool         // for some flow, it had clearly more to do than the links of its two hosts
}

// choice is one that a hash made for a flow.
type choice struct {
	port, first graph.PortID // the chosen one, and the switch's first
	among       []uint16
	node        graph.NodeID
}

// followHashes visits each port at which a hash chose for a flow's data, by the routes as they are at the end.
func (e *Explainer) followHashes(id traffic.FlowID, from graph.PortID, visit func(choice)) {
	if e.hasCredits() || e.Model.SpraysByEntropy(id) { // InfiniBand forwards by table
		return
	}
	if e.Moves != nil && e.Moves[id] > 0 { // its source port no longer tells its path
		return
	}
	m := e.Model
	tuple := m.Tuple(id)
	for { // not by Hasher.Path, which allocates, since flows come by the million
		hop, ok := m.Hasher.Next(e.Routes, m.Graph.Ports[from].PeerNode, tuple, e.among)
		e.among = hop.Among
		if !ok || m.Graph.IsHost(hop.Node) || !m.OnlyHashes(hop.Node) {
			return
		}
		from = hop.Port
		if len(hop.Among) > 1 {
			visit(choice{
				port:  hop.Port,
				first: m.Graph.Nodes[hop.Node].FirstPort,
				among: hop.Among,
				node:  hop.Node,
			})
		}
	}
}

// firstPorts yields each flow that has sent data to one receiver, with every port that this left its sender by.
func (e *Explainer) firstPorts(yield func(traffic.FlowID, graph.PortID) bool) {
	m := e.Model
	for id := range e.FlowCount() {
		if e.Flows[id].Acked == 0 || m.Traffic.Style(id).Audience != traffic.Unicast {
			continue
		}
		src := m.Traffic.Flows[id].Src
		first := e.Flows[id].Port
		if m.Traffic.Requester(id) != src || m.Sprays(id) {
			first = m.Graph.Nodes[src].FirstPort
		}
		for plane := range graph.PortID(m.PlanesOf(id)) {
			if !yield(id, first+plane) {
				return
			}
		}
	}
}

func (e *Explainer) hashedPorts() []hashed {
	ports := make([]hashed, len(e.Model.Graph.Ports))
	for id, from := range e.firstPorts {
		outcome := e.Flows[id]
		end := e.EndOf(id)
		bytes := float64(outcome.Acked) / float64(e.Model.PlanesOf(id))
		took, ideal := e.Effort(id)
		atEnds := max(e.Utilisation(from), e.loadOfReceiver(id))
		e.followHashes(id, from, func(c choice) {
			share := 1 / float64(len(c.among))
			for _, hop := range c.among {
				p := &ports[c.first+graph.PortID(hop)]
				p.hasChoice = true
				p.fairFlows += share
				p.fairBytes += float64(share * bytes)
			}
			p := &ports[c.port]
			p.flows++
			if p.flows == 1 {
				p.first = units.Never
				p.leastIdle = units.Never
				p.sender = from
			}
			links := e.Model.Graph.Ports
			p.overloaded = p.overloaded || from != p.sender || links[from].Rate > links[c.port].Rate
			p.isBottleneck = p.isBottleneck || nearlyFull*e.Utilisation(c.port) > atEnds
			p.bytes += bytes
			p.first = min(p.first, outcome.Start)
			p.last = max(p.last, end)
			p.leastIdle = min(p.leastIdle, end-outcome.Start-took)
			p.slowdown = max(p.slowdown, float64(took)/float64(ideal))
		})
	}
	return ports
}

// loadOfReceiver is the utilisation of the busiest link into a flow's receiver.
func (e *Explainer) loadOfReceiver(id traffic.FlowID) (load float64) {
	m := e.Model
	for _, port := range m.Graph.PortsOf(m.Traffic.Flows[id].Dst) {
		load = max(load, e.Utilisation(port.Peer))
	}
	return load
}

// wasKeptBusy reports whether a port sent for much of the time that its flows had something to send.
func (e *Explainer) wasKeptBusy(id graph.PortID, p *hashed) bool {
	sending := e.Utilisation(id) * float64(e.Span())
	wanted := float64(p.last - p.first - p.leastIdle)
	return sending >= collisionBusy*wanted
}

// ecmpCollision is one finding for all the links that a hash overloaded while their equals had room.
func (e *Explainer) ecmpCollision() []finding.Finding {
	ports := e.hashedPorts()
	excess := map[graph.PortID]float64{}
	var choices, unfair float64
	for i := range ports {
		p := &ports[i]
		id := graph.PortID(i)
		if p.hasChoice {
			choices++
		}
		isCrowded := p.flows > 1 && p.overloaded && p.isBottleneck
		isHarmful := p.bytes >= collisionExcess*p.fairBytes && p.slowdown >= collisionSlowdown
		if isCrowded && isHarmful && e.wasKeptBusy(id, p) {
			excess[id] = p.bytes - p.fairBytes
			unfair = max(unfair, surprise(p.flows, p.fairFlows))
		}
	}
	if len(excess) == 0 {
		return nil
	}
	worst := worstFirst(excess)
	p := &ports[worst[0]]
	on := e.hashedTo(worst[0])
	flows := on.flows
	f := finding.Finding{
		Code:     finding.ECMPCollision,
		Severity: finding.Info,
		Where:    e.where(worst),
		Ports:    e.evidence(worst),
		Flows:    e.flowIDs(flows),
		AtNs:     p.first.Nanoseconds(),
		Message: fmt.Sprintf(
			"The ECMP hash gave this link %.1f times its share of the bytes, in %s. "+
				"The slowest took %.1f times as long over its messages as it would alone.",
			p.bytes/p.fairBytes, e.someFlows(flows), p.slowdown),
		Fix: "Spread the traffic over more queue pairs, or balance by packet: " +
			"routing.balance=adaptive with nic.out_of_order.",
	}
	cause, fix := on.flaw()
	if cause == "" && choices*math.Exp(-unfair) < unfairBelow {
		cause = "That is more uneven than chance would make it: " +
			"flows look alike to the hash, or switches repeat each other's choice."
		fix = "Give each switch its own routing.hash_seed. " + widenTheHash
	}
	if cause == "" {
		f.Message += " Any hash does that to a few large flows."
	} else {
		f.Severity = finding.Warning
		f.Message += " " + cause
		f.Fix = fix
	}
	return []finding.Finding{f}
}

const widenTheHash = "Cover what tells the flows apart in routing.hash_fields: " +
	"src-port, or dst-qp where source ports repeat."

// surprise is the negative logarithm of Chernoff's bound on a count that high, where some mean is expected.
func surprise(count int, mean float64) float64 {
	if float64(count) <= mean {
		return 0
	}
	return float64(float64(count)*math.Log(float64(count)/mean)) - float64(count) + mean
}

// hashedFlows is the flows that the hash gave one port.
type hashedFlows struct {
	flows    []traffic.FlowID
	digests  map[uint32]bool
	repeated int // flows that an earlier switch had hashed in the same way
}

func (e *Explainer) hashedTo(port graph.PortID) hashedFlows {
	on := hashedFlows{digests: map[uint32]bool{}}
	var earlier []graph.NodeID
	for id, from := range e.firstPorts {
		earlier = earlier[:0]
		e.followHashes(id, from, func(c choice) {
			if c.port == port {
				on.flows = append(on.flows, id)
				digestAt := func(node graph.NodeID) uint32 { return e.Model.Hasher.Digest(node, e.Model.Tuple(id)) }
				digest := digestAt(c.node)
				on.digests[digest] = true
				if slices.ContainsFunc(earlier, func(node graph.NodeID) bool { return digestAt(node) == digest }) {
					on.repeated++
				}
			}
			earlier = append(earlier, c.node)
		})
	}
	return on
}

// flaw names what is wrong with the hash for most of the flows. It needs no statistics, and so holds for a few
// flows too.
func (c *hashedFlows) flaw() (cause, fix string) {
	switch {
	case 2*c.repeated > len(c.flows):
		return "This switch hashes them as an earlier one did, so it repeats that choice.",
			"Give each switch its own routing.hash_seed, or leave that out."
	case 2*len(c.digests) <= len(c.flows):
		return "They look alike in the fields that are hashed.", widenTheHash
	}
	return "", ""
}
