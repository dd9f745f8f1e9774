// Package perfect runs jobs on a network in which only the NICs limit traffic: it has no queue between two NICs, no
// loss, pause, congestion control or fault, and no traffic but that of the jobs. It moves whole messages, and so takes
// a small part of the time that packets do. The fast engine has such a network of its own.
package perfect

import (
	"context"

	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/units"
)

// eventsBetweenChecks is a few milliseconds of work, after which the context is asked again.
const eventsBetweenChecks = 1 << 14

// Run gives the ends of each job's iterations, or as many as it has when the context is cancelled.
func Run(ctx context.Context, m *model.Model) [][]units.Time {
	n := &network{model: m, links: make([]link, 2*m.Graph.Hosts), flows: make([]flow, len(m.Traffic.Flows))}
	n.runner = jobs.New(m).On(n)
	n.runner.Begin()
	for done := 0; n.events.Next() != units.Never && n.runner.Running > 0; done++ {
		if done%eventsBetweenChecks == 0 && ctx.Err() != nil {
			break
		}
		now := n.events.Next()
		n.do(now, n.events.Take())
	}
	return n.runner.IterationEnds()
}

// network implements jobs.Network. A message is on its sender's link and on its receiver's at once. When it is through
// both, it arrives after the latency of its path.
type network struct {
	model  *model.Model
	runner *jobs.Runner
	links  []link // at twice the number of a host, plus a direction
	flows  []flow
	events agenda.Agenda[event]
}

// The directions of a NIC.
const (
	outward = iota
	inward
)

type flow struct {
	// The passage of its last message. Most are of one size.
	size units.Bytes
	model.Passage

	turns [2]turn // by direction
	// lastArrival keeps its messages in order, though a small one has less latency.
	lastArrival units.Time
}

type event struct {
	kind    eventKind
	subject int // a link, a flow or a server
}

type eventKind uint8

const (
	alarm   eventKind = iota // a message may be through a link
	arrival                  // one of a flow has arrived
	ack                      // its sender has learnt that
	timer                    // of a server
)

func (n *network) Post(id traffic.FlowID, size units.Bytes, _ bool, now units.Time) {
	f := &n.flows[id]
	if f.size != size || f.Back == 0 {
		f.size = size
		f.Passage = n.model.PerfectPassage(id, size)
	}
	sender := 2 * int(n.model.Traffic.Flows[id].Src)
	receiver := 2 * int(n.model.Traffic.Flows[id].Dst)
	n.links[sender+outward].add(id, &f.turns[outward], f.Sending, now)
	n.links[receiver+inward].add(id, &f.turns[inward], f.Receiving, now)
	n.links[receiver+outward].stall(f.Acknowledging, now)
	n.arm(sender+outward, now)
	n.arm(receiver+inward, now)
}

func (n *network) SetTimer(server int, at units.Time) {
	n.events.Add(at, event{kind: timer, subject: server})
}

// SendNotice puts it straight on the server's agenda, since all servers are on this thread.
func (n *network) SendNotice(server int, at units.Time, notice jobs.Notice) {
	n.runner.OnNotice(server, at, notice)
}

// arm sees to it that a link with messages has an alarm, no later than the end of the first.
func (n *network) arm(position int, now units.Time) {
	l := &n.links[position]
	if l.flows == 0 {
		return
	}
	if at := max(now, l.nextEnd()); l.alarm == 0 || at < l.alarm {
		l.alarm = at
		n.events.Add(at, event{kind: alarm, subject: position})
	}
}

func (n *network) onAlarm(position int, now units.Time) {
	l := &n.links[position]
	if l.alarm != now { // an earlier one took its place
		return
	}
	l.alarm = 0
	direction := position % 2
	for l.flows > 0 && l.nextEnd() <= now {
		id := l.end(now)
		f := &n.flows[id]
		l.release(&f.turns[direction])
		if isThroughBoth := f.turns[direction].messages >= f.turns[1-direction].messages; isThroughBoth {
			f.lastArrival = max(f.lastArrival, now+f.There)
			n.events.Add(f.lastArrival, event{kind: arrival, subject: int(id)})
		}
	}
	n.arm(position, now)
}

func (n *network) do(now units.Time, e event) {
	id := traffic.FlowID(e.subject)
	switch e.kind {
	case alarm:
		n.onAlarm(e.subject, now)
	case arrival:
		n.events.Add(now+n.flows[id].Back, event{kind: ack, subject: e.subject})
		n.runner.Arrived(id, 1, now)
	case ack:
		n.runner.Acknowledged(id, 1, now)
	case timer:
		n.runner.OnTimer(e.subject, now)
	}
}

// WarmFlow fetches what a Post will need.
func (n *network) WarmFlow(id traffic.FlowID) {
	prefetch.Value(&n.flows[id])
	prefetch.Value(&n.model.Traffic.Flows[id])
}
