package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/web/plot"
)

const lanesInPlot = 8

// How the names of the plots of jobs begin. A comparison looks for them.
const (
	iterationTimePlot = "iteration-time"
	bandwidthPlot     = "bandwidth"
	stepPlot          = "step"
)

// paces say how an iteration is drawn, by the most times that it takes its job's fastest.
var paces = []struct {
	upTo   float64
	name   string
	colour plot.Colour
}{
	{1.1, "up to 1.1× the job's fastest", plot.Blue},
	{1.5, "up to 1.5×", plot.Orange},
	{math.Inf(1), "longer", plot.Red},
}

func (c *clock) jobPlots(page *Page, jobs []jobData) (views []plotView) {
	for some := range slices.Chunk(jobs, lanesInPlot) {
		lanes := page.showEven(c.lanesPlot(some))
		lanes.Readouts = c.readouts(func(span frameData) []string { return c.iterationsDuring(some, span) })
		views = append(views, lanes)
	}
	for _, job := range jobs {
		for _, bandwidth := range job.Plots {
			views = append(views, c.show(page, c.bandwidthPlot(job.Name, bandwidth))...)
		}
	}
	for some := range slices.Chunk(jobs, plot.Pens) {
		views = append(views, page.show(iterationTimes(some))...)
	}
	return views
}

func (some *iterationData) mean() float64 { return (some.End - some.Start) / float64(some.Count) }

func (some *iterationData) describe(job string) string {
	if some.Count == 1 {
		return fmt.Sprintf("%s, iteration %d\nTook %s", job, some.First, Span(some.Longest))
	}
	return fmt.Sprintf("%s, iterations %d to %d\nMean %s, longest %s",
		job, some.First, some.First+some.Count-1, Span(some.mean()), Span(some.Longest))
}

// during is a point that lasts from one time of the findings to another, which its tip then ends with.
func (c *clock) during(start, end float64, tip string) plot.Point {
	p := plot.Point{X: start - c.Origin, End: end - c.Origin}
	p.Tip = fmt.Sprintf("%s\n%s to %s", tip, plot.Instant(p.X, end-start), plot.Instant(p.End, end-start))
	return p
}

func (c *clock) lanesPlot(jobs []jobData) plot.Plot {
	byPace := make([]plot.Series, len(paces))
	for i, pace := range paces {
		byPace[i] = plot.Series{Name: pace.name, Style: plot.Spans, Pen: solid(pace.colour)}
	}
	unfinished := plot.Series{Name: "not done", Style: plot.Spans, Pen: solid(plot.Pale)}
	var names []string
	for row, job := range jobs {
		names = append(names, job.Name)
		fastest := math.Inf(1)
		for _, some := range job.Iterations {
			fastest = min(fastest, some.mean())
		}
		reached := job.Start
		for _, some := range job.Iterations {
			bar := c.during(some.Start, some.End, some.describe(job.Name))
			bar.Y = float64(row)
			bar.Label = Span(some.mean())
			pace := 0
			for some.mean() > paces[pace].upTo*fastest && pace < len(paces)-1 {
				pace++
			}
			byPace[pace].Points = append(byPace[pace].Points, bar)
			reached = some.End
		}
		if !job.Done && reached < job.End {
			rest := c.during(reached, job.End, job.Name+", not done")
			rest.Y = float64(row)
			unfinished.Points = append(unfinished.Points, rest)
		}
	}
	rows := plot.Axis{Scale: plot.Rows, Places: plot.Named(names...)}
	return c.plot("iterations", "Iterations", rows, append(byPace, unfinished)...)
}

func (c *clock) iterationsDuring(jobs []jobData, span frameData) (parts []string) {
	for _, job := range jobs {
		longest := 0.0
		for _, some := range job.Iterations {
			if some.Start-c.Origin < span.End && some.End-c.Origin > span.Start {
				longest = max(longest, some.Longest)
			}
		}
		if longest > 0 {
			parts = append(parts, job.Name+": "+Span(longest))
		}
	}
	return parts
}

func (c *clock) bandwidthPlot(job string, bandwidth bandwidthData) plot.Plot {
	const alike = 0.99
	mean := plot.Series{Name: "while it ran", Style: plot.Blocks, Pen: solid(plot.Blue)}
	slowest := plot.Series{Name: "slowest run", Style: plot.Levels, Pen: solid(plot.Orange)}
	for _, s := range bandwidth.Stretches {
		tip := plot.GBps.Text(s.Mean)
		if s.Runs > 1 {
			tip += fmt.Sprintf("\nThe slowest of %s: %s", counted(s.Runs, "run"), plot.GBps.Text(s.Least))
		}
		level := c.during(s.Start, s.End, tip)
		level.Y = s.Mean
		mean.Points = append(mean.Points, level)
		if s.Least < alike*s.Mean {
			level.Y = s.Least
			slowest.Points = append(slowest.Points, level)
		}
	}
	subject := job + ": " + bandwidth.Title
	p := c.plot(bandwidthPlot+" "+subject, "Bus bandwidth", bandwidthAxis, mean, slowest)
	p.Subtitle = subject
	return p
}

// iterationTimes leaves out the jobs with only one iteration.
func iterationTimes(jobs []jobData) plot.Plot {
	const mostMarkers = 24
	p := plot.Plot{
		Name: iterationTimePlot, Title: "Time of each iteration",
		X: plot.Axis{Label: "iteration", IsWhole: true}, Y: plot.Axis{Label: "time", Unit: plot.Nanoseconds},
	}
	for i, job := range jobs {
		s := plot.Series{Name: job.Name, Style: plot.Joined, Pen: plot.PenAt(i)}
		if len(job.Iterations) > mostMarkers {
			s.Style = plot.Line
		}
		for _, some := range job.Iterations {
			s.Points = append(s.Points, plot.Point{X: float64(some.First), Y: some.mean(), Tip: some.describe(job.Name)})
		}
		if len(s.Points) > 1 {
			p.Add(s)
		}
	}
	return p
}
