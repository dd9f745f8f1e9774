package report

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

const meanRankRow = "the mean rank"

var activityColours = map[string]plot.Colour{
	sim.Compute: plot.Blue,
	sim.Bubble:  plot.Pale,
	sim.Idle:    plot.Grey,
	"tensor":    plot.Sky,
	"data":      plot.Orange,
	"pipeline":  plot.Purple,
	"expert":    plot.Red,
	"context":   plot.Green,
}

// spareColours are for the other kinds of communication, in turn.
var spareColours = []plot.Colour{plot.Orange, plot.Red, plot.Pink, plot.Yellow, plot.Green, plot.Purple, plot.Brown}

// activitySeries has an empty series for each activity.
func activitySeries(activities []string) []plot.Series {
	spare := slices.DeleteFunc(slices.Clone(spareColours), func(colour plot.Colour) bool {
		return slices.ContainsFunc(activities, func(activity string) bool { return activityColours[activity] == colour })
	})
	all := make([]plot.Series, len(activities))
	for i, activity := range activities {
		colour, isKnown := activityColours[activity]
		if !isKnown && len(spare) > 0 {
			colour = spare[0]
			spare = spare[1:]
		} else if !isKnown {
			colour = plot.Ink
		}
		all[i] = plot.Series{Name: activity, Style: plot.Spans, Pen: solid(colour)}
		if activity == sim.Idle {
			all[i].Name = "waiting for other ranks"
		}
	}
	return all
}

// stack sets times end to end in a new row of a plot. There is one for each series.
func stack(p *plot.Plot, series []plot.Series, row string, times []float64, step float64) {
	y := float64(len(p.Y.Places))
	p.Y.Places = append(p.Y.Places, plot.Place{At: y, Name: row})
	from := 0.0
	for i, ns := range times {
		if ns > 0 {
			figures := Span(ns) + ", " + percent(ns/step)
			tip := fmt.Sprintf("%s: %s\n%s of the step", row, series[i].Name, figures)
			series[i].Points = append(series[i].Points,
				plot.Point{X: from, End: from + ns, Y: y, Label: figures, Tip: tip})
			from += ns
		}
	}
}

func stepFrame(job string) plot.Plot {
	return plot.Plot{
		Name: stepPlot + " " + job, Title: "Where a step went", Subtitle: job, Shape: plot.Wide,
		X: plot.Axis{Label: "time", Unit: plot.Nanoseconds, Scale: plot.Clock}, Y: plot.Axis{Scale: plot.Rows},
	}
}

func (d *stepData) barsPlot(job string) plot.Plot {
	p := stepFrame(job)
	step := 0.0
	for _, ns := range d.Spent {
		step += ns
	}
	if step == 0 {
		return p
	}
	series := activitySeries(d.Activities)
	stack(&p, series, meanRankRow, d.Spent, step)
	stack(&p, series, "critical path", d.OnPath, step)
	p.Add(series...)
	if d.Perfect > 0 {
		whole := []plot.Series{{Name: "whole step", Style: plot.Spans, Pen: solid(plot.Slate)}}
		stack(&p, whole, "on a perfect network", []float64{d.Perfect}, step)
		p.Add(whole...)
	}
	return p
}

// timelinePlot divides each column from the bottom up among the activities that it has.
func (d *stepData) timelinePlot(job string) plot.Plot {
	length := d.End - d.Start
	p := plot.Plot{
		Name: "ranks " + job, Title: d.Timeline.Title + ", rank by rank", Subtitle: job, Shape: plot.Wide,
		X: plot.Axis{Label: "time into it", Unit: plot.Nanoseconds, Scale: plot.Clock, Span: []float64{0, length}},
		Y: plot.Axis{Scale: plot.Rows},
	}
	series := activitySeries(d.Activities)
	for row, lane := range d.Timeline.Lanes {
		p.Y.Places = append(p.Y.Places, plot.Place{At: float64(row), Name: lane.Name})
		for i := range series {
			spans, share := lane.spansOf(i, length)
			tip := fmt.Sprintf("%s\n%s: %s of the time shown", lane.Name, series[i].Name, percent(share))
			for _, span := range spans {
				span.Y = float64(row)
				span.Tip = tip
				series[i].Points = append(series[i].Points, span)
			}
		}
	}
	p.Add(series...)
	return p
}

// spansOf gives the parts of a lane that one activity has, and their share of it.
func (lane *rankLaneData) spansOf(activity int, length float64) (spans []plot.Point, share float64) {
	column := 0
	for _, stretch := range lane.Stretches {
		start := length * float64(column) / timelineColumns
		column += stretch.Count
		if stretch.Percent[activity] == 0 {
			continue
		}
		whole := 0
		below := 0
		for i, part := range stretch.Percent {
			whole += part
			if i < activity {
				below += part
			}
		}
		spans = append(spans, plot.Point{
			X: start, End: length * float64(column) / timelineColumns,
			Low: float64(below) / float64(whole), High: float64(below+stretch.Percent[activity]) / float64(whole),
		})
		share += float64(stretch.Count*stretch.Percent[activity]) / (100 * timelineColumns)
	}
	return spans, share
}
