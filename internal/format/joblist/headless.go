package joblist

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/internal/files/textfile"
)

// readWithoutHeader reads squeue --noheader if the lines have states, and else a plain list.
func readWithoutHeader(file textfile.File) ([]entry, error) {
	rows := rowsOf(file, strings.Contains(file.Text, "|"))
	isState := func(cell string) bool { return stageOf(cell) != noStage }
	if len(rows) > 0 && slices.ContainsFunc(rows[0].Cells, isState) {
		return readByShape(file, rows, slices.IndexFunc(rows[0].Cells, isState))
	}
	return readPlain(file)
}

var (
	plainLine   = regexp.MustCompile(`^([\w.+@/-]+) ?[ :,;=] ?([\w*][][\w.*?, /-]*)$`)
	slurmID     = regexp.MustCompile(`^\d+(_[][\d,%-]+|\+\d+)?$`)
	listOfNodes = regexp.MustCompile(`^[A-Za-z][][\w.,-]*$`)
)

// readPlain takes lines of a job and its nodes.
func readPlain(file textfile.File) (entries []entry, err error) {
	for line := range file.Lines() {
		text := strings.Join(line.Words, " ")
		match := plainLine.FindStringSubmatch(text)
		if match == nil || strings.HasSuffix(match[1], "error") {
			return nil, file.Errorf(line.Number, "expected a job and its nodes, as in 4711 gpu[01-16], not %q",
				problem.Clip(text))
		}
		entries = append(entries, entry{line: line.Number, id: match[1], nodes: strings.ReplaceAll(match[2], " ", ",")})
	}
	return entries, nil
}

// readByShape tells the columns of a site's own format by what they hold, and gives up unless that leaves no doubt.
func readByShape(file textfile.File, rows []table.Row, state int) (entries []entry, err error) {
	const hint = "; save the output of squeue with its heading"
	for _, row := range rows {
		if len(row.Cells) != len(rows[0].Cells) {
			return nil, file.Errorf(row.Line, "has %d cells, and the first line has %d"+hint, len(row.Cells), len(rows[0].Cells))
		}
	}
	id := idColumn(rows)
	nodes := nodesColumn(rows, state)
	if id < 0 || nodes < 0 {
		return nil, file.Errorf(rows[0].Line, "cannot tell which columns have the job and its nodes"+hint)
	}
	for _, row := range rows {
		entries = append(entries, entry{line: row.Line, id: row.Cells[id], state: row.Cells[state], nodes: row.Cells[nodes]})
	}
	return entries, nil
}

// idColumn is the first that has a different ID on every line. Beyond the first column, counts are ruled out by length.
func idColumn(rows []table.Row) int {
	const shortest = 5
	for column := range rows[0].Cells {
		isUsed := map[string]bool{}
		for _, row := range rows {
			if cell := row.Cells[column]; slurmID.MatchString(cell) && (column == 0 || len(cell) >= shortest) {
				isUsed[cell] = true
			}
		}
		if len(isUsed) == len(rows) {
			return column
		}
	}
	return -1
}

// nodesColumn has nodes on every line whose job runs, and none where it waits. Of several, it is the one that follows
// their count, as in squeue's own format.
func nodesColumn(rows []table.Row, state int) int {
	var columns []int
	for column := range rows[0].Cells {
		isUnfit := func(row table.Row) bool {
			stage := stageOf(row.Cells[state])
			return stage != ended && listOfNodes.MatchString(row.Cells[column]) != (stage == running)
		}
		if !slices.ContainsFunc(rows, isUnfit) {
			columns = append(columns, column)
		}
	}
	if len(columns) > 1 {
		total := 0
		columns = slices.DeleteFunc(columns, func(column int) bool {
			return column == 0 || slices.ContainsFunc(rows, func(row table.Row) bool {
				nodes, _ := nodelist.Expand(row.Cells[column])
				if total += len(nodes); total > mostNodes {
					return true
				}
				return stageOf(row.Cells[state]) == running && row.Cells[column-1] != strconv.Itoa(len(nodes))
			})
		})
	}
	if len(columns) != 1 {
		return -1
	}
	return columns[0]
}
