//go:build integration

package report

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/testing/browsertest"
)

// shortStorm has its cause at the right edge of the map.
const shortStorm = `
description: Sixteen hosts
topology: {leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}}
switch: {buffer: {threshold: 100KB}}
faults: [{stalled_nic: {hosts: h15, at: 100us}}]
stop: 120ms
workload: [{incast: {senders: 4, to: h15, size: 2MB}}, {flows: [{src: h4, dst: h1, size: 1MB}, {src: h8, dst: h1, size: 1MB}]}]`

func (b *tab) waitFor(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.Ctx, chromedp.Poll[bool](condition)); err != nil {
		b.Fatalf("%s: %v", condition, err)
	}
}

// find types into the search, and presses some keys.
func (b *tab) find(query string, keys ...string) {
	b.Helper()
	evaluate[bool](b, `!document.getElementById("search").select()`)
	b.Do(chromedp.Focus(chromedp.CSS("#search")), chromedp.KeyEvent(query))
	b.waitFor(`!document.getElementById("hits").hidden`)
	for _, key := range keys {
		b.Do(chromedp.KeyEvent(key))
	}
}

func (b *tab) isInView(selector string) bool {
	b.Helper()
	x, y := b.middle(selector)
	return x > 0 && y > 0 && x < evaluate[float64](b, "innerWidth") && y < evaluate[float64](b, "innerHeight")
}

func (b *tab) wantSelected(name string) {
	b.Helper()
	if got := b.Text("#selected"); !strings.HasSuffix(got, ": "+name) || b.Text("#selection .subtitle") != name {
		b.Errorf("%q, with plots of %q; want %s", got, b.Text("#selection .subtitle"), name)
	}
}

// One browser serves all these, since starting it takes longer than they do.
func TestBrowserFindsAndShowsPorts(t *testing.T) {
	browsertest.Find(t)
	result, frames := record(t, shortStorm)
	run := Run{Result: result, Timeline: frames, File: "s.yaml", Changes: []string{"senders=4"}}
	b := open(t, htmlOf(t, RunPage(run)))
	if b.Text("h1") != "s.yaml with senders=4" || !strings.HasSuffix(b.Text(".based-on"), "before any change: Sixteen hosts") {
		t.Errorf("the heading is %q, over %q", b.Text("h1"), b.Text(".based-on"))
	}
	b.checkSearch()
	b.checkRows(size(result.Summary.BusiestPorts[0].PeakQueued))
	b.checkPointer()
	b.checkPhone()
	b.checkPrint()
}

func (b *tab) checkSearch() {
	b.find("leaf2 spine1", kb.Enter)
	b.wantSelected("leaf2 → spine1")
	b.find("LEAF0:", kb.ArrowDown, kb.ArrowDown, kb.ArrowUp, kb.Enter)
	b.wantSelected("leaf0 → h1")
	b.find("h1", kb.Enter) // and not h10 to h15
	b.wantSelected("h1")
	b.find("nowhere", kb.Enter)
	b.wantSelected("h1")
	if !strings.HasPrefix(b.Text("#hits"), "No port") {
		b.Errorf("a search for nothing lists %q", b.Text("#hits"))
	}
	b.find("spine0:2")
	b.Click("#hit-0")
	b.wantSelected("spine0 → leaf1")
}

func (b *tab) checkRows(peakInTable string) {
	const second = "#tables tr.selects:nth-child(2)"
	cells := b.texts(second + " td")
	device, _, _ := strings.Cut(cells[0], ":")
	b.pointAndClick(second + " td:last-child")
	b.wantSelected(device + " → " + cells[1])

	b.Do(chromedp.Focus(chromedp.CSS("#tables tr.selects button")), chromedp.KeyEvent(kb.Enter))
	cells = b.texts("#tables tr.selects td")
	device, _, _ = strings.Cut(cells[0], ":")
	b.wantSelected(device + " → " + cells[1])
	peakInPlot := evaluate[string](b, `(() => {
		const slider = document.getElementById("time");
		const unit = {B: 1, KB: 1e3, MB: 1e6};
		const bytes = (text) => parseFloat(text) * unit[text.split(" ")[1]];
		return Array.from({length: Number(slider.max) + 1}, (_, frame) => {
			slider.value = frame;
			slider.dispatchEvent(new Event("input"));
			return document.querySelector("`+named("port-queue")+` .readout").textContent.split(": ")[1];
		}).sort((a, b) => bytes(b) - bytes(a))[0];
	})()`)
	if cells[4] != peakInTable || peakInPlot != peakInTable || !b.isInView("#map") {
		b.Errorf("the row has a peak of %s and its plot of %s, or the map is out of view", cells[4], peakInPlot)
	}
}

func (b *tab) checkPointer() {
	const link = "#map .link.selected"
	b.find("leaf3 h15", kb.Enter)
	b.press(kb.Home)
	x, y := b.middle(link)
	evaluate[bool](b, `!!(window.link = document.querySelector("`+link+`"))`)
	b.find("h0", kb.Enter)
	width := func() float64 { return evaluate[float64](b, `parseFloat(getComputedStyle(link).strokeWidth)`) }
	atRest := width()
	b.Do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
	if !evaluate[bool](b, `link.classList.contains("hovered")`) || width() < atRest {
		b.Errorf("under the pointer a link is not marked, or goes from %v to %v wide", atRest, width())
	}
	calm := b.Text("#tip")
	b.press(kb.End)
	if tip := b.Text("#tip"); !strings.Contains(calm, "port: 0%") || !strings.Contains(tip, "port: 100%") {
		b.Errorf("as the slider moves, the tip goes from %q to %q", calm, tip)
	}
	b.press(kb.Home)
	b.Do(chromedp.MouseClickXY(x-7, y))
	b.wantSelected("leaf3 → h15")
}

func (b *tab) checkPhone() {
	b.Do(chromedp.EmulateViewport(380, 700))
	evaluate[int](b, `document.getElementById("map").parentElement.scrollLeft = 0`)
	b.Click(".finding .onset")
	b.checkDrawing()
	if !b.isInView("#map .link.selected") || !b.isInView("#map .pins text") {
		b.Errorf("on a phone the finding is at %v, and its pin at %v", b.box("#map .link.selected"), b.box("#map .pins text"))
	}
}

func (b *tab) checkPrint() {
	const paperWidth = 700 // about that of A4 within its margins
	b.Do(chromedp.EmulateViewport(paperWidth, 1000))
	if _, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		b.Fatal(err)
	}
	cut := evaluate[[]string](b, `[...document.querySelectorAll("#map, .plot, table")].filter((part) => {
		const {left, right} = part.getBoundingClientRect();
		return left < 0 || right > innerWidth;
	}).map((part) => part.id || part.textContent.slice(0, 40))`)
	if len(cut) > 0 {
		b.Errorf("printing cuts off %q", cut)
	}
}
