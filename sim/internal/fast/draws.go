package fast

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/sim/internal/fluid"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// Which packets a switch marks is a matter of chance, and DCQCN can take a long time to undo one unlucky cut. In a
// large run that averages out. A small one is drawn several times, to give a typical result and to learn how much
// chance decides.
const (
	// A run is small if it sends no more than mostPayloadRedrawn, and takes no more than about a tenth of a second.
	mostPayloadRedrawn = 64 * units.GB
	mostWorkRedrawn    = 400_000
	workOfFlow         = 24 // to set it up
	// If the first draws differ by less than littleChance, there are no more. Chance is a standard deviation over a mean.
	firstDraws   = 3
	mostDraws    = 7
	littleChance = 0.02
	// mostChance is that beyond which a time cannot be foretold: two runs then differ by over 15% nearly one time in three.
	mostChance = 0.1
)

// Redraw takes the record of the engine's own run. It returns the draw that is most typical, and a doubt if the draws
// differ widely.
func (e *Engine) Redraw(ctx context.Context, first *record.Run) (typical int, doubt string) {
	isSmall := e.work+workOfFlow*len(e.flows.outcomes) <= mostWorkRedrawn && e.Acked() <= mostPayloadRedrawn
	if !isSmall || first.Transport.CNPs == 0 || len(first.Doubts) > 0 {
		return 0, ""
	}
	all := e.drawUpTo(ctx, draws{timesOf(first)}, firstDraws)
	if _, chance := all.widest(); chance < littleChance {
		return 0, ""
	}
	all = e.drawUpTo(ctx, all, mostDraws)
	position, chance := all.widest()
	if ctx.Err() != nil {
		return 0, "it was interrupted before it could tell how much the result turns on chance"
	}
	if chance > mostChance {
		times := all.timesAt(position)
		doubt = fmt.Sprintf("%s turns on which packets happen to be marked: it took from %v to %v in %d draws",
			all[0][position].name, rounded(floats.Min(times)), rounded(floats.Max(times)), len(all))
	}
	return all.typical(), doubt
}

// draws has the same times of each.
type draws [][]timed

func (e *Engine) drawUpTo(ctx context.Context, known draws, count int) draws {
	more := make(draws, count-len(known))
	agenda.Share(len(more), 1, e.network.Threads, func(_, first, end int) {
		for i := first; i < end; i++ {
			again := New(e.model, fluid.Config{Threads: 1, Draw: len(known) + i})
			ending := again.Run(ctx, unsampled{again, func(float64) {}})
			more[i] = timesOf(again.Record(ending))
		}
	})
	return append(known, more...)
}

func (d draws) timesAt(position int) []float64 {
	times := make([]float64, len(d))
	for draw := range d {
		times[draw] = d[draw][position].time
	}
	return times
}

// widest finds the time that is most left to chance.
func (d draws) widest() (position int, chance float64) {
	chances := make([]float64, len(d[0]))
	for i := range chances {
		mean, deviation := stat.MeanStdDev(d.timesAt(i), nil)
		chances[i] = deviation / max(1, mean)
	}
	return floats.MaxIdx(chances), floats.Max(chances)
}

// typical is the draw whose time that is furthest from its mean is least so.
func (d draws) typical() int {
	misses := make([]float64, len(d))
	for position := range d[0] {
		times := d.timesAt(position)
		mean := stat.Mean(times, nil)
		for draw, time := range times {
			misses[draw] = max(misses[draw], math.Abs(time-mean)/max(1, mean))
		}
	}
	return floats.MinIdx(misses)
}

func rounded(time float64) units.Time { return units.Time(time).Truncate(units.Microsecond) }

// timed is a time that a run's summary gives.
type timed struct {
	name string
	time float64 // in picoseconds
}

// timesOf lists each job's step and the mean of each of its collectives. Without jobs it gives the whole run's time.
func timesOf(r *record.Run) []timed {
	if len(r.Jobs) == 0 {
		return []timed{{"the run", float64(r.End - r.Begin)}}
	}
	var times []timed
	for i := range r.Jobs {
		j := &r.Jobs[i]
		times = append(times, timed{"the step of " + j.Name, float64(j.StepTime())})
		sums := make([]float64, len(j.Rows))
		counts := make([]float64, len(j.Rows))
		for _, run := range j.Collectives {
			sums[run.Row] += float64(run.End - run.Start)
			counts[run.Row]++
		}
		for row, sum := range sums {
			times = append(times, timed{fmt.Sprintf("the %s of %s", j.Rows[row].Kind, j.Name), sum / max(1, counts[row])})
		}
	}
	return times
}
