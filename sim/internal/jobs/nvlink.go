package jobs

import (
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/units"
)

// nvlink is a GPU's link to the switch of its server. A chunk holds the sender's link and then the
// receiver's for its whole length, cutting through if that is free.
type nvlink struct {
	sendingUntil, receivingUntil units.Time
	sentOverNVLink               units.Bytes
}

// cross begins a chunk's way to another GPU of the server. It cannot be used before it has been copied.
func (r *Runner) cross(out *outbound, size units.Bytes, copied, now units.Time) {
	k := out.rank
	switch {
	case out.hop == collective.FromSwitch:
		r.enterGPU(out, size, copied, now)
		return
	case out.hop == collective.InSwitch, out.hop == collective.Whole && out.far == k:
		r.planFor(out, crossed, 0, now)
		return
	}
	start := max(now, k.sendingUntil)
	k.sendingUntil = min(start+r.onNVLink(out, size), forever)
	start = out.firstTurn(start, now)
	if out.isJoinedWithinServer() {
		copied = max(copied, k.sendingUntil)
	}
	switch {
	case out.hop == collective.ToSwitch:
		r.planFor(out, crossed, size, k.sendingUntil)
	case start == now:
		r.enterGPU(out, size, copied, now)
	default:
		r.plan(k.server, task{at: start, kind: reached, subject: uint32(out.id), value: int64(size), copied: copied})
	}
}

// isJoinedWithinServer reports whether a chunk stands for many, of which the last must have crossed both links.
func (out *outbound) isJoinedWithinServer() bool {
	return out.count == 0 && out.costs != nil && out.costs.Local.Joined > 0
}

// firstTurn is when a chunk begins to cross a link that is booked until some time. Joined chunks would really have
// taken turns with those before them, so their first waits only for its share of that.
func (out *outbound) firstTurn(booked, now units.Time) units.Time {
	if out.costs == nil || out.stage().Joined == 0 {
		return booked
	}
	return now + (booked-now)/units.Time(out.stage().Joined)
}

func (r *Runner) onNVLink(out *outbound, size units.Bytes) units.Time {
	rate := r.model.Graph.Servers.Rate
	if out.costs != nil {
		rate = out.costs.Local.NVLinkRate(rate)
	}
	return rate.TimeFor(size)
}

func (r *Runner) enterGPU(out *outbound, size units.Bytes, copied, now units.Time) {
	far := out.far
	head := max(now, far.receivingUntil)
	far.receivingUntil = min(head+r.onNVLink(out, size), forever)
	there := far.receivingUntil
	delay := r.model.Graph.Servers.Delay
	if out.costs != nil && out.hop != collective.Token {
		stage := out.stage()
		delay = max(delay, stage.Delay) // the library's latency includes the link's
		if stage.Streams && !out.isJoinedWithinServer() {
			there = out.firstTurn(head, now)
		}
	}
	r.planFor(out, crossed, size, max(there, copied)+delay)
}

func (r *Runner) onCrossed(out *outbound, size units.Bytes, now units.Time) {
	out.rank.sentOverNVLink += size
	r.NVLinkBytes += size
	if out.count > 0 {
		r.post(out, size, now)
		return
	}
	r.arrive(out.id, now)
	r.acknowledge(out, now)
}
