package network

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/sim/internal/packet"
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

// mailWarmers has those that save more than they cost.
func mailWarmers(view View, m *model.Model) (warmers []engine.MailWarmer) {
	const manyFlows = 32_768
	switch {
	case m.HasUET():
		warmers = append(warmers, replyWarmer{view.Wire})
	case len(m.Traffic.Flows) >= manyFlows:
		warmers = append(warmers, view.Hosts.FlowWarmer())
	}
	if m.Balances(model.CONGA) {
		warmers = append(warmers, overlayWarmer{view.Wire})
	}
	if m.StampsPackets() {
		warmers = append(warmers, telemetryWarmer{view.Wire})
	}
	if view.Jobs.HasManyConnections() {
		warmers = append(warmers, chunkWarmer{view.Jobs})
	}
	return warmers
}

// replyWarmer fetches the side records of the packets that are about to arrive at hosts. A reply of UET has its header
// in one, which was written half a round trip ago and has left the cache since.
type replyWarmer struct{ wire *wire.Wire }

func (replyWarmer) WarmEarly([]engine.Letter) {}

func (w replyWarmer) WarmLate(mail []engine.Event) {
	for i := range mail {
		if mail[i].Target.Kind() == wire.SwitchArrival { // so the rest are most likely for a switch too
			return
		}
		if mail[i].Target.Kind() != wire.HostArrival {
			continue
		}
		if side := w.wire.SideRecord(&mail[i].Packet); side != nil {
			prefetch.Value(side)
		}
	}
}

// overlayWarmer fetches the headers of CONGA, in which every switch writes.
type overlayWarmer struct{ wire *wire.Wire }

func (overlayWarmer) WarmEarly([]engine.Letter) {}

func (w overlayWarmer) WarmLate(mail []engine.Event) {
	for i := range mail {
		if e := &mail[i]; e.Target.Kind() == wire.SwitchArrival && e.Packet.HasRecord() {
			w.wire.SideRecord(&e.Packet).WarmHeaders()
		}
	}
}

// telemetryWarmer fetches the stamps that switches put on data, and that a sender reads in an ACK.
type telemetryWarmer struct{ wire *wire.Wire }

func (w telemetryWarmer) WarmEarly(mail []engine.Letter) {
	for i := range mail {
		if isStampedOrRead(&mail[i]) {
			w.wire.SideRecord(&mail[i].Packet).WarmHeaders()
		}
	}
}

func (w telemetryWarmer) WarmLate(mail []engine.Event) {
	for i := range mail {
		switch e := &mail[i]; {
		case !isStampedOrRead(&e.Letter):
		case e.Target.Kind() == wire.SwitchArrival:
			w.wire.SideRecord(&e.Packet).WarmNextHop()
		default:
			prefetch.Slice(w.wire.SideRecord(&e.Packet).Hops())
		}
	}
}

func isStampedOrRead(letter *engine.Letter) bool {
	place := wire.HostArrival
	if letter.Packet.Flags&packet.Data != 0 {
		place = wire.SwitchArrival
	}
	return letter.Target.Kind() == place && letter.Packet.HasRecord()
}

// chunkWarmer fetches the connections of the chunks that are crossing NVLink.
type chunkWarmer struct{ jobs *jobs.Runner }

func (w chunkWarmer) WarmEarly(mail []engine.Letter) {
	for i := range mail {
		if target := mail[i].Target; target.Kind() == wire.JobCrossed {
			w.jobs.WarmEnds(uint32(target.Port()))
		}
	}
}

func (w chunkWarmer) WarmLate(mail []engine.Event) {
	for i := range mail {
		if target := mail[i].Target; target.Kind() == wire.JobCrossed {
			w.jobs.WarmBeyond(uint32(target.Port()))
		}
	}
}
