//go:build integration

package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/testing/browsertest"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/internal/web/plot"
)

// One job crosses the link that fails, and the other stays in its rack.
const jobsAndAFailure = `
topology:
  planar: {pods: 2, racks_per_pod: 2, planes: 2, hosts_per_rack: 2}
nic: {retransmit_timeout: 200us}
workload:
  - job: {name: across, hosts: [h0, h4], iterations: 12, queue_pairs: 8, chunk_size: 64KiB, steps: [{compute: 20us, collective: all-reduce, size: 1MiB}]}
  - job: {name: within, hosts: [h2, h3], iterations: 12, steps: [{compute: 20us, collective: all-gather, size: 2MiB}]}
faults: [{link_down: {link: [rack0, fabric0], at: 600us, up_at: 1200us, reroute_delay: 100us}}]`

const (
	iterations    = "[data-name='iterations'] .span"
	slowIteration = iterations + "[fill='" + string(plot.Red) + "']"
	downUplink    = "#uplinks .column[fill='" + string(plot.Grey) + "']"
)

// box is the left, right, top and bottom of an element, in view.
func (b *tab) box(selector string) (sides [4]float64) {
	b.Helper()
	for i, side := range []string{"left", "right", "top", "bottom"} {
		sides[i] = evaluate[float64](b, `document.querySelector("`+selector+`").getBoundingClientRect().`+side)
	}
	return sides
}

func (b *tab) pointAndClick(selector string) {
	b.Helper()
	evaluate[bool](b, `!document.querySelector("`+selector+`").scrollIntoView({block: "center"})`)
	x, y := b.middle(selector)
	b.Do(chromedp.MouseEvent(chromedp.MouseMoved, x, y),
		chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func TestBrowserShowsWhatAFailureDoesToAJob(t *testing.T) {
	browsertest.Find(t)
	result, frames := record(t, jobsAndAFailure)
	log := nccl.Test{
		Collective: collective.AllReduce,
		Ranks:      nccl.Ranks{Least: 2, Most: 2},
		Rows:       []nccl.Row{{Size: 1 << 20, BusBandwidth: 12.34}},
	}
	b := open(t, htmlOf(t, RunPage(Run{Result: result, Timeline: frames, Tests: []nccl.Test{log}})))
	b.checkDrawing()
	bars := b.Count(iterations)
	calm := b.Count(iterations + "[data-tip^='within'][fill='" + string(plot.Blue) + "']")
	if bars != 24 || calm != 12 {
		t.Errorf("there are %d iterations, and %d usual ones of the job beside the failure", bars, calm)
	}
	slow := b.box(slowIteration)
	failure := b.box(named("iterations") + " .sign-of-failure")
	if at := (failure[0] + failure[1]) / 2; at < slow[0] || at > slow[1] {
		t.Errorf("the link fails at %v, and the slow iteration is from %v to %v", at, slow[0], slow[1])
	}

	b.press(kb.Home)
	b.pointAndClick(slowIteration)
	tip := b.Text("#tip")
	now := strings.TrimPrefix(strings.Split(b.Text(named("iterations")+" .readout"), " · ")[0], "across: ")
	if !strings.HasPrefix(tip, "across, iteration") || now == "" || !strings.Contains(tip, "Took "+now) {
		t.Errorf("the slow iteration has the tip %q, and the cursor reads %q", tip, now)
	}
	ofJobs := b.box("#job-plots .cursor")
	ofFabric := b.box("#plots .cursor")
	if math.Abs(ofJobs[0]-ofFabric[0]) > 0.5 || ofJobs[1] < slow[0] || ofJobs[0] > slow[1] {
		t.Errorf("the cursors are at %v and %v, and the iteration at %v", ofJobs, ofFabric, slow)
	}
	heights := evaluate[[]string](b,
		`[...document.querySelectorAll("#job-plots figure:nth-child(2) .tint")].map((r) => r.getBBox().height.toFixed().padStart(3))`)
	least := slices.Min(heights)
	most := slices.Max(heights)
	if least > " 70" || most < "106" {
		t.Errorf("the bus bandwidth does not dip: %q", heights)
	}

	cells := evaluate[[]string](b,
		`[...document.querySelector(".job tbody tr:last-child").cells].map((cell) => cell.textContent)`)
	row := result.Summary.Jobs[0].Collectives[0]
	want := []string{
		ratio(row.BusBandwidth), fmt.Sprint(row.FabricBytes), "12.34", ratio(row.BusBandwidth / 12.34),
		row.Algorithm, row.Protocol, fmt.Sprint(row.Channels),
	}
	if !slices.Equal(cells[7:], want) {
		t.Errorf("the row is %q, and should end in %q", cells, want)
	}
	b.pointAndClick("#measured-plots .dot")
	if tip := b.Text("#tip"); !strings.Contains(tip, "Measured: 12.3 GB/s") || b.Count("#measured-plots .dot") != 3 {
		t.Errorf("the plots against the log have %d points, and the tip %q", b.Count("#measured-plots .dot"), tip)
	}
	b.pointAndClick(downUplink)
	if !strings.Contains(b.Text("#tip"), "to fabric0") || b.Count(downUplink) != 1 {
		t.Errorf("%d uplinks are down, with the tip %q", b.Count(downUplink), b.Text("#tip"))
	}
	if marked := b.Count(".timed:has(.sign-of-failure):has(.sign-of-recovery)"); marked != b.Count(".timed") || marked < 8 {
		t.Errorf("the failure is marked on %d of %d plots over time", marked, b.Count(".timed"))
	}
	b.Do(chromedp.EmulateViewport(380, 800))
	b.checkDrawing()
}

func TestBrowserShowsJobsWithoutFlowsOrResults(t *testing.T) {
	const server = "topology: {rail_optimised: {servers_per_group: 2, rails: 4}}\n"
	for name, c := range map[string]struct {
		yaml       string
		bars, runs int
	}{
		"on NVLink":    {"workload: [{job: {ranks: 4, iterations: 3, steps: [{collective: all-reduce, size: 1MB}]}}]", 3, 3},
		"only compute": {"workload: [{job: {iterations: 2, start: 5s, steps: [{compute: 1ms}]}}]", 2, 0},
		"stopped":      {"stop: 5us\nworkload: [{job: {steps: [{collective: all-reduce, size: 100MB}]}}]", 1, 0},
		"not begun":    {"stop: 5us\nworkload: [{job: {start: 1ms, steps: [{collective: all-reduce, size: 1MB}]}}]", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, pageOf(t, server+c.yaml))
			b.checkDrawing()
			bars := b.Count(iterations)
			runs := b.Count("#job-plots .tint")
			if bars != c.bars || runs != c.runs {
				t.Errorf("%d iterations and %d runs are drawn", bars, runs)
			}
			if c.bars > 0 {
				last := b.box(iterations + ":nth-last-child(1 of .span)")
				axis := b.box("#job-plots svg")
				if last[1]-last[0] < (axis[1]-axis[0])/float64(2*c.bars) {
					t.Errorf("the last is at %v in %v", last, axis)
				}
			}
		})
	}
}

func TestBrowserShowsJobNamesAsText(t *testing.T) {
	b := open(t, pageOf(t, hostileJobs()))
	b.checkDrawing()
	for i, name := range hostileNames {
		title := b.Text(fmt.Sprintf("article.job:nth-of-type(%d) h3", i+1))
		if !strings.HasPrefix(title, name) || !strings.Contains(b.Text("#job-plots"), name+": all-reduce") {
			t.Errorf("%s is not in %q, or has no plot", name, title)
		}
	}
	if b.Count("script") != 2 || b.Count("img, [onload]") > 0 || b.Count(named("iterations")+" .y-tick") != len(hostileNames) ||
		b.Count(iterations+"[fill='"+string(plot.Pale)+"']") != 1 {
		t.Errorf("there are %d scripts, %d images and %d lanes",
			b.Count("script"), b.Count("img, [onload]"), b.Count(named("iterations")+" .y-tick"))
	}
}
