package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/capture"
	"github.com/sluice/sluice/sim/internal/network"
	"github.com/sluice/sluice/sim/internal/observe"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// newNetwork sets up the packet engine, to hand over the pauses and frames that the options ask for.
func newNetwork(m *model.Model, options Options, config network.Config) (*network.Network, error) {
	if options.OnPause != nil {
		config.OnPause = func(c wire.PauseChange) { options.OnPause(Pause{c.At, laneOf(m, c.Port, c.Lane), c.Paused}) }
	}
	t := options.Capture
	if t == nil {
		return network.New(m, config), nil
	}
	if m.Subnet != nil {
		return nil, errors.New("--pcap: this fabric is InfiniBand, and only Ethernet frames can be written")
	}
	port, err := t.Find(m.Graph)
	if err != nil {
		return nil, fmt.Errorf("--pcap: %w", err)
	}
	n := network.New(m, config)
	encoder := capture.New(m, n.Hosts.FirstPSN)
	n.Tap(port, func(s *wire.Sighting) { t.Frame(s.At, encoder.Encode(s)) })
	return n, nil
}

// simulate runs a network under the observers that the options ask for.
func simulate(ctx context.Context, n *network.Network, options Options) (*record.Run, error) {
	if err := attachTrace(n, options); err != nil {
		return nil, err
	}
	engine := &packetEngine{Network: n}
	if options.Progress != nil || options.OnEstimate != nil {
		engine.work = newPacketWork(n.Model)
	}
	if options.OnEstimate != nil {
		hops := engine.work.expected()
		options.OnEstimate(Estimate{
			PacketHops:      hops,
			Hosts:           n.Model.Graph.Hosts,
			QueuePairs:      jobQueuePairs(n.Model),
			SuitsFastEngine: suitsFastEngine(n.Model, hops),
		})
	}
	return runObserved(ctx, n.Model, engine, options)
}

// packetEngine is a network as the observers see it.
type packetEngine struct {
	*network.Network
	work *packetWork // nil if nobody asks how far it is
	// How long each lane and each port had been paused at the last ReadPorts, which makes them.
	lanePaused, portPaused []units.Time
}

func (p *packetEngine) Now() units.Time { return p.Network.Now }

func (p *packetEngine) Tally() observe.Tally {
	totals := p.Totals()
	return observe.Tally{FlowsEnded: totals.Hosts.Ended, NVLinkBytes: totals.Jobs.NVLinkBytes}
}

func (p *packetEngine) workDone() float64 {
	totals := p.Totals()
	return p.work.done(totals.Hosts.Acked, totals.Jobs.NVLinkBytes, p.AckedOf)
}

func (p *packetEngine) Acked() units.Bytes {
	return p.Totals().Hosts.Acked + p.Hosts.AwaitingAcks(p.Now())
}

func (p *packetEngine) AckedOf(id traffic.FlowID) units.Bytes { return p.Hosts.Delivered(id, p.Now()) }

func (p *packetEngine) NextTimeout() units.Time { return p.Hosts.NextTimeout() }

// ReadPorts sums the lanes of each port.
func (p *packetEngine) ReadPorts(first graph.PortID, now units.Time, into []timeline.Counters) {
	w := p.Wire
	if p.portPaused == nil {
		p.lanePaused = make([]units.Time, len(w.Volumes))
		p.portPaused = make([]units.Time, len(w.Ports))
	}
	switches := p.Switches
	hostPorts := graph.PortID(p.Model.Graph.HostPorts())
	for i := range into {
		id := first + graph.PortID(i)
		c := &into[i]
		*c = timeline.Counters{Sent: w.SentOnWire(id)}
		var longest units.Time
		for lane := range w.Lanes {
			paused := w.PausedFor(id, lane, now)
			before := &p.lanePaused[w.Index(id, lane)]
			longest = max(longest, paused-*before)
			*before = paused
			c.Marks += w.Marks(id, lane)
			if mishaps := w.Mishaps(id, lane); mishaps != nil {
				c.Trims += mishaps.Trims
				c.Drops += mishaps.Dropped() + mishaps.Drops[record.Silent]
			}
			if id >= hostPorts && (c.Sent > 0 || w.Ports[id].Backlog.Has(lane)) {
				queued, peak := switches.Depth(id, lane)
				c.Queued += queued
				c.Deepest = max(c.Deepest, queued)
				c.PeakQueued = max(c.PeakQueued, peak)
			}
		}
		p.portPaused[id] += longest
		c.Paused = p.portPaused[id]
	}
}
