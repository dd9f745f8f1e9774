package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/timeline"
	"github.com/sluice/sluice/sim"
)

//go:embed web
var web embed.FS

// scripts are joined in this order into one module.
var scripts = []string{"format", "dom", "run", "colours", "layout", "links", "map", "chart", "timeplots", "jobs", "uplinks", "slowdown", "player", "findings", "main"}

// What keeps the page small, whatever the scenario says.
const (
	findingsShown = 50
	flowsShown    = 8 // in each list
	longestName   = 60
	longestText   = 2000
)

// document is what web/page.html shows.
type document struct {
	Description         string
	Setup               []string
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
	HasFlows            bool

	Data     pageData
	Readings template.HTML // base64, which escaping would only make longer
	shell
}

// pageData is what the scripts read; web/run.js has the same types.
type pageData struct {
	Map      mapData       `json:"map"`
	Marks    []markData    `json:"marks"` // by finding
	Time     timeData      `json:"time"`
	Slowdown slowdownData  `json:"slowdown"`
	Jobs     []jobData     `json:"jobs"`
	Outages  []outageData  `json:"outages"`
	Uplinks  []balanceData `json:"uplinks"`
}

// HTML writes a run as one page that needs no other file, with any tests beside its jobs.
func HTML(w io.Writer, result *sim.Result, frames *timeline.Timeline, tests ...nccl.Test) error {
	summary := &result.Summary
	shown := summary.Findings[:min(len(summary.Findings), findingsShown)]
	flows := digestFlows(result, shown)
	jobs, jobPlots := jobsOf(result, tests)
	uplinks, uplinkNote := balancesOf(result.Uplinks())
	d := document{
		Description: clip(result.Scenario.Description, longestText), Setup: setupOf(summary), Verdict: verdictOf(summary),
		Findings: numbered(shown, flows.named), MoreFindings: len(summary.Findings) - len(shown),
		Figures: figuresOf(summary), Tables: tablesOf(summary), MapNote: mapNotes[frames.Map.Detail],
		TimeParts: timeParts, TimeSpent: timeRowsOf(summary, shown, flows), Latency: latencyTable(summary),
		Jobs: jobs, MoreJobs: len(summary.Jobs) - len(jobs), UplinkNote: uplinkNote, HasFlows: summary.Flows > 0,
		Data:     pageData{mapDataOf(frames.Map), marksOf(frames.Map, shown), timeDataOf(frames), flows.sizes.data(), jobPlots, outagesOf(result), uplinks},
		Readings: template.HTML(packReadings(frames)), shell: shellOf(scripts),
	}
	if slices.ContainsFunc(jobs, func(job jobView) bool { return job.isMeasured }) {
		d.LogNote = measuredNote
	}
	return writePage(w, "page.html", &d)
}

// shell is the style and the script of a page, and a policy that lets nothing else run or load.
type shell struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

func shellOf(scripts []string) shell {
	var script strings.Builder
	for _, name := range scripts {
		script.WriteString(asset(name + ".js"))
	}
	style := asset("style.css")
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; script-src " + hashSource(script.String()) + "; style-src " + hashSource(style)
	return shell{policy, template.CSS(style), template.JS(script.String())}
}

// writePage lets every page use the parts that page.html defines.
func writePage[T document | study](w io.Writer, name string, content *T) error {
	pages, err := template.New("page.html").Parse(asset("page.html"))
	if err == nil {
		_, err = pages.New("study.html").Parse(asset("study.html"))
	}
	if err != nil {
		return err
	}
	return pages.ExecuteTemplate(w, name, content)
}

// asset has the line ends that a browser hashes, however the source was checked out.
func asset(name string) string {
	data, err := web.ReadFile("web/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// clip keeps about so many bytes of a user's text.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
