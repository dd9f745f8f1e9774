//go:build integration

package report

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/testing/browsertest"
)

// Each stage has two ranks, on different leaves.
const slowRankAndSlowUplinks = `
topology:
  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 4}
  host_links: {rate: 400Gbps}
  fabric_links: {rate: 400Gbps}
cc: {algorithm: none}
workload:
  - job:
      name: model
      placement: scattered
      parallel: {pipeline: 4}
      late: [{ranks: [5], slowdown: 1.5}]
      steps:
        - pipeline: {micro_batches: 6, size: 2MiB, forward: [{compute: 400us}], backward: [{compute: 800us}]}
        - {collective: all-reduce, group: data, size: 64MiB}
faults: [{slow_link: {link: [leaf1, spine0], rate: 200Gbps}}]`

func TestBrowserShowsWhereAStepWentAndWhatLimitedIt(t *testing.T) {
	browsertest.Find(t)
	b := open(t, pageOf(t, slowRankAndSlowUplinks))
	b.checkDrawing()
	if lanes := b.Count(named("ranks-model") + " .y-tick"); lanes != 9 {
		t.Errorf("there are %d lanes for the critical path and eight ranks", lanes)
	}
	if *update {
		b.saveSteps()
	}
	before := b.Text("#clock")
	b.pointAndClick(named("ranks-model") + " .span[data-tip^='rank 5']")
	tip := b.Text("#tip")
	if !strings.HasPrefix(tip, "rank 5, h6") || !strings.Contains(tip, "compute: ") || b.Text("#clock") == before {
		t.Errorf("the slow rank has the tip %q, and the clock went from %s to %s", tip, before, b.Text("#clock"))
	}
	b.pointAndClick(".step button.links")
	if selected := b.Text("#selected"); !strings.Contains(selected, "leaf1") || !strings.Contains(selected, "spine0") {
		t.Errorf("the bottleneck is %q", selected)
	}
	b.pointAndClick(".step button.hosts")
	if marked := b.Count("#map .halo"); marked != 8 {
		t.Errorf("%d hosts are marked", marked)
	}
	b.Do(chromedp.EmulateViewport(380, 800))
	b.checkDrawing()
}

// saveSteps takes the manual's picture anew.
func (b *tab) saveSteps() {
	b.Helper()
	picture, err := chromedp.Run(b.Ctx, chromedp.Screenshot(chromedp.CSS("#steps .card")))
	if err == nil {
		err = os.WriteFile("../../docs/simulate/steps.png", picture, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
}
