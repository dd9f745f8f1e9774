package jobs

import (
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// sender is the application's end of a queue pair. Beside the real messages it follows the same ones
// through an empty fabric, to tell what this one added.
type sender struct {
	posted, acknowledged int64
	bytes                units.Bytes
	busy, busySince      units.Time // with a message unacknowledged

	idealBusy, idealDone, linkFree units.Time
	size                           units.Bytes // of the last message,
	sending, ideal                 units.Time  // and its times
	connection                     connectionID
}

type receiver struct {
	arrived    int64
	connection connectionID
	// The way of the connection's notices.
	sendingServer int32
	noticeDelay   units.Time
}

// pairs is the queue pairs of a connection, of which one within a server has none.
type pairs struct {
	first  traffic.FlowID
	count  uint16
	splits bool
}

// post gives a chunk to the next queue pair of its connection, or a piece to each.
func (r *Runner) post(out *outbound, size units.Bytes, now units.Time) {
	first := out.first
	pairs := int64(out.count)
	left := out.chunks - out.posted
	if !out.splits {
		r.postMessage(first+traffic.FlowID(out.posted%pairs), size, left <= pairs, now)
	} else {
		for pair := range pairs {
			r.postMessage(first+traffic.FlowID(pair), (size+units.Bytes(pairs-1-pair))/units.Bytes(pairs), left == 1,
				now)
		}
	}
	out.posted++
}

func (r *Runner) postMessage(flow traffic.FlowID, size units.Bytes, isLast bool, now units.Time) {
	s := &r.senders[flow]
	if size != s.size {
		s.size = size
		s.sending = r.model.LeastSending(flow, size)
		s.ideal = r.model.Ideal(flow, size)
	}
	if s.posted == s.acknowledged {
		s.busySince = now
	}
	start := max(now, s.linkFree)
	done := max(start+s.ideal, s.idealDone)
	s.idealBusy = s.idealBusy + done - max(now, s.idealDone)
	s.idealDone = done
	s.linkFree = min(start+s.sending, forever)
	s.posted++
	s.bytes += size
	r.network.Post(flow, size, isLast, now)
}

// isWhole reports whether a chunk is among the messages that the queue pairs have counted.
func (p pairs) isWhole(chunk int64, count func(traffic.FlowID) int64) bool {
	first := p.first
	pairs := int64(p.count)
	if !p.splits {
		return count(first+traffic.FlowID(chunk%pairs)) > chunk/pairs
	}
	for pair := range traffic.FlowID(pairs) {
		if count(first+pair) <= chunk {
			return false
		}
	}
	return true
}

// Arrived takes the news that the next messages of a flow have reached its receiver whole.
func (r *Runner) Arrived(flow traffic.FlowID, messages int, now units.Time) {
	r.receivers[flow].arrived += int64(messages)
	id := r.receivers[flow].connection
	in := &r.inbound[id]
	for in.isWhole(in.arrived, func(pair traffic.FlowID) int64 { return r.receivers[pair].arrived }) {
		r.arrive(id, now)
	}
}

// Acknowledged takes the news that the next messages of a flow have been acknowledged to its sender.
func (r *Runner) Acknowledged(flow traffic.FlowID, messages int, now units.Time) {
	s := &r.senders[flow]
	s.acknowledged += int64(messages)
	if s.acknowledged == s.posted {
		s.busy += now - s.busySince
	}
	out := &r.outbound[s.connection]
	for out.isWhole(out.acknowledged, func(pair traffic.FlowID) int64 { return r.senders[pair].acknowledged }) {
		r.acknowledge(out, now)
	}
}

// Use is what a job has made of a queue pair.
type Use struct {
	Posted units.Bytes
	// Busy is the time with a message unacknowledged, and Ideal what an empty fabric would make it.
	Busy, Ideal units.Time
	IsIdle      bool
	// WaitedForWindow says that the window of its connection held back one chunk in twenty or more.
	WaitedForWindow bool
}

// Use reads the flow of a job.
func (r *Runner) Use(flow traffic.FlowID, now units.Time) Use {
	s := &r.senders[flow]
	out := &r.outbound[s.connection]
	use := Use{
		Posted:          s.bytes,
		Busy:            s.busy,
		Ideal:           s.idealBusy,
		IsIdle:          s.posted == s.acknowledged,
		WaitedForWindow: 20*int64(out.heldByWindow) >= out.sent,
	}
	if !use.IsIdle {
		use.Busy += max(0, now-s.busySince)
	}
	return use
}
