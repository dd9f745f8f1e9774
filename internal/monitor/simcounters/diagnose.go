package simcounters

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/units"
)

// In less than this an ordinary pause looks like a standstill.
const shortestPoll = 100 * units.Microsecond

// Diagnose polls all devices together, at most so often. Zero means every millisecond, or a dozen times in a short run.
// The run's own jobs are known, unless the context has others.
func (r *Recording) Diagnose(every units.Time, c diagnose.Context) (diagnose.Report, error) {
	engine := diagnose.New(r.Cabling, diagnose.Options{})
	if c.Jobs == nil {
		c.Jobs = r.Jobs
	}
	c.Give(engine)
	polls := r.polls(every)
	for i, instant := range polls {
		for node := range graph.NodeID(len(r.Cabling.Graph.Nodes)) {
			engine.Observe(new(r.Snapshot(node, instant)))
		}
		if i < len(polls)-1 {
			engine.Diagnose(telemetry.InstantOf(r.Instants[instant]))
		}
	}
	report := engine.Conclude(telemetry.InstantOf(r.Instants[len(r.Instants)-1]))
	return report, c.Answer(engine, &report)
}

// polls counts back from the end. A run ends soon after a deadlock, so by default the last interval is a short one.
func (r *Recording) polls(every units.Time) []int {
	last := len(r.Instants) - 1
	polls := []int{last}
	gap := every
	if every == 0 {
		every = min(units.Millisecond, max(shortestPoll, (r.Instants[last]-r.Instants[0])/12))
		gap = shortestPoll * 3 / 4
	}
	for i := last - 1; i >= 0; i-- {
		if r.Instants[polls[len(polls)-1]]-r.Instants[i] >= gap || i == 0 {
			polls = append(polls, i)
			gap = every
		}
	}
	slices.Reverse(polls)
	return polls
}
