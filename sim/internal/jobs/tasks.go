package jobs

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/units"
)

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

// fill copies a field at a time. A wider move would wait for the stores that have just made the other task.
func (t *task) fill(other *task) {
	t.at = other.at
	t.kind = other.kind
	t.subject = other.subject
	t.value = other.value
	t.copied = other.copied
}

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

func latestFirst(a, b task) int {
	switch {
	case a.at != b.at:
		return cmp.Compare(b.at, a.at)
	case b.before(&a):
		return -1
	case a.before(&b):
		return 1
	}
	return 0
}

// tasks gives them out in order. Chunks cross NVLink by the million, and nearly in the order in which they set out, so
// they stand in a line. Only the rest pay for a heap.
type tasks struct {
	line []task // in order, from head
	head int
	heap []task
	// burst is what a large heap has been sorted into, latest first. An all-to-all plans thousands of tasks at once,
	// and sorting them while they are in the cache costs far less than taking them from a heap that has left it.
	burst []task
}

// first is nil if there is none.
func (q *tasks) first() (first *task) {
	if q.head < len(q.line) {
		first = &q.line[q.head]
	}
	if len(q.heap) > 0 && (first == nil || q.heap[0].before(first)) {
		first = &q.heap[0]
	}
	if last := len(q.burst) - 1; last >= 0 && (first == nil || q.burst[last].before(first)) {
		first = &q.burst[last]
	}
	return first
}

func (q *tasks) add(t *task) {
	const mostOvertaken = 16
	waiting := len(q.line) - q.head
	isFarFromLast := waiting > mostOvertaken && t.before(&q.line[len(q.line)-1]) &&
		t.before(&q.line[len(q.line)-mostOvertaken])
	if t.kind != crossed || isFarFromLast {
		q.push(t)
		return
	}
	if len(q.line) == cap(q.line) && q.head >= waiting {
		q.line = q.line[:copy(q.line, q.line[q.head:])]
		q.head = 0
	}
	i := len(q.line)
	q.line = append(q.line, task{})
	for ; i > q.head && t.before(&q.line[i-1]); i-- {
		q.line[i] = q.line[i-1]
	}
	q.line[i].fill(t)
}

// take is given what first returned.
func (q *tasks) take(first *task) task {
	const largeHeap = 256
	taken := *first
	switch {
	case q.head < len(q.line) && first == &q.line[q.head]:
		q.head++
	case len(q.heap) == 0 || first != &q.heap[0]:
		q.burst = q.burst[:len(q.burst)-1]
	case len(q.heap) > largeHeap && len(q.heap) > len(q.burst):
		q.pop()
		q.sortHeap()
	default:
		q.pop()
	}
	return taken
}

// sortHeap moves the heap into the burst, and the two swap their storage.
func (q *tasks) sortHeap() {
	q.heap = append(q.heap, q.burst...)
	q.heap, q.burst = q.burst[:0], q.heap
	slices.SortFunc(q.burst, latestFirst)
}

func (q *tasks) push(t *task) {
	i := len(q.heap)
	if i == cap(q.heap) { // append grows a long slice by a quarter, which leaves four times its size as garbage
		q.heap = slices.Grow(q.heap, i+1)
	}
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
