package plot

import (
	"fmt"
	"image/color"
	"strconv"
	"strings"
)

// Colour is written #rrggbb. The empty one draws nothing.
type Colour string

// These colours stay apart with any colour vision.
const (
	Blue   Colour = "#0b63a8"
	Sky    Colour = "#56b4e9"
	Orange Colour = "#e69f00"
	Red    Colour = "#c8420b"
	Green  Colour = "#00876c"
	Purple Colour = "#5b3a9b"
	Pink   Colour = "#cc79a7"
	Yellow Colour = "#f0e442"
	Brown  Colour = "#8c564b"
	Ink    Colour = "#17212b"
	Slate  Colour = "#566573"
	Grey   Colour = "#a3afbb"
	Pale   Colour = "#dde3e9"

	white Colour = "#ffffff"
)

func (c Colour) rgb() color.RGBA {
	bits, _ := strconv.ParseUint(strings.TrimPrefix(string(c), "#"), 16, 24) // black, for what is no colour
	return color.RGBA{R: uint8(bits >> 16), G: uint8(bits >> 8), B: uint8(bits), A: 255}
}

func colourOf(c color.RGBA) Colour { return Colour(fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)) }

// tint is a sixth of a colour on white. Some publishers refuse transparency.
func (c Colour) tint() Colour {
	lighten := func(part uint8) uint8 { return 255 - (255-part)/6 }
	rgb := c.rgb()
	return colourOf(color.RGBA{R: lighten(rgb.R), G: lighten(rgb.G), B: lighten(rgb.B)})
}

// contrast is the colour for text on this one.
func (c Colour) contrast() Colour {
	rgb := c.rgb()
	if luma := (30*int(rgb.R) + 59*int(rgb.G) + 11*int(rgb.B)) / 100; luma < 135 {
		return white
	}
	return Ink
}

// Pen tells a series from the others.
type Pen struct {
	Colour Colour `json:"colour"`
	// Pattern chooses the dashes of a line and the shape of a marker. Zero is a solid line, and circles.
	Pattern uint8 `json:"pattern,omitempty"`
	// Radius is that of a marker, if it is not the usual one.
	Radius float64 `json:"radius,omitempty"`
}

var penColours = []Colour{Blue, Orange, Green, Red, Purple, Sky, Ink, Pink}

// Pens is how many pens differ.
const Pens = 8

// PenAt is the pen for the series at some position. Pens differ in more than colour, for printing in grey.
func PenAt(i int) Pen { return Pen{Colour: penColours[i%Pens], Pattern: uint8(i % Pens)} }

var dashes = [][]float64{nil, {6, 3}, {2, 2.5}, {8, 2.5, 2, 2.5}}

func (p Pen) dash() []float64 { return dashes[int(p.Pattern)%len(dashes)] }

// markerCorners are a square, a triangle, a diamond and a triangle upside down, each about as large as a unit circle.
var markerCorners = [][]point{
	{{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}},
	{{0, -1.3}, {1.2, 0.9}, {-1.2, 0.9}},
	{{0, -1.3}, {1.3, 0}, {0, 1.3}, {-1.3, 0}},
	{{0, 1.3}, {-1.2, -0.9}, {1.2, -0.9}},
}

func (p Pen) radius() float64 {
	const usual, largest = 3.2, 8
	if p.Radius <= 0 {
		return usual
	}
	return min(p.Radius, largest)
}

func (p Pen) marker(at point) shape {
	kind := int(p.Pattern) % (len(markerCorners) + 1)
	if kind == 0 {
		return shape{centre: at, radius: p.radius(), fill: p.Colour}
	}
	var corners []point
	for _, corner := range markerCorners[kind-1] {
		corners = append(corners, point{at.x + p.radius()*corner.x, at.y + p.radius()*corner.y})
	}
	return shape{paths: [][]point{corners}, fill: p.Colour}
}
