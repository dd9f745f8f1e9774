package nccl

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/traffic/collective"
)

// heading is what a log says ahead of some rows. Any of it may be missing.
type heading struct {
	program string          // as the log itself names it
	command collective.Kind // of a command that was pasted with it
	columns []string
	ranks   int // in all groups
	groups  map[string]bool
}

// table is the rows of one test.
type table struct {
	heading
	setup *Setup
	line  int
	rows  []printed
}

// scanner divides a log into tables.
type scanner struct {
	file     textfile.File
	tables   []*table
	warnings []*problem.Problem
	rows     int // in all tables

	setup   *Setup
	heading heading
	open    *table // nil until the heading has a row
	// A row is printed in pieces, and other output can come between them.
	begun     []string
	begunLine int
}

var (
	// launcherTag is that of mpirun, which puts one before each piece of a line.
	launcherTag = regexp.MustCompile(`(\[[^\] ]*\])+<std(out|err)>:`)
	// rankTag is that of MPICH's -prepend-rank, where it is stuck to the end of the last piece.
	rankTag = regexp.MustCompile(`(\d|N/A)\[\d+\] `)
	// libraryLine begins with host:pid:tid, which may be stuck to a cell of the row that it interrupts.
	libraryLine = regexp.MustCompile(
		`(\[[-\d: .]+\] )?(\S*):\d+:\d+ (\[-?\d+\] )?(\S+ ){0,3}NCCL (INFO|WARN|TRACE|CALL)|NCCL version `)
	stuckCell = regexp.MustCompile(
		`^(-1|\d+(e[-+]\d\d)?|N/A|none|sum|prod|max|min|avg|mulsum|u?int(8|32|64)|half|float|double|bfloat16)`)
	rankLine = regexp.MustCompile(`\bRank +(\d{1,7}) +(?:Group +(\d+) +)?(?:Pid|on) `)
)

func (s *scanner) scan() error {
	if err := s.file.CheckLines(0); err != nil { // most lines of a log leave nothing behind
		return err
	}
	number := 0
	for line := range strings.Lines(s.file.Session) {
		number++
		if err := s.take(withoutNoise(line), number); err != nil {
			return err
		}
		if len(s.setup.Devices) > limit.Hosts {
			return s.file.Errorf(number, "lists more than the limit of %d ranks", limit.Hosts)
		}
		s.setup.take(line, number)
	}
	s.abandonRow()
	return nil
}

func withoutNoise(line string) string {
	if strings.Contains(line, "<std") {
		line = launcherTag.ReplaceAllString(line, " ")
	}
	if strings.Contains(line, "] ") {
		line = rankTag.ReplaceAllString(line, "$1 ")
	}
	if !strings.Contains(line, "NCCL ") {
		return line
	}
	at := libraryLine.FindStringSubmatchIndex(line)
	if at == nil {
		return line
	}
	kept := line[:at[0]]
	if isStuck := at[4] == at[0]; isStuck && strings.ContainsAny(kept, "0123456789") {
		kept += stuckCell.FindString(line[at[4]:at[5]])
	}
	return kept
}

func (s *scanner) take(line string, number int) error {
	words := strings.Fields(line)
	if row := rowIn(words); row != nil {
		s.abandonRow()
		return s.addRow(row, number)
	}
	if s.begun != nil {
		if rest := figuresIn(words); rest != nil {
			return s.continueRow(rest)
		}
	}
	line = strings.Join(words, " ")
	_, program, isStart := strings.Cut(line, "Collective test starting: ")
	switch {
	case isStart:
		s.beginRun()
		s.heading = heading{program: strings.Fields(program)[0]}
	case strings.Contains(line, "nThread "):
		s.beginRun()
		s.setup.Devices = nil // of a run that gave no results
		s.heading.ranks = 0
		s.heading.groups = nil
	case strings.Contains(line, "Avg bus bandwidth"), strings.Contains(line, "Collective test concluded"):
		s.endTable()
	case slices.Contains(words, "algbw") && slices.Contains(words, "busbw") && slices.Contains(words, "type"):
		if slices.Contains(words, "bytes") && slices.Contains(words, "N") {
			return s.file.Errorf(number,
				"these are the columns of nccl-tests from before 2019, whose sizes and times mean something else; "+
					"run a later version")
		}
		s.endTable()
		s.heading.columns = words
	case strings.Contains(line, "Rank "):
		s.addRank(rankLine.FindStringSubmatch(line))
		s.setup.addDevice(line, number)
	case strings.Contains(line, "_perf"):
		s.beginRun()
		s.heading.command = mentioned(line)
	}
	return nil
}

// figuresIn returns the rest of a row, if that is what follows a launcher's prefix.
func figuresIn(words []string) []string {
	const longestPrefix = 4
	for i := range min(len(words), longestPrefix) {
		rest := words[i:]
		if len(rest) >= 4 && !slices.ContainsFunc(rest[:4], func(word string) bool { return !isFigure(word) }) {
			return rest
		}
	}
	return nil
}

func (s *scanner) addRank(match []string) {
	if match == nil {
		return
	}
	s.beginRun()
	if s.heading.groups == nil {
		s.heading.groups = map[string]bool{}
	}
	rank, _ := strconv.Atoi(match[1])
	s.heading.ranks = max(s.heading.ranks, rank+1)
	s.heading.groups[match[2]] = true
}

func (s *scanner) addRow(words []string, number int) error {
	const perRow = 1200 // with its comparison and its line in the report
	s.rows++
	if err := s.file.CheckMemory(limit.Each(s.rows, "rows", perRow)); err != nil {
		return err
	}
	s.begun = nil
	row, err := parseRow(words, s.hasRoot())
	switch {
	case errors.Is(err, errCutShort):
		s.begun = words
		s.begunLine = number
	case err != nil:
		return s.file.Errorf(number, "%v", err)
	case row.size == 0: // less than an element for each rank
	case s.open != nil && s.open.rows[0].shape == row.shape:
		s.open.rows = append(s.open.rows, row)
	default:
		s.endTable()
		s.open = &table{s.heading, s.setup, number, []printed{row}}
		s.setup.hasTable = true
		s.tables = append(s.tables, s.open)
	}
	return nil
}

// continueRow gives a row that was begun its figures, unless they are those of another. A hole in a log may take the
// end of one row and the start of a later one.
func (s *scanner) continueRow(rest []string) error {
	words := slices.Concat(s.begun, rest)
	if row, err := parseRow(words, s.hasRoot()); err == nil && !row.addsUp() {
		s.abandonRow()
		return nil
	}
	return s.addRow(words, s.begunLine)
}

func (s *scanner) hasRoot() bool { return slices.Contains(s.heading.columns, "root") }

func (s *scanner) abandonRow() {
	if s.begun != nil {
		s.warnings = append(s.warnings, s.file.Errorf(s.begunLine, "%v", errCutShort))
		s.begun = nil
	}
}

// beginRun is for a line that comes ahead of a program's results. Until such a line, what NCCL prints still belongs to
// the last table: the output of other servers often follows it.
func (s *scanner) beginRun() {
	s.endTable()
	if s.setup.hasTable {
		s.setup = &Setup{}
	}
}

// endTable keeps a heading that has no rows yet.
func (s *scanner) endTable() {
	s.abandonRow()
	if s.open != nil {
		s.open = nil
		s.heading = heading{}
	}
}
