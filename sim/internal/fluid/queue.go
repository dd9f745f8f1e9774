package fluid

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

type queueID uint32

// queue is one lane of a port, or of a pool of ports. Its rates change only when a source ticks, so its level is a
// straight line between those instants, and is worked out when it is read.
type queue struct {
	inflow, service Rate
	level           Volume
	at              units.Time // of level, marked and the tally
	marked          float64    // the chance of a mark, summed over the picoseconds so far
	red             red
	// pace is how fast its level follows its rates: less than one if it has inertia. Its flows' steps may be up to slowest.
	pace     float64
	slowest  units.Time
	newestAt units.Time // when the youngest of its flows began

	bursts
	surge       Volume
	surgeChance float64
	// The flows thin themselves only when they tick, so what they have kept here may be less than the level. They have
	// passed the rest on too soon, and the wait for it shows in the next queue too.
	outflow Rate
	kept    Volume
	// tolerance is how far the level may move before the flows must look at it again.
	tolerance Volume

	// What the flows have in the next switch that came from here, and how fast that leaves it.
	held     Volume
	onward   Rate
	nextPace float64 // that of the queues in which it is held
	// limit is the most that the next switch's pauses, or its credits, let through.
	limit    Rate
	capacity Rate
	step     units.Time // of the source that last changed held

	// longestStep is that of any user since they were last woken.
	longestStep units.Time

	maySurge      bool // into marks
	isShared      bool // with other lanes of its ports
	hasSleepers   bool // among its users
	isRationed    bool // it carries Ultra Ethernet
	isSprayedOver bool // by that, being between switches

	*queueDetail
}

// queueDetail is what a queue needs only while it is congested, or when it is built or read.
type queueDetail struct {
	ports  []graph.PortID
	lane   record.LaneID
	atHost bool      // its data waits in the flows, so it has no level
	lanes  []queueID // all those of its ports, if there are several
	claim  claim     // to its ports, among those lanes
	frame  Volume

	ingress  allowance // in the next switch
	overflow allowance // in its own switch, beyond which it drops
	ration   *ration
	mayQueue bool

	users []sourceID

	tally tally
}

// red is the marking curve.
type red struct {
	kmin, kmax Volume
	slope      float64
}

// chance is that of a mark at some level.
func (r *red) chance(level Volume) float64 {
	switch {
	case level <= r.kmin:
		return 0
	case level > r.kmax:
		return 1
	}
	return float64((level - r.kmin).Times(r.slope))
}

// area is the integral of chance up to a level.
func (r *red) area(level Volume) Volume {
	if level <= r.kmin {
		return 0
	}
	ramp := Least(level, r.kmax) - r.kmin
	return ramp.Times(float64(ramp)*r.slope/2) + Most(0, level-r.kmax)
}

// isHot reports whether a queue that has some level delays or thins what passes it.
func (q *queue) isHot(level Volume) bool { return level > 0 || q.inflow > q.service }

// negligible is the level that counts as none. Rounding leaves such crumbs where a link is exactly full.
const negligible Volume = 1

func (q *queue) levelAt(now units.Time) Volume {
	level := q.level + (q.inflow - q.service).Over(now-q.at).Times(q.pace)
	if level < negligible {
		return 0
	}
	return level
}

func (q *queue) keptAt(now units.Time) Volume {
	return Most(0, q.kept+(q.inflow-q.outflow).Over(now-q.at).Times(q.pace))
}

// unthinnedAt is the part of its wait that shows in the next queue too.
func (q *queue) unthinnedAt(now units.Time) units.Time {
	return Most(0, q.levelAt(now)-q.keptAt(now)).At(q.service)
}

// markedAt may be asked about the future, which it takes to be like the present.
func (q *queue) markedAt(now units.Time) float64 {
	growth := (q.inflow - q.service).Times(q.pace)
	rise := growth.Over(now - q.at)
	level := q.level + rise
	marked := q.marked + float64(q.surgeChance*float64(now-q.at))
	switch {
	case level <= q.red.kmin && q.level <= q.red.kmin:
		return marked
	case -negligible < rise && rise < negligible:
		return marked + float64(q.red.chance(level)*float64(now-q.at))
	}
	return marked + float64(q.red.area(level)-q.red.area(q.level))/float64(growth)
}

// advance brings a queue up to date, before its rates change.
func (q *queue) advance(now units.Time) {
	if q.isHot(q.level) || q.limit < q.capacity || q.surgeChance > 0 {
		q.tally = q.tallyAt(now)
		q.marked = q.markedAt(now)
		q.level = q.levelAt(now)
		q.kept = Least(q.level, q.keptAt(now))
	}
	q.at = now
}

// horizon is how long the flows of a queue may go without looking at it.
func (q *queue) horizon(level Volume) units.Time {
	growth := q.inflow - q.service
	if growth < 0 && level < q.tolerance {
		return Forever
	}
	return q.tolerance.At(Most(growth, -growth).Times(q.pace))
}
