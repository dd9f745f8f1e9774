package jobs

import (
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
)

// stream runs some of a rank's collectives, one after another.
type stream struct {
	rank  *rank
	id    job.Stream
	calls []int32 // the first is running

	// Of that one.
	place     Seat
	op        *collective.Op
	record    *passage
	enteredAt units.Time
	open      int // sends and receives
	// busyUntil is when the GPU will have copied all that it has begun to send.
	busyUntil units.Time
	needs     []need
}

func (r *Runner) enqueue(k *rank, instruction job.Instruction, now units.Time) {
	if k.streams[instruction.Stream] == nil {
		k.streams[instruction.Stream] = &stream{rank: k, id: instruction.Stream}
	}
	s := k.streams[instruction.Stream]
	s.calls = append(s.calls, instruction.Call)
	k.queued++
	if len(s.calls) == 1 {
		r.enter(s, now)
	}
}

// seat is a rank's place in the first collective of a stream.
func (s *stream) seat() (call job.Call, group, member int) {
	j := s.rank.job
	call = j.Calls[s.calls[0]]
	group, member = j.Seat(j.Rows[call.Row].Family, s.id, s.rank.number)
	return call, group, member
}

func (r *Runner) planStream(s *stream, kind taskKind, at units.Time) {
	r.plan(s.rank.server, task{at: at, kind: kind, subject: uint32(s.rank.gpu), value: int64(s.id)})
}

// enter calls the first collective of a stream.
func (r *Runner) enter(s *stream, now units.Time) {
	j := s.rank.job
	call, group, member := s.seat()
	run := int32(s.rank.iteration*j.Runs + call.FirstRun + group)
	s.place = Seat{
		Job: j, Rank: int32(s.rank.number), Row: int32(call.Row), Group: int32(group), Member: int32(member), Run: run,
		stream: s,
	}
	s.record = j.runs.at(int(run))
	s.enteredAt = now
	s.rank.enter(s.record, run, now)
	if r.shortcuts == nil {
		s.op = j.Op(call.Row, group)
	} else {
		s.op = r.shortcuts.Enter(s.place, now)
	}
	switch {
	case s.op == nil:
	case s.op.Launch > 0:
		r.planStream(s, launch, now+s.op.Launch)
	default:
		r.launch(s, now)
	}
}

// launch begins a rank's part in that collective.
func (r *Runner) launch(s *stream, now units.Time) {
	k := s.rank
	j := s.rank.job
	call, group, member := s.seat()
	row := &j.Rows[call.Row]
	part := &r.part
	part.Plan(s.op, j.Group(row.Family, group), member)
	s.open = len(part.Sends) + len(part.Receives)

	r.inputs = r.inputs[:0]
	s.needs = s.needs[:0]
	for _, receive := range part.Receives {
		peer := j.Rank(row.Family, group, receive.Peer)
		id := j.connection(j.Connection(row, peer, k.number, receive.Channel))
		in := &r.inbound[id]
		r.inputs = append(r.inputs, need{in: in, chunks: in.expected})
		in.expected += receive.Chunks
		in.stream = s
		in.forgetFeeds()
		r.notify(id, now)
	}
	for i := range part.Sends {
		planned := &part.Sends[i]
		peer := j.Rank(row.Family, group, planned.Peer)
		out := &r.outbound[j.connection(j.Connection(row, k.number, peer, planned.Channel))]
		s.add(out, planned, r.inputs)
		r.pump(out, now)
	}
}

// add puts a send behind any other on its connection.
func (s *stream) add(out *outbound, planned *collective.Send, inputs []need) {
	op := s.op
	next := send{
		stream: s,
		block:  planned.Block,
		left:   planned.Block,
		blocks: planned.Blocks,
		chunk:  planned.Chunk,
		window: int32(op.Window),
		hop:    planned.Hop,
	}
	next.endsWithAck = op.EndsWithAck
	if op.Protocol != "" || op.Remote.Streams {
		next.costs = op
	}
	first := len(s.needs)
	for _, n := range planned.Needs {
		input := inputs[n.Receive]
		input.chunks += n.Chunks
		input.paced = n.Paced
		if n.Paced {
			input.chunks -= out.queued
		}
		s.needs = append(s.needs, input)
		input.in.addFeed(out)
	}
	if len(s.needs) > first {
		next.need = s.needs[first]
	}
	if len(s.needs) > first+1 {
		next.rest = &restOfSend{needs: s.needs[first+1:]}
	}
	last := &out.send
	for last.blocks > 0 {
		if last.rest == nil {
			last.rest = new(restOfSend)
		}
		last = &last.rest.then
	}
	*last = next
	out.queued += planned.Chunks()
}

// close counts one send or receive as ended.
func (r *Runner) close(s *stream, now units.Time) {
	s.open--
	if s.open == 0 {
		r.planStream(s, leave, max(now, s.busyUntil))
	}
}

func (r *Runner) leave(s *stream, now units.Time) {
	s.record.leave(now)
	if r.shortcuts != nil {
		r.shortcuts.Left(s.place, now)
	}
	k := s.rank
	s.bookCollective(k.awaited == s || k.awaitsAll || k.schedule != nil, now)
	s.calls = s.calls[1:]
	k.queued--
	if k.schedule != nil {
		r.endCollective(k, s.id, now)
	}
	if len(s.calls) > 0 {
		r.enter(s, now)
	}
	if k.awaited == s && len(s.calls) <= k.pending || k.awaitsAll && k.queued == 0 {
		r.run(k, now)
	}
}
