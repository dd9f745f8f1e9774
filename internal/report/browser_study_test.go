//go:build integration

package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/study/tune"
	"github.com/sluice/sluice/internal/testing/browsertest"
)

func TestBrowserDrawsASweepWithItsValuesAsText(t *testing.T) {
	r := &sweep.Results{
		Description: hostileNames[0],
		Axes:        []sweep.Axis{{Key: hostileNames[1], Values: hostileNames}, {Key: "b", Values: hostileNames[:2]}},
		Seeds:       []uint64{1, 2},
	}
	for _, a := range r.Axes[0].Values {
		for _, b := range r.Axes[1].Values {
			r.Points = append(r.Points, sweep.Point{
				Values: []string{a, b}, Records: []*sweep.Record{{Error: a}},
				Figures: map[string]sweep.Estimate{sweep.TailSlowdown: sweep.Estimated([]float64{1, float64(len(a))})},
			})
		}
	}
	b := open(t, htmlOf(t, SweepPage(r)))
	bars := evaluate[int](b, `[...document.querySelectorAll(".intervals")].flatMap((path) => path.getAttribute("d").match(/V/g)).length`)
	if b.Count(".picture .entry") != 3 || b.Count(".dot") != 10 || bars != 10 || b.Count("img") != 0 ||
		!strings.HasSuffix(b.Text(".based-on"), hostileNames[0]) ||
		b.Text("td") != hostileNames[0] {
		t.Errorf("%d entries in the legend, %d dots, %d intervals under %q",
			b.Count(".picture .entry"), b.Count(".dot"), bars, b.Text("h1"))
	}
}

func TestBrowserShowsDesignsAndSortsThem(t *testing.T) {
	b := open(t, htmlOf(t, SweepPage(threeFabrics(hostileNames[0]))))
	if b.Count("#designs .dot") != 3 || b.Count("#designs .ring") != 2 || b.Count("img") != 0 {
		t.Errorf("%d designs, %d with a ring", b.Count("#designs .dot"), b.Count("#designs .ring"))
	}
	const first = "#designs tbody td"
	for _, want := range []string{"16", hostileNames[0]} { // 900 us is less than 1.2 ms
		b.Click("#designs th:nth-child(3) button")
		if b.Text(first) != want {
			t.Errorf("sorted by step time, %q comes first and not %q", b.Text(first), want)
		}
	}
}

func TestBrowserDrawsASearch(t *testing.T) {
	r := &tune.Result{
		Objective: tune.Slowdown,
		Verdict:   tune.WithinNoise,
		Change:    new(sweep.Estimated([]float64{-0.2, 0.1})),
		Settings:  []tune.Setting{{Key: "a", Start: hostileNames[1]}},
		Workloads: []tune.Scores{{Name: hostileNames[0]}},
		Trials: []tune.Trial{
			{Stage: tune.Search, Latency: -0.5, Throughput: 0.1, Objective: -0.4, Rejected: hostileNames[2], OnFront: true, Values: hostileNames[:1]},
			{Stage: tune.Test, Latency: 7},
		},
	}
	b := open(t, htmlOf(t, TunePage(r)))
	if b.Count(".dot") != 4 || b.Count("img") != 0 || !strings.Contains(b.Text(".verdict"), "within noise") ||
		!strings.Contains(b.Text(".picture"), "cut off") {
		t.Errorf("%d dots; %s", b.Count(".dot"), b.Text(".verdict"))
	}
	b.pointAndClick(".dot")
	if !strings.HasSuffix(b.Text("#tip"), "Rejected: "+hostileNames[2]) || !strings.Contains(b.Text("#tables"), hostileNames[2]) {
		t.Errorf("the rejected trial has the tip %q, or is not in a table", b.Text("#tip"))
	}
}

func TestBrowserShowsASweepsBestPointInNumericOrder(t *testing.T) {
	b := open(t, htmlOf(t, SweepPage(threeFabrics("8"))))
	ticks := b.texts("#results .x-tick")
	if !slices.Equal(ticks, []string{"4", "8", "16"}) || strings.Contains(b.Text("main"), "95%") {
		t.Errorf("the ticks are %q, or one seed has intervals", ticks)
	}
	if !b.isAround("#results .ring", "#results .dot:nth-last-child(1 of .dot)") ||
		!strings.HasSuffix(b.Text(".figures div"), "spines=16") || b.Text("#tables tr.marked td") != "16" {
		t.Errorf("the best point is not ringed, or is not %q", b.Text(".figures div"))
	}
	b.Do(chromedp.Focus(chromedp.CSS("#tables th button")), chromedp.KeyEvent(kb.Enter))
	if order := b.texts("#tables td:first-child"); !slices.Equal(order, []string{"4", "8", "16"}) {
		t.Errorf("sorted by keyboard, the rows are %q", order)
	}
	if data := string(b.Download("#results button.csv", "step-ns.csv")); !strings.Contains(data, "\n,16,900000,true\n") {
		t.Errorf("the data are:\n%s", data)
	}
	b.Do(chromedp.EmulateViewport(380, 800))
	b.checkDrawing()
}

func TestBrowserDrawsTwoRunsOverEachOther(t *testing.T) {
	browsertest.Find(t)
	var runs [2]runfolder.Run
	var layers [2]Layer
	for i, algorithm := range []string{"none", "hpcc"} {
		result, frames := record(t, "cc: {algorithm: "+algorithm+"}"+
			strings.Replace(jobsAndAFailure, "workload:", "workload:\n  - incast: {senders: 3, size: 300KB}", 1))
		plots := RunPage(Run{Result: result, Timeline: frames}).plots
		runs[i] = runfolder.Run{Dir: hostileNames[i+1], Summary: result.Summary, Scenario: result.Scenario, Plots: plots}
		layers[i] = Layer{Name: runs[i].Dir, Summary: &result.Summary, Plots: plots}
	}
	b := open(t, htmlOf(t, ComparisonPage(compare.Runs(&runs[0], &runs[1]), layers[0], layers[1])))
	for _, name := range []string{"slowdown-by-size-p99", "deepest-queue", "rate", "iteration-time-across"} {
		names := b.texts(named(name) + " .entry")
		lines := evaluate[[]string](b, `[...document.querySelectorAll("`+named(name)+` .line")].map((line) => line.getAttribute("d"))`)
		if len(lines) != 2 || lines[0] == lines[1] || names[0] != "A: "+hostileNames[1] || names[1] != "B: "+hostileNames[2] {
			t.Errorf("%s has %d lines, for %q", name, len(lines), names)
		}
	}
	if len(b.texts(named("step-across")+" .y-tick")) != 2 || b.Count(named("rate")+" .sign-of-failure") != 1 ||
		!strings.Contains(b.Text("#differences"), "cc.algorithm") || !strings.Contains(b.Text("#tables"), "Queues") {
		t.Error("a step's rows, the failure or a table is missing")
	}
	b.Do(chromedp.EmulateViewport(380, 800))
	b.checkDrawing()
}
