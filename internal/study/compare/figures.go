package compare

import (
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/sim"
)

// Unit is what a figure measures.
type Unit string

// The units.
const (
	Count       Unit = "count"
	Nanoseconds Unit = "ns"
	Bytes       Unit = "bytes"
	Gbps        Unit = "gbps"
	GBps        Unit = "gbytes_per_s"
	Ratio       Unit = "ratio"
	Share       Unit = "share" // of 1
)

// Figure is one number of both runs. A run that does not have it has nil.
type Figure struct {
	Name   string   `json:"name"`
	Label  string   `json:"-"`
	Unit   Unit     `json:"unit"`
	A      *float64 `json:"a"`
	B      *float64 `json:"b"`
	Change *float64 `json:"change"` // B/A - 1
}

// Change is b/a - 1, or nil where that has no meaning.
func Change(a, b *float64) *float64 {
	switch {
	case a == nil || b == nil:
		return nil
	case *a == *b:
		return new(0.0)
	case math.IsInf(*b / *a, 0):
		return nil
	}
	return new(*b / *a - 1)
}

// measure is how to find a figure in a T.
type measure[T any] struct {
	name, label string
	unit        Unit
	of          func(*T) float64
}

// take measures both sides, either of which may be nil.
func take[T any](measures []measure[T], a, b *T) (figures []Figure) {
	for _, m := range measures {
		f := Figure{Name: m.name, Label: m.label, Unit: m.unit}
		if a != nil {
			f.A = new(m.of(a))
		}
		if b != nil {
			f.B = new(m.of(b))
		}
		f.Change = Change(f.A, f.B)
		figures = append(figures, f)
	}
	return figures
}

var (
	ofTheRun = []measure[sim.Summary]{
		{"done", "flows done", Count, func(s *sim.Summary) float64 { return float64(s.Flows - s.Unfinished) }},
		{"unfinished", "flows not done", Count, func(s *sim.Summary) float64 { return float64(s.Unfinished) }},
		{"duration_ns", "duration", Nanoseconds, func(s *sim.Summary) float64 { return s.EndNs - s.StartNs }},
		{"throughput_gbps", "throughput", Gbps, func(s *sim.Summary) float64 { return s.ThroughputGbps }},
	}
	ofDoneFlows = []measure[sim.Summary]{
		{"slowdown.mean", "slowdown, mean", Ratio, func(s *sim.Summary) float64 { return s.Slowdown.Mean }},
		{"slowdown.p50", "slowdown, p50", Ratio, func(s *sim.Summary) float64 { return s.Slowdown.P50 }},
		{"slowdown.p99", "slowdown, p99", Ratio, func(s *sim.Summary) float64 { return s.Slowdown.P99 }},
		{"fct_ns.p50", "completion, p50", Nanoseconds, func(s *sim.Summary) float64 { return s.FCTNs.P50 }},
		{"fct_ns.p99", "completion, p99", Nanoseconds, func(s *sim.Summary) float64 { return s.FCTNs.P99 }},
	}
	ofTheFabric = []measure[sim.Summary]{
		{"pauses", "pauses", Count, func(s *sim.Summary) float64 { return float64(s.Pauses) }},
		{"paused_ns", "time paused", Nanoseconds, func(s *sim.Summary) float64 { return s.PausedNs }},
		{"marks", "marks", Count, func(s *sim.Summary) float64 { return float64(s.Marks) }},
		{"drops", "drops", Count, func(s *sim.Summary) float64 { return float64(s.Drops) }},
		{
			"retransmitted",
			"packets sent again",
			Count,
			func(s *sim.Summary) float64 { return float64(s.Retransmitted) },
		},
		{"timeouts", "timeouts", Count, func(s *sim.Summary) float64 { return float64(s.Timeouts) }},
	}
	ofRequests = []measure[sim.Latency]{
		{"p50", "p50", Nanoseconds, func(l *sim.Latency) float64 { return l.Ns.P50 }},
		{"p99", "p99", Nanoseconds, func(l *sim.Latency) float64 { return l.Ns.P99 }},
		{"p999", "p99.9", Nanoseconds, func(l *sim.Latency) float64 { return l.P999Ns }},
	}
	ofFlowTime = []measure[sim.TimeShares]{
		{"sending", "sending", Share, func(t *sim.TimeShares) float64 { return t.Sending }},
		{"rate_limited", "rate-limited", Share, func(t *sim.TimeShares) float64 { return t.RateLimited }},
		{"paused", "paused", Share, func(t *sim.TimeShares) float64 { return t.Paused }},
		{"retransmitting", "retransmitting", Share, func(t *sim.TimeShares) float64 { return t.Retransmitting }},
		{"waiting", "waiting", Share, func(t *sim.TimeShares) float64 { return t.Waiting }},
	}
)

func figures(a, b *sim.Summary) []Figure {
	ifAnyDone := func(s *sim.Summary) *sim.Summary {
		if s.Unfinished >= s.Flows || s.WarmUp != nil && s.MeasuredFlows() == 0 {
			return nil
		}
		return s
	}
	return slices.Concat(take(ofTheRun, a, b), take(ofDoneFlows, ifAnyDone(a), ifAnyDone(b)),
		latencies(a.Latency, b.Latency), fabricFigures(a, b))
}

// fabricFigures leaves out what a run's engine does not count.
func fabricFigures(a, b *sim.Summary) (figures []Figure) {
	for i, m := range ofTheFabric {
		ifCounted := func(s *sim.Summary) *sim.Summary {
			if !s.Counts(m.name) {
				return nil
			}
			return s
		}
		figures = append(figures, take(ofTheFabric[i:i+1], ifCounted(a), ifCounted(b))...)
	}
	return figures
}

func latencies(a, b []sim.Latency) (figures []Figure) {
	var workloads []int
	for _, l := range slices.Concat(a, b) {
		workloads = append(workloads, l.Workload)
	}
	slices.Sort(workloads)
	for _, workload := range slices.Compact(workloads) {
		answered := func(list []sim.Latency) *sim.Latency {
			i := slices.IndexFunc(list,
				func(l sim.Latency) bool { return l.Workload == workload && l.Unanswered < l.Requests })
			if i >= 0 {
				return &list[i]
			}
			return nil
		}
		number := strconv.Itoa(workload)
		for _, f := range take(ofRequests, answered(a), answered(b)) {
			f.Name = "latency_ns." + number + "." + f.Name
			f.Label = "latency of workload." + number + ", " + f.Label
			figures = append(figures, f)
		}
	}
	return figures
}

// timeSpent takes shares that are all zero for absent, as they are where no flow began.
func timeSpent(a, b *sim.TimeShares) []Figure {
	known := func(t *sim.TimeShares) *sim.TimeShares {
		if *t == (sim.TimeShares{}) {
			return nil
		}
		return t
	}
	return take(ofFlowTime, known(a), known(b))
}
