package plot

import (
	"io"
	"slices"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

// pointsPerUnit is in PDF's points, of which an inch has 72.
const pointsPerUnit = 72.0 / unitsPerInch

const pdfFont = "LiberationSans"

// WritePDF writes one page of the plot's size, with the letters that it uses embedded, as publishers ask.
func (p *Plot) WritePDF(w io.Writer) error {
	d := p.layOut()
	size := fpdf.SizeType{Wd: pointsPerUnit * d.width, Ht: pointsPerUnit * d.height}
	page := pdfPage{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size})}
	// The same plot gives the same bytes.
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.SetCatalogSort(true)
	// The library writes into the bytes of a font, and those are also read for measuring.
	page.AddUTF8FontFromBytes(pdfFont, "", slices.Clone(liberationsansregular.TTF))
	page.AddUTF8FontFromBytes(pdfFont, "B", slices.Clone(liberationsansbold.TTF))
	page.AddPage()
	page.SetLineJoinStyle("round")
	page.draw(filled(box{right: d.width, bottom: d.height}, white))
	for _, s := range d.shapes {
		page.draw(s)
	}
	for _, l := range d.labels {
		page.write(l)
	}
	return page.Output(w)
}

type pdfPage struct{ *fpdf.Fpdf }

func setColour(set func(red, green, blue int), c Colour) {
	rgb := c.rgb()
	set(int(rgb.R), int(rgb.G), int(rgb.B))
}

func (p pdfPage) draw(s shape) {
	style := ""
	if s.fill != "" {
		style += "F"
		setColour(p.SetFillColor, s.fill)
	}
	if s.stroke != "" {
		style += "D"
		setColour(p.SetDrawColor, s.stroke)
		p.SetLineWidth(pointsPerUnit * s.width)
		var dash []float64
		for _, length := range s.dash {
			dash = append(dash, pointsPerUnit*length)
		}
		p.SetDashPattern(dash, 0)
	}
	if s.radius > 0 {
		p.Circle(pointsPerUnit*s.centre.x, pointsPerUnit*s.centre.y, pointsPerUnit*s.radius, style)
		return
	}
	for _, path := range s.paths {
		for i, at := range path {
			if i == 0 {
				p.MoveTo(pointsPerUnit*at.x, pointsPerUnit*at.y)
			} else {
				p.LineTo(pointsPerUnit*at.x, pointsPerUnit*at.y)
			}
		}
		if s.fill != "" {
			p.ClosePath()
		}
	}
	p.DrawPath(style)
}

func (p pdfPage) write(l label) {
	style := ""
	if l.isBold {
		style = "B"
	}
	p.SetFont(pdfFont, style, pointsPerUnit*l.size)
	setColour(p.SetTextColor, l.colour)
	start := l.start()
	x := pointsPerUnit * start.x
	y := pointsPerUnit * start.y
	if l.isUpright {
		p.TransformBegin()
		defer p.TransformEnd()
		p.TransformRotate(90, x, y)
	}
	p.Text(x, y, strings.Map(withinSixteenBits, l.text))
}

// withinSixteenBits replaces the letters that the library cannot number.
func withinSixteenBits(letter rune) rune {
	if letter >= 0xffff {
		return '?'
	}
	return letter
}
