package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

const (
	differencesListed = 20
	longestValue      = 40
	absent            = "-"
)

// comparisonPage writes for a terminal, and keeps what it wrote for the page in HTML.
type comparisonPage struct {
	terminal
	*compare.Comparison

	tables      []htmlTable
	differences int // how many of the tables are about the scenarios and the findings
	remarks     []string
}

// Comparison writes two runs side by side for a terminal.
func Comparison(w io.Writer, c *compare.Comparison) error {
	_, err := comparisonText(c).WriteTo(w)
	return err
}

func comparisonText(c *compare.Comparison) *comparisonPage {
	p := &comparisonPage{Comparison: c}
	for _, line := range p.sideLines("  ") {
		p.WriteString(line + "\n")
	}
	p.engines()
	p.scenario()
	p.findings()
	p.differences = len(p.tables)
	p.jobs()
	p.figures()
	p.queues()
	p.slowdown()
	p.timeSpent()
	p.flows()
	return p
}

// table has its title at the head of its first column.
func (p *comparisonPage) table(textColumns int, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.terminal.table(header, rows)
	t := htmlTable{Title: header[0], Header: append([]string{""}, header[1:]...), TextColumns: textColumns}
	t.addAll(rows)
	p.tables = append(p.tables, t)
}

// footnote belongs to the last table.
func (p *comparisonPage) footnote(text string) {
	p.WriteString("  " + text + "\n")
	p.tables[len(p.tables)-1].Note = text
}

func (p *comparisonPage) remark(text, indent string) {
	p.WriteString("\n" + wrap(text, indent) + "\n")
	p.remarks = append(p.remarks, text)
}

// printable keeps a folder's text from breaking a table or driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (p *comparisonPage) sideLines(afterLetter string) (lines []string) {
	for i, side := range []compare.Side{p.A, p.B} {
		lines = append(lines, fmt.Sprintf("%c%s%s: %s of %s done%s", 'A'+i, afterLetter, printable(side.Folder),
			wording.Grouped(side.Flows-side.Unfinished), counted(side.Flows, "flow"), endings[side.Ended]))
	}
	return lines
}

func (p *comparisonPage) engines() {
	var notes []string
	switch {
	case p.A.Engine != p.B.Engine:
		notes = append(notes, fmt.Sprintf(
			"The engines differ: A ran on the %s engine, and B on the %s engine. That alone can change the figures.",
			printable(p.A.Engine), printable(p.B.Engine)))
	case p.A.Engine == scenario.EngineFast:
		notes = append(notes, "Both ran on the fast engine.")
	}
	if len(p.A.Unreliable) > 0 {
		notes = append(notes, doubtsOf("A", p.A.Unreliable))
	}
	if len(p.B.Unreliable) > 0 {
		notes = append(notes, doubtsOf("B", p.B.Unreliable))
	}
	for _, note := range notes {
		p.remark(note, "")
	}
}

func (p *comparisonPage) scenario() {
	if len(p.Scenario) == 0 {
		p.remark("The scenarios are the same.", "")
	}
	var rows [][]string
	for _, d := range p.Scenario[:min(len(p.Scenario), differencesListed)] {
		a, b := fromDifference(cmp.Or(printable(d.A), absent), cmp.Or(printable(d.B), absent))
		rows = append(rows, []string{printable(d.Key), wording.Clip(a, longestValue), wording.Clip(b, longestValue)})
	}
	p.table(3, []string{"Scenario", "A", "B"}, rows)
	if rest := len(p.Scenario) - len(rows); rest > 0 {
		p.footnote(wording.AndMoreGrouped("", rest) + "; --json lists all")
	}
}

// fromDifference drops the words that two long values begin with, which would be all that is shown.
func fromDifference(a, b string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same <= longestValue/2 || max(len(a), len(b)) <= longestValue {
		return a, b
	}
	if word := strings.LastIndexByte(a[:same], ' '); word > 0 {
		return "…" + a[word:], "…" + b[word:]
	}
	return a, b
}

func (p *comparisonPage) findings() {
	var rows [][]string
	add := func(in string, findings []sim.Finding) {
		for _, f := range findings {
			rows = append(rows,
				[]string{
					in,
					printable(fmt.Sprintf("%s %s at %s", f.Severity, f.Code, wording.Clip(f.Where, longestName))),
				})
		}
	}
	add("only in A", p.Findings.OnlyA)
	add("only in B", p.Findings.OnlyB)
	add("in both", p.Findings.Both)
	p.table(2, []string{"Findings"}, rows)
	if rows == nil {
		p.remark("Neither run has a finding.", "")
	}
}

func (p *comparisonPage) figures() {
	p.table(1, []string{"Figures", "A", "B", "change"}, figureRows(p.Figures))
	if p.A.Unfinished+p.B.Unfinished > 0 {
		p.footnote("Slowdown and completion count only the flows that are done, so a run that fails can look faster.")
	}
}

func (p *comparisonPage) timeSpent() {
	if p.A.Flows+p.B.Flows > 0 {
		p.table(1, []string{"Flow time", "A", "B", "change"}, figureRows(p.TimeSpent))
	}
}

func (p *comparisonPage) queues() {
	rows := figureRows(p.Queues.Figures)
	for _, port := range p.Queues.Ports {
		label := wording.Clip(printable("peak at "+port.Port+", to "+port.Peer), 2*longestName)
		peak := compare.Figure{Label: label, Unit: compare.Bytes, A: port.A, B: port.B, Change: port.Change}
		rows = append(rows, figureRow(peak))
	}
	p.table(1, []string{"Queues", "A", "B", "change"}, rows)
}

func figureRows(figures []compare.Figure) (rows [][]string) {
	for _, f := range figures {
		rows = append(rows, figureRow(f))
	}
	return rows
}

func figureRow(f compare.Figure) []string {
	return []string{f.Label, amount(f.A, f.Unit), amount(f.B, f.Unit), changeOf(f)}
}

func changeOf(f compare.Figure) string {
	switch {
	case f.A == nil || f.B == nil:
	case f.Unit == compare.Share && *f.A != *f.B:
		return fmt.Sprintf("%+.1f points", 100*(*f.B-*f.A))
	case f.Change == nil:
		return "from 0"
	}
	return change(f.Change)
}

func amount(value *float64, unit compare.Unit) string {
	if value == nil {
		return absent
	}
	switch unit {
	case compare.Nanoseconds:
		return Span(*value)
	case compare.Gbps:
		return rate(*value)
	case compare.GBps:
		return ratio(*value) + " GB/s"
	case compare.Bytes:
		return size(int64(math.Round(*value)))
	case compare.Ratio:
		return ratio(*value)
	case compare.Share:
		return percent(*value)
	default:
		return wording.Grouped(int64(*value))
	}
}

// change gives a doubling or more as a factor.
func change(relative *float64) string {
	switch {
	case relative == nil:
		return absent
	case *relative == 0:
		return "same"
	case *relative >= 1:
		return strings.ReplaceAll(rounded(1+*relative, "x"), " ", "")
	case math.Abs(*relative) < 0.0005:
		return "under 0.1%"
	}
	return fmt.Sprintf("%+.1f%%", 100**relative)
}

func (p *comparisonPage) slowdown() {
	of := func(class *sim.SizeClass) (flows string, p50, p99 *float64) {
		if class == nil {
			return "0", nil, nil
		}
		return wording.Grouped(class.Flows), &class.Slowdown.P50, &class.Slowdown.P99
	}
	var rows [][]string
	for _, class := range p.BySize {
		flowsA, medianA, tailA := of(class.A)
		flowsB, medianB, tailB := of(class.B)
		rows = append(rows, []string{
			sizeRange(class.MinBytes, class.MaxBytes), flowsA, flowsB,
			amount(medianA, compare.Ratio), amount(medianB, compare.Ratio), change(compare.Change(medianA, medianB)),
			amount(tailA, compare.Ratio), amount(tailB, compare.Ratio), change(compare.Change(tailA, tailB)),
		})
	}
	p.table(1, []string{"Slowdown by size", "flows A", "flows B", "p50 A", "p50 B", "change", "p99 A", "p99 B", "change"},
		rows)
}

func (p *comparisonPage) flows() {
	c := p.Flows
	if p.A.Flows+p.B.Flows == 0 {
		return
	}
	if c == nil {
		p.remark("The runs have different flows, so these are not compared one by one.", "")
		return
	}
	text := fmt.Sprintf("Flows in B: %s faster, %s slower, %s within %g%%",
		wording.Grouped(c.Faster), wording.Grouped(c.Slower), wording.Grouped(c.Alike), 100*compare.Alike)
	for i, flows := range []int{c.OnlyA, c.OnlyB, c.Neither} {
		if flows > 0 {
			where := []string{" done only in A", " done only in B", " done in neither"}[i]
			text += ", " + wording.Grouped(flows) + where
		}
	}
	p.remark(text+".", "  ")
	p.table(3, []string{"Most worsened", "from", "to", "A", "B", "time per byte"}, flowRows(c.Worse))
	p.table(3, []string{"Most improved", "from", "to", "A", "B", "time per byte"}, flowRows(c.Better))
}

func flowRows(flows []compare.FlowChange) (rows [][]string) {
	outcome := func(o compare.Outcome) string {
		if o.Status != sim.Done {
			return string(o.Status)
		}
		return size(o.Bytes) + " in " + Span(o.FCTNs)
	}
	for _, f := range flows {
		rows = append(rows, []string{
			fmt.Sprint("flow ", f.ID),
			printable(f.Src),
			printable(f.Dst),
			outcome(f.A),
			outcome(f.B),
			change(f.Change),
		})
	}
	return rows
}
