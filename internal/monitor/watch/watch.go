// Package watch polls a live fabric, diagnoses it round by round, and serves what it knows. docs/watch/watch.md is
// its manual.
//
// Sources feed the engine as they answer. A round then diagnoses, records each port, and publishes a view, which
// requests read without waiting for the engine.
package watch

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/watch/drift"
)

// The defaults of Options.
const (
	DefaultEvery         = 2 * time.Second // SONiC refreshes its counters of ports every second
	DefaultTimeout       = 10 * time.Second
	DefaultSettingsEvery = time.Minute
	DefaultWindow        = 15 * time.Minute
	DefaultJobsEvery     = 30 * time.Second
)

// GCPercent suits a process that watches. It is below Go's 100, since the heap is large and most of it stays.
const GCPercent = 30

// Options say what to watch. Only Sources is needed.
type Options struct {
	Sources []collect.Source
	Cabling *telemetry.Cabling
	// These are on the wall clock, in a simulation too.
	Every, Timeout, SettingsEvery, JobsEvery, Window time.Duration
	// Jobs says who runs where. It may be nil.
	Jobs func(context.Context) ([]telemetry.Job, error)

	Drift drift.Options
	// Waive gives the reason why counters that cannot be used are accepted, or else nothing.
	Waive      func(diagnose.Unusable) string
	Simulation *Simulation // nil for a real fabric
	// Tell gets a line when an incident begins or ends, a configuration changes, or the number of stale
	// sources or unusable counters does.
	Tell func(line string)
}

// Simulation is a fabric whose clock is slowed. Rates are by that clock, and so stay true.
type Simulation struct {
	Description string                   `json:"description"`
	Slowed      int                      `json:"slowed"` // so many times
	Now         func() telemetry.Instant `json:"-"`
}

// Watcher is one fabric under watch.
type Watcher struct {
	options  Options
	clock    func() telemetry.Instant
	pollers  []*poller
	configs  *drift.Tracker
	picture  *fabricmap.Map // nil without cabling
	instance string
	history  *history

	view            atomic.Pointer[view]
	verdict         atomic.Pointer[drift.Verdict]
	jobs            atomic.Pointer[jobList]
	isRunning       atomic.Bool // so that rounds are due
	polls, failures atomic.Int64

	lock        sync.Mutex // of what follows
	engine      *diagnose.Engine
	changes     []diagnose.Change // the oldest first
	changeCount int               // with those that have been forgotten
}

// New connects to nothing.
func New(o Options) *Watcher {
	o.Every = cmp.Or(o.Every, DefaultEvery)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.SettingsEvery = cmp.Or(o.SettingsEvery, DefaultSettingsEvery)
	o.JobsEvery = cmp.Or(o.JobsEvery, DefaultJobsEvery)
	o.Window = cmp.Or(o.Window, DefaultWindow)
	o.Cabling = cmp.Or(o.Cabling, &telemetry.Cabling{})
	if o.Tell == nil {
		o.Tell = func(string) {}
	}
	w := &Watcher{
		options:  o,
		clock:    wallClock,
		instance: strconv.FormatUint(rand.Uint64N(1<<32), 36),
		engine:   diagnose.New(o.Cabling, diagnose.Options{}),
		configs:  drift.New(o.Cabling, o.Drift),
		history:  newHistory(o.Cabling.Graph, int(o.Window/o.Every), historyBytes),
	}
	if o.Simulation != nil {
		w.clock = o.Simulation.Now
	}
	if g := o.Cabling.Graph; g != nil {
		w.picture = fabricmap.New(g)
	}
	for i, source := range o.Sources {
		w.pollers = append(w.pollers, &poller{
			source: source,
			name:   source.Name(),
			phase:  float64(i) / float64(len(o.Sources)),
			newsAt: time.Now(),
		})
	}
	w.verdict.Store(w.configs.NoVerdict())
	w.view.Store(&view{})
	w.jobs.Store(&jobList{})
	w.round()
	return w
}

func wallClock() telemetry.Instant { return telemetry.Instant(time.Now().UnixNano()) }

// Run polls and diagnoses until the context ends, and then closes the sources.
func (w *Watcher) Run(ctx context.Context) {
	w.isRunning.Store(true)
	defer w.isRunning.Store(false)
	for _, p := range w.pollers {
		w.schedule(ctx, p, time.Now().Add(p.offset(w.options.Every)))
	}
	if w.options.Jobs != nil {
		go w.keepAskingForJobs(ctx)
	}
	go w.keepChecking(ctx) // a check holds nothing, so nobody waits for it
	for rounds := time.Tick(w.options.Every); ; {
		select {
		case <-rounds:
			w.round()
		case <-ctx.Done():
			w.closeSources()
			return
		}
	}
}

// keepChecking takes at most a tenth of a core, however often configurations change.
func (w *Watcher) keepChecking(ctx context.Context) {
	for rest := w.options.Every; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		began := time.Now()
		if v := w.configs.Check(); v != nil {
			w.verdict.Store(v)
		}
		rest = max(w.options.Every, 9*time.Since(began))
	}
}
