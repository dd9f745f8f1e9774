package plot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

// File is the name under which a folder keeps the plots of its page.
const File = "plots.json"

const version = 1

// What keeps a picture of bounded size, and its arithmetic finite. No page comes near these.
const (
	mostPlots  = 2000
	mostSeries = 256
	mostPlaces = 256 // and lulls, and events
	largest    = 1e30
	smallest   = 1e-30
)

type stored struct {
	Version int    `json:"version"`
	Plots   []Plot `json:"plots"`
}

// Write writes the content of File.
func Write(w io.Writer, plots []Plot) error { return json.NewEncoder(w).Encode(stored{version, plots}) }

// Parse reads what Write wrote, also after an edit, and refuses what could not be drawn.
func Parse(file textfile.File) ([]Plot, error) {
	lineAt := func(offset int64) int { return 1 + strings.Count(file.Text[:min(int(offset), len(file.Text))], "\n") }
	const perValue = 256 // an empty plot has two of these characters
	if err := file.CheckMemory(file.ValuesNeed("{[,", perValue)); err != nil {
		return nil, err
	}
	var content stored
	err := json.Unmarshal([]byte(file.Text), &content)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, file.Errorf(lineAt(bad.Offset), "not valid JSON: %v", bad)
	}
	// Ahead of the types, which a later version may have changed.
	if content.Version > version {
		return nil, file.Errorf(1, "these are plots of version %d, and this release of Sluice reads up to version %d",
			content.Version, version)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return nil, file.Errorf(lineAt(bad.Offset), "%s: unexpected %s", bad.Field, problem.Clip(bad.Value))
	}
	if err != nil || content.Version < 1 {
		return nil, file.Errorf(1, `not a list of plots, which is an object with "version" and "plots"`)
	}
	if len(content.Plots) > mostPlots {
		return nil, file.Errorf(1, "has %d plots, and the limit is %d", len(content.Plots), mostPlots)
	}
	names := Namer{}
	for i := range content.Plots {
		p := &content.Plots[i]
		if err := p.check(); err != nil {
			return nil, file.Errorf(0, "plots.%d (%s): %v", i, problem.Clip(printable(p.Name)), err)
		}
		names.Name(p)
	}
	return content.Plots, nil
}

var (
	styles     = []Style{Line, Joined, Dots, Levels, Blocks, Bars, Spans}
	scales     = []Scale{FromZero, Fitted, Log, Clock, Rows}
	eventKinds = []EventKind{Finding, Failure, Recovery}
	allUnits   = []Unit{Count, Nanoseconds, Bytes, Bps, PerSecond, GBps, Ratio, Share, Change}
)

func oneOf[T ~string](what string, value T, known []T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("the %s %q is not one of %q", what, problem.Clip(string(value)), known)
}

func (p *Plot) check() error {
	if len(p.Series) > mostSeries || len(p.Events) > mostPlaces {
		return fmt.Errorf("has more than %d series or %d events", mostSeries, mostPlaces)
	}
	isColour := regexp.MustCompile(`^#[0-9a-fA-F]{6}$`).MatchString
	for _, s := range p.Series {
		if !isColour(string(s.Colour)) {
			return fmt.Errorf("the colour %q is not written #rrggbb", problem.Clip(string(s.Colour)))
		}
		if err := oneOf("style", s.Style, styles); err != nil {
			return err
		}
	}
	for _, event := range p.Events {
		if err := oneOf("event", event.Kind, eventKinds); err != nil {
			return err
		}
	}
	across, up := p.values()
	if err := p.X.check(across); err != nil {
		return fmt.Errorf("x: %w", err)
	}
	if err := p.Y.check(up); err != nil {
		return fmt.Errorf("y: %w", err)
	}
	return nil
}

func (a *Axis) check(values []float64) error {
	if len(a.Places) > mostPlaces || len(a.Lulls) > mostPlaces {
		return fmt.Errorf("has more than %d places or lulls", mostPlaces)
	}
	values = append(a.withOwn(values), a.LullLength)
	for _, lull := range a.Lulls {
		values = append(values, lull.Start, lull.End)
	}
	if slices.ContainsFunc(values, func(value float64) bool { return math.Abs(value) > largest }) {
		return fmt.Errorf("has a number beyond %g", largest)
	}
	if err := oneOf("scale", a.Scale, scales); err != nil {
		return err
	}
	return oneOf("unit", a.Unit, allUnits)
}
