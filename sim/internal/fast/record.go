package fast

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/fluid"
	"github.com/sluice/sluice/sim/internal/observe"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// Record takes out what the run did.
func (e *Engine) Record(ending record.Ending) *record.Run {
	m := e.model
	r := &record.Run{
		Model:      m,
		Ending:     ending,
		Begin:      m.Traffic.Begin(),
		StoppedAt:  e.now,
		Routes:     e.network.Routes,
		Transport:  record.Transport{CNPs: e.network.CNPs(), Timeouts: e.network.Timeouts()},
		IsSkimmed:  e.collectives.skimming.until > 0,
		Arrivals:   e.flows.arrivals,
		RoundTrips: make([]units.Time, len(m.Traffic.Probes)),
	}
	r.End = max(e.now, r.Begin)
	e.payLast(ending)
	e.runner.RecordJobs(r)
	e.recordFlows(r)
	if ending == record.Drained {
		r.End = r.WorkloadEnd()
	}
	e.runner.RecordFlows(r)
	e.recordShortcuts(r)
	e.recordLanes(r)
	r.Doubts = e.doubts(r)
	return r
}

func (e *Engine) recordFlows(r *record.Run) {
	r.Flows = e.flows.outcomes
	for id := range r.FlowCount() {
		outcome := &r.Flows[id]
		outcome.Spent = e.network.Spent(id)
		outcome.Port = e.network.FirstPort(id)
		if outcome.State == record.Running {
			outcome.Acked += e.network.Undelivered(id, e.now)
		}
	}
	for i := range r.Jobs {
		j := &r.Jobs[i]
		for id := range j.Flows {
			outcome := &r.Flows[id]
			c := e.flows.ofJobs[id].connection
			if j.IsDone() || outcome.Acked*units.Bytes(c.QueuePairs) >= c.Bytes {
				outcome.State = record.Done
			}
		}
	}
}

// recordShortcuts adds what the runner did not see to its account of the queue pairs.
func (e *Engine) recordShortcuts(r *record.Run) {
	for id := range traffic.FlowID(len(r.JobFlows)) {
		own := &e.flows.ofJobs[id]
		use := &r.JobFlows[id]
		if own.relayed > 0 {
			use.Posted += own.relayed
			use.Ideal = e.model.Ideal(id, use.Posted)
			use.Busy = max(use.Ideal, e.network.Busy(id))
		}
		if own.remembered > 0 {
			stretch := 1 + float64(own.remembered)/float64(max(1, use.Posted))
			use.Posted += own.remembered
			use.Busy = units.Time(float64(use.Busy) * stretch)
			use.Ideal = units.Time(float64(use.Ideal) * stretch)
		}
		use.Posted = max(use.Posted, r.Flows[id].Acked)
		use.Busy = min(use.Busy, r.EndOf(id)-r.Flows[id].Start)
		use.Ideal = min(use.Ideal, use.Busy)
	}
}

func (e *Engine) recordLanes(r *record.Run) {
	m := e.model
	reading := e.read(r.End)
	r.Ports = make([]record.Port, len(m.Graph.Ports))
	r.Lanes = make([]*record.Lane, len(r.Ports)*len(m.Priorities))
	for id, laneID := range r.AllLanes {
		r.Ports[id].SentOnWire = reading.SentOnWire(id)
		lane := reading.Lane(id, laneID)
		if id > 0 && lane == *r.Lane(id-1, laneID) {
			r.Lanes[r.LaneIndex(id, laneID)] = r.Lane(id-1, laneID)
		} else {
			r.Lanes[r.LaneIndex(id, laneID)] = new(lane)
		}
	}
}

func (e *Engine) read(now units.Time) *fluid.Reading {
	if e.reading == nil || e.readingAt != now {
		e.payOwed(now)
		e.reading = e.network.Read(now)
		e.readingAt = now
	}
	return e.reading
}

// Counters reads those of a lane.
func (e *Engine) Counters(port graph.PortID, lane record.LaneID, now units.Time) telemetry.Simulated {
	return e.read(now).Lane(port, lane).Counters
}

// ReadPorts sums the lanes of each port.
func (e *Engine) ReadPorts(first graph.PortID, now units.Time, into []timeline.Counters) {
	reading := e.read(now)
	for i := range into {
		id := first + graph.PortID(i)
		c := timeline.Counters{Sent: reading.SentOnWire(id)}
		for lane := range record.LaneID(len(e.model.Priorities)) {
			state := reading.Lane(id, lane)
			counters := &state.Counters
			c.Paused = max(c.Paused, counters.PausedFor)
			c.Marks += counters.Marks
			c.Queued += counters.Queued
			c.Deepest = max(c.Deepest, counters.Queued)
			c.PeakQueued = max(c.PeakQueued, state.PeakQueued)
		}
		into[i] = c
	}
}

// Acked is the payload that the flows have sent.
func (e *Engine) Acked() units.Bytes {
	e.payOwed(e.now)
	return e.network.Payload(e.now)
}

// NextTimeout is Never, since no timeout is a surprise here.
func (e *Engine) NextTimeout() units.Time { return units.Never }

// Tally is how much of the workload is done.
func (e *Engine) Tally() observe.Tally {
	return observe.Tally{FlowsEnded: e.flows.plainEnded, NVLinkBytes: e.runner.NVLinkBytes}
}
