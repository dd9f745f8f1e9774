package switching

import (
	"math"
	"math/bits"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/units"
)

// cells counts buffer memory.
type cells int64

// ratio is a fixed-point number of up to 1024 with 20 bits of fraction, kept at the top of its word
// so that one multiplication applies it to any buffer without overflow.
type ratio uint64

const (
	ratioBits  = 20
	ratioShift = 33
)

func newRatio(r units.Ratio) ratio { return ratio(math.Round(float64(r)*(1<<ratioBits))) << ratioShift }

// of rounds down. The count must not be negative.
func (r ratio) of(count cells) cells {
	high, _ := bits.Mul64(uint64(r), uint64(count)<<(64-ratioBits-ratioShift))
	return cells(high)
}

// limits are the thresholds of a lane. Ports with the same settings share them.
type limits struct {
	alpha  ratio // zero if the threshold is static
	static cells
	// A packet may skip the buffer if the lane would hold less than this plus its dynamic threshold.
	bypassBelow cells
	// It may then also be booked on a port that is free within this time.
	bookAhead units.Time
	reserve   cells
	headroom  cells
	forgiven  cells // beyond the headroom, for what booking ahead lets through after a pause
	xon       cells // below the threshold
	lossless  bool  // packets are charged to their ingress port
	pauses    bool  // and this port is within the lossless scope
	bounded   bool  // the egress queue has a limit: it is lossy, or has mostQueued

	mostQueued units.Bytes // in a lossless lane; zero for no limit
	uetRoom    units.Bytes // in a lossy lane of UET, the most that may wait; zero in any other
	kmin, kmax units.Bytes
	slope      float64 // probability for each byte above kmin
	whenFull   overflowPolicy
}

type limitsKey struct {
	profile          int
	link             fabric.LinkKind
	priority         int
	slowest          bool // no port of the switch is slower
	lossless, pauses bool
	isLastHop        bool // of UET
}

type keyedLimits struct {
	key    limitsKey
	limits *limits
}

func newLimits(m *model.Model, port *graph.Port, key limitsKey, bookAhead units.Time) *limits {
	if m.Subnet != nil {
		return &limits{lossless: true, kmin: m.Subnet.MarkingThreshold()}
	}
	profile := &m.Profiles[key.profile]
	priority := key.priority
	buffer := &profile.Switch.Buffer
	inCells := func(size units.Bytes) cells { return cells((size + buffer.Cell - 1) / buffer.Cell) }
	l := &limits{lossless: key.lossless, pauses: key.pauses, kmin: math.MaxInt64, whenFull: tailDrop{}}
	if l.lossless {
		l.mostQueued = *buffer.EgressLimit
	}
	l.bounded = !l.lossless || l.mostQueued != 0
	own := m.BufferLimits(port, priority)
	l.reserve = inCells(own.Reserve)
	if l.pauses {
		l.headroom = inCells(model.For(buffer.Headroom, port))
		l.xon = inCells(*buffer.XONOffset)
		l.forgiven = inCells(m.BookingSlack(port, bookAhead))
	}
	l.static = inCells(own.Static)
	if own.Static == 0 {
		l.alpha = newRatio(own.Alpha)
	}
	l.bypassBelow = l.static + l.reserve
	if m.Scenario.Model.Release == "end" {
		// A packet that is not charged while it leaves must not be able to cause a pause. If it
		// leaves at least as fast as it came, then three full frames cover it, the others like it,
		// and all that arrives meanwhile. A dynamic threshold gives no such assurance.
		frames := 3 * (m.LargestFrame() + *m.Scenario.Model.Gap)
		l.bypassBelow -= inCells(frames) + cells(frames/m.SmallestFrame())
		if own.Static == 0 || !key.slowest {
			l.bypassBelow = math.MinInt64 / 2
		}
	}
	if ecn := profile.ECN(priority); *ecn.Enabled {
		l.kmin = model.For(ecn.Kmin, port)
		l.kmax = model.For(ecn.Kmax, port)
		l.slope = float64(model.For(ecn.Pmax, port)) / float64(max(1, l.kmax-l.kmin))
	}
	if l.pauses && !l.bounded && l.kmin >= port.Rate.BytesIn(bookAhead) {
		l.bookAhead = bookAhead
	}
	l.serveUET(m, port, priority)
	return l
}

// threshold is how much shared memory the lane may hold while so much is free.
func (l *limits) threshold(free cells) cells { return l.alpha.of(free) + l.static }
