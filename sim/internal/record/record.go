// Package record holds what a run did, as plain data. An engine fills in a Run when it ends. The summary, the
// findings and the run folder read nothing else, so they are the same for any engine.
//
// An engine must give Model, Ending, the times, Flows, Ports, Lanes, Routes, and what the workload has of Jobs,
// JobFlows, Arrivals and RoundTrips. The rest is for mechanisms that an engine may lack: where it is left empty,
// nothing of the kind is reported.
package record

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// Run is one run of a model.
type Run struct {
	Model  *model.Model
	Ending Ending
	// Begin is when the first traffic was due, and End when the last of it was over, or else StoppedAt.
	Begin, End units.Time
	// StoppedAt is how far the engine's clock went.
	StoppedAt units.Time
	Transport Transport
	// Doubts are the reasons why the engine's own answer may be wrong. Each is a clause in lower case with no full stop.
	Doubts []string
	// IsSkimmed says that some collectives took the times of others that had not settled.
	IsSkimmed bool
	// IsHandedOver says that the fast engine was asked for, and left the run to the packet engine.
	IsHandedOver bool

	Flows []Outcome // by traffic.FlowID
	// Moves has how often each flow took a new source port; nil if none could.
	Moves []int32
	// AckedInWarmUp has how far each flow had got when the warm-up ended, or -1; nil if the run did not pass that.
	AckedInWarmUp []units.Bytes
	// Losses has the last drop that hit each flow or probe, of its data or its replies.
	Losses map[traffic.FlowID]Loss
	// PausedReplies has the paused port by which the replies to a running flow had to leave at the end.
	PausedReplies map[traffic.FlowID]graph.PortID
	// Arrivals has the time at which the receiver had the whole of each request and response.
	Arrivals map[traffic.FlowID]units.Time
	// RoundTrips has that of each probe of the model, or NotSent or Unanswered.
	RoundTrips []units.Time

	Jobs     []Job
	JobFlows []JobFlow // by traffic.FlowID; empty if there is no job

	// Lanes is by LaneIndex. Equal ones may share a value, since most lanes of a large fabric can be idle.
	Lanes      []*Lane
	Ports      []Port                       // by graph.PortID
	PeakShared map[graph.NodeID]units.Bytes // the most that each switch used of its shared memory
	Receptions []Reception                  // of the NIC ports whose receive pipeline is modelled
	Routes     *route.Tables                // as they were at the end
	Samples    Series

	Deadlocks []Deadlock
	Jams      []Jam // in the order of their roots
}

// Ending is why a run ended.
type Ending uint8

// The endings.
const (
	Drained     Ending = iota // every flow has ended and no packet is left
	Stalled                   // nothing can ever move again
	Deadlocked                // a cycle of pauses has closed, and nothing could break it
	Livelocked                // all that still moves is messages that go-back-0 begins again and again
	Stopped                   // the stop time came
	Interrupted               // the context was cancelled
)

func (e Ending) String() string {
	return [...]string{"drained", "stalled", "deadlocked", "livelocked", "stopped", "interrupted"}[e]
}

// Transport is the counts of all NICs together.
type Transport struct {
	CNPs, Naks, RNRNaks, Timeouts int64
	Retransmitted                 int64 // packets
}

// What a probe has in place of a round trip.
const (
	NotSent    units.Time = 0
	Unanswered units.Time = -1
)

// Span is the length of the run. It is never zero, so that it can divide.
func (r *Run) Span() units.Time { return max(1, r.End-r.Begin) }

// WorkloadEnd is when the last flow, probe or iteration of a drained run ended.
func (r *Run) WorkloadEnd() units.Time {
	end := r.Begin
	for i := range r.Flows {
		end = max(end, r.Flows[i].End)
	}
	for position, took := range r.RoundTrips {
		end = max(end, r.Model.Traffic.Probes[position].Start+max(0, took))
		if took == Unanswered {
			end = max(end, r.Losses[r.Model.Traffic.ProbeID(position)].At)
		}
	}
	for i := range r.Jobs {
		for _, iterationEnd := range r.Jobs[i].IterationEnds {
			end = max(end, iterationEnd)
		}
	}
	return end
}
