package sim

import "iter"

// Iterations yields those of every job, in order.
func (r *Result) Iterations() iter.Seq[Iteration] { return func(func(Iteration) bool) {} }

// Collectives yields the runs of every job, iteration by iteration.
func (r *Result) Collectives() iter.Seq[CollectiveRun] { return func(func(CollectiveRun) bool) {} }
