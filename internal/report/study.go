package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/web/plot"
)

// study is what web/study.html shows: several runs, of a comparison, a sweep or a search.
type study struct {
	frontMatter
	Verdict  verdict
	Figures  []figure
	Sections []section
}

// section is left out if it is empty.
type section struct {
	ID, Title string
	Plots     []plotView
	Note      string // under the plots
	Sortable  sortableTable
	Tables    []htmlTable
}

func newStudy(head frontMatter, outcome verdict) (*study, *Page) {
	head.Assets = web.NewAssets(assets.Text("report.css"), assets.Scripts("download", "plots", "sortable"))
	s := &study{frontMatter: head, Verdict: outcome}
	return s, &Page{template: "study.html", content: s}
}

func (s *study) add(part section) {
	part.Tables = slices.DeleteFunc(part.Tables, func(t htmlTable) bool { return len(t.Rows) == 0 })
	if len(part.Plots)+len(part.Sortable.Rows)+len(part.Tables) > 0 {
		s.Sections = append(s.Sections, part)
	}
}

var plotUnits = map[compare.Unit]plot.Unit{
	compare.Nanoseconds: plot.Nanoseconds,
	compare.Gbps:        plot.Bps,
	compare.GBps:        plot.GBps,
	compare.Share:       plot.Share,
	compare.Ratio:       plot.Ratio,
}

// axisOf also returns the factor that takes a figure to the least unit of its axis.
func axisOf(f sweep.Figure) (axis plot.Axis, scale float64) {
	axis = plot.Axis{Label: f.Label, Unit: plotUnits[f.Unit]}
	if f.Unit == compare.Gbps {
		return axis, 1e9
	}
	return axis, 1
}

// estimated prints a mean, and how far its interval reaches to either side.
func estimated(e sweep.Estimate, unit compare.Unit) string {
	text := func(value float64) string {
		if unit == compare.Count && value < 100 && value != math.Trunc(value) {
			return fmt.Sprintf("%.1f", value)
		}
		return amount(&value, unit)
	}
	switch {
	case e.N == 0:
		return absent
	case e.Margin == nil || *e.Margin == 0:
		return text(e.Mean)
	}
	return text(e.Mean) + " ± " + text(*e.Margin)
}

func cpuTime(seconds float64) string { return Span(1e9*seconds) + " of CPU time" }

// show writes a page's table for a terminal.
func (p *terminal) show(t htmlTable) {
	for _, row := range append(t.Rows, t.Header) {
		for i := range row {
			row[i] = printable(row[i])
		}
	}
	p.table(t.Header, t.Rows)
}
