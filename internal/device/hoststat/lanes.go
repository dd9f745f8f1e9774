package hoststat

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
)

const microsecondsToNs = 1000

var symbolErrors = []string{"rx_symbol_err_phy", "rx_pcs_symbol_err_phy", UncorrectableBlocks}

// DropSymbolErrors is for a reading that lacks one of their counts by a fault. The sum of the rest would seem to jump
// when that came back.
func (c Counts) DropSymbolErrors() {
	for _, name := range symbolErrors {
		delete(c, name)
	}
}

var (
	trafficRules = []Rule{
		sumOf(telemetry.TxBytes, wordsToBytes, "port_xmit_data"),
		sumOf(telemetry.RxBytes, wordsToBytes, "port_rcv_data"),
		sumOf(telemetry.TxPackets, 1, "port_xmit_packets"),
		sumOf(telemetry.RxPackets, 1, "port_rcv_packets"),
		sumOf(telemetry.Retransmissions, 1, resentSegments),
		sumOf(telemetry.Retransmissions, 1, "out_of_sequence", "packet_seq_err"),
		sumOf(telemetry.Retransmissions, 1, "out_of_sequence", "packet_seq_err", "local_ack_timeout_err"),
		sumOf(telemetry.CNPsReceived, 1, "rp_cnp_handled"),
		sumOf(telemetry.Timeouts, 1, "local_ack_timeout_err"),
		sumOf(telemetry.RetriesExceeded, 1, "req_rnr_retries_exceeded"),
		sumOf(telemetry.RetriesExceeded, 1, "req_transport_retries_exceeded"),
		sumOf(telemetry.RetriesExceeded, 1, "req_transport_retries_exceeded", "req_rnr_retries_exceeded"),
		sumOf(telemetry.FailedRequests, 1, "req_cqe_error"),
		sumOf(telemetry.FlushedRequests, 1, "req_cqe_flush_error"),
	}
	linkRules       = []Rule{sumOf(telemetry.LinkIsDown, 1, LinkIsDown), sumOf(telemetry.RateMbps, 1, RateMbps)}
	infiniBandRules = slices.Concat(trafficRules, linkRules, []Rule{
		sumOf(telemetry.XmitWait, 1, "port_xmit_wait"), sumOf(telemetry.EgressDrops, 1, "port_xmit_discards"),
		sumOf(telemetry.CRCErrors, 1, "port_rcv_errors"), sumOf(telemetry.SymbolErrors, 1, "symbol_error"),
		sumOf(telemetry.LinkDowns, 1, "link_downed"),
	})
	// A RoCE port's own counters are of RDMA alone. Those of its interface are of all traffic, and win
	// where both are read.
	roceRules = slices.Concat(trafficRules, linkRules, []Rule{
		sumOf(telemetry.RDMABytesSent, wordsToBytes, "port_xmit_data"),
		sumOf(telemetry.RDMABytesReceived, wordsToBytes, "port_rcv_data"),
	})
	nicRules = slices.Concat(linkRules, pauseRules("global"), []Rule{
		sumOf(telemetry.TxBytes, 1, "tx_bytes_phy"), sumOf(telemetry.RxBytes, 1, "rx_bytes_phy"),
		sumOf(telemetry.TxPackets, 1, "tx_packets_phy"), sumOf(telemetry.RxPackets, 1, "rx_packets_phy"),
		sumOf(telemetry.TxBytes, 1, portBytesSent), sumOf(telemetry.RxBytes, 1, portBytesReceived),
		sumOf(telemetry.TxPackets, 1, portFramesSent), sumOf(telemetry.RxPackets, 1, portFramesReceived),
		sumOf(telemetry.StompedFrames, 1, stompedFrames),
		sumOf(telemetry.CRCErrors, 1, "rx_crc_errors"), sumOf(telemetry.CRCErrors, 1, "rx_crc_errors_phy"),
		sumOf(telemetry.LinkDowns, 1, CarrierDowns), sumOf(telemetry.LinkDowns, 1, "link_down_events_phy"),
		sumOf(telemetry.WatchdogDetections, 1, "tx_pause_storm_error_events"),
		AnyOf(telemetry.SymbolErrors, symbolErrors...),
		sumOf(telemetry.CorrectedBits, 1, CorrectedBlocks),
		sumOf(telemetry.CorrectedBits, 1, CorrectedBits),
		sumOf(telemetry.CorrectedBits, 1, "rx_corrected_bits_phy"),
		sumOf(telemetry.RDMABytesSent, 1, "tx_vport_rdma_unicast_bytes"),
		sumOf(telemetry.RDMABytesReceived, 1, "rx_vport_rdma_unicast_bytes"),
	})
	// These stand in where a reading has no such counts by priority.
	wholeDropRules  = []Rule{sumOf(telemetry.IngressDrops, 1, "rx_discards_phy")}
	wholePauseRules = []Rule{
		sumOf(telemetry.PauseFramesSent, 1, "tx_pause_ctrl_phy"),
		sumOf(telemetry.PauseFramesReceived, 1, "rx_pause_ctrl_phy"),
	}
	summedPauseRules = []Rule{
		AnyOf(telemetry.PauseFramesSent, summedPFCSent, "tx_global_pause"),
		AnyOf(telemetry.PauseFramesReceived, summedPFCReceived, "rx_global_pause"),
	}
	priorityRules = func() (rules [priorityCount][]Rule) {
		for i := range rules {
			p := "prio" + strconv.Itoa(i)
			rules[i] = append(pauseRules(p), sumOf(telemetry.TxBytes, 1, "tx_"+p+"_bytes"),
				sumOf(telemetry.RxBytes, 1, "rx_"+p+"_bytes"), sumOf(telemetry.TxPackets, 1, "tx_"+p+"_packets"),
				sumOf(telemetry.RxPackets, 1, "rx_"+p+"_packets"),
				sumOf(telemetry.IngressDrops, 1, "rx_"+p+"_buf_discard"),
				sumOf(telemetry.IngressDrops, 1, "rx_"+p+"_discards"),
				sumOf(telemetry.IngressDrops, 1, "rx_"+p+"_discards", "rx_"+p+"_buf_discard", "rx_"+p+"_cong_discard"),
				sumOf(telemetry.Marks, 1, "rx_"+p+"_marked"))
		}
		return rules
	}()
)

func pauseRules(of string) []Rule {
	return []Rule{
		sumOf(telemetry.PauseFramesSent, 1, "tx_"+of+"_pause"),
		sumOf(telemetry.PausingNs, microsecondsToNs, "tx_"+of+"_pause_duration"),
		sumOf(telemetry.PauseFramesReceived, 1, "rx_"+of+"_pause"),
		sumOf(telemetry.PausedNs, microsecondsToNs, "rx_"+of+"_pause_duration"),
	}
}

// AddInfiniBand takes the counts as those of a port of an InfiniBand adapter or switch.
func (c Counts) AddInfiniBand(lanes *telemetry.Lanes, port string) {
	c.apply(infiniBandRules, lanes, port, telemetry.WholePort)
}

// EthernetLanes has the interfaces, each with the counters of its RDMA port. A port whose interface cannot be told goes
// by its own name, such as mlx5_0/1.
func (h *Host) EthernetLanes() []telemetry.Lane {
	var lanes telemetry.Lanes
	interfaces := slices.Sorted(maps.Keys(h.NICs))
	ids := slices.DeleteFunc(h.PortIDs(), func(id PortID) bool { return h.Ports[id].LinkLayer == InfiniBand })
	familyOf := map[string]*family{}
	for _, id := range ids {
		name := h.Ports[id].Interface
		if isOnlyPair := len(ids) == 1 && len(interfaces) == 1; isOnlyPair && (name == "" || interfaces[0] == "") {
			name = interfaces[0]
		} else if name == "" {
			name = id.String()
		}
		h.Ports[id].Counts.apply(roceRules, &lanes, name, telemetry.WholePort)
		familyOf[name] = h.Ports[id].Counts.family()
	}
	for _, name := range interfaces {
		h.NICs[name].addInterface(&lanes, name)
		familyOf[name] = cmp.Or(h.NICs[name].family(), familyOf[name])
	}
	for i := range lanes.List {
		lane := &lanes.List[i]
		lane.Names = &counterNames()[familyOf[lane.Port]][lane.Priority]
	}
	return lanes.List
}

func (c Counts) addInterface(lanes *telemetry.Lanes, name string) {
	c.apply(nicRules, lanes, name, telemetry.WholePort)
	_, pausesAll := c["rx_global_pause"]
	if pausesAll || !c.hasSuffix("_discards", "_buf_discard") {
		c.apply(wholeDropRules, lanes, name, telemetry.WholePort)
	}
	if !c.hasSuffix("_pause", "_pause_duration") {
		c.apply(wholePauseRules, lanes, name, telemetry.WholePort)
	}
	if c.hasSuffix(summedPFCSent, summedPFCReceived) {
		c.apply(summedPauseRules, lanes, name, telemetry.WholePort)
		lanes.SetSumsPauses(name)
	}
	if c.family() != nil { // which count 802.3x frames whether or not that is on
		lanes.SetMayBeLossy(name, telemetry.WholePort)
	}
	mayBeLossy := c.countsPausesEverywhere()
	for priority, rules := range priorityRules {
		c.apply(rules, lanes, name, telemetry.Priority(priority))
		if mayBeLossy {
			lanes.SetMayBeLossy(name, telemetry.Priority(priority))
		}
	}
}

// Remarks say what is missing from the reading, apart from the counters of InfiniBand ports.
func (h *Host) Remarks() (remarks []string) {
	for _, name := range slices.Sorted(maps.Keys(h.NICs)) {
		if strings.HasPrefix(name, CardPrefix) {
			remarks = append(remarks, name+" is not tied to an interface; also save nicctl show lif -j")
		}
		countsPauses := h.NICs[name].hasSuffix("_pause", summedPFCSent, summedPFCReceived)
		if !countsPauses && !h.Failed[name] && h.NICs[name][UnknownNames] == 0 {
			remarks = append(remarks, strings.TrimSpace(name+" has no pause counters: PFC is off, "+
				"or its driver is not mlx5, bnxt_en, ionic or ice"))
		}
	}
	for _, id := range h.PortIDs() {
		if port := h.Ports[id]; port.LinkLayer != InfiniBand {
			remarks = append(remarks, port.Counts.Remarks(id.String())...)
		}
	}
	return remarks
}

// Remarks say which counters of a port have saturated.
func (c Counts) Remarks(port string) []string {
	if names := c.Saturated(); names != nil {
		return []string{"port " + port + " has saturated counters, which are left out: " + strings.Join(names, ", ")}
	}
	return nil
}

// hasSuffix reports whether the name of any count ends in one of some.
func (c Counts) hasSuffix(suffixes ...string) bool {
	for name := range c {
		if slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			return true
		}
	}
	return false
}

var nicStatistics, portCounters = func() (nic, port map[string]bool) {
	namesOf := func(rules []Rule, metrics []*metric) map[string]bool {
		names := map[string]bool{}
		for _, r := range rules {
			for _, name := range r.Names {
				names[name] = true
			}
		}
		for _, m := range metrics {
			for _, name := range m.everyCount() {
				names[name] = true
			}
		}
		for _, name := range []string{LinkIsDown, RateMbps, CarrierDowns, UnknownNames} {
			delete(names, name)
		}
		return names
	}
	ofNICs := slices.Concat(append(priorityRules[:], nicRules, wholeDropRules, wholePauseRules, summedPauseRules)...)
	return namesOf(ofNICs, nicMetrics), namesOf(infiniBandRules, portMetrics)
}()

// IsNICStatistic reports whether a name of ethtool -S may be of use. Call TranslateNIC once all are read.
func IsNICStatistic(name string) bool {
	return nicStatistics[name] || statisticsGlossary.has(name)
}

// IsPortCounter reports whether a file under counters or hw_counters is of use. Call TranslatePort once all are read.
func IsPortCounter(name string) bool { return portCounters[name] || countersGlossary.has(name) }
