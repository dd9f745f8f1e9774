package sim

import (
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/units"
)

// Summary is the outline of a run, and the content of summary.json. Its lists are short; the whole
// is in Result.Flows and Result.Lanes.
type Summary struct {
	Version    int       `json:"version"`
	Flows      int       `json:"flows"`
	Unfinished int       `json:"unfinished"` // all that are not done
	Failed     int       `json:"failed"`
	Drops      int64     `json:"drops"`
	Pauses     int64     `json:"pauses"`   // changes to paused
	Slowdown   Spread    `json:"slowdown"` // of the flows that are done
	Findings   []Finding `json:"findings"`

	// Engine is packet or fast. Unreliable has the reasons, if any, why the fast engine doubts its answer.
	Engine     string   `json:"engine"`
	Unreliable []string `json:"unreliable,omitempty"`
	// Skimmed says that the fast engine simulated only samples of the frequent collectives, to bound its work.
	Skimmed bool `json:"skimmed,omitempty"`
	// HandedOver says that the fast engine was asked for, and left the run to the packet engine, which was quicker for it.
	HandedOver bool `json:"handed_over,omitempty"`
	// Uncounted has the names, as in summary.json, of the fields that are zero because the engine does not count them.
	Uncounted []string `json:"uncounted,omitempty"`
	// Verification is there if Options.VerifyHops asked for it.
	Verification *Verification `json:"verification,omitempty"`

	// Ended is drained, stalled, deadlocked, livelocked, stopped or interrupted.
	Ended    string  `json:"ended"`
	StartNs  float64 `json:"start_ns"`
	EndNs    float64 `json:"end_ns"`
	Hosts    int     `json:"hosts"`
	Switches int     `json:"switches"`
	Links    int     `json:"links"`
	Seed     uint64  `json:"seed"`
	Compat   string  `json:"compat,omitempty"`
	PFC      []int   `json:"lossless_priorities"`
	CC       CC      `json:"cc"`

	// Controls is empty unless a workload or a host has a congestion control of its own.
	Controls []Control `json:"controls,omitempty"`
	WarmUp   *WarmUp   `json:"warm_up,omitempty"`

	// InfiniBand is nil on Ethernet. Where it is not, a priority is a virtual lane and a pause a wait for credits.
	InfiniBand *InfiniBand `json:"infiniband,omitempty"`
	// UET is nil unless a workload has that transport.
	UET *UET `json:"uet,omitempty"`

	FCTNs                Spread  `json:"fct_ns"`
	AckedBytes           int64   `json:"acked_bytes"`
	ThroughputGbps       float64 `json:"throughput_gbps"` // acknowledged payload, from the start or the warm-up to the end
	PausedNs             float64 `json:"paused_ns"`       // summed over all lanes
	Marks                int64   `json:"marks"`
	CNPs                 int64   `json:"cnps"`
	Naks                 int64   `json:"naks"`
	RNRNaks              int64   `json:"rnr_naks"`
	Timeouts             int64   `json:"timeouts"`
	Retransmitted        int64   `json:"retransmitted"`          // packets
	NewPaths             int64   `json:"new_paths,omitempty"`    // times that a sender moved a flow
	WatchdogDetections   int64   `json:"watchdog_detections"`    // on switches
	LinkReplays          int64   `json:"link_replays,omitempty"` // by link-level retry
	WatchdogRestorations int64   `json:"watchdog_restorations"`
	PacketHops           int64   `json:"packet_hops"` // packets of all kinds, times links crossed

	TimeSpent TimeShares `json:"time_spent"`
	Latency   []Latency  `json:"latency"` // of each request_response workload
	Jobs      []Job      `json:"jobs"`

	// RandomFailures has one end of each link that a random_links_down fault chose.
	RandomFailures []string `json:"random_failures,omitempty"`

	// Only with a pingmesh.
	Probes        []ProbeGroup `json:"probes,omitempty"`
	LossiestPairs []ProbedPair `json:"lossiest_pairs,omitempty"`

	// UnevenUplinks is the switches whose busiest uplink carried most beyond the mean, worst first.
	UnevenUplinks []UplinkBalance `json:"uneven_uplinks"`

	BySize         []SizeClass  `json:"slowdown_by_size"`
	BusiestPorts   []BusyPort   `json:"busiest_ports"`
	FullestBuffers []FullBuffer `json:"fullest_buffers"`
	FullestSwitch  *FullSwitch  `json:"fullest_switch,omitempty"`
	DropSites      []DropSite   `json:"drop_sites"` // all of them, worst first
	NotDone        []NotDone    `json:"not_done"`
}

const summaryVersion = 1

// Finding is one cause of trouble, with the fields Code, Severity (error, warning or info), Where,
// Message, Fix, and the evidence: Ports, AtNs, Flows and Victims.
type Finding = finding.Finding

// Spread describes some values, and is all zero if there are none. Percentile p of n values is the
// one at position floor(p*n), from 0.
type Spread struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// TimeShares is the TimeSpent of all flows together, as shares of 1.
type TimeShares struct {
	Sending        float64 `json:"sending"`
	RateLimited    float64 `json:"rate_limited"`
	Paused         float64 `json:"paused"`
	Retransmitting float64 `json:"retransmitting"`
	Waiting        float64 `json:"waiting"`
}

// Latency is the time from a request to its last response, in nanoseconds, over those that were answered.
type Latency struct {
	Workload   int     `json:"workload"` // its position in the scenario, from 0
	Requests   int     `json:"requests"`
	Unanswered int     `json:"unanswered"`
	Ns         Spread  `json:"latency_ns"`
	P999Ns     float64 `json:"p999_ns"`
}

// ProbeGroup is the probes of one class and scope. Late ones count as lost.
type ProbeGroup struct {
	DSCP        int    `json:"dscp"`
	Scope       string `json:"scope"`
	Sent        int    `json:"sent"`
	Lost        int    `json:"lost"`
	RoundTripNs Spread `json:"round_trip_ns"` // of those that were answered
}

// ProbedPair is those from one host to another in one class.
type ProbedPair struct {
	Src  string `json:"src"`
	Dst  string `json:"dst"`
	DSCP int    `json:"dscp"`
	Sent int    `json:"sent"`
	Lost int    `json:"lost"`
}

// InfiniBand is how the subnet was set, and where it waited.
type InfiniBand struct {
	Lanes             []int `json:"lanes"` // in use
	LMC               int   `json:"lmc"`
	Buffer            int64 `json:"buffer_bytes"` // of each lane of each port
	TablesGiven       bool  `json:"tables_given"`
	CongestionControl bool  `json:"congestion_control"` // by its table, in place of the algorithm none
	AdaptiveRouting   bool  `json:"adaptive_routing"`

	PortXmitWait []WaitingPort `json:"port_xmit_wait"` // the highest
}

// WaitingPort is a port by how long it had data and sent none.
type WaitingPort struct {
	Port  string  `json:"port"`
	Peer  string  `json:"peer"`
	Ticks int64   `json:"ticks"`
	Share float64 `json:"share"` // of the run
}

// CC is the congestion control that ran.
type CC struct {
	Algorithm string            `json:"algorithm"`
	Params    map[string]string `json:"params"`
}

// SizeClass is the done flows from MinBytes to MaxBytes.
type SizeClass struct {
	AboveBytes int64  `json:"above_bytes"` // where the class begins, which is the same in every run
	MinBytes   int64  `json:"min_bytes"`
	MaxBytes   int64  `json:"max_bytes"`
	Flows      int    `json:"flows"`
	Slowdown   Spread `json:"slowdown"`
}

// BusyPort is a port by how much of the run it spent sending.
type BusyPort struct {
	Port        string  `json:"port"`
	Peer        string  `json:"peer"`
	Utilisation float64 `json:"utilisation"`
	PausedShare float64 `json:"paused_share"` // of its most paused priority
	PeakQueued  int64   `json:"peak_queued_bytes"`
	Marks       int64   `json:"marks"`
}

// FullBuffer is a lane by how near it came to pausing or dropping.
type FullBuffer struct {
	Port         string `json:"port"`
	Peer         string `json:"peer"`
	Priority     int    `json:"priority"`
	Lossless     bool   `json:"lossless"`
	Trims        bool   `json:"trims,omitempty"` // at its threshold, in place of dropping
	Peak         int64  `json:"peak_bytes"`
	Threshold    int64  `json:"threshold_bytes"` // as it stood at the peak
	PeakHeadroom int64  `json:"peak_headroom_bytes"`
	Headroom     int64  `json:"headroom_bytes"`
	PausesSent   int64  `json:"pauses_sent"`
}

// FullSwitch is the switch that used most of its shared memory.
type FullSwitch struct {
	Device string `json:"device"`
	Peak   int64  `json:"peak_bytes"`
	Shared int64  `json:"shared_bytes"`
}

// DropSite is the drops of one cause at one lane.
type DropSite struct {
	Port     string `json:"port"`
	Peer     string `json:"peer"`
	Priority int    `json:"priority"`
	// Cause is one of those in docs/reference/output.md, such as headroom-full.
	Cause   string `json:"cause"`
	Packets int64  `json:"packets"`
}

// NotDone is one of the first flows that are not done.
type NotDone struct {
	ID     int64  `json:"id"`
	Src    string `json:"src"`
	Dst    string `json:"dst"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// sizeClassEnds are the upper ends of all size classes but the last.
var sizeClassEnds = [...]units.Bytes{units.KB, 10 * units.KB, 100 * units.KB, units.MB, 10 * units.MB}
