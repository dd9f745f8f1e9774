package diagnose

import (
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
)

// Incident is a finding with a beginning and an end. Its words are those of its worst interval.
type Incident struct {
	finding.Finding
	ID   int  `json:"id"` // counts from 1, and stays if the kind becomes a graver one
	Kind Kind `json:"kind"`
	// Culprit is a device, or without cabling the port that faces it. Suspects are those that it could as well be.
	Culprit  string   `json:"culprit"`
	Suspects []string `json:"suspects,omitempty"`
	// It began after Start, and was last seen in the interval up to Last. End is nil while it goes on.
	Start telemetry.Instant  `json:"start_ns"`
	Last  telemetry.Instant  `json:"last_seen_ns"`
	End   *telemetry.Instant `json:"end_ns"`

	Evidence  []string `json:"evidence"`
	Hosts     []string `json:"hosts"` // the first of those affected
	HostCount int      `json:"host_count"`
	Changes   []Change `json:"changes,omitempty"` // of configuration just before it, the culprit's first

	// Jobs are the IDs of all that it has touched since it began, and CausingJobs those whose traffic causes it.
	Jobs        []string `json:"jobs"`
	CausingJobs []string `json:"causing_jobs"`
	Drain       []string `json:"drain"` // the server to take out of service, if that would help

	reach
}

// Change is one in a device's running configuration.
type Change struct {
	At     telemetry.Instant `json:"at_ns"` // when it was noticed
	Device string            `json:"device"`
	What   string            `json:"what"`
}

// Kind is a cause. Several share a finding's code.
type Kind string

// The kinds.
const (
	Deadlock         Kind = "deadlock"
	FlappingWatchdog Kind = "flapping-watchdog"
	PauseStorm       Kind = "pause-storm"
	LosslessDrops    Kind = "lossless-drops"
	SilentPath       Kind = "silent-path"
	CorruptingLink   Kind = "corrupting-link"
	SlowReceiver     Kind = "slow-receiver"
	LostLink         Kind = "lost-link"
	SmallAlpha       Kind = "small-alpha"
	WatchdogFired    Kind = "watchdog-fired"
	LinkDown         Kind = "link-down"
	FlappingLink     Kind = "flapping-link"
	HeldBack         Kind = "held-back"
	Retransmitting   Kind = "retransmitting"
	HostLinkDown     Kind = "host-link-down"
	Incast           Kind = "incast"
	Overload         Kind = "overload"
	DeadQueuePairs   Kind = "dead-queue-pairs"
	FailedRequests   Kind = "failed-requests"
	MarginalLink     Kind = "marginal-link"
	SlowLink         Kind = "slow-link"
	WrongPriority    Kind = "wrong-priority"
	CutOff           Kind = "cut-off"
	Unanswered       Kind = "unanswered"
	NICDrops         Kind = "nic-drops"
	SwitchDown       Kind = "switch-down"
	SlowNIC          Kind = "slow-nic"
	NoisyNeighbour   Kind = "noisy-neighbour"

	// These come from NCCL's logs.
	DeadPeer        Kind = "dead-peer"
	UnreachableNIC  Kind = "unreachable-nic"
	WrongGID        Kind = "wrong-gid"
	BrokenPath      Kind = "broken-path"
	RefusedRequests Kind = "refused-requests"
)

type nature struct {
	Kind
	code      finding.Code
	severity  finding.Severity
	sightings int // intervals that it must be seen in
	// isHarmless says that it loses no packets, so it hides nothing, though others with its code do.
	isHarmless bool
}

// natures has the gravest first.
var natures = []nature{
	{Deadlock, finding.PFCDeadlock, finding.Error, 2, false},
	{FlappingWatchdog, finding.WatchdogFlapping, finding.Error, 1, false},
	{PauseStorm, finding.PauseStorm, finding.Error, 2, false},
	{LosslessDrops, finding.LosslessDrop, finding.Error, 1, false},
	{WrongGID, finding.WrongGID, finding.Error, 1, false},
	{DeadPeer, finding.DeadHost, finding.Error, 1, false},
	{UnreachableNIC, finding.NoRDMAPath, finding.Error, 1, false},
	{BrokenPath, finding.NoRDMAPath, finding.Error, 1, false},
	{RefusedRequests, finding.QueuePairFailed, finding.Error, 1, false},
	{DeadQueuePairs, finding.QueuePairFailed, finding.Error, 1, false},
	{SwitchDown, finding.LinkDown, finding.Warning, 1, false},
	{SilentPath, finding.SilentDrop, finding.Warning, 3, false},
	{CorruptingLink, finding.LinkErrors, finding.Warning, 2, false},
	{FlappingLink, finding.LinkFlapping, finding.Warning, 1, false},
	{SlowReceiver, finding.SlowReceiver, finding.Warning, 3, false},
	{NICDrops, finding.SlowReceiver, finding.Warning, 1, false},
	{LostLink, finding.CongestionSpreading, finding.Warning, 2, false},
	{SmallAlpha, finding.CongestionSpreading, finding.Warning, 3, false},
	{WatchdogFired, finding.WatchdogFired, finding.Warning, 1, false},
	{LinkDown, finding.LinkDown, finding.Warning, 1, false},
	{CutOff, finding.DeadHost, finding.Warning, 1, false},
	{WrongPriority, finding.ClassNotLossless, finding.Warning, 2, false},
	{SlowLink, finding.LinkDegraded, finding.Warning, 1, false},
	{MarginalLink, finding.LinkErrors, finding.Warning, 2, true},
	{SlowNIC, finding.Straggler, finding.Warning, 3, true},
	{NoisyNeighbour, finding.CongestionSpreading, finding.Warning, 5, false},
	{HeldBack, finding.CongestionSpreading, finding.Warning, 3, false},
	{Unanswered, finding.Retransmission, finding.Warning, 1, false},
	{Retransmitting, finding.Retransmission, finding.Warning, 3, false},
	{FailedRequests, finding.QueuePairFailed, finding.Warning, 1, false},
	{HostLinkDown, finding.LinkDown, finding.Info, 1, true},
	{Incast, finding.Incast, finding.Info, 1, false},
	{Overload, finding.LinkOverloaded, finding.Info, 1, false},
}

// rank is a kind's place in natures.
func (k Kind) rank() int {
	for i := range natures {
		if natures[i].Kind == k {
			return i
		}
	}
	return len(natures)
}

func (k Kind) code(isInfiniBand bool) finding.Code {
	switch {
	case isInfiniBand && k == Deadlock:
		return finding.CreditLoop
	case isInfiniBand && k == PauseStorm:
		return finding.NICStalled
	}
	return natures[k.rank()].code
}
