package timeline

import (
	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/units"
)

// Counters is one port, over all its priorities. All but Queued and Deepest count from the start of the run.
type Counters struct {
	Sent                units.Bytes // on the wire
	Paused              units.Time  // of the priority that was paused longest since the last reading
	Queued              units.Bytes // in all its queues together
	Deepest             units.Bytes // in one of them
	PeakQueued          units.Bytes // the most that one has ever held
	Marks, Trims, Drops int64
}

// Source is a fabric that stands still while it is read.
type Source interface {
	// ReadPorts fills in the counters of the ports from first on.
	ReadPorts(first graph.PortID, now units.Time, into []Counters)
	Acked() units.Bytes
	// NextTimeout is the earliest that a retransmit timer may run out.
	NextTimeout() units.Time
}

// Recorder fills in a timeline. Call Sample at each time that Next names, and Finish once.
type Recorder struct {
	*Timeline
	schedule
	source Source

	last      []Counters // by port
	lastAcked units.Bytes
	lastAt    units.Time
	batch     [256]Counters // small enough to stay in cache
	spare     [][]Reading
}

// NewRecorder begins at the start of the first transfer.
func NewRecorder(into *Timeline, g *graph.Graph, plan Plan, source Source) *Recorder {
	r := &Recorder{
		Timeline: into,
		schedule: newSchedule(plan, len(g.Ports)),
		source:   source,
		last:     make([]Counters, len(g.Ports)),
		lastAt:   plan.Begin,
	}
	*into = Timeline{Map: fabricmap.New(g), Frames: make([]Frame, 0, MostFrames)}
	return r
}

// Next is when Sample is due.
func (r *Recorder) Next() units.Time { return r.next }

// Sample ends a frame.
func (r *Recorder) Sample(now units.Time) {
	frame, seen := r.read(now)
	frame.pace = r.judge(&frame, seen)
	r.add(frame, func(previous *Frame) bool { return previous.pace == idle && frame.pace == idle })
	if len(r.Frames) == MostFrames {
		r.thin()
	}
	r.advance(now, frame.pace)
	if frame.pace == idle && r.wouldSmearABurst(now) {
		r.wakeAt(r.source.NextTimeout(), now)
	}
}

// Finish ends the last frame.
func (r *Recorder) Finish(end units.Time) {
	frame, seen := r.read(max(end, r.lastAt))
	frame.pace = r.judge(&frame, seen)
	// A sliver would show the chance of single packets.
	r.add(frame, func(previous *Frame) bool {
		isSliver := frame.Length() <= min(r.interval, previous.Length())/2
		return isSliver || previous.pace == idle && frame.pace == idle
	})
	r.Interval = r.interval
	r.takeBack(r.lastAcked - r.source.Acked())
}

// takeBack removes from the last frames what had arrived and was never acknowledged, so that they add up to the run's.
func (r *Recorder) takeBack(excess units.Bytes) {
	for i := len(r.Frames) - 1; i >= 0 && excess > 0; i-- {
		taken := min(excess, r.Frames[i].Acked)
		r.Frames[i].Acked -= taken
		excess -= taken
	}
}

func (r *Recorder) add(frame Frame, belongsTo func(previous *Frame) bool) {
	if last := len(r.Frames) - 1; last >= 0 && belongsTo(&r.Frames[last]) {
		r.Frames[last].absorb(&frame)
		r.spare = append(r.spare, frame.Gauges)
		return
	}
	r.Frames = append(r.Frames, frame)
}

// thin makes room, by joining the frames of one interval, and those of a lull in pairs. It doubles the
// interval until that is enough.
func (r *Recorder) thin() {
	for {
		frames := r.Frames
		kept := milestones(r.Frames)
		r.Frames = r.Frames[:0]
		for i, frame := range frames {
			r.add(frame, func(previous *Frame) bool {
				if kept[i] || kept[i-1] {
					return false
				}
				isPairInLull := i%2 == 1 && previous.IsLull() && frame.IsLull()
				return isPairInLull || r.inOneInterval(previous.Start, frame.End)
			})
		}
		if len(r.Frames) <= MostFrames*3/4 {
			return
		}
		r.interval *= 2
	}
}

// milestones picks a few frames by which pauses had reached evenly more ports. They stay as they are,
// since pauses spread in far less time than a frame of a long run lasts.
func milestones(frames []Frame) (kept [MostFrames]bool) {
	const steps = 12
	all := 0
	soFar := 0
	for i := range frames {
		all += frames[i].reached
	}
	step := func() int { return (soFar*steps + all - 1) / max(1, all) }
	for i := range frames {
		before := step()
		soFar += frames[i].reached
		kept[i] = step() > before
	}
	return kept
}

func (r *Recorder) emptyGauges() []Reading {
	last := len(r.spare) - 1
	if last < 0 {
		return make([]Reading, r.Map.Gauges())
	}
	gauges := r.spare[last]
	r.spare = r.spare[:last]
	clear(gauges)
	return gauges
}

// read returns what has happened since it was last called.
func (r *Recorder) read(now units.Time) (frame Frame, seen activity) {
	acked := max(r.source.Acked(), r.lastAcked) // it falls if a flow stalls with payload that has only arrived
	frame = Frame{Start: r.lastAt, End: now, Totals: Totals{Acked: acked - r.lastAcked}, Gauges: r.emptyGauges()}
	r.lastAt = now
	r.lastAcked = acked
	for first := 0; first < len(r.last); first += len(r.batch) {
		batch := r.batch[:min(len(r.batch), len(r.last)-first)]
		r.source.ReadPorts(graph.PortID(first), now, batch)
		for i := range batch {
			counters := &batch[i]
			if counters.Queued != 0 || *counters != r.last[first+i] {
				r.count(&frame, &seen, graph.PortID(first+i), counters)
			}
		}
	}
	frame.Queued = max(frame.Queued, frame.deepest)
	return frame, seen
}

func (r *Recorder) count(frame *Frame, seen *activity, id graph.PortID, now *Counters) {
	last := &r.last[id]
	port := &r.Map.Graph.Ports[id]
	change := Reading{
		Sent:      now.Sent - last.Sent,
		Paused:    now.Paused - last.Paused,
		AllPaused: (now.Paused - last.Paused).Seconds(),
		Queued:    now.Deepest,
		Drops:     now.Drops - last.Drops,
	}
	if now.PeakQueued > last.PeakQueued { // it was reached between the two samples
		change.Queued = max(change.Queued, now.PeakQueued)
	}
	frame.deepest = max(frame.deepest, change.Queued)
	frame.Gauges[r.Map.CellOf[port.Node]].include(change)
	if direction := r.Map.DirectionOf[id]; direction != fabricmap.NoGauge {
		frame.Gauges[direction].include(change)
	}
	frame.Queued += now.Queued
	frame.Marks += now.Marks - last.Marks
	frame.Trims += now.Trims - last.Trims
	frame.Drops += change.Drops
	isHost := r.Map.Graph.IsHost(port.Node)
	if isHost {
		frame.HostsSent += change.Sent
	}
	if change.Paused > 0 {
		seen.pausedPorts++
		if last.Paused == 0 {
			frame.reached++
		}
		if isHost {
			frame.HostsPaused += change.AllPaused
		} else {
			frame.SwitchPaused += change.AllPaused
		}
	}
	seen.sent += change.Sent
	if change.Sent > seen.mostSent {
		seen.mostSent = change.Sent
		seen.busiestRate = port.Rate
	}
	*last = *now
}
