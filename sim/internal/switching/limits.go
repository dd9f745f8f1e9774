package switching

import (
	"math"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/units"
)

// cells counts buffer memory.
type cells int32

const alphaBits = 20

// limits are the thresholds of a lane. Ports with the same settings share them.
type limits struct {
	alpha  int64 // with alphaBits; zero if the threshold is static
	static int64
	// A packet may skip the buffer if the lane would hold less than this plus its dynamic threshold.
	easy     int64
	reserve  cells
	headroom cells
	xon      cells // below the threshold
	lossless bool  // packets are charged to their ingress port
	pauses   bool  // and this port is within the lossless scope
	bounded  bool  // the egress queue has a limit: it is lossy, or has mostQueued

	mostQueued units.Bytes
	kmin, kmax units.Bytes
	slope      float64 // probability for each byte above kmin
}

type limitsKey struct {
	profile          int
	link             fabric.LinkKind
	priority         int
	slowest          bool // no port of the switch is slower
	lossless, pauses bool
}

func newLimits(m *model.Model, port *graph.Port, key limitsKey) *limits {
	if m.Subnet != nil {
		return &limits{lossless: true, kmin: m.Subnet.MarkingThreshold()}
	}
	profile, priority := &m.Profiles[key.profile], key.priority
	buffer := &profile.Switch.Buffer
	inCells := func(size units.Bytes) cells { return cells(min((size+buffer.Cell-1)/buffer.Cell, math.MaxInt32)) }
	l := &limits{lossless: key.lossless, pauses: key.pauses, kmin: math.MaxInt64, mostQueued: *buffer.EgressLimit}
	l.bounded = !l.lossless || l.mostQueued != 0
	alpha, static := buffer.LossyAlpha, *buffer.LossyThreshold
	if l.pauses {
		alpha, static = model.For(buffer.Alpha, port), *buffer.Threshold
		l.reserve, l.headroom, l.xon = inCells(*buffer.Reserve), inCells(model.For(buffer.Headroom, port)), inCells(*buffer.XONOffset)
	}
	if own := profile.Switch.Priorities[priority]; own.Alpha != 0 || own.Threshold != 0 {
		alpha, static = own.Alpha, own.Threshold
	}
	if l.static = int64(inCells(static)); static == 0 {
		l.alpha = int64(math.Round(float64(alpha) * (1 << alphaBits)))
	}
	l.easy = l.static + int64(l.reserve)
	if m.Scenario.Model.Release == "end" {
		// A packet that is not charged while it leaves must not be able to cause a pause. If it
		// leaves at least as fast as it came, then three full frames cover it, the others like it,
		// and all that arrives meanwhile. A dynamic threshold gives no such assurance.
		frames := 3 * (m.LargestFrame() + *m.Scenario.Model.Gap)
		if l.easy -= int64(inCells(frames)) + int64(frames/m.SmallestFrame()); static == 0 || !key.slowest {
			l.easy = math.MinInt64 / 2
		}
	}
	if ecn := profile.ECN(priority); *ecn.Enabled {
		l.kmin, l.kmax = model.For(ecn.Kmin, port), model.For(ecn.Kmax, port)
		l.slope = float64(model.For(ecn.Pmax, port)) / float64(max(1, l.kmax-l.kmin))
	}
	return l
}

// threshold is how much shared memory the lane may hold while so much is free.
func (l *limits) threshold(free cells) int64 { return l.alpha*int64(free)>>alphaBits + l.static }
