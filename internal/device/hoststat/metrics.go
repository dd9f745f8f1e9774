package hoststat

import (
	"strconv"
	"strings"
)

// A metric of the agent shows a count, or with a label all those that fit a pattern.
type metric struct {
	name, count string // a * in the count stands for the value of the label
	help        string
	label       string
	factor      float64 // zero for one
	isSetting   bool
}

func (m *metric) isCounter() bool { return strings.HasSuffix(m.name, "_total") }

// everyCount lists the counters that the metric may show.
func (m *metric) everyCount() (names []string) {
	if !m.isCounter() {
		return nil
	}
	if m.label == "" {
		return []string{m.count}
	}
	for priority := range priorityCount {
		names = append(names, m.countFor(strconv.Itoa(priority)))
	}
	return names
}

func (m *metric) countFor(label string) string { return strings.Replace(m.count, "*", label, 1) }

// labelOf reports whether the metric shows a count.
func (m *metric) labelOf(count string) (label string, shows bool) {
	before, after, isPattern := strings.Cut(m.count, "*")
	if !isPattern {
		return "", count == m.count
	}
	label, begins := strings.CutPrefix(count, before)
	label, ends := strings.CutSuffix(label, after)
	return label, begins && ends && (m.label != "priority" || len(label) == 1)
}

const (
	microseconds = 1e-6
	megabits     = 1e6
)

const familyHelp = "1, with the maker whose names for counters were translated. There is none for mlx5."

var portMetrics = []*metric{
	{name: "sluice_rdma_tx_bytes_total", count: "port_xmit_data", factor: wordsToBytes, help: "Bytes sent."},
	{name: "sluice_rdma_rx_bytes_total", count: "port_rcv_data", factor: wordsToBytes, help: "Bytes received."},
	{name: "sluice_rdma_tx_packets_total", count: "port_xmit_packets", help: "Packets sent."},
	{name: "sluice_rdma_rx_packets_total", count: "port_rcv_packets", help: "Packets received."},
	{
		name:  "sluice_rdma_tx_wait_ticks_total",
		count: "port_xmit_wait",
		help:  "Ticks in which data waited and none was sent.",
	},
	{
		name:  "sluice_rdma_tx_discards_total",
		count: "port_xmit_discards",
		help:  "Packets discarded because the port was down or congested.",
	},
	{name: "sluice_rdma_rx_errors_total", count: "port_rcv_errors", help: "Packets received with an error."},
	{name: "sluice_rdma_symbol_errors_total", count: "symbol_error", help: "Errors on the physical lanes."},
	{name: "sluice_rdma_link_downs_total", count: "link_downed", help: "Times that the link failed to recover."},
	{name: "sluice_rdma_link_recoveries_total", count: "link_error_recovery", help: "Times that the link recovered."},
	{name: "sluice_rdma_out_of_sequence_total", count: "out_of_sequence", help: "Packets received after a gap."},
	{name: "sluice_rdma_sequence_naks_total", count: "packet_seq_err", help: "NAKs received for a gap."},
	{name: "sluice_rdma_ack_timeouts_total", count: "local_ack_timeout_err", help: "Retransmit timeouts."},
	{
		name:  "sluice_rdma_retries_exceeded_total",
		count: "req_transport_retries_exceeded",
		help:  "Queue pairs that gave up after timeouts.",
	},
	{
		name:  "sluice_rdma_rnr_retries_exceeded_total",
		count: "req_rnr_retries_exceeded",
		help:  "Queue pairs that gave up after RNR NAKs.",
	},
	{name: "sluice_rdma_failed_requests_total", count: "req_cqe_error", help: "Requests that completed with an error."},
	{name: "sluice_rdma_flushed_requests_total", count: "req_cqe_flush_error", help: "Requests that were flushed."},
	{
		name:  "sluice_rdma_unknown_names",
		count: UnknownNames,
		help:  "1 if the driver's names for its counters are not known.",
	},
	{
		name:  "sluice_rdma_adaptive_retransmissions_total",
		count: "roce_adp_retrans",
		help:  "Retransmissions before the timeout.",
	},
	{
		name:  "sluice_rdma_out_of_buffer_total",
		count: "out_of_buffer",
		help:  "Packets dropped for want of a posted receive.",
	},
	{
		name:  "sluice_rdma_marked_packets_total",
		count: "np_ecn_marked_roce_packets",
		help:  "Packets received with an ECN mark.",
	},
	{name: "sluice_rdma_resent_segments_total", count: resentSegments, help: "Segments that irdma sent again."},
	{name: "sluice_rdma_family", count: FamilyPrefix + "*", label: "family", help: familyHelp},
	{name: "sluice_rdma_cnps_sent_total", count: "np_cnp_sent", help: "CNPs sent."},
	{name: "sluice_rdma_cnps_handled_total", count: "rp_cnp_handled", help: "CNPs that slowed a sender."},
	{name: "sluice_rdma_cnps_ignored_total", count: "rp_cnp_ignored", help: "CNPs ignored."},
	{name: "sluice_rdma_link_down", count: LinkIsDown, help: "1 if the port is enabled and not active."},
	{name: "sluice_rdma_rate_bits_per_second", count: RateMbps, factor: megabits, help: "The rate of an active port."},
	{
		name:      "sluice_rdma_traffic_class",
		count:     TrafficClass,
		isSetting: true,
		help:      "The traffic class byte that the driver imposes.",
	},
}

var nicMetrics = []*metric{
	{name: "sluice_nic_tx_bytes_total", count: "tx_prio*_bytes", label: "priority", help: "Bytes sent."},
	{name: "sluice_nic_rx_bytes_total", count: "rx_prio*_bytes", label: "priority", help: "Bytes received."},
	{name: "sluice_nic_tx_packets_total", count: "tx_prio*_packets", label: "priority", help: "Packets sent."},
	{name: "sluice_nic_rx_packets_total", count: "rx_prio*_packets", label: "priority", help: "Packets received."},
	{name: "sluice_nic_tx_pause_frames_total", count: "tx_prio*_pause", label: "priority", help: "PFC frames sent."},
	{
		name:  "sluice_nic_rx_pause_frames_total",
		count: "rx_prio*_pause",
		label: "priority",
		help:  "PFC frames received.",
	},
	{
		name:   "sluice_nic_tx_pause_seconds_total",
		count:  "tx_prio*_pause_duration",
		label:  "priority",
		factor: microseconds,
		help:   "Time for which the NIC paused its switch.",
	},
	{
		name:   "sluice_nic_rx_pause_seconds_total",
		count:  "rx_prio*_pause_duration",
		label:  "priority",
		factor: microseconds,
		help:   "Time for which the NIC was paused.",
	},
	{
		name:  "sluice_nic_rx_discards_total",
		count: "rx_prio*_discards",
		label: "priority",
		help:  "Packets dropped for lack of buffer.",
	},
	{
		name:  "sluice_nic_rx_host_buffer_discards_total",
		count: "rx_prio*_buf_discard",
		label: "priority",
		help:  "Packets dropped for lack of this host's buffer.",
	},
	{
		name:  "sluice_nic_rx_congestion_discards_total",
		count: "rx_prio*_cong_discard",
		label: "priority",
		help:  "Packets dropped for this host's congestion.",
	},
	{
		name:  "sluice_nic_rx_marked_total",
		count: "rx_prio*_marked",
		label: "priority",
		help:  "Packets that the NIC marked with ECN.",
	},
	{name: "sluice_nic_tx_global_pause_frames_total", count: "tx_global_pause", help: "802.3x frames sent."},
	{name: "sluice_nic_rx_global_pause_frames_total", count: "rx_global_pause", help: "802.3x frames received."},
	{
		name:   "sluice_nic_tx_global_pause_seconds_total",
		count:  "tx_global_pause_duration",
		factor: microseconds,
		help:   "Time for which the NIC paused its switch by 802.3x.",
	},
	{
		name:   "sluice_nic_rx_global_pause_seconds_total",
		count:  "rx_global_pause_duration",
		factor: microseconds,
		help:   "Time for which the NIC was paused by 802.3x.",
	},
	{
		name:  "sluice_nic_port_discards_total",
		count: "rx_discards_phy",
		help:  "Packets of any priority dropped for lack of buffer.",
	},
	{
		name:  "sluice_nic_pause_storm_warnings_total",
		count: "tx_pause_storm_warning_events",
		help:  "Times that the NIC sent pauses for long.",
	},
	{
		name:  "sluice_nic_pause_storm_errors_total",
		count: "tx_pause_storm_error_events",
		help:  "Times that the NIC stopped its own storm.",
	},
	{name: "sluice_nic_crc_errors_total", count: "rx_crc_errors_phy", help: "Frames received with a bad checksum."},
	{
		name:  "sluice_nic_symbol_errors_total",
		count: "rx_pcs_symbol_err_phy",
		help:  "Symbol errors that FEC did not correct.",
	},
	{name: "sluice_nic_coding_drops_total", count: "rx_symbol_err_phy", help: "Packets dropped for symbol errors."},
	{name: "sluice_nic_corrected_bits_total", count: "rx_corrected_bits_phy", help: "Bits that FEC corrected."},
	{name: "sluice_nic_fec_corrected_bits_total", count: CorrectedBits, help: "Bits that FEC corrected, by netlink."},
	{name: "sluice_nic_fec_corrected_blocks_total", count: CorrectedBlocks, help: "Codewords that FEC corrected."},
	{
		name:  "sluice_nic_fec_uncorrectable_blocks_total",
		count: UncorrectableBlocks,
		help:  "Codewords that FEC could not correct.",
	},
	{name: "sluice_nic_stomped_frames_total", count: stompedFrames, help: "Frames that a switch had marked as bad."},
	{name: "sluice_nic_port_tx_bytes_total", count: portBytesSent, help: "Bytes sent in all priorities."},
	{name: "sluice_nic_port_rx_bytes_total", count: portBytesReceived, help: "Bytes received in all priorities."},
	{name: "sluice_nic_port_tx_packets_total", count: portFramesSent, help: "Packets sent in all priorities."},
	{name: "sluice_nic_port_rx_packets_total", count: portFramesReceived, help: "Packets received in all priorities."},
	{name: "sluice_nic_port_tx_pfc_frames_total", count: summedPFCSent, help: "PFC frames sent in all priorities."},
	{
		name:  "sluice_nic_port_rx_pfc_frames_total",
		count: summedPFCReceived,
		help:  "PFC frames received in all priorities.",
	},
	{name: "sluice_nic_family", count: FamilyPrefix + "*", label: "family", help: familyHelp},
	{
		name:      "sluice_nic_address",
		count:     AddressPrefix + "*",
		label:     "address",
		isSetting: true,
		help:      "1, with an IP address of the interface.",
	},
	{name: "sluice_nic_rdma_tx_bytes_total", count: "tx_vport_rdma_unicast_bytes", help: "Bytes of unicast RDMA sent."},
	{
		name:  "sluice_nic_rdma_rx_bytes_total",
		count: "rx_vport_rdma_unicast_bytes",
		help:  "Bytes of unicast RDMA received.",
	},
	{
		name:  "sluice_nic_unknown_names",
		count: UnknownNames,
		help:  "1 if the driver's names for its statistics are not known.",
	},
	{name: "sluice_nic_link_downs_total", count: CarrierDowns, help: "Times that the carrier was lost."},
	{name: "sluice_nic_link_down", count: LinkIsDown, help: "1 if the interface is up and has no carrier."},
	{name: "sluice_nic_rate_bits_per_second", count: RateMbps, factor: megabits, help: "The rate of the link."},
	{name: "sluice_nic_mtu_bytes", count: MTU, isSetting: true, help: "The MTU."},
	{
		name:      "sluice_nic_pfc_enabled",
		count:     PFCPrefix + "*",
		label:     "priority",
		isSetting: true,
		help:      "1 if the priority has PFC.",
	},
	{
		name:      "sluice_nic_global_pause_enabled",
		count:     PausePrefix + "*",
		label:     "direction",
		isSetting: true,
		help:      "1 if 802.3x is on.",
	},
	{
		name:      "sluice_nic_dscp_table",
		count:     DSCPPrefix + "*",
		label:     "entries",
		isSetting: true,
		help:      "1, with DCB's pairs of DSCP and priority.",
	},
	{
		name:      "sluice_nic_ecn_setting",
		count:     ECNPrefix + "*",
		label:     "setting",
		isSetting: true,
		help:      "A file under the interface's ecn folder in sysfs.",
	},
}

// ReadTimeMetric is one that every agent has.
const ReadTimeMetric = "sluice_host_read_timestamp_seconds"

// The metrics that show no count.
var (
	portInfo   = &metric{name: "sluice_rdma_port_info", help: "1, with the port's interface, link layer and GUID."}
	saturation = &metric{
		name: "sluice_rdma_counter_saturated",
		help: "1 for a counter that has stopped at its ceiling, and is left out.",
	}
	hostInfo   = &metric{name: "sluice_host_info", help: "1, with the host's name."}
	readFailed = &metric{
		name: "sluice_host_read_failed",
		help: "1 if a device or an interface gave an error, or no answer in time.",
	}
	readTime = &metric{name: ReadTimeMetric, help: "When the counters were read."}
)
