package plot

import (
	"cmp"
	"math"
	"slices"
)

const lineWidth = 1.7

func (l *layout) drawSeries(index int) {
	s := &l.Series[index]
	switch s.Style {
	case Line:
		l.drawLine(s, 0)
	case Joined:
		l.drawLine(s, l.shiftOf(index))
		l.drawDots(s, l.shiftOf(index))
	case Dots:
		l.drawDots(s, l.shiftOf(index))
	case Levels:
		l.drawLevels(s)
	case Blocks:
		l.drawTints(s)
		l.drawLevels(s)
	case Bars:
		l.drawBars(s)
	case Spans:
		l.drawSpans(s)
	}
}

// shiftOf moves a series sideways from its places, so that intervals do not hide each other.
func (l *layout) shiftOf(index int) float64 {
	const mostApart = 4
	hasIntervals := slices.ContainsFunc(l.Series[index].Points, func(p Point) bool { return p.hasInterval() })
	if len(l.X.Places) == 0 || !hasIntervals && l.Series[index].Style != Dots {
		return 0
	}
	apart := min(mostApart, l.closestPlaces()/2/float64(len(l.Series)))
	return apart * (float64(index) - float64(len(l.Series)-1)/2)
}

// closestPlaces is the least distance between two places on the horizontal axis, or else its length.
func (l *layout) closestPlaces() float64 {
	closest := l.area.right - l.area.left
	for i := 1; i < len(l.X.Places); i++ {
		closest = min(closest, math.Abs(l.across(l.X.Places[i].At)-l.across(l.X.Places[i-1].At)))
	}
	return closest
}

func (l *layout) drawLine(s *Series, shift float64) {
	points := make([]point, len(s.Points))
	for i, p := range s.Points {
		points[i] = point{l.across(p.X) + shift, l.up(p.Y)}
	}
	l.add("line", "", stroked(s.Colour, lineWidth, points...).dashed(s.dash()))
}

func (l *layout) drawDots(s *Series, shift float64) {
	const smallestRadius = 1.2
	pen := s.Pen
	pen.Radius = min(pen.radius(), max(smallestRadius, l.closestPlaces()/2))
	l.drawIntervals(s, shift, 0.8*pen.radius())
	for _, p := range s.Points {
		at := point{l.across(p.X) + shift, l.up(p.Y)}
		l.add("dot", p.Tip, pen.marker(at))
		if p.Ringed {
			l.add("ring", "", ring(at, pen))
		}
	}
}

// drawIntervals makes one shape of them all, since a page lays out each shape by itself.
func (l *layout) drawIntervals(s *Series, shift, serif float64) {
	bars := shape{stroke: s.Colour, width: 1}
	for _, p := range s.Points {
		if !p.hasInterval() {
			continue
		}
		x := l.across(p.X) + shift
		low := l.up(p.Low)
		high := l.up(p.High)
		bars.paths = append(bars.paths,
			[]point{{x, low}, {x, high}},
			[]point{{x - serif, low}, {x + serif, low}},
			[]point{{x - serif, high}, {x + serif, high}})
	}
	if bars.paths != nil {
		l.add("intervals", "", bars)
	}
}

func ring(centre point, around Pen) shape {
	return shape{centre: centre, radius: around.radius() + 3.5, stroke: Ink, width: 1.1}
}

func (l *layout) drawLevels(s *Series) {
	var paths [][]point
	for i, p := range s.Points {
		from := point{l.across(p.X), l.up(p.Y)}
		to := point{l.across(p.End), from.y}
		if i == 0 || s.Points[i-1].End != p.X {
			paths = append(paths, []point{from, {max(to.x, from.x+0.5), to.y}})
			continue
		}
		path := &paths[len(paths)-1]
		if last := &(*path)[len(*path)-1]; last.y == to.y {
			*last = to
		} else {
			*path = append(*path, from, to)
		}
	}
	l.add("line", "", shape{paths: paths, stroke: s.Colour, width: lineWidth, dash: s.dash()})
}

// extent is at least a hair wide.
func (l *layout) extent(p *Point) (left, right float64) {
	left = l.across(p.X)
	return left, max(l.across(p.End), left+0.5)
}

func (l *layout) drawTints(s *Series) {
	for _, p := range s.Points {
		left, right := l.extent(&p)
		l.add("tint", p.Tip, filled(box{left, l.up(p.Y), right, l.area.bottom - 0.5}, s.Colour.tint()))
	}
}

// drawBars gives an empty bar a stub, so that it can be seen and pointed at.
func (l *layout) drawBars(s *Series) {
	const widest, stub = 28, 1.5
	half := min(widest, 0.8*(l.area.right-l.area.left)/float64(max(1, len(l.X.Places)))) / 2
	for _, p := range s.Points {
		x := l.across(p.X)
		top := min(l.up(p.Y), l.area.bottom-stub)
		l.add("column", p.Tip, filled(box{x - half, top, x + half, l.area.bottom}, s.Colour))
	}
}

// drawSpans makes one shape of the spans in a row that have the same tip, since a timeline has thousands.
func (l *layout) drawSpans(s *Series) {
	const height = rowHeight - 4
	for i, p := range s.Points {
		left, right := l.extent(&p)
		bottom := l.up(p.Y) + height/2
		span := box{left, bottom - height, right, bottom}
		if p.hasInterval() {
			span.top = bottom - height*max(0, min(1, p.High))
			span.bottom = bottom - height*max(0, min(1, p.Low))
		} else if right-left > 3 {
			span.right -= 0.7 // parts it from the next
		}
		if i > 0 && p.Tip == s.Points[i-1].Tip && p.Y == s.Points[i-1].Y {
			last := &l.shapes[len(l.shapes)-1]
			last.paths = append(last.paths, span.corners())
		} else {
			l.add("span", p.Tip, filled(span, s.Colour))
		}
		text := label{
			text: printable(p.Label), at: point{(left + right) / 2, bottom - 5}, size: smallSize - 1,
			colour: s.Colour.contrast(), anchor: atMiddle, part: "span-label",
		}
		if text.width()+4 < right-left {
			l.write(text)
		}
	}
}

// drawDotLabels writes each label to the right of its dot, or to the left, or failing that half a line up. It never
// covers another dot or label, which would make it look like theirs. With no room at all, it is left out.
func (l *layout) drawDotLabels() {
	const reach, gap, mostLabels = 5, 10, 200
	var taken []box
	var labels []label
	for _, s := range l.Series {
		if s.Style != Dots && s.Style != Joined {
			continue
		}
		for _, p := range s.Points {
			at := point{l.across(p.X), l.up(p.Y)}
			taken = append(taken, box{at.x - reach, at.y - reach, at.x + reach, at.y + reach})
			if p.Label != "" && len(labels) < mostLabels {
				text := label{text: p.Label, at: at, size: smallSize - 1, colour: Slate, part: "dot-label"}
				labels = append(labels, text.within(longestTick))
			}
		}
	}
	slices.SortStableFunc(labels, func(a, b label) int { return cmp.Compare(b.at.y, a.at.y) })
	for _, text := range labels {
		width := text.width()
		for _, offset := range []point{{gap, 0}, {-gap - width, 0}, {gap, -reach}, {-gap - width, -reach}} {
			left := text.at.x + offset.x
			middle := text.at.y + offset.y
			place := box{left, middle - reach - 1, left + width, middle + reach + 1}
			if place.left >= l.area.left && place.right <= l.width && !slices.ContainsFunc(taken, place.overlaps) {
				taken = append(taken, place)
				text.at = point{left, middle + 4}
				l.write(text)
				break
			}
		}
	}
}
