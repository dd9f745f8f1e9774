package jobs

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/units"
)

// rank is a GPU with its place in a program, or in a schedule.
type rank struct {
	job    *Job
	server *server
	number int
	gpu    graph.GPU
	ledger

	delay    units.Time
	slowdown units.Ratio
	random   random.Stream
	// computed is its time so far, and settled that in the iterations which it has ended.
	computed, settled units.Time

	iteration, next int
	streams         []*stream
	queued          int     // collectives, in all streams
	awaited         *stream // that it waits for
	pending         int     // how many calls may be left in that stream
	awaitsAll       bool

	schedule *schedule
}

// forever is beyond the end of any run, and safe to add.
const forever = 4 * limit.SimulatedFor

// compute is how long the rank takes over a computation.
func (k *rank) compute(span units.Time) units.Time {
	jitter := float64(float64(k.job.Jitter) * k.random.Float())
	factor := float64(k.slowdown) * (1 + jitter)
	if factor != 1 {
		span = units.Time(min(float64(span)*factor, float64(forever)))
	}
	k.computed = min(k.computed+span, forever)
	return span
}

// run follows a rank's program until it must wait.
func (r *Runner) run(k *rank, now units.Time) {
	program := k.job.Instructions(k.number)
	k.awaited = nil
	k.awaitsAll = false
	for k.next < len(program) {
		instruction := program[k.next]
		k.next++
		if instruction.Compute > 0 {
			end := now + k.compute(instruction.Compute)
			k.bookComputing(now, end)
			r.plan(k.server, task{at: end, kind: resume, subject: uint32(k.gpu)})
			return
		}
		if !instruction.Waits {
			r.enqueue(k, instruction, now)
		}
		s := k.streams[instruction.Stream]
		if !instruction.Overlaps && len(s.calls) > int(instruction.Pending) {
			k.awaited = s
			k.pending = int(instruction.Pending)
			return
		}
	}
	k.awaitsAll = k.queued > 0
	if !k.awaitsAll && r.endIteration(k, now) {
		k.next = 0
		r.plan(k.server, task{at: now + k.delay, kind: resume, subject: uint32(k.gpu)})
	}
}

// endIteration reports whether the rank has another.
func (r *Runner) endIteration(k *rank, now units.Time) bool {
	k.settle(now)
	k.enter(&k.job.iterations[k.iteration], int32(k.iteration*k.job.Runs), now) // the last to enter this ends it
	k.job.iterations[k.iteration].leave(now)
	if r.shortcuts != nil && int(k.job.iterations[k.iteration].exits.Load()) == k.job.Ranks {
		r.shortcuts.IterationEnded(k.job)
	}
	k.iteration++
	k.settled = k.computed
	if k.iteration == k.job.Iterations {
		r.Running--
	}
	return k.iteration < k.job.Iterations
}
