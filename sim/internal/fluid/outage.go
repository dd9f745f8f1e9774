package fluid

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/units"
)

// outage is a time in which a flow's data is lost, or its ACKs are. Once the path is mended, the next packet shows the
// gap, or gets an ACK for all. A flow that has no next packet, because its window is full or all is sent, has to wait
// for its timeout.
type outage struct {
	lostShare float64 // of the data; zero if only the ACKs are lost
	began     units.Time
	since, at units.Time // the first is when it had something to lose
	// unacknowledged is what it has sent since, or would have, and sending how fast that grows.
	unacknowledged Volume
	sending        Rate
	isMended       bool
	resumesAt      units.Time // once it is
}

// isPartial says that the flow is spread, and loses only some packets. Its receiver goes on asking for those, so it
// times out only if its very last packet is lost, or one is lost again and again. A fluid cannot tell that.
func (o *outage) isPartial() bool { return 0 < o.lostShare && o.lostShare < 1 }

func (o *outage) advance(now units.Time) {
	o.unacknowledged += o.sending.Over(now - o.at)
	o.at = now
}

// window is the most that a flow may have unacknowledged, as far as the fabric knows.
func (f *flow) window() Volume {
	least := Volume(math.MaxFloat32)
	for _, window := range [...]Volume{f.feed.window, f.control.window} {
		if window > 0 {
			least = Least(least, window.Times(f.weight))
		}
	}
	return least
}

func (n *Network) timeoutOf(f *flow) units.Time {
	return cmp.Or(n.model.RetransmitTimeout(f.id), Forever)
}

// A failure is left to chance if the odds that no flow times out lie between these.
const (
	unlikely = 0.1
	likely   = 0.9
)

// followOutages begins and ends those of the flows whose paths have changed.
func (n *Network) followOutages() {
	noTimeout := 1.0
	hasCloseCall := false
	var atRisk *flow
	for i := range n.flows {
		f := &n.flows[i]
		isCut := f.path.lost > 0 || f.path.isBackCut
		isOut := f.outage != nil && !f.outage.isMended
		switch {
		case isCut && f.outage == nil:
			f.outage = &outage{lostShare: float64(f.path.lost), began: n.now, at: n.now}
		case isCut:
			f.outage.lostShare = Most(f.outage.lostShare, float64(f.path.lost))
			f.outage.isMended = false
		case isOut:
			f.outage.advance(n.now)
			isClose := n.isCloseCall(f)
			chance := n.chanceOfTimeout(f)
			n.mend(f, chance)
			if isClose || chance > 0 {
				atRisk = f
			}
			if isClose {
				hasCloseCall = true
			} else {
				noTimeout *= 1 - chance
			}
		}
	}
	n.faults.hasTimedOut = noTimeout <= unlikely
	if !n.faults.hasTimedOut && (noTimeout < likely || hasCloseCall) {
		n.noteTrouble(Recovery, n.queues[atRisk.path.legs[0].queue].ports[0])
	}
}

// mend ends a flow's outage, now or at its timeout.
func (n *Network) mend(f *flow, chance float64) {
	o := f.outage
	o.isMended = true
	if chance < 0.5 {
		f.outage = nil
		return
	}
	timeout := n.timeoutOf(f)
	timeouts := (n.now-o.since)/timeout + 1
	o.resumesAt = min(Forever, o.since+timeouts*timeout)
	n.counts.timeouts += int64(timeouts)
	n.faults.stall = stall{began: o.began, ends: o.resumesAt, port: n.FirstPort(f.id)}
	if int(timeouts) > *n.model.Profile(n.model.Traffic.Requester(f.id)).NIC.Retries {
		n.noteTrouble(GivingUp, n.queues[f.path.legs[0].queue].ports[0])
	}
}

// closeCall is the share of a run so far by which its times may be off.
const closeCall = 0.03

// stall is the last outage that ended in a timeout.
type stall struct {
	began, ends units.Time
	port        graph.PortID
}

func (n *Network) marginAt(at units.Time) units.Time {
	return units.Time(closeCall * float64(at-n.begin))
}

// NoteCollective takes the span of one that is over. If a timeout held it up, and it had only just begun or was nearly
// done, then a small error in time decides whether the failure hits it.
func (n *Network) NoteCollective(began, ended units.Time) {
	s := n.faults.stall
	if ended < s.ends || began >= s.ends {
		return
	}
	margin := n.marginAt(s.began)
	if s.ends-s.began >= 4*margin && (ended-s.ends < margin || s.began-began < margin) {
		n.noteTrouble(Recovery, s.port)
	}
}

// isCloseCall reports whether a small error in time decides if a failure hits a flow, at a cost far above that error.
func (n *Network) isCloseCall(f *flow) bool {
	if o := f.outage; o.isPartial() && o.unacknowledged.Times(o.lostShare) > f.framing.frame() {
		return true
	}
	margin := n.marginAt(n.now)
	if n.timeoutOf(f) < 4*margin {
		return false
	}
	if len(f.messages) == 0 {
		f.riskyUntil = n.now + margin
		return f.sent > 0 && f.outage.began-f.clearsAt < margin
	}
	if len(n.model.Traffic.Jobs) == 0 { // whether its last packet was lost turns on the queues before the link
		ofRest := f.outage.unacknowledged / Most(1, f.posted-f.sent)
		return ofRest > 0.5 && ofRest < 4
	}
	left := (f.posted - f.sent).At(f.outage.sending)
	return f.feed.window > 0 && (left < margin || n.now-f.sendingSince < margin)
}

func (n *Network) chanceOfTimeout(f *flow) float64 {
	o := f.outage
	room := f.window()
	if o.lostShare > 0 {
		room = Least(room, f.posted-f.sent)
	}
	if o.unacknowledged == 0 || len(f.messages) == 0 || o.isPartial() {
		return 0
	}
	// The rate is not known so well that a narrow miss could be trusted.
	return Least(1, Most(0, 2*float64(o.unacknowledged/room)-1.5))
}

// onPostInOutage lets a new chunk show the gap, if the path is mended and the receiver has not reported that already.
func (n *Network) onPostInOutage(f *flow, now units.Time) {
	if o := f.outage; o.isMended && o.lostShare >= 1 && f.feed.window == 0 {
		f.outage = nil
		n.ticker.Hasten(uint32(f.source), now, now)
	}
}

func (w *worker) limitByOutage(s *source, f *flow) {
	o := f.outage
	if o.isMended && w.now >= o.resumesAt {
		f.outage = nil
		return
	}
	o.advance(w.now)
	if o.unacknowledged == 0 {
		o.since = w.now
	}
	o.sending = Least(Least(f.ability, f.supply), f.burst.Times(f.weight/f.feed.turns))
	left := f.window() - o.unacknowledged
	switch {
	case o.isMended:
		s.next = min(s.next, o.resumesAt)
	case o.lostShare == 0 && left > negligible: // its data still arrives
		s.next = min(s.next, w.now+left.At(o.sending)+1)
		return
	}
	f.ability = 0
}

// HasCutFlows reports whether some flow has data and no path.
func (n *Network) HasCutFlows() bool {
	for i := range n.flows {
		if f := &n.flows[i]; f.outage != nil && (len(f.messages) > 0 || f.transits != nil) {
			return true
		}
	}
	return false
}

// isCutOff reports whether a flow can do nothing until the links change.
func (f *flow) isCutOff() bool {
	o := f.outage
	return o != nil && f.rate == 0 && (!o.isMended || o.resumesAt >= Forever)
}

// IsStuck reports whether nothing is moving, and neither a timeout nor a change of the links is still to come.
func (n *Network) IsStuck() bool {
	mayMove := func(f *flow) bool {
		isWaiting := f.outage != nil && f.outage.isMended && f.outage.resumesAt < Forever
		return f.rate > 0 || isWaiting || f.outage == nil && (f.transits != nil || len(f.messages) > 0 && f.supply > 0)
	}
	return n.faults.next() == units.Never && !slices.ContainsFunc(n.sources, func(s source) bool {
		return slices.ContainsFunc(s.active, mayMove)
	})
}
