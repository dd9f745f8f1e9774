package plot

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"strconv"
	"strings"
)

// WriteSVG writes a picture that needs no style sheet. Its text stays text.
func (p *Plot) WriteSVG(w io.Writer) error { return p.writeSVG(w, false) }

// WriteSVGWithTips writes the same picture, with the tips of its points in the attribute data-tip.
func (p *Plot) WriteSVGWithTips(w io.Writer) error { return p.writeSVG(w, true) }

func (p *Plot) writeSVG(w io.Writer, withTips bool) error {
	d := p.layOut()
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" class="plot" width="%.3fin" height="%.3fin" `+
		`viewBox="0 0 %g %g" font-family="%s" stroke-linejoin="round" role="img" aria-label="%s">`+"\n",
		d.width/unitsPerInch, d.height/unitsPerInch, d.width, d.height, fontFamily, escaped(p.Title))
	fmt.Fprintf(out, `<rect width="%g" height="%g" fill="%s"/>`+"\n", d.width, d.height, white)
	for _, s := range d.shapes {
		if !withTips {
			s.tip = ""
		}
		s.writeSVG(out)
	}
	for _, l := range d.labels {
		l.writeSVG(out)
	}
	out.WriteString("</svg>\n")
	return out.Flush()
}

func escaped(text string) string { return html.EscapeString(printable(text)) }

// coordinate is to a 1,200th of an inch.
func coordinate(value float64) string {
	return strconv.FormatFloat(math.Round(10*value)/10, 'f', -1, 64)
}

func paint(c Colour) string {
	if c == "" {
		return "none"
	}
	return string(colourOf(c.rgb()))
}

func (s *shape) writeSVG(out *bufio.Writer) {
	if s.radius > 0 {
		fmt.Fprintf(out, `<circle class="%s" cx="%s" cy="%s" r="%s"`,
			s.part, coordinate(s.centre.x), coordinate(s.centre.y), coordinate(s.radius))
	} else {
		fmt.Fprintf(out, `<path class="%s" d="`, s.part)
		s.writePaths(out)
		out.WriteString(`"`)
	}
	fmt.Fprintf(out, ` fill="%s"`, paint(s.fill))
	if s.stroke != "" {
		fmt.Fprintf(out, ` stroke="%s" stroke-width="%g"`, paint(s.stroke), s.width)
	}
	if s.dash != nil {
		fmt.Fprintf(out, ` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(s.dash), "[]"))
	}
	if s.tip != "" {
		fmt.Fprintf(out, ` data-tip="%s"`, html.EscapeString(s.tip))
	}
	out.WriteString("/>\n")
}

func (s *shape) writePaths(out *bufio.Writer) {
	for _, path := range s.paths {
		for i, p := range path {
			switch {
			case i == 0:
				out.WriteString("M" + coordinate(p.x) + "," + coordinate(p.y))
			case p.y == path[i-1].y:
				out.WriteString("H" + coordinate(p.x))
			case p.x == path[i-1].x:
				out.WriteString("V" + coordinate(p.y))
			default:
				out.WriteString("L" + coordinate(p.x) + "," + coordinate(p.y))
			}
		}
		if s.fill != "" {
			out.WriteString("Z")
		}
	}
}

var anchorNames = map[anchor]string{atStart: "start", atMiddle: "middle", atEnd: "end"}

func (l *label) writeSVG(out *bufio.Writer) {
	x := coordinate(l.at.x)
	y := coordinate(l.at.y)
	fmt.Fprintf(out, `<text class="%s" x="%s" y="%s" font-size="%g" fill="%s" text-anchor="%s"`,
		l.part, x, y, l.size, l.colour, anchorNames[l.anchor])
	if l.isBold {
		out.WriteString(` font-weight="bold"`)
	}
	if l.isUpright {
		fmt.Fprintf(out, ` transform="rotate(-90 %s %s)"`, x, y)
	}
	out.WriteString(">" + escaped(l.text) + "</text>\n")
}
