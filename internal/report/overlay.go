package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// Layer is one of the runs that are drawn over each other.
type Layer struct {
	Name    string
	Summary *sim.Summary
	Plots   []plot.Plot // of its own page
}

// overlay takes one series from a plot of each run.
type overlay struct {
	from, series string // the first series, if none is named
	name, title  string
}

var (
	slowdownOverlays = []overlay{
		{bySizePlot, "p99", "slowdown-by-size-p99", "p99 slowdown by flow size"},
		{bySizePlot, "p50", "slowdown-by-size-p50", "Median slowdown by flow size"},
		{distributionPlot, "", distributionPlot, "Distribution of slowdown"},
	}
	fabricOverlays = []overlay{
		{compare.DeepestQueuePlot, "", compare.DeepestQueuePlot, "Deepest queue of any port"},
		{compare.AllQueuesPlot, "", compare.AllQueuesPlot, "All queues together"},
		{ratePlot, ackedSeries, ratePlot, "Payload acknowledged"},
		{pausedPlot, pausedHostsSeries, "paused-hosts", "Paused ports on hosts"},
		{pausedPlot, pausedSwitchesSeries, "paused-switches", "Paused ports on switches"},
		{marksPlot, "", marksPlot, "ECN marks"},
		{trimsPlot, "", trimsPlot, "Trims"},
		{dropsPlot, "", dropsPlot, "Drops"},
	}
)

// Overlay draws runs over each other, as the page of a comparison does.
func Overlay(layers []Layer) []plot.Plot {
	var page Page
	page.show(slices.Concat(jobOverlays(layers), overlaid(layers, slowdownOverlays), overlaid(layers, fabricOverlays))...)
	return page.plots
}

func (l *Layer) plotNamed(name string) *plot.Plot {
	if i := slices.IndexFunc(l.Plots, func(p plot.Plot) bool { return p.Name == name }); i >= 0 {
		return &l.Plots[i]
	}
	return nil
}

// overlaid leaves out the plots that are zero throughout.
func overlaid(layers []Layer, overlays []overlay) (plots []plot.Plot) {
	isAboveZero := func(s plot.Series) bool {
		return slices.ContainsFunc(s.Points, func(p plot.Point) bool { return p.Y > 0 })
	}
	for _, o := range overlays {
		p := plot.Plot{Name: o.name, Title: o.title}
		for i := range layers {
			from := layers[i].plotNamed(o.from)
			if from == nil {
				p.Add(layers[i].zeroThroughout(i, o.from))
				continue
			}
			n := slices.IndexFunc(from.Series, func(s plot.Series) bool { return o.series == "" || s.Name == o.series })
			if n >= 0 {
				addLayer(&p, from, from.Series[n], layers[i].Name, i)
			}
		}
		if slices.ContainsFunc(p.Series, isAboveZero) {
			plots = append(plots, p)
		}
	}
	return plots
}

// zeroThroughout stands for a plot of packets that a run's page leaves out because there were none. It is empty for
// any other plot, and for what the run's engine does not count.
func (l *Layer) zeroThroughout(position int, name string) plot.Series {
	s := plot.Series{Name: l.Name, Style: plot.Levels, Pen: plot.PenAt(position)}
	counter, isOfPackets := map[string]string{marksPlot: "marks", trimsPlot: "trims", dropsPlot: "drops"}[name]
	if rate := l.plotNamed(ratePlot); isOfPackets && l.Summary.Counts(counter) && rate != nil && len(rate.X.Span) == 2 {
		s.Points = []plot.Point{{X: rate.X.Span[0], End: rate.X.Span[1]}}
	}
	return s
}

// addLayer gives a series of one run that run's name and pen. Lulls are drawn at full length, since they differ from
// run to run, and of the events only those of links are kept.
func addLayer(p, from *plot.Plot, s plot.Series, name string, position int) {
	x := from.X
	x.Lulls = nil
	x.LullLength = 0
	x.Span = slices.Concat(p.X.Span, x.Span)
	if p.X.Label != "" && p.X.Label != x.Label {
		x.Label = "time on each run's own clock"
	}
	p.X = x
	p.Y = from.Y
	for _, event := range from.Events {
		if event.Kind != plot.Finding && !slices.Contains(p.Events, event) && len(p.Events) < outagesShown {
			p.Events = append(p.Events, event)
		}
	}
	s.Name = name
	s.Pen = plot.PenAt(position)
	s.Points = slices.Clone(s.Points)
	if s.Style == plot.Blocks { // which would hide each other
		s.Style = plot.Dots
		s.Radius = 2
		for i, block := range s.Points {
			s.Points[i] = plot.Point{X: (block.X + block.End) / 2, Y: block.Y}
		}
	}
	for i, point := range s.Points {
		s.Points[i].Tip = fmt.Sprintf("%s\n%s %s\n%s %s",
			name, x.Label, x.Unit.Text(point.X), p.Y.Label, p.Y.Unit.Text(point.Y))
	}
	p.Add(s)
}

// jobOverlays pair jobs by their names, and collectives by their kinds.
func jobOverlays(layers []Layer) []plot.Plot {
	var steps, times, bandwidths, sizes subjects
	for i, layer := range layers {
		for _, from := range layer.Plots {
			switch {
			case len(from.Series) == 0:
			case strings.HasPrefix(from.Name, stepPlot):
				addStepRow(steps.of(stepFrame(from.Subtitle)), &from, layer.Name)
			case strings.HasPrefix(from.Name, bandwidthPlot):
				frame := plot.Plot{Name: from.Name, Title: from.Title, Subtitle: from.Subtitle}
				addLayer(bandwidths.of(frame), &from, from.Series[0], layer.Name, i)
			case strings.HasPrefix(from.Name, iterationTimePlot):
				for _, s := range from.Series {
					frame := plot.Plot{Name: iterationTimePlot + " " + s.Name, Title: from.Title, Subtitle: s.Name}
					addLayer(times.of(frame), &from, s, layer.Name, i)
				}
			}
		}
		for _, from := range bandwidthsBySize(layer.Summary.Jobs) {
			frame := plot.Plot{Name: from.Name, Title: from.Title, Subtitle: from.Subtitle}
			addLayer(sizes.of(frame), &from, from.Series[0], layer.Name, i)
		}
	}
	return slices.Concat(steps.first(), times.first(), sizes.first(), bandwidths.first())
}

// subjects are plots of one kind, which their subtitles tell apart.
type subjects []plot.Plot

// of begins a plot like the given one, unless there is one of its subject.
func (s *subjects) of(like plot.Plot) *plot.Plot {
	i := slices.IndexFunc(*s, func(p plot.Plot) bool { return p.Subtitle == like.Subtitle })
	if i < 0 {
		i = len(*s)
		*s = append(*s, like)
	}
	return &(*s)[i]
}

func (s *subjects) first() []plot.Plot { return (*s)[:min(len(*s), plotsOfJobs)] }

// addStepRow copies the first row of a run's plot, which is its mean rank.
func addStepRow(p, from *plot.Plot, run string) {
	p.Title = "Where a step of the mean rank went"
	row := plot.Place{At: float64(len(p.Y.Places)), Name: run}
	p.Y.Places = append(p.Y.Places, row)
	for _, s := range from.Series {
		for _, part := range s.Points {
			if part.Y != 0 {
				continue
			}
			part.Y = row.At
			part.Tip = run + "\n" + s.Name + ": " + part.Label
			into := p.SeriesNamed(plot.Series{Name: s.Name, Style: s.Style, Pen: s.Pen})
			into.Points = append(into.Points, part)
		}
	}
}

// bandwidthsBySize has a plot for each kind of collective that a job ran at several sizes.
func bandwidthsBySize(jobs []sim.Job) []plot.Plot {
	var plots subjects
	for _, job := range jobs[:min(len(jobs), jobsShown)] {
		for _, c := range job.Collectives {
			if c.Runs == 0 {
				continue
			}
			subject := jobName(job.Name) + ": " + kindOf(&c).String()
			p := plots.of(plot.Plot{
				Name: "sizes " + subject, Title: "Bus bandwidth by size", Subtitle: subject,
				X: messageAxis, Y: bandwidthAxis,
			})
			s := p.SeriesNamed(plot.Series{Style: plot.Joined})
			s.Points = append(s.Points, plot.Point{X: float64(c.Bytes), Y: c.BusBandwidth})
		}
	}
	for _, p := range plots {
		slices.SortStableFunc(p.Series[0].Points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
	}
	return slices.DeleteFunc(plots, func(p plot.Plot) bool { return len(p.Series[0].Points) < 2 })
}
