// Package network assembles links, switches and hosts on the engine, and does what concerns the
// whole fabric at once: faults, rerouting, and deciding that the run is over.
package network

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/hashing"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/sim/internal/nic"
	"github.com/sluice/sluice/sim/internal/switching"
	"github.com/sluice/sluice/sim/internal/trigger"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// Scheduler runs events in order. engine.Engine is the real one; the tests have a plain one that
// must agree with it.
type Scheduler interface {
	Workers() []*engine.Worker
	Advance(until units.Time, budget int) units.Time
	Close()
}

// Config says how to run a model. None of it changes the result.
type Config struct {
	Threads   int
	Tuning    Tuning
	Scheduler func(engine.Config) Scheduler // nil for engine.New
	OnPause   func(wire.PauseChange)        // called in order of time
}

// Network is a fabric in motion. Its methods must not be called while Run is advancing it.
type Network struct {
	Model *model.Model
	View  // of the calling thread

	Begin, Now units.Time

	scheduler Scheduler
	views     []View
	faults    faults
	routes    *route.Tables // that the switches have now
	inspector
	onPause  func(wire.PauseChange)
	pauseLog []wire.PauseChange
	tap      *wire.Tap
	onFrame  func(*wire.Sighting)
	tracer   *tracer // nil without a trace
}

// View is the devices as one thread sees them.
type View struct {
	Wire     *wire.Wire
	Switches *switching.Switches
	Hosts    *nic.Hosts
	Jobs     *jobs.Runner
}

// New builds a network, which Run then runs once.
func New(m *model.Model, config Config) *Network {
	layout := partition(m, config.Tuning, config.Threads)
	layout.Threads = max(1, min(config.Threads, len(layout.Chunks)-1))
	n := &Network{Model: m, onPause: config.OnPause, faults: newFaults(m), routes: m.Routes}
	if config.Scheduler != nil {
		n.scheduler = config.Scheduler(layout.Config)
	} else {
		n.scheduler = engine.New(layout.Config)
	}
	links := wire.New(m, layout.unitOf, config.OnPause != nil)
	hasher := hashing.New(m)
	switches := switching.New(m, links, hasher)
	hosts := nic.New(m, hasher)
	runner := jobs.New(m)
	triggers := trigger.New(m.Traffic)
	for _, worker := range n.scheduler.Workers() {
		w := new(links.On(worker))
		worker.Handle(wire.PauseArrives, engine.HandlerFunc(w.OnPauseFrame))
		if m.Subnet != nil {
			worker.Handle(wire.CreditArrives, engine.HandlerFunc(w.OnCredits))
		}
		worker.Handle(wire.ReplayAsked, engine.HandlerFunc(w.OnReplayAsked))
		worker.Handle(wire.ReplayArrives, engine.HandlerFunc(w.OnReplayArrives))
		worker.Handle(wire.PauseTimer, engine.HandlerFunc(w.OnPauseTimer))
		view := View{Wire: w, Switches: switches.On(w), Hosts: hosts.On(w)}
		view.Hosts.Notify(triggers.On(view.Hosts))
		view.Jobs = attachJobs(runner, m.Graph, w, view.Hosts)
		worker.Warm(&warmer{view, m.Graph, layout.nodesOf}, mailWarmers(view, m))
		if m.HasManyJobFlows() {
			worker.WarmLocal(view.Hosts.WarmArrival)
		}
		n.views = append(n.views, view)
	}
	n.View = n.views[0]
	n.Hosts.Begin(triggers.Timed)
	n.Jobs.Begin()
	n.Begin = m.Traffic.Begin()
	return n
}

// Totals is the counts of all threads together.
type Totals struct {
	Wire  wire.Tally
	Hosts nic.Tally
	Jobs  jobs.Tally
}

// Totals sums the threads' counts.
func (n *Network) Totals() (t Totals) {
	for _, view := range n.views {
		w := &view.Wire.Tally
		h := &view.Hosts.Tally
		t.Wire.Created += w.Created
		t.Wire.Consumed += w.Consumed
		t.Wire.DroppedOnWire += w.DroppedOnWire
		t.Wire.PauseChanges += w.PauseChanges
		t.Wire.PausedLanes += w.PausedLanes
		t.Hosts.NotReady += h.NotReady
		t.Hosts.Ended += h.Ended
		t.Hosts.Sent += h.Sent
		t.Hosts.Probed += h.Probed
		t.Hosts.Acked += h.Acked
		t.Hosts.CNPs += h.CNPs
		t.Hosts.Naks += h.Naks
		t.Hosts.Timeouts += h.Timeouts
		t.Hosts.Resends += h.Resends
		t.Jobs.Running += view.Jobs.Running
		t.Jobs.UnderWay += view.Jobs.UnderWay
		t.Jobs.NVLinkBytes += view.Jobs.NVLinkBytes
	}
	return t
}

// Lanes yields every lane of every port.
func (n *Network) Lanes(yield func(graph.PortID, wire.Lane) bool) {
	for id := range graph.PortID(len(n.Wire.Ports)) {
		for lane := range n.Wire.Lanes {
			if !yield(id, lane) {
				return
			}
		}
	}
}

// Tap has Run hand over the frames of a port, in order of time.
func (n *Network) Tap(port graph.PortID, each func(*wire.Sighting)) {
	n.tap = n.Wire.Tap(port)
	n.onFrame = each
}

func (n *Network) reportFrames(until units.Time) {
	if n.tap != nil {
		n.tap.Drain(until, n.onFrame)
	}
}

func (n *Network) reportPauses() {
	if n.onPause == nil {
		return
	}
	n.pauseLog = n.pauseLog[:0]
	for _, view := range n.views {
		n.pauseLog = view.Wire.TakePauseLog(n.pauseLog)
	}
	// Stable, because one thread logged all that happened to a lane at one instant.
	slices.SortStableFunc(n.pauseLog, func(a, b wire.PauseChange) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Port, b.Port), cmp.Compare(a.Lane, b.Lane))
	})
	for _, change := range n.pauseLog {
		n.onPause(change)
	}
}
