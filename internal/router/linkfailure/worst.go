package linkfailure

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
)

// Failure is a job's cost if one more link fails.
type Failure struct {
	Link
	Cost
}

// SwitchFailure is a job's cost if a switch fails.
type SwitchFailure struct {
	Name string `json:"switch"` // as TakeDown reads it
	Cost
}

// ranking tries the links and switches that a job could use.
type ranking struct {
	*Fabric
	job       *job.Job
	demand    *demand
	tables    *route.Tables
	load      load
	healthy   Cost
	simulator *Simulator // nil to rank by the bounds

	traffic              []*route.Traffic // by sink; nil if the routes are weighted or pruned
	byLoad, fabricByLoad []graph.PortID   // all ports, and those between switches, the busiest first
}

// A candidate is a link or a switch that may fail.
type candidate struct {
	links []graph.PortID // one end of each; of a switch, its own
	Cost
}

// A trial stands for the candidates that a swap of twin switches turns into each other, which have the same bound.
type trial struct {
	candidates []*candidate
	sinks      []int32 // whose shortest paths cross the first; no other's routes can change
	bound      Cost

	isOfSwitches bool
}

// addWorst lists one of each set of parallel links.
func (r *ranking) addWorst(ctx context.Context, c *JobCost, count int) (err error) {
	r.prepareBounds()
	twins := r.twins()
	var links, switches []*candidate
	links, c.Links, err = r.worstOf(ctx, r.linkTrials(twins), count)
	if err != nil {
		return err
	}
	for _, link := range links {
		c.Worst = append(c.Worst, Failure{r.link(link.links[0]), link.Cost})
	}
	var trials []*trial
	trials, c.RackSwitches = r.switchTrials(twins)
	switches, c.Switches, err = r.worstOf(ctx, trials, count)
	for _, sw := range switches {
		c.WorstSwitches = append(c.WorstSwitches, SwitchFailure{r.name(r.Graph.Ports[sw.links[0]].Node), sw.Cost})
	}
	return err
}

// worstOf works out the bound of every trial that the job can notice, and then simulates those that may be worst.
func (r *ranking) worstOf(ctx context.Context, trials []*trial, count int) ([]*candidate, Coverage, error) {
	r.findSinks(trials)
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.sinks == nil })
	r.findBounds(ctx, trials)
	if ctx.Err() != nil {
		return nil, Coverage{}, context.Cause(ctx)
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return worstFirst(a.bound, b.bound) })
	var ranked []*candidate
	for _, t := range trials {
		for _, c := range t.candidates {
			c.Cost = t.bound
			ranked = append(ranked, c)
		}
	}
	usable := len(ranked)
	if r.simulator != nil {
		var err error
		if ranked, err = r.shortlist(ctx, trials, count); err != nil {
			return nil, Coverage{}, err
		}
		slices.SortStableFunc(ranked, func(a, b *candidate) int { return worstFirst(a.Cost, b.Cost) })
	}
	return ranked[:min(len(ranked), count)], Coverage{usable, len(ranked)}, nil
}

// worstFirst orders costs. Where the job's time is the same, a busier fabric is worse.
func worstFirst(a, b Cost) int {
	harm := func(c Cost) float64 {
		switch {
		case c.CutOff:
			return math.Inf(1)
		case c.NotDone != "":
			return math.MaxFloat64
		}
		return c.Ns
	}
	return cmp.Or(cmp.Compare(harm(b), harm(a)), cmp.Compare(b.FabricNs, a.FabricNs))
}

func (r *ranking) linkTrials(twins []graph.NodeID) (trials []*trial) {
	type kind struct {
		a, b graph.NodeID
		rate units.Rate
	}
	byKind := map[kind]*trial{}
	isListed := map[kind]bool{}
	for i, port := range r.Graph.Ports {
		id := graph.PortID(i)
		bundle := kind{port.Node, port.PeerNode, port.Rate}
		if id > port.Peer || r.down[id] || !r.isBetweenSwitches(id) || isListed[bundle] {
			continue
		}
		alike := kind{twins[port.Node], twins[port.PeerNode], port.Rate}
		isListed[bundle] = true
		if byKind[alike] == nil {
			byKind[alike] = &trial{}
			trials = append(trials, byKind[alike])
		}
		byKind[alike].candidates = append(byKind[alike].candidates, &candidate{links: []graph.PortID{id}})
	}
	return trials
}

// switchTrials only counts the switches that have the only link of one of the job's hosts.
func (r *ranking) switchTrials(twins []graph.NodeID) (trials []*trial, rackSwitches int) {
	byTwin := map[graph.NodeID]*trial{}
	for node := graph.NodeID(r.Graph.Hosts); int(node) < len(twins); node++ {
		var live []graph.PortID
		hasRank := false
		for id, port := range r.Graph.PortsOf(node) {
			hasRank = hasRank || r.demand.direct[id] > 0 || r.demand.direct[port.Peer] > 0
			if !r.down[id] {
				live = append(live, id)
			}
		}
		if hasRank {
			rackSwitches++
		}
		if hasRank || live == nil {
			continue
		}
		twin := twins[node]
		if byTwin[twin] == nil {
			byTwin[twin] = &trial{isOfSwitches: true}
			trials = append(trials, byTwin[twin])
		}
		byTwin[twin].candidates = append(byTwin[twin].candidates, &candidate{links: live})
	}
	return trials, rackSwitches
}

func (r *ranking) findSinks(trials []*trial) {
	bySender := make([]*trial, len(r.Graph.Ports))
	for _, t := range trials {
		for _, id := range t.candidates[0].links {
			bySender[id] = t
			if !t.isOfSwitches { // a path through a switch leaves by one of its ports, but a link goes both ways
				bySender[r.Graph.Ports[id].Peer] = t
			}
		}
	}
	whole := route.Shortest(r.Graph, r.isDown)
	s := route.NewSpreader(r.Graph)
	for i := range int32(len(r.demand.sinks)) {
		s.Spread(whole, &r.demand.sinks[i], func(id graph.PortID, _ float64) {
			t := bySender[id]
			if t != nil && (t.sinks == nil || t.sinks[len(t.sinks)-1] != i) {
				t.sinks = append(t.sinks, i)
			}
		})
	}
}

// twins gives each switch the first that has the same settings and the same live links, as the spines of a plane have.
func (r *ranking) twins() []graph.NodeID {
	twins := make([]graph.NodeID, len(r.Graph.Nodes))
	first := map[string]graph.NodeID{}
	for node := graph.NodeID(r.Graph.Hosts); int(node) < len(twins); node++ {
		key := fmt.Append(nil, r.ProfileID(node))
		for id, port := range r.Graph.PortsOf(node) {
			key = fmt.Appendf(key, " %d %d %t", port.PeerNode, int64(port.Rate), r.down[id])
		}
		if _, known := first[string(key)]; !known {
			first[string(key)] = node
		}
		twins[node] = first[string(key)]
	}
	return twins
}

// tablesWithout is the routes that a failure leaves among some hosts. All others count as cut off, which makes them one
// rack and the tables small.
func (r *ranking) tablesWithout(failed []graph.PortID, hosts []graph.NodeID) *route.Tables {
	g := r.Graph
	down := slices.Clone(r.down)
	for id := range g.HostPorts() {
		down[id] = true
	}
	for _, host := range hosts {
		node := &g.Nodes[host]
		copy(down[node.FirstPort:node.EndPort], r.down[node.FirstPort:])
	}
	for _, id := range failed {
		down[id] = true
		down[g.Ports[id].Peer] = true
	}
	return r.SettledRoutes(func(id graph.PortID) bool { return down[id] })
}
