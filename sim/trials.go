package sim

import (
	"context"
	"runtime"

	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/fast"
	"github.com/sluice/sluice/sim/internal/perfect"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// How many iterations a trial runs. The first has a pipeline to fill and the others are alike, but for jitter.
const (
	trialIterations           = 2
	trialIterationsWithJitter = 16
)

// perfectNetwork runs the jobs of a model where only the NICs limit traffic, and gives the ends of their iterations.
type perfectNetwork func(context.Context, *model.Model) [][]units.Time

// perfectNetworkOf is that of the model's engine. An engine's own errors are then on both sides, and are not taken
// for a cost of the fabric. But a trial saves a packet run only its packets, so one whose work is in its chunks would
// take as long again. The fast engine does not send chunks that repeat.
func perfectNetworkOf(m *model.Model, threads int, progress func(share float64)) perfectNetwork {
	if m.Scenario.Engine == scenario.EnginePacket && !hasCostlyChunks(m) {
		return perfect.Run
	}
	return func(ctx context.Context, m *model.Model) [][]units.Time {
		return fast.RunPerfect(ctx, m, threads, progress)
	}
}

// hasCostlyChunks reports whether chunks that repeat are a real part of a packet run's work, as they are when most
// traffic stays on NVLink, or when messages are small.
func hasCostlyChunks(m *model.Model) bool {
	const (
		leastHops          = 1e6  // about a tenth of a second
		leastShare         = 0.05 // a trial has one thread, and the run may have had eight
		leastPerConnection = 16   // with fewer, the fast engine spends more on a connection than it saves
	)
	var chunks, connections int64
	for _, j := range m.Traffic.Jobs {
		connections += int64(len(j.Connections))
		for i := range j.Connections {
			chunks += j.Connections[i].Chunks
		}
	}
	hops := hopsPerChunk * float64(chunks)
	return hops > leastHops && chunks >= leastPerConnection*connections && hops > leastShare*newPacketWork(m).expected()
}

// tryPerfectNetwork finds what each job's step would take on a perfect network, and then without its late ranks.
// If that is cut short, the run counts as interrupted, since a finding may be missing.
func tryPerfectNetwork(ctx context.Context, run *record.Run, network perfectNetwork) {
	if run.Ending == record.Interrupted {
		return
	}
	var onFabric, late []*record.Job
	for i := range run.Jobs {
		j := &run.Jobs[i]
		if len(j.IterationEnds) == 0 {
			continue
		}
		if j.CrossesFabric() {
			onFabric = append(onFabric, j)
		} else {
			j.Steps.OnPerfectNetwork = j.StepTime()
		}
		if len(j.Late) > 0 {
			late = append(late, j)
		}
	}
	// Another order of messages can cost a little, even on a better network. That is no gain of the real one.
	for i, step := range trial(ctx, run.Model, network, onFabric, false) {
		onFabric[i].Steps.OnPerfectNetwork = min(step, onFabric[i].StepTime())
	}
	for i, step := range trial(ctx, run.Model, network, late, true) {
		late[i].Steps.Punctual = min(step, late[i].Steps.OnPerfectNetwork)
	}
	if ctx.Err() != nil && len(onFabric)+len(late) > 0 {
		run.Ending = record.Interrupted
	}
}

// trial runs the first iterations of some jobs, and gives the mean that each would have over all that it finished in
// the real run. It gives nothing if it is interrupted.
func trial(
	ctx context.Context, m *model.Model, network perfectNetwork, jobs []*record.Job, isPunctual bool,
) (steps []units.Time) {
	if len(jobs) == 0 {
		return nil
	}
	traffic := *m.Traffic
	traffic.Jobs = nil
	for _, j := range jobs {
		short := *j.Job
		short.Iterations = min(len(j.IterationEnds), trialIterations)
		if j.Jitter > 0 {
			short.Iterations = min(len(j.IterationEnds), trialIterationsWithJitter)
		}
		if isPunctual {
			short.Late = nil
		}
		traffic.Jobs = append(traffic.Jobs, &short)
	}
	shortened := *m
	shortened.Traffic = &traffic
	for i, ends := range network(ctx, &shortened) {
		if len(ends) < traffic.Jobs[i].Iterations {
			return nil
		}
		iterations := units.Time(len(jobs[i].IterationEnds))
		later := (ends[len(ends)-1] - ends[0]) / units.Time(max(1, len(ends)-1))
		steps = append(steps, (ends[0]-jobs[i].Start+(iterations-1)*later)/iterations)
	}
	return steps
}

// reuseMemory has a trial take the place of the run's own state, where that is hundreds of megabytes. The collector
// would otherwise let the heap double first.
func reuseMemory(m *model.Model) {
	if m.HasManyJobFlows() {
		runtime.GC()
	}
}
