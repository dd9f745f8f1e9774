// Package plot describes a plot as data, lays it out once, and writes it as SVG, PNG, PDF or CSV. The pages show the
// same SVG that sluice plot writes.
package plot

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Plot is one picture with two axes.
type Plot struct {
	Name     string   `json:"name"` // of its files, as Slug makes it
	Title    string   `json:"title"`
	Subtitle string   `json:"subtitle,omitempty"`
	Shape    Shape    `json:"shape,omitempty"`
	X        Axis     `json:"x"`
	Y        Axis     `json:"y"`
	Key      string   `json:"key,omitempty"`  // what the names of the series are values of
	Ring     string   `json:"ring,omitempty"` // what a ring around a point means
	Series   []Series `json:"series"`
	Events   []Event  `json:"events,omitempty"`
}

// Shape is the room that a plot takes.
type Shape string

// The shapes.
const (
	Column Shape = ""     // one column of a paper
	Low    Shape = "low"  // one column, at half the height
	Wide   Shape = "wide" // both columns
)

// Series is the points that share a pen, and an entry in the legend if it has a name.
type Series struct {
	Name  string `json:"name"`
	Style Style  `json:"style"`
	Pen
	Points []Point `json:"points"`
}

// Style is how points are drawn.
type Style string

// The styles.
const (
	Line   Style = "line"
	Joined Style = "joined" // a line with a marker at each point
	Dots   Style = "dots"
	Levels Style = "levels" // Y holds from X to End; levels that touch are joined
	Blocks Style = "blocks" // levels, each with a tint below it
	Bars   Style = "bars"
	Spans  Style = "spans" // from X to End in the row Y; Low and High may narrow one to a part of the row's height
)

func (s Style) hasEnds() bool { return s == Levels || s == Blocks || s == Spans }

// Point is in the least units of the axes.
type Point struct {
	X   float64 `json:"x"`
	End float64 `json:"end,omitempty"`
	Y   float64 `json:"y"`
	// Low and High are the ends of an interval, if they differ.
	Low    float64 `json:"low,omitempty"`
	High   float64 `json:"high,omitempty"`
	Label  string  `json:"label,omitempty"`
	Ringed bool    `json:"ringed,omitempty"`
	Tip    string  `json:"-"` // what a page shows under the pointer
}

func (p *Point) hasInterval() bool { return p.High > p.Low }

// Event is an instant, which is marked by a line across the plot.
type Event struct {
	At     float64   `json:"at"`
	Kind   EventKind `json:"kind"`
	Name   string    `json:"name"`             // in the legend
	Number int       `json:"number,omitempty"` // of a finding
	Tip    string    `json:"-"`
}

// EventKind chooses the sign above an event's line.
type EventKind string

// The kinds of event.
const (
	Finding  EventKind = "finding"
	Failure  EventKind = "failure"
	Recovery EventKind = "recovery"
)

// Add leaves out series without points.
func (p *Plot) Add(all ...Series) {
	for _, s := range all {
		if len(s.Points) > 0 {
			p.Series = append(p.Series, s)
		}
	}
}

// SeriesNamed begins a series like the given one, unless the plot has one of that name.
func (p *Plot) SeriesNamed(like Series) *Series {
	i := slices.IndexFunc(p.Series, func(s Series) bool { return s.Name == like.Name })
	if i < 0 {
		i = len(p.Series)
		p.Series = append(p.Series, like)
	}
	return &p.Series[i]
}

// longestSlug leaves room in a file's name, whose limit is 255 bytes, for a number and the marks of a temporary file.
const longestSlug = 80

// Slug makes of any text a name that is safe for a file, a shell and an element's id.
func Slug(text string) string {
	isBreak := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(text), isBreak), "-")
	return strings.TrimSuffix(slug[:min(len(slug), longestSlug)], "-")
}

// Namer gives plots names that differ.
type Namer map[string]int

// Name makes a slug of a plot's name, or else of its title, and numbers it if that is taken.
func (n Namer) Name(p *Plot) {
	stem := "plot"
	for _, text := range []string{p.Title, p.Name} {
		if slug := Slug(text); slug != "" {
			stem = slug
		}
	}
	p.Name = stem
	for n[p.Name] > 0 {
		n[stem]++
		p.Name = fmt.Sprint(stem, "-", n[stem])
	}
	n[p.Name] = 1
}
