package engine

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/sluice/sluice/internal/unchecked"
)

const (
	bucketBits = 11
	buckets    = 1 << bucketBits
)

// A calendar orders the events of one unit in one window. Adding an event only chains it to its
// bucket; a bucket with several is sorted when its turn comes. It is empty, and ready for the next
// unit, once all have been taken.
type calendar struct {
	entries []Event // from 1; never reused within a unit's turn
	used    uint32
	shift   uint8 // from picoseconds to buckets

	// run is a bucket that had several events, in order. Those before next have been taken.
	run       []ranked
	next      int
	runBucket uint64 // or noBucket

	summary  uint64 // a bit for each word of occupied that is not zero
	occupied [buckets / 64]uint64
	heads    [buckets]uint32
}

const noBucket = buckets

type ranked struct {
	key   uint64
	index uint32
}

// rank orders by the offset into the window, then by target.
func rank(offset uint64, target Target) uint64 { return offset<<32 | uint64(target) }

// bucketOf finds the bucket of an offset into the window. Here and below, masks and remainders that
// change no value let the compiler drop its checks of shifts and bounds.
func (c *calendar) bucketOf(offset uint64) uint64 { return (offset >> (c.shift & 63)) % buckets }

func (c *calendar) chain(e *Event, index uint32, bucket uint64) {
	e.next = c.heads[bucket%buckets]
	c.heads[bucket%buckets] = index
	c.occupied[bucket%buckets/64] |= 1 << (bucket % 64)
	c.summary |= 1 << (bucket / 64 % 64)
}

// reserve makes sure of room for a page of events.
func (c *calendar) reserve() {
	if int(c.used)+pageEvents > len(c.entries) {
		c.entries = append(c.entries, make([]Event, len(c.entries)+2*pageEvents)...)
	}
}

// joinRun files an event that falls into the bucket that is being run.
func (c *calendar) joinRun(entry ranked) {
	i := len(c.run)
	c.run = append(c.run, entry)
	run := c.run
	for ; i > c.next && run[i-1].key > entry.key; i-- {
		run[i] = run[i-1]
	}
	run[i] = entry
}

// takeBucket empties the earliest bucket, of which there must be one, and returns its chain.
func (c *calendar) takeBucket(summary uint64) (head uint32, bucket uint64) {
	word := uint64(bits.TrailingZeros64(summary)) % (buckets / 64)
	occupied := c.occupied[word]
	bucket = (word*64 + uint64(bits.TrailingZeros64(occupied))) % buckets
	occupied &= occupied - 1
	if occupied == 0 {
		summary &= summary - 1
	}
	c.occupied[word] = occupied
	c.summary = summary
	head = c.heads[bucket]
	c.heads[bucket] = 0
	return head, bucket
}

// insertionSorted is the longest run that is sorted by insertion, whose cost grows with the square.
const insertionSorted = 24

// startRun sorts the chain of a bucket. The mail in it is in the order in which it was posted, which is often right.
func (c *calendar) startRun(head uint32, bucket, base uint64) {
	c.run = c.run[:0]
	c.next = 0
	c.runBucket = bucket
	for i := head; i != 0; {
		e := unchecked.At(c.entries, i)
		entry := ranked{rank(uint64(e.Time)-base, e.Target), i}
		if len(c.run) < insertionSorted {
			c.joinRun(entry)
		} else {
			c.run = append(c.run, entry)
		}
		i = e.next
	}
	if len(c.run) > insertionSorted {
		slices.SortFunc(c.run, func(a, b ranked) int { return cmp.Compare(a.key, b.key) })
	}
}
