// Package lldp reads what devices have heard of their neighbours: lldpctl in all its forms, and the switches' own
// lists.
package lldp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/transcript"
	"github.com/sluice/sluice/units"
)

// Table is what one device has heard.
type Table struct {
	Device     string // empty unless a prompt or the prefix of the lines names it
	Neighbours []Neighbour
}

// Neighbour is a device that was heard on a port. Only Port and Line are always known.
type Neighbour struct {
	Port string // on which it was heard
	Line int
	Rate units.Rate

	System, Chassis         string
	PortID, PortDescription string
	// MayBeCut says that System filled its column, and may be only the start of the name.
	MayBeCut bool
}

// Detect reports whether the file has a list of neighbours anywhere, as a terminal's log may after other output.
func Detect(file textfile.File) bool {
	// The first comparisons spare most files the patterns.
	hasClue := func(clue string) bool { return strings.Contains(file.Text, clue) }
	return slices.ContainsFunc(clues, hasClue) && slices.ContainsFunc(clueLines(file.Text), isSign)
}

var clues = []string{
	"LLDP neighbor", "via: ", ".via=", `"lldp"`, `"lldpNeighbors"`, `"TABLE_nbor`, "<lldp-neighbors-information", //nolint:misspell // as printed
	"Local Port id", "Local Int", //nolint:misspell // as printed
	"Neighbor Device", "LocalPort", "Loc PortID", "Remote Host", //nolint:misspell // as printed
}

// clueLines gives the text from the start of the first line with each clue.
func clueLines(text string) (starts []string) {
	const enough = 1024 // bytes, for the longest heading or the first keys of JSON, with lines padded to a screen
	for _, clue := range clues {
		if at := strings.Index(text, clue); at >= 0 {
			start := max(strings.LastIndexByte(text[:at], '\n')+1, at-enough)
			starts = append(starts, text[start:min(len(text), at+enough)])
		}
	}
	return starts
}

var (
	listSign = regexp.MustCompile(`^(?:[\w.-]+: )?\s*(?:LLDP neighbors:|Interface:\s+\S+, via: |lldp\.\S+\.via=|` + //nolint:misspell // as printed
		`Interface \S+ detected \d+ LLDP|Local Port id:|Local Int(?:f|erface): |(?:<\?xml.*\?>)?<lldp[ >]|` +
		`(?:<[^>]*>)*<lldp-neighbors-information)`) //nolint:misspell // as printed
	jsonSign = regexp.MustCompile(`"lldp"\s*:\s*(?:[\w.-]+: |[\[{\s])*(?:"interface"\s*:\s*[\[{]|\}\s*\}\s*$)|` +
		`"(?:lldpNeighbors|TABLE_nbor(?:_detail)?)"\s*:\s*[\[{]`) //nolint:misspell // as printed
	replier = regexp.MustCompile(`^[\w.-]+: `)
)

func isSign(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return listSign.MatchString(text) || jsonSign.MatchString(text) || layoutOf(replier.ReplaceAllString(line, "")) != nil
}

// Read gives a table for each device that the file has an answer of. A neighbour that is listed twice, as in a
// summary and in detail, is given once.
func Read(file textfile.File) ([]Table, error) {
	const perLine = 200 // its place in an answer, and its share of a neighbour
	if err := file.CheckLines(perLine); err != nil {
		return nil, err
	}
	answers, _ := transcript.Split(file)
	r := reader{index: map[string]int{}}
	for i := range answers {
		r.answer = &answers[i]
		r.device = r.answer.Device
		if !Detect(r.answer.File) {
			continue
		}
		if err := r.readAnswer(); err != nil {
			return nil, r.answer.Locate(err)
		}
	}
	if len(r.tables) == 0 {
		return nil, file.Errorf(0, "expected the output of lldpctl or of show lldp neighbors") //nolint:misspell // a command
	}
	for i := range r.tables {
		r.tables[i].Neighbours = withoutRepeats(r.tables[i].Neighbours)
	}
	return r.tables, nil
}

type reader struct {
	answer *transcript.Answer
	device string
	tables []Table
	index  map[string]int // in tables, by device
}

func (r *reader) readAnswer() error {
	switch text := r.answer.Text; {
	case strings.Contains(text, "{") && jsonSign.MatchString(text):
		return r.readJSON()
	case strings.Contains(text, "<lldp"):
		return r.readXML()
	}
	return r.readText()
}

// table is that of the present device. Asking for it records that the device was asked, though it heard nobody.
func (r *reader) table() *Table {
	if _, known := r.index[r.device]; !known {
		r.index[r.device] = len(r.tables)
		r.tables = append(r.tables, Table{Device: r.device})
	}
	return &r.tables[r.index[r.device]]
}

// mostNeighbours allows for ports that hear several, and for a log that lists them again and again.
const mostNeighbours = 16 * limit.Ports

var unstated = regexp.MustCompile(`(?i)^(-|null|n/a|not advertised|not received)$`)

// add takes a neighbour whose line is that of the answer.
func (r *reader) add(n Neighbour) error {
	for _, field := range []*string{&n.Port, &n.System, &n.Chassis, &n.PortID, &n.PortDescription} {
		*field = unstated.ReplaceAllString(strings.Trim(*field, `" `), "")
	}
	if n.Port == "" || cmp.Or(n.System, n.Chassis, n.PortID) == "" {
		return r.answer.Errorf(n.Line, "this neighbour has no port or no identity (%q); is the output cut short?",
			problem.Clip(n.Port+n.System))
	}
	if start, isCut := strings.CutSuffix(strings.ReplaceAll(n.System, "…", "..."), "..."); isCut {
		n.System = start
		n.MayBeCut = true
	}
	table := r.table()
	if len(table.Neighbours) == mostNeighbours {
		return r.answer.Errorf(n.Line, "one device has more than the limit of %d neighbours", mostNeighbours)
	}
	n.Line = r.answer.Line(n.Line)
	table.Neighbours = append(table.Neighbours, n)
	return nil
}

// withoutRepeats keeps the later of two mentions, since details follow a summary.
func withoutRepeats(all []Neighbour) (kept []Neighbour) {
	seen := map[[3]string]bool{}
	for _, n := range slices.Backward(all) {
		key := [3]string{n.Port, cmp.Or(n.System, n.Chassis), n.PortID}
		if !seen[key] {
			kept = append(kept, n)
		}
		seen[key] = true
	}
	slices.Reverse(kept)
	return kept
}
