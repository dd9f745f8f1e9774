// Package report shows a run to a reader.
package report

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// rowsListed bounds the tables of drops and of flows that are not done.
const rowsListed = 8

// endings follow the count of flows that are done.
var endings = map[string]string{
	"deadlocked":  "; the run ended in a deadlock",
	"livelocked":  "; the rest will never finish",
	"stalled":     "; nothing can ever move again",
	"stopped":     "; the stop time came",
	"interrupted": "; interrupted, so these results are partial",
}

// terminal is text on its way to one.
type terminal struct{ bytes.Buffer }

type page struct {
	terminal
	*sim.Summary
	words
	tests []nccl.Test
}

// Text writes the summary of a run for a terminal, with any tests beside its jobs.
func Text(w io.Writer, summary *sim.Summary, tests ...nccl.Test) error {
	p := &page{Summary: summary, words: wordsOf(summary), tests: tests}
	for _, section := range []func(){
		p.setup,
		p.totals,
		p.findings,
		p.jobs,
		p.notDone,
		p.drops,
		p.uetTables,
		p.latency,
		p.probes,
		p.controls,
		p.slowdown,
		p.ports,
		p.uplinks,
		p.buffers,
	} {
		section()
	}
	_, err := p.WriteTo(w)
	return err
}

func (p *terminal) line(label, text string) {
	const indent = "            "
	fmt.Fprintf(p, "%-*s%s\n", len(indent), label, wrap(text, indent))
}

// table writes nothing if there are no rows.
func (p *terminal) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.WriteString("\n")
	aligned := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(header, "\t"))
	for _, row := range rows {
		fmt.Fprintln(aligned, "  "+strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // into memory
}

func (p *page) setup() {
	fabric := fmt.Sprintf("%s, %s, %s; %s", counted(p.Hosts, "host"), counted(p.Switches, "switch"),
		counted(p.Links, "link"), flowControlOf(p.Summary))
	if p.Compat != "" {
		fabric += "; the model of " + p.Compat
	}
	p.line("Fabric", fabric+"; seed "+strconv.FormatUint(p.Seed, 10))
	if p.Engine == scenario.EngineFast || p.HandedOver {
		p.line("Engine", engineOf(p.Summary))
	}
	if p.Verification != nil {
		p.line("Verified", verificationOf(p.Verification))
	}
	if failed := p.RandomFailures; len(failed) > 0 {
		p.line("Down", counted(len(failed), "link")+" at random: "+firstFew(failed, ", "))
	}
	if p.UET != nil {
		p.line("Transport", uetSetupOf(p.UET))
		if p.UET.IsAlone {
			return
		}
	}
	control := p.CC.Algorithm + ":"
	if p.InfiniBand != nil && p.CC.Algorithm == "none" && p.CC.Params["window"] == "none" ||
		controlOf(p.Summary) != p.CC.Algorithm {
		p.line("Control", controlOf(p.Summary))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.CC.Params)) {
		control += " " + name + "=" + p.CC.Params[name]
	}
	p.line("Control", strings.TrimSuffix(control, ":"))
}

func (p *page) totals() {
	if len(p.Jobs) > 0 {
		p.line("Jobs", wording.Grouped(len(p.Jobs)-jobsNotDone(p.Jobs))+" of "+wording.Grouped(len(p.Jobs))+" done")
	}
	if p.Flows == 0 && len(p.Probes) > 0 {
		p.line("Flows", "none, but probes for "+Span(p.EndNs-p.StartNs)+endings[p.Ended])
		return
	} else if p.Flows == 0 {
		p.line("Flows", "none in "+Span(p.EndNs-p.StartNs)+", so nothing crossed the fabric"+endings[p.Ended])
		return
	}
	flows := wording.Grouped(p.Flows-p.Unfinished) + " of " + wording.Grouped(p.Flows) + " done"
	if p.Failed > 0 {
		flows += ", " + wording.Grouped(p.Failed) + " failed"
	}
	if p.Unfinished > p.Failed {
		flows += ", " + wording.Grouped(p.Unfinished-p.Failed) + " unfinished"
	}
	flows += " after " + Span(p.EndNs-p.StartNs) + endings[p.Ended]
	p.line("Flows", flows)
	if p.WarmUp != nil {
		p.line("Warm-up", warmUpOf(p.Summary))
	}
	if p.MeasuredFlows() > 0 {
		p.line("Completion",
			fmt.Sprintf("p50 %s, p99 %s, longest %s", Span(p.FCTNs.P50), Span(p.FCTNs.P99), Span(p.FCTNs.Max)))
	}
	t := &p.TimeSpent
	p.line("Flow time", fmt.Sprintf("%s sending, %s rate-limited, %s %s, %s retransmitting, %s waiting",
		percent(t.Sending), percent(t.RateLimited), percent(t.Paused), p.paused, percent(t.Retransmitting),
		percent(t.Waiting)))
	p.line("Throughput", rate(p.ThroughputGbps)+" of payload, "+size(p.AckedBytes)+" in all")
	p.pauseLine()
	marks := wording.Grouped(p.Marks)
	if p.CNPs > 0 {
		marks += ", answered by " + counted(p.CNPs, p.notification)
	}
	p.line("Marks", marks)
	if p.NewPaths > 0 {
		p.line("New paths", wording.Grouped(p.NewPaths)+", which senders asked for")
	}
	if p.UET != nil && p.UET.Trimming {
		p.line("Trims", trimsOf(p.Summary))
	}
	if p.LinkReplays > 0 {
		p.line("Replays", wording.Grouped(p.LinkReplays)+", by link-level retry")
	}
	p.line("Drops", dropsOf(p.Summary))
}

func (p *page) pauseLine() {
	if !p.Counts("pauses") {
		p.pausedTimeLine()
		return
	}
	pauses := wording.Grouped(p.Pauses)
	if p.Pauses > 0 {
		pauses += ", for " + Span(p.PausedNs) + " over all ports"
	}
	if p.WatchdogDetections > 0 {
		pauses += "; " + counted(p.WatchdogDetections, "watchdog detection") + ", " +
			counted(p.WatchdogRestorations, "restoration")
	}
	if p.InfiniBand != nil {
		p.line("Credits", "ran out "+counted(p.Pauses, "time")+strings.TrimPrefix(pauses, wording.Grouped(p.Pauses)))
	} else {
		p.line("Pauses", pauses)
	}
}

func dropsOf(s *sim.Summary) string {
	if !s.Counts("drops") {
		return uncountedDrops(s)
	}
	drops := wording.Grouped(s.Drops)
	if s.Drops+s.Retransmitted+s.Timeouts > 0 {
		drops += fmt.Sprintf("; %s, %s, %s sent again", counted(s.Naks, "NAK"), counted(s.Timeouts, "timeout"),
			counted(s.Retransmitted, "packet"))
	}
	if s.RNRNaks > 0 {
		drops += "; " + counted(s.RNRNaks, "RNR NAK")
	}
	return drops
}

func (p *page) findings() {
	for _, f := range p.Findings {
		p.found(f)
	}
}

func (p *page) found(f sim.Finding) {
	fmt.Fprintf(p, "\n%s %s at %s\n  %s\n  %s\n", f.Severity, f.Code, f.Where, wrap(f.Message, "  "),
		wrap("Fix: "+f.Fix, "  "))
}

func (p *page) notDone() {
	if p.Unfinished == 0 {
		return
	}
	p.WriteString("\nNot done\n")
	shown := p.NotDone[:min(len(p.NotDone), rowsListed)]
	for _, f := range shown {
		fmt.Fprintf(p, "  %s\n",
			wrap(fmt.Sprintf("flow %d, %s to %s, %s: %s", f.ID, f.Src, f.Dst, f.Status, f.Reason), "    "))
	}
	p.leftOut(p.Unfinished-len(shown), "--out lists all in unfinished.csv")
}

func (p *page) drops() {
	var rows [][]string
	for _, site := range p.DropSites[:min(len(p.DropSites), rowsListed)] {
		rows = append(rows,
			[]string{site.Port, site.Peer, strconv.Itoa(site.Priority), site.Cause, wording.Grouped(site.Packets)})
	}
	p.table([]string{"Drops at", "peer", p.priority, "cause", "packets"}, rows)
	p.leftOut(len(p.DropSites)-len(rows), "--json lists all")
}

func (p *page) latency() {
	p.table([]string{"Latency of", "requests", "unanswered", "mean", "p50", "p99", "p99.9", "max"},
		latencyRows(p.Summary))
}

func (p *page) probes() {
	p.table([]string{"Probes of DSCP", "scope", "sent", "lost", "p50", "p99", "max"}, probeRows(p.Summary))
	p.table([]string{"Most lost from", "to", "DSCP", "sent", "lost"}, lossiestRows(p.Summary))
}

func (p *page) slowdown() {
	p.table([]string{"Slowdown by size", "flows", "mean", "p50", "p95", "p99", "max"}, slowdownRows(p.Summary))
}

func (p *page) ports() {
	p.table([]string{"Busiest ports", "to", "sending", p.paused, "peak queue", "marks"}, busiestRows(p.Summary))
}

func (p *page) buffers() {
	if p.InfiniBand != nil {
		t := waitTable(p.Summary)
		p.table(append([]string{t.Title}, t.Header[1:]...), t.Rows)
		return
	}
	header := []string{"Fullest buffers", "traffic", "priority", "peak", "threshold", "headroom", "pauses"}
	p.table(bufferColumns(p.Summary, header), bufferRows(p.Summary))
	if sw := p.FullestSwitch; sw != nil {
		fmt.Fprintf(p, "  The fullest switch, %s, used %s of its %s of shared buffer.\n", sw.Device, size(sw.Peak),
			size(sw.Shared))
	}
}

// leftOut ends a list that was cut short, if it was, with how many it lacks and where they are.
func (p *terminal) leftOut(rest int, where string) {
	if rest > 0 {
		fmt.Fprintf(p, "  %s; %s\n", wording.AndMoreGrouped("", rest), where)
	}
}
