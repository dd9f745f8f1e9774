package report

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/trace"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/units"
)

// traceLine has, for each point, a time and the value that holds from then.
type traceLine struct {
	name   string
	pen    int
	points [][2]float64
}

// tracePlotter lays curves out on the clock of the page.
type tracePlotter struct {
	clock  *clock
	origin float64 // nanoseconds
	end    units.Time
	plots  []plot.Plot
}

// tracePlots leaves out the lines that are zero throughout, and the plots that then have none.
func (c *clock) tracePlots() []plot.Plot {
	p := tracePlotter{clock: c, origin: c.Origin, end: c.Frames[len(c.Frames)-1].End}
	rate := plot.Axis{Label: "rate", Unit: plot.Bps}
	for pen, f := range c.Traces.Flows {
		name := fmt.Sprintf("flow %d, %s to %s", f.ID, f.Src, f.Dst)
		p.add("Throughput", rate, traceLine{name, pen, p.throughput(&f.Acked, &f.RTT)})
		p.add("Allowed rate", rate, traceLine{name, pen, p.steps(&f.Rate)})
		p.add("Window", plot.Axis{Label: "window", Unit: plot.Bytes}, traceLine{name, pen, p.steps(&f.Window)})
		p.add("Round trip", plot.Axis{Label: "round trip", Unit: plot.Nanoseconds}, traceLine{name, pen, p.steps(&f.RTT)})
	}
	rows := plot.Axis{Scale: plot.Rows}
	for pen, port := range c.Traces.Ports {
		p.add("Queue", queueAxis, traceLine{port.Name, pen, p.throughout(&port.Queued)})
		p.add("Buffer held", plot.Axis{Label: "held", Unit: plot.Bytes},
			traceLine{port.Name, pen, p.throughout(&port.Held)})
		p.add("Paused by the peer", rows, traceLine{port.Name, pen, p.throughout(&port.Paused)})
		p.add("Pausing the peer", rows, traceLine{port.Name, pen, p.throughout(&port.Pausing)})
	}
	return p.plots
}

// add gives a line of yes and no a row of its own, if the axis has rows.
func (p *tracePlotter) add(title string, up plot.Axis, line traceLine) {
	if !slices.ContainsFunc(line.points, func(point [2]float64) bool { return point[1] > 0 }) {
		return
	}
	i := slices.IndexFunc(p.plots, func(other plot.Plot) bool { return other.Title == title })
	if i < 0 {
		i = len(p.plots)
		p.plots = append(p.plots, p.clock.plot("trace "+title, title, up))
	}
	into := &p.plots[i]
	s := plot.Series{Name: wording.Clip(line.name, 3*longestName), Style: plot.Levels, Pen: plot.PenAt(line.pen)}
	s.Pattern = 0 // dashes would blur a line that swings
	for n, point := range line.points {
		next := line.points[min(n+1, len(line.points)-1)]
		s.Points = append(s.Points, plot.Point{X: point[0], End: next[0], Y: point[1]})
	}
	if up.Scale == plot.Rows {
		row := plot.Place{At: float64(len(into.Series)), Name: s.Name}
		into.Y.Places = append(into.Y.Places, row)
		s = plot.Series{Style: plot.Spans, Pen: s.Pen, Points: spansAboveZero(s.Points, row.At)}
	}
	into.Add(s)
}

func spansAboveZero(levels []plot.Point, row float64) (spans []plot.Point) {
	for _, level := range levels {
		last := len(spans) - 1
		switch {
		case level.Y == 0:
		case last >= 0 && spans[last].End == level.X:
			spans[last].End = level.End
		default:
			spans = append(spans, plot.Point{X: level.X, End: level.End, Y: row})
		}
	}
	return spans
}

func (p *tracePlotter) point(at units.Time, value int64) [2]float64 {
	return [2]float64{at.Truncate(units.Nanosecond).Nanoseconds() - p.origin, float64(value)}
}

// steps gives the extremes of each step, so that no peak is lost, and then the value that holds.
func (p *tracePlotter) steps(c *trace.Curve) (points [][2]float64) {
	for _, step := range c.Steps {
		if step.Least < step.Most {
			points = append(points, p.point(step.From, step.Least), p.point(step.From, step.Most))
		}
		points = append(points, p.point(step.To, step.Last))
	}
	return points
}

// throughout is for a port, which is idle before its first point, and keeps its last state to the end of the run.
func (p *tracePlotter) throughout(c *trace.Curve) [][2]float64 {
	last := c.Steps[len(c.Steps)-1]
	return slices.Concat([][2]float64{{0, 0}}, p.steps(c), [][2]float64{p.point(max(p.end, last.To), last.Last)})
}

// throughput is in bits a second, over spans of at least the flow's first round trip. ACKs come in bunches, so
// shorter spans would show more than the link's rate.
func (p *tracePlotter) throughput(acked, rtt *trace.Curve) (points [][2]float64) {
	var shortest units.Time
	if len(rtt.Steps) > 0 {
		shortest = units.Time(rtt.Steps[0].Least) * units.Nanosecond
	}
	var bits int64
	before := acked.Steps[0]
	last := acked.Steps[len(acked.Steps)-1]
	for _, step := range acked.Steps[1:] {
		isTooShort := step.To-before.To < shortest || last.To-step.To < shortest
		if isTooShort && step != last {
			continue
		}
		bits = int64(8 * float64(max(0, step.Last-before.Last)) / (step.To - before.To).Seconds())
		points = append(points, p.point(before.To, bits))
		before = step
	}
	return append(points, p.point(last.To, bits))
}
