package report

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// What keeps the page small, whatever the scenario says.
const (
	findingsShown = 50
	flowsShown    = 8 // in each list
	longestName   = web.LongestName
	longestText   = 2000
)

// runScripts follow the shared ones in a run's report, in this order.
var runScripts = []string{
	"download", "plots", "run", "timeplots", "portplots", "mapfile", "search", "steps", "player", "findings", "main",
}

// Run is what a report is made of.
type Run struct {
	*sim.Result
	Timeline *timeline.Timeline
	Tests    []nccl.Test // to set beside its jobs
	// File is the name of the scenario's file, and Changes are what the command line made different from it.
	File    string
	Changes []string
}

// document is what web/page.html shows.
type document struct {
	frontMatter
	Verdict             verdict
	Findings            []numberedFinding
	MoreFindings        int
	Figures             []figure
	TimeParts           []timePart
	TimeSpent           []timeRow
	Latency             htmlTable
	Tables              []htmlTable
	MapNote             string
	Jobs                []jobView
	MoreJobs            int
	LogNote, UplinkNote string
	MoreTraces          bool
	HasFlows            bool
	IsFast              bool

	MeasuredPlots, JobPlots, TracePlots, SelectionPlots, FabricPlots []plotView
	UplinkPlots, SlowdownPlots, TimeSpentPlots                       []plotView

	Data     pageData
	Readings template.HTML // base64, which escaping would only make longer
	Ports    portList
}

// pageData is what the scripts read; web/run.js has the same types.
type pageData struct {
	Map   web.MapData     `json:"map"`
	Marks []markData      `json:"marks"` // by finding
	Time  timeData        `json:"time"`
	Steps []*stepPlaces   `json:"steps"` // by job
	Frame int             `json:"frame"` // that the page opens with
	Gauge fabricmap.Gauge `json:"gauge"` // that is selected then
}

// RunPage is the report of a run.
func RunPage(run Run) *Page {
	summary := &run.Summary
	shown := summary.Findings[:min(len(summary.Findings), findingsShown)]
	flows := digestFlows(run.Result, shown)
	views, jobs := jobsOf(run.Result, run.Timeline.Map, run.Tests)
	clock := newClock(run.Timeline)
	marks := clock.marksOf(shown)
	clock.addEvents(marks, run.LinkEvents())
	d := &document{
		frontMatter:  frontMatterOf(run),
		Verdict:      verdictOf(summary),
		Findings:     numbered(shown, flows.named),
		MoreFindings: len(summary.Findings) - len(shown),
		Figures:      figuresOf(summary),
		Tables:       withPorts(tablesOf(summary), run.Timeline.Map),
		MapNote:      web.MapNotes[run.Timeline.Map.Detail],
		TimeParts:    timeParts,
		TimeSpent:    timeRowsOf(summary, shown, flows),
		Latency:      latencyTable(summary),
		Jobs:         views,
		MoreJobs:     len(summary.Jobs) - len(views),
		MoreTraces:   run.Timeline.Traces.More,
		HasFlows:     summary.Flows > 0,
		IsFast:       summary.Engine == scenario.EngineFast,
		Data: pageData{
			Map:   web.MapDataOf(run.Timeline.Map),
			Marks: marks,
			Time:  clock.timeData,
			Steps: []*stepPlaces{},
			Frame: clock.openingFrame(marks),
			Gauge: clock.mostTellingGauge(),
		},
		Readings: template.HTML(clock.packReadings()),
		Ports:    portList{run.Timeline.Map},
	}
	if slices.ContainsFunc(views, func(job jobView) bool { return job.isMeasured }) {
		d.LogNote = measuredNote
	}
	page := &Page{template: "page.html", content: d}
	d.MeasuredPlots = page.show(measuredPlots(summary.Jobs, run.Tests)...)
	for i, job := range jobs {
		d.addStep(page, i, &job)
	}
	d.JobPlots = clock.jobPlots(page, jobs)
	d.TracePlots = clock.show(page, clock.tracePlots()...)
	d.SelectionPlots = clock.show(page, clock.gaugePlots(d.Data.Gauge, d.Data.Map.Name(d.Data.Gauge))...)
	d.FabricPlots = clock.show(page, clock.fabricPlots()...)
	var balances []balanceData
	balances, d.UplinkNote = balancesOf(run.Uplinks())
	d.UplinkPlots = page.show(uplinkPlots(balances)...)
	d.SlowdownPlots = page.show(flows.sizes.plots()...)
	if d.HasFlows {
		d.TimeSpentPlots = page.show(timeSpentPlot(d.TimeSpent))
	}
	return page
}

func (d *document) addStep(page *Page, position int, job *jobData) {
	if job.Step == nil {
		d.Data.Steps = append(d.Data.Steps, nil)
		return
	}
	d.Data.Steps = append(d.Data.Steps, &job.Step.stepPlaces)
	d.Jobs[position].Plots = page.show(job.Step.barsPlot(job.Name), job.Step.timelinePlot(job.Name))
}

// frontMatterOf does not head a changed scenario with its description, unless that was changed too.
func frontMatterOf(run Run) frontMatter {
	f := frontMatter{
		Kind:    "report",
		Heading: cmp.Or(run.Scenario.Description, "A simulated run"),
		Setup:   setupOf(&run.Summary),
		Assets:  web.NewAssets(assets.Text("report.css"), assets.Scripts(runScripts...)),
	}
	isDescription := func(change string) bool { return strings.HasPrefix(change, "description=") }
	if len(run.Changes) > 0 && !slices.ContainsFunc(run.Changes, isDescription) {
		f.Heading = run.File + " with " + strings.Join(run.Changes, ", ")
		f.BasedOn = run.Scenario.Description
	}
	return f
}
