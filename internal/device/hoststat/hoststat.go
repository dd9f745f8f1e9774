// Package hoststat is a host's counters and settings under the names that Linux gives them, whichever tool reported
// them. It turns them into telemetry, into the agent's metrics, and back.
package hoststat

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
)

// Counts are numbers by name. One that is absent is not zero.
type Counts map[string]uint64

// Parse sets a count from its digits.
func (c Counts) Parse(name, text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return fmt.Errorf("%s: %q is not a count", name, problem.Clip(text))
	}
	c[name] = value
	return nil
}

// Host is one reading. Its zero value is empty.
type Host struct {
	// NICs are by interface, which is empty if it is not known. They have the names of ethtool -S, and those below.
	NICs  map[string]Counts
	Ports map[PortID]*Port
	// Name and ReadAt are zero unless the reading itself says.
	Name   string
	ReadAt telemetry.Instant
	// Failed names the devices and interfaces that could not be read whole.
	Failed map[string]bool

	probes    map[probeKey]*probeCounts
	cards     map[string]string // the interfaces of those that go by CardPrefix
	fromAgent bool
}

// Names that are neither ethtool's nor those of files under counters and hw_counters.
const (
	LinkIsDown    = "link_is_down"
	RateMbps      = "rate_mbps"
	CarrierDowns  = "carrier_down_count"
	MTU           = "mtu"
	TrafficClass  = "traffic_class"
	PFCPrefix     = "pfc/"   // and a priority
	DSCPPrefix    = "dscp/"  // and the whole table, such as 26:3 48:6, or NoEntries
	PausePrefix   = "pause/" // and rx or tx
	ECNPrefix     = "ecn/"   // and the path below that folder
	NoEntries     = "none"
	InfiniBand    = "InfiniBand" // as a link layer
	wordsToBytes  = 4
	priorityCount = 8
)

// PortID is a port of an RDMA device.
type PortID struct{ Device, Number string }

func (id PortID) String() string { return id.Device + "/" + id.Number }

// Port has its counters under the names of their files. The rest is empty if it is not known.
type Port struct {
	Counts                     Counts
	Interface, LinkLayer, GUID string
}

// NIC finds an interface's counts, and adds them if they are new.
func (h *Host) NIC(name string) Counts {
	return entry(&h.NICs, name, func() Counts { return Counts{} })
}

// Port finds a port, and adds it if it is new.
func (h *Host) Port(id PortID) *Port {
	return entry(&h.Ports, id, func() *Port { return &Port{Counts: Counts{}} })
}

// SetFailed records how the reading of a device or an interface went.
func (h *Host) SetFailed(name string, failed bool) {
	if h.Failed == nil {
		h.Failed = map[string]bool{}
	}
	h.Failed[name] = h.Failed[name] || failed
}

func entry[K comparable, V any](in *map[K]V, key K, create func() V) V {
	if *in == nil {
		*in = map[K]V{}
	}
	if _, known := (*in)[key]; !known {
		(*in)[key] = create()
	}
	return (*in)[key]
}

// Merge lays another reading over this one.
func (h *Host) Merge(other *Host) {
	for name, counts := range other.NICs {
		maps.Copy(h.NIC(name), counts)
	}
	for id, from := range other.Ports {
		port := h.Port(id)
		maps.Copy(port.Counts, from.Counts)
		port.Interface = cmp.Or(from.Interface, port.Interface)
		port.LinkLayer = cmp.Or(from.LinkLayer, port.LinkLayer)
		port.GUID = cmp.Or(from.GUID, port.GUID)
	}
	for name, failed := range other.Failed {
		h.SetFailed(name, failed)
	}
	for card, name := range other.cards {
		h.NameCard(card, name)
	}
	for key, counts := range other.probes {
		*h.probe(key) = *counts
	}
}

// IsEmpty reports whether nothing at all was read.
func (h *Host) IsEmpty() bool {
	return len(h.NICs)+len(h.Ports)+len(h.Failed)+len(h.probes)+len(h.cards) == 0 && !h.fromAgent
}

// IsFromAgent reports whether it was read from the metrics of sluice agent.
func (h *Host) IsFromAgent() bool { return h.fromAgent }

// PortIDs lists the ports by device, and then by number.
func (h *Host) PortIDs() []PortID {
	return slices.SortedFunc(maps.Keys(h.Ports), func(a, b PortID) int {
		return cmp.Or(strings.Compare(a.Device, b.Device), strings.Compare(a.Number, b.Number))
	})
}

// ceilings are where InfiniBand's narrow counters stop.
var ceilings = Counts{
	"link_downed": math.MaxUint8, "link_error_recovery": math.MaxUint8,
	"symbol_error": math.MaxUint16, "port_rcv_errors": math.MaxUint16, "port_xmit_discards": math.MaxUint16,
	"port_xmit_data": math.MaxUint32, "port_rcv_data": math.MaxUint32, "port_xmit_wait": math.MaxUint32,
	"port_xmit_packets": math.MaxUint32, "port_rcv_packets": math.MaxUint32,
}

// isSaturated also catches all ones, which is what a card that has fallen off its bus reads as.
func isSaturated(name string, value uint64) bool {
	ceiling, isNarrow := ceilings[name]
	return isNarrow && value == ceiling || value == math.MaxUint64
}

// Saturated names those that have stopped counting, in order.
func (c Counts) Saturated() (names []string) {
	for name, value := range c {
		if isSaturated(name, value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// sum is absent if any term is, since a term that came back would look like a burst.
func (c Counts) sum(names ...string) (total uint64, present bool) {
	for _, name := range names {
		value, present := c[name]
		if !present || isSaturated(name, value) {
			return 0, false
		}
		total += value
	}
	return total, true
}

// sumAtCeiling is for a sum that is absent, and reports whether narrow counters that are full are the only reason.
func (c Counts) sumAtCeiling(names ...string) (total uint64, stopped bool) {
	for _, name := range names {
		value, present := c[name]
		if !present || value == math.MaxUint64 {
			return 0, false
		}
		total += value
	}
	return total, true
}

// HasErrors reports whether an InfiniBand port has counted an error or a wait.
func (c Counts) HasErrors() bool {
	return c["symbol_error"]|c["port_rcv_errors"]|c["link_downed"]|c["port_xmit_discards"]|c["port_xmit_wait"] != 0
}

// Rising yields each count that only rises, and has not saturated, with the counts that it is among.
func (h *Host) Rising(yield func(Counts, string) bool) {
	all := slices.Collect(maps.Values(h.NICs))
	for _, port := range h.Ports {
		all = append(all, port.Counts)
	}
	for _, counts := range all {
		for name, value := range counts {
			rises := IsNICStatistic(name) || IsPortCounter(name) || name == CarrierDowns
			if rises && !isSaturated(name, value) && !yield(counts, name) {
				return
			}
		}
	}
}
