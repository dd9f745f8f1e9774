package network

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/engine"
)

// warmer is the engine.Warmer of one thread.
type warmer struct {
	View
	graph   *graph.Graph
	nodesOf [][]graph.NodeID
}

func (w *warmer) WarmState(unit engine.Unit) {
	for _, node := range w.nodesOf[unit] {
		if w.graph.IsHost(node) {
			w.Hosts.WarmState(node)
		} else {
			w.Switches.WarmState(node)
		}
	}
}

func (w *warmer) WarmQueues(unit engine.Unit) {
	for _, node := range w.nodesOf[unit] {
		if w.graph.IsHost(node) {
			w.Hosts.WarmQueues(node)
		} else {
			w.Switches.WarmQueues(node)
		}
	}
}
