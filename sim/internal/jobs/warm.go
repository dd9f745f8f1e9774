package jobs

import "github.com/sluice/sluice/internal/prefetch"

// manyConnections no longer fit the processor's second cache.
const manyConnections = 2048

// warmNext fetches the connections of a server's next tasks, in two stages: those of a later one, and then what those
// of a nearer one point to.
func (r *Runner) warmNext(q *tasks) {
	const near, far = 1, 3
	if len(r.outbound) < manyConnections {
		return
	}
	if len(q.heap) > 0 && q.heap[0].kind <= usable {
		prefetch.Value(&r.outbound[q.heap[0].subject])
	}
	if q.head+far >= len(q.line) {
		return
	}
	later := q.line[q.head+far].subject
	prefetch.Value(&r.outbound[later])
	prefetch.Value(&r.inbound[later])
	nearer := q.line[q.head+near].subject
	if out := &r.outbound[nearer]; out.count > 0 {
		prefetch.Value(&r.senders[out.first])
	} else if feed := r.inbound[nearer].feed; feed != nil {
		prefetch.Value(feed)
	}
}
