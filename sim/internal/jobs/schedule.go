package jobs

import (
	"fmt"

	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// schedule is a rank's way through its graph of operations.
type schedule struct {
	*job.Order
	operations []workload.Operation
	left       int
	cpus       map[int]*cpu
	mailbox    job.Mailbox
	// By stream, how many collectives of its sequence the rank has queued, and how many have ended.
	queued, ended []int
}

type cpu struct {
	busyUntil units.Time
	ready     job.Queue // if the job takes the first listed
}

func (r *Runner) beginSchedule(k *rank, at units.Time) {
	operations := k.job.Schedule[k.number].Operations
	streams := len(k.streams)
	k.schedule = &schedule{
		Order:      job.NewOrder(operations),
		operations: operations,
		left:       len(operations),
		cpus:       map[int]*cpu{},
		queued:     make([]int, streams),
		ended:      make([]int, streams),
	}
	for i := range operations {
		if !k.schedule.Waits(i) {
			r.planOperation(k, freeOperation, i, at)
		}
	}
	if len(operations) == 0 {
		r.endIteration(k, k.job.Start)
	}
}

func (r *Runner) planOperation(k *rank, kind taskKind, operation int, at units.Time) {
	r.plan(k.server, task{at: at, kind: kind, subject: uint32(k.gpu), value: int64(operation)})
}

// freeOperation puts a computation in line for its CPU. Messages need none.
func (r *Runner) freeOperation(k *rank, operation int, now units.Time) {
	s := k.schedule
	op := &s.operations[operation]
	if op.Kind != job.Compute {
		r.startOperation(k, operation, now)
		return
	}
	if s.cpus[op.CPU] == nil {
		s.cpus[op.CPU] = new(cpu)
	}
	c := s.cpus[op.CPU]
	start := max(now, c.busyUntil)
	if !k.job.TakesFirstListed() {
		r.occupy(k, c, operation, start)
		return
	}
	c.ready.Add(0, job.Place{Position: operation})
	if c.ready.Len() == 1 {
		r.planDispatch(k, op.CPU, start)
	}
}

func (r *Runner) planDispatch(k *rank, cpu int, at units.Time) {
	r.plan(k.server, task{at: at, kind: dispatch, subject: uint32(k.gpu), value: int64(cpu)})
}

// dispatch comes after the other tasks of its instant, so it chooses among all that they have freed.
func (r *Runner) dispatch(k *rank, number int, now units.Time) {
	c := k.schedule.cpus[number]
	_, first := c.ready.Take()
	r.occupy(k, c, first.Position, now)
	if c.ready.Len() > 0 {
		r.planDispatch(k, number, c.busyUntil)
	}
}

// occupy has a CPU run a computation.
func (r *Runner) occupy(k *rank, c *cpu, operation int, start units.Time) {
	c.busyUntil = min(start+k.compute(k.job.Duration(&k.schedule.operations[operation])), forever)
	k.bookComputing(start, c.busyUntil)
	r.planOperation(k, startOperation, operation, start)
	r.planOperation(k, endOperation, operation, c.busyUntil)
}

func (r *Runner) startOperation(k *rank, operation int, now units.Time) {
	s := k.schedule
	s.Begin(operation, func(next int) { r.planOperation(k, freeOperation, next, now) })
	switch op := &s.operations[operation]; op.Kind {
	case job.Send:
		out := &r.outbound[k.job.connection(k.job.Sends[k.number][operation])]
		out.operation = int32(operation)
		run := k.job.runOfMessage(out.id)
		k.enter(k.job.runs.at(int(run)), run, now)
		window := int32(k.job.MessageWindow())
		out.send = send{block: op.Size, left: op.Size, blocks: 1, chunk: k.job.MessageChunk(), window: window}
		r.pump(out, now)
	case job.Receive:
		if _, found := s.mailbox.Post(job.Envelope{Peer: op.Peer, Tag: op.Tag, Operation: operation}); found {
			r.planOperation(k, endOperation, operation, now)
		}
	case job.Compute:
	default:
		r.beginCollective(k, operation, now)
	}
}

// beginCollective queues it if its turn in the group's sequence has come, and then those that waited for that.
func (r *Runner) beginCollective(k *rank, operation int, now units.Time) {
	s := k.schedule
	id, communicates := k.job.StreamOf(k.number, &s.operations[operation])
	if !communicates {
		r.planOperation(k, endOperation, operation, now)
		return
	}
	m := k.job.Memberships[k.number][id]
	for _, call := range m.Sequence[s.queued[id]:] {
		if !s.HasBegun(m.Operation(call)) {
			return
		}
		s.queued[id]++
		r.enqueue(k, job.Instruction{Call: m.Calls[call], Stream: id, Overlaps: true}, now)
	}
}

// endCollective ends the operation of the collective that a rank has left.
func (r *Runner) endCollective(k *rank, id job.Stream, now units.Time) {
	m := k.job.Memberships[k.number][id]
	r.planOperation(k, endOperation, m.Operation(m.Sequence[k.schedule.ended[id]]), now)
	k.schedule.ended[id]++
}

// deliver matches a message that has all arrived.
func (r *Runner) deliver(id connectionID, now units.Time) {
	k := r.inbound[id].rank
	// The sender wrote these before it sent anything.
	sender := r.outbound[id].rank.number
	send := int(r.outbound[id].operation)
	message := job.Envelope{Peer: sender, Tag: k.job.Schedule[sender].Operations[send].Tag, Operation: send}
	if receive, found := k.schedule.mailbox.Deliver(message); found {
		k.bookMessage(id, now)
		r.planOperation(k, endOperation, receive.Operation, now)
	}
}

func (r *Runner) endOperation(k *rank, operation int, now units.Time) {
	s := k.schedule
	s.End(operation, func(next int) { r.planOperation(k, freeOperation, next, now) })
	s.left--
	if s.left == 0 {
		r.endIteration(k, now)
	}
}

// describeSchedule says, for a sentence, where a rank stands in its schedule, and which operations of its job
// wait for each other.
func (r *Runner) describeSchedule(k *rank) string {
	j := k.job
	text := fmt.Sprintf("rank %d had %d operations left", k.number, k.schedule.left)
	if receive, waits := k.schedule.mailbox.OldestReceive(); waits {
		text += fmt.Sprintf(", and waited for a message from rank %d with tag %d", receive.Peer, receive.Tag)
	}
	orders := make([]*job.Order, j.Ranks)
	for number, gpu := range j.GPUs {
		orders[number] = r.ranks[gpu].schedule.Order
	}
	if circle := j.Deadlock(orders); circle != "" {
		text += "; " + circle
	}
	return text
}
