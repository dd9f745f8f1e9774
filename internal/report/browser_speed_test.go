//go:build integration

package report

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

var pagesToTime = flag.String("pages", "", "time the loading of these files, between commas")

// busyMs takes a step, waits for the next frame, and gives the processor time of the page's main thread since it
// began to load. Other work on the machine moves that far less than it moves the clock.
func (b *tab) busyMs(step chromedp.Action[chromedp.Void]) float64 {
	b.Helper()
	if _, err := chromedp.Call(b.Ctx, performance.Enable, performance.EnableParams{}); err != nil {
		b.Fatal(err)
	}
	b.Do(step)
	evaluate[bool](b, `new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
	result, err := chromedp.Call(b.Ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		b.Fatal(err)
	}
	i := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })
	return 1000 * result.Metrics[i].Value
}

func TestBrowserLoadsPagesQuickly(t *testing.T) {
	const rounds, patienceMs = 7, 1000
	if *pagesToTime == "" {
		t.Skip("name the files with -pages")
	}
	moveSlider := chromedp.Evaluate[chromedp.Void](`{
		const slider = document.getElementById("time");
		slider?.scrollIntoView();
		slider?.stepDown(9);
		slider?.dispatchEvent(new Event("input"));
	}`)
	for path := range strings.SplitSeq(*pagesToTime, ",") {
		t.Run(path, func(t *testing.T) {
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			b := open(t, string(page))
			loading := math.Inf(1)
			moving := math.Inf(1)
			for range rounds {
				loaded := b.busyMs(chromedp.Reload())
				loading = min(loading, loaded)
				moving = min(moving, b.busyMs(moveSlider)-loaded)
			}
			t.Logf("%.2f MB; at best %.0f ms to load, and %.0f ms to move the slider", float64(len(page))/1e6, loading, moving)
			if loading > patienceMs {
				t.Error("that is too slow")
			}
		})
	}
}
