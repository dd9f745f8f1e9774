// Package cc has the congestion-control algorithms, and the interface for adding one.
//
// An algorithm is a function, registered by name, that declares its parameters and says how to make
// a Controller for each flow. Controllers own no clock or timer: every call brings the time, and
// periodic work is caught up with then.
package cc

import "github.com/sluice/sluice/units"

// Controller decides how fast one flow sends. Each method reports an event and returns the limits
// that hold from then on. Time never runs backward. A flow starts at line rate. The controllers of
// different flows may run on different threads.
//
// The interface will not grow: any further event will come as an optional method, as those of PathWatcher
// and PathChooser do.
type Controller interface {
	// Sent reports a packet that starts to leave, by its size on the wire.
	Sent(now units.Time, size units.Bytes) Limits
	// Acked reports an ACK or a NAK. The Ack is valid only during the call.
	Acked(now units.Time, ack *Ack) Limits
	// Notified reports a congestion notification packet (CNP).
	Notified(now units.Time) Limits
	// Lost reports that a NAK or a timeout sent the flow back.
	Lost(now units.Time) Limits
}

// Limits is what a controller allows. Neither may be negative.
type Limits struct {
	Rate   units.Rate  // the pace, framing included; zero or above line rate means line rate
	Window units.Bytes // a packet may start while less payload is in flight; zero means no limit
}

// Flow is what a controller knows of its flow from the start.
type Flow struct {
	LineRate units.Rate
	MTU      units.Bytes // payload of a full packet
	BaseRTT  units.Time  // this flow's round trip through empty queues
	BDP      units.Bytes // what its path holds in that time, and the packets that wait for a coalesced ACK
	MaxRTT   units.Time  // the largest BaseRTT between any two hosts
	MaxBDP   units.Bytes // the largest BDP between any two hosts

	ID       int64       // as in flows.csv
	Src, Dst string      // the hosts that its data goes from and to
	Size     units.Bytes // of payload; zero for a long-running flow, and for a queue pair of a job
	Workload int         // the position of its entry in the scenario's workload, from 0
	Switches int         // on a shortest path
	Seed     uint64      // for random choices; it depends only on the flow and the run's seed
}

// Ack is the news in an acknowledgement. Positions count the flow's payload bytes.
type Ack struct {
	Acked  units.Bytes // all before this position has arrived
	Newly  units.Bytes // how much of that is news
	Next   units.Bytes // the position of the next byte to send
	RTT    units.Time  // since the packet that it answers started to leave, to the nanosecond
	Marked bool        // a packet since the last ACK was marked; needs Algorithm.EchoMarks
	Hops   []Hop       // what each switch stamped on that packet; needs Algorithm.Telemetry
}

// Hop is one switch's in-band telemetry, taken as a packet starts to leave.
type Hop struct {
	Time   units.Time
	Sent   units.Bytes // all that the port had sent before, framing included
	Queued units.Bytes // what the packet left behind in the port's queues
	Rate   units.Rate
	Port   uint32 // tells the fabric's ports apart; only the stamps of one port can be compared
}

// Algorithm is a congestion control with its parameters settled.
type Algorithm struct {
	// New makes the controller of one flow. It may be called from several threads at once.
	New func(Flow) Controller

	// CNPs has receivers answer ECN marks with CNPs, at most one a flow every CNPInterval.
	CNPs        bool
	CNPInterval units.Time
	// EchoMarks has receivers report marks in their ACKs.
	EchoMarks bool
	// Telemetry has switches stamp packets, which makes packets and ACKs longer.
	Telemetry bool
	// TracksPath has a controller's methods of PathWatcher and PathChooser called. Packets get no longer.
	TracksPath bool
	// IgnoresAcks says that its controllers have no window and make nothing of ACKs, so NICs ask for as few as real
	// ones do. Otherwise every packet gets one, unless the scenario sets nic.ack_every.
	IgnoresAcks bool
	// Repace applies a new rate to the gap that is already running, not only to the next.
	Repace bool
	// RTTLimit is the round trip beyond which the algorithm slows down whatever the queues hold, if it
	// has one, and RTTLimitParam the parameter that sets it. A run names it if an empty path is longer.
	RTTLimit      units.Time
	RTTLimitParam string
	// Marking gives the ECN settings for a port where the scenario has none. Nil means those of
	// the algorithm dcqcn-nic.
	Marking func(port units.Rate) Marking
}

// Marking is a RED curve: no marks up to Kmin queued bytes, a rise to Pmax at Kmax, all above.
type Marking struct {
	Kmin, Kmax units.Bytes
	Pmax       units.Ratio
}
