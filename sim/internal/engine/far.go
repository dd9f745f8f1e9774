package engine

import (
	"github.com/sluice/sluice/units"
)

// farEvent is an event beyond the wheel: a timer, a later flow, a frame on a long link.
type farEvent struct {
	Letter
	unit Unit
}

// farHeap is a 4-ary heap by time alone. Ties are settled later, in the unit's calendar.
type farHeap []farEvent

func (h farHeap) earliest() units.Time {
	if len(h) == 0 {
		return units.Never
	}
	return h[0].Time
}

// push returns the new event's place, for the caller to fill in.
func (h *farHeap) push(unit Unit, at units.Time) *Letter {
	i := len(*h)
	*h = append(*h, farEvent{})
	heap := *h
	for ; i > 0 && heap[(i-1)/4].Time > at; i = (i - 1) / 4 {
		heap[i] = heap[(i-1)/4]
	}
	heap[i] = farEvent{Letter{Time: at}, unit}
	return &heap[i].Letter
}

func (h *farHeap) pop() farEvent {
	heap := *h
	top := heap[0]
	moved := heap[len(heap)-1]
	*h = heap[:len(heap)-1]
	i := 0
	size := len(heap) - 1
	for first := 1; first < size; first = 4*i + 1 {
		least := first
		for child := first + 1; child < min(first+4, size); child++ {
			if heap[child].Time < heap[least].Time {
				least = child
			}
		}
		if heap[least].Time >= moved.Time {
			break
		}
		heap[i] = heap[least]
		i = least
	}
	heap[i] = moved
	return top
}
