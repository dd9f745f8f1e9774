package report

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// pausedFrom is the share of a frame from which the map shows a port as paused: PAUSED_FROM in web/assets/colours.js.
const pausedFrom = 0.05

// markData is where and when a finding is.
type markData struct {
	Label string     `json:"label"`
	Ports []portData `json:"ports"`
	Onset *moment    `json:"onset,omitempty"` // when it was first seen
	Worst *moment    `json:"worst,omitempty"`

	code string
}

// moment is a frame, and the part of the map that shows a finding in it.
type moment struct {
	Frame int             `json:"frame"`
	Gauge fabricmap.Gauge `json:"gauge"`
	Text  string          `json:"text"`

	at float64 // on the clock of the page
}

func (c *clock) marksOf(findings []sim.Finding) []markData {
	marks := make([]markData, len(findings))
	for i, f := range findings {
		mark := &marks[i]
		*mark = markData{Label: string(f.Code), Ports: make([]portData, len(f.Ports)), code: string(f.Code)}
		for j, name := range f.Ports {
			mark.Ports[j] = portDataOf(c.Map, name)
		}
		if len(f.Ports) > 0 {
			mark.Label += " at " + wording.Clip(f.Ports[0], longestName)
		}
		if f.AtNs > 0 {
			c.timeFrom(mark, f.AtNs-c.Origin)
		} else {
			c.timeBySigns(mark)
		}
	}
	return marks
}

// signs are what some ports suffered or caused, by frame.
type signs struct{ drops, pauses, pausesSent []float64 }

// signsOf counts none before the first frame.
func (c *clock) signsOf(ports []portData, first int) signs {
	total := func(gaugeOf func(portData) fabricmap.Gauge, field func(reading) float64) []float64 {
		gauges := make([]fabricmap.Gauge, len(ports))
		for i, port := range ports {
			gauges[i] = gaugeOf(port)
		}
		slices.Sort(gauges)
		gauges = slices.DeleteFunc(slices.Compact(gauges), func(g fabricmap.Gauge) bool { return g == fabricmap.NoGauge })
		sums := c.byFrame(func(f *timeline.Frame) (sum float64) {
			for _, gauge := range gauges {
				sum += field(c.read(f, gauge))
			}
			return sum
		})
		clear(sums[:first])
		return sums
	}
	paused := func(r reading) float64 { return r.paused }
	return signs{
		drops:  total(portData.gauge, func(r reading) float64 { return r.drops }),
		pauses: total(portData.gauge, paused),
		// A slow receiver is not paused itself: the other end of its link is.
		pausesSent: total(func(port portData) fabricmap.Gauge { return port.wayBack(c.Map) }, paused),
	}
}

// timeFrom takes a finding's own time, which may be that of its cause. The map waits until it has something to show
// at the first port.
func (c *clock) timeFrom(mark *markData, at float64) {
	first := c.frameAt(at)
	atFirstPort := c.signsOf(mark.Ports[:min(1, len(mark.Ports))], first)
	shown := first
	for i := first; i < len(c.Frames); i++ {
		if atFirstPort.drops[i] > 0 || max(atFirstPort.pauses[i], atFirstPort.pausesSent[i]) >= pausedFrom {
			shown = i
			break
		}
	}
	mark.Onset = c.momentOf(mark, shown, max(at, c.Spans[shown].Start))
	all := c.signsOf(mark.Ports, first)
	for _, scores := range [][]float64{all.pauses, all.drops} {
		if worst := peak(scores); worst >= 0 {
			mark.Worst = c.momentOf(mark, worst, c.Spans[worst].Start)
			return
		}
	}
}

// timeBySigns begins a finding without a time of its own at the first drop or pause of its ports.
func (c *clock) timeBySigns(mark *markData) {
	all := c.signsOf(mark.Ports, 0)
	for _, scores := range [][]float64{all.drops, all.pausesSent, all.pauses} {
		worst := peak(scores)
		if worst < 0 {
			continue
		}
		first := slices.IndexFunc(scores, func(score float64) bool { return score >= min(pausedFrom, scores[worst]) })
		mark.Onset = c.momentOf(mark, first, c.Spans[first].Start)
		mark.Worst = c.momentOf(mark, worst, c.Spans[worst].Start)
		return
	}
}

func (c *clock) momentOf(mark *markData, frame int, at float64) *moment {
	m := &moment{Frame: frame, Gauge: fabricmap.NoGauge, at: at}
	m.Text = strings.Replace(plot.Instant(at, c.Interval.Nanoseconds()), "µs", "us", 1) // as the finding has it
	if mark.Onset != nil {
		m.Gauge = mark.Onset.Gauge
	} else if len(mark.Ports) > 0 {
		m.Gauge = c.directionToShow(mark.Ports[0], &c.Frames[frame])
	}
	return m
}

// directionToShow is a port's own, unless that is calm while the port pauses its peer.
func (c *clock) directionToShow(port portData, f *timeline.Frame) fabricmap.Gauge {
	back := port.wayBack(c.Map)
	if back == fabricmap.NoGauge {
		return port.gauge()
	}
	own := c.read(f, port.Link)
	if own.queued == 0 && own.paused < c.read(f, back).paused {
		return back
	}
	return port.Link
}
