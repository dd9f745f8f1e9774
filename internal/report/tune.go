package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/study/tune"
	"github.com/sluice/sluice/internal/web/plot"
)

type tuneView struct {
	*tune.Result
	objective sweep.Figure
}

// Tune writes the result of a search for a terminal.
func Tune(w io.Writer, r *tune.Result) error {
	p := &terminal{}
	v := tuneView{r, sweep.FigureNamed(r.Objective.Figure())}
	p.line("Search", strings.Join(v.setup(), "; "))
	p.line("Limits", v.limits())
	p.line("Verdict", printable(v.verdict().Text))
	for _, t := range v.tables() {
		p.show(t)
	}
	_, err := p.WriteTo(w)
	return err
}

// TunePage is the report of a search.
func TunePage(r *tune.Result) *Page {
	v := tuneView{r, sweep.FigureNamed(r.Objective.Figure())}
	head := frontMatter{Kind: "tune", Heading: "A search for settings", BasedOn: r.Description, Setup: v.setup()}
	s, page := newStudy(head, v.verdict())
	latency := func(t *tune.Trial) float64 { return t.Latency }
	objective := func(t *tune.Trial) float64 { return t.Objective }
	s.add(section{
		ID: "results", Title: "The trade-off between throughput and latency",
		Plots: page.show(
			v.tradeOff("latency", "Latency of short flows against throughput", "p99 latency", true, latency),
			v.tradeOff("objective", "The objective against throughput", v.objective.Label, false, objective)),
		Note: "Those of the search have one seed each, so its front looks better than it is. The limits: " +
			v.limits() + ".",
	})
	s.add(section{ID: "tables", Title: "Figures", Tables: v.tables()})
	if len(r.Workloads) == 1 {
		for _, f := range figuresIn(r.Workloads[0].Start) {
			start := r.Workloads[0].Start[f.Name]
			winner := r.Workloads[0].Winner[f.Name]
			start.Margin = nil
			winner.Margin = nil
			change := absent
			if e, isMeasured := r.Workloads[0].Change[f.Name]; isMeasured {
				change = signed(e.Mean)
			}
			s.Figures = append(s.Figures,
				figure{f.Label, change, estimated(start, f.Unit) + " to " + estimated(winner, f.Unit)})
		}
	}
	return page
}

func signed(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }

func changeWithin(e sweep.Estimate) string {
	if e.Margin == nil {
		return absent
	}
	return signed(e.Mean) + " ± " + percent(*e.Margin)
}

func (v tuneView) setup() []string {
	setup := []string{
		"for the least " + v.objective.Label,
		counted(v.Runs, "run"),
		cpuTime(v.CPUSeconds),
		counted(v.Refused, "setting") + " refused by check",
	}
	if v.Failed > 0 {
		setup = append(setup, counted(v.Failed, "run")+" failed")
	}
	setup = append(setup, onEngines(v.Engine)...)
	if v.Unreliable > 0 {
		setup = append(setup, counted(v.Unreliable, "run")+" passed over as unreliable")
	}
	return setup
}

func (v tuneView) limits() string {
	also := ""
	if v.Objective == tune.PauseTime {
		also = "p99 slowdown, "
	}
	return fmt.Sprintf(
		"no more %spause time, drops or flows not done than at the start, and at most %.4g%% less bulk throughput",
		also, 100*v.ThroughputLoss)
}

func (v tuneView) verdict() verdict {
	if v.Verdict == tune.Unreliable {
		return verdict{
			true,
			"The fast engine is unreliable for the best finalist on a seed of the test. " +
				"Keep the start, or tune with --engine packet.",
		}
	}
	if v.Verdict == tune.NoWinner {
		return verdict{
			true,
			"Nothing that was tried beat the start within the limits. Keep the start, or search longer with --runs.",
		}
	}
	text := fmt.Sprintf("On %s that the search never saw, ", counted(len(v.Seeds.Test), "seed"))
	if c := v.Change; c != nil {
		text += fmt.Sprintf("the winner changes %s by %s (95%% interval %s to %s).",
			v.objective.Label, signed(c.Mean), signed(c.Mean-*c.Margin), signed(c.Mean+*c.Margin))
	} else {
		text += "the change in " + v.objective.Label + " could not be measured."
	}
	return verdict{v.Verdict != tune.Better, text + map[tune.Verdict]string{
		tune.Better: " The gain is beyond noise, and every limit holds.",
		tune.WithinNoise: " That is within noise: the winner may be no better than the start. " +
			"More --seeds or a longer workload would tell.",
		tune.Worse: " It is worse than the start; keep that.",
		tune.BeyondLimits: " But there it goes beyond the limit on " +
			wording.Clip(strings.Join(v.Broken, ", and on "), longestText) + ".",
	}[v.Verdict]}
}

func (v tuneView) tables() []htmlTable {
	settings := htmlTable{Title: "Settings", Header: []string{"setting", "start", "winner"}, TextColumns: 3}
	for _, s := range v.Settings {
		settings.add(s.Key, s.Start, cmp.Or(s.Winner, absent))
	}
	var tables []htmlTable
	for _, w := range v.Workloads {
		t := htmlTable{
			Title:       "The test",
			Header:      []string{wording.Clip(w.Name, longestName), "start", "winner", "change"},
			TextColumns: 1,
			Note: "Means ± their 95% confidence intervals. " +
				"That of a change comes from the differences seed by seed.",
		}
		for _, f := range figuresIn(w.Start, w.Winner) {
			t.add(f.Label, estimated(w.Start[f.Name], f.Unit), estimated(w.Winner[f.Name], f.Unit),
				changeWithin(w.Change[f.Name]))
		}
		tables = append(tables, t)
	}
	return append(tables, settings, v.front(), v.rejections())
}

// rejections has the trials that look best, of those that look better than the winner, and any that the table of
// the front shows.
func (v tuneView) rejections() htmlTable {
	const most = 5
	t := htmlTable{
		Title:       "Trials that look better than the winner",
		Header:      []string{"looks better", v.objective.Label, "why it was rejected"},
		TextColumns: 3,
	}
	if v.Change == nil {
		t.Title = "Trials that look better than the start"
	}
	var rejected []int
	for i, trial := range v.Trials {
		if trial.Rejected != "" {
			rejected = append(rejected, i)
		}
	}
	slices.SortStableFunc(rejected,
		func(a, b int) int { return cmp.Compare(v.Trials[a].Objective, v.Trials[b].Objective) })
	front := v.frontShown()
	for rank, i := range rejected {
		if rank >= most && !slices.Contains(front, i) {
			continue
		}
		trial := &v.Trials[i]
		t.add(fmt.Sprint("trial ", i), signed(trial.Objective)+" on "+counted(trial.Seeds, "seed"), trial.Rejected)
	}
	if rest := len(rejected) - len(t.Rows); rest > 0 {
		t.Note = "And " + wording.Grouped(rest) + " more; tune.json has the reason for each."
	}
	return t
}

// frontShown has both ends of the front, and some trials in between.
func (v tuneView) frontShown() (shown []int) {
	const most = 6
	var front []int
	for i, trial := range v.Trials {
		if trial.OnFront {
			front = append(front, i)
		}
	}
	slices.SortStableFunc(front,
		func(a, b int) int { return cmp.Compare(v.Trials[b].Throughput, v.Trials[a].Throughput) })
	rows := min(len(front), most)
	for row := range rows {
		shown = append(shown, front[row*(len(front)-1)/max(1, rows-1)])
	}
	return shown
}

func (v tuneView) front() htmlTable {
	t := htmlTable{
		Title:       "The front of the search",
		Header:      []string{"trade-off, on one seed", "bulk throughput", "short flows' p99", v.objective.Label},
		TextColumns: 1,
		Note:        "A trial's number is its position in tune.json, from 0, which has its settings.",
	}
	for _, i := range v.frontShown() {
		name := fmt.Sprint("trial ", i)
		trial := v.Trials[i]
		if !trial.WithinLimits {
			name += ", beyond a limit"
		}
		t.add(name, signed(trial.Throughput), signed(trial.Latency), signed(trial.Objective))
	}
	return t
}

func (v tuneView) tradeOff(name, title, up string, withFront bool, of func(*tune.Trial) float64) plot.Plot {
	const highest = 1.0 // a few very bad settings would flatten all the others
	dots := func(name string, colour plot.Colour, pattern uint8, radius float64) plot.Series {
		return plot.Series{Name: name, Style: plot.Dots, Pen: plot.Pen{Colour: colour, Pattern: pattern, Radius: radius}}
	}
	beyond := dots("beyond a limit", plot.Grey, 0, 1.8)
	within := dots("within the limits", plot.Sky, 1, 2)
	front := dots("front", plot.Blue, 0, 2.2)
	front.Style = plot.Joined
	final := dots("finalists", plot.Orange, 2, 3.2)
	winner := dots("winner, tested", plot.Red, 3, 4.5)
	for i, trial := range v.Trials {
		tip := fmt.Sprintf("Trial %d, on %s\n%s %s, bulk throughput %s",
			i, counted(trial.Seeds, "seed"), up, signed(of(&trial)), signed(trial.Throughput))
		for n, value := range trial.Values {
			tip += "\n" + v.Settings[n].Key[strings.LastIndexByte(v.Settings[n].Key, '.')+1:] + " " + value
		}
		if trial.Rejected != "" {
			tip += "\nRejected: " + trial.Rejected
		}
		into := &beyond
		switch {
		case trial.Stage == tune.Test:
			into = &winner
		case trial.Stage == tune.Final:
			into = &final
		case trial.OnFront && withFront:
			into = &front
		case trial.WithinLimits:
			into = &within
		}
		into.Points = append(into.Points, plot.Point{X: trial.Throughput, Y: math.Min(of(&trial), highest), Tip: tip})
		if of(&trial) > highest && !strings.HasSuffix(title, ")") {
			title += " (cut off at +100%)"
		}
	}
	slices.SortStableFunc(front.Points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
	changeIn := func(figure string) plot.Axis {
		return plot.Axis{Label: "change in " + figure, Unit: plot.Change, Rule: new(0.0)}
	}
	p := plot.Plot{
		Name: name, Title: title, Subtitle: "Each dot is a setting, against the start on the same seeds.",
		X: changeIn("bulk throughput"), Y: changeIn(up),
	}
	p.Add(beyond, within, front, final, winner)
	return p
}
