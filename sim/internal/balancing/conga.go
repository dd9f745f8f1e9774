package balancing

import (
	"math"
	"slices"

	"github.com/sluice/sluice/balance"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// conga follows Alizadeh et al. (SIGCOMM 2014). Packets collect the highest load on their path, the far
// rack switch reports that in traffic going back, and a new flowlet takes the uplink whose path is least
// loaded. Higher switches only measure, and hash.
type conga struct {
	*view
	flowlets *balance.Flowlets
	meters   []meter    // by hop
	racks    []*remote  // by switch, as far as any was met
	period   units.Time // of the meters' decay
	topLevel float64
	none     wire.Overlay // stands in for that of a CNP, which carries none
}

// meter is the paper's discounting rate estimator: a sum of bytes that loses a share of itself in each period.
type meter struct {
	bytes        float64
	nextDecay    units.Time
	levelsOfByte float64
}

// periodsInMemory is the inverse of that share.
const periodsInMemory = 16

// remote is what is known of the paths to and from another rack switch, by the sender's uplink.
type remote struct {
	to   []report // by hop, as far as any was reported
	from []wire.PathLoad
	turn int // of from, for the next report
}

type report struct {
	load uint8
	at   units.Time
}

func newCONGA(sw *view) *conga {
	levels := float64(int(1) << sw.settings.CONGA.Bits)
	c := &conga{
		view:     sw,
		flowlets: balance.NewFlowlets(sw),
		meters:   make([]meter, sw.Ports()),
		period:   max(1, sw.settings.CONGA.Memory/periodsInMemory),
		topLevel: levels - 1,
	}
	for hop := range c.meters {
		atLineRate := float64(sw.link(uint16(hop)).Rate) / 8 * sw.settings.CONGA.Memory.Seconds()
		c.meters[hop].levelsOfByte = levels / atLineRate
	}
	return c
}

func (c *conga) Choose(e *engine.Event, hops []uint16, _ *route.Tables) uint16 {
	pkt := &e.Packet
	hop := c.hashed(pkt, hops)
	header := &c.none
	if side := c.shared.Wire.SideRecord(pkt); side != nil {
		header = &side.Overlay
	} else {
		c.none = wire.Overlay{}
	}
	if c.leadsToHost(hop) {
		c.learn(header, e.Time)
		return hop
	}
	if c.cameFromHost(e) {
		dst := &c.graph.Nodes[pkt.Address.Host()]
		far := c.rack(c.graph.Ports[dst.FirstPort].PeerNode)
		if !isPinned(pkt, hops) {
			hop = hops[c.chooseUplink(c.place(e), balance.NewHops(hops), far)]
		}
		*header = wire.Overlay{Source: c.node, Path: wire.PathLoad{Uplink: hop, Valid: true}, Report: far.nextReport()}
	}
	header.Path.Load = max(header.Path.Load, c.measure(hop, e.Time, pkt.Bytes()))
	return hop
}

// chooseUplink returns a position in hops. On a tie a new flowlet keeps the uplink of the last.
func (c *conga) chooseUplink(packet balance.Packet, hops balance.Hops, far *remote) int {
	flowlet, last, goesOn := c.flowlets.Find(packet, hops)
	mayStay := last >= 0 && !c.IsDown(hops.At(last))
	if goesOn && mayStay {
		return last
	}
	load := func(port balance.Port) int64 {
		load := c.measure(uint16(port), packet.Time, 0)
		if int(port) < len(far.to) && packet.Time-far.to[port].at < c.settings.CONGA.Age {
			load = max(load, far.to[port].load)
		}
		return int64(load)
	}
	best := balance.Least(c.view, hops, load)
	if mayStay && load(hops.At(best)) >= load(hops.At(last)) {
		return last
	}
	return flowlet.Take(hops, best)
}

// measure adds some bytes to a link's meter, and reads it.
func (c *conga) measure(hop uint16, now units.Time, size units.Bytes) uint8 {
	m := &c.meters[hop]
	if now >= m.nextDecay {
		m.decay(now, c.period)
	}
	m.bytes += float64(size)
	if level := m.bytes * m.levelsOfByte; level < c.topLevel { // min would look for NaNs
		return uint8(level)
	}
	return uint8(c.topLevel)
}

func (m *meter) decay(now, period units.Time) {
	periods := (now-m.nextDecay)/period + 1
	m.bytes = float64(m.bytes * math.Pow(1-1.0/periodsInMemory, float64(periods)))
	m.nextDecay += periods * period
}

func (c *conga) rack(node graph.NodeID) *remote {
	position := int(node) - c.graph.Hosts
	if position >= len(c.racks) {
		c.racks = append(c.racks, make([]*remote, position+1-len(c.racks))...)
	}
	if c.racks[position] == nil {
		c.racks[position] = &remote{}
	}
	return c.racks[position]
}

// learn takes the header off a packet that leaves the fabric.
func (c *conga) learn(header *wire.Overlay, now units.Time) {
	if !header.Path.Valid {
		return
	}
	far := c.rack(header.Source)
	if i := slices.IndexFunc(far.from, func(p wire.PathLoad) bool { return p.Uplink == header.Path.Uplink }); i >= 0 {
		far.from[i] = header.Path
	} else {
		far.from = append(far.from, header.Path)
	}
	if header.Report.Valid {
		if missing := int(header.Report.Uplink) + 1 - len(far.to); missing > 0 {
			far.to = append(far.to, make([]report, missing)...)
		}
		far.to[header.Report.Uplink] = report{header.Report.Load, now}
	}
	*header = wire.Overlay{}
}

// nextReport goes round the paths that have been heard from since they were last reported.
func (r *remote) nextReport() (path wire.PathLoad) {
	for i := 0; i < len(r.from) && !path.Valid; i++ {
		r.turn = (r.turn + 1) % len(r.from)
		path = r.from[r.turn]
		r.from[r.turn].Valid = false
	}
	return path
}
