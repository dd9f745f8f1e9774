package report

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/sluice/sluice/internal/files/stats"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// The plots of slowdown, which a comparison looks for.
const (
	bySizePlot       = "slowdown-by-size"
	distributionPlot = "slowdown-distribution"
)

var slowdownAxis = plot.Axis{Label: "slowdown", Unit: plot.Ratio, Scale: plot.Log, Span: []float64{1}}

// sizeBins gathers the done flows by the bit length of their size.
type sizeBins struct {
	slowdowns [64][]float32
	bytes     [64]float64
}

func (b *sizeBins) add(f *sim.Flow) {
	bin := bits.Len64(uint64(f.Size))
	b.slowdowns[bin] = append(b.slowdowns[bin], float32(f.Slowdown))
	b.bytes[bin] += float64(f.Size)
}

// sizeBin is some flows of about one size.
type sizeBin struct {
	bytes         float64
	flows         int
	p50, p95, p99 float64
}

func (b *sizeBins) plots() []plot.Plot {
	var bins []sizeBin
	for bin, values := range b.slowdowns {
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		at := func(p int) float64 { return float64(stats.Percentile(values, p)) }
		bins = append(bins, sizeBin{b.bytes[bin] / float64(len(values)), len(values), at(50), at(95), at(99)})
	}
	all := slices.Concat(b.slowdowns[:]...)
	slices.Sort(all)
	line := plot.Series{Name: "flows with at most this slowdown", Style: plot.Line, Pen: solid(plot.Blue)}
	for p := 0; p <= 100 && len(all) > 0; p++ {
		line.Points = append(line.Points, plot.Point{X: float64(stats.Percentile(all, p)), Y: float64(p) / 100})
	}
	spread := plot.Plot{
		Name: distributionPlot, Title: "Distribution of slowdown",
		X: slowdownAxis, Y: plot.Axis{Label: "flows", Unit: plot.Share},
	}
	spread.Add(line)
	return []plot.Plot{slowdownBySize(bins), spread}
}

func slowdownBySize(bins []sizeBin) plot.Plot {
	p := plot.Plot{
		Name: bySizePlot, Title: "Slowdown by flow size",
		X: plot.Axis{Label: "flow size", Unit: plot.Bytes, Scale: plot.Log}, Y: slowdownAxis,
	}
	tail := plot.Series{Name: "p99", Style: plot.Joined, Pen: plot.Pen{Colour: plot.Red, Pattern: 2}}
	high := plot.Series{Name: "p95", Style: plot.Joined, Pen: dashed(plot.Orange)}
	median := plot.Series{Name: "p50", Style: plot.Joined, Pen: solid(plot.Blue)}
	for _, bin := range bins {
		tip := fmt.Sprintf("About %s\nFlows: %s\np99: %s\np95: %s\np50: %s",
			size(int64(bin.bytes)), wording.Grouped(bin.flows), ratio(bin.p99), ratio(bin.p95), ratio(bin.p50))
		tail.Points = append(tail.Points, plot.Point{X: bin.bytes, Y: bin.p99, Tip: tip})
		high.Points = append(high.Points, plot.Point{X: bin.bytes, Y: bin.p95, Tip: tip})
		median.Points = append(median.Points, plot.Point{X: bin.bytes, Y: bin.p50, Tip: tip})
	}
	if len(bins) == 1 { // which would lie on the vertical axis
		p.X.Span = []float64{bins[0].bytes / 2, 2 * bins[0].bytes}
	}
	p.Add(tail, high, median)
	return p
}

// SummaryPlots are all that can be drawn of a run whose folder is from a release that kept no plots.
func SummaryPlots(s *sim.Summary) []plot.Plot {
	var bins []sizeBin
	for _, class := range s.BySize {
		middle := math.Sqrt(float64(max(1, class.MinBytes)) * float64(max(1, class.MaxBytes)))
		bins = append(bins, sizeBin{middle, class.Flows, class.Slowdown.P50, class.Slowdown.P95, class.Slowdown.P99})
	}
	if bins == nil {
		return nil
	}
	return []plot.Plot{slowdownBySize(bins)}
}
