package finding

// Code names a kind of finding. Each has a section in docs/reference/findings.md, and a row in
// hides.go if it is the cause of others.
type Code string

// The codes that a simulation gives. Other commands share many of them.
const (
	PFCDeadlock         Code = "pfc-deadlock"
	PauseStorm          Code = "pause-storm"
	SlowReceiver        Code = "slow-receiver"
	WatchdogFired       Code = "watchdog-fired"
	LosslessDrop        Code = "lossless-drop"
	LinkDown            Code = "link-down"
	LinkFlapping        Code = "link-flapping"
	LinkDegraded        Code = "link-degraded"
	LinkErrors          Code = "link-errors"
	SilentDrop          Code = "silent-drop"
	Livelock            Code = "livelock"
	CongestionSpreading Code = "congestion-spreading"
	ClassNotLossless    Code = "class-not-lossless"
	Flooding            Code = "flooding"
	ReceiverNotReady    Code = "receiver-not-ready"
	NICStalled          Code = "nic-stalled"
	DeadHost            Code = "dead-host"
	HeavyTrimming       Code = "heavy-trimming"
	BadPath             Code = "bad-path"
	CongestionLoss      Code = "congestion-loss"
	SpuriousTimeout     Code = "spurious-timeout"
	ECMPCollision       Code = "ecmp-collision"
	Reordering          Code = "reordering"
	PathTooLong         Code = "path-too-long"
	WindowTooSmall      Code = "window-too-small"
	OversizedBuffer     Code = "oversized-buffer"
	NarrowPath          Code = "narrow-path"
	FewChannels         Code = "few-channels"
	HeldBack            Code = "held-back"
	FabricBound         Code = "fabric-bound"
	Straggler           Code = "straggler"
	Unreliable          Code = "unreliable"
)

// The codes that only a check of configurations gives.
const (
	HeadroomInsufficient Code = "headroom-insufficient"
	BufferOvercommitted  Code = "buffer-overcommitted"
	DropBeforePause      Code = "drop-before-pause"
	PFCMismatch          Code = "pfc-mismatch"
	LosslessScope        Code = "lossless-scope"
	MTUMismatch          Code = "mtu-mismatch"
	SpeedMismatch        Code = "speed-mismatch"
	FilesDisagree        Code = "files-disagree"
	CNPClass             Code = "cnp-class"
	ECNMissing           Code = "ecn-missing"
	ECNAfterPFC          Code = "ecn-after-pfc"
	AlphaDiffers         Code = "alpha-differs"
	WatchdogMissing      Code = "watchdog-missing"
	LosslessBroadcast    Code = "lossless-broadcast"
	TimeoutTooShort      Code = "timeout-too-short"
	BufferCycle          Code = "buffer-cycle"
	Unreachable          Code = "unreachable"
	ConfigDrift          Code = "config-drift"
)

// The codes that a check of the cabling gives, on Ethernet and on InfiniBand.
const (
	UplinksMissing Code = "uplinks-missing"
	UplinksUneven  Code = "uplinks-uneven"
	RailSwapped    Code = "rail-swapped"
	CableStray     Code = "cable-stray"
	PortDown       Code = "port-down"
	CablingDrift   Code = "cabling-drift"
)

// The codes that only InfiniBand's cabling and tables give.
const (
	CreditLoop      Code = "credit-loop"
	AggregationLoop Code = "aggregation-loop"
	LIDDuplicate    Code = "lid-duplicate"
	LIDMissing      Code = "lid-missing"
)

// The codes that a check of OpenSM's QoS gives.
const (
	LaneStarved    Code = "lane-starved"
	LanesFolded    Code = "lanes-folded"
	WeightsRounded Code = "weights-rounded"
	QoSIgnored     Code = "qos-ignored"
	PolicyRejected Code = "policy-rejected"
	PolicyNoPort   Code = "policy-no-port"
	PolicyUnused   Code = "policy-unused"
)

// The codes that a check of the logs of nccl-tests gives.
const (
	NCCLSlow    Code = "nccl-slow"
	NCCLLatency Code = "nccl-latency"
	NCCLErratic Code = "nccl-erratic"
	NCCLFailed  Code = "nccl-failed"
	NICsMissing Code = "nics-missing"
	NoGPUDirect Code = "no-gpudirect"
	NCCLOverTCP Code = "nccl-over-tcp"
	SlowServer  Code = "slow-server"
	SlowPair    Code = "slow-pair"
)

// The codes that only a capture gives.
const (
	BadICRC            Code = "bad-icrc"
	FatalNak           Code = "fatal-nak"
	PacketLoss         Code = "packet-loss"
	Retransmission     Code = "retransmission"
	CNPMissing         Code = "cnp-missing"
	ConnectionRejected Code = "connection-rejected"
	MalformedPackets   Code = "malformed-packets"
	CaptureIncomplete  Code = "capture-incomplete"
)

// The codes that only live counters give.
const (
	WatchdogFlapping Code = "watchdog-flapping"
	Incast           Code = "incast"
	LinkOverloaded   Code = "link-overloaded"
	QueuePairFailed  Code = "queue-pair-failed"
)

// The codes of sluice ping and sluice perf. NCCL's logs give some of them too.
const (
	PeerAbsent    Code = "peer-absent"
	PeerMismatch  Code = "peer-mismatch"
	WrongGID      Code = "wrong-gid"
	NoRDMAPath    Code = "no-rdma-path"
	DSCPRewritten Code = "dscp-rewritten"
)

// InputUnusable is what a waiver names to accept a file that was given and could not be used.
const InputUnusable Code = "input-unusable"
