package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

var (
	messageAxis   = plot.Axis{Label: "size", Unit: plot.Bytes, Scale: plot.Log}
	bandwidthAxis = plot.Axis{Label: "bus bandwidth", Unit: plot.GBps}
)

// measuredPlots have, for each kind of collective that both the run and a log have, the bandwidths by size, and their
// ratio, which also shows the small sizes.
func measuredPlots(jobs []sim.Job, tests []nccl.Test) (plots []plot.Plot) {
	for _, job := range nccl.Beside(jobs, tests) {
		for _, rows := range byKind(job.Collectives) {
			subject := jobName(job.Name) + ": " + kindOf(&rows[0].Collective).String()
			rows = slices.DeleteFunc(slices.Clone(rows), func(row nccl.Collective) bool {
				return row.Measured == nil || row.Measured.Ratio == nil || row.BusBandwidth <= 0
			})
			slices.SortStableFunc(rows, func(a, b nccl.Collective) int { return cmp.Compare(a.Bytes, b.Bytes) })
			if len(rows) > 0 && len(plots) < 2*plotsOfJobs {
				plots = append(plots, measuredPair(subject, rows)...)
			}
		}
	}
	return plots
}

func measuredPair(subject string, rows []nccl.Collective) []plot.Plot {
	predicted := plot.Series{Name: "predicted", Style: plot.Joined, Pen: plot.PenAt(0)}
	measured := plot.Series{Name: "measured", Style: plot.Joined, Pen: plot.PenAt(1)}
	ratios := plot.Series{Name: "predicted over measured", Style: plot.Joined, Pen: plot.PenAt(0)}
	for _, row := range rows {
		inLog := row.Measured.BusBandwidth
		tip := fmt.Sprintf("%s, by %s\nPredicted: %s\nMeasured: %s\nRatio: %s",
			size(row.Bytes), strings.TrimSpace(row.Algorithm+" "+row.Protocol),
			plot.GBps.Text(row.BusBandwidth), plot.GBps.Text(inLog), ratio(*row.Measured.Ratio))
		bytes := float64(row.Bytes)
		predicted.Points = append(predicted.Points, plot.Point{X: bytes, Y: row.BusBandwidth, Tip: tip})
		measured.Points = append(measured.Points, plot.Point{X: bytes, Y: inLog, Tip: tip})
		ratios.Points = append(ratios.Points, plot.Point{X: bytes, Y: *row.Measured.Ratio, Tip: tip})
	}
	// The axis always spans a factor of two each way, so that a small error looks small.
	ratioAxis := plot.Axis{Label: "ratio", Unit: plot.Ratio, Scale: plot.Log, Span: []float64{0.5, 2}, Rule: new(1.0)}
	return []plot.Plot{
		{
			Name: "measured " + subject, Title: "Predicted and measured", Subtitle: subject,
			X: messageAxis, Y: bandwidthAxis, Series: []plot.Series{predicted, measured},
		},
		{
			Name: "measured ratio " + subject, Title: "Predicted over measured", Subtitle: subject,
			X: messageAxis, Y: ratioAxis, Series: []plot.Series{ratios},
		},
	}
}
