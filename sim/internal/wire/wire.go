// Package wire is the link layer that switches and NICs share: sending and losing frames, pausing,
// choosing among lanes, and counting.
package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/internal/unchecked"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// The kinds of event, in the order in which they run at one instant. A port chooses what to send
// last, so that it knows all that has happened.
const (
	PauseArrives engine.Kind = iota
	PauseTimer
	ReplayAsked   // by the peer, under link-level retry
	ReplayArrives // a frame that such a replay had held back
	SwitchWatchdog
	SwitchTail // the end of a frame that could not be cut through
	SwitchArrival
	HostPipeline // a NIC has dealt with a packet
	HostWatchdog
	HostArrival
	HostStack // a TCP segment has passed the host's stack
	HostTimer
	JobNotice  // a rank hears that its receiver is ready. These three have a connection in place of a port.
	JobCrossed // a chunk has crossed NVLink
	JobReached // or has come to the far GPU's link
	JobTimer
	SwitchWake
	HostWake
)

// IsAtPort reports whether a kind happens at the port of its target. Those of jobs happen in a server.
func IsAtPort(kind engine.Kind) bool { return kind < JobNotice || kind > JobTimer }

// Lane is a priority that is in use, by its position in model.Model.Priorities.
type Lane = uint32

// LaneSet has a bit for each lane.
type LaneSet uint16

// Has reports whether a lane is in the set.
func (s LaneSet) Has(lane Lane) bool { return s>>(lane%16)&1 != 0 }

// Only is the set of one lane.
func Only(lane Lane) LaneSet { return 1 << (lane % 16) }

// Port is what sending a frame needs, in one cache line.
type Port struct {
	BusyUntil units.Time
	WakeAt    units.Time // of the pending wake event, or Never
	// A frame that arrives until then may have been lost; ask Lost.
	SuspectUntil units.Time
	delay        units.Time // to the peer's queues
	perByte      uint64     // picoseconds, with fractionBits

	Node       graph.NodeID
	Unit       engine.Unit
	peerUnit   engine.Unit
	peerTarget engine.Target

	Backlog, Paused LaneSet
	Flags           PortFlags
	wake            engine.Kind
	peerCutsThrough bool
	everPaused      bool
}

// PortFlags are the conditions that keep a packet from going straight out.
type PortFlags uint8

// The flags.
const (
	Down         PortFlags = 1 << iota
	PausePending           // a pause frame waits for the wire
	Shaped                 // some lane has a rate limit
	Dropping               // the watchdog drops the packets of some lane
	Floods                 // its queues may hold copies
	Credited               // it is an InfiniBand port
)

// fractionBits keep the time of a frame of 64 KiB within a picosecond of the truth.
const fractionBits = 16

// portDetail is the rest of a port.
type portDetail struct {
	pauseState
	linkState
	watchdog *watchdog // nil if the port has none
	schedule *schedule
	turn     Lane // of the weighted round
}

// Wire is the links of a fabric as one thread sees them. The ports are shared among threads, and
// each is touched only by the thread that is running its unit.
type Wire struct {
	*engine.Worker
	Ports   []Port
	Volumes []Volume // by Index
	Lanes   uint32

	gap              uint64
	wholeNanoseconds bool
	recordsAll       bool    // every packet but a CNP has a side record
	strictEverywhere LaneSet // the lanes that all devices serve by strict priority

	*Thread
	records *recordPool

	model   *model.Model
	details []portDetail
	lanes   []laneDetail // by Index
	credits *Credits     // nil on Ethernet
	logging bool
}

// Thread is what one thread has seen.
type Thread struct {
	Tally
	losses   map[traffic.FlowID]record.Loss
	pauseLog []PauseChange
	_        [64]byte // keeps the threads' counts off each other's cache lines
}

// New lays out the ports of a model. Each thread needs a view of them from On.
func New(m *model.Model, unitOf []engine.Unit, logPauses bool) *Wire {
	g := m.Graph
	lanes := len(m.Priorities)
	w := &Wire{
		Ports:            make([]Port, len(g.Ports)),
		details:          make([]portDetail, len(g.Ports)),
		Volumes:          make([]Volume, len(g.Ports)*lanes),
		lanes:            make([]laneDetail, len(g.Ports)*lanes),
		Lanes:            uint32(lanes),
		gap:              uint64(*m.Scenario.Model.Gap),
		wholeNanoseconds: *m.Scenario.Model.WholeNanoseconds,
		model:            m,
		logging:          logPauses,
		recordsAll:       m.StampsPackets() || m.Balances(model.CONGA),
		records:          &recordPool{store: &recordStore{hasHops: m.StampsPackets()}},
		strictEverywhere: ^LaneSet(0),
	}
	schedules := make([]*schedule, len(m.Profiles))
	for i := range schedules {
		schedules[i] = new(schedule)
		if m.Subnet == nil {
			schedules[i] = newSchedule(m, &m.Profiles[i])
		}
		w.strictEverywhere &= schedules[i].strict
	}
	for i := range g.Ports {
		link := &g.Ports[i]
		detail := &w.details[i]
		w.Ports[i] = newPort(m, link, unitOf)
		detail.pauseState = newPauseState(m, link)
		detail.schedule = schedules[m.ProfileID(link.Node)]
		detail.watchdog = newWatchdog(m, link)
		if detail.schedule.limited != 0 {
			w.Ports[i].Flags |= Shaped
		}
	}
	w.setErrorRates()
	w.enableRetry()
	if m.Subnet != nil {
		w.enableCredits()
	}
	return w
}

func newPort(m *model.Model, link *graph.Port, unitOf []engine.Unit) Port {
	p := Port{
		WakeAt:       units.Never,
		SuspectUntil: -1,
		delay:        link.Delay,
		perByte:      perByte(link.Rate),
		Node:         link.Node,
		Unit:         unitOf[link.Node],
		peerUnit:     unitOf[link.PeerNode],
		peerTarget:   engine.NewTarget(HostArrival, link.Peer),
		wake:         SwitchWake,
	}
	if m.Graph.IsHost(link.Node) {
		p.wake = HostWake
	}
	peer := m.Profile(link.PeerNode)
	if !m.Graph.IsHost(link.PeerNode) {
		p.delay += *peer.Switch.Latency
		p.peerTarget = engine.NewTarget(SwitchArrival, link.Peer)
		p.peerCutsThrough = peer.CutsThrough()
	}
	return p
}

// perByte rounds up, so that no link is faster than its rate.
func perByte(rate units.Rate) uint64 { return uint64(rate.TimeFor(1 << fractionBits)) }

// On returns the view of one thread. That thread may make copies of it, to have it one load nearer.
func (w *Wire) On(worker *engine.Worker) Wire {
	view := *w
	view.Worker = worker
	view.Thread = &Thread{losses: map[traffic.FlowID]record.Loss{}}
	view.records = &recordPool{store: w.records.store}
	return view
}

// Port finds a port.
func (w *Wire) Port(id graph.PortID) *Port { return unchecked.At(w.Ports, id) }

// IsHostPort reports whether a port is a host's.
func (w *Wire) IsHostPort(id graph.PortID) bool { return w.Ports[id].wake == HostWake }

// Index is the position of a port's lane in tables of all lanes.
func (w *Wire) Index(id graph.PortID, lane Lane) uint32 { return uint32(id)*w.Lanes + lane }

// Split undoes Index.
func (w *Wire) Split(index uint32) (graph.PortID, Lane) {
	return graph.PortID(index / w.Lanes), index % w.Lanes
}

// OnWire is a frame with its preamble and gap.
func (w *Wire) OnWire(frame units.Bytes) units.Bytes { return frame + units.Bytes(w.gap) }

// Tick applies the grain of the clock to a span that must not vanish.
func (w *Wire) Tick(span units.Time) units.Time {
	if w.wholeNanoseconds {
		const grain = uint64(units.Nanosecond)
		return max(1, units.Time(uint64(span)/grain*grain))
	}
	return span
}

// timeFor is how long a port takes to send some bytes.
func (w *Wire) timeFor(p *Port, bytes uint64) units.Time {
	const roundUp = 1<<fractionBits - 1
	return w.Tick(units.Time((bytes*p.perByte + roundUp) >> fractionBits))
}

// Send starts a packet on a free port, and posts its arrival.
func (w *Wire) Send(p *Port, index uint32, now units.Time, pkt *packet.Packet) {
	if invariant.Enabled {
		w.checkSend(index, now)
	}
	volume := unchecked.At(w.Volumes, index)
	volume.TxPackets++
	volume.TxBytes += pkt.Bytes()
	span := w.timeFor(p, uint64(pkt.Size)+w.gap)
	p.BusyUntil = now + span
	if p.peerCutsThrough {
		span = min(span, w.timeFor(p, uint64(model.CutThroughAfter)))
	}
	w.Post(p.peerUnit, now+span+p.delay, p.peerTarget, pkt)
}

// Receive counts a packet that has arrived.
func (w *Wire) Receive(index uint32, pkt *packet.Packet) {
	volume := unchecked.At(w.Volumes, index)
	volume.RxPackets++
	volume.RxBytes += pkt.Bytes()
}

// TailAfter is how long after a cut-through arrival the frame ends.
func (w *Wire) TailAfter(in *Port, pkt *packet.Packet) units.Time {
	return max(0, w.timeFor(in, uint64(pkt.Size)+w.gap)-w.timeFor(in, uint64(model.CutThroughAfter)))
}

// Free reports whether a packet of a lane could start now, with nothing else to go first.
func (p *Port) Free(now units.Time, lane Lane) bool {
	waiting := p.Backlog &^ p.Paused
	paused := p.Paused & Only(lane)
	unusual := LaneSet(p.Flags)
	return p.BusyUntil <= now && waiting|paused|unusual == 0 // one branch for all three
}

// TimeFor is about how long a port takes over some bytes.
func (p *Port) TimeFor(size units.Bytes) units.Time {
	return units.Time(float64(size) * float64(p.perByte) / (1 << fractionBits))
}

// FasterThan compares the rates of two ports.
func (p *Port) FasterThan(other *Port) bool { return p.perByte < other.perByte }

// Wake has a port look for something to send at a time, unless it will sooner.
func (w *Wire) Wake(id graph.PortID, p *Port, at units.Time) {
	if at < p.WakeAt {
		p.WakeAt = at
		w.Signal(p.Unit, at, engine.NewTarget(p.wake, id))
	}
}

// Woken reports whether a wake event is the one that the port is waiting for.
func (p *Port) Woken(at units.Time) bool {
	if at != p.WakeAt {
		return false
	}
	p.WakeAt = units.Never
	return true
}

// Lookahead is the least time in which anything that a port does can reach its peer.
func Lookahead(m *model.Model, link *graph.Port) units.Time {
	sizes := &m.Scenario.Model
	w := Wire{wholeNanoseconds: *sizes.WholeNanoseconds}
	p := Port{perByte: perByte(link.Rate)}
	arrival := link.Delay + w.timeFor(&p, uint64(min(m.SmallestFrame()+*sizes.Gap, model.CutThroughAfter)))
	if !m.Graph.IsHost(link.PeerNode) {
		arrival += *m.Profile(link.PeerNode).Switch.Latency
	}
	if m.Subnet != nil {
		return min(arrival, creditDelay(m, link))
	}
	if !*m.Profile(link.Node).PFC.Enabled {
		return arrival
	}
	pause := pauseDelay(m, link)
	if *sizes.PauseSize > 0 {
		pause += w.timeFor(&p, uint64(*sizes.PauseSize+*sizes.Gap))
	}
	return min(arrival, pause)
}
