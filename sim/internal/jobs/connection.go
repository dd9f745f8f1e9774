package jobs

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/units"
)

// outbound is the sending end of a connection. It counts chunks from the start of the job. The connections of a large
// job do not fit the cache, so what every chunk needs is copied in, and what its arrival needs is in the first line.
type outbound struct {
	cleared, sent, acknowledged int64 // the receiver is ready for; left the rank; arrived
	pairs
	overNVLink units.Bytes
	id         connectionID
	operation  int32 // of a schedule

	send // the present one; it has no blocks if there is none

	rank           *rank
	gpu, far       graph.GPU // its own, and the one that it crosses NVLink to
	copyingUntil   units.Time
	queued         int64 // in all sends so far
	posted, chunks int64 // given to the NIC; in all
	heldByWindow   int32 // chunks that waited for nothing but an ACK
	crossesNVLink  bool
	awaitsChannel  bool // a task will pump it when the copy ends
}

// inbound is the receiving end. It fills one cache line.
type inbound struct {
	expected, arrived, usable int64
	feed                      *outbound    // that waits for its chunks, if any does
	otherFeeds                *[]*outbound // nil until it has had two
	stream                    *stream      // nil in a schedule
	rank                      *rank
	pairs
}

// addFeed has a sender pumped whenever a chunk becomes usable.
func (in *inbound) addFeed(out *outbound) {
	switch {
	case in.feed == nil:
		in.feed = out
	case in.otherFeeds == nil:
		in.otherFeeds = &[]*outbound{out}
	default:
		*in.otherFeeds = append(*in.otherFeeds, out)
	}
}

func (in *inbound) forgetFeeds() {
	in.feed = nil
	if in.otherFeeds != nil {
		*in.otherFeeds = (*in.otherFeeds)[:0]
	}
}

// send is a collective.Send under way.
type send struct {
	stream      *stream // nil in a schedule
	window      int32
	hop         collective.Hop
	endsWithAck bool
	block, left units.Bytes
	blocks      int64
	chunk       units.Bytes
	costs       *collective.Op // nil under the ideal library
	need        need           // the first, if it has any
	rest        *restOfSend    // nil if there is none
}

// restOfSend is what few sends have.
type restOfSend struct {
	needs []need
	then  send // by the same connection; it has no blocks if there is none
}

// need is met when a connection has brought so many chunks, beyond the sender's own count if it is paced.
type need struct {
	in     *inbound
	chunks int64
	paced  bool
}

func (n *need) isMet(sent int64) bool {
	if !n.paced {
		sent = 0
	}
	return n.in == nil || n.in.usable >= n.chunks+sent
}

func (out *outbound) windowIsFull() bool { return out.sent >= out.acknowledged+int64(out.window) }

func (out *outbound) maySend() bool {
	if out.blocks == 0 || out.sent >= out.cleared || out.windowIsFull() || !out.need.isMet(out.sent) {
		return false
	}
	for i := 0; out.rest != nil && i < len(out.rest.needs); i++ {
		if !out.rest.needs[i].isMet(out.sent) {
			return false
		}
	}
	return true
}

// pump sends every chunk that the receiver, the window, the dependencies and the channel allow.
func (r *Runner) pump(out *outbound, now units.Time) {
	for out.maySend() {
		if now < out.copyingUntil {
			if !out.awaitsChannel {
				out.awaitsChannel = true
				r.planFor(out, channelFree, 0, out.copyingUntil)
			}
			return
		}
		size := min(out.left, out.chunk)
		out.left -= size
		out.sent++
		if out.left == 0 {
			out.left = out.block
			out.blocks--
		}
		switch {
		case out.costs != nil && out.hop != collective.Token:
			r.stage(out, size, now)
		case !out.crossesNVLink:
			r.post(out, size, now)
		default:
			r.cross(out, size, now, now)
		}
		if out.blocks == 0 && out.stream != nil && !out.endsWithAck {
			r.close(out.stream, now)
			if out.rest != nil && out.rest.then.blocks > 0 {
				out.send = out.rest.then
			}
		}
	}
}

// stage has the GPU copy a chunk to where its receiver, or the NIC, will read it. Where that is another
// GPU, the copy is the way across NVLink itself.
func (r *Runner) stage(out *outbound, data units.Bytes, now units.Time) {
	stage := out.stage()
	size := out.costs.Protocol.OnWire(data)
	out.copyingUntil = min(now+stage.CopyTime(data), forever)
	switch {
	case !out.crossesNVLink:
		r.planFor(out, staged, size, out.copyingUntil+stage.Delay)
	case stage.Streams:
		r.cross(out, size, now, now)
	default:
		r.cross(out, size, out.copyingUntil, now)
	}
	if out.crossesNVLink && stage.Rate > 0 { // a channel is no faster than its turn on the link
		out.copyingUntil = max(out.copyingUntil, r.nvlinks[out.gpu].sendingUntil)
	}
	out.stream.busyUntil = max(out.stream.busyUntil, out.copyingUntil)
}

func (out *outbound) stage() *collective.Stage {
	if out.count == 0 {
		return &out.costs.Local
	}
	return &out.costs.Remote
}

func (r *Runner) planFor(out *outbound, kind taskKind, size units.Bytes, at units.Time) {
	r.plan(out.rank.server, task{at: at, kind: kind, subject: uint32(out.id), value: int64(size)})
}

// notify tells a sender how many chunks its receiver is ready for, as NCCL's clear-to-send does. The
// notice takes as long as a small frame would in an empty fabric, and is never lost.
func (r *Runner) notify(id connectionID, now units.Time) {
	in := &r.inbound[id]
	if in.count == 0 {
		notice := task{at: now + r.model.Graph.Servers.Delay, kind: cleared, subject: uint32(id), value: in.expected}
		r.plan(in.rank.server, notice)
		return
	}
	r.UnderWay++
	way := &r.receivers[in.first]
	r.network.SendNotice(int(way.sendingServer), now+way.noticeDelay, Notice{uint32(id), in.expected})
}

// OnNotice takes a notice that arrives now or later. It goes by way of the agenda, since those of one instant come in
// any order.
func (r *Runner) OnNotice(server int, at units.Time, notice Notice) {
	r.UnderWay--
	r.plan(&r.servers[server], task{at: at, kind: cleared, subject: notice.Connection, value: notice.Chunks})
}

// OnNoticeInOrder takes one from a Courier.
func (r *Runner) OnNoticeInOrder(now units.Time, notice Notice) {
	r.UnderWay--
	r.clear(&r.outbound[notice.Connection], notice.Chunks, now)
}

func (r *Runner) clear(out *outbound, chunks int64, now units.Time) {
	out.cleared = max(out.cleared, chunks)
	r.pump(out, now)
}

// arrive takes the next chunk of a connection.
func (r *Runner) arrive(id connectionID, now units.Time) {
	in := &r.inbound[id]
	in.arrived++
	if r.hasStepDelays && in.rank.job.StepDelay > 0 {
		r.plan(in.rank.server, task{at: now + in.rank.job.StepDelay, kind: usable, subject: uint32(id)})
	} else {
		r.use(id, now)
	}
}

func (r *Runner) use(id connectionID, now units.Time) {
	in := &r.inbound[id]
	in.usable++
	if in.feed != nil {
		r.pump(in.feed, now)
	}
	if in.otherFeeds != nil {
		for _, out := range *in.otherFeeds {
			r.pump(out, now)
		}
	}
	switch {
	case in.usable != in.expected:
	case in.stream == nil:
		r.deliver(id, now)
	default:
		r.close(in.stream, now)
	}
}

// acknowledge takes the news that the next chunk of a connection has arrived.
func (r *Runner) acknowledge(out *outbound, now units.Time) {
	wasFull := out.windowIsFull()
	out.acknowledged++
	if out.stream == nil && out.acknowledged == out.chunks {
		out.rank.bookMessage(out.id, now)
		r.planOperation(out.rank, endOperation, int(out.operation), now)
	}
	if out.endsWithAck && out.acknowledged == out.queued {
		r.close(out.stream, now)
	}
	if wasFull && out.maySend() {
		out.heldByWindow++
		r.pump(out, now)
	}
}
