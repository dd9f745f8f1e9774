package plot

import (
	"math"
	"slices"
)

// The measures of a plot. A column is 3.5 inches wide, and two with their gap are 7.17.
const (
	columnWidth = 420
	wideWidth   = 860
	areaHeight  = 170
	rowHeight   = 22
	margin      = 8
	lineHeight  = 17
	tickLength  = 4
	// leastLeft aligns the plots whose ticks have up to four digits.
	leastLeft = 60
	// longestTick is the room for the name of a place.
	longestTick = 120
)

const gridColour Colour = "#e3e8ed"

// layout is a plot on its way to a drawing.
type layout struct {
	*Plot
	drawing
	x, y ruler
	area box // between the axes
}

func (p *Plot) layOut() *drawing {
	l := &layout{Plot: p, drawing: drawing{width: columnWidth}}
	stepsAcross := 5.0
	if p.Shape == Wide {
		l.width = wideWidth
		stepsAcross = 10
	}
	stepsUp := 5.0
	if p.Shape == Low {
		stepsUp = 2
	}
	across, up := p.values()
	l.x = p.X.fit(across, stepsAcross)
	l.y = p.Y.fit(up, stepsUp)

	l.drawHeading()
	l.placeArea()
	l.drawLulls()
	l.drawYAxis()
	l.drawXAxis()
	for i := range p.Series {
		l.drawSeries(i)
	}
	l.drawRules()
	l.drawDotLabels()
	l.drawEvents()
	l.drawLegend()
	l.height = math.Ceil(l.height + margin)
	return &l.drawing
}

// values are those that the axes must reach.
func (p *Plot) values() (across, up []float64) {
	for _, s := range p.Series {
		for _, at := range s.Points {
			across = append(across, at.X)
			up = append(up, at.Y)
			if s.Style.hasEnds() {
				across = append(across, at.End)
			}
			if s.Style != Spans && at.hasInterval() {
				up = append(up, at.Low, at.High)
			}
		}
	}
	return across, up
}

func (l *layout) across(value float64) float64 {
	return l.area.left + l.x.share(value)*(l.area.right-l.area.left)
}

func (l *layout) up(value float64) float64 {
	return l.area.bottom - l.y.share(value)*(l.area.bottom-l.area.top)
}

func (l *layout) drawHeading() {
	l.height = margin / 2
	for _, heading := range []label{
		{text: l.Title, size: titleSize, colour: Ink, isBold: true, part: "title"},
		{text: l.Subtitle, size: smallSize, colour: Slate, part: "subtitle"},
	} {
		if heading.text == "" {
			continue
		}
		for _, line := range heading.lines(l.width - 2*margin) {
			l.height += lineHeight
			line.at = point{margin, l.height}
			l.write(line)
		}
	}
}

func (l *layout) yTick(tick Place) label {
	text := label{text: tick.Name, size: smallSize, colour: Ink, anchor: atEnd, part: "y-tick"}
	return text.within(l.width / 4)
}

func (l *layout) placeArea() {
	const aboveArea, forEvents, rightOfArea = 14, 10, 14
	l.area = box{left: leastLeft, top: l.height + aboveArea, right: l.width - rightOfArea}
	if len(l.Events) > 0 {
		l.area.top += forEvents
	}
	beforeTicks := float64(margin)
	if l.y.title != "" {
		beforeTicks += lineHeight
	}
	for _, tick := range l.y.ticks {
		text := l.yTick(tick)
		l.area.left = max(l.area.left, math.Ceil(beforeTicks+text.width()+2*tickLength))
	}
	switch {
	case l.Y.Scale == Rows:
		l.area.bottom = l.area.top + rowHeight*float64(max(2, len(l.Y.Places)))
	case l.Shape == Low:
		l.area.bottom = l.area.top + areaHeight/2
	default:
		l.area.bottom = l.area.top + areaHeight
	}
	l.add("area", "", filled(l.area, white))
}

const lullColour Colour = "#eef1f4"

// drawLulls makes one shape of them, or seams would show between those that touch.
func (l *layout) drawLulls() {
	lulls := shape{fill: lullColour}
	for _, lull := range l.X.Lulls {
		band := box{l.across(lull.Start), l.area.top, l.across(lull.End), l.area.bottom}
		lulls.paths = append(lulls.paths, band.corners())
	}
	if lulls.paths != nil {
		l.add("lull", "", lulls)
	}
}

func (l *layout) drawYAxis() {
	const toBaseline = 4
	last := math.Inf(1)
	for _, tick := range l.y.ticks {
		y := l.up(tick.At)
		if l.Y.Scale != Rows {
			l.add("y-grid", "", stroked(gridColour, 0.8, point{l.area.left, y}, point{l.area.right, y}))
		}
		if math.Abs(y-last) < smallSize {
			continue
		}
		last = y
		text := l.yTick(tick)
		text.at = point{l.area.left - 1.5*tickLength, y + toBaseline}
		l.write(text)
	}
	title := label{
		text: l.y.title, at: point{margin + 10, (l.area.top + l.area.bottom) / 2}, size: axisSize,
		colour: Ink, anchor: atMiddle, isUpright: true, part: "y-title",
	}
	l.write(title.within(l.area.bottom - l.area.top + 2*lineHeight))
}

// drawXAxis leaves out the ticks whose texts would touch.
func (l *layout) drawXAxis() {
	const gap = 6
	a := l.area
	l.add("axes", "", stroked(Slate, 1, point{a.left, a.top}, point{a.left, a.bottom}, point{a.right, a.bottom}))
	l.height = a.bottom + lineHeight
	room := float64(longestTick)
	if few := len(l.X.Places); few > 0 && few <= 8 { // all of those get a name, if a shortened one
		room = (a.right-a.left)/float64(few) - gap
	}
	taken := math.Inf(-1)
	for _, tick := range l.x.ticks {
		x := l.across(tick.At)
		text := label{text: tick.Name, size: smallSize, colour: Ink, anchor: atMiddle, part: "x-tick"}.within(room)
		half := text.width() / 2
		text.at = point{min(x, l.width-half-2), l.height}
		if text.at.x-half < taken {
			continue
		}
		taken = text.at.x + half + gap - 1
		l.add("x-mark", "", stroked(Slate, 1, point{x, a.bottom}, point{x, a.bottom + tickLength}))
		l.write(text)
	}
	l.height += lineHeight
	title := label{
		text: l.x.title, at: point{(a.left + a.right) / 2, l.height}, size: axisSize,
		colour: Ink, anchor: atMiddle, part: "x-title",
	}
	l.write(title.within(a.right - a.left))
}

var dotted = []float64{2, 2}

func (l *layout) drawRules() {
	if at := l.X.Rule; at != nil {
		x := l.across(*at)
		l.add("rule", "", stroked(Ink, 0.8, point{x, l.area.top}, point{x, l.area.bottom}).dashed(dotted))
	}
	if at := l.Y.Rule; at != nil {
		y := l.up(*at)
		l.add("rule", "", stroked(Ink, 0.8, point{l.area.left, y}, point{l.area.right, y}).dashed(dotted))
	}
}

// drawEvents moves a sign aside, if another has its place.
func (l *layout) drawEvents() {
	const signWidth = 14
	var taken []float64
	for _, event := range l.Events {
		x := l.across(event.At)
		l.add("moment", "", stroked(Ink, 0.8, point{x, l.area.top - 4}, point{x, l.area.bottom}).dashed(dotted))
		aside := float64(signWidth)
		if x > (l.area.left+l.area.right)/2 {
			aside = -signWidth
		}
		for slices.ContainsFunc(taken, func(other float64) bool { return math.Abs(other-x) < signWidth-1 }) {
			x += aside
		}
		taken = append(taken, x)
		l.drawSign("sign-of-"+string(event.Kind), event, point{x, l.area.top - 10})
	}
}
