package limit

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/units"
)

// Memory is how much a process may take.
type Memory struct {
	Bytes units.Bytes
	// Name says how much and why, to follow "more than": "the 2.7 GB that ulimit -v leaves".
	Name string
}

// memory belongs to the process as a whole, so it is given once and not with each call. It is nil in a program that
// uses Sluice as a library.
var memory atomic.Pointer[Memory]

// SetMemory gives CheckMemory its limit. Nil is none.
func SetMemory(most *Memory) { memory.Store(most) }

// MostMemory is what SetMemory was given.
func MostMemory() *Memory { return memory.Load() }

// Need is the memory that some like things take.
type Need struct {
	Count float64
	What  string // in the plural
	Bytes float64
}

// Each is the need of things that take the same each.
func Each(count int, what string, bytes float64) Need {
	return Need{float64(count), what, float64(count) * bytes}
}

// Total is the sum of some needs, with the room that the collector needs to keep up.
func Total(needs ...Need) units.Bytes {
	const room = 1.1
	var total float64
	for _, need := range needs {
		total += need.Bytes
	}
	return units.Bytes(min(room*total, 1<<62))
}

// CheckMemory refuses work whose needs are more than the process may take. Call it before allocating for them.
func CheckMemory(needs ...Need) error { return checkMemory("about", needs) }

// CheckFirstMemory is CheckMemory for an early step, which cannot know what the rest will need.
func CheckFirstMemory(needs ...Need) error { return checkMemory("at least", needs) }

func checkMemory(hedge string, needs []Need) error {
	most := memory.Load()
	if most == nil {
		return nil
	}
	total := Total(needs...)
	if total <= most.Bytes {
		granted.Store(int64(total))
		return nil
	}
	largest := slices.MaxFunc(needs, func(a, b Need) int { return cmp.Compare(a.Bytes, b.Bytes) })
	if Roughly(total) == Roughly(most.Bytes) { // as for a reader that counts as it goes, and stops at the limit
		return &MemoryError{fmt.Sprintf("needs more memory than %s, mostly for %s %s",
			most.Name, roughCount(largest.Count), largest.What)}
	}
	return &MemoryError{fmt.Sprintf("needs %s %s of memory, mostly for %s %s; that is more than %s",
		hedge, Roughly(total), roughCount(largest.Count), largest.What, most.Name)}
}

var granted atomic.Int64

// Granted is the last estimate that was found to fit, and so what the process is about to take.
func Granted() units.Bytes { return units.Bytes(granted.Load()) }

// MemoryError is the refusal or the end of work that does not fit.
type MemoryError struct{ Message string }

func (e *MemoryError) Error() string { return e.Message }

// Roughly writes an amount of memory with no more digits than an estimate has.
func Roughly(bytes units.Bytes) string {
	if bytes < units.GB {
		return fmt.Sprintf("%.0f MB", float64(bytes)/float64(units.MB))
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/float64(units.GB))
}

func roughCount(count float64) string {
	const million = 1e6
	if count < million {
		return fmt.Sprintf("%.0f", count)
	}
	return fmt.Sprintf("%.1f million", count/million)
}

// ListedFlows is the need of flows that are read from a file, with the run's own record of each. It is fitted to
// measured peaks, and is the least that their run takes.
func ListedFlows(count int) Need { return Each(count, "flows", 320) }

// Operations is the same for those of a schedule.
func Operations(count int) Need { return Each(count, "operations", 200) }

// Dependencies is what those between operations add: a position in the schedule, and one in each order made of it.
func Dependencies(count int) Need { return Each(count, "dependencies", 16) }
