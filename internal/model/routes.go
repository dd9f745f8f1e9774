package model

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

// routing is what refines the shortest paths. Each part is nil while it is off.
type routing struct {
	pruner  *route.Pruner
	weights route.Refinement
}

// CompileRouting is CompileFabric with the faults, and what SettledRoutes needs.
func CompileRouting(given *scenario.Scenario) (*Model, error) {
	m, err := CompileFabric(given)
	if err == nil {
		err = m.applySlowLinks()
	}
	if err == nil {
		err = m.planRouting()
	}
	if err == nil {
		err = m.scheduleFaults()
	}
	if err != nil {
		return nil, problem.Locate(err, given.Source)
	}
	for _, warning := range m.Warnings {
		_ = problem.Locate(warning, given.Source)
	}
	return m, nil
}

func (m *Model) planRouting() (err error) {
	m.Hasher = m.newHasher()
	if slices.ContainsFunc(m.Profiles, func(p Profile) bool { return p.Balancer.Weighted }) {
		m.weights = route.Weighted(m.Graph, func(node graph.NodeID) bool { return m.Profile(node).Balancer.Weighted })
	}
	if !*m.Scenario.CapacityAware.Enabled {
		return nil
	}
	m.pruner, err = m.NewPruner()
	if err != nil {
		return err
	}
	if warning := m.PrunesWhenHealthy(m.pruner); warning != nil {
		m.Warnings = append(m.Warnings, warning)
	}
	return nil
}

// NewPruner is the scenario's capacity-aware routing, whether or not that is enabled.
func (m *Model) NewPruner() (*route.Pruner, error) {
	planes, ok := route.FindPlanes(m.Graph, &m.Scenario.Topology)
	if !ok {
		return nil, problem.Key("capacity_aware.enabled", "needs a topology with tiers: %s", route.PlanarShapes)
	}
	pruner, err := route.NewPruner(planes, &m.Scenario.CapacityAware)
	return pruner, problem.Under("capacity_aware.widths", err)
}

// PrunesWhenHealthy warns of an oversubscribed fabric, in which the links that were never there count as lost.
func (m *Model) PrunesWhenHealthy(p *route.Pruner) *problem.Problem {
	down := p.RacksPerPod * p.Links
	if p.Pods == 1 || p.Uplinks+m.Scenario.CapacityAware.Skip >= down {
		return nil
	}
	return problem.Key("capacity_aware.skip",
		"a fabric switch has %d links down and only %d up, which racks take for a failure; set this to %d",
		down, p.Uplinks, down-p.Uplinks)
}

// scheduleAnnouncements has the routes change again whenever the counts of some moment may reach a rack.
func (m *Model) scheduleAnnouncements(rerouted units.Time) {
	for hop := 1; m.pruner != nil && hop <= m.pruner.Hops(); hop++ {
		m.Changes = append(m.Changes, LinkChange{At: rerouted + m.announcementDelay(hop), Routes: true})
	}
}

// announcementDelay is how long a new count of paths takes to cross so many switches.
func (m *Model) announcementDelay(hops int) units.Time {
	perHop := *m.Scenario.CapacityAware.HopDelay
	return units.Time(hops) * perHop
}

// SettledRoutes is the tables once all is known of the links that are down. isDown must hold for both their ends.
func (m *Model) SettledRoutes(isDown func(graph.PortID) bool) *route.Tables {
	return m.routes(isDown, route.Settled(isDown))
}

// RefinesRoutes reports whether switches weigh or prune their shortest paths.
func (m *Model) RefinesRoutes() bool { return m.pruner != nil || m.weights != nil }

// RoutesAt is the tables at some time of a run.
func (m *Model) RoutesAt(now units.Time) *route.Tables {
	var earlier route.Earlier
	for hop := 1; m.pruner != nil && hop <= m.pruner.Hops(); hop++ {
		earlier[hop-1] = m.believedDown(now - m.announcementDelay(hop))
	}
	return m.routes(m.believedDown(now), earlier)
}

func (m *Model) routes(isDown func(graph.PortID) bool, earlier route.Earlier) *route.Tables {
	var refinements []route.Refinement
	if m.pruner != nil {
		refinements = append(refinements, m.pruner.After(earlier))
	}
	if m.weights != nil {
		refinements = append(refinements, m.weights)
	}
	return route.Shortest(m.Graph, isDown, refinements...)
}

// believedDown is the links that the routes leave out at some time. Before the run, they are those of its start.
func (m *Model) believedDown(at units.Time) func(graph.PortID) bool {
	faults := make([]int32, len(m.Graph.Ports)) // that hold each down
	for _, change := range m.Changes {
		if !change.Routes || change.At > max(at, 0) {
			continue
		}
		step := int32(-1)
		if change.Down {
			step = 1
		}
		for _, id := range change.Ports {
			faults[id] += step
			faults[m.Graph.Ports[id].Peer] += step
		}
	}
	return func(id graph.PortID) bool { return faults[id] > 0 }
}

// Links finds the links between two devices, or only one of them, counting from 1. It returns one end of each.
func (m *Model) Links(a, b string, parallel int) ([]graph.PortID, error) {
	return m.findLinks([]string{a, b}, parallel)
}
