package plot

// A drawing is a plot that has been laid out. Its unit is a 120th of an inch, and y grows downwards.
type drawing struct {
	width, height float64
	shapes        []shape
	labels        []label // on top of all shapes
}

const unitsPerInch = 120

type point struct{ x, y float64 }

// shape is a circle if it has a radius, and otherwise paths, which are closed if they are filled.
type shape struct {
	paths  [][]point
	centre point
	radius float64

	fill, stroke Colour
	width        float64
	dash         []float64

	part string // its class in SVG
	tip  string
}

// label is a line of text. Its point is on the baseline.
type label struct {
	text      string
	at        point
	size      float64
	anchor    anchor
	colour    Colour
	isBold    bool
	isUpright bool // it runs from the bottom up
	part      string
}

// anchor is how much of a label's width comes before its point.
type anchor float64

const (
	atStart  anchor = 0
	atMiddle anchor = 0.5
	atEnd    anchor = 1
)

// box has its sides.
type box struct{ left, top, right, bottom float64 }

func (b box) corners() []point {
	return []point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}
}

func (b box) overlaps(other box) bool {
	return b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom
}

func filled(b box, colour Colour) shape { return shape{paths: [][]point{b.corners()}, fill: colour} }

func stroked(colour Colour, width float64, points ...point) shape {
	return shape{paths: [][]point{points}, stroke: colour, width: width}
}

func (s shape) dashed(dash []float64) shape {
	s.dash = dash
	return s
}

func (d *drawing) add(part, tip string, s shape) {
	s.part = part
	s.tip = tip
	d.shapes = append(d.shapes, s)
}

func (d *drawing) write(l label) {
	if l.text != "" {
		d.labels = append(d.labels, l)
	}
}

// start is where the baseline of a label begins.
func (l *label) start() point {
	before := float64(l.anchor) * l.width()
	if l.isUpright {
		return point{l.at.x, l.at.y + before}
	}
	return point{l.at.x - before, l.at.y}
}
