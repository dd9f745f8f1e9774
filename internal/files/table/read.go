// Package table reads CSV as spreadsheets save it, and writes CSV that they can open safely.
package table

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/textfile"
)

// Row is the trimmed cells of a line that has any.
type Row struct {
	Line  int
	Cells []string // valid until the next row
}

// Table is the rows below a header.
type Table struct {
	Header    Row
	file      textfile.File
	body      string
	separator rune
}

// headerWithin is how many lines of titles and notes may stand above a header.
const headerWithin = 50

// longestHeader keeps a dump on one line from being cut into cells, which take many times its memory.
const longestHeader = 1 << 20

// Find looks for the first line that, under some separator, passes as the header.
func Find(file textfile.File, isHeader func(cells []string) bool) (Table, bool) {
	rest := file.Text
	for number := 1; number <= headerWithin && rest != ""; number++ {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		for _, separator := range ",;\t| " {
			if len(line) > longestHeader || !strings.ContainsRune(line, separator) {
				continue
			}
			heading := Table{body: strings.TrimLeft(line, "# "), separator: separator}
			for row, err := range heading.Rows() {
				if err == nil && isHeader(row.Cells) {
					return Table{Row{number, slices.Clone(row.Cells)}, file, rest, separator}, true
				}
			}
		}
	}
	return Table{}, false
}

// Rows leaves out empty rows, comments, rules and repeats of the header.
func (t Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		reader := csv.NewReader(strings.NewReader(t.body))
		reader.Comma = t.separator
		reader.FieldsPerRecord = -1
		reader.ReuseRecord = true
		reader.Comment = '#'
		reader.TrimLeadingSpace = t.separator != '\t'
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(Row{}, t.file.Errorf(t.Header.Line+bad.StartLine, "%v", bad.Err))
				return
			}
			line, _ := reader.FieldPos(0)
			hasContent := false
			for i := range cells {
				cells[i] = unguard(strings.TrimSpace(cells[i]))
				hasContent = hasContent || strings.Trim(cells[i], "-:=") != ""
			}
			if hasContent && !slices.Equal(cells, t.Header.Cells) && !yield(Row{t.Header.Line + line, cells}, nil) {
				return
			}
		}
	}
}
