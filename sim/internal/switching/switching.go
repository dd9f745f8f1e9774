// Package switching models output-queued switches: Ethernet's with a shared buffer, and InfiniBand's with credits.
package switching

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/internal/unchecked"
	"github.com/sluice/sluice/sim/internal/balancing"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/hashing"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// Switches is all the switches of a fabric, as one thread sees them.
type Switches struct {
	wire      wire.Wire
	devices   []device  // from firstNode
	lanes     []lane    // by wire.Index
	leaving   []leaving // by port, if buffer is held until a packet has left; else nil
	routes    route.Tables
	hasher    hashing.Hasher
	firstNode graph.NodeID

	model            *model.Model
	rewrites, stamps bool
	balancers        []balancing.Balancer // by device; nil where it only hashes
	subnet           *subnet              // nil on Ethernet
	groups           []traffic.FlowID     // the multicasts
	trees            map[traffic.FlowID]route.Tree
	rings            rings
	hops             []uint16       // scratch
	targets          []graph.PortID // scratch
	awaitingTail     int64          // counted only under the build tag invariants
}

// device is one switch.
type device struct {
	laneOf      *[model.Markings]uint8
	row         route.Row
	salt        ecmp.Salt
	firstPort   graph.PortID
	cutsThrough bool
	unusual     bool // it cuts through, stamps telemetry, rewrites, floods or has a balancer
	balances    bool // it has a balancer
	onlyMeters  bool // it is unusual only for CONGA, which looks at no queue, so it can still book ahead
	buffer
	random random.Stream
	rare   *rare
}

// rare is the state that most switches never need.
type rare struct {
	shortfalls map[uint32]shortfall       // by wire.Index
	contests   map[uint32]*random.Contest // likewise
	copies     []int32                    // how many are queued of each stored packet, from 1
	unused     []packet.Original
}

func (sw *device) rareState() *rare {
	if sw.rare == nil {
		sw.rare = &rare{
			shortfalls: map[uint32]shortfall{},
			contests:   map[uint32]*random.Contest{},
			copies:     make([]int32, 1),
		}
	}
	return sw.rare
}

// lane is one priority of one port: its egress queue, and its claim on the buffer.
type lane struct {
	*limits
	// bookable is the bookAhead of its limits once a packet has waited, so that peaks show at least that one.
	bookable units.Time
	account
	queue
}

// New builds the switches of a model. Each thread needs a view of them from On.
func New(m *model.Model, links *wire.Wire, hasher hashing.Hasher) *Switches {
	g := m.Graph
	s := &Switches{
		devices:   make([]device, g.Switches()),
		lanes:     make([]lane, len(links.Volumes)),
		hasher:    hasher,
		firstNode: graph.NodeID(g.Hosts),
		model:     m,
		rewrites:  m.Rewrites(),
		stamps:    m.StampsPackets(),
	}
	if m.Scenario.Model.Release == "end" {
		s.leaving = make([]leaving, len(g.Ports))
	}
	tables := make([]*[model.Markings]uint8, len(m.Profiles))
	shared := map[limitsKey]*limits{}
	last := make([]keyedLimits, len(m.Priorities)) // by lane; most ports are like the one before, and hashing is slow
	hasUET := m.HasUET()
	bookAhead := m.BookAhead()
	for i := range s.devices {
		node := s.firstNode + graph.NodeID(i)
		profile := m.ProfileID(node)
		if tables[profile] == nil {
			tables[profile] = new(m.LaneTable(m.Profile(node)))
		}
		s.devices[i] = device{
			laneOf:      tables[profile],
			salt:        hasher.Salt(node),
			firstPort:   g.Nodes[node].FirstPort,
			cutsThrough: m.Profile(node).CutsThrough(),
			buffer:      newBuffer(m, node),
			unusual:     m.Profile(node).CutsThrough() || m.StampsPackets() || s.rewrites,
			random:      random.New(*m.Scenario.Seed, random.Marking, uint32(node)),
		}
		slowest := g.SlowestPort(node)
		for id, port := range g.PortsOf(node) {
			for l, priority := range m.Priorities {
				key := limitsKey{
					profile:   profile,
					link:      model.KindOf(port),
					priority:  priority,
					slowest:   port.Rate <= slowest && len(m.RateChanges) == 0,
					lossless:  m.ChargesIngress(node, priority),
					pauses:    m.Pauses(port, priority),
					isLastHop: hasUET && g.IsHost(port.PeerNode),
				}
				if last[l].limits == nil || last[l].key != key {
					if shared[key] == nil {
						shared[key] = newLimits(m, port, key, bookAhead)
					}
					last[l] = keyedLimits{key, shared[key]}
				}
				s.lanes[links.Index(id, wire.Lane(l))].limits = last[l].limits
			}
		}
	}
	if m.Subnet != nil {
		s.enableCredits()
	}
	s.enableFlooding(links)
	s.enableBalancers(links)
	s.Reroute(m.Routes)
	return s
}

// On returns the view of one thread, and has it handle the switches' events.
func (s *Switches) On(w *wire.Wire) *Switches {
	view := *s
	view.wire = *w
	if s.subnet != nil {
		view.handleCredited(w)
		return &view
	}
	w.Handle(wire.SwitchArrival, (*arrivals)(&view))
	w.HintWith((*arrivals)(&view))
	w.Handle(wire.SwitchTail, (*arrivals)(&view))
	w.Handle(wire.SwitchWake, (*wakes)(&view))
	w.Handle(wire.SwitchWatchdog, engine.HandlerFunc(view.onWatchdog))
	return &view
}

// Reroute installs new tables. Call it on every view, between windows.
func (s *Switches) Reroute(routes *route.Tables) {
	s.routes = *routes
	s.buildTrees()
	for i := range s.devices {
		s.devices[i].row = *routes.Row(s.firstNode + graph.NodeID(i))
	}
}

func (s *Switches) deviceOf(p *wire.Port) *device { return unchecked.At(s.devices, p.Node-s.firstNode) }

// Flush drops what is queued for a port whose link has failed.
func (s *Switches) Flush(id graph.PortID, now units.Time) {
	s.flush(id, ^wire.LaneSet(0), now, record.LinkDown)
}

func (s *Switches) onWatchdog(e *engine.Event) {
	s.flush(e.Target.Port(), s.wire.RunWatchdog(e.Target.Port(), e.Time), e.Time, record.Watchdog)
}

func (s *Switches) flush(id graph.PortID, lanes wire.LaneSet, now units.Time, cause record.Cause) {
	p := &s.wire.Ports[id]
	sw := s.deviceOf(p)
	for l := range s.wire.Lanes {
		for q := &s.lanes[s.wire.Index(id, l)].queue; lanes.Has(l) && q.count > 0; {
			held := q.pop()
			s.releaseStored(sw, held, now)
			s.wire.Drop(id, l, now, &held.Packet, cause)
		}
	}
	p.Backlog &^= lanes
}
