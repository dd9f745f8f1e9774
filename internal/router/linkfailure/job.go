package linkfailure

import (
	"context"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
)

// JobCost is what the failures cost a job.
type JobCost struct {
	Name    string `json:"name"`
	Ranks   int    `json:"ranks"`
	Engine  string `json:"engine"` // that gave the times, or EngineNone
	Healthy Cost   `json:"healthy"`
	Now     Cost   `json:"now"`
	Busiest string `json:"busiest"` // now, of the links between switches

	// The worst failures of one more link, and of one switch, and how many of each were ranked.
	Worst         []Failure       `json:"worst"`
	WorstSwitches []SwitchFailure `json:"worst_switches"`
	Links         Coverage        `json:"links"`
	Switches      Coverage        `json:"switches"`
	// RackSwitches counts those that are the only way to some of the job's hosts. They are not ranked.
	RackSwitches int `json:"rack_switches"`
}

// Coverage is how many links or switches the job can use, and how many of those were ranked. The others had better
// bounds, or fewer collisions.
type Coverage struct {
	Usable int `json:"usable"`
	Ranked int `json:"ranked"`
}

// Cost is the time of a job's iteration.
type Cost struct {
	CutOff   bool    `json:"cut_off"`  // some of the traffic has no path; all else is then zero
	Ns       float64 `json:"ns"`       // as simulated; without an engine, BoundNs
	Slowdown float64 `json:"slowdown"` // over the healthy time
	// BoundNs is how long the busiest link needs for the payload, if every group of next hops is used evenly.
	BoundNs  float64 `json:"bound_ns"`
	FabricNs float64 `json:"fabric_ns"` // likewise, among the links between switches

	NotDone    string `json:"not_done,omitempty"`   // why the simulated job did not end; Ns is then zero
	Unreliable string `json:"unreliable,omitempty"` // why the fast engine doubts Ns
}

// AddJob reports a job too, with the failures of one more link between switches, and of one switch, that hurt it most.
// Without a simulator the times are bounds.
func (f *Fabric) AddJob(ctx context.Context, r *Report, j *job.Job, worst int, simulator *Simulator) error {
	d := f.demandOf(j)
	c := &JobCost{Name: j.Name, Ranks: j.Ranks, Engine: EngineNone, Worst: []Failure{}, WorstSwitches: []SwitchFailure{}}
	c.Healthy, _ = f.cost(f.loadOf(d, f.SettledRoutes(route.NoneDown)), 0)
	tables := f.SettledRoutes(f.isDown)
	now := f.loadOf(d, tables)
	now.arrives = now.arrives && !d.isCutOff
	var busiest graph.PortID
	c.Now, busiest = f.cost(now, c.Healthy.BoundNs)
	if c.Now.FabricNs > 0 {
		c.Busiest = f.Graph.LinkName(busiest)
	}
	r.Job = c
	if c.Now.CutOff {
		f.addCutOff(r)
		return nil
	}
	if simulator != nil {
		c.Engine = simulator.Scenario.Engine
		if err := simulator.simulateNow(ctx, f, j, c); err != nil {
			return err
		}
	}
	if worst == 0 {
		return nil
	}
	failures := ranking{Fabric: f, job: j, demand: d, tables: tables, load: now, healthy: c.Healthy, simulator: simulator}
	return failures.addWorst(ctx, c, worst)
}

// addCutOff gives a job without a path its finding, unless the fabric has one already.
func (f *Fabric) addCutOff(r *Report) {
	if len(r.Findings) > 0 {
		return
	}
	const message = "No path joins some of this job's ranks that talk to each other."
	found := unreachable([]string{r.Job.Name}, f.downPorts(), message)
	if r.Job.Healthy.CutOff {
		found.Fix = "Join their switches, or place the job elsewhere."
	}
	r.Findings = append(r.Findings, found)
}

// load is the bytes that leave each port.
type load struct {
	bytes   []float64
	arrives bool
}

func (f *Fabric) loadOf(d *demand, t *route.Tables) load {
	l := load{slices.Clone(d.direct), true}
	s := route.NewSpreader(f.Graph)
	for i := range d.sinks {
		l.add(s, t, &d.sinks[i])
	}
	return l
}

// add puts the bytes of a sink on the links of their routes.
func (l *load) add(s *route.Spreader, t *route.Tables, sink *route.Sink) {
	arrives := s.Spread(t, sink, func(id graph.PortID, bytes float64) { l.bytes[id] += bytes })
	l.arrives = l.arrives && arrives
}

func (f *Fabric) isBetweenSwitches(id graph.PortID) bool {
	port := &f.Graph.Ports[id]
	return !f.Graph.IsHost(port.Node) && !f.Graph.IsHost(port.PeerNode)
}

// cost is the bound that a load puts on the time.
func (f *Fabric) cost(l load, healthyNs float64) (c Cost, busiest graph.PortID) {
	if !l.arrives {
		return Cost{CutOff: true}, 0
	}
	for id, bytes := range l.bytes {
		if f.raise(&c, graph.PortID(id), bytes) {
			busiest = graph.PortID(id)
		}
	}
	c.relateTo(healthyNs)
	return c, busiest
}

// raise takes one more port into a bound, and reports whether it is the busiest so far between switches.
func (f *Fabric) raise(c *Cost, id graph.PortID, bytes float64) (isBusiest bool) {
	ns := f.nsFor(id, bytes)
	c.Ns = max(c.Ns, ns)
	c.BoundNs = c.Ns
	if ns > c.FabricNs && f.isBetweenSwitches(id) {
		c.FabricNs = ns
		return true
	}
	return false
}

// nsFor rounds to a picosecond, which makes sums in any order agree.
func (f *Fabric) nsFor(id graph.PortID, bytes float64) float64 {
	return math.Round(8*bytes/float64(f.Graph.Ports[id].Rate)*float64(units.Second)) / float64(units.Nanosecond)
}
