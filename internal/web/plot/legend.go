package plot

import (
	"slices"
	"strconv"
)

const (
	swatchWidth = 22
	legendPart  = "swatch-of" // the class of whatever shows a pen in the legend
)

// entry is a name in the legend, and what draws its swatch around a point.
type entry struct {
	name   string
	swatch func(centre point)
}

// drawLegend sets its entries in rows, below the plot.
func (l *layout) drawLegend() {
	const gap, beside = 12, 5
	x := l.width // so that the first entry begins a row
	for i, e := range l.entries() {
		if i == 0 {
			l.height += 3
		}
		indent := 0.0
		if e.swatch != nil {
			indent = swatchWidth + beside
		}
		text := label{text: e.name, size: smallSize, colour: Ink, part: "entry"}.within(l.width - 2*margin - indent)
		if x+indent+text.width() > l.width-margin {
			x = margin
			l.height += lineHeight
		}
		if e.swatch != nil {
			e.swatch(point{x + swatchWidth/2, l.height - 4})
		}
		text.at = point{x + indent, l.height}
		l.write(text)
		x += indent + text.width() + gap
	}
}

func (l *layout) entries() (entries []entry) {
	add := func(name string, swatch func(point)) {
		if name != "" && !slices.ContainsFunc(entries, func(e entry) bool { return e.name == name }) {
			entries = append(entries, entry{name, swatch})
		}
	}
	if l.Key != "" {
		add(l.Key+":", nil)
	}
	hasRing := false
	for _, s := range l.Series {
		add(s.Name, func(centre point) { l.drawSwatch(&s, centre) })
		hasRing = hasRing || slices.ContainsFunc(s.Points, func(p Point) bool { return p.Ringed })
	}
	if hasRing {
		add(l.Ring, func(centre point) { l.add(legendPart, "", ring(centre, Pen{})) })
	}
	for _, event := range l.Events {
		event.Tip = ""
		add(event.Name, func(centre point) { l.drawSign(legendPart, event, centre) })
	}
	if len(l.X.Lulls) > 0 {
		add("lull, drawn short", func(centre point) { l.add(legendPart, "", block(centre, lullColour)) })
	}
	return entries
}

func block(centre point, colour Colour) shape {
	return filled(box{centre.x - 7, centre.y - 5, centre.x + 7, centre.y + 5}, colour)
}

func (l *layout) drawSwatch(s *Series, centre point) {
	if s.Style == Bars || s.Style == Spans {
		l.add(legendPart, "", block(centre, s.Colour))
		return
	}
	if s.Style != Dots {
		from := point{centre.x - swatchWidth/2, centre.y}
		to := point{centre.x + swatchWidth/2, centre.y}
		l.add(legendPart, "", stroked(s.Colour, lineWidth, from, to).dashed(s.dash()))
	}
	if s.Style == Dots || s.Style == Joined {
		l.add(legendPart, "", s.marker(centre))
	}
}

// drawSign draws a finding's number on a disc, and a triangle that points down for a failure and up for a recovery.
func (l *layout) drawSign(part string, event Event, at point) {
	if event.Kind == Finding {
		l.add(part, event.Tip, shape{centre: at, radius: 6.5, fill: Ink})
		l.write(label{
			text: strconv.Itoa(event.Number), at: point{at.x, at.y + 3.5}, size: 10,
			colour: white, anchor: atMiddle, isBold: true, part: "finding-number",
		})
		return
	}
	rise := 5.0
	sign := shape{fill: Red, stroke: Red, width: 1}
	if event.Kind == Recovery {
		rise = -rise
		sign.fill = white
	}
	sign.paths = [][]point{{{at.x, at.y + rise}, {at.x - 5.5, at.y - rise}, {at.x + 5.5, at.y - rise}}}
	l.add(part, event.Tip, sign)
}
