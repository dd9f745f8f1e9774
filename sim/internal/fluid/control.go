package fluid

import (
	"math"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// control is a flow's congestion controller, and the receiver that sends it CNPs. A bundle has one, for a typical
// queue pair.
type control struct {
	allowed Rate
	window  Volume // zero for none
	// recent is the highest rate that it allowed lately. A rate far below that is about to jump back.
	recent     Rate
	heedsMarks bool
	wasCut     bool
	owesCNP    bool

	controller cc.Controller
	clock      units.Time // how far the controller has been told
	suspended  units.Time // which it has not been told of
	// marksToGo is the expected marks until the next real one, which makes them a Poisson process.
	marksToGo            float64
	nextCNP, cnpInterval units.Time
	random               random.Stream
	// onTheirWay is when the CNPs that have been sent will arrive, of which the first so many have.
	onTheirWay []units.Time
	arrived    int
	// feedback is from a packet's being marked until its CNP arrives, and the way from the sender to that queue.
	feedback units.Time
}

func (n *Network) beginControl(f *flow, s *source, now units.Time) {
	m := n.model
	c := &f.control
	c.controller = m.NewController(f.id, s.lineRate)
	c.heedsMarks = m.ControlOf(f.id).CNPs
	c.cnpInterval = m.CNPInterval(f.id)
	c.clock = now
	c.random = random.New(n.markingSeed, random.FluidMarking, uint32(f.id))
	c.drawMark()
	f.obey(c.controller.Sent(now, 0))
	c.recent = c.allowed
}

// Suspend keeps a span from a flow's controller, which would take it for idleness and raise the rate.
func (n *Network) Suspend(id traffic.FlowID, from, until units.Time) {
	c := &n.flow(id).control
	if span := until - max(from, c.clock); span > 0 && c.controller != nil {
		c.clock += span
		c.suspended += span
	}
}

func (c *control) drawMark() { c.marksToGo = -math.Log(1 - c.random.Float()) }

func (f *flow) obey(limits cc.Limits) {
	c := &f.control
	c.allowed = Unlimited
	if limits.Rate > 0 {
		c.allowed = RateOf(limits.Rate).Times(f.framing.inflation)
	}
	c.window = 0
	if limits.Window > 0 {
		c.window = f.framing.volume(limits.Window)
	}
}

// recovery is about how long DCQCN takes to return toward the rate that it had before a deep cut.
const recovery = units.Millisecond

// isRecovering reports whether the controller may soon raise the rate by much.
func (c *control) isRecovering() bool { return c.allowed < c.recent.Times(0.85) }

// react takes the controller as far as a time, which lies in the middle of the coming step. A rate that followed only
// from the marks so far would be half a step late, and that would make the queues swing.
func (w *worker) react(f *flow, until, step units.Time) {
	c := &f.control
	if until <= c.clock {
		return
	}
	var exposure Volume
	for i := 1; i < len(f.hops); i++ {
		h := &f.hops[i]
		marked := w.queues[h.queue].markedAt(until)
		exposure += Volume(float64(h.out) * (marked - h.marked))
		h.marked = marked
	}
	if exposure == 0 && !c.wasCut {
		c.clock = until
		return
	}
	elapsed := until - c.clock
	marks := float64(exposure/f.framing.frame()) / f.weight
	if marks < 0 { // the last look ahead expected too many
		c.marksToGo -= marks
		marks = 0
	}
	// Marks from before the last steps would have woken the source.
	w.sendCNPs(f, marks, max(c.clock, until-3*step), until)
	f.takeCNPs(until)
	f.report(until)
	f.obey(c.controller.Sent(until-c.suspended, 0))
	faded := c.recent.Times(float64(recovery) / float64(recovery+elapsed))
	c.recent = Most(c.allowed, faded)
}

// sendCNPs spreads some expected marks over a span, and answers them as a receiver does: at once if its last CNP is old
// enough, and else at the end of its interval.
func (w *worker) sendCNPs(f *flow, marks float64, from, until units.Time) {
	c := &f.control
	intensity := marks / float64(until-from)
	for at := from; ; {
		if c.owesCNP {
			if c.nextCNP > until {
				return
			}
			at = max(at, c.nextCNP)
			w.notify(f, at)
		}
		left := float64(intensity * float64(until-at))
		if left <= c.marksToGo {
			c.marksToGo -= left
			return
		}
		at += units.Time(c.marksToGo / intensity)
		c.drawMark()
		c.owesCNP = true
	}
}

func (w *worker) notify(f *flow, at units.Time) {
	c := &f.control
	c.onTheirWay = append(c.onTheirWay, at+c.feedback)
	c.nextCNP = at + c.cnpInterval
	c.owesCNP = false
	c.wasCut = true
	w.cnps += int64(f.weight)
}

// takeCNPs gives the controller those that arrive by some time.
func (f *flow) takeCNPs(until units.Time) {
	c := &f.control
	for ; c.arrived < len(c.onTheirWay) && c.onTheirWay[c.arrived] <= until; c.arrived++ {
		f.report(max(c.clock, c.onTheirWay[c.arrived]))
		c.controller.Notified(c.clock - c.suspended)
	}
	if 2*c.arrived > len(c.onTheirWay) {
		c.onTheirWay = c.onTheirWay[:copy(c.onTheirWay, c.onTheirWay[c.arrived:])]
		c.arrived = 0
	}
}

// report tells the controller what the flow has sent.
func (f *flow) report(until units.Time) {
	c := &f.control
	size := units.Bytes(float64(f.rate.Over(until-c.clock)) / f.weight)
	c.clock = until
	if size > 0 {
		c.controller.Sent(until-c.suspended, size)
	}
}
