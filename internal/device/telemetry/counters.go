package telemetry

import (
	"math/bits"
	"slices"
)

// The table of counters. To add one, write its row here, and give it a source: a rule in a vendor's reader, or a field
// of Simulated with the same name.
var (
	TxBytes   = declare("tx_bytes", 0, atPorts|inPriorities)
	RxBytes   = declare("rx_bytes", 0, atPorts|InNICPriorities)
	TxPackets = declare("tx_packets", 0, notSimulated)
	RxPackets = declare("rx_packets", 0, notSimulated)

	// PauseFramesSent and PauseFramesReceived include the frames that refresh or end a pause.
	PauseFramesSent     = declare("pause_frames_sent", Pause, inPriorities|OnlyWithPFC)
	PauseFramesReceived = declare("pause_frames_received", Pause, inPriorities|OnlyWithPFC)
	// PausingNs is the time for which a port held its peer back, and PausedNs that for which it was held back.
	PausingNs = declare("pausing_ns", Pause, InNICPriorities|OnlyWithPFC)
	PausedNs  = declare("paused_ns", Pause, inPriorities|OnlyWithPFC)
	// XmitWait is InfiniBand's PortXmitWait, in ticks of 8 bytes.
	XmitWait = declare("port_xmit_wait", Pause, AtInfiniBandPorts)
	Marks    = declare("marks", 0, InSwitchPriorities)

	// IngressDrops are for lack of buffer.
	IngressDrops = declare("ingress_drops", 0, inPriorities)
	// EgressDrops are from a queue, and include those by its watchdog.
	EgressDrops = declare("egress_drops", Fault, AtInfiniBandPorts|InSwitchPriorities)
	// CRCErrors also stands for InfiniBand's receive errors.
	CRCErrors = declare("crc_errors", Fault|Event, atPorts)
	LinkDowns = declare("link_downs", Fault|Event, atPorts)
	// StompedFrames are the CRC errors that a cut-through switch passed on, and marked as bad.
	StompedFrames = declare("stomped_frames", 0, notSimulated)
	// WatchdogDetections of a NIC are of its own pause storms.
	WatchdogDetections   = declare("watchdog_detections", 0, InSwitchPriorities|OnlyWithPFC)
	WatchdogRestorations = declare("watchdog_restorations", 0, InSwitchPriorities|OnlyWithPFC)
	// Retransmissions are a NIC's gaps in sequence and its timeouts.
	Retransmissions = declare("retransmissions", 0, notSimulated)
	CNPsReceived    = declare("cnps_received", 0, notSimulated)
	// SymbolErrors are those that FEC did not correct, and CorrectedBits are the bits that it did. Where a
	// device counts only codewords, each stands for one.
	SymbolErrors  = declare("symbol_errors", Fault|Event, notSimulated)
	CorrectedBits = declare("corrected_bits", 0, notSimulated)

	// RDMABytesSent and RDMABytesReceived are a NIC's, in any priority.
	RDMABytesSent     = declare("rdma_bytes_sent", 0, notSimulated)
	RDMABytesReceived = declare("rdma_bytes_received", 0, notSimulated)
	// Timeouts are those of a NIC's queue pairs, and RetriesExceeded counts the queue pairs that gave up.
	Timeouts        = declare("timeouts", Event, AtNICPorts)
	RetriesExceeded = declare("retries_exceeded", Event, AtNICPorts)
	// FailedRequests are completions with an error.
	FailedRequests = declare("failed_requests", Event, notSimulated)
	// FlushedRequests are the failed requests that were only thrown out with their queue pair.
	FlushedRequests = declare("flushed_requests", Event, notSimulated)

	// QueuedBytes are waiting to leave.
	QueuedBytes = declare("queued_bytes", Level, InSwitchPriorities)
	// PeakHeld is the watermark of an ingress group in shared memory, in bytes.
	PeakHeld = declare("peak_held_bytes", Level, InSwitchPriorities|OnlyWithPFC)
	// Stormed is 1 while the watchdog has the queue.
	Stormed = declare("stormed", Level, InSwitchPriorities|OnlyWithPFC)
	// LinkIsDown is 1 if the link is meant to be up and is not.
	LinkIsDown = declare("link_down", Level, atPorts)
	RateMbps   = declare("rate_mbps", Level, notSimulated)
)

// Counter names what is counted, whatever a vendor calls it.
type Counter uint8

// MostCounters is the room in a Lane. A monitor keeps that much for each lane of a fabric, so it has little to spare.
// It may be raised to 64, the width of a Set.
const MostCounters = 32

// Trait says how a counter behaves, or what it is a sign of.
type Trait uint8

const (
	// Level may fall without having been reset. All other counters only rise, until they wrap.
	Level Trait = 1 << iota
	// Pause rises only where there is flow control.
	Pause
	// Event is rare, so each one matters, and they are added up over quiet intervals.
	Event
	// Fault says enough by rising to its ceiling, where a count of bytes would give a false rate.
	Fault
)

// Places are where a simulated device shows a counter. They follow a SONiC switch, an mlx5 NIC and an InfiniBand port.
type Places uint8

// The places. A counter at a port is of all its priorities together.
const (
	AtNICPorts Places = 1 << iota
	AtSwitchPorts
	AtInfiniBandPorts
	InNICPriorities
	InSwitchPriorities
	OnlyWithPFC // leaves out the lossy priorities

	atPorts             = AtNICPorts | AtSwitchPorts
	inPriorities        = InNICPriorities | InSwitchPriorities
	notSimulated Places = 0
)

type declaration struct {
	name   string
	places Places
}

var (
	declarations []declaration // by Counter
	byTrait      [Fault << 1]Set
)

func declare(name string, traits Trait, places Places) Counter {
	if len(declarations) == MostCounters {
		panic("telemetry: raise MostCounters to make room for " + name)
	}
	c := Counter(len(declarations))
	declarations = append(declarations, declaration{name, places})
	for asked := range byTrait {
		if traits&Trait(asked) != 0 {
			byTrait[asked] |= SetOf(c)
		}
	}
	return c
}

// counterNamed looks a name up in the table.
func counterNamed(name string) (c Counter, found bool) {
	i := slices.IndexFunc(declarations, func(d declaration) bool { return d.name == name })
	return Counter(i), i >= 0
}

// String is the counter's name in the table.
func (c Counter) String() string { return declarations[c].name }

// IsLevel reports whether a counter may fall without having been reset.
func (c Counter) IsLevel() bool { return With(Level).Has(c) }

// With is the counters that have any of some traits.
func With(traits Trait) Set { return byTrait[traits] }

// Set is some counters.
type Set uint64

// SetOf makes a set of the counters given.
func SetOf(counters ...Counter) (s Set) {
	for _, c := range counters {
		s |= 1 << c
	}
	return s
}

// Has reports whether a counter is in the set.
func (s Set) Has(c Counter) bool { return s&(1<<c) != 0 }

// All yields the counters of the set in the order of the table.
func (s Set) All(yield func(Counter) bool) {
	for s != 0 {
		first := Counter(bits.TrailingZeros64(uint64(s)))
		if !yield(first) {
			return
		}
		s &^= 1 << first
	}
}
