package plot

import (
	"math"
	"slices"
)

// Axis says what values mean, and how they are spread.
type Axis struct {
	Label string `json:"label"`
	Unit  Unit   `json:"unit,omitempty"`
	Scale Scale  `json:"scale,omitempty"`
	// IsWhole says that the values have no fractions, so the ticks get none.
	IsWhole bool `json:"is_whole,omitempty"`
	// Span has values that the axis must reach, whatever the points are. A Clock reaches no further.
	Span []float64 `json:"span,omitempty"`
	// Places take the place of ticks. On the scale Rows, they are at 0, 1, 2 and so on.
	Places []Place `json:"places,omitempty"`
	// Rule is where a dotted line crosses the plot.
	Rule *float64 `json:"rule,omitempty"`
	// Lulls are stretches of a Clock, in order, that are each drawn as if they lasted for LullLength.
	Lulls      []Lull  `json:"lulls,omitempty"`
	LullLength float64 `json:"lull_length,omitempty"`
}

// Scale is how an axis spreads its values.
type Scale string

// The scales.
const (
	FromZero Scale = ""
	Fitted   Scale = "fitted" // need not reach zero
	Log      Scale = "log"
	Clock    Scale = "clock" // ends exactly where the values do
	Rows     Scale = "rows"  // from the top down
)

// Place is a value with a name.
type Place struct {
	At   float64 `json:"at"`
	Name string  `json:"name"`
}

// Lull is a stretch of time in which little happened.
type Lull struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// Named puts names at 0, 1, 2 and so on.
func Named(names ...string) []Place {
	places := make([]Place, len(names))
	for i, name := range names {
		places[i] = Place{float64(i), name}
	}
	return places
}

// ruler is an axis that has been fitted to some values.
type ruler struct {
	title     string
	ticks     []Place
	low, high float64
	warp      func(float64) float64 // to where equal steps are drawn equally long
}

// share is how far along the axis a value is, from 0 to 1.
func (r *ruler) share(value float64) float64 {
	share := (r.warp(value) - r.warp(r.low)) / (r.warp(r.high) - r.warp(r.low))
	if math.IsNaN(share) {
		return 0
	}
	return max(0, min(1, share))
}

// Shares are how far along the axis some values are, on a Clock with a Span.
func (a *Axis) Shares(values []float64) []float64 {
	r := a.fit(nil, 1)
	shares := make([]float64, len(values))
	for i, value := range values {
		shares[i] = r.share(value)
	}
	return shares
}

func identity(value float64) float64 { return value }

// withOwn adds the values that the axis itself names.
func (a *Axis) withOwn(values []float64) []float64 {
	values = slices.Concat(values, a.Span)
	for _, place := range a.Places {
		values = append(values, place.At)
	}
	if a.Rule != nil {
		values = append(values, *a.Rule)
	}
	return values
}

// fit divides an axis into about so many steps.
func (a *Axis) fit(values []float64, steps float64) ruler {
	if a.Scale == Clock && len(a.Span) > 0 {
		values = nil
	}
	values = a.withOwn(values)
	if a.Scale == Log {
		values = slices.DeleteFunc(values, func(value float64) bool { return value < smallest })
	}
	if len(values) == 0 {
		values = []float64{1}
	}
	least := slices.Min(values)
	most := slices.Max(values)
	switch {
	case a.Scale == Rows:
		return ruler{a.Label, a.Places, most + 0.5, least - 0.5, identity}
	case len(a.Places) > 0:
		return a.aroundPlaces(least, most)
	case a.Scale == Log:
		return a.logarithmic(least, most)
	case a.Scale == Clock:
		return a.clock(least, most, steps)
	case a.Scale == Fitted:
		return a.fitted(least, most, steps)
	}
	return a.linear(min(least, 0), max(most, 0), steps)
}

// aroundPlaces leaves half the mean gap free at each end.
func (a *Axis) aroundPlaces(least, most float64) ruler {
	gaps := float64(max(1, len(a.Places)-1))
	if a.Scale == Log {
		spare := math.Pow(max(most/least, 1.01), 0.5/gaps)
		return ruler{a.Label, a.Places, least / spare, most * spare, math.Log}
	}
	spare := (most - least) / gaps / 2
	if spare == 0 {
		spare = max(1, math.Abs(most))
	}
	return ruler{a.Label, a.Places, least - spare, most + spare, identity}
}

func (a *Axis) fitted(least, most, steps float64) ruler {
	spare := max(most-least, math.Abs(most)/100) / 10
	if least < 0 {
		return a.linear(least-spare, most+spare, steps+1)
	}
	return a.linear(max(0, least-spare), most+spare, steps+1)
}

// linear widens an axis to round values.
func (a *Axis) linear(least, most, steps float64) ruler {
	const rounding = 1e-6
	if most-least < smallest {
		_, size := a.Unit.multipleFor(0)
		most = least + size
	}
	step := roundStep((most - least) / steps)
	if a.IsWhole || a.Unit == Bytes {
		step = max(1, step)
	}
	r := ruler{low: step * math.Floor(least/step+rounding), high: step * math.Ceil(most/step-rounding), warp: identity}
	a.addEvenTicks(&r, step, max(-least, most))
	return r
}

// addEvenTicks gives the ticks plain numbers, and the title their unit.
func (a *Axis) addEvenTicks(r *ruler, step, largest float64) {
	name, size := a.Unit.multipleFor(largest)
	r.title = a.Label
	if name != "" {
		r.title += " (" + name + ")"
	}
	for _, at := range multiplesWithin(r.low, r.high, step) {
		text := plain(at/size, 10)
		if a.Unit == Change && at > 0 {
			text = "+" + text
		}
		r.ticks = append(r.ticks, Place{at, text})
	}
}

// multiplesWithin counts a multiple that is only just outside as within.
func multiplesWithin(low, high, step float64) (values []float64) {
	const slack, most = 0.02, 100
	first := math.Ceil(low/step - slack)
	for i := 0.0; i < most && first+i <= high/step+slack; i++ {
		values = append(values, (first+i)*step)
	}
	return values
}

func (a *Axis) logarithmic(least, most float64) ruler {
	factors := []float64{1, 1.2, 1.5, 2, 3, 5, 7}
	if most/least > 200 {
		factors = []float64{1}
	} else if most/least > 3 {
		factors = []float64{1, 2, 5}
	}
	r := ruler{title: a.Label, warp: math.Log}
	for power := math.Floor(math.Log10(least)) - 1; r.high < most || r.high == r.low; power++ {
		for _, factor := range factors {
			at := significant(factor*math.Pow(10, power), 2)
			if at <= least || r.low == 0 {
				r.low = at
				r.ticks = nil
			} else if r.high >= most && r.high > r.low {
				break
			}
			r.high = at
			r.ticks = append(r.ticks, Place{at, a.Unit.Text(at)})
		}
	}
	return r
}

func (a *Axis) clock(start, end, steps float64) ruler {
	r := ruler{title: a.Label, low: start, high: max(end, start+1), warp: a.withShortLulls}
	step := roundStep(max(1, r.warp(r.high)-r.warp(r.low)) / (steps + 1))
	if len(a.Lulls) == 0 {
		a.addEvenTicks(&r, step, end)
		return r
	}
	// Times on the two sides of a lull may be far apart, so each tick has its own unit.
	addBusyTicks := func(from, to float64) {
		for _, at := range multiplesWithin(from, to, step) {
			r.ticks = append(r.ticks, Place{at, Instant(at, step)})
		}
	}
	for _, lull := range a.Lulls {
		addBusyTicks(start, lull.Start)
		r.ticks = append(r.ticks, Place{lull.End, Instant(lull.End, lull.End-lull.Start)})
		start = lull.End
	}
	addBusyTicks(start, end)
	return r
}

func (a *Axis) withShortLulls(ns float64) float64 {
	drawn := ns
	for _, lull := range a.Lulls {
		if ns > lull.Start {
			passed := min(ns, lull.End) - lull.Start
			drawn += passed/(lull.End-lull.Start)*a.LullLength - passed
		}
	}
	return drawn
}
