package lldp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/units"
)

// field is what a column holds.
type field uint8

const (
	other field = iota
	localPort
	system
	chassis
	portID
	portDescription
	speed
	// capability is the only cell that is often empty.
	capability
)

type column struct {
	heading string
	field
}

// layouts has the table of each system.
//
//nolint:misspell // as printed
var layouts = [][]column{
	// EOS
	{{"Port", localPort}, {"Neighbor Device ID", system}, {"Neighbor Port ID", portID}, {"TTL", other}},
	// NX-OS and IOS
	{{"Device ID", system}, {"Local Intf", localPort}, {"Hold-time", other}, {"Capability", capability}, {"Port ID", portID}},
	// Junos
	{
		{"Local Interface", localPort}, {"Parent Interface", other}, {"Chassis Id", chassis}, {"Port info", portID},
		{"System Name", system},
	},
	// OS10
	{{"Loc PortID", localPort}, {"Rem Host Name", system}, {"Rem Port Id", portID}, {"Rem Chassis Id", chassis}},
	// SONiC
	{
		{"LocalPort", localPort}, {"RemoteDevice", system}, {"RemotePortID", portID}, {"Capability", capability},
		{"RemotePortDescr", portDescription},
	},
	// Cumulus with NCLU
	{{"LocalPort", localPort}, {"Speed", speed}, {"Mode", other}, {"RemoteHost", system}, {"RemotePort", portID}},
}

// nvueFields has the columns of nv show interface that matter. Each release and view has others, in its own order.
var nvueFields = map[string]field{"Interface": localPort, "Speed": speed, "Remote Host": system, "Remote Port": portID}

func nvueLayout(line string) (layout []column) {
	if !strings.HasPrefix(line, "Interface ") || !strings.Contains(line, "Remote Host  ") {
		return nil
	}
	for _, heading := range phrase.FindAllString(line, -1) {
		layout = append(layout, column{heading, nvueFields[heading]})
	}
	return layout
}

// layoutOf gives nil unless a line is the heading of a table.
func layoutOf(line string) []column {
	line = strings.TrimSpace(line)
	for _, layout := range layouts {
		rest := line
		matches := true
		for _, c := range layout {
			if rest, matches = strings.CutPrefix(strings.TrimLeft(rest, " \t"), c.heading); !matches {
				break
			}
		}
		if matches && rest == "" {
			return layout
		}
	}
	return nvueLayout(line)
}

// rows is a table that is being read.
type rows struct {
	columns []column
	starts  []int
	count   int
	wrapped string // a name that was too long for its column, and has the line above its row
}

func newRows(columns []column, heading string) *rows {
	r := &rows{columns: columns}
	at := 0
	for _, c := range columns {
		at += strings.Index(heading[at:], c.heading)
		r.starts = append(r.starts, at)
		at += len(c.heading)
	}
	return r
}

var (
	portName = regexp.MustCompile(`^[A-Za-z][\w/:.-]*\d$|^fxp0|^e[nt]\w+\d\w*$`)
	phrase   = regexp.MustCompile(`\S+(?: \S+)*`)
)

// readRow reports whether a line belongs to the table.
func (t *textReader) readRow(line string, number int) (isRow bool, err error) {
	r := t.rows
	words := strings.Fields(line)
	if total, ok := strings.CutPrefix(strings.Join(words, " "), "Total entries displayed: "); ok {
		if r.count > 0 && total != strconv.Itoa(r.count) {
			err = t.answer.Errorf(number, "the table has %d rows, and should have %s", r.count, problem.Clip(total))
		}
		return false, err
	}
	nameComesFirst := r.columns[0].field == system
	listsAllPorts := r.columns[0].heading == "Interface"
	switch {
	case strings.Trim(strings.Join(words, ""), "-") == "":
		return true, nil
	case listsAllPorts && !r.hasNeighbour(line):
		return true, nil
	case listsAllPorts:
	case strings.HasPrefix(strings.TrimSpace(line), "Chassis id:"): // NX-OS has the heading above its details too
		return false, nil
	case nameComesFirst && len(words) == 1:
		r.wrapped = words[0]
		return true, nil
	case !nameComesFirst && !portName.MatchString(words[0]):
		return false, nil
	}
	n, ok := r.neighbourIn(line, words)
	if !ok {
		return true, t.answer.Errorf(number, "expected a row of the table of neighbours, not %q", problem.Clip(line))
	}
	n.Line = number
	r.count++
	return true, t.add(n)
}

// hasNeighbour tells such a row of NVUE's from that of a silent port, and from the further lines of a summary.
func (r *rows) hasNeighbour(line string) bool {
	cells := r.alignedCells(line)
	remote := slices.IndexFunc(r.columns, func(c column) bool { return c.field == system })
	return cells != nil && cells[0] != "" && remote >= 0 && cells[remote] != ""
}

func (r *rows) neighbourIn(line string, words []string) (n Neighbour, ok bool) {
	cells := r.alignedCells(line)
	if cells == nil && r.wrapped != "" {
		words = slices.Insert(words, 0, r.wrapped)
	}
	if cells == nil {
		cells = r.looseCells(line, words)
	}
	for i, cell := range cells {
		switch r.columns[i].field {
		case localPort:
			n.Port = strings.TrimPrefix(cell, "+ ")
		case system:
			n.System = cell
			n.MayBeCut = i == 0 && r.wrapped == "" && len(cell) >= r.starts[1]-r.starts[0]-1
		case chassis:
			n.Chassis = cell
		case portID:
			n.PortID = cell
		case portDescription:
			n.PortDescription = cell
		case speed:
			n.Rate, _ = units.ParseRate(cell)
		case other, capability:
		}
	}
	if r.wrapped != "" {
		n.System = r.wrapped
		r.wrapped = ""
	}
	return n, portName.MatchString(n.Port)
}

// alignedCells cuts a line below the headings. It gives nil if the line has lost its spacing, or a cell overflows.
func (r *rows) alignedCells(line string) (cells []string) {
	phrases := phrase.FindAllStringIndex(line, -1)
	if len(phrases) < 2 || !slices.Contains(r.starts, phrases[0][0]) || !slices.Contains(r.starts, phrases[1][0]) {
		return nil
	}
	for i, start := range r.starts {
		start = min(start, len(line))
		end := len(line)
		if i+1 < len(r.starts) {
			end = min(r.starts[i+1], end)
		}
		cutsWord := end > 0 && end < len(line) && line[end-1] != ' ' && line[end] != ' '
		if cutsWord && (i > 0 || r.columns[0].field != system) { // IOS leaves no space after a name that it cuts
			return nil
		}
		cells = append(cells, strings.TrimSpace(line[start:end]))
	}
	return cells
}

// looseCells goes by the spaces, and gives nil if that is ambiguous.
func (r *rows) looseCells(line string, words []string) []string {
	count := len(r.columns)
	optional := slices.IndexFunc(r.columns, func(c column) bool { return c.field == capability })
	switch phrases := phrase.FindAllString(line, -1); {
	case len(phrases) == count:
		return phrases
	case len(words) == count:
		return words
	case len(words) == count-1 && optional >= 0:
		return slices.Insert(words, optional, "")
	case len(words) > count && r.columns[count-1].field == portDescription:
		return append(words[:count-1:count-1], strings.Join(words[count-1:], " "))
	}
	return nil
}
