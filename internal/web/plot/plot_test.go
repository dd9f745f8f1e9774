package plot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

const hostile = "=</text><script>\x00\"&, 日本 🙂"

// everyStyle has one series of each.
func everyStyle() Plot {
	p := Plot{
		Name: "all", Title: hostile, Subtitle: strings.Repeat("long ", 100), Key: hostile, Ring: "best",
		X:      Axis{Label: "time", Unit: Nanoseconds, Scale: Clock, Lulls: []Lull{{2e3, 9e3}}, LullLength: 500},
		Y:      Axis{Label: hostile, Unit: Bytes, Rule: new(5.0)},
		Events: []Event{{At: 1e3, Kind: Finding, Name: hostile, Number: 1}, {At: 1e3, Kind: Failure}, {Kind: Recovery}},
	}
	for i, style := range styles {
		p.Add(Series{Name: hostile + string(style), Style: style, Pen: PenAt(i), Points: []Point{
			{End: 1e3, Y: 2e3, Low: 1e3, High: 3e3, Label: hostile, Tip: hostile},
			{X: 1e3, End: 1e4, Y: 4e3, Ringed: true},
		}})
	}
	return p
}

func written(t *testing.T, write func(io.Writer) error) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// checkSVG wants well-formed XML with only the elements that a plot is made of.
func checkSVG(t *testing.T, svg []byte) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		start, isStart := token.(xml.StartElement)
		if isStart && !slices.Contains([]string{"svg", "rect", "path", "circle", "text"}, start.Name.Local) {
			t.Fatalf("it has the element %s", start.Name.Local)
		}
	}
}

func TestUsersTextStaysTextInEveryFormat(t *testing.T) {
	p := everyStyle()
	checkSVG(t, written(t, p.WriteSVG))
	if data := written(t, p.WriteCSV); !bytes.Contains(data, []byte("\n\"'=</text>")) {
		t.Errorf("a spreadsheet would run a name:\n%s", data)
	}
	pdf := written(t, p.WritePDF)
	if !bytes.HasPrefix(pdf, []byte("%PDF")) || !bytes.Contains(pdf, []byte("/FontFile2")) ||
		!bytes.Equal(pdf, written(t, p.WritePDF)) {
		t.Error("the PDF lacks its font, or differs from one time to the next")
	}
}

func TestAPNGHasALevelWhereItsAxesSay(t *testing.T) {
	p := Plot{Y: Axis{Span: []float64{10}}, Series: []Series{{Style: Levels, Pen: Pen{Colour: Red}, Points: []Point{{End: 1, Y: 5}}}}}
	picture, err := png.Decode(bytes.NewReader(written(t, p.WritePNG)))
	if err != nil {
		t.Fatal(err)
	}
	area := p.layOut().shapes[0].paths[0]
	x := int(pixelsPerUnit * (area[0].x + area[2].x) / 2)
	y := int(pixelsPerUnit * (area[0].y + area[2].y) / 2)
	if picture.At(x, y) != Red.rgb() || picture.At(x, y+5*pixelsPerUnit) != white.rgb() {
		t.Errorf("the middle is %v, and below it is %v", picture.At(x, y), picture.At(x, y+5*pixelsPerUnit))
	}
}

func TestAxesHaveRoundTicksAndTheirUnit(t *testing.T) {
	for want, c := range map[string]struct {
		Axis
		values []float64
	}{
		"queue (KB): 0 50 100 150 200":         {Axis{Label: "queue", Unit: Bytes}, []float64{170e3}},
		"queue (B): 0 1":                       {Axis{Label: "queue", Unit: Bytes}, []float64{0}},
		"gain (%): −20 −10 0 +10 +20":          {Axis{Label: "gain", Unit: Change}, []float64{-0.2, 0.12}},
		"size: 1 KB 10 KB 100 KB 1 MB":         {Axis{Label: "size", Unit: Bytes, Scale: Log}, []float64{1e3, 9e5}},
		"slowdown: 1 1.2":                      {Axis{Label: "slowdown", Scale: Log}, []float64{1, 0}},
		"step (s): 5.9 6 6.1 6.2 6.3 6.4 6.5":  {Axis{Label: "step", Unit: Nanoseconds, Scale: Fitted}, []float64{6e9, 6.4e9}},
		"iteration: 0 1 2":                     {Axis{Label: "iteration", IsWhole: true}, []float64{2}},
		"time: 0 1 µs 2 µs 4 s 4 s 4.000001 s": {Axis{Label: "time", Unit: Nanoseconds, Scale: Clock, Lulls: []Lull{{2e3, 4e9}}, LullLength: 1e3}, []float64{0, 4e9 + 1e3}},
	} {
		r := c.fit(c.values, 5)
		got := r.title + ":"
		for _, tick := range r.ticks {
			got += " " + tick.Name
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALullIsDrawnShort(t *testing.T) {
	clock := Axis{Scale: Clock, Span: []float64{0, 103}, Lulls: []Lull{{2, 102}}, LullLength: 1}
	if got := clock.Shares([]float64{2, 52, 102, 200}); !slices.Equal(got, []float64{0.5, 0.625, 0.75, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestCSVNamesItsUnitsAndPlaces(t *testing.T) {
	p := Plot{
		X: Axis{Label: "cc.algorithm", Places: Named("hpcc", "swift")}, Y: Axis{Label: "step time", Unit: Nanoseconds}, Ring: "best",
		Series: []Series{{Name: "a", Style: Dots, Points: []Point{{Y: 1.5e9, Low: 1e9, High: 2e9}, {X: 1, Y: 0.25, Ringed: true}}}},
	}
	const want = "series,cc_algorithm,step_time_ns,low,high,best\n" +
		"a,hpcc,1500000000,1000000000,2000000000,false\na,swift,0.25,,,true\n"
	if got := string(written(t, p.WriteCSV)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNamesAreSafeAndDiffer(t *testing.T) {
	names := Namer{}
	var got []string
	for _, name := range []string{"../A b", "a-b-2", "a/b", "日本", ""} {
		p := Plot{Name: name}
		names.Name(&p)
		got = append(got, p.Name)
	}
	if want := []string{"a-b", "a-b-2", "a-b-3", "plot", "plot-2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeDrawnIsRefused(t *testing.T) {
	within := func(plot string) string { return `{"version": 1, "plots": [{"name": "p", ` + plot + `}]}` }
	for text, want := range map[string]string{
		"{\n\"version\": 1,":                 "f:2: not valid JSON",
		`{"version": 2, "plots": 7}`:         "plots of version 2",
		`[]`:                                 "not a list of plots",
		within("\n" + `"title": 7`):          "f:2: plots.title: unexpected number",
		within(`"y": {"scale": "cubic"}`):    `plots.0 (p): y: the scale "cubic" is not one of`,
		within(`"x": {"span": [1e300]}`):     "x: has a number beyond",
		within(`"series": [{"colour": ""}]`): "is not written #rrggbb",
		within(`"x": {"places": [` + strings.Repeat("{},", mostPlaces) + `{}]}`): "more than 256 places",
	} {
		if _, err := Parse(textfile.File{Name: "f", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, scale := range scales {
		p := everyStyle()
		p.Y.Scale = scale
		p.Series = p.Series[3:]
		var stored strings.Builder
		if err := Write(&stored, []Plot{p}); err != nil {
			f.Fatal(err)
		}
		f.Add(stored.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		plots, err := Parse(textfile.File{Name: "f", Text: text})
		if p, isPlaced := errors.AsType[*problem.Problem](err); err != nil && (!isPlaced || p.File != "f") {
			t.Errorf("%q does not name the file", err)
		}
		for _, p := range plots {
			checkSVG(t, written(t, p.WriteSVG))
			written(t, p.WriteCSV)
			for _, s := range p.layOut().shapes {
				for _, at := range slices.Concat(s.edges()...) {
					if math.IsNaN(at.x+at.y) || math.Abs(at.x)+math.Abs(at.y) > 1e5 {
						t.Fatalf("a %s reaches %v", s.part, at)
					}
				}
			}
		}
	})
}
