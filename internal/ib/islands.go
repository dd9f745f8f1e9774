package ib

import (
	"cmp"
	"slices"
)

// Islands groups the switches that cables join, the largest group first. Adapters join nothing, since they do not forward.
func (f *Fabric) Islands() (islands [][]NodeID) {
	seen := make([]bool, len(f.Nodes))
	for id := range NodeID(len(f.Nodes)) {
		if seen[id] || !f.IsSwitch(id) {
			continue
		}
		seen[id] = true
		island := []NodeID{id}
		for i := 0; i < len(island); i++ {
			for _, port := range f.Links(island[i]) {
				if peer := port.Peer.Node; !seen[peer] && f.IsSwitch(peer) {
					seen[peer], island = true, append(island, peer)
				}
			}
		}
		islands = append(islands, island)
	}
	slices.SortStableFunc(islands, func(a, b []NodeID) int { return cmp.Compare(len(b), len(a)) })
	return islands
}
