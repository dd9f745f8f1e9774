package fluid

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// builder makes the queues that the flows need, for the links and the routes of one moment.
type builder struct {
	*Network
	// Each of pools has a queue. Paths are traced through exact, which is the same unless failures have shattered it.
	pools, exact *pools
	queueAt      []queueID // by pool of ports and lane, from 1
	memories     []*memory // by pool of switches
	details      []queueDetail
	// turnsUp says that some path goes up after it has gone down, as a deadlock needs.
	turnsUp bool

	// For the path that is being traced.
	legOfPool, placeOfPool []int32
	poolOfLeg              []uint32
}

// route makes all queues and paths anew. What the old queues held is forgotten.
func (n *Network) route() {
	m := n.model
	b := &builder{Network: n}
	b.exact, b.pools = n.choosePools()
	b.queueAt = make([]queueID, len(b.pools.ports)*len(m.Priorities))
	b.memories = make([]*memory, len(m.Graph.Nodes))
	b.legOfPool = make([]int32, len(b.exact.ports))
	b.placeOfPool = make([]int32, len(m.Graph.Nodes))
	n.queues = nil
	for i := range n.sources {
		n.sources[i].lanes = nil
		n.sources[i].line = 0
	}
	t := tracer{builder: b}
	for i := range n.flows {
		t.trace(&n.flows[i])
	}
	n.pendingOf = make([]uint32, len(n.queues))
	b.joinLanes()
	b.prune()
	for i := range n.queues {
		q := &n.queues[i]
		if b.turnsUp && !q.atHost && q.ingress.trouble == 0 {
			q.ingress.trouble = Cycle
		}
		if !q.atHost {
			n.serve(q)
		}
	}
}

// queueOf finds or makes the queue of a port.
func (b *builder) queueOf(id graph.PortID, lane int) queueID {
	pool := b.pools.ofPort[id]
	known := &b.queueAt[int(pool)*len(b.model.Priorities)+lane]
	if *known == 0 {
		*known = b.addQueue(b.pools.ports[pool], lane) + 1
	}
	return *known - 1
}

// seat gives a flow its source and its lane there, which has a queue by which it leaves.
func (b *builder) seat(f *flow, id queueID) {
	g := b.model.Graph
	q := &b.queues[id]
	port := q.ports[0]
	host := g.Ports[port].Node
	f.source = sourceID(port)
	lineRate := g.Ports[port].Rate
	if b.model.Sprays(f.id) {
		f.source = sourceID(g.HostPorts() + int(host))
		lineRate = g.NICRate(host)
	}
	s := &b.sources[f.source]
	s.lineRate = lineRate
	position := slices.IndexFunc(s.lanes, func(l sourceLane) bool { return b.queues[l.planes[0].queue].lane == q.lane })
	if position < 0 {
		position = len(s.lanes)
		s.lanes = append(s.lanes, sourceLane{claim: claim{weight: q.claim.weight}})
	}
	f.lane = uint8(position)
	lane := &s.lanes[position]
	if slices.ContainsFunc(lane.planes, func(p plane) bool { return p.queue == id }) {
		return
	}
	lane.planes = append(lane.planes, plane{queue: id})
	lane.claim.most += q.claim.most
	lane.limit += q.capacity
	s.line = Most(s.line, lane.limit)
}

// drift is how long a link takes to send what its queue may gain or lose unseen.
const drift = 8 * units.Microsecond

func (b *builder) addQueue(ports []graph.PortID, lane int) queueID {
	const detailsAtOnce = 256
	m := b.model
	port := &m.Graph.Ports[ports[0]]
	priority := m.Priorities[lane]
	if len(b.details) == 0 {
		b.details = make([]queueDetail, detailsAtOnce)
	}
	q := queue{queueDetail: &b.details[0], at: b.now, service: Unlimited, pace: 1, nextPace: 1, slowest: slowestStep}
	b.details = b.details[1:]
	q.ports = ports
	q.lane = record.LaneID(lane)
	q.atHost = m.Graph.IsHost(port.Node)
	q.frame = Volume(m.LargestFrame())
	for _, id := range ports {
		q.capacity += RateOf(b.rateOf(id))
	}
	q.limit = q.capacity
	q.tolerance = q.capacity.Over(drift)
	q.claim = b.claimOf(port, priority, len(ports))
	q.red = red{kmin: math.MaxFloat64, kmax: math.MaxFloat64}
	if !b.Perfect {
		b.setMarking(&q, port, priority)
		b.setBuffers(&q, port, priority)
		b.setRation(&q, port, priority)
	} else if !q.atHost && m.Graph.IsHost(port.PeerNode) { // senders share a receiver fairly, and keep its queue short
		q.isRationed = true
		q.ration = &ration{fair: Unlimited, target: q.capacity.Over(agenda.Grain)}
	}
	b.queues = append(b.queues, q)
	return queueID(len(b.queues) - 1)
}

func (b *builder) claimOf(port *graph.Port, priority, links int) claim {
	m := b.model
	if m.Subnet != nil {
		return claim{weight: b.weightOfVL(port, priority), most: b.creditedRate(port).Times(float64(links))}
	}
	settings := m.Profile(port.Node).QoS.Queues[priority]
	c := claim{weight: float64(settings.Weight), most: Unlimited}
	if *settings.Strict {
		c.weight = math.Pow(strictness, float64(priority+2))
	}
	if settings.RateLimit > 0 {
		c.most = RateOf(settings.RateLimit).Times(float64(links))
	}
	return c
}

// creditedRate is the most that a virtual lane carries, if its buffer is too small for the link.
func (b *builder) creditedRate(port *graph.Port) Rate {
	share := float64(b.model.Subnet.Buffer) / float64(b.model.CreditsWanted(port))
	if share >= 1 || b.Perfect {
		return Unlimited
	}
	return RateOf(port.Rate).Times(share)
}

// weightOfVL is a virtual lane's share of its table, times that table's share of the port.
func (b *builder) weightOfVL(port *graph.Port, vl int) float64 {
	m := b.model
	lanes := &m.Subnet.Config.SwitchPorts
	if m.Graph.IsHost(port.Node) {
		lanes = &m.Subnet.Config.Adapters
	}
	return Most(1/strictness, lanes.Share(ib.VL(vl), m.Profile(port.Node).NIC.MTU))
}

func (b *builder) setMarking(q *queue, port *graph.Port, priority int) {
	m := b.model
	if q.atHost || m.Subnet != nil {
		return
	}
	ecn := m.Profile(port.Node).ECN(priority)
	if !*ecn.Enabled {
		return
	}
	links := float64(len(q.ports))
	q.red.kmin = Volume(model.For(ecn.Kmin, port)).Times(links)
	q.red.kmax = Most(q.red.kmin, Volume(model.For(ecn.Kmax, port)).Times(links))
	q.red.slope = float64(model.For(ecn.Pmax, port)) / float64(Most(1, q.red.kmax-q.red.kmin))
	if m.SendsCNPs() {
		q.tolerance = Least(q.tolerance, Most(q.red.kmax/8, q.tolerance/8))
	}
}

// setRation is for a queue of Ultra Ethernet, whose senders keep it from overflowing.
func (b *builder) setRation(q *queue, port *graph.Port, priority int) {
	m := b.model
	isDown := b.faults.isDown(q.ports[0])
	if q.atHost || !m.UETQueue(port, priority).IsData {
		return
	}
	q.isRationed = true
	q.ration = &ration{fair: Unlimited, target: q.capacity.Over(m.Scenario.UET.TargetDelay), isDown: isDown}
	q.overflow = allowance{}
	if !m.Graph.IsHost(port.PeerNode) {
		q.isSprayedOver = true
		q.claim.most = Least(q.claim.most, q.capacity.Times(sprayedShare(m.Scenario.UET.Spraying)))
	}
	q.tolerance = q.capacity.Over(drift)
}

// leastCredits is how long a link is taken to need to fill the buffer beyond it under InfiniBand. Real buffers fill
// in a microsecond or two, and would need steps as short. Their size changes no share once they are full.
const leastCredits = 4 * units.Microsecond

// mostOnItsWay is the share of its credits that a full link is taken to need. Beyond that, creditedRate limits it.
const mostOnItsWay = 0.75

// setBuffers finds what a queue may hold in the next switch before it is paused, and in its own before it drops.
func (b *builder) setBuffers(q *queue, port *graph.Port, priority int) {
	m := b.model
	g := m.Graph
	links := float64(len(q.ports))
	if m.Subnet != nil {
		if !g.IsHost(port.PeerNode) {
			fixed := Most(Volume(m.Subnet.Buffer).Times(links), q.capacity.Over(leastCredits))
			q.ingress = allowance{memory: b.memoryOf(port.PeerNode), fixed: fixed}
			onItsWay := Least(mostOnItsWay, float64(m.CreditsWanted(port))/float64(m.Subnet.Buffer))
			q.ingress.loop = fixed.Times(onItsWay).At(q.capacity)
			q.tolerance = Least(q.tolerance, fixed/4)
		}
		return
	}
	if !q.atHost {
		limit := *m.Profile(port.Node).Switch.Buffer.EgressLimit
		switch {
		case !m.ChargesIngress(port.Node, priority):
			q.overflow = b.allowanceOf(port, priority, links)
		case limit > 0:
			q.overflow = allowance{memory: b.memoryOf(port.Node), fixed: Volume(limit).Times(links)}
		}
	}
	if g.IsHost(port.PeerNode) || !m.ChargesIngress(port.PeerNode, priority) {
		return
	}
	in := &g.Ports[port.Peer]
	q.ingress = b.allowanceOf(in, priority, links)
	q.tolerance = Least(q.tolerance, Most(q.ingress.threshold()/4, q.tolerance/8))
	buffer := &m.Profile(in.Node).Switch.Buffer
	switch {
	case !m.Pauses(in, priority) || !m.Pauses(port, priority):
		q.ingress.trouble = Overflow
	case *buffer.HeadroomPool > 0 || model.For(buffer.Headroom, in) < b.neededHeadroom(in):
		q.ingress.trouble = ShortHeadroom
	}
}

// neededHeadroom is what full frames bring after a pause.
func (b *builder) neededHeadroom(in *graph.Port) units.Bytes {
	m := b.model
	loop := 2*in.Delay + *m.Profile(in.Node).Switch.Latency + model.For(m.Profile(in.PeerNode).PFC.Reaction, in)
	return in.Rate.BytesIn(loop) + 3*m.LargestFrame()
}

func (b *builder) allowanceOf(port *graph.Port, priority int, links float64) allowance {
	limits := b.model.BufferLimits(port, priority)
	a := allowance{memory: b.memoryOf(port.Node), fixed: Volume(limits.Static + limits.Reserve).Times(links)}
	if limits.Static == 0 {
		a.alpha = float64(limits.Alpha) * links / float64(b.pools.switches[b.pools.ofNode[port.Node]])
	}
	return a
}

func (b *builder) memoryOf(node graph.NodeID) *memory {
	pool := b.pools.ofNode[node]
	if b.memories[pool] == nil {
		b.memories[pool] = new(memory)
		if b.model.Subnet == nil {
			b.memories[pool].size = Volume(b.model.Budget(node).Shared).Times(float64(b.pools.switches[pool]))
		}
	}
	return b.memories[pool]
}

// joinLanes tells the queues that data shares a port by about each other.
func (b *builder) joinLanes() {
	carriesData := make([]bool, len(b.queues))
	for i := range b.flows {
		for _, l := range b.flows[i].path.legs {
			carriesData[l.queue] = true
		}
	}
	var lanes []queueID
	for ofPort := range slices.Chunk(b.queueAt, len(b.model.Priorities)) {
		lanes = lanes[:0]
		for _, known := range ofPort {
			if known > 0 && carriesData[known-1] {
				lanes = append(lanes, known-1)
			}
		}
		for i := 0; i < len(lanes) && len(lanes) > 1; i++ {
			b.queues[lanes[i]].lanes = slices.Clone(lanes)
			b.queues[lanes[i]].isShared = true
		}
	}
}
