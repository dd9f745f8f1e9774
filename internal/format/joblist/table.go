package joblist

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/internal/files/textfile"
)

// What the columns may be called, the surest first. Slurm's NODES is only a count, and stands beside its NODELIST.
var (
	idTitles    = []string{"jobid", "job_id", "job id", "job", "id", "jobidraw"}
	nodesTitles = []string{"nodelist", "nodelist(reason)", "hosts", "host", "servers", "node", "nodes"}
	nameTitles  = []string{"name", "jobname"}
)

// A header is the titles of the columns, in lower case.
type header []string

// column is negative if there is none.
func (h header) column(titles ...string) int {
	for _, title := range titles {
		if i := slices.Index(h, title); i >= 0 {
			return i
		}
	}
	return -1
}

func headerOf(cells []string) header {
	h := make(header, len(cells))
	for i, cell := range cells {
		h[i] = strings.ToLower(cell)
	}
	if h.column(idTitles...) < 0 || h.column(nodesTitles...) < 0 {
		return nil
	}
	return h
}

// splitRow is for Slurm's tables, which quote nothing. They have bars between their cells, or else spaces.
func splitRow(line string, hasBars bool) []string {
	if !hasBars {
		if row, reason, isWaiting := strings.Cut(line, " ("); isWaiting && strings.HasSuffix(strings.TrimSpace(line), ")") {
			return append(strings.Fields(row), "("+strings.TrimSpace(reason))
		}
		return strings.Fields(line)
	}
	cells := strings.Split(line, "|")
	for i := range cells {
		cells[i] = strings.Trim(cells[i], " \t\n#")
	}
	return cells
}

// rowsOf leaves out blank lines, comments and rules.
func rowsOf(file textfile.File, hasBars bool) (rows []table.Row) {
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		if strings.Trim(line, " \t\n-|") != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			rows = append(rows, table.Row{Line: number, Cells: splitRow(line, hasBars)})
		}
	}
	return rows
}

// findHeader finds that of one of Slurm's tables or of a spreadsheet, and a way to read the rows below it.
func findHeader(file textfile.File) (header, func() ([]table.Row, error)) {
	t, found := table.Find(file, func(cells []string) bool { return headerOf(cells) != nil })
	if !found {
		return nil, nil
	}
	lines := strings.SplitN(file.Text, "\n", t.Header.Line+1)
	if line := lines[t.Header.Line-1]; !strings.ContainsAny(line, ",;\t") {
		hasBars := strings.Contains(line, "|")
		return headerOf(splitRow(strings.TrimLeft(line, "# "), hasBars)), func() ([]table.Row, error) {
			isAbove := func(row table.Row) bool { return row.Line <= t.Header.Line }
			return slices.DeleteFunc(rowsOf(file, hasBars), isAbove), nil
		}
	}
	return headerOf(t.Header.Cells), func() (rows []table.Row, err error) {
		for row, err := range t.Rows() {
			if err != nil {
				return nil, err
			}
			rows = append(rows, table.Row{Line: row.Line, Cells: slices.Clone(row.Cells)})
		}
		return rows, nil
	}
}

func readTable(file textfile.File, h header, readRows func() ([]table.Row, error)) (entries []entry, err error) {
	rows, err := readRows()
	if err != nil {
		return nil, err
	}
	isWaiting := func(cell string) bool { return stageOf(cell) == waiting || cell == "None" }
	for _, row := range rows {
		if headerOf(row.Cells) != nil || len(row.Cells) != len(h) && slices.ContainsFunc(row.Cells, isWaiting) {
			continue
		}
		if len(row.Cells) == len(h)-1 && strings.Contains(row.Cells[0], ".") { // a step in sacct, which has no partition
			continue
		}
		if len(row.Cells) < len(h) {
			return nil, file.Errorf(row.Line, "has %d cells, and the heading has %d", len(row.Cells), len(h))
		}
		e := h.entryOf(h.fit(row.Cells))
		e.line = row.Line
		if e.id == "" || strings.Trim(e.nodes, "0123456789") == "" && e.nodes != "" {
			return nil, file.Errorf(row.Line, "expected a job's ID, and the names of its nodes")
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// fit gives the cells beyond the header's to the column that may hold the separator: a job's name, or else its nodes.
func (h header) fit(cells []string) []string {
	wide := h.column(nameTitles...)
	separator := " "
	if wide < 0 {
		wide = h.column(nodesTitles...)
		separator = ","
	}
	end := wide + 1 + len(cells) - len(h)
	return slices.Replace(cells, wide, end, strings.Join(cells[wide:end], separator))
}

func (h header) entryOf(cells []string) entry {
	cell := func(titles ...string) string {
		if i := h.column(titles...); i >= 0 {
			return cells[i]
		}
		return ""
	}
	e := entry{
		id: cell(idTitles...), alias: cell("jobidraw"), name: cell(nameTitles...), user: cell("user"),
		state: cell("state", "st"), start: cell("start", "start_time"), end: cell("end", "end_time"),
		nodes: cell(nodesTitles...),
	}
	if first := h.column("jobid"); first >= 0 { // squeue gives both of a task's IDs this title
		if second := h[first+1:].column("jobid"); second >= 0 {
			e.alias = cells[first+1+second]
		}
	}
	if !e.hasNoNodes() {
		e.nodes = strings.Join(strings.Fields(e.nodes), ",")
	}
	return e
}
