package jobs

import (
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/internal/traffic"
)

// manyConnections no longer fit the processor's second cache.
const manyConnections = 2048

// HasManyConnections reports whether they are worth fetching ahead of their use.
func (r *Runner) HasManyConnections() bool { return len(r.outbound) >= manyConnections }

// warmNext fetches the connections of a server's next tasks.
func (r *Runner) warmNext(q *tasks) {
	const near, far = 2, 4
	if len(q.heap) > 0 && q.heap[0].kind <= usable {
		prefetch.Value(&r.outbound[q.heap[0].subject])
	}
	if later := len(q.burst) - 1 - far; later >= 0 && q.burst[later].kind <= usable {
		prefetch.Value(&r.outbound[q.burst[later].subject])
	}
	if q.head+far < len(q.line) {
		r.WarmEnds(q.line[q.head+far].subject)
		r.WarmBeyond(q.line[q.head+near].subject)
	}
}

// WarmEnds fetches what a chunk needs first that has crossed NVLink.
func (r *Runner) WarmEnds(connection uint32) {
	prefetch.Value(&r.outbound[connection].sent)
	prefetch.Value(&r.inbound[connection])
}

// WarmBeyond fetches where that chunk goes next.
func (r *Runner) WarmBeyond(connection uint32) {
	if out := &r.outbound[connection]; out.count > 0 {
		prefetch.Value(&out.posted)
		prefetch.Value(&r.senders[out.first])
		if r.flowWarmer != nil {
			r.flowWarmer.WarmFlow(out.first)
		}
	} else if feed := r.inbound[connection].feed; feed != nil {
		prefetch.Value(feed)
	}
}

// WarmReceiver fetches what Arrived needs first.
func (r *Runner) WarmReceiver(flow traffic.FlowID) { prefetch.Value(&r.receivers[flow]) }

// WarmInbound fetches the rest of that.
func (r *Runner) WarmInbound(flow traffic.FlowID) {
	prefetch.Value(&r.inbound[r.receivers[flow].connection])
}

// WarmSender fetches what Acknowledged needs first.
func (r *Runner) WarmSender(flow traffic.FlowID) { prefetch.Value(&r.senders[flow]) }

// WarmOutbound fetches the rest of that.
func (r *Runner) WarmOutbound(flow traffic.FlowID) {
	prefetch.Value(&r.outbound[r.senders[flow].connection].sent)
}
