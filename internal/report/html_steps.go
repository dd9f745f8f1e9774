package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

// timelineColumns is about one for every two pixels of a lane.
const timelineColumns = 480

// stepData is where a job's step went, and what limited it. Its lists of times and shares are by activity.
type stepData struct {
	Activities []string
	Spent      []float64
	OnPath     []float64
	Perfect    float64

	stepPlaces
	Timeline rankTimelineData
}

// stepPlaces is Step in web/steps.js.
type stepPlaces struct {
	// On the map: the links of the critical path, the NICs of its ranks, and those of all ranks.
	Links []portData `json:"links"`
	Ranks []portData `json:"ranks"`
	Hosts []portData `json:"hosts"`
	// The times of the findings that the timeline of ranks spans.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// rankTimelineData is one iteration, or its beginning, in equal columns.
type rankTimelineData struct {
	Title string
	Shown sim.Iteration
	Lanes []rankLaneData // the critical path is the first
}

type rankLaneData struct {
	Name      string
	Stretches []columnsData
}

// columnsData is some columns in a row that are alike.
type columnsData struct {
	Count   int
	Percent []int
}

// stepDataOf is nil for a job that ended no iteration.
func stepDataOf(result *sim.Result, position int, m *fabricmap.Map) *stepData {
	job := &result.Summary.Jobs[position]
	if job.Step == nil {
		return nil
	}
	d := &stepData{Perfect: job.Step.PerfectNetworkNs}
	d.Links = []portData{}
	path := &job.Step.CriticalPath
	onPath := map[string]float64{}
	for _, part := range partsOfPath(path) {
		onPath[part.activity] = part.ns
	}
	for _, part := range partsOfStep(job.Step) {
		d.Activities = append(d.Activities, part.activity)
		d.Spent = append(d.Spent, part.ns)
		d.OnPath = append(d.OnPath, onPath[part.activity])
	}
	for _, link := range path.Links {
		d.Links = append(d.Links, portDataOf(m, link.Port))
	}
	var hostsOnPath []string
	for _, rank := range path.Ranks {
		hostsOnPath = append(hostsOnPath, rank.Host)
	}
	d.Ranks = cellsOfHosts(m, hostsOnPath)
	d.Hosts = cellsOfHosts(m, job.Hosts)
	d.Timeline = rankTimelineOf(result, position, d.Activities)
	d.Start = d.Timeline.Shown.Start.Nanoseconds()
	d.End = d.Timeline.Shown.End.Nanoseconds()
	return d
}

// cellsOfHosts takes names and ranges, and has each cell of the map once.
func cellsOfHosts(m *fabricmap.Map, entries []string) []portData {
	cells := []portData{}
	isListed := map[fabricmap.Gauge]bool{}
	for _, entry := range entries {
		hosts, _ := m.Graph.HostsOf(entry) // none if the names hold what reads as a pattern
		for _, host := range hosts {
			if cell := m.CellOf[host]; !isListed[cell] {
				isListed[cell] = true
				cells = append(cells, portData{cell, fabricmap.NoGauge})
			}
		}
	}
	return cells
}

// rankTimelineOf shows the slowest iteration that is traced whole, or else what there is of the first.
func rankTimelineOf(result *sim.Result, position int, activities []string) rankTimelineData {
	timeline := result.RankTimeline(position)
	var shown sim.Iteration
	var whole int
	for i := range result.Iterations() {
		if i.Job != position || i.Number > 0 && i.End > timeline.End {
			continue
		}
		whole++
		if i.Number == 0 || i.End-i.Start > shown.End-shown.Start {
			shown = i
		}
	}
	d := rankTimelineData{Title: fmt.Sprintf("Iteration %d", shown.Number)}
	switch {
	case shown.End > timeline.End:
		shown.End = timeline.End
		d.Title = "The beginning of iteration 0"
	case whole > 1 && whole < result.Summary.Jobs[position].IterationsDone:
		d.Title += ", the slowest of the first " + wording.Grouped(whole)
	case whole > 1:
		d.Title += ", the slowest"
	}
	d.Shown = shown
	d.Lanes = []rankLaneData{{"critical path", columnsOf(timeline.CriticalPath, shown, activities)}}
	for _, rank := range timeline.Ranks {
		name := fmt.Sprintf("rank %d, %s", rank.Rank, wording.Clip(rank.Host, longestName))
		d.Lanes = append(d.Lanes, rankLaneData{name, columnsOf(rank.Spans, shown, activities)})
	}
	return d
}

// columnsOf divides each column among the activities. Giving it to the longest would hide communication that comes in
// many short pieces, as that of tensor parallelism does.
func columnsOf(spans []sim.Span, within sim.Iteration, activities []string) (stretches []columnsData) {
	place := func(t units.Time) float64 {
		inside := max(within.Start, min(within.End, t))
		return float64(timelineColumns * (float64(inside-within.Start) / float64(max(1, within.End-within.Start))))
	}
	shares := make([]float64, timelineColumns*len(activities))
	for _, span := range spans {
		activity := slices.Index(activities, span.Activity)
		from := place(span.Start)
		to := place(span.End)
		for column := math.Floor(from); column < to; column++ {
			shares[int(column)*len(activities)+activity] += min(to, column+1) - max(from, column)
		}
	}
	for column := range slices.Chunk(shares, len(activities)) {
		percent := make([]int, len(column))
		for i, share := range column {
			percent[i] = int(math.Round(100 * share))
		}
		if last := len(stretches) - 1; last >= 0 && slices.Equal(stretches[last].Percent, percent) {
			stretches[last].Count++
		} else {
			stretches = append(stretches, columnsData{1, percent})
		}
	}
	return stretches
}
