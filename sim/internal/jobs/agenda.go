package jobs

import (
	"github.com/sluice/sluice/units"
)

// server keeps the tasks of its ranks in order, with one event for the earliest.
type server struct {
	agenda tasks
	alarms []units.Time // of the pending events, latest first
	number int
}

func (r *Runner) plan(s *server, t task) {
	s.agenda.add(&t)
	r.arm(s, t.at)
}

func (r *Runner) arm(s *server, at units.Time) {
	if len(s.alarms) == 0 || at < s.alarms[len(s.alarms)-1] {
		s.alarms = append(s.alarms, at)
		r.network.SetTimer(s.number, at)
	}
}

// OnTimer does the tasks of a server that are due.
func (r *Runner) OnTimer(server int, now units.Time) {
	s := &r.servers[server]
	next := s.agenda.first()
	for ; next != nil && next.at <= now; next = s.agenda.first() {
		due := s.agenda.take(next)
		if r.HasManyConnections() {
			r.warmNext(&s.agenda)
		}
		r.do(&due)
	}
	s.alarms = s.alarms[:len(s.alarms)-1]
	if next != nil {
		r.arm(s, next.at)
	}
}

func (r *Runner) do(t *task) {
	switch t.kind {
	case cleared:
		r.clear(&r.outbound[t.subject], t.value, t.at)
	case staged:
		r.post(&r.outbound[t.subject], units.Bytes(t.value), t.at)
	case channelFree:
		out := &r.outbound[t.subject]
		out.awaitsChannel = false
		r.pump(out, t.at)
	case crossed:
		r.onCrossed(&r.outbound[t.subject], units.Bytes(t.value), t.at)
	case reached:
		r.enterGPU(&r.outbound[t.subject], units.Bytes(t.value), t.copied, t.at)
	case usable:
		r.use(connectionID(t.subject), t.at)
	case leave:
		r.leave(r.ranks[t.subject].streams[t.value], t.at)
	case launch:
		r.launch(r.ranks[t.subject].streams[t.value], t.at)
	case resume:
		r.run(r.ranks[t.subject], t.at)
	case endOperation:
		r.endOperation(r.ranks[t.subject], int(t.value), t.at)
	case startOperation:
		r.startOperation(r.ranks[t.subject], int(t.value), t.at)
	case freeOperation:
		r.freeOperation(r.ranks[t.subject], int(t.value), t.at)
	case dispatch:
		r.dispatch(r.ranks[t.subject], int(t.value), t.at)
	}
}

// NextAlarm is the earliest time at which a server does something by itself, or Never.
func (r *Runner) NextAlarm() units.Time {
	at := units.Never
	for i := range r.servers {
		if first := r.servers[i].agenda.first(); first != nil {
			at = min(at, first.at)
		}
	}
	return at
}
