package report

import (
	"strconv"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/sim"
)

// The terminal and the page say these in the same words.

func sizeRange(least, most int64) string {
	if size(least) == size(most) {
		return size(least)
	}
	return size(least) + " to " + size(most)
}

func latencyRows(summary *sim.Summary) (rows [][]string) {
	for _, l := range summary.Latency {
		rows = append(rows, []string{
			"workload." + strconv.Itoa(l.Workload),
			wording.Grouped(l.Requests),
			wording.Grouped(l.Unanswered),
			Span(l.Ns.Mean),
			Span(l.Ns.P50),
			Span(l.Ns.P99),
			Span(l.P999Ns),
			Span(l.Ns.Max),
		})
	}
	return rows
}

func slowdownRows(summary *sim.Summary) (rows [][]string) {
	add := func(label string, flows int, s sim.Spread) {
		rows = append(rows,
			[]string{
				label, wording.Grouped(flows), ratio(s.Mean), ratio(s.P50), ratio(s.P95), ratio(s.P99), ratio(s.Max),
			})
	}
	for _, class := range summary.BySize {
		add(sizeRange(class.MinBytes, class.MaxBytes), class.Flows, class.Slowdown)
	}
	if len(rows) > 1 {
		add("all", summary.MeasuredFlows(), summary.Slowdown)
	}
	return rows
}

func busiestRows(summary *sim.Summary) (rows [][]string) {
	for _, port := range summary.BusiestPorts {
		rows = append(rows, []string{
			port.Port,
			port.Peer,
			percent(port.Utilisation),
			percent(port.PausedShare),
			size(port.PeakQueued),
			wording.Grouped(port.Marks),
		})
	}
	return rows
}

// fromPeer begins the traffic of a buffer that holds what its port received.
const fromPeer = "from "

func bufferRows(summary *sim.Summary) (rows [][]string) {
	for _, b := range summary.FullestBuffers {
		side := "to "
		action := "drops"
		headroom := "-"
		if b.Trims {
			action = "trims"
		}
		if b.Lossless {
			side = fromPeer
			action = "pauses"
			headroom = size(b.PeakHeadroom) + " of " + size(b.Headroom)
		}
		rows = append(rows, bufferColumns(summary, []string{
			b.Port,
			side + b.Peer,
			strconv.Itoa(b.Priority),
			size(b.Peak),
			action + " at " + size(b.Threshold),
			headroom,
			wording.Grouped(b.PausesSent),
		}))
	}
	return rows
}

// bufferColumns leaves out the last two, the headroom and the pauses, if the engine does not count them.
func bufferColumns(summary *sim.Summary, cells []string) []string {
	if summary.Counts("pauses_sent") {
		return cells
	}
	return cells[:len(cells)-2]
}

func probeRows(summary *sim.Summary) (rows [][]string) {
	for _, g := range summary.Probes {
		times := []string{"-", "-", "-"}
		if t := g.RoundTripNs; t.Max > 0 {
			times = []string{Span(t.P50), Span(t.P99), Span(t.Max)}
		}
		counts := []string{strconv.Itoa(g.DSCP), g.Scope, wording.Grouped(g.Sent), wording.Grouped(g.Lost)}
		rows = append(rows, append(counts, times...))
	}
	return rows
}

func lossiestRows(summary *sim.Summary) (rows [][]string) {
	for _, pair := range summary.LossiestPairs {
		rows = append(rows, []string{
			pair.Src,
			pair.Dst,
			strconv.Itoa(pair.DSCP),
			wording.Grouped(pair.Sent),
			wording.Grouped(pair.Lost),
		})
	}
	return rows
}
