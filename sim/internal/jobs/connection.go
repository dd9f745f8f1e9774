package jobs

import (
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/job"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// outbound is the sending end of a connection. It counts chunks from the start of the job.
type outbound struct {
	*job.Connection
	rank    *rank
	current *send // nil if it has nothing to send

	cleared, sent, posted, acknowledged int64 // the receiver is ready for; left the rank; reached a NIC
	overNVLink                          units.Bytes
	id                                  connectionID
	operation                           int32 // of a schedule
}

// inbound is the receiving end.
type inbound struct {
	*job.Connection
	rank   *rank
	stream *stream
	feeds  []*outbound // that wait for its chunks

	expected, arrived, usable int64
	noticeDelay               units.Time
	senderServer              graph.PortID
	id                        connectionID
}

// send is a collective.Send under way.
type send struct {
	out         *outbound
	stream      *stream // nil in a schedule
	then        *send   // by the same connection
	needs       []need
	block, left units.Bytes
	blocks      int64
	sent        int64 // chunks
}

type need struct {
	in     *inbound
	chunks int64
	paced  bool
}

func (s *send) isReady() bool {
	for _, n := range s.needs {
		if n.in.usable < n.chunks || n.paced && n.in.usable < n.chunks+s.sent {
			return false
		}
	}
	return true
}

// pump sends every chunk that the receiver, the window and the dependencies allow.
func (r *Runner) pump(out *outbound, now units.Time) {
	j := out.rank.job
	for s := out.current; s != nil && out.sent < min(out.cleared, out.acknowledged+int64(j.Window)) && s.isReady(); s = out.current {
		size := min(s.left, j.ChunkSize)
		if s.left, s.sent, out.sent = s.left-size, s.sent+1, out.sent+1; s.left == 0 {
			s.left, s.blocks = s.block, s.blocks-1
		}
		if s.blocks == 0 {
			if out.current = s.then; s.stream != nil {
				r.close(s.stream, now)
			}
		}
		if out.CrossesFabric() && out.Via == out.rank.gpu {
			r.post(out, size, now)
		} else {
			r.cross(out, size, now)
		}
	}
}

// notify tells a sender how many chunks its receiver is ready for, as NCCL's clear-to-send does. The
// notice takes as long as a small frame would in an empty fabric, and is never lost.
func (r *Runner) notify(in *inbound, now units.Time) {
	if !in.CrossesFabric() {
		r.plan(in.rank.server, task{now + in.noticeDelay, cleared, uint32(in.id), in.expected})
		return
	}
	r.Notices++
	notice := packet.Notice(uint32(in.id), in.expected)
	r.wire.Post(r.wire.Ports[in.senderServer].Unit, now+in.noticeDelay, engine.NewTarget(wire.JobNotice, in.senderServer), &notice)
}

// onNotice goes by way of the agenda, since notices of one instant come in any order.
func (r *Runner) onNotice(e *engine.Event) {
	r.Notices--
	connection, chunks := e.Packet.Noticed()
	r.plan(r.serverAt(e.Target.Port()), task{e.Time, cleared, connection, chunks})
}

// arrive takes the next chunk of a connection.
func (r *Runner) arrive(in *inbound, now units.Time) {
	in.arrived++
	if delay := in.rank.job.StepDelay; delay > 0 {
		r.plan(in.rank.server, task{at: now + delay, kind: usable, subject: uint32(in.id)})
	} else {
		r.use(in, now)
	}
}

func (r *Runner) use(in *inbound, now units.Time) {
	in.usable++
	for _, out := range in.feeds {
		r.pump(out, now)
	}
	switch {
	case in.stream == nil && in.usable == in.Chunks:
		r.deliver(in, now)
	case in.stream != nil && in.usable == in.expected:
		r.close(in.stream, now)
	}
}

// acknowledge takes the news that the next chunk of a connection has arrived.
func (r *Runner) acknowledge(out *outbound, now units.Time) {
	if out.acknowledged++; out.acknowledged == out.Chunks && out.rank.schedule != nil {
		r.plan(out.rank.server, task{now, endOperation, uint32(out.rank.gpu), int64(out.operation)})
	}
	r.pump(out, now)
}
