// Package nic models the hosts' RDMA adapters: it starts flows, shares each port among their queue
// pairs, and drives the transport and the congestion control.
package nic

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/protocol/tcp"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/protocol/uet"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/hashing"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// Hosts is all the hosts of a fabric, as one thread sees them.
type Hosts struct {
	wire      wire.Wire
	hosts     []host
	pipelines []*pipeline
	ports     []port // host ports come first among all ports
	lanes     []lane // by wire.Index

	// By flow. The requester's unit owns senders and outcomes, and the other end's owns receivers.
	// The unit that the data goes to owns inbound and arrivedAt.
	senders    []*queuePair
	outcomes   []record.Outcome
	inbound    []inbound
	receivers  []receiver   // nil if every flow is plain
	arrivedAt  []units.Time // of the last message; nil if no result needs it
	moves      []int32      // to a new path; nil if no flow can move
	roundTrips []units.Time // by probe; its sender's unit owns it

	acksIgnorePause, hasUET bool
	ackDelay                units.Time

	Tally
	listener    Listener
	application Application // nil without jobs
	model       *model.Model
	routes      *route.Tables
	hasher      hashing.Hasher
	plain       transport.Config // for the responders of plain flows
	configs     map[transport.Config]*transport.Config
	lastConfig  *transport.Config
	uetConfigs  map[uet.Config]*uet.Config
	throttledBy float64                        // the oversubscription, if UET's receivers must allow for it
	tracedRTTs  map[traffic.FlowID]*units.Time // the latest of each traced flow
	outgoing    packet.Packet                  // scratch
	ack         cc.Ack                         // scratch
	hops        []uint16                       // scratch
	loans       []loan                         // scratch
}

// Tally is one thread's running counts. Only their sums over all threads mean anything.
type Tally struct {
	Ended                                   int // flows, done or failed
	Sent                                    int // those of them that are unreliable, and may not have arrived yet
	Probed                                  int // probes whose time has come
	Acked                                   units.Bytes
	CNPs, Naks, NotReady, Timeouts, Resends int64
}

// adapter is the settings that the hosts of one profile share.
type adapter struct {
	*model.Profile
	laneOf [model.Markings]uint8
	tcp    tcp.Config
}

type host struct {
	*adapter
	alarms     []units.Time // of the pending timer events, latest first
	expiryAt   units.Time   // no retransmit timer expires before this
	uetSharing int          // connections of UET that can send, counted only under credits
	starts     []traffic.FlowID
	delayed    []dueFlow // given to Start before their time
	owedCNPs   []dueFlow
	gapLooks   []dueFlow
	active     []*queuePair
	spare      []*requester
	throttles  map[ib.SL]*throttle // those that queue pairs share
	pool       *pool               // nil without planes

	pacer *uet.Pacer // nil until a sender needs its credits

	nextProbe, endProbe int // positions in Traffic.Probes
}

// New builds the hosts of a model. Each thread needs a view of them from On.
func New(m *model.Model, hasher hashing.Hasher) *Hosts {
	g := m.Graph
	flows := m.Traffic.Flows
	quirks := &m.Scenario.Model
	h := &Hosts{
		hosts:           make([]host, g.Hosts),
		ports:           make([]port, g.HostPorts()),
		lanes:           make([]lane, g.HostPorts()*len(m.Priorities)),
		senders:         make([]*queuePair, len(flows)),
		outcomes:        make([]record.Outcome, len(flows)),
		inbound:         make([]inbound, len(flows)),
		acksIgnorePause: *quirks.AcksIgnorePause,
		hasUET:          m.HasUET(),
		ackDelay:        m.AckDelay(),
		model:           m,
		routes:          m.Routes,
		hasher:          hasher,
		plain:           transport.Config{NakRepeat: *quirks.NakRepeat, IgnoreDuplicates: *quirks.IgnoreDuplicates},
	}
	adapters := make([]adapter, len(m.Profiles))
	for i := range adapters {
		p := &m.Profiles[i]
		adapters[i] = adapter{p, m.LaneTable(p), p.TCPConfig()}
	}
	for i := range h.hosts {
		h.hosts[i] = host{adapter: &adapters[m.ProfileID(graph.NodeID(i))], expiryAt: units.Never}
		for id := range g.PortsOf(graph.NodeID(i)) {
			h.ports[id].adapter = h.hosts[i].adapter
		}
	}
	if m.Scenario.UET.Control == "rccc" {
		h.throttledBy = m.Oversubscription()
	}
	if m.MovesFlows() {
		h.moves = make([]int32, len(flows))
	}
	h.buildPipelines()
	h.buildPools()
	h.assignProbes()
	for i := range flows {
		id := traffic.FlowID(i)
		h.inbound[id] = h.newInbound(id)
		if h.receivers == nil && h.inbound[id].ackFlags.Kind() != packet.Plain {
			h.receivers = make([]receiver, len(flows))
		}
	}
	if h.receivers != nil || m.Traffic.Exchanges != nil {
		h.arrivedAt = make([]units.Time, len(flows))
	}
	return h
}

// On returns the view of one thread, and has it handle the hosts' events.
func (h *Hosts) On(w *wire.Wire) *Hosts {
	view := *h
	view.wire = *w
	view.uetConfigs = map[uet.Config]*uet.Config{}
	view.configs = map[transport.Config]*transport.Config{}
	w.Handle(wire.HostArrival, (*arrivals)(&view))
	if h.model.Subnet != nil {
		w.Handle(wire.HostArrival, (*creditedArrivals)(&view))
	}
	w.Handle(wire.HostTimer, engine.HandlerFunc(view.onTimer))
	w.Handle(wire.HostWake, (*wakes)(&view))
	if h.model.Graph.Planes > 0 {
		w.Handle(wire.HostWake, (*sprayingWakes)(&view))
	}
	w.Handle(wire.HostPipeline, engine.HandlerFunc(view.onPipeline))
	w.Handle(wire.HostStack, engine.HandlerFunc(view.onStack))
	w.Handle(wire.HostWatchdog, engine.HandlerFunc(view.onWatchdog))
	return &view
}

// Begin is given the flows that start by the clock alone, and schedules the first of each host.
func (h *Hosts) Begin(timed iter.Seq[traffic.FlowID]) {
	t := h.model.Traffic
	for id := range timed {
		host := &h.hosts[t.Requester(id)]
		host.starts = append(host.starts, id)
	}
	byStart := func(a, b traffic.FlowID) int { return cmp.Compare(t.Flows[a].Start, t.Flows[b].Start) }
	for node := range h.hosts {
		slices.SortStableFunc(h.hosts[node].starts, byStart)
		h.armTimer(graph.NodeID(node))
	}
}
