package fluid

import (
	"github.com/sluice/sluice/sim/internal/agenda"
	"github.com/sluice/sluice/units"
)

// sourceID numbers the hosts' ports, and then the hosts themselves, for the flows that use all their planes at once.
type sourceID uint32

// source shares a port among its flows.
type source struct {
	active     []*flow // that have data, here or in a queue
	at, next   units.Time
	restsUntil units.Time // whatever wants it sooner
	step       units.Time // that it last chose
	stride     units.Time // the least step of a multitude, or zero
	line       Rate
	lanes      []sourceLane
	lineRate   units.Rate
	throngLane uint8
}

// The steps follow from DCQCN with a NIC's factory values, whose queues swing within some tens of microseconds after a
// deep cut, and within a millisecond once the cuts are small.
const (
	firstStep      = 16 * agenda.Grain
	recoveringStep = 32 * agenda.Grain
	slowestStep    = 256 * agenda.Grain
	// cnpsInStep is the most that a flow should expect, since each may halve its rate.
	cnpsInStep = 2
)

// worker ticks sources. It changes nothing but those and their flows, and lists the rest for Network.gather.
type worker struct {
	*Network
	changes    []change
	useChanges []useChange
	deliveries []Delivery
	disturbed  []Tag
	cnps       int64

	// Scratch.
	places                         []place
	sprayedPlaces                  []sprayedPlace
	flowsOfLane, ofLanes, ofPlanes []demand

	_ [64]byte // keeps the next worker off this one's cache lines
}

func (w *worker) tickAll(due []uint32) {
	for _, id := range due {
		w.tick(&w.sources[id])
	}
}

func (w *worker) tick(s *source) {
	elapsed := w.now - s.at
	s.at = w.now
	step := Forever
	ofTransits := Forever
	fetches := len(s.active) > multitude && len(w.flows) > cachedFlows
	for position, f := range s.active {
		if fetches {
			fetchAhead(s.active[position:])
		}
		f.spend(s, w.now)
		f.sent = f.sentAt(elapsed)
		step = min(step, w.survey(f, elapsed))
		ofTransits = min(ofTransits, w.deliver(s, f, elapsed))
	}
	for i := range s.lanes {
		step = min(step, w.readLane(&s.lanes[i]))
	}
	s.stride = min(s.strideFor(step), ofTransits)
	step = min(max(step, s.stride), ofTransits)
	if step <= slowestOfAll {
		step = min(step, max(2*s.step, firstStep, s.stride))
		s.step = step
	} else {
		s.step = 0
	}
	s.next = Forever
	if step < Forever {
		s.next = agenda.OnGrid(w.now, step)
	}
	w.limitFlows(s, step)
	w.share(s)
	s.rest(w.now)
	w.awaitEnds(s)
	kept := s.active[:0]
	for _, f := range s.active {
		if lane := &s.lanes[f.lane]; f.spraying != nil {
			w.spray(f)
		} else if len(lane.planes) > 1 {
			f.followPlanes(lane)
		}
		f.isActive = w.pour(f, s.next-w.now) || len(f.messages) > 0 || f.transits != nil
		if f.isActive {
			kept = append(kept, f)
		}
	}
	s.active = kept
}

// survey brings a flow's backlogs up to date and reads its queues. It returns the longest step that they allow.
func (w *worker) survey(f *flow, elapsed units.Time) (step units.Time) {
	step = Forever
	f.isHot = false
	f.isStarved = false
	slowest := slowestAfter(w.now - f.sendingSince)
	f.wait = 0
	f.pace = 1.0 / mostInertia
	var marking Rate
	var untilMarked float64 // the wait before a mark, summed by the rate of marks
	waits := w.placesFor(f)
	for i := 1; i < len(f.hops); i++ {
		h := &f.hops[i]
		q := &w.queues[h.queue]
		h.backlog += (h.in - h.out).Over(elapsed).Times(h.pace)
		if h.backlog < negligible {
			h.backlog = 0
		}
		from := &waits[h.from]
		wait := from.wait
		level := q.levelAt(w.now)
		if q.isHot(level) || h.backlog > 0 {
			f.isHot = true
			f.pace = Most(f.pace, q.pace)
			f.isStarved = f.isStarved || level > 0 && q.isStarved()
			wait += max(0, level.At(q.service)-from.unthinned)
			waits[h.to].unthinned = q.unthinnedAt(w.now)
			marks := h.out.Times(q.red.chance(level))
			marking += marks
			untilMarked += float64(float64(marks) * float64(wait))
			step = min(step, slowest, q.slowest, q.horizon(level))
		}
		if q.surge > 0 {
			wait += q.surge.At(q.service)
			if q.maySurge {
				step = min(step, slowest)
			}
		}
		if q.limit < q.capacity {
			step = min(step, slowest, q.pausedHorizon())
		}
		if q.isRationed {
			step = min(step, q.rationHorizon())
		}
		waits[h.to].wait = max(waits[h.to].wait, wait)
		f.wait = max(f.wait, wait)
	}
	if marking > 0 {
		afterMark := f.wait - units.Time(untilMarked/float64(marking))
		f.control.feedback = afterMark + f.path.delay + f.path.backLatency
	}
	if f.isUET {
		f.wait += w.sprayingWait(f)
	}
	c := &f.control
	if marking > 0 && c.heedsMarks {
		between := f.framing.frame().Times(f.weight).At(marking)
		step = min(step, cnpsInStep*max(between, c.cnpInterval)*(slowest/slowestStep))
	}
	step = min(step, f.controlStep(slowest))
	return step
}

// controlStep is the longest that a flow may go without asking its controller, whose rate rises with time.
func (f *flow) controlStep(slowest units.Time) units.Time {
	c := &f.control
	switch {
	case !c.wasCut || len(f.messages) == 0 || f.isCutOff():
		return Forever
	case len(c.onTheirWay) == 0 && c.allowed > Most(f.burst, f.ability/Rate(f.weight)).Times(binding):
		return Forever
	case c.isRecovering():
		return recoveringStep
	}
	return slowest
}

// binding is how close to a flow's ability one of its limits must be to count as what sets it.
const binding = 1.25

// limitFlows finds what each flow could send if it had the port to itself.
func (w *worker) limitFlows(s *source, step units.Time) {
	var ahead units.Time
	if step <= slowestOfAll {
		ahead = (s.next - w.now) / 2
	}
	sending := 0.0
	for _, f := range s.active {
		if len(f.messages) > 0 {
			sending += f.weight / f.feed.turns
		}
	}
	for _, f := range s.active {
		c := &f.control
		hasData := len(f.messages) > 0
		switch {
		case f.spraying != nil && hasData:
			w.obeyRations(f, min(max(step, firstStep/2), slowestStep))
		case !c.heedsMarks:
		case hasData:
			w.react(f, w.now+ahead, min(step, slowestOfAll))
		default:
			w.react(f, w.now, min(step, slowestOfAll))
		}
		f.most = 0
		if !hasData {
			continue
		}
		// The chunks of a NIC's connections tend to leave together.
		f.burst = Least(c.allowed, Most(f.rate/Rate(f.weight), s.line/Rate(Most(1, sending))))
		f.ability = Least(c.allowed, f.feed.rate).Times(f.weight)
		if s.step == 0 && f.controlStep(slowestStep) < Forever { // it has only now been cut
			s.next = min(s.next, agenda.OnGrid(w.now, recoveringStep))
		}
		if f.feed.window > 0 || c.window > 0 {
			w.limitByWindow(s, f)
		}
		if f.outage != nil {
			w.limitByOutage(s, f)
		}
		f.most = Least(f.ability, f.supply)
		f.heeded = f.supply
	}
}

// longWayBack is more than an ACK is expected to wait. A window that is ample even then needs no closer look.
const longWayBack = 200 * units.Microsecond

func (w *worker) limitByWindow(s *source, f *flow) {
	there := f.path.latency(f.framing.frame()) + f.wait
	inWindow := func(back units.Time) (rate Rate, round units.Time) {
		rate = Unlimited
		round = there + back
		if f.control.window > 0 {
			rate = f.control.window.Per(round)
		}
		if f.feed.window > 0 {
			round += f.feed.staging + f.feed.chunk.At(f.burst)
			rate = Least(rate, f.feed.window.Per(round))
		}
		return rate.Times(f.weight), round
	}
	needed := Least(f.ability, Most(f.rate, f.burst.Times(f.weight)).Times(binding))
	rate, _ := inWindow(f.path.backLatency + longWayBack)
	if rate >= needed {
		f.ability = Least(f.ability, rate)
		return
	}
	back := w.outlookOf(f.path.wayBack()).whole()
	rate, round := inWindow(f.path.backLatency + back)
	f.ability = Least(f.ability, rate)
	// A window answers a queue within a round trip, and would overshoot in a longer step.
	if rate < needed && (f.isHot || back > 0) {
		step := min(slowestAfter(w.now-f.sendingSince), units.Time(float64(round+round/2)/f.pace))
		s.next = min(s.next, agenda.OnGrid(w.now, step))
	}
}

// awaitEnds has the source tick when the next message ends.
func (w *worker) awaitEnds(s *source) {
	isCrowded := s.countSending()
	for _, f := range s.active {
		if f.rate == 0 {
			if len(f.messages) == 0 && f.isHot && f.transits == nil {
				s.next = min(s.next, max(f.clearsAt, agenda.OnGrid(w.now, 0)))
			}
			continue
		}
		m := &f.messages[0]
		if f.members > 1 { // nobody waits for part of a bundle
			m = &f.messages[len(f.messages)-1]
		}
		span := (m.end - f.sent).At(f.rate) + 1
		if s.lanes[f.lane].sending > crowd {
			span = max(span, (w.now-m.posted)/leeway)
		}
		if span > 2*slowestStep { // its rate may well change before then, and times on the grid are cheap to move
			span = agenda.OnGrid(w.now, span) - w.now
		}
		s.next = min(s.next, max(w.now+span, s.restFor(f)))
	}
	s.next = max(s.next, s.strideEnd())
	if !isCrowded && s.stride == 0 {
		return
	}
	for _, f := range s.active {
		f.most = Least(f.most, (f.posted - f.sent).Per(s.next-w.now))
	}
	w.share(s)
}
