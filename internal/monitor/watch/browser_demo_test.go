//go:build integration

package watch_test

import (
	"context"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/monitor/watch"
	"github.com/sluice/sluice/internal/monitor/watch/demo"
	"github.com/sluice/sluice/internal/testing/browsertest"
)

// playUntil leaves the demo standing at a moment, so that the browser may be as slow as it likes.
func playUntil(t *testing.T, moment time.Duration) (w *watch.Watcher) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), moment)
		defer stop()
		o, err := demo.Options(ctx, demo.Every)
		if err != nil {
			t.Fatal(err)
		}
		w = watch.New(o)
		w.Run(ctx)
	})
	return w
}

func TestTheDemoInABrowser(t *testing.T) {
	t.Parallel()
	browsertest.Find(t)
	server := httptest.NewServer(playUntil(t, 20*time.Second+demo.Every/2).Handler(""))
	t.Cleanup(server.Close)
	b := browsertest.Open(t, server.URL+"/")

	watch.AwaitText(b, "title", "Simulated: Pause storm at h9")
	watch.AwaitText(b, "#simulated:not([hidden])", "Simulated, and played 1,000 times slower")
	watch.AwaitText(b, "#open article", "pause-storm at h9:1", "It goes on", "Shut down leaf2:2",
		"held for 100%", "hosts: h9")
	watch.AwaitText(b, "#open .changed", "leaf2", "before: The watchdog")
	watch.AwaitText(b, "#findings", "config-drift at leaf2:1")
	watch.Await(b, `document.querySelector("#open article").getBoundingClientRect().bottom < innerHeight`)

	watch.AwaitText(b, "#map .pins", "pause-storm at h9")
	cells := b.Count("#map .cell")
	unseen := b.Count("#map .unseen")
	if cells != 32+14 || unseen > 0 {
		t.Errorf("the map has %d devices, and %d parts that are not seen", cells, unseen)
	}
	const reddened = `[...document.querySelectorAll("#map .link")].map((link) => getComputedStyle(link).fill.match(/\d+/g)).filter(([red, , blue]) => red - blue > 100).length`
	watch.Await(b, reddened+" > 30")

	watch.AwaitText(b, "#open .jobs", "4711")
	watch.AwaitText(b, "#drain", "scontrol update NodeName='h9' State=DRAIN")
	watch.AwaitText(b, "#selected", "History of h9:1, whose peer is leaf2:2")
	watch.Click(b, "#open .ports button:nth-of-type(2)")
	watch.AwaitText(b, "#selected", "History of leaf2:2")
	watch.AwaitText(b, "#selection", "paused by its peer100%")
	b.Do(chromedp.SendKeys(chromedp.CSS("#match"), "spine1"))
	watch.AwaitText(b, "#port-count", "1 to 2 of 2")

	const pairs = `document.querySelectorAll("#loss .pair").length === `
	watch.Await(b, pairs+"8 * 8")
	labels := browsertest.Evaluate[[]string](b,
		`[...document.querySelectorAll("#loss text:not(.value)")].map((text) => text.textContent)`)
	if !slices.Contains(labels, "leaf7") || !slices.Contains(labels, "podset1") {
		t.Errorf("the matrix has %s", strings.Join(labels, " "))
	}
	watch.Click(b, "#podsets")
	watch.Await(b, pairs+"2 * 2")
	watch.Click(b, "#loss .pair")
	watch.Await(b, pairs+"4 * 4")

	// Before the stall, nothing is paused or pinned.
	watch.Await(b,
		`(document.querySelector("#time").value = 4, document.querySelector("#time").dispatchEvent(new Event("input")))`)
	watch.Await(b, reddened+` === 0 && !document.querySelector("#map .pins text")`)

	b.Do(chromedp.EmulateViewport(360, 740))
	watch.Click(b, "#open .moments button")
	watch.Await(b,
		`(({left, right}) => left >= 0 && right <= innerWidth)(document.querySelector("#map .pins text").getBoundingClientRect())`)
	watch.Await(b, `document.documentElement.scrollWidth <= 360`)
}
