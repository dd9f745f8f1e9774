package network

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/sim/internal/wire"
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

// newMailWarmer gives nil where none would save more than it costs.
func newMailWarmer(view View) engine.MailWarmer {
	ofHosts := view.Hosts.MailWarmer()
	if !view.Jobs.HasManyConnections() {
		return ofHosts
	}
	return &chunkWarmer{view.Jobs, ofHosts}
}

// chunkWarmer fetches the connections of the chunks that are crossing NVLink.
type chunkWarmer struct {
	jobs    *jobs.Runner
	ofHosts engine.MailWarmer // or nil
}

func (w *chunkWarmer) WarmEarly(mail []engine.Event) {
	for i := range mail {
		if target := mail[i].Target; target.Kind() == wire.JobCrossed {
			w.jobs.WarmEnds(uint32(target.Port()))
		}
	}
	if w.ofHosts != nil {
		w.ofHosts.WarmEarly(mail)
	}
}

func (w *chunkWarmer) WarmLate(mail []engine.Event) {
	for i := range mail {
		if target := mail[i].Target; target.Kind() == wire.JobCrossed {
			w.jobs.WarmBeyond(uint32(target.Port()))
		}
	}
	if w.ofHosts != nil {
		w.ofHosts.WarmLate(mail)
	}
}
