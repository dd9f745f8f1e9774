//go:build integration

package report

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/examples"
	"github.com/sluice/sluice/internal/testing/browsertest"
)

var update = flag.Bool("update", false, "rewrite the pictures of the report in docs/simulate")

func pageOf(t *testing.T, yaml string) string {
	t.Helper()
	browsertest.Find(t)
	result, frames := record(t, yaml)
	return render(t, result, frames)
}

// pausedCells counts the devices that are drawn more red than blue.
func (b *tab) pausedCells() int {
	return evaluate[int](b, `[...document.querySelectorAll("#map .cell")].filter((cell) => {
		const [red, , blue] = getComputedStyle(cell).fill.match(/\d+/g).map(Number);
		return red > blue + 50;
	}).length`)
}

func (b *tab) press(key string) {
	b.Do(chromedp.Focus(chromedp.CSS("#time")), chromedp.KeyEvent(key))
}

// takePicture catches the pauses a third of the way.
func (b *tab) takePicture() {
	b.Do(chromedp.EmulateViewport(1280, 1340))
	for b.press(kb.Home); b.pausedCells() < 8; {
		b.press(kb.ArrowRight)
	}
	b.Do(chromedp.Blur(chromedp.CSS("#time")))
	picture, err := chromedp.Run(b.Ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile("../../docs/simulate/report.png", picture, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// checkDrawing looks for what a reader would take for broken.
func (b *tab) checkDrawing() {
	b.Helper()
	for what, expression := range map[string]string{
		"values that are not numbers": `document.querySelector("main").outerHTML.replace(/<div class="csv".*/g, "").match(/.{0,60}(NaN|undefined|Infinity|ZgotmplZ)/g) ?? []`,
		"names that overlap": `[...document.querySelectorAll("#map .name")].filter((a, i, all) => all.slice(0, i).some((b) => {
			const [p, q] = [a.getBBox(), b.getBBox()];
			return p.x < q.x + q.width && q.x < p.x + p.width && p.y < q.y + q.height && q.y < p.y + p.height;
		})).map((name) => name.textContent)`,
		"cells too small to see": `[...document.querySelectorAll("#map .cell")].filter((cell) => cell.getBBox().width < 4).map((cell) => cell.outerHTML)`,
		"texts beyond their plot": `[...document.querySelectorAll(".plot text")].filter((text) => {
			const [p, q] = [text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect()];
			return p.left < q.left - 1 || p.right > q.right + 1 || p.top < q.top - 1 || p.bottom > q.bottom + 1;
		}).map((text) => text.textContent)`,
		"a sideways scroll bar": `document.documentElement.scrollWidth > innerWidth ? ["page"] : []`,
	} {
		if found := evaluate[[]string](b, expression); len(found) > 0 {
			b.Errorf("%d %s, such as %s", len(found), what, found[0])
		}
	}
}

func TestBrowserShowsEveryKindOfRun(t *testing.T) {
	scenarios := map[string]string{
		"one packet": "topology: {single_switch: {hosts: 2}}\nworkload: [{flows: [{src: h0, dst: h1, size: 1B}]}]",
		"no switch":  "topology: {graph: {hosts: [a, b], links: [{a: a, b: b}]}}\nworkload: [{flows: [{src: a, dst: b, size: 1MB, start: 2s}]}]",
		"no start":   "stop: 1us\ntopology: {single_switch: {hosts: 2}}\nworkload: [{flows: [{src: h0, dst: h1, size: 1MB, start: 1ms}]}]",
		"requests":   "topology: {single_switch: {hosts: 300}}\nworkload: [{request_response: {every: 50us, duration: 200us}}]",
	}
	for _, name := range examples.Names() {
		if text := example(t, name); !strings.Contains(text, "engine: fast") { // those are whole clusters
			scenarios[name] = text
		}
	}
	for name, yaml := range scenarios {
		t.Run(name, func(t *testing.T) {
			browsertest.Find(t)
			result, frames := record(t, yaml)
			b := open(t, render(t, result, frames))
			titles := evaluate[[]string](b,
				`[...document.querySelectorAll("h2, .picture .title")].map((title) => title.textContent)`)
			if slices.Contains(titles, "Jobs over time") != strings.Contains(yaml, "job:") {
				t.Errorf("the titles are %q", titles)
			}
			hasFlows := result.Summary.Flows > 0
			for title, want := range map[string]bool{"Rate": true, "Paused ports": true, "Deepest queue": true, "Slowdown": hasFlows, "Where the time went": hasFlows} {
				if slices.Contains(titles, title) != want {
					t.Errorf("%s is among %q: want %v", title, titles, want)
				}
			}
			if strings.Contains(b.Text("main"), "Probes and their round trips") != strings.Contains(yaml, "pingmesh:") {
				t.Error("the table of probes does not follow the workload")
			}
			if titles[0] != "Findings" ||
				slices.Contains(titles, "Latency") != strings.Contains(yaml, "request_response") {
				t.Errorf("the titles are %q", titles)
			}
			for _, key := range []string{kb.Home, kb.End} {
				b.press(key)
				b.checkDrawing()
			}
		})
	}
}

func TestBrowserFollowsAStormFromItsFinding(t *testing.T) {
	b := open(t, pageOf(t, example(t, "pause-storm")))
	if *update {
		b.takePicture()
	}
	top := func(selector string) float64 {
		return evaluate[float64](b, `document.querySelector("`+selector+`").getBoundingClientRect().top`)
	}
	if !strings.Contains(b.Text(".finding h3"), "pause-storm at h0:1") || top(".finding") > 300 ||
		top(".finding") > top("#map") {
		t.Errorf("%q is at %v, and the map at %v", b.Text(".finding h3"), top(".finding"), top("#map"))
	}

	b.press(kb.Home)
	stages := []int{b.pausedCells()}
	for range evaluate[int](b, `Number(document.getElementById("time").max)`) {
		b.press(kb.ArrowRight)
		stages = append(stages, b.pausedCells())
	}
	// In the end it holds all ten switches, and every host but the one that stalled.
	stages = slices.Compact(stages)
	if stages[0] != 0 || stages[len(stages)-1] != 25 || len(stages) < 8 {
		t.Errorf("along the slider, %v devices are paused", stages)
	}

	b.Click(".finding .onset")
	clock := b.Text("#clock")
	paused := b.pausedCells()
	if selected := b.Text("#selected"); !strings.HasSuffix(selected, "leaf0 → h0") {
		t.Errorf("%q, which is not the direction that the NIC pauses", selected)
	}
	b.press(kb.ArrowLeft)
	if before := b.pausedCells(); before > 0 {
		t.Errorf("%d devices are paused before it is first seen", before)
	}
	if !strings.HasPrefix(clock, "1.") || paused != 1 || b.Count("#map .halo") < 25 {
		t.Errorf("the storm is first seen at %s, with %d devices paused and %d highlights",
			clock, paused, b.Count("#map .halo"))
	}
	b.Click(".finding .worst")
	if b.pausedCells() != 25 {
		t.Errorf("at its worst %d devices are paused", b.pausedCells())
	}
	b.Click(".finding summary")
	b.Click(".finding .port:nth-child(2)")
	if !strings.HasSuffix(b.Text("#selected"), "h1 → leaf0") || b.Count("#map .halo") != 2 {
		t.Errorf("port h1:1 leads to %q, with %d highlights", b.Text("#selected"), b.Count("#map .halo"))
	}
	const middle = `(() => { const r = document.querySelector("#map .cell").getBoundingClientRect(); return %s; })()`
	x := evaluate[float64](b, fmt.Sprintf(middle, "r.x + r.width / 2"))
	y := evaluate[float64](b, fmt.Sprintf(middle, "r.y + r.height / 2"))
	b.Do(chromedp.MouseEvent(chromedp.MouseMoved, x, y), chromedp.MouseClickXY(x, y))
	if !strings.HasSuffix(b.Text("#selected"), ": h0") || !strings.Contains(b.Text("#tip"), "Load: ") {
		t.Errorf("a click on h0 gives %q and %q", b.Text("#selected"), b.Text("#tip"))
	}

	b.press(kb.Home)
	b.Click("#play")
	_, err := chromedp.Run(b.Ctx, chromedp.Poll[bool](`document.getElementById("time").valueAsNumber > 2`))
	if err != nil {
		t.Error("it does not play: ", err)
	}
}

func TestBrowserFindsTheMomentOfADrop(t *testing.T) {
	b := open(t, pageOf(t, example(t, "headroom")))
	b.Click(".finding .onset")
	first := b.Count("#map .drops text")
	b.press(kb.ArrowLeft)
	if first != 1 || b.Count("#map .drops text") != 0 {
		t.Errorf("%d devices drop when it is first seen, and %d a frame before", first, b.Count("#map .drops text"))
	}
}

func TestBrowserShowsNamesAsText(t *testing.T) {
	b := open(t, pageOf(t, hostileDeadlock(t)))
	b.Click(".finding summary")
	for i, name := range hostileNames {
		b.Click(fmt.Sprintf(".port:nth-child(%d)", i+1))
		if !strings.Contains(b.Text("#selected"), name+" →") || !strings.Contains(b.Text(".where"), name) {
			t.Errorf("%s is not in %q and %q", name, b.Text("#selected"), b.Text(".where"))
		}
	}
	title := b.Text("title")
	if !strings.HasSuffix(title, hostileNames[0]) || b.Count("script") != 2 || b.Count("img, [onload]") > 0 {
		t.Errorf("the title is %q, with %d scripts and %d images", title, b.Count("script"), b.Count("img, [onload]"))
	}
}

// This also shows that the other tests would hear of a request or of an error.
func TestBrowserRefusesWhatThePageDidNotBring(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	intruder := `<img src="` + server.URL + `"><script>document.title = "run"</script></main>`
	b := open(t, strings.Replace(pageOf(t, example(t, "deadlock")), "</main>", intruder, 1))
	heard := strings.Join(b.TakeComplaints(), "\n")
	if requests.Load() > 0 || b.Text("title") == "run" {
		t.Errorf("the server had %d requests, and the title is %q", requests.Load(), b.Text("title"))
	}
	for _, want := range []string{"request: " + server.URL, "img-src", "script-src"} {
		if !strings.Contains(heard, want) {
			t.Errorf("%q is not in:\n%s", want, heard)
		}
	}
}

func TestBrowserShows8192Hosts(t *testing.T) {
	for name, topology := range map[string]string{
		"pods": "fat_tree: {k: 32}", "two tiers": "leaf_spine: {leaves: 256, spines: 32, hosts_per_leaf: 32}",
		"rails": "rail_optimised: {groups: 32, servers_per_group: 32, rails: 8, spines: 32}",
	} {
		t.Run(name, func(t *testing.T) {
			page := pageOf(t, "topology: {"+topology+`}
switch: {buffer: {threshold: 60KB}}
cc: {algorithm: none}
stop: 400us
workload: [{permutation: {size: 40KB}}, {incast: {senders: 300, to: h4000, size: 1MB}}]`)
			b := open(t, page)
			b.checkDrawing()
			if len(page) > mostBytes || !strings.Contains(b.Text("#map .pins"), "congestion-spreading at leaf") {
				t.Errorf("the page has %d bytes, and the pins %q", len(page), b.Text("#map .pins"))
			}
			if switches := b.Count("#uplinks figure"); switches != switchesShown {
				t.Errorf("the uplinks of %d switches are shown", switches)
			}
			worst := b.pausedCells()
			b.press(kb.Home)
			if worst < 100 || b.pausedCells() >= worst/2 {
				t.Errorf("%d cells are paused at first, and %d at the worst", b.pausedCells(), worst)
			}
		})
	}
}
