package report

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/study/compare"
)

// headlineFigures lead the page of a comparison, where either run has any.
var headlineFigures = []string{"slowdown.p99", "throughput_gbps", "paused_ns", "drops", "unfinished"}

// ComparisonPage shows two runs over each other, and the tables that a terminal gets.
func ComparisonPage(c *compare.Comparison, a, b Layer) *Page {
	text := comparisonText(c)
	head := frontMatter{Kind: "compare", Heading: a.Name + " and " + b.Name, Setup: text.sideLines(" is ")}
	outcome := verdict{
		Trouble: c.A.Unfinished+c.B.Unfinished > 0 || len(c.A.Unreliable)+len(c.B.Unreliable) > 0,
		Text:    strings.Join(append([]string{"Every change is from A to B."}, text.remarks...), " "),
	}
	s, page := newStudy(head, outcome)
	s.Figures = headlinesOf(c)
	a.Name = "A: " + a.Name
	b.Name = "B: " + b.Name
	layers := []Layer{a, b}
	s.add(section{ID: "differences", Title: "What differs", Tables: text.tables[:text.differences]})
	s.add(section{ID: "jobs", Title: "Jobs", Plots: page.show(jobOverlays(layers)...)})
	s.add(section{
		ID: "slowdown", Title: "Slowdown", Plots: page.show(overlaid(layers, slowdownOverlays)...),
		Note: "Slowdown is the completion time of a flow over its time in an empty fabric. " +
			"Only flows that are done count.",
	})
	s.add(section{
		ID: "fabric", Title: "Queues and rates", Plots: page.show(overlaid(layers, fabricOverlays)...),
		Note: "A queue is the deepest that was seen in a frame, and the rest are means over it. " +
			"A plot that is zero in both runs is left out.",
	})
	s.add(section{ID: "tables", Title: "Figures", Tables: text.tables[text.differences:]})
	return page
}

func headlinesOf(c *compare.Comparison) (headlines []figure) {
	var chosen []compare.Figure
	for _, job := range c.Jobs[:min(len(c.Jobs), 2)] {
		for _, f := range job.Figures {
			if f.Name == "iteration_ns.mean" {
				f.Label = jobName(job.Name) + ": " + f.Label
				chosen = append(chosen, f)
			}
		}
	}
	for _, f := range c.Figures {
		if slices.Contains(headlineFigures, f.Name) {
			chosen = append(chosen, f)
		}
	}
	peak := c.Queues.Figures[0]
	peak.Label = "deepest queue"
	isAny := func(value *float64) bool { return value != nil && *value != 0 }
	for _, f := range append(chosen, peak) {
		if isAny(f.A) || isAny(f.B) {
			headlines = append(headlines,
				figure{f.Label, changeOf(f), amount(f.A, f.Unit) + " to " + amount(f.B, f.Unit)})
		}
	}
	return headlines
}
