// Package timeline records a run as a bounded number of frames, over the map of its fabric.
package timeline

import (
	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/trace"
	"github.com/sluice/sluice/units"
)

// MostFrames bounds a timeline, however long the run.
const MostFrames = 96

// Timeline is the frames of a run, without gaps.
type Timeline struct {
	Map    *fabricmap.Map
	Frames []Frame
	// Interval is the usual length of a frame. Those with little traffic are longer, and those in which pauses
	// spread are shorter.
	Interval units.Time
	// Traces is empty unless the run had a trace.
	Traces trace.Digest
}

// Frame is what happened in a span of time.
type Frame struct {
	Start, End units.Time
	Totals
	Gauges []Reading // by fabricmap.Gauge

	pace    pace
	deepest units.Bytes // of all queues, while the frame is read
	reached int         // ports that were paused for the first time
}

// Totals are over the whole fabric.
type Totals struct {
	Acked               units.Bytes // payload; on UC and UD, what was sent
	HostsSent           units.Bytes // on the wire
	HostsPaused         float64     // port-seconds; picoseconds could overflow
	SwitchPaused        float64
	Queued              units.Bytes // in all switches, at the fullest sample
	Marks, Trims, Drops int64
}

// Reading is what a set of ports did.
type Reading struct {
	Sent      units.Bytes // on the wire
	Paused    units.Time  // of the most paused port, which is picked anew at each sample
	AllPaused float64     // port-seconds
	Queued    units.Bytes // the deepest queue of one priority that a sample saw, or a port's new peak
	Drops     int64
}

// Length is how long the frame lasted.
func (f *Frame) Length() units.Time { return f.End - f.Start }

// IsLull reports whether little or nothing was sent.
func (f *Frame) IsLull() bool { return f.pace != busy }

// absorb extends a frame over the one after it.
func (f *Frame) absorb(next *Frame) {
	f.End = next.End
	f.pace = max(f.pace, next.pace)
	f.reached += next.reached
	f.Acked += next.Acked
	f.HostsSent += next.HostsSent
	f.HostsPaused += next.HostsPaused
	f.SwitchPaused += next.SwitchPaused
	f.Queued = max(f.Queued, next.Queued)
	f.Marks += next.Marks
	f.Trims += next.Trims
	f.Drops += next.Drops
	for i, later := range next.Gauges {
		r := &f.Gauges[i]
		r.Sent += later.Sent
		r.Paused += later.Paused
		r.AllPaused += later.AllPaused
		r.Queued = max(r.Queued, later.Queued)
		r.Drops += later.Drops
	}
}

// include counts in one more port.
func (r *Reading) include(port Reading) {
	r.Sent += port.Sent
	r.Paused = max(r.Paused, port.Paused)
	r.AllPaused += port.AllPaused
	r.Queued = max(r.Queued, port.Queued)
	r.Drops += port.Drops
}
