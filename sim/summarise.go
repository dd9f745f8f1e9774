package sim

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/files/stats"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// The summary's lists are short enough to read in a terminal.
const (
	portsListed   = 5
	notDoneListed = 20
)

func (r *Result) summarise() {
	m := r.run.Model
	totals := &r.run.Transport
	r.Summary = Summary{
		Version:        summaryVersion,
		Flows:          len(m.Traffic.Flows),
		Engine:         m.Scenario.Engine,
		Unreliable:     r.run.Doubts,
		Skimmed:        r.run.IsSkimmed,
		HandedOver:     r.run.IsHandedOver,
		Ended:          r.run.Ending.String(),
		StartNs:        r.run.Begin.Nanoseconds(),
		EndNs:          r.run.End.Nanoseconds(),
		Hosts:          m.Graph.Hosts,
		Switches:       m.Graph.Switches(),
		Links:          len(m.Graph.Ports) / 2,
		Seed:           *m.Scenario.Seed,
		Compat:         m.Scenario.Compat,
		PFC:            append([]int{}, m.Profiles[0].LosslessPriorities()...),
		CC:             CC{m.Scenario.CC.Algorithm, m.Scenario.CC.Params},
		CNPs:           totals.CNPs,
		Naks:           totals.Naks,
		RNRNaks:        totals.RNRNaks,
		Timeouts:       totals.Timeouts,
		Retransmitted:  totals.Retransmitted,
		BySize:         []SizeClass{},
		BusiestPorts:   []BusyPort{},
		FullestBuffers: []FullBuffer{},
		DropSites:      []DropSite{},
		NotDone:        []NotDone{},
	}
	r.summariseFlows()
	r.summariseControls()
	r.summariseLatency()
	r.summariseProbes()
	r.summariseJobs()
	r.summarisePorts()
	r.summariseUplinks()
	r.summariseRandomFailures()
	r.summariseBuffers()
	r.summariseSubnet()
	r.summariseUET()
	r.summariseUncounted()
	r.Summary.Findings = r.explainer.Findings()
}

func (r *Result) summariseFlows() {
	s := &r.Summary
	var classes [len(sizeClassEnds) + 1]SizeClass
	var slowdowns [len(classes)][]float64
	times := make([]float64, 0, s.Flows)
	var measured units.Bytes
	var warmUpFlows int
	for id := range traffic.FlowID(s.Flows) {
		f := r.flow(id)
		s.AckedBytes += int64(f.Acked)
		measured += r.ackedAfterWarmUp(id, &f)
		if f.InWarmUp {
			warmUpFlows++
		}
		if f.Status != Done {
			s.Unfinished++
			if f.Status == Failed {
				s.Failed++
			}
			if len(s.NotDone) < notDoneListed {
				s.NotDone = append(s.NotDone, NotDone{f.ID, f.Src, f.Dst, f.Status, r.explainer.WhyNotDone(id)})
			}
			continue
		}
		if f.InWarmUp {
			continue
		}
		i, _ := slices.BinarySearch(sizeClassEnds[:], f.Size)
		class := &classes[i]
		size := int64(f.Size)
		class.MinBytes = min(cmp.Or(class.MinBytes, size), size)
		class.MaxBytes = max(class.MaxBytes, size)
		class.Flows++
		slowdowns[i] = append(slowdowns[i], f.Slowdown)
		times = append(times, f.FCT.Nanoseconds())
	}
	s.FCTNs = spreadOf(times)
	s.ThroughputGbps = r.throughputOf(measured)
	if end := r.run.Model.Scenario.WarmUp; end > 0 {
		s.WarmUp = &WarmUp{end.Nanoseconds(), warmUpFlows, s.AckedBytes - int64(measured)}
	}
	for _, moves := range r.run.Moves {
		s.NewPaths += int64(moves)
	}
	s.TimeSpent = TimeShares(r.run.TimeShares())
	all := times[:0]
	for i, class := range classes {
		if class.Flows > 0 {
			if i > 0 {
				class.AboveBytes = int64(sizeClassEnds[i-1])
			}
			class.Slowdown = spreadOf(slowdowns[i])
			s.BySize = append(s.BySize, class)
			all = append(all, slowdowns[i]...)
		}
	}
	s.Slowdown = spreadOf(all)
}

// spreadOf sorts the values.
func spreadOf(values []float64) Spread {
	if len(values) == 0 {
		return Spread{}
	}
	slices.Sort(values)
	var sum float64
	for _, value := range values {
		sum += value
	}
	return Spread{
		Mean: sum / float64(len(values)),
		P50:  stats.Percentile(values, 50),
		P95:  stats.Percentile(values, 95),
		P99:  stats.Percentile(values, 99),
		Max:  values[len(values)-1],
	}
}
