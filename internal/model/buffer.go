package model

import (
	"iter"
	"math"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/units"
)

// defaultShared is the memory left to share in a buffer of the default size.
const defaultShared = 32 * units.MiB

func roundUp(size, unit units.Bytes) units.Bytes { return (size + unit - 1) / unit * unit }

// LargestFrame is the largest frame that any NIC sends.
func (m *Model) LargestFrame() (largest units.Bytes) {
	for i := range m.Profiles {
		largest = max(largest, m.Profiles[i].Framing.largest)
	}
	return largest
}

// SmallestFrame is the smallest frame that any NIC sends.
func (m *Model) SmallestFrame() units.Bytes {
	smallest := m.Profiles[0].Framing.smallest
	for i := range m.Profiles {
		smallest = min(smallest, m.Profiles[i].Framing.smallest)
	}
	return smallest
}

// ampleHeadroom is the worst case of each kind of link among some ports.
func (m *Model) ampleHeadroom(ports []graph.Port) fabric.ByLink[units.Bytes] {
	headroom := fabric.ByLink[units.Bytes]{}
	for port := range m.unlikePorts(ports) {
		headroom[KindOf(port)] = max(headroom[KindOf(port)], m.WorstCaseHeadroom(port))
	}
	return headroom
}

// unlikePorts yields one of each kind of link between each pair of profiles.
func (m *Model) unlikePorts(ports []graph.Port) iter.Seq[*graph.Port] {
	type situation struct {
		kind      fabric.LinkKind
		own, peer uint32
		isOfHost  bool
	}
	return func(yield func(*graph.Port) bool) {
		seen := map[situation]bool{}
		var last situation
		for i := range ports {
			port := &ports[i]
			s := situation{KindOf(port), m.profileOf[port.Node], m.profileOf[port.PeerNode], m.Graph.IsHost(port.Node)}
			if s == last || seen[s] {
				continue
			}
			seen[s] = true
			last = s
			if !yield(port) {
				return
			}
		}
	}
}

// WorstCaseHeadroom is the most that can reach a port after it decides to pause, if nothing
// drains and the frames are those that waste cells worst.
func (m *Model) WorstCaseHeadroom(port *graph.Port) units.Bytes {
	own := &m.Profile(port.Node).Switch
	sizes := &m.Scenario.Model
	largest := m.LargestFrame() + *sizes.Gap
	smallest := m.SmallestFrame()
	latency := *own.Latency
	cell := own.Buffer.Cell
	if m.Graph.IsHost(port.Node) {
		latency = 0
		cell = units.Byte
	}
	loop := 2*port.Delay + latency + For(m.Profile(port.PeerNode).PFC.Reaction, port)
	if m.RetriesLink(port) {
		// The pause may wait behind a replay, and a replay the other way may have held as much back.
		const replays = 2
		loop += replays * (2*port.Delay + latency + port.Rate.TimeFor(largest))
	}
	// Three frames: the one that crosses the threshold, one that the pause waits behind, and one
	// that the peer has just begun.
	onWire := port.Rate.BytesIn(loop) + *sizes.PauseSize + *sizes.Gap + 3*largest
	waste := 1.0
	for _, frame := range []units.Bytes{smallest, roundUp(smallest, cell) + 1} {
		waste = max(waste, float64(roundUp(frame, cell))/float64(frame+*sizes.Gap))
	}
	return roundUp(units.Bytes(math.Ceil(float64(onWire)*waste)), units.KiB)
}

// BufferLimits is how much of its switch's memory a priority of a port may hold.
type BufferLimits struct {
	Reserve units.Bytes
	// Beyond the reserve it may hold Static, or if that is zero, Alpha times the free shared memory.
	Static units.Bytes
	Alpha  units.Ratio
}

// BufferLimits gives those at which a switch's port pauses, or if it does not pause, drops.
func (m *Model) BufferLimits(port *graph.Port, priority int) BufferLimits {
	settings := &m.Profile(port.Node).Switch
	buffer := &settings.Buffer
	limits := BufferLimits{Static: *buffer.LossyThreshold, Alpha: buffer.LossyAlpha}
	if m.Pauses(port, priority) {
		limits = BufferLimits{Reserve: *buffer.Reserve, Static: *buffer.Threshold, Alpha: For(buffer.Alpha, port)}
	}
	if own := settings.Priorities[priority]; own.Alpha != 0 || own.Threshold != 0 {
		limits.Alpha = own.Alpha
		limits.Static = own.Threshold
	}
	return limits
}

// RetriesLink reports whether both ends of a port's link have link-level retry.
func (m *Model) RetriesLink(port *graph.Port) bool {
	hasRetry := func(node graph.NodeID) bool { return m.Profile(node).LinkRetry != nil && *m.Profile(node).LinkRetry }
	return hasRetry(port.Node) && hasRetry(port.PeerNode)
}

// Budget is how a switch's memory is divided. Each part is whole cells.
type Budget struct {
	Reserves, Headroom, Shared units.Bytes
}

// Budget divides the memory of a switch. Shared is negative if the rest does not fit.
func (m *Model) Budget(node graph.NodeID) Budget {
	profile := m.Profile(node)
	buffer := &profile.Switch.Buffer
	classes := units.Bytes(len(profile.LosslessPriorities()))
	if *m.Scenario.Model.BudgetPerPort {
		classes = min(classes, 1)
	}
	reserve := roundUp(*buffer.Reserve, buffer.Cell)
	var b Budget
	var kind fabric.LinkKind
	var headroom units.Bytes
	for _, port := range m.Graph.PortsOf(node) {
		if !m.inScope(port) {
			continue
		}
		if KindOf(port) != kind { // a switch's ports are mostly alike, and a large fabric has a million
			kind = KindOf(port)
			headroom = roundUp(For(buffer.Headroom, port), buffer.Cell)
		}
		b.Reserves += classes * reserve
		b.Headroom += classes * headroom
	}
	if *buffer.HeadroomPool > 0 && classes > 0 && m.withinScope(node, node) {
		b.Headroom = roundUp(*buffer.HeadroomPool, buffer.Cell)
	}
	b.Shared = buffer.Size/buffer.Cell*buffer.Cell - b.Reserves - b.Headroom
	return b
}

func (m *Model) ampleBufferSize() units.Bytes {
	var setAside units.Bytes
	for node := graph.NodeID(m.Graph.Hosts); int(node) < len(m.Graph.Nodes); node++ {
		b := m.Budget(node)
		setAside = max(setAside, b.Reserves+b.Headroom)
	}
	return roundUp(setAside, units.MiB) + defaultShared
}

// OversizedBuffer finds the switch that sets most aside, if it has the default buffer and no known chip holds that.
func (m *Model) OversizedBuffer() (node graph.NodeID, found bool) {
	size := m.ampleBufferSize()
	if m.Subnet != nil || size <= chip.Roomiest().Capacity() {
		return 0, false
	}
	leastShared := size
	for candidate := graph.NodeID(m.Graph.Hosts); int(candidate) < len(m.Graph.Nodes); candidate++ {
		shared := m.Budget(candidate).Shared
		if m.Profile(candidate).Switch.Buffer.Size == size && shared < leastShared {
			node = candidate
			leastShared = shared
			found = true
		}
	}
	return node, found
}

// ECN is the marking of one priority.
func (p *Profile) ECN(priority int) fabric.ECN {
	return document.Overlay(p.Switch.ECN, p.Switch.Priorities[priority].ECN)
}
