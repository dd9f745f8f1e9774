package jobs

import "github.com/sluice/sluice/units"

// task is something to do at a time. Tasks are ordered by all their fields, so the order in which they
// were planned never matters.
type task struct {
	at      units.Time
	kind    taskKind
	subject uint32 // a connection for the kinds up to usable, else a GPU
	value   int64
	// copied is when the sender's stage is done with a chunk that waits for NVLink.
	copied units.Time
}

type taskKind uint32

const (
	cleared        taskKind = iota // the receiver takes chunks up to this number
	staged                         // a chunk of this size may go to the NIC
	channelFree                    // the sender has copied a chunk, and can begin the next
	crossed                        // a chunk of this size has crossed NVLink
	reached                        // its head has reached the far GPU's link
	usable                         // the receiver has dealt with a chunk
	leave                          // a rank's collective in this stream has ended
	launch                         // one begins its work
	resume                         // a rank goes on with its program
	endOperation                   // of a schedule, by position
	startOperation                 // it has its CPU
	freeOperation                  // it waits for no other
	dispatch                       // a CPU, by number, takes the first computation listed
)

func (t *task) before(other *task) bool {
	switch {
	case t.at != other.at:
		return t.at < other.at
	case t.kind != other.kind:
		return t.kind < other.kind
	case t.subject != other.subject:
		return t.subject < other.subject
	}
	return t.value < other.value || t.value == other.value && t.copied < other.copied
}

// tasks gives them out in order. Chunks cross NVLink by the million, and nearly in the order in which they set out, so
// they stand in a line. Only the rest pay for a heap.
type tasks struct {
	line []task // in order, from head
	head int
	heap []task
}

// first is nil if there is none.
func (q *tasks) first() *task {
	switch {
	case q.head < len(q.line) && (len(q.heap) == 0 || q.line[q.head].before(&q.heap[0])):
		return &q.line[q.head]
	case len(q.heap) > 0:
		return &q.heap[0]
	}
	return nil
}

func (q *tasks) add(t *task) {
	const mostOvertaken = 16
	waiting := len(q.line) - q.head
	if t.kind != crossed && t.kind != reached || waiting > mostOvertaken && t.before(&q.line[len(q.line)-mostOvertaken]) {
		q.push(t)
		return
	}
	if len(q.line) == cap(q.line) && q.head >= waiting {
		q.line = q.line[:copy(q.line, q.line[q.head:])]
		q.head = 0
	}
	i := len(q.line)
	q.line = append(q.line, *t)
	for ; i > q.head && t.before(&q.line[i-1]); i-- {
		q.line[i] = q.line[i-1]
	}
	q.line[i] = *t
}

// take is given what first returned.
func (q *tasks) take(first *task) task {
	taken := *first
	if len(q.heap) > 0 && first == &q.heap[0] {
		q.pop()
	} else {
		q.head++
	}
	return taken
}

func (q *tasks) push(t *task) {
	i := len(q.heap)
	q.heap = append(q.heap, *t)
	for ; i > 0 && t.before(&q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = *t
}

func (q *tasks) pop() {
	size := len(q.heap) - 1
	moved := q.heap[size]
	i := 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && q.heap[child+1].before(&q.heap[child]) {
			child++
		}
		if !q.heap[child].before(&moved) {
			break
		}
		q.heap[i] = q.heap[child]
		i = child
	}
	q.heap[i] = moved
	q.heap = q.heap[:size]
}
