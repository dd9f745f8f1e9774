package ecmp

import (
	"iter"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/route"
)

// Hop is one device's choice for a flow.
type Hop struct {
	Node graph.NodeID
	Port graph.PortID // the chosen one
	// Among is the ports that it was chosen from, as offsets from the device's first. Under weighted ECMP they repeat.
	// The slice is reused for the next hop.
	Among []uint16
}

// Path yields the hops of a flow from a device on, if every device only hashes. From t.Src it is the whole path.
// It ends at t.Dst, or sooner at a device that has no route there. A host answers by the link that a packet came in
// by, so the path of the replies is that of t.Reversed() from the last hop's Node.
func (h *Hasher) Path(routes *route.Tables, from graph.NodeID, t Tuple) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		hop, ok := h.Next(routes, from, t, nil)
		for ok && yield(hop) {
			hop, ok = h.Next(routes, h.graph.Ports[hop.Port].PeerNode, t, hop.Among)
		}
	}
}

// Next is one step of Path, unless that has ended. It reuses the space of among.
func (h *Hasher) Next(routes *route.Tables, node graph.NodeID, t Tuple, among []uint16) (hop Hop, ok bool) {
	if node == t.Dst {
		return Hop{Among: among}, false
	}
	among = routes.NextHops(among[:0], node, t.Dst)
	if len(among) == 0 {
		return Hop{Among: among}, false
	}
	chosen := among[h.Pick(h.salts[node], t, uint32(len(among)))]
	return Hop{Node: node, Port: h.graph.PortAt(node, chosen), Among: among}, true
}
