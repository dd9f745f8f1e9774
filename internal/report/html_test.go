package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/examples"
	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

const mostBytes = 10_000_000

func example(t *testing.T, name string) string {
	t.Helper()
	_, text, found := examples.Find(name)
	if !found {
		t.Fatal("there is no example ", name)
	}
	return text
}

func record(t *testing.T, yaml string) (*sim.Result, *timeline.Timeline) {
	t.Helper()
	s, err := scenario.Parse("test.yaml", yaml)
	if err != nil {
		t.Fatal(err)
	}
	frames := &sim.Timeline{}
	result, err := sim.Run(t.Context(), s, sim.Options{Timeline: frames})
	if err != nil {
		t.Fatal(err)
	}
	return result, frames
}

func render(t *testing.T, result *sim.Result, frames *timeline.Timeline) string {
	t.Helper()
	return htmlOf(t, RunPage(Run{Result: result, Timeline: frames}))
}

func htmlOf(t *testing.T, page *Page) string {
	t.Helper()
	return written(t, page.WriteHTML)
}

// hostileNames would each run a script or fetch a file, if they were taken for markup.
var hostileNames = []string{
	`</script><script>document.title="run"</script>`,
	`<img src=x.png onerror=alert(1)>`,
	`"><svg onload=alert(1)>`,
	`<!--<script>`,
	`{{.}}&amp;:1`,
}

// hostileDeadlock is the deadlock example with such names for its switches, and one as its description.
func hostileDeadlock(t *testing.T) string {
	t.Helper()
	var pairs []string
	for i, name := range hostileNames {
		for _, around := range []string{"[%s,", " %s,", " %s]", " %s}"} {
			pairs = append(pairs, fmt.Sprintf(around, fmt.Sprintf("s%c", 'a'+i)), fmt.Sprintf(around, "'"+name+"'"))
		}
	}
	_, rest, _ := strings.Cut(strings.NewReplacer(pairs...).Replace(example(t, "deadlock")), "topology:")
	return "description: '</title>" + hostileNames[0] + "'\ntopology:" + rest
}

func TestNamesAreNeverMarkup(t *testing.T) {
	result, frames := record(t, hostileDeadlock(t))
	page := render(t, result, frames)
	for _, name := range hostileNames {
		if !strings.Contains(result.Summary.Findings[0].Where, name) || strings.Contains(page, name) {
			t.Errorf("%s is in the page as it stands, or not in the finding", name)
		}
	}
	for i, port := range newClock(frames).marksOf(result.Summary.Findings)[0].Ports {
		name := result.Summary.Findings[0].Ports[i]
		if port.Link < 0 || !strings.HasPrefix(name, web.MapDataOf(frames.Map).Cells[port.Cell]) {
			t.Errorf("%s is marked at %+v", name, port)
		}
	}
}

// The readings and the names of the cells are all that grows with the fabric.
func TestTheLargestMapFitsTheLimit(t *testing.T) {
	result, frames := record(t, example(t, "deadlock"))
	for i := range frames.Map.Graph.Nodes {
		frames.Map.Graph.Nodes[i].Name = strings.Repeat("<", 1000)
	}
	frames.Map.Cells = slices.Repeat([]fabricmap.Cell{{Devices: []graph.NodeID{0, 1}}}, fabricmap.MostCells)
	frames.Map.Bundles = make([]fabricmap.Bundle, fabricmap.MostBundles)
	frames.Frames = slices.Repeat([]timeline.Frame{{Gauges: make([]timeline.Reading, frames.Map.Gauges())}},
		timeline.MostFrames)
	if size := len(render(t, result, frames)); size > mostBytes {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestTimeSpentSetsVictimsApart(t *testing.T) {
	result, _ := record(t, `
topology: {dumbbell: {hosts_per_side: 4}}
switch: {buffer: {threshold: 50KB}}
cc: {algorithm: none}
faults: [{stalled_nic: {hosts: h4, at: 1us, until: 200ms}}]
nic: {retransmit_timeout: 1s}
workload:
  - flows: [{src: h0, dst: h4, size: 2MB}, {src: h1, dst: h5, size: 4MB}, {src: h2, dst: h3, size: 1MB}]
`)
	findings := result.Summary.Findings
	var got []string
	for _, row := range timeRowsOf(&result.Summary, findings, digestFlows(result, findings)) {
		last := row.Shares[len(row.Shares)-1]
		if math.Abs(last.From+last.Share-1) > 1e-6 {
			t.Errorf("the shares do not fill the bar: %+v", row)
		}
		got = append(
			got,
			row.Label+": "+slices.MaxFunc(row.Shares,
				func(a, b timeShare) int { return int(1000 * (a.Share - b.Share)) }).Name,
		)
	}
	want := []string{
		"All: paused",
		"1 victim listed by finding 1: paused",
		"1 (h0 to h4), 2 MB: paused",
		"2 (h1 to h5), 4 MB: paused",
		"3 (h2 to h3), 1 MB: sending",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALateStartIsTakenOffTheClock(t *testing.T) {
	for start, origin := range map[string]float64{"1us": 0, "2s": 2e9} {
		_, frames := record(t,
			"topology: {single_switch: {hosts: 2}}\nworkload: [{flows: [{src: h0, dst: h1, size: 1MB, start: "+start+"}]}]")
		if d := newClock(frames); d.Origin != origin || d.Spans[0].Start > 1000 {
			t.Errorf("from %s, the origin is %v and the first frame %+v", start, d.Origin, d.Spans[0])
		}
	}
}

func TestTheVerdictCountsProbesAndClaimsNoFlows(t *testing.T) {
	probes := []sim.ProbeGroup{{Sent: 1000, Lost: 3}, {Sent: 500, Lost: 4}}
	for want, summary := range map[string]*sim.Summary{
		"The run had no flows. There are no findings.":                          {},
		"The run had no flows. Lost: 7 of 1,500 probes. There are no findings.": {Probes: probes},
		"Every flow is done. Lost: 7 of 1,500 probes. There are no findings.":   {Probes: probes, Flows: 1},
	} {
		if got := verdictOf(summary).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThePageSaysThatARunWasSkimmed(t *testing.T) {
	result, frames := record(t, example(t, "incast"))
	result.Summary.Skimmed = true
	if !strings.Contains(render(t, result, frames), skimmed) {
		t.Error("it does not")
	}
}

// twoClasses fills two queues of one port at once.
const twoClasses = `
topology: {single_switch: {hosts: 5}}
pfc: {priorities: [3, 4]}
workload:
  - long_running: {from: [h1, h2], to: h0, dscp: 26, duration: 300us}
  - long_running: {from: [h3, h4], to: h0, dscp: 34, duration: 300us}`

func TestAQueuesPlotPeaksWhereItsTableSays(t *testing.T) {
	for _, engine := range []string{"packet", "fast"} {
		result, frames := record(t, "engine: "+engine+twoClasses)
		layer := Layer{Plots: RunPage(Run{Result: result, Timeline: frames}).plots}
		highest := func(name string) float64 {
			value, _ := highestDuring(layer.plotNamed(name).Series[0].Points, frameData{0, math.Inf(1)})
			return value
		}
		inTable := float64(result.Summary.BusiestPorts[0].PeakQueued)
		if highest("port-queue") != inTable || highest("all-queues") < 1.5*inTable {
			t.Errorf("on the %s engine the table has %v, the port's plot %v and that of all queues %v",
				engine, inTable, highest("port-queue"), highest("all-queues"))
		}
	}
}

func TestPlotsAreReadBackAsTheyWereDrawn(t *testing.T) {
	for _, name := range []string{"link-failure", "deadlock", "pingmesh", "nvl72"} {
		result, frames := record(t, example(t, name))
		page := RunPage(Run{Result: result, Timeline: frames})
		var stored strings.Builder
		if err := page.WritePlots(&stored); err != nil {
			t.Fatal(err)
		}
		read, err := plot.Parse(textfile.File{Name: name, Text: stored.String()})
		if err != nil || len(read) != len(page.plots) {
			t.Fatalf("%d of %d plots are read: %v", len(read), len(page.plots), err)
		}
		for i := range read {
			if read[i].Name != page.plots[i].Name || written(t, read[i].WriteSVG) != written(t, page.plots[i].WriteSVG) {
				t.Errorf("%s: %s differs once it is stored", name, read[i].Name)
			}
		}
	}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
