//go:build integration

package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"image"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/testing/browsertest"
	"github.com/sluice/sluice/internal/web/plot"
)

// svgNode holds any SVG, so that two can be compared however they are spelt.
type svgNode struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []svgNode  `xml:",any"`
}

func tidySVG(t *testing.T, text string) string {
	t.Helper()
	var root svgNode
	if err := xml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	tidy, err := xml.Marshal(root)
	if err != nil {
		t.Fatal(err)
	}
	return string(tidy)
}

func decodePNG(t *testing.T, content []byte) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// unlikeInk is the ink that two pictures do not share, as a share of the first one's. It is summed in squares, since
// no two programs smooth edges alike.
func unlikeInk(a, b image.Image) float64 {
	const side = 12
	differences := map[image.Point]float64{}
	var ink, unlike float64
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			inA, _, _, _ := a.At(x, y).RGBA()
			inB, _, _, _ := b.At(x, y).RGBA()
			ink += math.MaxUint16 - float64(inA)
			differences[image.Pt(x/side, y/side)] += float64(inA) - float64(inB)
		}
	}
	for _, difference := range differences {
		unlike += math.Abs(difference)
	}
	return unlike / ink
}

func TestBrowserSavesWhatTheCommandWrites(t *testing.T) {
	browsertest.Find(t)
	result, frames := record(t, shortStorm)
	page := RunPage(Run{Result: result, Timeline: frames})
	b := open(t, htmlOf(t, page))
	if b.Count(".picture .downloads") != len(page.plots) || b.Count("svg") != len(page.plots)+1 {
		t.Errorf("of %d pictures, %d can be saved", b.Count("svg"), b.Count(".downloads"))
	}
	layer := Layer{Plots: page.plots}
	save := func(name, format string) []byte { return b.Download(named(name)+" button."+format, name+"."+format) }
	for _, name := range []string{ratePlot, "flow-time"} {
		p := layer.plotNamed(name)
		if tidySVG(t, string(save(name, "svg"))) != tidySVG(t, written(t, p.WriteSVG)) ||
			string(save(name, "csv")) != written(t, p.WriteCSV) {
			t.Errorf("the page's SVG or CSV of %s is not the command's", name)
		}
		ours := decodePNG(t, []byte(written(t, p.WritePNG)))
		theirs := decodePNG(t, save(name, "png"))
		if unlike := unlikeInk(ours, theirs); ours.Bounds() != theirs.Bounds() || unlike > 0.15 {
			t.Errorf("the PNGs of %s are %v and %v, and differ in %.2f of their ink", name, ours.Bounds(), theirs.Bounds(), unlike)
		}
	}

	// The script fills the plots of the selection, so have it fill them for the part that Go drew.
	queue := layer.plotNamed("port-queue")
	ticks := b.texts(named("port-queue") + " :is(.y-tick, .y-title)")
	b.find("h2", kb.Enter)
	b.find(queue.Subtitle, kb.Enter)
	b.wantSelected(queue.Subtitle)
	if again := b.texts(named("port-queue") + " :is(.y-tick, .y-title)"); !slices.Equal(again, ticks) {
		t.Errorf("the axis was %q, and is redrawn as %q", ticks, again)
	}
	for _, p := range []*plot.Plot{queue, layer.plotNamed("port-load")} {
		compareData(t, written(t, p.WriteCSV), string(save(p.Name, "csv")))
		if unlike := unlikeInk(decodePNG(t, []byte(written(t, p.WritePNG))), decodePNG(t, save(p.Name, "png"))); unlike > 0.15 {
			t.Errorf("%s is redrawn with %.2f of its ink elsewhere", p.Name, unlike)
		}
	}

	svg := tidySVG(t, string(b.Download("#map-foot button.svg", "map.svg")))
	picture := decodePNG(t, b.Download("#map-foot button.png", "map.png"))
	red, _, _, alpha := picture.At(1, 1).RGBA()
	if !strings.Contains(svg, "100% of line rate") || strings.Contains(svg, "var(") || min(red, alpha) != math.MaxUint16 {
		t.Error("the map's file lacks its legend, its colours or a white background")
	}
	if data := string(b.Download("#map-foot button.csv", "map.csv")); !strings.Contains(data, "\nleaf3 → h15,") {
		t.Errorf("the map's data are:\n%.300s", data)
	}
}

// compareData allows for the three digits that a page keeps of a reading.
func compareData(t *testing.T, exact, rounded string) {
	t.Helper()
	cellsOf := func(text string) []string {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return slices.Concat(rows...)
	}
	isAlike := func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 0.007*x
	}
	if !slices.EqualFunc(cellsOf(exact), cellsOf(rounded), isAlike) {
		t.Errorf("the command writes\n%.400s\nand the page\n%.400s", exact, rounded)
	}
}
