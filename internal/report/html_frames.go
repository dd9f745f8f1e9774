package report

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/web/plot"
)

// timeData counts nanoseconds from Origin.
type timeData struct {
	Origin float64     `json:"origin"`
	Spans  []frameData `json:"frames"`
	// Edges are how far along the axis of time each frame begins, and the last one ends.
	Edges []float64 `json:"edges"`
}

type frameData struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// clock is the frames of a run, and the axis that all its plots over time share.
type clock struct {
	*timeline.Timeline
	timeData
	axis       plot.Axis
	events     []plot.Event
	capacities []float64 // by gauge
}

func newClock(t *timeline.Timeline) *clock {
	// The page keeps the clock of the findings, unless a late start would fill it with idle digits.
	origin := t.Frames[0].Start
	if origin < t.Frames[len(t.Frames)-1].End/2 {
		origin = 0
	}
	c := &clock{Timeline: t, timeData: timeData{Origin: origin.Nanoseconds()}, capacities: capacitiesOf(t.Map)}
	edges := []float64{(t.Frames[0].Start - origin).Nanoseconds()}
	for _, f := range t.Frames {
		span := frameData{(f.Start - origin).Nanoseconds(), (f.End - origin).Nanoseconds()}
		c.Spans = append(c.Spans, span)
		edges = append(edges, span.End)
	}
	c.axis = plot.Axis{Label: "time", Unit: plot.Nanoseconds, Scale: plot.Clock}
	c.axis.Span = []float64{edges[0], edges[len(t.Frames)]}
	if origin > 0 {
		c.axis.Label = "time after " + plot.Instant(c.Origin, 1)
	}
	c.shortenLulls()
	c.Edges = c.axis.Shares(edges)
	return c
}

// shortenLulls does so only if they would leave no room for the bursts.
func (c *clock) shortenLulls() {
	const longestShare = 1.0 / 40 // of the axis, for one frame of a lull
	interval := c.Interval.Nanoseconds()
	var whole, usual float64
	for _, f := range c.Frames {
		length := f.Length().Nanoseconds()
		whole += length
		if f.IsLull() {
			length = min(length, interval)
		}
		usual += length
	}
	isBusy := func(f timeline.Frame) bool { return !f.IsLull() }
	if whole <= 2*usual || !slices.ContainsFunc(c.Frames, isBusy) {
		return
	}
	c.axis.LullLength = max(2*interval, usual*longestShare)
	for i, f := range c.Frames {
		if f.IsLull() && f.Length().Nanoseconds() > c.axis.LullLength {
			c.axis.Lulls = append(c.axis.Lulls, plot.Lull(c.Spans[i]))
		}
	}
}

// frameAt takes a time on the clock of the page.
func (c *clock) frameAt(ns float64) int {
	if i := slices.IndexFunc(c.Spans, func(span frameData) bool { return ns < span.End }); i >= 0 {
		return i
	}
	return len(c.Spans) - 1
}

func (c *clock) byFrame(of func(*timeline.Frame) float64) []float64 {
	values := make([]float64, len(c.Frames))
	for i := range c.Frames {
		values[i] = of(&c.Frames[i])
	}
	return values
}

func secondsOf(f *timeline.Frame) float64 { return max(1, f.Length()).Seconds() }

// reading is Reading in web/assets/gauges.js.
type reading struct{ load, paused, pausedPorts, queued, drops float64 }

func (c *clock) read(f *timeline.Frame, gauge fabricmap.Gauge) reading {
	r := &f.Gauges[gauge]
	seconds := secondsOf(f)
	return reading{
		// A packet counts when it starts, so a short frame can seem more than full.
		load:        min(1, float64(r.Sent)/(max(1, c.capacities[gauge])*seconds)),
		paused:      min(1, r.Paused.Seconds()/seconds),
		pausedPorts: r.AllPaused / seconds,
		queued:      float64(r.Queued),
		drops:       float64(r.Drops),
	}
}

// packReadings gives the readings frame by frame and gauge by gauge. Each field is a float32 cut down to its exponent
// and eight bits, which is good to 0.2%.
func (c *clock) packReadings() string {
	const fields = 5
	packed := make([]byte, 0, len(c.Frames)*len(c.capacities)*fields*2)
	for _, f := range c.Frames {
		for gauge := range fabricmap.Gauge(len(f.Gauges)) {
			r := c.read(&f, gauge)
			for _, value := range [fields]float64{r.load, r.paused, r.pausedPorts, r.queued, r.drops} {
				packed = binary.LittleEndian.AppendUint16(packed, uint16((math.Float32bits(float32(value))+1<<14)>>15))
			}
		}
	}
	return base64.StdEncoding.EncodeToString(packed)
}

// capacitiesOf returns the bytes a second that each gauge could send.
func capacitiesOf(m *fabricmap.Map) []float64 {
	capacities := make([]float64, m.Gauges())
	for id, port := range m.Graph.Ports {
		capacities[m.CellOf[port.Node]] += float64(float64(port.Rate) / 8)
		if direction := m.DirectionOf[id]; direction != fabricmap.NoGauge {
			capacities[direction] += float64(float64(port.Rate) / 8)
		}
	}
	return capacities
}

// peak is the first score that is as good as the highest. It is -1 if all are zero.
func peak(scores []float64) int {
	const asGood = 0.995
	highest := 0.0
	for _, score := range scores {
		highest = max(highest, score)
	}
	return slices.IndexFunc(scores, func(score float64) bool { return score > 0 && score >= asGood*highest })
}

// openingFrame is the worst of the first finding, or else the most paused, or else the busiest.
func (c *clock) openingFrame(marks []markData) int {
	if len(marks) > 0 && marks[0].Worst != nil {
		return marks[0].Worst.Frame
	}
	paused := perSecond(func(f *timeline.Frame) float64 { return f.HostsPaused + f.SwitchPaused })
	if i := peak(c.byFrame(paused)); i >= 0 {
		return i
	}
	sent := perSecond(func(f *timeline.Frame) float64 { return float64(f.HostsSent) })
	return max(0, peak(c.byFrame(sent)))
}

// mostTellingGauge is the direction of a link that had the deepest queue, or else the most load, or else the first
// cell.
func (c *clock) mostTellingGauge() fabricmap.Gauge {
	queues := make([]float64, c.Map.Gauges())
	loads := make([]float64, c.Map.Gauges())
	for _, f := range c.Frames {
		for gauge := len(c.Map.Cells); gauge < len(queues); gauge++ {
			r := c.read(&f, fabricmap.Gauge(gauge))
			queues[gauge] = max(queues[gauge], r.queued)
			loads[gauge] = max(loads[gauge], r.load)
		}
	}
	if i := peak(queues); i >= 0 {
		return fabricmap.Gauge(i)
	}
	return fabricmap.Gauge(max(0, peak(loads)))
}
