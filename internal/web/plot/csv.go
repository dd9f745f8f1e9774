package plot

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/table"
)

// Digits that are kept in CSV. A time needs many, since it may count from long before.
const (
	digitsAcross = 15
	digitsUp     = 7
)

// column is one of the CSV.
type column struct {
	name  string
	write func(w *table.Writer, s *Series, p *Point)
}

// WriteCSV writes a row for each point, in the least units of the axes, which the header names.
func (p *Plot) WriteCSV(out io.Writer) error {
	columns := p.columns()
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	w := table.NewWriter(out, table.Header(names))
	for _, s := range p.Series {
		for _, at := range s.Points {
			for _, c := range columns {
				c.write(w, &s, &at)
			}
			w.End()
		}
	}
	return w.Flush()
}

// columns leaves out those that no point needs.
func (p *Plot) columns() []column {
	has := func(test func(*Series, *Point) bool) bool {
		return slices.ContainsFunc(p.Series, func(s Series) bool {
			return slices.ContainsFunc(s.Points, func(at Point) bool { return test(&s, &at) })
		})
	}
	columns := []column{{"series", func(w *table.Writer, s *Series, _ *Point) { w.Text(s.Name) }}}
	x := p.X.columnName("x")
	y := p.Y.columnName("y")
	writeX := func(w *table.Writer, _ *Series, at *Point) { p.X.writeCell(w, at.X, digitsAcross) }
	if has(func(s *Series, _ *Point) bool { return s.Style.hasEnds() }) {
		writeEnd := func(w *table.Writer, _ *Series, at *Point) { p.X.writeCell(w, at.End, digitsAcross) }
		columns = append(columns, column{"start_" + x, writeX}, column{"end_" + x, writeEnd})
	} else {
		columns = append(columns, column{x, writeX})
	}
	columns = append(columns, column{y, func(w *table.Writer, _ *Series, at *Point) { p.Y.writeCell(w, at.Y, digitsUp) }})
	if has(func(_ *Series, at *Point) bool { return at.hasInterval() }) {
		columns = append(columns, intervalColumn("low", func(at *Point) float64 { return at.Low }),
			intervalColumn("high", func(at *Point) float64 { return at.High }))
	}
	if has(func(_ *Series, at *Point) bool { return at.Label != "" }) {
		columns = append(columns, column{"label", func(w *table.Writer, _ *Series, at *Point) { w.Text(at.Label) }})
	}
	if has(func(_ *Series, at *Point) bool { return at.Ringed }) {

		writeRing := func(w *table.Writer, _ *Series, at *Point) { w.Text(strconv.FormatBool(at.Ringed)) }
		columns = append(columns, column{columnName(p.Ring, "ringed"), writeRing})
	}
	return columns
}

func intervalColumn(name string, end func(*Point) float64) column {
	return column{name, func(w *table.Writer, _ *Series, at *Point) {
		if at.hasInterval() {
			w.Number(significant(end(at), digitsUp))
		} else {
			w.Text("")
		}
	}}
}

func columnName(label, otherwise string) string {
	return cmp.Or(strings.ReplaceAll(Slug(label), "-", "_"), otherwise)
}

func (a *Axis) columnName(otherwise string) string {
	if a.Scale == Rows {
		otherwise = "row"
	}
	name := columnName(a.Label, otherwise)
	if a.Unit == Count || len(a.Places) > 0 || strings.Contains(name, string(a.Unit)) {
		return name
	}
	return name + "_" + string(a.Unit)
}

// writeCell gives a place its name.
func (a *Axis) writeCell(w *table.Writer, value float64, digits int) {
	if i := slices.IndexFunc(a.Places, func(place Place) bool { return place.At == value }); i >= 0 {
		w.Text(a.Places[i].Name)
	} else {
		w.Number(significant(value, digits))
	}
}
