package plot

import (
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// pixelsPerUnit makes 360 to the inch. A page saves its PNGs at the same size.
const pixelsPerUnit = 3

// WritePNG writes a picture. A letter that Liberation Sans lacks comes out as a box.
func (p *Plot) WritePNG(w io.Writer) error {
	d := p.layOut()
	r := raster{picture: image.NewRGBA(image.Rect(0, 0, int(pixelsPerUnit*d.width), int(pixelsPerUnit*d.height)))}
	draw.Draw(r.picture, r.picture.Rect, image.White, image.Point{}, draw.Src)
	for _, s := range d.shapes {
		if s.fill != "" {
			r.fill(s.insides(), s.fill)
		}
		if s.stroke != "" {
			r.fill(s.edges(), s.stroke)
		}
	}
	for _, l := range d.labels {
		r.fill(l.outlines(), l.colour)
	}
	return png.Encode(w, r.picture)
}

type raster struct {
	picture *image.RGBA
	vector.Rasterizer
}

// fill works only on the pixels around the polygons, since most are small.
func (r *raster) fill(polygons [][]point, colour Colour) {
	var bounds image.Rectangle
	for _, polygon := range polygons {
		for _, p := range polygon {
			x := int(math.Floor(pixelsPerUnit * p.x))
			y := int(math.Floor(pixelsPerUnit * p.y))
			bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	bounds = bounds.Intersect(r.picture.Rect)
	if bounds.Empty() {
		return
	}
	r.Reset(bounds.Dx(), bounds.Dy())
	for _, polygon := range polygons {
		for i, p := range polygon {
			x := float32(pixelsPerUnit*p.x) - float32(bounds.Min.X)
			y := float32(pixelsPerUnit*p.y) - float32(bounds.Min.Y)
			if i == 0 {
				r.MoveTo(x, y)
			} else {
				r.LineTo(x, y)
			}
		}
		r.ClosePath()
	}
	r.Draw(r.picture, bounds, image.NewUniform(colour.rgb()), image.Point{})
}

// outlines are the polygons of a label's letters.
func (l *label) outlines() (polygons [][]point) {
	var buffer sfnt.Buffer
	start := l.start()
	along := 0.0
	place := func(p fixed.Point26_6) point {
		if l.isUpright {
			return point{start.x + l.scaled(p.Y), start.y - along - l.scaled(p.X)}
		}
		return point{start.x + along + l.scaled(p.X), start.y + l.scaled(p.Y)}
	}
	for _, letter := range l.text {
		// The font is sound, and has a box for the letters that it lacks.
		glyph, _ := l.font().GlyphIndex(&buffer, letter)
		segments, _ := l.font().LoadGlyph(&buffer, glyph, fixed.I(glyphSize), nil)
		for _, segment := range segments {
			if segment.Op == sfnt.SegmentOpMoveTo {
				polygons = append(polygons, nil)
			}
			polygon := &polygons[len(polygons)-1]
			if segment.Op == sfnt.SegmentOpQuadTo { // TrueType has no other curves
				*polygon = withCurve(*polygon, place(segment.Args[0]), place(segment.Args[1]))
			} else {
				*polygon = append(*polygon, place(segment.Args[0]))
			}
		}
		along += l.advance(letter)
	}
	return polygons
}

// withCurve continues a polygon along a quadratic Bézier curve.
func withCurve(polygon []point, control, to point) []point {
	from := polygon[len(polygon)-1]
	for _, t := range []float64{0.2, 0.4, 0.6, 0.8, 1} {
		mix := func(a, b, c float64) float64 { return (1-t)*(1-t)*a + 2*t*(1-t)*b + t*t*c }
		polygon = append(polygon, point{mix(from.x, control.x, to.x), mix(from.y, control.y, to.y)})
	}
	return polygon
}
