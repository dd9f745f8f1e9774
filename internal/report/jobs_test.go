package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

// hostileJobs has a job for each of hostileNames, of which the last is not done.
func hostileJobs() string {
	yaml := "topology: {single_switch: {hosts: 10}}\nstop: 1ms\nworkload:\n"
	for i, name := range hostileNames {
		yaml += fmt.Sprintf(
			"  - job: {name: '%s', ranks: 2, iterations: 2, steps: [{compute: %dus, collective: all-reduce, size: 8KB}]}\n",
			name, 130*i)
	}
	return yaml
}

func TestJobNamesAreNeverMarkup(t *testing.T) {
	result, frames := record(t, hostileJobs())
	page := render(t, result, frames)
	for i, name := range hostileNames {
		if result.Summary.Jobs[i].Name != name || strings.Contains(page, name) {
			t.Errorf("%s is in the page as it stands, or is no job's name", name)
		}
	}
	if want := "Not done: 1 of 5 jobs"; !strings.Contains(page, want) {
		t.Errorf("the verdict is %+v", verdictOf(&result.Summary))
	}
}

func TestALongJobIsReducedWithoutLoss(t *testing.T) {
	const iterations, groups = 1001, 2
	result, frames := record(t, fmt.Sprintf(`
topology: {single_switch: {hosts: 4}, servers: {gpus: 2}}
workload:
  - job: {iterations: %d, parallel: {tensor: 2}, steps: [{collective: all-gather, group: tensor, size: 4MB}, {collective: all-reduce, group: data, size: 1KB}]}
`, iterations))
	_, data := jobsOf(result, frames.Map, nil)
	job := data[0]
	next := 0
	end := 0.0
	for _, some := range job.Iterations {
		if some.First != next || some.Start != end {
			t.Fatalf("%+v follows iteration %d, which ended at %v", some, next-1, end)
		}
		next += some.Count
		end = some.End
	}
	if next != iterations || end != job.End || len(job.Iterations) > stretchesShown {
		t.Errorf("%d bars hold %d iterations, to %v of %v", len(job.Iterations), next, end, job.End)
	}
	// What crosses the fabric comes first.
	for i, row := range []sim.Collective{result.Summary.Jobs[0].Collectives[1], result.Summary.Jobs[0].Collectives[0]} {
		runs := 0
		for _, s := range job.Plots[i].Stretches {
			runs += s.Runs
			if math.Abs(s.Mean/row.BusBandwidth-1) > 0.05 || s.Least > s.Mean {
				t.Fatalf("%+v is of %+v", s, row)
			}
		}
		if runs != groups*iterations || job.Plots[i].Title != kindOf(&row).String() {
			t.Errorf("%s has %d runs", job.Plots[i].Title, runs)
		}
	}
}

func TestTheWorkAfterATimeoutIsNotSmearedOverTheWait(t *testing.T) {
	result, frames := record(t, `
topology: {single_switch: {hosts: 2}}
workload: [{job: {iterations: 3, steps: [{collective: all-reduce, size: 8MB}]}}]
faults: [{link_down: {link: [h1, sw0], at: 100us, up_at: 50ms}}]`)
	for _, frame := range frames.Frames {
		if frame.Acked > 0 && frame.Length() > units.Millisecond {
			t.Errorf("%v were delivered in a frame from %v to %v", frame.Acked, frame.Start, frame.End)
		}
	}
	_, data := jobsOf(result, frames.Map, nil)
	if stalled := data[0].Plots[0].Stretches[0]; stalled.Runs != 1 || stalled.Mean > 0.01 {
		t.Errorf("the run that waited is shown as %+v", stalled)
	}
}

func TestLongListsAreCutButNotAJobThatFailed(t *testing.T) {
	summary := sim.Summary{Jobs: slices.Repeat([]sim.Job{{Name: "fine\x1b[2J", Status: sim.Done}}, 20)}
	summary.Jobs[19] = sim.Job{
		Name:        "last",
		Status:      sim.Failed,
		Reason:      "it lost a flow",
		Collectives: make([]sim.Collective, collectivesListed+3),
	}
	var text strings.Builder
	if err := Text(&text, &summary); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"19 of 20 done", "Job fine [2J:", "Not done  it lost a flow", "and 3 more rows;", "And 12 more jobs;"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in\n%s", want, &text)
		}
	}
}

func TestTheWorstSwitchesAreShownWithBothEndsOfTheirUplinks(t *testing.T) {
	var switches []sim.UplinkBalance
	for i := range 100 {
		b := sim.UplinkBalance{
			Device:    fmt.Sprint("leaf", i),
			Imbalance: 1 + float64(i)/100,
			Uplinks:   slices.Repeat([]sim.Uplink{{Utilisation: 0.5}}, 1000),
		}
		b.Uplinks[7].Utilisation = 0.25
		b.Uplinks[8].Utilisation = 0.75
		switches = append(switches, b)
	}
	shown, note := balancesOf(slices.Values(switches))
	links := shown[0].Uplinks
	if len(shown) != switchesShown || shown[0].Device != "leaf99" || shown[1].Device != "leaf98" ||
		!strings.Contains(note, "or more: 80 of the 100 ") {
		t.Errorf("%d are shown, from %s: %s", len(shown), shown[0].Device, note)
	}
	if len(links) != uplinksShown || links[0].Used != 0.75 || links[len(links)-1].Used != 0.25 {
		t.Errorf("the uplinks are %v", links)
	}
}
