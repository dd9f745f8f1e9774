package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/sim"
)

// What keeps the jobs' part of the page small.
const (
	jobsShown      = 32
	plotsOfJobs    = 12 // in all, but at least one for each
	mostPlotsOfJob = 4
	stretchesShown = 160 // in a lane or a plot
)

// jobData has the times of the findings, in nanoseconds.
type jobData struct {
	Name       string
	Done       bool
	Start      float64
	End        float64
	Iterations []iterationData
	Plots      []bandwidthData
	Step       *stepData // nil if no iteration ended
}

// iterationData is one iteration, or some in a row.
type iterationData struct {
	First   int
	Count   int
	Start   float64
	End     float64
	Longest float64
}

// bandwidthData is the runs of one kind of collective.
type bandwidthData struct {
	Title     string
	Stretches []stretchData
}

// stretchData is the runs of about one time, with bus bandwidths in 10^9 bytes a second.
type stretchData struct {
	Start float64
	End   float64
	Runs  int
	Mean  float64
	Least float64
}

// jobsOf returns the tables and the plots of the same jobs.
func jobsOf(result *sim.Result, m *fabricmap.Map, tests []nccl.Test) (views []jobView, data []jobData) {
	jobs := nccl.Beside(result.Summary.Jobs, tests)
	shown := mostTellingJobs(jobs, jobsShown)
	digests := make([]*jobDigest, len(jobs))
	for _, i := range shown {
		digests[i] = newJobDigest(&jobs[i].Job, max(1, min(mostPlotsOfJob, plotsOfJobs/len(shown))))
	}
	for iteration := range result.Iterations() {
		if d := digests[iteration.Job]; d != nil {
			d.addIteration(iteration)
		}
	}
	for run := range result.Collectives() {
		if d := digests[run.Job]; d != nil {
			d.addRun(run)
		}
	}
	data = []jobData{}
	for _, i := range shown {
		views = append(views, jobViewOf(&jobs[i]))
		job := digests[i].data()
		job.Step = stepDataOf(result, i, m)
		data = append(data, job)
	}
	return views, data
}

// jobDigest reduces a job, which may have millions of iterations and runs.
type jobDigest struct {
	job        *sim.Job
	iterations []iterationData
	kinds      []kind
	stretches  map[kind]*[stretchesShown]stretchSum
}

type stretchSum struct {
	start, end, sum, least float64
	runs                   int
}

// newJobDigest plots the kinds that cross the fabric ahead of the others, and then those that take longest.
func newJobDigest(job *sim.Job, plots int) *jobDigest {
	type weight struct{ onFabric, inAll float64 }
	weights := map[kind]weight{}
	for _, c := range job.Collectives {
		w := weights[kindOf(&c)]
		spent := float64(c.TimeNs * float64(c.Runs*c.Ranks))
		if c.Runs > 0 {
			weights[kindOf(&c)] = weight{w.onFabric + float64(spent*float64(min(1, c.FabricBytes))), w.inAll + spent}
		}
	}
	d := &jobDigest{job: job, iterations: []iterationData{}, stretches: map[kind]*[stretchesShown]stretchSum{}}
	d.kinds = slices.SortedFunc(maps.Keys(weights), func(a, b kind) int {
		return cmp.Or(
			cmp.Compare(weights[b].onFabric, weights[a].onFabric),
			cmp.Compare(weights[b].inAll, weights[a].inAll),
			strings.Compare(a.String(), b.String()),
		)
	})[:min(len(weights), plots)]
	for _, k := range d.kinds {
		d.stretches[k] = new([stretchesShown]stretchSum)
	}
	return d
}

func (d *jobDigest) addIteration(i sim.Iteration) {
	together := (d.job.IterationsDone + stretchesShown - 1) / stretchesShown
	if len(d.iterations) == 0 || i.Number%together == 0 {
		d.iterations = append(d.iterations, iterationData{First: i.Number, Start: i.Start.Nanoseconds()})
	}
	last := &d.iterations[len(d.iterations)-1]
	last.Count++
	last.End = i.End.Nanoseconds()
	last.Longest = max(last.Longest, (i.End - i.Start).Nanoseconds())
}

func (d *jobDigest) addRun(run sim.CollectiveRun) {
	stretches := d.stretches[kindOf(&d.job.Collectives[run.Row])]
	if stretches == nil {
		return
	}
	start := run.Start.Nanoseconds()
	end := run.End.Nanoseconds()
	// By its middle, so that a run which stalled is not averaged with the quick ones that follow it.
	share := (float64((start+end)/2) - d.job.StartNs) / max(1, d.job.EndNs-d.job.StartNs)
	s := &stretches[max(0, min(stretchesShown-1, int(share*stretchesShown)))]
	if s.runs == 0 {
		s.start = start
		s.least = run.BusBandwidth
	}
	*s = stretchSum{
		min(s.start, start),
		max(s.end, end),
		s.sum + run.BusBandwidth,
		min(s.least, run.BusBandwidth),
		s.runs + 1,
	}
}

func (d *jobDigest) data() jobData {
	data := jobData{
		jobName(d.job.Name),
		d.job.Status == sim.Done,
		d.job.StartNs,
		d.job.EndNs,
		d.iterations,
		[]bandwidthData{},
		nil,
	}
	for _, k := range d.kinds {
		plot := bandwidthData{k.String(), []stretchData{}}
		for _, s := range d.stretches[k] {
			if s.runs > 0 {
				plot.Stretches = append(plot.Stretches,
					stretchData{s.start, s.end, s.runs, max(s.least, s.sum/float64(s.runs)), s.least})
			}
		}
		data.Plots = append(data.Plots, plot)
	}
	return data
}
