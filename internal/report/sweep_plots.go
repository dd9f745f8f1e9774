package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/units"
)

// axisOrder is the values of an axis as they are drawn: quantities rising, and anything else as it was typed.
type axisOrder struct {
	values  []string
	amounts []float64 // nil unless they are quantities
}

func (o axisOrder) isQuantity() bool { return o.amounts != nil }

func orderOf(axis sweep.Axis) axisOrder {
	for _, order := range []axisOrder{
		sortedBy(axis.Values, units.ParseRatio),
		sortedBy(axis.Values, units.ParseTime),
		sortedBy(axis.Values, units.ParseBytes),
		sortedBy(axis.Values, units.ParseRate),
		sortedBy(axis.Values, units.ParseLength),
	} {
		if order.isQuantity() {
			return order
		}
	}
	return axisOrder{values: axis.Values}
}

// sortedBy is empty unless all the values are quantities of one kind.
func sortedBy[Q ~int64 | ~float64](values []string, parse func(string) (Q, error)) (order axisOrder) {
	amounts := map[string]Q{}
	for _, value := range values {
		amount, err := parse(value)
		if err != nil {
			return order
		}
		amounts[value] = amount
	}
	order.values = slices.SortedStableFunc(slices.Values(values),
		func(a, b string) int { return cmp.Compare(amounts[a], amounts[b]) })
	for _, value := range order.values {
		order.amounts = append(order.amounts, float64(amounts[value]))
	}
	return order
}

// axis draws quantities to scale: by their logarithm, if that keeps the closest two further apart.
func (o axisOrder) axis(label string) plot.Axis {
	axis := plot.Axis{Label: label, Places: plot.Named(shownValues(o.values[:min(len(o.values), placesShown)])...)}
	if !o.isQuantity() {
		return axis
	}
	amounts := o.amounts[:len(axis.Places)]
	for i, amount := range amounts {
		axis.Places[i].At = amount
	}
	closest := func(warp func(float64) float64) float64 {
		gap := math.Inf(1)
		for i := 1; i < len(amounts); i++ {
			gap = min(gap, warp(amounts[i])-warp(amounts[i-1]))
		}
		return gap / (warp(amounts[len(amounts)-1]) - warp(amounts[0]))
	}
	const clearly = 1.3
	if amounts[0] > 0 && closest(math.Log) > clearly*closest(func(amount float64) float64 { return amount }) {
		axis.Scale = plot.Log
	}
	return axis
}

// acrossAxis is one with many values, rather one of numbers.
func (v sweepView) acrossAxis() (across int) {
	claim := func(order axisOrder) int {
		if order.isQuantity() {
			return 2 * len(order.values)
		}
		return len(order.values)
	}
	for i, order := range v.orders {
		if claim(order) >= claim(v.orders[across]) {
			across = i
		}
	}
	return across
}

// plots have one key across, and a line for each combination of the others.
func (v sweepView) plots() (plots []plot.Plot, note string) {
	if len(v.Axes) == 0 {
		return nil, ""
	}
	across := v.acrossAxis()
	order := v.orders[across]
	x := order.axis(v.keys()[across])
	lines := v.lines(across)
	if len(lines) > plot.Pens || len(x.Places) < len(order.values) {
		lines = lines[:min(len(lines), plot.Pens)]
		note = fmt.Sprintf("Only %s of the %s points are drawn.",
			wording.Grouped(len(lines)*len(x.Places)), wording.Grouped(len(v.Points)))
	}
	style := plot.Dots
	if order.isQuantity() {
		style = plot.Joined
	}
	for _, f := range v.figures {
		y, scale := axisOf(f)
		p := plot.Plot{
			Name: f.Name, Title: f.Label, Subtitle: strings.TrimSpace(v.seedsCaption() + " " + note),
			X: x, Y: y, Key: v.keysBeside(across), Ring: "best" + v.sameConditions(),
		}
		for i, line := range lines {
			s := plot.Series{Name: line.name, Style: style, Pen: plot.PenAt(i)}
			for n, place := range x.Places {
				point := line.points[order.values[n]]
				if e := point.Figures[f.Name]; e.N > 0 {
					dot := v.dotOf(point, e, f.Unit, scale)
					dot.X = place.At
					dot.Ringed = point.Best && f.Name == v.Objective
					s.Points = append(s.Points, dot)
				}
			}
			p.Add(s)
		}
		plots = append(plots, p)
	}
	return plots, note
}

// seedsCaption says what a dot and its bar stand for.
func (v sweepView) seedsCaption() string {
	if len(v.Seeds) == 1 {
		return "One seed."
	}
	return "Means of " + counted(len(v.Seeds), "seed") + ", with 95% confidence intervals."
}

// dotOf cuts an interval off at zero, below which no figure can be.
func (v sweepView) dotOf(point *sweep.Point, e sweep.Estimate, unit compare.Unit, scale float64) plot.Point {
	all := v.axesWhere(func(sweep.Axis) bool { return true })
	dot := plot.Point{Y: scale * e.Mean}
	dot.Tip = fmt.Sprintf("%s, over %s\n%s", estimated(e, unit), counted(e.N, "seed"), v.settingsOf(point, all))
	if point.Unreliable > 0 {
		dot.Tip += "\nThe fast engine is unreliable here."
		dot.Label = "unreliable"
	}
	if e.Margin != nil && *e.Margin > 0 {
		dot.Low = scale * max(0, e.Mean-*e.Margin)
		dot.High = scale * (e.Mean + *e.Margin)
	}
	return dot
}

// keysBeside are those of the other axes, whose values name the lines.
func (v sweepView) keysBeside(across int) string {
	return strings.Join(slices.Delete(v.keys(), across, across+1), ", ")
}

// line is the points that differ only in one key, by their value of it.
type line struct {
	name   string
	points map[string]*sweep.Point
}

func (v sweepView) lines(across int) []line {
	stride := 1
	length := len(v.Axes[across].Values)
	for _, later := range v.Axes[across+1:] {
		stride *= len(later.Values)
	}
	lines := make([]line, len(v.Points)/length)
	for i := range v.Points {
		point := &v.Points[i]
		l := &lines[i/(stride*length)*stride+i%stride]
		if l.points == nil {
			others := slices.Delete(shownValues(point.Values), across, across+1)
			*l = line{strings.Join(others, ", "), map[string]*sweep.Point{}}
		}
		l.points[point.Values[across]] = point
	}
	return lines
}
