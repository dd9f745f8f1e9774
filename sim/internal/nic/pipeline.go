package nic

import (
	"cmp"
	"iter"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// pipeline is the receive side of a NIC that may fall behind its link: a buffer that pauses the
// link as it fills, and one packet at a time being moved to the host.
type pipeline struct {
	*fabric.Receive
	record.Reception

	waiting  packetQueue
	held     []units.Bytes // by lane
	room     units.Bytes   // for each lane
	lossless wire.LaneSet

	lastPlace random.Contest
	random    random.Stream

	faults  []*model.NICFault
	rate    units.Rate // as faults leave it; zero for no limit
	stopped bool
	doneAt  units.Time // with the first packet, or Never if it is not being worked on

	pages, queuePairs *cache // nil if everything fits

	pausingSince units.Time
	haltedSince  units.Time  // stopped with a packet waiting; Never if not
	refused      units.Bytes // since it last began to pause
	stuckSince   units.Time  // pausing without finishing a packet; Never if not pausing
	watchdogAt   units.Time  // of the pending event, or Never
}

func (h *Hosts) buildPipelines() {
	bookAhead := h.model.BookAhead()
	m := h.model
	faults := map[graph.NodeID][]*model.NICFault{}
	for i := range m.NICFaults {
		for _, host := range m.NICFaults[i].Hosts {
			faults[host] = append(faults[host], &m.NICFaults[i])
		}
	}
	for i := range h.ports {
		link := &m.Graph.Ports[i]
		profile := m.Profile(link.Node)
		settings := &profile.NIC.Receive
		hasLimits := settings.PCIeRate != 0 || settings.RegisteredMemory != 0 || settings.QPCache != 0
		if !hasLimits && faults[link.Node] == nil {
			continue
		}
		pipe := &pipeline{
			Receive:     settings,
			Reception:   record.Reception{Port: graph.PortID(i), SilencedAt: units.Never},
			held:        make([]units.Bytes, len(m.Priorities)),
			room:        settings.XOFF + model.For(settings.Headroom, link) + h.model.BookingSlack(link, bookAhead),
			lossless:    wire.LosslessLanes(m, link),
			random:      random.New(*m.Scenario.Seed, random.Contests, uint32(i)),
			faults:      faults[link.Node],
			rate:        settings.PCIeRate,
			doneAt:      units.Never,
			haltedSince: units.Never,
			stuckSince:  units.Never,
			watchdogAt:  units.Never,
		}
		if m.Subnet != nil {
			pipe.room = m.Subnet.Buffer
		}
		if settings.RegisteredMemory > settings.PageSize*units.Bytes(settings.PageCache) {
			pipe.pages = newCache(settings.PageCache)
			for page := range uint64(settings.PageCache) {
				pipe.pages.misses(page)
			}
		}
		if settings.QPCache > 0 {
			pipe.queuePairs = newCache(settings.QPCache)
		}
		h.ports[i].pipeline = pipe
		h.pipelines = append(h.pipelines, pipe)
	}
}

func (h *Hosts) enterPipeline(pipe *pipeline, lane wire.Lane, now units.Time, pkt *packet.Packet) {
	w := &h.wire
	if pipe.held[lane]+pkt.Bytes() > pipe.room {
		pipe.refused += pkt.Bytes()
		pipe.WantedHeadroom = max(pipe.WantedHeadroom, pipe.held[lane]+pipe.refused-pipe.XOFF)
		h.contest(pipe, pkt)
		w.Refuse(pipe.Port, lane, now, pkt, record.NICBufferFull)
		return
	}
	w.Receive(w.Index(pipe.Port, lane), pkt)
	pipe.waiting.push(pkt)
	pipe.held[lane] += pkt.Bytes()
	if pipe.held[lane] >= pipe.XOFF && pipe.lossless.Has(lane) {
		h.setPausing(pipe, lane, now, true)
	}
	h.work(pipe, now)
}

// contest may swap a packet that finds the buffer full with the last one that got in.
func (h *Hosts) contest(pipe *pipeline, pkt *packet.Packet) {
	if pipe.waiting.count < 2 { // the first is being worked on
		return
	}
	last := pipe.waiting.at(pipe.waiting.count - 1)
	if last.Size != pkt.Size || last.Flags.Marking() != pkt.Flags.Marking() {
		return
	}
	if pipe.lastPlace.Wins(pipe.Packets+int64(pipe.waiting.count), &pipe.random) && last.Flow != pkt.Flow {
		*last, *pkt = *pkt, *last
	}
}

// work begins on the first packet, if the pipeline is free to.
func (h *Hosts) work(pipe *pipeline, now units.Time) {
	if pipe.doneAt != units.Never || pipe.waiting.count == 0 {
		return
	}
	pipe.noteHalt(now)
	if pipe.stopped {
		return
	}
	pkt := pipe.waiting.first()
	pipe.doneAt = now
	if pipe.rate > 0 {
		pipe.doneAt += pipe.rate.TimeFor(pkt.Bytes())
	}
	isRDMA := pkt.Kind() != packet.Segment
	if pipe.queuePairs != nil && isRDMA && pipe.queuePairs.misses(h.connectionOf(pkt)) {
		pipe.QPMisses++
		pipe.doneAt += *pipe.MissDelay
	}
	writesMemory := isRDMA && pkt.Flags&packet.Data != 0 && pkt.Kind() != packet.Probe
	if pipe.pages != nil && writesMemory && pipe.pages.misses(h.pageOf(pipe, pkt)) {
		pipe.PageMisses++
		pipe.doneAt += *pipe.MissDelay
	}
	h.wire.Signal(h.wire.Ports[pipe.Port].Unit, pipe.doneAt, engine.NewTarget(wire.HostPipeline, pipe.Port))
}

func (h *Hosts) onPipeline(e *engine.Event) {
	port := &h.ports[e.Target.Port()]
	now := e.Time
	pipe := port.pipeline
	e.Packet = *pipe.waiting.pop()
	pipe.doneAt = units.Never
	pipe.Packets++
	if pipe.stuckSince != units.Never {
		pipe.stuckSince = now
	}
	lane := wire.Lane(port.adapter.laneOf[e.Packet.Flags.Marking()])
	pipe.held[lane] -= e.Packet.Bytes()
	if pipe.held[lane] <= pipe.XOFF/2 {
		h.setPausing(pipe, lane, now, false)
	}
	if h.model.Subnet != nil {
		h.wire.ReturnCredits(pipe.Port, lane, now, e.Packet.Bytes())
	}
	h.deliver(pipe.Port, now, &e.Packet)
	h.work(pipe, now)
}

// noteHalt is called when there is a packet to begin on.
func (pipe *pipeline) noteHalt(now units.Time) {
	switch {
	case pipe.haltedSince != units.Never:
		pipe.HaltedFor += now - pipe.haltedSince
	case pipe.stopped:
		pipe.Halts++
		if pipe.Halts == 1 {
			pipe.FirstHalt = now
		}
	}
	pipe.haltedSince = units.Never
	if pipe.stopped {
		pipe.haltedSince = now
		pipe.PausedInHalt = pipe.PausedInHalt || pipe.stuckSince != units.Never
	}
}

// willAct reports whether an event is coming that changes something.
func (pipe *pipeline) willAct() bool {
	return pipe.doneAt != units.Never || pipe.watchdogAt != units.Never && pipe.stuckSince != units.Never
}

// ApplyFaults sets the hosts by the faults that hold now. Call it between windows. A packet
// that is being worked on is finished.
func (h *Hosts) ApplyFaults(now units.Time) {
	h.abortDeadHosts(now)
	for _, pipe := range h.pipelines {
		pipe.rate = pipe.PCIeRate
		pipe.stopped = false
		for _, fault := range pipe.faults {
			if fault.At <= now && now < fault.Until {
				pipe.rate = min(cmp.Or(pipe.rate, fault.Rate), fault.Rate)
				pipe.stopped = pipe.stopped || fault.Rate == 0
			}
		}
		if _, dead := h.model.DeadFor(h.wire.Ports[pipe.Port].Node, now); dead {
			h.stopPausing(pipe, now)
		}
		h.work(pipe, now)
	}
}

// Receptions yields every pipeline, with a pause that is still on counted until now.
func (h *Hosts) Receptions(now units.Time) iter.Seq[record.Reception] {
	return func(yield func(record.Reception) bool) {
		for _, live := range h.pipelines {
			pipe := *live
			if pipe.haltedSince != units.Never {
				pipe.noteHalt(max(now, pipe.haltedSince))
			}
			if pipe.stuckSince != units.Never {
				pipe.PausingFor += max(0, now-pipe.pausingSince)
			}
			if !yield(pipe.Reception) {
				return
			}
		}
	}
}
