package tune

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/study/sweep"
)

// Objective is what is to be made small.
type Objective string

// The objectives.
const (
	Slowdown  Objective = "slowdown"
	JobTime   Objective = "job-time"
	PauseTime Objective = "pause-time"
)

// Objectives lists them.
var Objectives = []string{string(Slowdown), string(JobTime), string(PauseTime)}

// Figure is what stands for the objective.
func (o Objective) Figure() string {
	return map[Objective]string{Slowdown: sweep.TailSlowdown, JobTime: sweep.JobTime, PauseTime: sweep.PauseTime}[o]
}

// outcome is the records of one candidate, by workload and then by seed.
type outcome [][]*sweep.Record

// has reports whether any of the records is so.
func (o outcome) has(is func(*sweep.Record) bool) bool {
	return slices.ContainsFunc(slices.Concat(o...), is)
}

// pair is a candidate and the start, on the same seeds.
type pair struct{ tried, start outcome }

// valuesOf is nil unless every record has the figure, and can be relied on.
func valuesOf(records []*sweep.Record, figure string) (values []float64) {
	for _, r := range records {
		value, has := r.Figures[figure]
		if !has || r.IsUnreliable() {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// change is the candidate's difference from the start, seed by seed, as a share of the start's mean. Workloads count
// alike, but for those in which the start has none of the figure. It is nil if no workload counts, or a run lacks it.
func (p pair) change(figure string) *sweep.Estimate {
	shares := make([]float64, len(p.start[0]))
	counted := 0.0
	for w := range p.start {
		was := valuesOf(p.start[w], figure)
		is := valuesOf(p.tried[w], figure)
		if was == nil || slices.Max(was) == 0 {
			continue
		}
		if is == nil {
			return nil
		}
		mean := sweep.Estimated(was).Mean
		for seed := range shares {
			shares[seed] += (is[seed] - was[seed]) / mean
		}
		counted++
	}
	if counted == 0 {
		return nil
	}
	for seed := range shares {
		shares[seed] /= counted
	}
	return new(sweep.Estimated(shares))
}

// bound is a figure that must not get worse by more than a share, in any workload.
type bound struct {
	figure       string
	slack        float64
	moreIsBetter bool
}

func (t *Tuner) limits() []bound {
	limits := []bound{
		{figure: sweep.Unfinished},
		{figure: sweep.Drops},
		{figure: sweep.PauseTime},
		{sweep.BulkRate, t.ThroughputLoss, true},
	}
	if t.Objective == PauseTime { // or else slowing everything down would win
		limits = append(limits, bound{figure: sweep.TailSlowdown})
	}
	return limits
}

// breach is a limit that a candidate goes beyond in one workload.
type breach struct {
	bound
	workload      string
	before, after float64 // means; after is NaN if a run lacks the figure
}

func (b breach) name() string {
	return fmt.Sprint(sweep.FigureNamed(b.figure).Label, " in ", b.workload)
}

func namesOf(breaches []breach) (names []string) {
	for _, b := range breaches {
		names = append(names, b.name())
	}
	return names
}

// broken has the limits that a candidate goes beyond, and says how far, from 0 to 1 for each.
func (t *Tuner) broken(p pair) (breaches []breach, excess float64) {
	for w := range p.start {
		for _, l := range t.limits() {
			was := valuesOf(p.start[w], l.figure)
			is := valuesOf(p.tried[w], l.figure)
			if was == nil {
				continue
			}
			beyond := 1.0
			before := sweep.Estimated(was).Mean
			after := math.NaN()
			if is != nil {
				after = sweep.Estimated(is).Mean
				beyond = (after - before) / max(before, math.SmallestNonzeroFloat64)
				if l.moreIsBetter {
					beyond = -beyond
				}
				beyond = min(beyond-l.slack, 1)
			}
			if beyond > 0 {
				breaches = append(breaches, breach{l, t.Workloads[w].Name, before, after})
				excess += beyond
			}
		}
	}
	return breaches, excess
}

// The costs of what has no score. They are beyond any other, and in this order.
const (
	costOfFailure = 1e9
	costOfRefusal = 2e9
)

// cost orders candidates. Beyond a limit it rises steeply, but leaves the search a slope to come back by.
func (t *Tuner) cost(p pair) float64 {
	const step, slope = 0.1, 4
	var cost float64
	if change := p.change(t.Objective.Figure()); change != nil {
		cost = change.Mean
	} else if t.Objective != PauseTime || p.tried.has(isUnusable) {
		return costOfFailure
	}
	if _, excess := t.broken(p); excess > 0 {
		cost += step + float64(slope*excess)
	}
	return cost
}

func isUnusable(r *sweep.Record) bool { return r.Error != "" || r.IsUnreliable() }
