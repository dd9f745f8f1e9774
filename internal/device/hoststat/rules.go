package hoststat

import (
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// A Rule makes a counter of the sum of some counts. Of two rules for one counter, the later wins if its counts
// are there.
type Rule struct {
	Counter telemetry.Counter
	Names   []string
	// Factor and Divisor turn the sum into the counter's unit. Zero stands for one.
	Factor, Divisor uint64
	// TakesAny says that it needs only one of the counts, and adds up those that are there.
	TakesAny bool
}

func sumOf(c telemetry.Counter, factor uint64, names ...string) Rule {
	return Rule{Counter: c, Factor: factor, Names: names}
}

// AnyOf is the rule that adds up whichever of some counts are there.
func AnyOf(c telemetry.Counter, names ...string) Rule {
	return Rule{Counter: c, Names: names, TakesAny: true}
}

// Value also gives the names of the counts that went into it.
func (r *Rule) Value(c Counts) (value uint64, names []string, present bool) {
	names = r.Names
	if r.TakesAny {
		names = c.those(names)
	}
	total, present := c.sum(names...)
	return total * max(1, r.Factor) / max(1, r.Divisor), names, present && len(names) > 0
}

// those leaves out the names that have no count.
func (c Counts) those(names []string) []string {
	isAbsent := func(name string) bool {
		_, present := c[name]
		return !present
	}
	return slices.DeleteFunc(slices.Clone(names), isAbsent)
}

func (c Counts) apply(rules []Rule, lanes *telemetry.Lanes, port string, priority telemetry.Priority) {
	for _, r := range rules {
		if value, _, present := r.Value(c); present {
			lanes.Set(port, priority, r.Counter, value)
			continue
		}
		value, stopped := c.sumAtCeiling(r.Names...)
		if stopped && telemetry.With(telemetry.Fault).Has(r.Counter) {
			lanes.SetCeiling(port, priority, r.Counter, value)
		}
	}
}
