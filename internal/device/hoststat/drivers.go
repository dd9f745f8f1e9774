package hoststat

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// UnknownNames is 1 among the counts of an interface or a port whose driver gave counters under names that
// are not known.
const UnknownNames = "unknown_names"

// hasDriversStatistic does not go by rx_crc_errors and the counts of FEC, which most drivers have.
func (c Counts) hasDriversStatistic() bool {
	for name := range c {
		if nicStatistics[name] && name != "rx_crc_errors" && !slices.Contains(FECCounts, name) {
			return true
		}
	}
	return false
}

// hasTransportCounter reports whether a port has any of those that are a driver's own, and not
// InfiniBand's standard ones.
func (c Counts) hasTransportCounter() bool {
	for name := range c {
		isStandard := strings.HasPrefix(name, "port_") || strings.HasPrefix(name, "link_") || name == "symbol_error"
		if portCounters[name] && !isStandard {
			return true
		}
	}
	return false
}

var transportWords = regexp.MustCompile(`(?i)retr|seq|nak|cnp|ecn|timeout`)

// MayBeTransportCounter reports whether a name that is not known looks like a count of an RDMA transport's troubles.
func MayBeTransportCounter(name string) bool { return transportWords.MatchString(name) }

// countsPausesEverywhere is true of bnxt_en and ice, whatever their PFC. mlx5 has those counters only in priorities with PFC.
func (c Counts) countsPausesEverywhere() bool {
	for p := range priorityCount {
		if _, counts := c[fmt.Sprintf("tx_prio%d_pause", p)]; !counts {
			return false
		}
	}
	return true
}

// DropOrdinaryNICs takes out and names the interfaces of other drivers than mlx5 that carry no RDMA, such as those for
// management.
func (h *Host) DropOrdinaryNICs() (names []string) {
	withRDMA := map[string]bool{"": true}
	areAllTied := true // every RoCE port that is up has its own interface in the reading
	areAllMlx5 := true
	for id, port := range h.Ports {
		withRDMA[port.Interface] = true
		isIdle := port.LinkLayer == InfiniBand || port.Counts[LinkIsDown] == 1
		areAllTied = areAllTied && (isIdle || port.Interface != "" && h.NICs[port.Interface].hasDriversStatistic())
		areAllMlx5 = areAllMlx5 && strings.HasPrefix(id.Device, "mlx5_")
	}
	for _, name := range slices.Sorted(maps.Keys(h.NICs)) {
		counts := h.NICs[name]
		if len(h.Ports) == 0 || withRDMA[name] || strings.HasPrefix(name, CardPrefix) {
			continue
		}
		isUnknown := counts[UnknownNames] > 0 && !counts.hasDriversStatistic()
		mayBeInBond := h.hasBondOf(counts.family())
		if isUnknown && areAllTied || counts.family() != nil && !mayBeInBond && (areAllTied || areAllMlx5) {
			names = append(names, name)
			delete(h.NICs, name)
		}
	}
	return names
}

// hasBondOf reports whether an RDMA device of a family is a bond, which names only one of its interfaces.
func (h *Host) hasBondOf(f *family) bool {
	for id, port := range h.Ports {
		if port.Counts.family() == f && strings.Contains(id.Device+port.Interface, "bond") {
			return true
		}
	}
	return false
}

// Unusable says what the reading has that could not be used.
func (h *Host) Unusable() (reasons []string) {
	for _, name := range slices.Sorted(maps.Keys(h.Failed)) {
		if h.Failed[name] {
			reasons = append(reasons, name+" could not be read whole")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.NICs)) {
		if counts := h.NICs[name]; counts[UnknownNames] > 0 && !counts.hasDriversStatistic() {
			if name == "" {
				name = "its interface"
			}
			reasons = append(reasons, "the names of the counters of "+name+" are not known; "+
				"those of mlx5, bnxt_en, ionic and ice are")
		}
	}
	for _, id := range h.PortIDs() {
		if counts := h.Ports[id].Counts; counts[UnknownNames] > 0 && !counts.hasTransportCounter() {
			reasons = append(reasons, "the names of the counters of "+id.String()+" are not known; "+
				"those of mlx5, bnxt_re, ionic and irdma are")
		}
	}
	return reasons
}
