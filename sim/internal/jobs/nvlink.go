package jobs

import (
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/units"
)

// nvlink is a GPU's link to the switch of its server. A chunk holds the sender's link and then the
// receiver's for its whole length, cutting through if that is free.
type nvlink struct {
	sendingUntil, receivingUntil units.Time
	server                       int
}

// cross begins a chunk's way to another GPU of the server. It cannot be used before it has been copied.
func (r *Runner) cross(out *outbound, size units.Bytes, copied, now units.Time) {
	own := &r.nvlinks[out.gpu]
	switch {
	case out.hop == collective.FromSwitch:
		r.enterGPU(out, size, copied, now)
		return
	case out.hop == collective.InSwitch, out.hop == collective.Whole && out.far == out.gpu:
		r.planFor(out, crossed, 0, now)
		return
	}
	start := max(now, own.sendingUntil)
	own.sendingUntil = min(start+r.onNVLink(out, size), forever)
	start = out.firstTurn(start, now)
	if out.isJoinedWithinServer() {
		copied = max(copied, own.sendingUntil)
	}
	switch {
	case out.hop == collective.ToSwitch:
		r.planFor(out, crossed, size, own.sendingUntil)
	case start == now:
		r.enterGPU(out, size, copied, now)
	case copied <= start && r.goesByCourier(size, start-now):
		r.UnderWay++
		r.courier.SendReached(own.server, start, uint32(out.id), size)
	default:
		r.plan(out.rank.server, task{at: start, kind: reached, subject: uint32(out.id), value: int64(size), copied: copied})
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

// nvlinkTime is that of the last chunk, since nearly all have one size.
type nvlinkTime struct {
	size  units.Bytes
	costs *collective.Op
	span  units.Time
}

func (r *Runner) onNVLink(out *outbound, size units.Bytes) units.Time {
	if r.lastChunk.size != size || r.lastChunk.costs != out.costs {
		r.timeChunk(out.costs, size)
	}
	return r.lastChunk.span
}

func (r *Runner) timeChunk(costs *collective.Op, size units.Bytes) {
	rate := r.model.Graph.Servers.Rate
	if costs != nil {
		rate = costs.Local.NVLinkRate(rate)
	}
	r.lastChunk = nvlinkTime{size, costs, rate.TimeFor(size)}
}

func (r *Runner) enterGPU(out *outbound, size units.Bytes, copied, now units.Time) {
	far := &r.nvlinks[out.far]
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
	at := max(there, copied) + delay
	if r.goesByCourier(size, at-now) {
		r.UnderWay++
		r.courier.SendCrossed(far.server, at, uint32(out.id), size)
	} else {
		r.planFor(out, crossed, size, at)
	}
}

// CourierReach is how far ahead chunks are given to a Courier. Those that must wait longer are few, or come by the
// thousand and are better sorted at once.
func CourierReach(m *model.Model) units.Time { return 2 * m.Graph.Servers.Delay }

// goesByCourier leaves out an empty chunk, which may come at the same instant as the one before it and must stay behind.
func (r *Runner) goesByCourier(size units.Bytes, wait units.Time) bool {
	return size > 0 && wait > 0 && wait <= r.courierReach
}

// OnReached takes a chunk from a Courier.
func (r *Runner) OnReached(now units.Time, connection uint32, size units.Bytes) {
	r.UnderWay--
	r.enterGPU(&r.outbound[connection], size, now, now)
}

// OnCrossed takes a chunk from a Courier.
func (r *Runner) OnCrossed(now units.Time, connection uint32, size units.Bytes) {
	r.UnderWay--
	r.onCrossed(&r.outbound[connection], size, now)
}

func (r *Runner) onCrossed(out *outbound, size units.Bytes, now units.Time) {
	out.overNVLink += size
	r.NVLinkBytes += size
	if out.count > 0 {
		r.post(out, size, now)
		return
	}
	r.arrive(out.id, now)
	r.acknowledge(out, now)
}
