package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/sweep"
)

// What keeps the output of a large sweep readable.
const (
	pointsListed   = 40
	pointsShown    = 500
	troublesListed = 10
	placesShown    = 200
)

// mainFigures are shown for a sweep and for a search, where any run has them.
var mainFigures = []string{
	sweep.StepTime,
	sweep.TokenRate,
	sweep.MFU,
	sweep.TailSlowdown,
	"slowdown_mean",
	sweep.ShortLatency,
	sweep.BulkRate,
	sweep.JobTime,
	sweep.RequestLatency,
	sweep.PauseTime,
	sweep.Drops,
	sweep.Unfinished,
}

// figuresIn leaves out the main figures that are zero throughout.
func figuresIn(all ...map[string]sweep.Estimate) (figures []sweep.Figure) {
	for _, name := range mainFigures {
		isNonZero := func(estimates map[string]sweep.Estimate) bool { return estimates[name].Mean != 0 }
		if slices.ContainsFunc(all, isNonZero) {
			figures = append(figures, sweep.FigureNamed(name))
		}
	}
	return figures
}

type sweepView struct {
	*sweep.Results
	figures []sweep.Figure
	orders  []axisOrder // by axis
}

func viewOfSweep(r *sweep.Results) sweepView {
	var all []map[string]sweep.Estimate
	for _, point := range r.Points {
		all = append(all, point.Figures)
	}
	v := sweepView{Results: r, figures: figuresIn(all...)}
	const rounding = 1.001
	hasSteps := func(p sweep.Point) bool {
		return p.Figures[sweep.JobTime].Mean > rounding*p.Figures[sweep.StepTime].Mean
	}
	if !slices.ContainsFunc(r.Points, hasSteps) { // a job of one step takes the time of that step
		v.figures = slices.DeleteFunc(v.figures, func(f sweep.Figure) bool { return f.Name == sweep.JobTime })
	}
	for _, axis := range r.Axes {
		v.orders = append(v.orders, orderOf(axis))
	}
	return v
}

// Sweep writes the results of one for a terminal.
func Sweep(w io.Writer, r *sweep.Results) error {
	p := &terminal{}
	v := viewOfSweep(r)
	p.line("Sweep", strings.Join(v.setup(), ", "))
	p.line("Runs", v.verdict().Text)
	// A terminal has room for fewer.
	v.figures = slices.DeleteFunc(v.figures,
		func(f sweep.Figure) bool { return f.Name == "slowdown_mean" || f.Name == sweep.ShortLatency })
	points := v.points(pointsListed)
	if v.comparesDesigns() {
		points = v.designs(pointsListed)
	}
	for _, t := range []htmlTable{points.plain(), v.troubles(troublesListed)} {
		p.show(t)
		if t.Rows != nil && t.Note != "" {
			p.WriteString("  " + wrap(t.Note, "  ") + "\n")
		}
	}
	_, err := p.WriteTo(w)
	return err
}

// SweepPage is the report of a sweep.
func SweepPage(r *sweep.Results) *Page {
	v := viewOfSweep(r)
	head := frontMatter{Kind: "sweep", Heading: "A sweep of seeds", BasedOn: r.Description, Setup: v.setup()}
	if len(v.Axes) > 0 {
		head.Heading = "A sweep of " + strings.Join(v.keys(), ", ")
	}
	s, page := newStudy(head, v.verdict())
	s.Figures = v.bestPoints()
	if v.comparesDesigns() {
		s.add(section{
			ID: "designs", Title: "Designs side by side", Plots: page.show(v.designPlots()...),
			Note: "Lower and further left is better.", Sortable: v.designs(pointsShown),
		})
	}
	plots, note := v.plots()
	results := section{ID: "results", Title: "Means and their 95% confidence intervals", Note: note}
	if len(v.Seeds) == 1 {
		results.Title = "Results of one seed"
	}
	if len(v.Axes) > 0 && len(v.axesWhere(sweep.Axis.IsCondition)) == len(v.Axes) {
		results.Note += " No point is the best, since each has other work or other faults than the rest."
	}
	results.Plots = page.show(append(plots, v.sizePlots()...)...)
	s.add(results)
	s.add(section{
		ID: "tables", Title: "Figures", Sortable: v.points(pointsShown), Tables: []htmlTable{v.troubles(pointsShown)},
	})
	return page
}

// bestPoints heads the page with the first few.
func (v sweepView) bestPoints() (best []figure) {
	const most = 6
	if len(v.Axes) == 0 || v.Objective == "" {
		return nil
	}
	objective := sweep.FigureNamed(v.Objective)
	all := v.axesWhere(func(sweep.Axis) bool { return true })
	points := slices.DeleteFunc(slices.Clone(v.Points), func(p sweep.Point) bool { return !p.Best })
	slices.SortStableFunc(points, func(a, b sweep.Point) int {
		return cmp.Compare(a.Figures[v.Objective].Mean, b.Figures[v.Objective].Mean)
	})
	for _, point := range points[:min(len(points), most)] {
		value := estimated(point.Figures[v.Objective], objective.Unit)
		best = append(best, figure{"Best " + objective.Label, value, v.settingsOf(&point, all)})
	}
	return best
}

func (v sweepView) setup() []string {
	setup := []string{counted(len(v.Points), "point"), counted(len(v.Seeds), "seed"), cpuTime(v.CPUSeconds)}
	return append(setup, onEngines(v.Engines...)...)
}

func (v sweepView) verdict() verdict {
	text := wording.Grouped(v.Done) + " of " + counted(v.Runs, "run") + " done"
	for i, runs := range []int{v.Trouble, v.Failed, v.Pending} {
		if runs > 0 {
			text += ", " + wording.Grouped(runs) + []string{" with trouble", " failed", " still to do"}[i]
		}
	}
	text += "."
	if v.Unreliable > 0 {
		text += " The fast engine is unreliable for " + wording.Grouped(v.Unreliable) + "; use --engine packet for those."
	}
	if len(v.Builds) > 1 {
		builds := wording.Clip(printable(strings.Join(v.Builds, ", ")), longestText)
		text += " They come from different builds of Sluice, whose models may differ: " + builds + "."
	}
	return verdict{v.Done < v.Runs || v.Unreliable > 0 || len(v.Builds) > 1, text}
}

// keys are the headings of the axes. A fault is known by its kind, so the first one goes without its place in the list.
func (v sweepView) keys() (keys []string) {
	for _, axis := range v.Axes {
		keys = append(keys, wording.Clip(strings.TrimPrefix(axis.Key, "faults.0."), longestName))
	}
	return keys
}

func shownValues(values []string) (shown []string) {
	for _, value := range values {
		shown = append(shown, cmp.Or(wording.Clip(value, longestName), "default"))
	}
	return shown
}

// axesWhere gives the positions of the axes that pass a test.
func (v sweepView) axesWhere(passes func(sweep.Axis) bool) (positions []int) {
	for i, axis := range v.Axes {
		if passes(axis) {
			positions = append(positions, i)
		}
	}
	return positions
}

// settingsOf writes a point's values on some axes, each with its key.
func (v sweepView) settingsOf(point *sweep.Point, axes []int) string {
	keys := v.keys()
	values := shownValues(point.Values)
	var words []string
	for _, axis := range axes {
		words = append(words, keys[axis]+"="+values[axis])
	}
	return strings.Join(words, ", ")
}

// valueCells are sorted as their axes are drawn.
func (v sweepView) valueCells(point *sweep.Point) (cells []cell) {
	for i, text := range shownValues(point.Values) {
		cells = append(cells, cell{text, new(float64(slices.Index(v.orders[i].values, point.Values[i])))})
	}
	return cells
}

func (v sweepView) points(most int) sortableTable {
	t := sortableTable{Title: "Points", Header: append(v.keys(), "runs"), TextColumns: len(v.Axes), Note: v.seedsNote()}
	if !slices.ContainsFunc(v.Points, func(p sweep.Point) bool { return len(p.Figures) > 0 }) {
		return t
	}
	for _, f := range v.figures {
		t.Header = append(t.Header, f.Label)
	}
	hasBest := slices.ContainsFunc(v.Points, func(p sweep.Point) bool { return p.Best })
	if hasBest {
		t.Header = append(t.Header, "mark")
		t.Note += fmt.Sprintf(" The best point has the lowest %s of all%s that had no trouble.",
			sweep.FigureNamed(v.Objective).Label, v.sameConditions())
	}
	if slices.ContainsFunc(v.Points, func(p sweep.Point) bool { return p.NearBest }) {
		t.Note += " One is close if its interval reaches that of the best."
	}
	for _, point := range v.Points[:min(len(v.Points), most)] {
		cells := append(v.valueCells(&point), cell{runsOf(&point), new(float64(point.Figures[sweep.Duration].N))})
		for _, f := range v.figures {
			cells = append(cells, estimateCell(point.Figures[f.Name], f.Unit))
		}
		if hasBest {
			cells = append(cells, pointMark(&point))
		}
		t.add(point.Best, cells)
	}
	if slices.Contains(v.figures, sweep.FigureNamed(sweep.Unfinished)) {
		t.Note += " Only flows that are done count, so a run with trouble can look faster."
	}
	t.Note += v.morePoints(most)
	return t
}

func pointMark(point *sweep.Point) cell {
	switch {
	case point.Best:
		return cell{"best", new(0.0)}
	case point.NearBest:
		return cell{"close", new(1.0)}
	}
	return cell{}
}

func (v sweepView) seedsNote() string {
	if len(v.Seeds) == 1 {
		return "One seed gives no confidence interval."
	}
	return "Means over the seeds, ± their 95% confidence intervals."
}

// sameConditions is the part of a sentence that says which points are compared, if not all are.
func (v sweepView) sameConditions() string {
	var keys []string
	for _, axis := range v.axesWhere(sweep.Axis.IsCondition) {
		keys = append(keys, v.keys()[axis])
	}
	if keys == nil {
		return ""
	}
	return " with the same " + strings.Join(keys, " and ")
}

func (v sweepView) morePoints(shown int) string {
	if len(v.Points) <= shown {
		return ""
	}
	return fmt.Sprintf(" And %s more; points.csv has all.", wording.Grouped(len(v.Points)-shown))
}

// runsOf counts those behind a point's figures.
func runsOf(point *sweep.Point) string {
	runs := wording.Grouped(point.Figures[sweep.Duration].N)
	if point.Unreliable > 0 {
		runs += " (" + wording.Grouped(point.Unreliable) + " unreliable)"
	}
	return runs
}

// troubles has a row for each point and cause.
func (v sweepView) troubles(most int) htmlTable {
	t := htmlTable{
		Title:       "Runs that failed or had trouble",
		Header:      append(v.keys(), "seeds", "what went wrong"),
		TextColumns: len(v.Axes) + 2,
	}
	for _, point := range v.Points {
		var causes []string
		seeds := map[string][]string{}
		for _, r := range point.Records {
			if r.Error == "" && !r.Trouble && !r.IsUnreliable() {
				continue
			}
			cause := causeOf(r)
			if seeds[cause] == nil {
				causes = append(causes, cause)
			}
			seeds[cause] = append(seeds[cause], fmt.Sprint(r.Seed))
		}
		for _, cause := range causes {
			shownSeeds := wording.Clip(strings.Join(seeds[cause], ", "), longestValue)
			t.add(append(shownValues(point.Values), shownSeeds, cause)...)
		}
	}
	if rest := len(t.Rows) - most; rest > 0 {
		t.Note = fmt.Sprintf("And %s more; results.csv has all.", wording.Grouped(rest))
		t.Rows = t.Rows[:most]
	}
	return t
}

func causeOf(r *sweep.Record) string {
	if r.Error != "" {
		return "failed: " + r.Error
	}
	if r.IsUnreliable() {
		return "unreliable: " + strings.Join(r.Unreliable, "; ")
	}
	var words []string
	if r.Ended != "drained" { // which is how a sound run ends
		words = append(words, r.Ended)
	}
	if r.Figures[sweep.Unfinished] > 0 {
		words = append(words, sweep.FigureNamed(sweep.Unfinished).Label)
	}
	return strings.Join(append(words, r.Findings...), ", ")
}
