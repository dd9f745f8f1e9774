package report

import (
	"slices"

	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
)

// sizePlotsShown keeps the plots by size from crowding out the others.
const sizePlotsShown = 6

// sizePlots has the tail slowdown against flow size: a plot for each of the last few values of the key that the other
// plots have across, with their lines. It has none if all flows are in one class.
func (v sweepView) sizePlots() (plots []plot.Plot) {
	classes := v.sizeClasses()
	if len(classes) < 2 || len(v.Axes) == 0 {
		return nil
	}
	across := v.acrossAxis()
	values := v.orders[across].values
	lines := v.lines(across)
	if len(lines) == 1 { // one plot can hold the whole sweep
		p := v.sizePlot("", v.keys()[across], classes)
		for i, value := range values[:min(len(values), plot.Pens)] {
			point := lines[0].points[value]
			p.Add(v.sizeSeries(point, classes, shownValues(point.Values)[across], i))
		}
		return []plot.Plot{p}
	}
	for _, value := range values[max(0, len(values)-sizePlotsShown):] {
		p := v.sizePlot(", "+v.settingsOf(lines[0].points[value], []int{across}), v.keysBeside(across), classes)
		p.Name += " " + value
		for i, line := range lines[:min(len(lines), plot.Pens)] {
			p.Add(v.sizeSeries(line.points[value], classes, line.name, i))
		}
		plots = append(plots, p)
	}
	return plots
}

// sizeClasses has the lower ends of those that any point has, in rising order.
func (v sweepView) sizeClasses() (classes []int64) {
	for _, point := range v.Points {
		for _, class := range point.BySize {
			classes = append(classes, class.AboveBytes)
		}
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

func (v sweepView) sizePlot(of, key string, classes []int64) plot.Plot {
	var names []string
	for _, above := range classes {
		names = append(names, size(above))
	}
	return plot.Plot{
		Name: bySizePlot, Title: "p99 slowdown by size" + of, Subtitle: v.seedsCaption(), Key: key,
		X: plot.Axis{Label: "class of flow size, from", Places: plot.Named(names...)},
		Y: plot.Axis{Label: "p99 slowdown", Unit: plot.Ratio},
	}
}

func (v sweepView) sizeSeries(point *sweep.Point, classes []int64, name string, pen int) plot.Series {
	s := plot.Series{Name: name, Style: plot.Joined, Pen: plot.PenAt(pen)}
	for _, class := range point.BySize {
		dot := v.dotOf(point, class.P99, compare.Ratio, 1)
		dot.X = float64(slices.Index(classes, class.AboveBytes))
		s.Points = append(s.Points, dot)
	}
	return s
}
