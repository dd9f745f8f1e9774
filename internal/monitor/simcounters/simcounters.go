// Package simcounters turns a simulation's counters and probes into what real devices would have said of it.
package simcounters

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/sluice/sluice/balance"
	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// Recording knows of a scenario's faults only the rate that each port would report, and of its workload only whether
// it has TCP, and where its jobs ran.
type Recording struct {
	Cabling *telemetry.Cabling
	// Instants are when the counters were read. At the first, all were zero.
	Instants []units.Time
	Jobs     []telemetry.Job

	model  *model.Model
	ports  map[portNumber]graph.PortID
	lanes  [][]series // by port
	probes [][]target // by host

	hasTCP       bool
	probeTimeout telemetry.Instant // zero until a probe has met it
}

type portNumber struct {
	node   graph.NodeID
	number int
}

type series struct {
	priority int
	values   []sim.Counters // by instant
	wentDown []int          // the instants at which the link was first seen to be down
}

// A target has a host's probes of it, in the order in which they were settled.
type target struct {
	name     string
	priority telemetry.Priority
	settled  []sim.Probe
}

// New starts an empty recording of a scenario's fabric.
func New(s *scenario.Scenario) (*Recording, error) {
	if s.Engine == scenario.EngineFast {
		return nil, errors.New("the fast engine's counters lack pause frames, drops and true timing, " +
			"so nothing can be diagnosed from them; run the scenario with --engine packet")
	}
	m, err := model.CompileEither(withKnownAlgorithms(s))
	if err != nil {
		return nil, err
	}
	g := m.Graph
	r := &Recording{
		Cabling:  &telemetry.Cabling{Graph: g},
		Instants: []units.Time{0},
		model:    m,
		ports:    make(map[portNumber]graph.PortID, len(g.Ports)),
		lanes:    make([][]series, len(g.Ports)),
		probes:   make([][]target, g.Hosts),
	}
	r.hasTCP = slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Transport == "tcp" })
	for id := range graph.PortID(len(g.Ports)) {
		r.ports[portNumber{g.Ports[id].Node, g.PortNumber(id)}] = id
	}
	return r, nil
}

// withKnownAlgorithms lets any build read the run of a program that has algorithms of its own. The counters are
// already made, so it does not matter which algorithms take their place.
func withKnownAlgorithms(given *scenario.Scenario) *scenario.Scenario {
	s := *given
	forgetControl := func(config *cc.Config) {
		if !slices.Contains(cc.Names(), config.Algorithm) {
			*config = cc.Config{}
		}
	}
	forgetControl(&s.CC)
	s.Workload = slices.Clone(s.Workload)
	for i := range s.Workload {
		forgetControl(&s.Workload[i].CC)
	}
	forgetUnknown := func(routing *fabric.Routing) {
		routing.Params = nil
		if !slices.Contains(balance.Names(), routing.Balance) {
			routing.Balance = ""
		}
	}
	forgetUnknown(&s.Routing)
	s.Overrides = slices.Clone(s.Overrides)
	for i := range s.Overrides {
		forgetUnknown(&s.Overrides[i].Routing)
		forgetControl(&s.Overrides[i].CC)
	}
	return &s
}

// Of records a run that had sim.Options.Sample set.
func Of(result *sim.Result) (*Recording, error) {
	r, err := New(result.Scenario)
	if err != nil {
		return nil, err
	}
	return r, cmp.Or(addAll(result.Samples(), r.AddSample), addAll(result.Probes(), r.AddProbe),
		r.AddJobs(result.Summary.Jobs))
}

func addAll[T any](all iter.Seq[T], add func(T) error) error {
	for one := range all {
		if err := add(one); err != nil {
			return err
		}
	}
	return nil
}

// AddSample must be given them in order of time.
func (r *Recording) AddSample(s sim.Sample) error {
	node, err := r.model.Graph.Device(s.Device)
	if err != nil {
		return err
	}
	id, ok := r.ports[portNumber{node, s.Port}]
	switch last := r.Instants[len(r.Instants)-1]; {
	case !ok:
		return fmt.Errorf("%s has no port %d", s.Device, s.Port)
	case s.Priority >= int(telemetry.WholePort) && !r.Cabling.IsInfiniBand():
		return fmt.Errorf("there is no priority %d", s.Priority)
	case s.At < last:
		return fmt.Errorf("the time goes back from %v to %v", last, s.At)
	case s.At > last && len(r.Instants) == 2: // the run may have begun late
		r.Instants = append([]units.Time{max(0, 2*last-s.At)}, last, s.At)
	case s.At > last:
		r.Instants = append(r.Instants, s.At)
	}
	i := slices.IndexFunc(r.lanes[id], func(l series) bool { return l.priority == s.Priority })
	if i < 0 {
		i = len(r.lanes[id])
		r.lanes[id] = append(r.lanes[id], series{priority: s.Priority})
	}
	l := &r.lanes[id][i]
	for len(l.values) < len(r.Instants) {
		l.values = append(l.values, l.at(len(l.values)))
	}
	instant := len(r.Instants) - 1
	if s.LinkDown && !l.values[instant].LinkDown && instant > 1 { // at the first, it may have been down all along
		l.wentDown = append(l.wentDown, instant)
	}
	l.values[instant] = s.Counters
	return nil
}

func (l *series) at(instant int) sim.Counters {
	if len(l.values) == 0 {
		return sim.Counters{}
	}
	return l.values[min(instant, len(l.values)-1)]
}

// AddProbe takes them in any order.
func (r *Recording) AddProbe(p sim.Probe) error {
	host, err := r.model.Graph.Host(p.Src)
	if err != nil || p.Status == sim.Pending {
		return err
	}
	if p.Status != sim.Answered {
		r.probeTimeout = telemetry.InstantOf(p.Settled - p.Sent)
	}
	priority := telemetry.Priority(r.model.Profile(host).PriorityOfDSCP(p.DSCP & 63))
	list := r.probes[host]
	i := slices.IndexFunc(list, func(t target) bool { return t.name == p.Dst && t.priority == priority })
	if i < 0 {
		i = len(list)
		r.probes[host] = append(list, target{name: p.Dst, priority: priority})
	}
	t := &r.probes[host][i]
	t.settled = slices.Insert(t.settled,
		sort.Search(len(t.settled), func(i int) bool { return t.settled[i].Settled > p.Settled }), p)
	return nil
}
