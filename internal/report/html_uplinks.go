package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

const (
	switchesShown = 24
	uplinksShown  = 64 // of each
)

// balanceData is one switch.
type balanceData struct {
	Device    string
	Outline   string
	Imbalance float64
	Uneven    bool
	Mean      float64
	Uplinks   []uplinkData
}

type uplinkData struct {
	Port, Peer string
	Used       float64
	Down       bool
}

// balancesOf ranks the switches as the summary does, and says what it leaves out.
func balancesOf(switches iter.Seq[sim.UplinkBalance]) (shown []balanceData, note string) {
	type ranked struct {
		sim.UplinkBalance
		excess float64
	}
	var worst []ranked
	all := 0
	uneven := 0
	for b := range switches {
		busiest := working(&b)[0].Utilisation
		all++
		if b.Imbalance >= unevenFrom {
			uneven++
		}
		worst = append(worst, ranked{b, busiest - busiest/b.Imbalance})
		slices.SortStableFunc(worst, func(a, b ranked) int { return cmp.Compare(b.excess, a.excess) })
		worst = worst[:min(len(worst), switchesShown)]
	}
	shown = []balanceData{}
	for _, b := range worst {
		shown = append(shown, balanceDataOf(&b.UplinkBalance))
	}
	if all == 0 {
		return shown, ""
	}
	note = fmt.Sprintf("Switches with an imbalance of %g or more: %s of the %s that sent on several uplinks.",
		unevenFrom, wording.Grouped(uneven), wording.Grouped(all))
	if all > len(shown) {
		note += " These are the worst " + wording.Grouped(len(shown)) + "; ports.csv has the bytes of every port."
	}
	return shown, note
}

func balanceDataOf(b *sim.UplinkBalance) balanceData {
	up := working(b)
	d := balanceData{
		Device:    wording.Clip(b.Device, longestName),
		Imbalance: b.Imbalance,
		Uneven:    b.Imbalance >= unevenFrom,
		Mean:      up[0].Utilisation / b.Imbalance,
		Outline: fmt.Sprintf("%s; %s uplinks, %s to %s", b.Balance, uplinkCount(b, len(up)),
			percent(up[len(up)-1].Utilisation), percent(up[0].Utilisation)),
	}
	links := b.Uplinks
	if len(links) > uplinksShown {
		// Even steps from the busiest to the idlest keep the shape and both ends.
		ranked := slices.Concat(up,
			slices.DeleteFunc(slices.Clone(links), func(link sim.Uplink) bool { return !link.Down }))
		links = nil
		d.Outline = fmt.Sprintf("%s; %d shown, by load", d.Outline, uplinksShown)
		for i := range uplinksShown {
			links = append(links, ranked[i*(len(ranked)-1)/(uplinksShown-1)])
		}
	}
	for _, link := range links {
		d.Uplinks = append(d.Uplinks, uplinkData{
			strings.TrimPrefix(link.Port, b.Device+":"),
			wording.Clip(link.Peer, longestName),
			link.Utilisation,
			link.Down,
		})
	}
	return d
}

// uplinkPlots all have one scale, so that they can be compared.
func uplinkPlots(switches []balanceData) (plots []plot.Plot) {
	highest := 0.0
	for _, b := range switches {
		for _, link := range b.Uplinks {
			highest = max(highest, link.Used)
		}
	}
	for _, b := range switches {
		p := plot.Plot{
			Name:     "uplinks " + b.Device,
			Title:    fmt.Sprintf("Uplinks of %s: imbalance %s×", b.Device, ratio(b.Imbalance)),
			Subtitle: b.Outline, Shape: plot.Low,
			X: plot.Axis{Label: "port"},
			Y: plot.Axis{Label: "sending", Unit: plot.Share, Span: []float64{highest}, Rule: &b.Mean},
		}
		if b.Uneven {
			p.Title += ", uneven"
		}
		working := plot.Series{Style: plot.Bars, Pen: solid(plot.Blue)}
		down := plot.Series{Name: "down for some or all of the run", Style: plot.Bars, Pen: solid(plot.Grey)}
		for i, link := range b.Uplinks {
			p.X.Places = append(p.X.Places, plot.Place{At: float64(i), Name: link.Port})
			tip := fmt.Sprintf("Port %s, to %s\nSending for %s of the run", link.Port, link.Peer, percent(link.Used))
			into := &working
			if link.Down {
				into = &down
				tip += "\nDown for some or all of it"
			}
			into.Points = append(into.Points, plot.Point{X: float64(i), Y: link.Used, Label: link.Peer, Tip: tip})
		}
		p.Add(working, down)
		plots = append(plots, p)
	}
	return plots
}
