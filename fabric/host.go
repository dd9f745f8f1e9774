package fabric

import "github.com/sluice/sluice/units"

// NIC is a host's RDMA adapter. Each flow is one queue pair.
type NIC struct {
	MTU               units.Bytes  `yaml:"mtu" doc:"Payload of a full packet. Default 4096B." range:"64B..16KiB"`
	MessageSize       units.Bytes  `yaml:"message_size" doc:"A longer flow is cut into messages of this size. Default 1GiB." range:"1B..2GiB"`
	DSCP              *int         `yaml:"dscp" doc:"Marking of data, unless the workload has its own. Default 26." range:"0..63"`
	PCP               *int         `yaml:"pcp" doc:"VLAN priority of data. Default: the DSCP divided by 8." range:"0..7"`
	CNPDSCP           *int         `yaml:"cnp_dscp" doc:"Marking of CNPs; their PCP is this divided by 8. Default 48." range:"0..63"`
	AckDSCP           *int         `yaml:"ack_dscp" doc:"Marking of ACKs; their PCP is this divided by 8. Default: that of the data." range:"0..63"`
	AckEvery          int          `yaml:"ack_every" doc:"Packets for each ACK; a message's last always gets one. Default 64, as in NICs' drivers; 1 where congestion control, recovery or balancing goes by ACKs." range:"1..65536"`
	RetransmitTimeout *units.Time  `yaml:"retransmit_timeout" doc:"Time without progress before resending; 0s means never. Default: longer than a packet can wait in this fabric's buffers, and at least 4ms." range:"0s..1h"`
	JobTimeout        *units.Time  `yaml:"job_timeout" doc:"The same for the queue pairs of a job. Default: retransmit_timeout if that is given or there are planes, and otherwise NCCL's 4.29s." range:"0s..1h"`
	TimeoutRTTs       *int         `yaml:"timeout_rtts" doc:"The timeout is at least this many base round trips. Default 3, or 0 if retransmit_timeout is given." range:"0..1000"`
	Retries           *int         `yaml:"retries" doc:"Resends without progress before a flow fails. Default 7." range:"0..1000"`
	Recovery          string       `yaml:"recovery" doc:"What is sent again after a loss: all from the lost packet, all of its message, or only what was lost. The requester's setting holds at both ends. Default go-back-n." enum:"go-back-n,go-back-0,irn"`
	IRN               IRN          `yaml:"irn" doc:"For recovery irn."`
	OutOfOrder        *bool        `yaml:"out_of_order" doc:"As a receiver of RC writes and sends, it keeps packets that come early and reports a loss only as the next two keys say. Default false, or true with topology.planes."`
	ReorderWindow     int          `yaml:"reorder_window" doc:"A packet that is more than this many early shows a loss. Default 4096." range:"1..16384"`
	ReorderTimeout    units.Time   `yaml:"reorder_timeout" doc:"So does a gap that stays open for a round trip and this long. Each connection then adapts that to the lateness and the losses that it sees. Default 100us." range:"1ns..1h"`
	MaxReads          int          `yaml:"max_reads" doc:"READs and atomics that a queue pair may have outstanding. Default 16." range:"1..255"`
	RNRTimer          units.Time   `yaml:"rnr_timer" doc:"How long a receiver that is not ready asks the sender to wait, rounded up to a step of the specification. Default 640us." range:"10us..655.36ms"`
	RNRRetries        *int         `yaml:"rnr_retries" doc:"Such refusals in a row that a sender bears. Default 7, which means any number." range:"0..7"`
	Generation        int          `yaml:"generation" doc:"Defaults for the next three keys. 1: one CNP in 50us, every CNP heeded, bursts of 16KiB. 2 and 3: a CNP for each mark, one heeded in 50us, no bursts." range:"1..3"`
	CNPInterval       *units.Time  `yaml:"cnp_interval" doc:"As a receiver, it sends a flow at most one CNP in this time. Default: the congestion control's." range:"0s..1s"`
	CutInterval       *units.Time  `yaml:"cut_interval" doc:"As a sender, it heeds at most one CNP of a flow in this time. Default 0s." range:"0s..1s"`
	Burst             *units.Bytes `yaml:"burst" doc:"A queue pair sends this much back to back, and is paced between such bursts. Default 0B: packet by packet." range:"0B..16MiB"`
	Pacing            *bool        `yaml:"pacing" doc:"False leaves only the congestion control's window. Default true."`
	Receive           Receive      `yaml:"receive" doc:"The receive pipeline. By default it keeps up with the link."`
}

// Receive is a NIC's receive buffer, and the pipeline that empties it one packet at a time.
type Receive struct {
	PCIeRate         units.Rate          `yaml:"pcie_rate" doc:"How fast the pipeline can move frames to the host. Default: no limit." range:"1Kbps..12.8Tbps"`
	XOFF             units.Bytes         `yaml:"xoff" doc:"A lossless priority pauses the link on holding this much, and resumes at half of it. Default 128KiB." range:"1B..1GiB"`
	Headroom         ByLink[units.Bytes] `yaml:"headroom" doc:"What a priority may hold beyond xoff. Default: enough for the worst case." range:"0B..64GiB"`
	RegisteredMemory units.Bytes         `yaml:"registered_memory" doc:"The memory that incoming data is spread over. Default: so little that its pages are always cached." range:"1B..100TB"`
	PageSize         units.Bytes         `yaml:"page_size" doc:"Size of its pages. Default 4KiB." range:"256B..16GiB"`
	PageCache        int                 `yaml:"page_cache" doc:"Address translations that the NIC holds. Default 2048." range:"1..16777216"`
	QPCache          int                 `yaml:"qp_cache" doc:"Queue pairs whose state the NIC holds. Default: all." range:"1..16777216"`
	MissDelay        *units.Time         `yaml:"miss_delay" doc:"How long a miss in either cache stalls the pipeline. Default 1us." range:"0s..1s"`
	Posted           int                 `yaml:"posted" doc:"Receives that the application keeps posted on each queue pair, for SENDs and immediate data. Default: always enough." range:"1..1000000"`
	RepostDelay      units.Time          `yaml:"repost_delay" doc:"How long it takes over each message, one after another, before it posts that receive again. Default 1us." range:"1ns..1s"`
	Watchdog         *units.Time         `yaml:"watchdog" doc:"After pausing for this long with the pipeline stopped, the NIC never pauses again. Default 0s, which means no watchdog." range:"0s..1h"`
}

// IRN is the settings of selective recovery.
type IRN struct {
	Window      units.Bytes `yaml:"window" doc:"Most payload beyond the oldest unacknowledged packet, up to 16,384 packets. Default: the bandwidth-delay product of the longest path." range:"1B..1GiB"`
	TimeoutLow  units.Time  `yaml:"timeout_low" doc:"The timeout with at most 3 packets in flight. Default 100us." range:"1us..1h"`
	TimeoutHigh units.Time  `yaml:"timeout_high" doc:"The timeout with more. Default 320us." range:"1us..1h"`
}

// TCP is a host's TCP stack. Its traffic has DSCP 0 unless the workload says otherwise.
type TCP struct {
	Algorithm     string      `yaml:"algorithm" doc:"Default reno." enum:"reno,dctcp"`
	MSS           units.Bytes `yaml:"mss" doc:"Payload of a full segment. Default 1460B." range:"64B..16KiB"`
	StackDelay    *units.Time `yaml:"stack_delay" doc:"From the application to the wire, and again from the wire to the application. Default 20us." range:"0s..1s"`
	InitialWindow int         `yaml:"initial_window" doc:"In segments. Default 10." range:"1..10000"`
	MaxWindow     units.Bytes `yaml:"max_window" doc:"The socket buffer. Default 4MiB." range:"16KiB..256MiB"`
	MinTimeout    units.Time  `yaml:"min_timeout" doc:"The least retransmit timeout. Default 5ms; Linux has 200ms." range:"1us..60s"`
	Retries       int         `yaml:"retries" doc:"Timeouts in a row, each twice the last, before a flow fails. Default 8; Linux has 15." range:"1..30"`
}
