package jobs

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/sluice/sluice/units"
)

// passage is when the ranks of a group entered something and left it. They write to it from any
// thread, and the order in which they do makes no difference.
type passage struct {
	untilNever, lastEntry, lastExit atomic.Int64 // the first is Never less the first entry, so that zero is none
	exits                           atomic.Int32
	entrant
}

// passages is a list that takes memory as it is used, since most iterations of a long job may never be simulated.
type passages struct {
	length int
	blocks []atomic.Pointer[[passagesInBlock]passage]
}

const passagesInBlock = 256

func newPassages(length int) passages {
	return passages{length, make([]atomic.Pointer[[passagesInBlock]passage], length/passagesInBlock+1)}
}

// at may be called from any thread.
func (p *passages) at(position int) *passage {
	block := &p.blocks[position/passagesInBlock]
	if block.Load() == nil {
		block.CompareAndSwap(nil, new([passagesInBlock]passage))
	}
	return &block.Load()[position%passagesInBlock]
}

func raise(value *atomic.Int64, to units.Time) {
	for old := value.Load(); old < int64(to) && !value.CompareAndSwap(old, int64(to)); {
		old = value.Load()
	}
}

func (r *passage) enter(now units.Time) {
	raise(&r.untilNever, units.Never-now)
	raise(&r.lastEntry, now)
}

func (r *passage) leave(now units.Time) {
	raise(&r.lastExit, now)
	r.exits.Add(1)
}

// IterationEnds lists when the last rank ended each iteration that all have.
func (j *Job) IterationEnds() (ends []units.Time) {
	for i := 0; i < len(j.iterations) && int(j.iterations[i].exits.Load()) == j.Ranks; i++ {
		ends = append(ends, units.Time(j.iterations[i].lastExit.Load()))
	}
	return ends
}

// IterationEnds lists those of each job.
func (r *Runner) IterationEnds() (ends [][]units.Time) {
	for _, j := range r.Jobs {
		ends = append(ends, j.IterationEnds())
	}
	return ends
}

// Run is one group's run of a collective.
type Run struct {
	Iteration, Row, FirstRank int
	Entered, Start, End       units.Time
}

// Ended yields the runs that every member has left, in the iterations that were simulated.
func (j *Job) Ended() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for iteration := range j.Iterations - j.repeats {
			for _, call := range j.Calls {
				family := j.Rows[call.Row].Family
				for group := call.FirstGroup; group < call.EndGroup; group++ {
					r := j.runs.at(iteration*j.Runs + call.FirstRun + group)
					if int(r.exits.Load()) == j.Members(family) && !yield(Run{
						iteration,
						call.Row,
						j.Rank(family, group, 0),
						units.Never - units.Time(r.untilNever.Load()),
						units.Time(r.lastEntry.Load()),
						units.Time(r.lastExit.Load()),
					}) {
						return
					}
				}
			}
		}
	}
}

// Computing is what a rank of a job spent on that in an iteration, on average over those that it ended.
func (r *Runner) Computing(j *Job) (mean float64) {
	for _, gpu := range j.GPUs {
		k := r.ranks[gpu]
		mean += float64(k.settled) / float64(max(1, k.iteration)) / float64(j.Ranks)
	}
	return mean
}

// OverNVLink is the bytes of a job that have crossed it.
func (r *Runner) OverNVLink(j *Job) (bytes units.Bytes) {
	bytes = j.shortcutNVLink
	for i := range j.Connections {
		bytes += r.outbound[int(j.firstConnection)+i].overNVLink
	}
	return bytes
}

// Laggard says what the rank that is furthest behind is doing, for a sentence.
func (r *Runner) Laggard(j *Job) string {
	last := r.ranks[j.GPUs[0]]
	for _, gpu := range j.GPUs {
		if k := r.ranks[gpu]; k.iteration < last.iteration || k.iteration == last.iteration && k.next < last.next {
			last = k
		}
	}
	if last.schedule != nil {
		return r.describeSchedule(last)
	}
	for _, s := range last.streams {
		if s != nil && len(s.calls) > 0 {
			row := &j.Rows[j.Calls[s.calls[0]].Row]
			return fmt.Sprintf("rank %d was in the %s of %v of iteration %d",
				last.number, row.Kind, row.Size, last.iteration+1)
		}
	}
	return fmt.Sprintf("rank %d was computing, or waiting to begin, in iteration %d", last.number, last.iteration+1)
}
