//go:build integration

package report

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

var pagesToTime = flag.String("pages", "", "time the loading of these files, between commas")

// untilDrawn gives the milliseconds from the start of an expression to the end of the next frame.
func (b *tab) untilDrawn(start, expression string) float64 {
	return evaluate[float64](b, `(async () => {
		const start = `+start+`;
		`+expression+`;
		await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		return performance.now() - start;
	})()`)
}

func TestBrowserLoadsPagesQuickly(t *testing.T) {
	const rounds, patienceMs = 5, 3000
	if *pagesToTime == "" {
		t.Skip("name the files with -pages")
	}
	for path := range strings.SplitSeq(*pagesToTime, ",") {
		t.Run(path, func(t *testing.T) {
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			b := open(t, string(page))
			loading := float64(patienceMs)
			moving := float64(patienceMs)
			for range rounds {
				b.Do(chromedp.Reload())
				loading = min(loading, b.untilDrawn("0", ""))
				moving = min(moving, b.untilDrawn("performance.now()", `const slider = document.getElementById("time");
					slider?.scrollIntoView();
					slider?.stepDown(9);
					slider?.dispatchEvent(new Event("input"))`))
			}
			t.Logf("%.2f MB; at best %.0f ms to load, and %.0f ms to move the slider", float64(len(page))/1e6, loading, moving)
			if loading >= patienceMs {
				t.Error("that is too slow")
			}
		})
	}
}
