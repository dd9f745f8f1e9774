// Package switchshow reads the counters that EOS, NX-OS, Junos and Cumulus print, as text, JSON or XML. It knows only
// the shapes of their output; package switchstat says what the names mean.
package switchshow

import (
	"cmp"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/textfile"
)

// Read gives an empty switch for any other file. The command is the one that printed it, or empty.
func Read(file textfile.File, command string) (*switchstat.Switch, error) {
	r := &reader{File: file, command: command, counters: &switchstat.Switch{}}
	shapes := []func(){
		r.readInterfaces, r.readTables, r.readNXOSQueues, r.readJunosText, r.readJunosXML, r.readCumulus, r.readJSON,
	}
	for _, read := range shapes {
		read()
		if r.err != nil {
			return nil, r.err
		}
	}
	return r.counters, nil
}

// A reader keeps the first error.
type reader struct {
	textfile.File
	command  string
	counters *switchstat.Switch
	line     int
	taken    int // counts
	err      error
}

// mentions spares a file that has none of some texts from being read line by line.
func (r *reader) mentions(texts ...string) bool {
	for _, text := range texts {
		if strings.Contains(r.Text, text) {
			return true
		}
	}
	return false
}

// lines yields those that are not blank, with one space between their words, until there is an error.
func (r *reader) lines(yield func(string) bool) {
	r.line = 0
	for line := range strings.Lines(r.Text) {
		r.line++
		line = strings.Join(strings.Fields(line), " ")
		if r.err != nil || line != "" && !yield(line) {
			return
		}
	}
}

// mostCounts is more than a hundred for each priority of each port.
const mostCounts = 1024 * limit.Ports

func (r *reader) set(v *switchstat.Vendor, at switchstat.Place, name, text string) {
	r.taken++
	if r.taken > mostCounts {
		r.fail("has more than %d counts, which no one switch has", mostCounts)
		return
	}
	r.check(r.counters.Set(v, at, name, text))
}

func (r *reader) check(err error) {
	if err != nil {
		r.fail("%v", err)
	}
}

func (r *reader) fail(format string, args ...any) {
	r.err = cmp.Or(r.err, error(r.Errorf(r.line, format, args...)))
}

// setRow takes cells under their headings, and refuses a row that has too few or too many.
func (r *reader) setRow(v *switchstat.Vendor, at switchstat.Place, headings, cells []string) {
	if len(cells) != len(headings) {
		r.fail("has %d counts under %d headings; was the line cut or wrapped?", len(cells), len(headings))
		return
	}
	for i, heading := range headings {
		r.set(v, at, heading, cells[i])
	}
}

// isRule reports whether a line only divides a table.
func isRule(line string) bool { return strings.Trim(line, "-=+ ") == "" }
