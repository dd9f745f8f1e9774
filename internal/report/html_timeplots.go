package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// How many events fit above a plot.
const (
	findingsFlagged = 8
	findingsNamed   = 2 // in the legend
	outagesShown    = 16
)

// The plots and series of a run that a comparison looks for. They are stored, so they must keep their names.
const (
	ratePlot             = "rate"
	ackedSeries          = "payload acknowledged"
	pausedPlot           = "paused-ports"
	pausedHostsSeries    = "on hosts"
	pausedSwitchesSeries = "on switches"
	marksPlot            = "ecn-marks"
	trimsPlot            = "trims"
	dropsPlot            = "drops"
)

// addEvents marks on every plot when findings were first seen, and when links failed, slowed and came back.
func (c *clock) addEvents(marks []markData, links []sim.LinkEvent) {
	for i, mark := range marks[:min(len(marks), findingsFlagged)] {
		if mark.Onset == nil {
			continue
		}
		event := plot.Event{At: mark.Onset.at, Kind: plot.Finding, Name: "finding first seen", Number: i + 1}
		if len(marks) <= findingsNamed {
			event.Name = mark.code
		}
		event.Tip = mark.Label + "\nFirst seen at " + mark.Onset.Text
		c.events = append(c.events, event)
	}
	for _, link := range links[:min(len(links), outagesShown)] {
		event := plot.Event{At: max(0, link.At.Nanoseconds()-c.Origin), Kind: plot.Failure, Name: "link fails"}
		what := "Fails"
		if link.Ends {
			event.Kind = plot.Recovery
			event.Name = "link is back"
			what = "Comes back"
		} else if link.Slowing > 0 {
			event.Name = "link slows"
			what = "Slows to " + link.Slowing.String()
		}
		event.Tip = fmt.Sprintf("%s\n%s at %s", wording.Clip(link.Links, 2*longestName), what, plot.Instant(event.At, 1))
		if event.At <= c.Spans[len(c.Spans)-1].End {
			c.events = append(c.events, event)
		}
	}
}

// plot has the axis of time across.
func (c *clock) plot(name, title string, up plot.Axis, series ...plot.Series) plot.Plot {
	p := plot.Plot{Name: name, Title: title, X: c.axis, Y: up, Events: c.events}
	p.Add(series...)
	return p
}

// levels has a value for each frame.
func (c *clock) levels(name string, pen plot.Pen, of func(*timeline.Frame) float64) plot.Series {
	s := plot.Series{Name: name, Style: plot.Levels, Pen: pen}
	for i, value := range c.byFrame(of) {
		s.Points = append(s.Points, plot.Point{X: c.Spans[i].Start, End: c.Spans[i].End, Y: value})
	}
	return s
}

// show makes plots part of a page, where they follow the slider.
func (c *clock) show(page *Page, plots ...plot.Plot) []plotView {
	views := page.show(plots...)
	for i := range views {
		views[i].Readouts = c.readouts(func(span frameData) (parts []string) {
			for _, s := range views[i].Series {
				if highest, found := highestDuring(s.Points, span); found && views[i].Y.Scale != plot.Rows {
					parts = append(parts, s.Name+": "+views[i].Y.Unit.Text(highest))
				}
			}
			return parts
		})
	}
	return views
}

func (c *clock) readouts(during func(frameData) []string) (lines []string) {
	for _, span := range c.Spans {
		lines = append(lines, strings.Join(during(span), " · "))
	}
	return lines
}

func highestDuring(levels []plot.Point, span frameData) (highest float64, found bool) {
	for _, p := range levels {
		if p.X < span.End && p.End > span.Start {
			highest = max(highest, p.Y)
			found = true
		}
	}
	return highest, found
}

func solid(colour plot.Colour) plot.Pen  { return plot.Pen{Colour: colour} }
func dashed(colour plot.Colour) plot.Pen { return plot.Pen{Colour: colour, Pattern: 1} }

func perSecond(amount func(*timeline.Frame) float64) func(*timeline.Frame) float64 {
	return func(f *timeline.Frame) float64 { return amount(f) / secondsOf(f) }
}

var queueAxis = plot.Axis{Label: "queue", Unit: plot.Bytes}

func (c *clock) fabricPlots() []plot.Plot {
	sent := perSecond(func(f *timeline.Frame) float64 { return 8 * float64(f.HostsSent) })
	acked := perSecond(func(f *timeline.Frame) float64 { return 8 * float64(f.Acked) })
	onHosts := perSecond(func(f *timeline.Frame) float64 { return f.HostsPaused })
	onSwitches := perSecond(func(f *timeline.Frame) float64 { return f.SwitchPaused })
	queued := func(f *timeline.Frame) float64 { return float64(f.Queued) }
	plots := []plot.Plot{
		c.plot(ratePlot, "Rate", plot.Axis{Label: "rate", Unit: plot.Bps},
			c.levels("sent by hosts", dashed(plot.Sky), sent), c.levels(ackedSeries, solid(plot.Blue), acked)),
		c.plot(pausedPlot, "Paused ports", plot.Axis{Label: "ports"},
			c.levels(pausedHostsSeries, dashed(plot.Orange), onHosts),
			c.levels(pausedSwitchesSeries, solid(plot.Red), onSwitches)),
		c.plot(compare.DeepestQueuePlot, "Deepest queue", queueAxis,
			c.levels("of any port", solid(plot.Purple), deepestQueue)),
		c.plot(compare.AllQueuesPlot, "All queues", queueAxis,
			c.levels("in all switches", solid(plot.Purple), queued)),
	}
	addIfAny := func(name, title, fate string, colour plot.Colour, packets func(*timeline.Frame) float64) {
		if slices.Max(c.byFrame(packets)) > 0 {
			up := plot.Axis{Label: "packets", Unit: plot.PerSecond}
			plots = append(plots, c.plot(name, title, up, c.levels(fate, solid(colour), perSecond(packets))))
		}
	}
	addIfAny(marksPlot, "ECN marks", "marked", plot.Orange, func(f *timeline.Frame) float64 { return float64(f.Marks) })
	addIfAny(trimsPlot, "Trims", "trimmed", plot.Orange, func(f *timeline.Frame) float64 { return float64(f.Trims) })
	addIfAny(dropsPlot, "Drops", "dropped", plot.Ink, func(f *timeline.Frame) float64 { return float64(f.Drops) })
	return plots
}

func deepestQueue(f *timeline.Frame) (deepest float64) {
	for i := range f.Gauges {
		deepest = max(deepest, float64(f.Gauges[i].Queued))
	}
	return deepest
}

// gaugePlots are those of one part of the map. web/portplots.js fills them anew for another part.
func (c *clock) gaugePlots(gauge fabricmap.Gauge, name string) []plot.Plot {
	load := func(f *timeline.Frame) float64 { return c.read(f, gauge).load }
	paused := func(f *timeline.Frame) float64 { return c.read(f, gauge).paused }
	queued := func(f *timeline.Frame) float64 { return c.read(f, gauge).queued }
	plots := []plot.Plot{
		c.plot("port-load", "Load and pauses", plot.Axis{Label: "share", Unit: plot.Share, Span: []float64{1}},
			c.levels("load", solid(plot.Blue), load), c.levels("paused", dashed(plot.Red), paused)),
		c.plot("port-queue", "Queue", queueAxis, c.levels("deepest", solid(plot.Purple), queued)),
	}
	for i := range plots {
		plots[i].Subtitle = wording.Clip(name, longestName)
	}
	return plots
}
