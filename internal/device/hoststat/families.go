package hoststat

// A family is the NICs of one maker. Its tables give its own names for the counts that the rest of the package knows,
// most of which go by mlx5's. A * stands for each priority.
type family struct {
	maker      string
	statistics []synonym // of ethtool -S
	counters   []synonym // of an RDMA port
}

// A synonym makes a known count of the sum of a driver's own.
type synonym struct {
	known   string
	own     string // with + between them
	divisor uint64 // zero for one
	// isCommon says that other drivers use the name for something else, so it does not tell the family.
	isCommon bool
}

// Counts that mlx5 lacks, or that ethtool shows apart from a driver's statistics.
const (
	portBytesSent       = "port_bytes_sent"
	portBytesReceived   = "port_bytes_received"
	portFramesSent      = "port_frames_sent"
	portFramesReceived  = "port_frames_received"
	summedPFCSent       = "pfc_frames_sent"
	summedPFCReceived   = "pfc_frames_received"
	stompedFrames       = "stomped_frames"
	resentSegments      = "resent_segments"
	CorrectedBlocks     = "corrected_blocks"
	UncorrectableBlocks = "uncorrectable_blocks"
	CorrectedBits       = "corrected_bits"
)

// FECCounts are those of ethtool -I --show-fec, which are the same for every driver.
var FECCounts = []string{CorrectedBlocks, UncorrectableBlocks, CorrectedBits}

var families = []*family{broadcom, amd, intel}

// broadcom has the names of bnxt_en and bnxt_re.
var broadcom = &family{
	maker: "broadcom",
	statistics: []synonym{
		{known: portBytesSent, own: "tx_bytes", isCommon: true},
		{known: portBytesReceived, own: "rx_bytes", isCommon: true},
		{known: portFramesSent, own: "tx_total_frames"},
		{known: portFramesReceived, own: "rx_total_frames"},
		{known: "tx_prio*_bytes", own: "tx_bytes_pri*"},
		{known: "rx_prio*_bytes", own: "rx_bytes_pri*"},
		{known: "tx_prio*_pause", own: "tx_pfc_ena_frames_pri*"},
		{known: "rx_prio*_pause", own: "rx_pfc_ena_frames_pri*"},
		{known: "tx_prio*_pause_duration", own: "pfc_pri*_tx_duration_us"},
		{known: "rx_prio*_pause_duration", own: "pfc_pri*_rx_duration_us"},
		{known: "tx_global_pause", own: "tx_pause_frames", isCommon: true},
		{known: "rx_global_pause", own: "rx_pause_frames", isCommon: true},
		{known: "rx_discards_phy", own: "rx_stat_discard"},
		{known: "rx_crc_errors_phy", own: "rx_fcs_err_frames"},
		{known: "rx_pcs_symbol_err_phy", own: "rx_pcs_symbol_err"},
		{known: "rx_corrected_bits_phy", own: "rx_corrected_bits"},
		{known: CorrectedBlocks, own: "rx_fec_corrected_blocks"},
		{known: UncorrectableBlocks, own: "rx_fec_uncorrectable_blocks"},
		{known: "link_down_events_phy", own: "link_down_events"},
	},
	counters: []synonym{
		{known: "port_xmit_data", own: "tx_bytes", divisor: wordsToBytes, isCommon: true},
		{known: "port_rcv_data", own: "rx_bytes", divisor: wordsToBytes, isCommon: true},
		{known: "out_of_sequence", own: "oos_drop_count"},
		{known: "packet_seq_err", own: "seq_err_naks_rcvd"},
		{known: "local_ack_timeout_err", own: "to_retransmits"},
		{known: "req_transport_retries_exceeded", own: "max_retry_exceeded"},
		{known: "req_cqe_error", own: "bad_resp_err+local_qp_op_err+local_protection_err+mem_mgmt_op_err+" +
			"remote_invalid_req_err+remote_access_err+remote_op_err"},
		{known: "out_of_buffer", own: "rx_out_of_buffer"},
		{known: "np_ecn_marked_roce_packets", own: "rx_ecn_marked_pkts"},
		{known: "np_cnp_sent", own: "tx_cnp_pkts"},
		{known: "rp_cnp_handled", own: "rx_cnp_pkts"},
	},
}

// amd has the names of ionic and of nicctl. Its rx_bytes leaves RDMA out, and its frames_rx_pri_N stay at zero under
// load, so neither is used.
var amd = &family{
	maker: "amd",
	statistics: []synonym{
		{known: portBytesSent, own: "octets_tx_total"},
		{known: portBytesReceived, own: "octets_rx_all"},
		{known: portFramesSent, own: "frames_tx_all"},
		{known: portFramesReceived, own: "frames_rx_all"},
		{known: summedPFCSent, own: "frames_tx_pripause"},
		{known: summedPFCReceived, own: "frames_rx_pripause"},
		{known: "tx_prio*_pause_duration", own: "tx_pripause_*_1us_count"},
		{known: "rx_prio*_pause_duration", own: "rx_pripause_*_1us_count"},
		{known: "tx_global_pause", own: "frames_tx_pause"},
		{known: "rx_global_pause", own: "frames_rx_pause"},
		{known: "rx_discards_phy", own: "frames_rx_dropped"},
		{known: "rx_crc_errors_phy", own: "frames_rx_bad_fcs"},
		{known: stompedFrames, own: "frames_rx_stomped_crc"},
		{known: CorrectedBlocks, own: "rsfec_correctable_word"},
		{known: UncorrectableBlocks, own: "rsfec_uncorrectable_word"},
		{known: "link_down_events_phy", own: "number_of_link_down_events"},
	},
	counters: []synonym{
		{known: "port_xmit_data", own: "tx_rdma_ucast_bytes", divisor: wordsToBytes},
		{known: "port_rcv_data", own: "rx_rdma_ucast_bytes", divisor: wordsToBytes},
		{known: "port_xmit_packets", own: "tx_rdma_ucast_pkts"},
		{known: "port_rcv_packets", own: "rx_rdma_ucast_pkts"},
		{known: "out_of_sequence", own: "resp_rx_outouf_seq"}, // as the firmware spells it
		{known: "packet_seq_err", own: "req_rx_pkt_seq_err"},
		{known: "req_transport_retries_exceeded", own: "req_tx_retry_excd_err"},
		{known: "req_cqe_error", own: "req_rx_cqe_err"},
		{known: "req_cqe_flush_error", own: "req_rx_cqe_flush"},
		{known: "out_of_buffer", own: "resp_rx_outof_buf"},
		{known: "np_ecn_marked_roce_packets", own: "rx_rdma_ecn_pkts"},
		{known: "np_cnp_sent", own: "tx_rdma_cnp_pkts"},
		{known: "rp_cnp_handled", own: "rx_rdma_cnp_pkts"},
	},
}

// intel has the names of ice and irdma. Only the third generation counts gaps and timeouts, and none counts queue
// pairs that gave up.
var intel = &family{
	maker: "intel",
	statistics: []synonym{
		{known: portBytesSent, own: "tx_bytes.nic"},
		{known: portBytesReceived, own: "rx_bytes.nic"},
		{known: portFramesSent, own: "tx_unicast.nic"},
		{known: portFramesReceived, own: "rx_unicast.nic"},
		{known: "tx_prio*_pause", own: "tx_priority_*_xoff.nic"},
		{known: "rx_prio*_pause", own: "rx_priority_*_xoff.nic"},
		{known: "tx_global_pause", own: "link_xoff_tx.nic"},
		{known: "rx_global_pause", own: "link_xoff_rx.nic"},
		{known: "rx_discards_phy", own: "rx_dropped.nic"},
		{known: "rx_crc_errors_phy", own: "rx_crc_errors.nic"},
		{known: "rx_symbol_err_phy", own: "illegal_bytes.nic"},
	},
	counters: []synonym{
		{known: "port_xmit_data", own: "ip4OutOctets+ip6OutOctets", divisor: wordsToBytes},
		{known: "port_rcv_data", own: "ip4InOctets+ip6InOctets", divisor: wordsToBytes},
		{known: resentSegments, own: "RetransSegs"},
		{known: resentSegments, own: "tcpRetransSegs"},
		{known: "out_of_sequence", own: "Rcvd Out of order packets"},
		{known: "packet_seq_err", own: "Nak Sequence Error"},
		{known: "local_ack_timeout_err", own: "RTO"},
		{known: "np_ecn_marked_roce_packets", own: "RxECNMrkd"},
		{known: "np_cnp_sent", own: "cnpSent"},
		{known: "rp_cnp_handled", own: "cnpHandled"},
		{known: "rp_cnp_ignored", own: "cnpIgnored"},
	},
}
