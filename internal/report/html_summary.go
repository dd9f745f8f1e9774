package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/sim"
)

// verdict is the run in one sentence.
type verdict struct {
	Trouble bool
	Text    string
}

// figure is a headline number.
type figure struct{ Label, Value, Detail string }

// htmlTable is left out if it has no rows.
type htmlTable struct {
	Title       string
	Header      []string
	TextColumns int // the rest are numbers, and align right
	Rows        [][]string
	Ports       []portData // by row, if the rows are of ports
	Note        string
}

func (t *htmlTable) add(cells ...string) {
	for i := range cells {
		cells[i] = wording.Clip(cells[i], longestText)
	}
	t.Rows = append(t.Rows, cells)
}

func (t *htmlTable) addAll(rows [][]string) {
	for _, row := range rows {
		t.add(row...)
	}
}

func setupOf(s *sim.Summary) []string {
	setup := []string{
		counted(s.Hosts, "host"), counted(s.Switches, "switch"), counted(s.Links, "link"), flowControlOf(s),
		"congestion control: " + controlOf(s), "seed " + strconv.FormatUint(s.Seed, 10),
	}
	setup = append(setup, s.Engine+" engine")
	if s.Skimmed {
		setup = append(setup, skimmed)
	}
	if s.InfiniBand != nil {
		setup = append(setup, "a port counts as paused while it lacks credits")
	}
	if s.WarmUp != nil {
		setup = append(setup, "warm-up "+warmUpOf(s))
	}
	if s.UET != nil && !s.UET.IsAlone {
		setup = append(setup, uetControlOf(s.UET))
	}
	if s.Compat != "" {
		setup = append(setup, "the model of "+s.Compat)
	}
	return setup
}

func verdictOf(s *sim.Summary) verdict {
	all := "Every flow is done"
	jobsLeft := jobsNotDone(s.Jobs)
	if len(s.Jobs) > 0 {
		all = "Every job and flow is done"
	} else if s.Flows == 0 {
		all = "The run had no flows"
	}
	text := all + "."
	hasError := slices.ContainsFunc(s.Findings, func(f sim.Finding) bool { return f.Severity == finding.Error })
	if hasError {
		text = all + ", but there is an error."
	}
	var left []string
	if jobsLeft > 0 {
		left = append(left, wording.Grouped(jobsLeft)+" of "+counted(len(s.Jobs), "job"))
	}
	if s.Unfinished > 0 {
		left = append(left, wording.Grouped(s.Unfinished)+" of "+counted(s.Flows, "flow"))
	}
	if left != nil {
		text = "Not done: " + strings.Join(left, " and ") + "."
	}
	text += probesLost(s.Probes) + map[string]string{
		"deadlocked": " The run ended in a deadlock.", "livelocked": " The run ended in a livelock.",
		"stalled":     " Nothing can ever move again.",
		"stopped":     " The stop time came.",
		"interrupted": " The run was interrupted, so these results are partial.",
	}[s.Ended]
	if len(s.Findings) == 0 {
		text += " There are no findings."
	}
	if hasUntracedPauses(s) {
		text += " Ports were " + wordsOf(s).paused + ", and " + untraced + "."
	}
	if s.Verification != nil {
		text += " Verified " + verificationOf(s.Verification) + "."
	}
	if len(s.Unreliable) > 0 {
		text += " " + doubtsOf("This run", s.Unreliable)
	}
	return verdict{left != nil || hasError || len(s.Unreliable) > 0, text}
}

func probesLost(groups []sim.ProbeGroup) string {
	if len(groups) == 0 {
		return ""
	}
	sent := 0
	lost := 0
	for _, g := range groups {
		sent += g.Sent
		lost += g.Lost
	}
	return " Lost: " + wording.Grouped(lost) + " of " + counted(sent, "probe") + "."
}

func figuresOf(s *sim.Summary) []figure {
	slowdown := figure{"Slowdown, p99", "–", "no flow is done"}
	switch {
	case s.Flows == 0:
		slowdown.Detail = "there are no flows"
	case s.MeasuredFlows() > 0:
		slowdown.Value = ratio(s.Slowdown.P99)
		slowdown.Detail = "p50 " + ratio(s.Slowdown.P50)
	case s.Unfinished < s.Flows:
		slowdown.Detail = "all that are done began in the warm-up"
	}
	figures := append(stepFigures(s.Jobs), []figure{
		{
			"Flows done",
			wording.Grouped(s.Flows - s.Unfinished),
			"of " + wording.Grouped(s.Flows) + ", in " + Span(s.EndNs-s.StartNs),
		},
		slowdown,
		{"Throughput", rate(s.ThroughputGbps), size(s.AckedBytes) + " of payload"},
		pauseFigure(s),
		{wordsOf(s).marks, wording.Grouped(s.Marks), counted(s.CNPs, wordsOf(s).notification)},
		dropFigure(s),
	}...)
	return withTrims(figures, s)
}

func pauseFigure(s *sim.Summary) figure {
	if !s.Counts("pauses") {
		return figure{"Time " + wordsOf(s).paused, Span(s.PausedNs), "over all ports"}
	}
	return figure{wordsOf(s).pauses, wording.Grouped(s.Pauses), Span(s.PausedNs) + " over all ports"}
}

func dropFigure(s *sim.Summary) figure {
	if !s.Counts("drops") {
		return figure{"Drops", "–", uncountedDrops(s)}
	}
	return figure{"Drops", wording.Grouped(s.Drops), counted(s.Timeouts, "timeout")}
}

// stepFigures leads with the step of a job, if the run has only one.
func stepFigures(jobs []sim.Job) []figure {
	if len(jobs) != 1 || jobs[0].Step == nil {
		return nil
	}
	step := jobs[0].Step
	f := figure{"Step time", Span(step.TimeNs), percent(jobs[0].ComputeShare) + " computing"}
	if step.MFU > 0 {
		f.Detail = "MFU " + percent(step.MFU)
	}
	return []figure{f}
}

// htmlTables are the tables at the foot of the page, in order.
var htmlTables = []func(*sim.Summary) htmlTable{
	verificationTable,
	controlsTable,
	slowdownTable,
	probesTable,
	lossiestTable,
	busiestTable,
	buffersTable,
	trimsTable,
	badPathsTable,
	dropsTable,
	notDoneTable,
}

func tablesOf(s *sim.Summary) (tables []htmlTable) {
	for _, build := range htmlTables {
		if t := build(s); len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func slowdownTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Slowdown by size",
		Header:      []string{"size", "flows", "mean", "p50", "p95", "p99", "max"},
		TextColumns: 1,
	}
	t.addAll(slowdownRows(s))
	return t
}

func latencyTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "From a request to its last response",
		Header:      []string{"workload", "requests", "unanswered", "mean", "p50", "p99", "p99.9", "max"},
		TextColumns: 1,
	}
	t.addAll(latencyRows(s))
	return t
}

func probesTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Probes and their round trips",
		Header:      []string{"DSCP", "scope", "sent", "lost", "p50", "p99", "max"},
		TextColumns: 2,
	}
	t.addAll(probeRows(s))
	return t
}

func lossiestTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Pairs that lost most probes",
		Header:      []string{"from", "to", "DSCP", "sent", "lost"},
		TextColumns: 2,
	}
	t.addAll(lossiestRows(s))
	return t
}

func busiestTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Busiest ports",
		Header:      []string{"port", "to", "sending", wordsOf(s).paused, "peak queue", "marks"},
		TextColumns: 2,
	}
	t.addAll(busiestRows(s))
	return t
}

func buffersTable(s *sim.Summary) htmlTable {
	if s.InfiniBand != nil {
		return waitTable(s)
	}
	header := []string{"port", "traffic", "priority", "peak", "threshold", "headroom used", "pauses sent"}
	t := htmlTable{Title: "Fullest buffers", Header: bufferColumns(s, header), TextColumns: 2}
	t.addAll(bufferRows(s))
	return t
}

func dropsTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Drops",
		Header:      []string{"port", "peer", "cause", wordsOf(s).priority, "packets"},
		TextColumns: 3,
	}
	for _, site := range s.DropSites[:min(len(s.DropSites), rowsListed)] {
		t.add(site.Port, site.Peer, site.Cause, strconv.Itoa(site.Priority), wording.Grouped(site.Packets))
	}
	if rest := len(s.DropSites) - len(t.Rows); rest > 0 {
		t.Note = "And " + wording.Grouped(rest) + " more; summary.json lists all."
	}
	return t
}

func notDoneTable(s *sim.Summary) htmlTable {
	t := htmlTable{
		Title:       "Flows that are not done",
		Header:      []string{"flow", "from", "to", "status", "reason"},
		TextColumns: 5,
	}
	for _, f := range s.NotDone[:min(len(s.NotDone), rowsListed)] {
		t.add(strconv.FormatInt(f.ID, 10), f.Src, f.Dst, string(f.Status), f.Reason)
	}
	if rest := s.Unfinished - len(t.Rows); rest > 0 {
		t.Note = "And " + wording.Grouped(rest) + " more; unfinished.csv lists all."
	}
	return t
}
