package model

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/scenario"
)

// The bytes that a run holds for each thing, fitted to measured peaks of the heap.
// TestMemoryEstimates in package cli keeps them true.
const (
	perHost       = 330
	perTriggered  = 75  // more, for a flow
	perListedFlow = 110 // more, as it was read
	perRun        = 48  // of a collective
	perRouteEntry = 4

	// lanesOnPath is how many a flow keeps busy, at most: the links across three tiers.
	lanesOnPath = 6
)

// engineBytes is those that depend on the engine.
type engineBytes struct {
	port       float64
	lane       float64 // of a port, with its samples
	busyLane   float64 // more, for its queue and the packets on its link
	flow       float64
	activeFlow float64 // more, while it is under way
	connection float64 // of a job, without its flows
}

func (m *Model) bytesFor() engineBytes {
	if m.Scenario.Engine == scenario.EngineFast {
		return engineBytes{port: 220, lane: 110, busyLane: 650, flow: 1700, activeFlow: 900, connection: 800}
	}
	return engineBytes{port: 600, lane: 400, busyLane: 300, flow: 245, activeFlow: 690, connection: 620}
}

// demand is what the workload will make.
type demand struct {
	flows traffic.Size
	jobs  job.Size
}

// countWorkload refuses a run that cannot fit before its flows and routes are made.
func (m *Model) countWorkload() error {
	m.demand = demand{traffic.Count(m.Scenario.Workload, m.Graph), job.Count(m.Scenario.Workload, m.Graph)}
	return m.checkMemory()
}

// checkMemory is called again once the lanes and probes are known.
func (m *Model) checkMemory() error {
	key := "workload"
	if limit.Total(m.fabricNeeds()...) > limit.Total(m.workloadNeeds()...) {
		key = "topology"
	}
	return problem.Under(key, limit.CheckMemory(m.MemoryNeeds()...))
}

// MemoryNeeds is about what a run takes at its peak, unless a backlog builds up.
func (m *Model) MemoryNeeds() []limit.Need { return append(m.fabricNeeds(), m.workloadNeeds()...) }

// CheckMemory refuses a scenario whose run cannot fit, without making its flows.
func CheckMemory(given *scenario.Scenario) error {
	m, err := CompileEither(given)
	if err != nil {
		return err
	}
	return problem.Locate(m.countWorkload(), given.Source)
}

func (m *Model) fabricNeeds() []limit.Need {
	per := m.bytesFor()
	ports := float64(len(m.Graph.Ports))
	lanes := float64(len(m.Graph.Ports) * m.lanesOfPort())
	// One lane of several has as a rule only congestion notices.
	dataLanes := max(ports, lanes-ports)
	busy := min(dataLanes, lanesOnPath*(m.demand.flows.AtOnce+m.demand.jobs.QueuePairs))
	bytes := float64(ports*per.port) + float64(lanes*per.lane) + float64(busy*per.busyLane)
	bytes += float64(m.Graph.Hosts * perHost)
	return []limit.Need{
		{Count: ports, What: "ports", Bytes: bytes},
		RouteNeed(m.Graph),
	}
}

// lanesOfPort is the usual number until the flows have shown which priorities they use.
func (m *Model) lanesOfPort() int {
	p := &m.Profiles[0]
	switch {
	case len(m.Priorities) > 0:
		return len(m.Priorities)
	case m.Subnet == nil && m.SendsCNPs() && p.Priority(p.CNPMarking()) != p.ProbePriority(*p.NIC.DSCP):
		return 2
	}
	return 1
}

// RouteNeed is what computing one set of forwarding tables takes.
func RouteNeed(g *graph.Graph) limit.Need {
	return limit.Each(len(route.Racks(g))*g.Switches(), "forwarding entries", perRouteEntry)
}

func (m *Model) workloadNeeds() []limit.Need {
	per := m.bytesFor()
	flows := m.demand.flows
	jobs := m.demand.jobs
	ofFlows := float64(flows.Flows*per.flow) + float64(flows.AtOnce*per.activeFlow)
	ofFlows += float64(flows.Triggered*perTriggered) + float64(flows.Listed*perListedFlow)
	// A collective keeps all its queue pairs at work. A schedule has one for each message, and few at a time.
	ofJobs := float64(jobs.Connections*per.connection) + float64(jobs.QueuePairs*per.flow)
	ofJobs += float64(jobs.Lasting * per.activeFlow)
	needs := []limit.Need{
		{Count: flows.Flows, What: "flows", Bytes: ofFlows},
		{Count: jobs.Connections, What: "connections between ranks", Bytes: ofJobs},
		{Count: jobs.Runs, What: "runs of collectives", Bytes: jobs.Runs * perRun},
		limit.Operations(jobs.Operations),
		limit.Dependencies(jobs.Dependencies),
	}
	if m.Traffic != nil {
		needs = append(needs, traffic.ProbeNeed(len(m.Traffic.Probes)))
	}
	return needs
}

// HasManyJobFlows reports whether the queue pairs of jobs, which are all open at once, are far beyond any cache.
func (m *Model) HasManyJobFlows() bool {
	const many = 32_768
	return len(m.Traffic.Jobs) > 0 && m.demand.jobs.Lasting >= many
}
