package table

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"github.com/sluice/sluice/units"
)

// formulaStarts are the characters with which a cell would be run by a spreadsheet, or skipped as
// a comment. An apostrophe goes before them, and before an apostrophe.
const formulaStarts = "=+-@\t\r#'"

func unguard(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' &&
		(strings.IndexByte(formulaStarts, cell[1]) >= 0 || cell[1] >= '0' && cell[1] <= '9') {
		return cell[1:]
	}
	return cell
}

// Writer writes rows cell by cell, without allocating. Errors wait for Flush.
type Writer struct {
	out *bufio.Writer
	row []byte
}

// NewWriter writes the header, which is given as it should stand.
func NewWriter(out io.Writer, header string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16)}
	w.out.WriteString(header + "\n")
	return w
}

// Header joins names that a user chose, so that they stay text.
func Header(names []string) string {
	cells := make([]string, len(names))
	for i, name := range names {
		cells[i] = asText(name)
	}
	return strings.Join(cells, ",")
}

// Text adds a cell that stays text.
func (w *Writer) Text(text string) *Writer {
	w.row = append(append(w.row, asText(text)...), ',')
	return w
}

func asText(text string) string {
	if text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0 {
		text = "'" + text
	}
	if needsQuotes(text) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func needsQuotes(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == ',' || c == '"' || c == '\n' || c == '\r' {
			return true
		}
	}
	return false
}

// Int adds numbers.
func (w *Writer) Int(values ...int64) *Writer {
	for _, value := range values {
		w.row = append(strconv.AppendInt(w.row, value, 10), ',')
	}
	return w
}

// Zero is Int(0), and is small enough to be inlined.
func (w *Writer) Zero() { w.row = append(w.row, '0', ',') }

// Float adds a number with six decimals.
func (w *Writer) Float(value float64) *Writer {
	w.row = append(strconv.AppendFloat(w.row, value, 'f', 6, 64), ',')
	return w
}

// Number adds a number with as many decimals as it has.
func (w *Writer) Number(value float64) *Writer {
	w.row = append(strconv.AppendFloat(w.row, value, 'f', -1, 64), ',')
	return w
}

// Nanoseconds adds a time exactly, with decimals only where it has them.
func (w *Writer) Nanoseconds(t units.Time) *Writer {
	w.row = strconv.AppendInt(w.row, int64(t/units.Nanosecond), 10)
	if rest := t % units.Nanosecond; rest != 0 {
		w.row = append(w.row, '.', byte('0'+rest/100), byte('0'+rest/10%10), byte('0'+rest%10))
		for w.row[len(w.row)-1] == '0' {
			w.row = w.row[:len(w.row)-1]
		}
	}
	w.row = append(w.row, ',')
	return w
}

// End finishes a row.
func (w *Writer) End() {
	w.row[len(w.row)-1] = '\n'
	w.out.Write(w.row)
	w.row = w.row[:0]
}

// Flush finishes the table, and reports the first error.
func (w *Writer) Flush() error { return w.out.Flush() }
