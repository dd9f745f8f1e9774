package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/web/plot"
)

// The plots of a run that have its queues over time. They are stored, so they must keep their names.
const (
	DeepestQueuePlot = "deepest-queue"
	AllQueuesPlot    = "all-queues"
)

const portsListed = 5

// Queues is the lengths of both runs' queues. A queue is one priority of one port.
type Queues struct {
	Figures []Figure    `json:"figures"`
	Ports   []PortQueue `json:"deepest_ports"` // in either run
}

// PortQueue is the peak of a port's deepest queue. A run whose folder has no table of ports has nil.
type PortQueue struct {
	Port   string   `json:"port"`
	Peer   string   `json:"peer"`
	A      *float64 `json:"a"`
	B      *float64 `json:"b"`
	Change *float64 `json:"change"`
}

func queues(a, b *runfolder.Run) Queues {
	figure := func(name, label string, of func(*runfolder.Run) *float64) Figure {
		f := Figure{Name: name, Label: label, Unit: Bytes, A: of(a), B: of(b)}
		f.Change = Change(f.A, f.B)
		return f
	}
	return Queues{
		Figures: []Figure{
			figure("peak_bytes", "deepest, at its peak", peakQueue),
			figure("mean_deepest_bytes", "deepest, mean over time", meanOf(DeepestQueuePlot)),
			figure("mean_total_bytes", "all together, mean over time", meanOf(AllQueuesPlot)),
		},
		Ports: deepestPorts(a, b),
	}
}

func peakQueue(r *runfolder.Run) *float64 {
	if r.PeakQueues == nil {
		return nil
	}
	var peak int64
	for _, bytes := range r.PeakQueues {
		peak = max(peak, bytes)
	}
	return new(float64(peak))
}

// meanOf weighs the levels of a plot by how long they last.
func meanOf(name string) func(*runfolder.Run) *float64 {
	return func(r *runfolder.Run) *float64 {
		i := slices.IndexFunc(r.Plots, func(p plot.Plot) bool { return p.Name == name && len(p.Series) > 0 })
		if i < 0 {
			return nil
		}
		var sum, length float64
		for _, level := range r.Plots[i].Series[0].Points {
			sum += float64(level.Y * (level.End - level.X))
			length += level.End - level.X
		}
		if length <= 0 {
			return nil
		}
		return new(sum / length)
	}
}

func deepestPorts(a, b *runfolder.Run) []PortQueue {
	deeper := map[runfolder.Port]int64{}
	maps.Copy(deeper, a.PeakQueues)
	for port, bytes := range b.PeakQueues {
		deeper[port] = max(deeper[port], bytes)
	}
	ports := slices.SortedFunc(maps.Keys(deeper), func(x, y runfolder.Port) int {
		return cmp.Or(cmp.Compare(deeper[y], deeper[x]), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Peer, y.Peer))
	})
	listed := []PortQueue{}
	for _, port := range ports[:min(len(ports), portsListed)] {
		peakIn := func(r *runfolder.Run) *float64 {
			if r.PeakQueues == nil {
				return nil
			}
			return new(float64(r.PeakQueues[port]))
		}
		listed = append(listed, PortQueue{port.Name, port.Peer, peakIn(a), peakIn(b), Change(peakIn(a), peakIn(b))})
	}
	return listed
}
