package report

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// flowDigest is all that the page needs of the flows, of which there may be millions.
type flowDigest struct {
	sizes   sizeBins
	slowest []sim.Flow         // of those that are done
	named   map[int64]sim.Flow // by the findings
}

func digestFlows(result *sim.Result, findings []sim.Finding) *flowDigest {
	d := &flowDigest{named: map[int64]sim.Flow{}}
	for _, f := range findings {
		for _, id := range slices.Concat(f.Flows, f.Victims) {
			d.named[id] = sim.Flow{}
		}
	}
	for f := range result.Flows() {
		if _, isNamed := d.named[f.ID]; isNamed {
			d.named[f.ID] = f
		}
		if f.Status != sim.Done || f.InWarmUp {
			continue
		}
		d.sizes.add(&f)
		place := len(d.slowest)
		for place > 0 && d.slowest[place-1].Slowdown < f.Slowdown {
			place--
		}
		if place < flowsShown {
			d.slowest = slices.Insert(d.slowest[:min(len(d.slowest), flowsShown-1)], place, f)
		}
	}
	return d
}

// timePart is one use of a flow's time.
type timePart struct {
	Name, Meaning string
	colour        plot.Colour
}

var timeParts = []timePart{
	{"sending", "packets on their first way out", plot.Blue},
	{"rate-limited", "held back by pacing or by a window", plot.Sky},
	{"paused", "held by PFC, or for lack of credits, with a packet to send", plot.Red},
	{"retransmitting", "sending again, or waiting to learn that it must", plot.Purple},
	{"waiting", "for its turn at the port, or for packets in the fabric", plot.Pale},
}

// timeRow is where the time of some flows went.
type timeRow struct {
	Label, Slowdown string
	IsGroup         bool
	Shares          []timeShare
}

type timeShare struct {
	Name, Text  string
	From, Share float64
}

func timeRowsOf(s *sim.Summary, findings []sim.Finding, flows *flowDigest) []timeRow {
	t := &s.TimeSpent
	rows := []timeRow{
		{
			"All",
			meanSlowdown(s.Slowdown.Mean),
			true,
			sharesOf(t.Sending, t.RateLimited, t.Paused, t.Retransmitting, t.Waiting),
		},
	}
	addNamed := func(role string, number int, ids []int64) {
		var group []sim.Flow
		for _, id := range ids {
			group = append(group, flows.named[id])
		}
		if group != nil {
			rows = append(rows,
				timeRowOf(fmt.Sprintf("%s listed by finding %d", counted(len(group), role), number), true, group...))
		}
	}
	for i, f := range findings {
		addNamed("cause", i+1, f.Flows)
		addNamed("victim", i+1, f.Victims)
	}
	for _, f := range flows.slowest {
		rows = append(rows, timeRowOf(flowName(f)+", "+size(int64(f.Size)), false, f))
	}
	return rows
}

func timeRowOf(label string, isGroup bool, flows ...sim.Flow) timeRow {
	var sending, limited, paused, retransmitting, waiting, slowdowns, done float64
	for _, f := range flows {
		sending += f.Time.Sending.Seconds()
		limited += f.Time.RateLimited.Seconds()
		paused += f.Time.Paused.Seconds()
		retransmitting += f.Time.Retransmitting.Seconds()
		waiting += f.Time.Waiting.Seconds()
		if f.Status == sim.Done {
			slowdowns += f.Slowdown
			done++
		}
	}
	return timeRow{
		label,
		meanSlowdown(slowdowns / max(1, done)),
		isGroup,
		sharesOf(sending, limited, paused, retransmitting, waiting),
	}
}

// meanSlowdown takes zero for the mean of no flows.
func meanSlowdown(mean float64) string {
	if mean == 0 {
		return "–"
	}
	return ratio(mean)
}

// sharesOf takes the parts in the order of timeParts.
func sharesOf(parts ...float64) (shares []timeShare) {
	var whole, from float64
	for _, part := range parts {
		whole += part
	}
	for i, part := range parts {
		if part > 0 {
			part /= whole
		}
		shares = append(shares, timeShare{timeParts[i].Name, percent(part), from, part})
		from += part
	}
	return shares
}

// timeSpentPlot has as many rows as suit one picture. The table below it has all.
func timeSpentPlot(rows []timeRow) plot.Plot {
	const mostRows = 16
	p := plot.Plot{
		Name: "flow-time", Title: "Where the flows' time went", Shape: plot.Wide,
		X: plot.Axis{Label: "time", Unit: plot.Share, Span: []float64{1}}, Y: plot.Axis{Scale: plot.Rows},
	}
	rows = rows[:min(len(rows), mostRows)]
	for y, row := range rows {
		p.Y.Places = append(p.Y.Places, plot.Place{At: float64(y), Name: row.Label})
	}
	for i, part := range timeParts {
		s := plot.Series{Name: part.Name, Style: plot.Spans, Pen: solid(part.colour)}
		for y, row := range rows {
			if share := row.Shares[i]; share.Share > 0 {
				tip := fmt.Sprintf("%s\n%s: %s", row.Label, part.Name, share.Text)
				s.Points = append(s.Points,
					plot.Point{X: share.From, End: share.From + share.Share, Y: float64(y), Label: share.Text, Tip: tip})
			}
		}
		p.Add(s)
	}
	return p
}
