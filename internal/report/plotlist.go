package report

import (
	"io"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/web/plot"
)

// PlotList writes the names and titles of some plots for a terminal.
func PlotList(w io.Writer, plots []plot.Plot) error {
	var rows [][]string
	for _, p := range plots {
		rows = append(rows, []string{p.Name, wording.Clip(printable(p.Title), longestName)})
	}
	p := &terminal{}
	p.table([]string{"Plot", "title"}, rows)
	_, err := io.WriteString(w, p.String()[min(1, p.Len()):]) // without the empty line that sets a table apart
	return err
}
