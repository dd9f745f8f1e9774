package plot

import (
	"math"
	"slices"
)

// The rasteriser only fills, so these turn circles and lines into polygons.

func circle(centre point, radius float64) []point {
	corners := make([]point, 8+int(6*radius))
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(corners)))
		corners[i] = point{centre.x + radius*cos, centre.y + radius*sin}
	}
	return corners
}

// insides are the polygons that a shape's fill covers.
func (s *shape) insides() [][]point {
	if s.radius > 0 {
		return [][]point{circle(s.centre, s.radius)}
	}
	return s.paths
}

// edges are the polygons that a shape's stroke covers.
func (s *shape) edges() (polygons [][]point) {
	for _, path := range s.insides() {
		if len(path) > 0 && (s.radius > 0 || s.fill != "") {
			path = append(slices.Clip(path), path[0])
		}
		for _, dash := range dashesOf(path, s.dash) {
			polygons = append(polygons, thicken(dash, s.width/2)...)
		}
	}
	return polygons
}

// dashesOf cuts a path by lengths that are drawn and left out in turn.
func dashesOf(path []point, lengths []float64) (dashes [][]point) {
	if len(lengths) == 0 || len(path) == 0 {
		return [][]point{path}
	}
	turn := 0
	left := lengths[0]
	piece := []point{path[0]}
	for _, to := range path[1:] {
		from := piece[len(piece)-1]
		for distance(from, to) > left {
			share := left / distance(from, to)
			from = point{from.x + share*(to.x-from.x), from.y + share*(to.y-from.y)}
			if turn%2 == 0 {
				dashes = append(dashes, append(piece, from))
			}
			piece = []point{from}
			turn++
			left = lengths[turn%len(lengths)]
		}
		left -= distance(from, to)
		piece = append(piece, to)
	}
	if turn%2 == 0 {
		dashes = append(dashes, piece)
	}
	return dashes
}

func distance(a, b point) float64 { return math.Hypot(b.x-a.x, b.y-a.y) }

// thicken gives a band for each segment and a disc for each joint. All run clockwise, so that overlaps add up.
func thicken(path []point, half float64) (polygons [][]point) {
	for i := 1; i < len(path); i++ {
		from := path[i-1]
		to := path[i]
		if i > 1 {
			polygons = append(polygons, circle(from, half))
		}
		if length := distance(from, to); length > 0 {
			dx := half * (to.y - from.y) / length
			dy := half * (from.x - to.x) / length
			polygons = append(polygons, []point{
				{from.x + dx, from.y + dy}, {to.x + dx, to.y + dy}, {to.x - dx, to.y - dy}, {from.x - dx, from.y - dy},
			})
		}
	}
	return polygons
}
