package telemetry

import (
	"net/netip"
	"strconv"

	"github.com/sluice/sluice/internal/device/graph"
)

// Cabling is a fabric under the names that its devices use. Its zero value is a fabric of which nothing is known.
type Cabling struct {
	Graph *graph.Graph
	// PortNames is by graph.PortID. The first is shown, and any is accepted. A port without one goes by its number.
	PortNames [][]string
	// DeviceAliases are further names of devices, such as GUIDs.
	DeviceAliases map[string]graph.NodeID
	// Addresses are those that the fabric's file gives hosts, by their names.
	Addresses map[string]netip.Addr
	// Lossless has a bit for each priority that is known to have PFC. Others count once they show a pause.
	Lossless uint8
	// UnknownRates are the ports whose rate in the graph is only a stand-in.
	UnknownRates map[graph.PortID]bool
	// IsDiscovered says that the rates are those that the links came up at, and not those that were meant.
	IsDiscovered bool
}

// IsInfiniBand reports whether the fabric is known to be InfiniBand.
func (c *Cabling) IsInfiniBand() bool { return c.Graph != nil && c.Graph.Ends != nil }

// NamesOf gives a port's names.
func (c *Cabling) NamesOf(id graph.PortID) []string {
	if int(id) < len(c.PortNames) && len(c.PortNames[id]) > 0 {
		return c.PortNames[id]
	}
	return []string{strconv.Itoa(c.Graph.PortNumber(id))}
}
