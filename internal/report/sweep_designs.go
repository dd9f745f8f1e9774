package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
)

// conditionsDrawn bounds the plots of designs, of which there is one for each set of conditions.
const conditionsDrawn = 12

// comparesDesigns reports whether the sweep is about hardware: it has designs, prices, or fabrics that differ.
func (v sweepView) comparesDesigns() bool {
	counts := map[[3]int]bool{}
	for _, point := range v.Points {
		if h := point.Hardware; h != nil {
			counts[[3]int{h.Switches, h.SwitchPorts, h.Optics}] = true
		}
	}
	hasDesigns := len(v.Axes) > 0 && v.Axes[0].Key == sweep.DesignKey
	return v.Objective != "" && len(counts) > 0 && (len(counts) > 1 || hasDesigns || v.Prices != nil)
}

// designs sets the objective of each point beside its hardware, with those under the same conditions together.
func (v sweepView) designs(most int) sortableTable {
	objective := sweep.FigureNamed(v.Objective)
	t := sortableTable{Title: "Designs", TextColumns: len(v.Axes) + 1}
	t.Header = append(v.keys(), "mark", objective.Label)
	hasSpread := len(v.Seeds) > 1
	if hasSpread {
		t.Header = append(t.Header, "least", "most")
	}
	t.Header = append(t.Header, "over best")
	faults := v.axesWhere(sweep.Axis.IsOfFaults)
	if len(faults) > 0 {
		t.Header = append(t.Header, "faults cost")
	}
	hasMFU := slices.Contains(v.figures, sweep.FigureNamed(sweep.MFU))
	if hasMFU {
		t.Header = append(t.Header, "MFU")
	}
	t.Header = append(t.Header, "switches", "ports", "optics")
	if v.Prices != nil {
		t.Header = append(t.Header, "cost")
	}
	for _, group := range v.Rivals() {
		best := slices.IndexFunc(group, func(p *sweep.Point) bool { return p.Best })
		for _, point := range group[:max(0, min(len(group), most-len(t.Rows)))] {
			e := point.Figures[v.Objective]
			cells := append(v.valueCells(point), v.designMark(point), estimateCell(e, objective.Unit))
			if hasSpread {
				cells = append(cells,
					estimateCell(sweep.Estimate{N: e.N, Mean: e.Min}, objective.Unit),
					estimateCell(sweep.Estimate{N: e.N, Mean: e.Max}, objective.Unit))
			}
			behind := cell{Text: absent}
			if best >= 0 && e.N > 0 {
				relative := e.Mean/group[best].Figures[v.Objective].Mean - 1
				behind = cell{change(&relative), &relative}
			}
			if point.Best {
				behind.Text = "best"
			}
			cells = append(cells, behind)
			if len(faults) > 0 {
				cells = append(cells, v.faultsCost(point))
			}
			if hasMFU {
				mfu := point.Figures[sweep.MFU]
				mfu.Margin = nil // it only repeats that of the step
				cells = append(cells, estimateCell(mfu, sweep.FigureNamed(sweep.MFU).Unit))
			}
			t.add(point.Unbeaten, append(cells, v.hardwareCells(point.Hardware)...))
		}
	}
	t.Note = v.designsNote(objective) + v.morePoints(most)
	return t
}

// faultsCost sets a point against the same design with the first faults of the sweep, which are usually none.
func (v sweepView) faultsCost(point *sweep.Point) cell {
	base := v.WithFirstFaults(point)
	if base == point || !v.IsRanked(base) || !v.IsRanked(point) {
		return cell{Text: absent}
	}
	relative := point.Figures[v.Objective].Mean/base.Figures[v.Objective].Mean - 1
	return cell{change(&relative), &relative}
}

func (v sweepView) designMark(point *sweep.Point) cell {
	switch {
	case point.Unbeaten:
		return cell{"unbeaten", new(0.0)}
	case !v.IsRanked(point):
		return cell{"not ranked", new(2.0)}
	}
	return cell{"", new(1.0)}
}

func (v sweepView) hardwareCells(h *sweep.Hardware) []cell {
	cells := []cell{{Text: absent}, {Text: absent}, {Text: absent}, {Text: absent}}
	if h != nil {
		cells[0] = countCell(float64(h.Switches))
		cells[1] = countCell(float64(h.SwitchPorts))
		cells[2] = countCell(float64(h.Optics))
	}
	if h != nil && h.Cost != nil {
		cells[3] = countCell(*h.Cost)
	}
	if v.Prices == nil {
		return cells[:3]
	}
	return cells
}

// countCell shows a whole number, or a small one such as a cost in millions with its fraction.
func countCell(value float64) cell {
	if value < 1000 && value != math.Trunc(value) {
		return cell{ratio(value), &value}
	}
	return cell{wording.Grouped(int64(math.Round(value))), &value}
}

func (v sweepView) designsNote(objective sweep.Figure) string {
	outlay := "the numbers of switches, ports and optics"
	if v.IsPriced() {
		outlay = "cost"
	}
	note := fmt.Sprintf("A design is unbeaten if no other%s is as good in both its mean %s and %s, and better in one. "+
		"Times within 0.1%% count as equal. %s",
		v.sameConditions(), objective.Label, outlay, v.seedsNote())
	if faults := v.axesWhere(sweep.Axis.IsOfFaults); len(faults) > 0 {
		note += " What faults cost is the change from the same design with " + v.settingsOf(&v.Points[0], faults) + "."
	}
	if slices.ContainsFunc(v.Points, func(p sweep.Point) bool { return !v.IsRanked(&p) }) {
		note += " One is not ranked if a run of it is missing, unreliable or had trouble."
	}
	for _, point := range v.Points {
		if h := point.Hardware; h != nil && h.Unpriced != "" {
			return note + " Cost is not compared, since " + h.Unpriced + "."
		}
	}
	return note
}

// designPlots set the objective against the cost, or else the switch ports, for each set of conditions.
// All have the same axes, so that conditions can be compared.
func (v sweepView) designPlots() (plots []plot.Plot) {
	groups := v.Rivals()
	var across, up []float64
	for _, group := range groups[:min(len(groups), conditionsDrawn)] {
		p := v.designPlot(group)
		for _, s := range p.Series {
			for _, dot := range s.Points {
				across = append(across, dot.X)
				up = append(up, cmp.Or(dot.Low, dot.Y), cmp.Or(dot.High, dot.Y))
			}
		}
		plots = append(plots, p)
	}
	if across == nil {
		return nil
	}
	for i := range plots {
		plots[i].X.Span = []float64{slices.Min(across), slices.Max(across)}
		plots[i].Y.Span = []float64{slices.Min(up), slices.Max(up)}
	}
	return plots
}

func (v sweepView) designPlot(rivals []*sweep.Point) plot.Plot {
	objective := sweep.FigureNamed(v.Objective)
	choices := v.axesWhere(func(axis sweep.Axis) bool { return !axis.IsCondition() })
	y, scale := axisOf(objective)
	y.Scale = plot.Fitted
	x := plot.Axis{Label: "switch ports", Scale: plot.Fitted, IsWhole: true}
	isPriced := v.IsPriced()
	if isPriced {
		x = plot.Axis{Label: "cost", Scale: plot.Fitted}
	}
	p := plot.Plot{Name: "designs", Title: objective.Label + " against " + x.Label, X: x, Y: y, Ring: "unbeaten"}
	if conditions := v.axesWhere(sweep.Axis.IsCondition); len(conditions) > 0 {
		p.Subtitle = "With " + v.settingsOf(rivals[0], conditions) + ". "
	}
	if len(v.Seeds) > 1 {
		p.Subtitle += "A bar spans the " + counted(len(v.Seeds), "seed") + "."
	} else {
		p.Subtitle += v.seedsCaption()
	}
	for _, point := range rivals[:min(len(rivals), placesShown)] {
		e := point.Figures[v.Objective]
		if e.N == 0 || point.Hardware == nil {
			continue
		}
		dot := plot.Point{X: float64(point.Hardware.SwitchPorts), Y: scale * e.Mean, Ringed: point.Unbeaten}
		if isPriced {
			dot.X = *point.Hardware.Cost
		}
		dot.Low = scale * e.Min
		dot.High = scale * e.Max
		dot.Tip = fmt.Sprintf("%s, over %s\n%s %s\n%s\n%s", estimated(e, objective.Unit), counted(e.N, "seed"),
			x.Label, countCell(dot.X).Text, v.settingsOf(point, choices), v.designMark(point).Text)
		var name string
		name, dot.Label = namesOf(point, choices)
		s := p.SeriesNamed(plot.Series{Name: name, Style: plot.Dots, Pen: plot.PenAt(len(p.Series))})
		s.Points = append(s.Points, dot)
	}
	return p
}

// namesOf names a point's series by its first choice, and its dot by the others.
func namesOf(point *sweep.Point, choices []int) (series, dot string) {
	if len(choices) == 0 {
		return "", ""
	}
	values := shownValues(point.Values)
	var others []string
	for _, axis := range choices[1:] {
		others = append(others, values[axis])
	}
	return values[choices[0]], strings.Join(others, ", ")
}
