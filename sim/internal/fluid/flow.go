package fluid

import (
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// flow is a queue pair, or a bundle of queue pairs that are alike in all that the fabric can see.
type flow struct {
	hops []hop // the first legs of its path, as far as any may have a queue; nil until it first sends

	rate, most   Rate // that it has, and that it could use
	posted, sent Volume
	messages     []message // that have not all left
	supply       Rate      // the most that the application feeds it
	heeded       Rate      // that, at the last tick
	weight       float64   // the queue pairs of a bundle that are sending
	wait         units.Time
	longestWait  units.Time // of a message
	feed         feed
	control      control
	// ability is what it would get with more to send, burst the rate at which one message leaves.
	ability, burst Rate
	forecast       Rate // zero unless someone relies on one

	lane         uint8
	isUET        bool
	isActive     bool
	isHot        bool
	isStarved    bool        // in some queue
	reordered    units.Bytes // of its messages
	sendingSince units.Time
	pace         float64 // of the quickest of its queues that is in use
	transits     *transits
	spraying     *spraying  // nil unless it is of Ultra Ethernet, or the network is perfect
	riskyUntil   units.Time // a message that begins before this has narrowly missed a failure
	outage       *outage

	// How long it has had data on its way, and for how much of that its packets were reordered.
	underWayFor, reorderedFor units.Time

	// When all that it has sent will have arrived, and been acknowledged.
	clearsAt, ackedAt units.Time
	spent             spent

	id      traffic.FlowID // the first, of a bundle
	members int32
	source  sourceID
	framing framing
	path    path
	counted Volume // of what it has sent, in the links' counters
}

// hop is a flow's part in a queue.
type hop struct {
	queue    queueID
	from, to uint16  // places on the path, from 0 at the source
	split    float64 // of what comes to from
	in, out  Rate
	backlog  Volume
	marked   float64 // the queue's, as far as the flow has taken it in
	held     Volume
	onward   Rate
	bursts   bursts
	pace     float64 // the queue's, for this step
}

type message struct {
	end    Volume // among all that the flow has posted
	flow   traffic.FlowID
	tag    Tag
	size   units.Bytes
	posted units.Time
}

// framing turns payload into Volume.
type framing struct {
	mtu, overhead units.Bytes // of a packet, with its gap
	ack           units.Bytes // for each packet, with its gap
	// inflation makes room for the ACKs of the data that comes the other way.
	inflation float64
}

func (f *framing) packets(size units.Bytes) units.Bytes { return max(1, (size+f.mtu-1)/f.mtu) }

func (f *framing) volume(size units.Bytes) Volume {
	return Volume(size + f.packets(size)*f.overhead).Times(f.inflation)
}

func (f *framing) frame() Volume { return f.volume(f.mtu) }

// Feed is how a library hands a long message to the NIC, a chunk at a time. The zero value hands it over at once.
type Feed struct {
	Rate    units.Rate  // zero for no limit
	Window  units.Bytes // the most between the beginning of a chunk's staging and its ACK
	Chunk   units.Bytes
	Staging units.Time
	// Turns is how many queue pairs take the chunks in turn, of which the others are idle while this one sends.
	Turns int
}

type feed struct {
	rate          Rate
	window, chunk Volume
	staging       units.Time
	turns         float64
}

func (f *flow) setFeed(given Feed) {
	f.feed = feed{rate: Unlimited, staging: given.Staging, turns: float64(max(1, given.Turns))}
	if given.Window == 0 {
		return
	}
	f.feed.window = f.framing.volume(given.Window)
	f.feed.chunk = f.framing.volume(given.Chunk)
	if given.Rate > 0 {
		f.feed.rate = RateOf(given.Rate).Times(float64(f.feed.chunk) / float64(given.Chunk))
	}
}

func (n *Network) flow(id traffic.FlowID) *flow { return &n.flows[n.flowOf[id]] }

// Post queues a message, and returns where it begins and ends among all that its flow has been given.
func (n *Network) Post(id traffic.FlowID, size units.Bytes, feed Feed, tag Tag, now units.Time) (begins, ends Volume) {
	f := n.flow(id)
	s := &n.sources[f.source]
	wasIdle := len(f.messages) == 0
	begins = f.posted
	f.posted += f.framing.volume(size)
	f.messages = append(f.messages, message{end: f.posted, flow: id, tag: tag, size: size, posted: now})
	f.setFeed(feed)
	f.supply = Unlimited
	f.forecast = 0
	if !f.isActive {
		n.activate(f, now)
	}
	if now < f.riskyUntil && !n.faults.hasTimedOut {
		n.noteTrouble(Recovery, n.queues[f.path.legs[0].queue].ports[0])
	}
	if f.outage != nil {
		n.onPostInOutage(f, now)
	}
	switch {
	case wasIdle:
		f.weight = 1
		f.sendingSince = now
	case f.weight < float64(f.members):
		f.weight++
	case f.members == 1 && feed.Window == 0:
		return begins, f.posted // it only waits its turn
	}
	n.ticker.Hasten(uint32(f.source), now, max(s.restFor(f), now+s.patience(f, f.posted-begins)))
	return begins, f.posted
}

func (n *Network) activate(f *flow, now units.Time) {
	s := &n.sources[f.source]
	f.isActive = true
	s.active = append(s.active, f)
	f.spent.since = now
	if f.hops == nil {
		f.hops = f.path.liveHops()
		if f.isUET || n.Perfect {
			f.spraying = n.newSpraying(f)
			f.control.allowed = Unlimited
		}
	}
	if f.control.controller == nil && f.spraying == nil {
		n.beginControl(f, s, now)
	}
	if f.ability == 0 {
		f.ability = s.line
		f.burst = s.line
	}
}

// EndAfterSent cuts the message of a long-running flow short, and returns its size.
func (n *Network) EndAfterSent(id traffic.FlowID, now units.Time) units.Bytes {
	f := n.flow(id)
	last := &f.messages[len(f.messages)-1]
	f.posted = n.Sent(id, now) + f.framing.frame()
	last.end = f.posted
	last.size = units.Bytes(f.posted/f.framing.frame()) * f.framing.mtu
	n.ticker.Hasten(uint32(f.source), now, now)
	return last.size
}

// Sent is how much of what a flow was given has left it.
func (n *Network) Sent(id traffic.FlowID, now units.Time) Volume {
	f := n.flow(id)
	return f.sentAt(now - n.sources[f.source].at)
}

func (f *flow) sentAt(elapsed units.Time) Volume { return Least(f.posted, f.sent+f.rate.Over(elapsed)) }

// Forecast is what a flow can expect if nothing changes.
type Forecast struct {
	Rate    Rate       // with enough to send
	Burst   Rate       // while a chunk leaves
	Latency units.Time // from a chunk's last byte leaving until it arrives
}

// Forecast reads a flow that has a message.
func (n *Network) Forecast(id traffic.FlowID) Forecast {
	f := n.flow(id)
	return Forecast{f.ability, f.burst, f.path.latency(f.framing.frame()) + f.wait}
}

// Supply limits a flow to what its application has for it. The listener will hear if its forecast fails.
func (n *Network) Supply(id traffic.FlowID, rate Rate, now units.Time) {
	f := n.flow(id)
	f.forecast = Most(f.ability, n.sources[f.source].line.Times(trickle))
	change := Least(rate, f.ability) - Least(f.heeded, f.ability)
	f.supply = rate
	if Most(change, -change) > f.rate.Times(unnoticed) {
		n.ticker.Hasten(uint32(f.source), now, now)
	}
}

// unnoticed is the change in a flow's supply that can wait for its source's next tick.
const unnoticed = 0.005
