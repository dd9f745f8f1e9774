package hoststat

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// Sample is one value of one series of Prometheus's.
type Sample struct {
	Name   string
	Labels map[string]string
	Value  float64
}

// A taker adds a sample, whose value is a number and not negative.
type taker struct {
	take      func(h *Host, s Sample)
	isSetting bool
}

var takers = func() map[string]taker {
	all := map[string]taker{
		portInfo.name:   {take: (*Host).takePortInfo},
		saturation.name: {take: (*Host).takeSaturation},
		hostInfo.name:   {take: func(h *Host, s Sample) { h.Name = s.Labels["hostname"] }},
		readFailed.name: {take: func(h *Host, s Sample) { h.SetFailed(s.Labels["device"], s.Value > 0) }},
		readTime.name: {take: func(h *Host, s Sample) {
			const mostMicroseconds = 1 << 53 // so that the nanoseconds fit in an Instant
			h.ReadAt = telemetry.Instant(countOf(s.Value, microseconds) % mostMicroseconds * microsecondsToNs)
			h.fromAgent = true
		}},
		"sluice_pingmesh_answered_total":         {take: probeTaker(answered, 1)},
		"sluice_pingmesh_lost_total":             {take: probeTaker(lost, 1)},
		"sluice_pingmesh_answered_seconds_total": {take: probeTaker(roundTrips, 1e-9)},
	}
	for _, m := range slices.Concat(portMetrics, nodeExporterPortMetrics) {
		all[m.name] = taker{
			func(h *Host, s Sample) {
				h.portOf(s).Counts[m.countFor(s.Labels[m.label])] = countOf(s.Value, m.factor)
			},
			m.isSetting,
		}
	}
	for _, m := range nicMetrics {
		all[m.name] = taker{func(h *Host, s Sample) {
			h.NIC(s.Labels["interface"])[m.countFor(s.Labels[m.label])] = countOf(s.Value, m.factor)
		}, m.isSetting}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(nicStatistics)),
		slices.Collect(maps.Keys(statisticsGlossary.byOwnName))) {
		// Its infiniband collector has mlx5's traffic. Two origins for one counter would make it jump when one fails.
		isTraffic := strings.HasSuffix(name, "bytes_phy") || strings.HasSuffix(name, "packets_phy")
		isElsewhere := name == "rx_crc_errors" || slices.Contains(notOfMlx5, name) || slices.Contains(FECCounts, name)
		if !isTraffic && !isElsewhere {
			all[nodeExporterName(name)] = taker{take: func(h *Host, s Sample) {
				h.NIC(s.Labels["device"])[name] = countOf(s.Value, 1)
			}}
		}
	}
	return all
}()

// The names under which a port's two numbers of state wait for Complete.
const (
	StateID         = "state"
	PhysicalStateID = "phys_state"
)

// These are as Linux numbers them.
const (
	StateDown          = 1
	StateActive        = 4
	PhysicallyDisabled = 3
)

// SetState takes the numbers that begin a port's files state and phys_state.
func (c Counts) SetState(state, physical uint64) {
	c[LinkIsDown] = telemetry.OneIf(state != StateActive && physical != PhysicallyDisabled)
	if state != StateActive {
		delete(c, RateMbps) // which is then the lowest there is
	}
}

// SetRate takes the text of a port's file rate, such as 100 Gb/sec (4X EDR).
func (c Counts) SetRate(text string) {
	gigabits, _, _ := strings.Cut(text, " ")
	if rate, err := strconv.ParseFloat(gigabits, 64); err == nil && rate > 0 && rate < 1e6 {
		c[RateMbps] = uint64(rate * 1000)
	}
}

// NodeExporterMetrics are those of which node_exporter has one if it has any that is of use.
var NodeExporterMetrics = []string{"node_infiniband_state_id", "node_ethtool_info"}

var nodeExporterPortMetrics = []*metric{
	{name: "node_infiniband_port_data_transmitted_bytes_total", count: "port_xmit_data", factor: wordsToBytes},
	{name: "node_infiniband_port_data_received_bytes_total", count: "port_rcv_data", factor: wordsToBytes},
	{name: "node_infiniband_port_packets_transmitted_total", count: "port_xmit_packets"},
	{name: "node_infiniband_port_packets_received_total", count: "port_rcv_packets"},
	{name: "node_infiniband_port_transmit_wait_total", count: "port_xmit_wait"},
	{name: "node_infiniband_port_discards_transmitted_total", count: "port_xmit_discards"},
	{name: "node_infiniband_port_errors_received_total", count: "port_rcv_errors"},
	{name: "node_infiniband_symbol_error_total", count: "symbol_error"},
	{name: "node_infiniband_link_downed_total", count: "link_downed"},
	{name: "node_infiniband_out_of_sequence_packets_received_total", count: "out_of_sequence"},
	{name: "node_infiniband_packet_sequence_errors_total", count: "packet_seq_err"},
	{name: "node_infiniband_local_ack_timeout_errors_total", count: "local_ack_timeout_err"},
	{name: "node_infiniband_req_cqes_errors_total", count: "req_cqe_error"},
	{name: "node_infiniband_req_cqes_flush_errors_total", count: "req_cqe_flush_error"},
	{name: "node_infiniband_rp_cnp_packets_handled_total", count: "rp_cnp_handled"},
	{name: "node_infiniband_rate_bytes_per_second", count: RateMbps, factor: megabits / 8},
	{name: "node_infiniband_state_id", count: StateID},
	{name: "node_infiniband_physical_state_id", count: PhysicalStateID},
}

// nodeExporterName is that which its ethtool collector gives a statistic.
func nodeExporterName(statistic string) string {
	words := strings.FieldsFunc(statistic, func(r rune) bool { return r == '_' || r == '.' })
	for i, word := range words {
		words[i] = cmp.Or(map[string]string{"rx": "received", "tx": "transmitted"}[word], word)
	}
	if statistic == "rx_bytes" || statistic == "tx_bytes" {
		words = append(words, "total")
	}
	return "node_ethtool_" + strings.Join(words, "_")
}

// IsMetric reports whether Take has a use for one.
func IsMetric(name string) bool { return takers[name].take != nil }

// Metrics are all those, in order.
func Metrics(withSettings bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(takers)),
		func(name string) bool { return takers[name].isSetting && !withSettings })
}

// Take adds a sample of the agent's, or of node_exporter's. Call Complete after the last.
func (h *Host) Take(s Sample) {
	if t := takers[s.Name]; t.take != nil && s.Value >= 0 && !math.IsInf(s.Value, 1) {
		t.take(h, s)
	}
}

// Complete works out what takes several samples, or several files.
func (h *Host) Complete() {
	for name, counts := range h.NICs {
		wasEmpty := len(counts) == 0
		counts.TranslateNIC()
		if len(counts) == 0 && !wasEmpty { // it had only names that any driver has
			delete(h.NICs, name)
		}
	}
	for _, port := range h.Ports {
		port.Counts.TranslatePort()
		if state, ok := port.Counts[StateID]; ok {
			physical := port.Counts[PhysicalStateID]
			if port.LinkLayer != InfiniBand && (port.Interface != "" || port.LinkLayer != "") {
				physical = 0 // RoCE calls a port disabled whenever it has no carrier
			}
			port.Counts.SetState(state, physical)
		}
		delete(port.Counts, StateID)
		delete(port.Counts, PhysicalStateID)
	}
}

func countOf(value, factor float64) uint64 {
	if count := math.Round(value / cmp.Or(factor, 1)); count < math.MaxUint64 {
		return uint64(count)
	}
	return math.MaxUint64
}

func (h *Host) portOf(s Sample) *Port {
	return h.Port(PortID{s.Labels["device"], s.Labels["port"]})
}

func (h *Host) takePortInfo(s Sample) {
	port := h.portOf(s)
	port.Interface = s.Labels["interface"]
	port.LinkLayer = s.Labels["link_layer"]
	port.GUID = s.Labels["guid"]
}

func (h *Host) takeSaturation(s Sample) {
	if name := s.Labels["counter"]; IsPortCounter(name) {
		h.portOf(s).Counts[name] = math.MaxUint64
	}
}
