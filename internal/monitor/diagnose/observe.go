package diagnose

import (
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/units"
)

// A lane has one priority's last counters, and what they gained in the port's interval.
type lane struct {
	values         [telemetry.MostCounters]uint64
	gains          [telemetry.MostCounters]float32
	present, known telemetry.Set // known: in both snapshots, with no reset between them
	sentAt         telemetry.Instant
	wasReset       bool
	names          *telemetry.Names
}

type laneID struct {
	port     portID
	priority telemetry.Priority
}

// fade is what is left of a device's recent past after each snapshot.
const fade = 0.9

// Observe takes a snapshot, which it does not keep. One that is no later than the device's last is ignored, and
// so is one that comes before the device can have refreshed its counters.
func (e *Engine) Observe(s *telemetry.Snapshot) {
	id := e.deviceOf(s)
	if id == noDevice {
		return
	}
	e.began = min(e.began, s.At)
	if len(s.Probes) > 0 {
		e.observeProbes(id, s)
	}
	d := &e.devices[id]
	since := s.At - d.counted.to
	isTooSoon := since > 0 && since < s.Refresh*3/2 && !e.options.Once
	if len(s.Lanes) == 0 || d.counted.seen > 0 && (since < 0 || isTooSoon) {
		return
	}
	if e.isUnrefreshed(d, s) {
		return
	}
	if d.counted.seen == 0 || s.At > d.counted.to {
		d.counted = d.counted.next(s.At)
	}
	if s.IsInfiniBand {
		d.isInfiniBand = true
		e.lossless |= 1 << telemetry.WholePort
	}
	d.refresh = s.Refresh
	d.queueRefresh = s.QueueRefresh
	d.peakRefresh = s.PeakRefresh
	e.observeLanes(id, s)
}

// isUnrefreshed reports whether a switch gave the very counters that it gave last. Switches copy them from the chip only
// every few seconds, and an interval of no traffic and no pauses would end every incident there.
func (e *Engine) isUnrefreshed(d *device, s *telemetry.Snapshot) bool {
	const (
		fastestRefresh = telemetry.Second / 2
		slowestRefresh = 15 * telemetry.Second
	)
	since := s.At - d.counted.to
	if d.isHost || e.options.Once || since == 0 {
		return false
	}
	var sum uint64
	for i := range s.Lanes {
		for _, value := range s.Lanes[i].Values {
			sum = 31*sum + value
		}
	}
	isSame := sum == d.checksum
	if isSame && d.wasChanging && since >= fastestRefresh && since < slowestRefresh {
		return true
	}
	d.wasChanging = !isSame && d.counted.seen > 0
	d.checksum = sum
	return false
}

func (e *Engine) observeLanes(id deviceID, s *telemetry.Snapshot) {
	isOnly := !slices.ContainsFunc(s.Lanes, func(l telemetry.Lane) bool { return l.Port != s.Lanes[0].Port })
	type reading struct {
		port portID
		of   prioritySet
	}
	var updated []reading
	place := -1
	name := ""
	for i := range s.Lanes {
		given := &s.Lanes[i]
		if i == 0 || given.Port != name {
			found := e.portOf(id, given.Port, isOnly)
			name = given.Port
			place = -1
			if found == noPort {
				continue
			}
			if p := &e.ports[found]; p.counted.seen == 0 || p.counted.to < s.At {
				if p.counted.seen == 0 {
					p.firstRead = s.At
				}
				p.counted = p.counted.next(s.At)
				p.pauses = 0
				p.withPFC = 0
				place = len(updated)
				updated = append(updated, reading{port: found})
			} else {
				place = slices.IndexFunc(updated, func(r reading) bool { return r.port == found })
			}
		}
		if place >= 0 && given.Priority <= telemetry.WholePort && !updated[place].of.has(given.Priority) {
			updated[place].of |= 1 << given.Priority
			e.observeLane(updated[place].port, given)
		}
	}
	for _, r := range updated {
		e.ports[r.port].forgetAllBut(r.of)
		e.ports[r.port].noteExchange()
		e.ports[r.port].noteStrain()
		e.noteUsage(r.port)
	}
	if len(updated) > 0 {
		e.balanceBytes(&e.devices[id])
	}
}

func (p *port) forgetAllBut(listed prioritySet) {
	for priority := range telemetry.WholePort + 1 {
		if !listed.has(priority) {
			p.lanes[priority] = nil
			p.zeros[priority] = 0
		}
	}
}

func (e *Engine) observeLane(id portID, given *telemetry.Lane) {
	p := &e.ports[id]
	if e.owner(id).isHost && given.Present.Has(telemetry.PauseFramesSent) && !given.MayBeLossy {
		e.lossless |= 1 << given.Priority
		p.withPFC |= 1 << given.Priority
	}
	e.noteVendorTraits(p, given)
	l := p.lanes[given.Priority]
	if l == nil && given.Values == [telemetry.MostCounters]uint64{} {
		p.zeros[given.Priority] = given.Present
		return
	}
	if l == nil {
		l = &lane{present: p.zeros[given.Priority], sentAt: p.counted.to}
		p.lanes[given.Priority] = l
	}
	const absurdMbps = 1 << 24 // drivers give all ones for a rate that they do not know
	if rate, ok := given.Get(telemetry.RateMbps); ok && rate > 0 && rate < absurdMbps {
		e.noteRate(p, units.Rate(rate)*units.Mbps)
	}
	wasUp := l.present.Has(telemetry.LinkIsDown) && l.level(telemetry.LinkIsDown) == 0
	l.advance(given)
	if wasUp && l.level(telemetry.LinkIsDown) > 0 {
		p.wentDownAt = p.counted.to
	}
	if !e.options.Once && !p.isPlausible(l, e.owner(id)) {
		l.known = 0
		l.wasReset = true
	}
	if !l.known.Has(telemetry.TxBytes) || l.gains[telemetry.TxBytes] > 0 {
		l.sentAt = p.counted.to
	}
	e.noteEvents(laneID{id, given.Priority}, l)
}

// advance leaves the whole interval unknown if any counter fell: the others may have been reset too, and since
// have passed their old values.
func (l *lane) advance(given *telemetry.Lane) {
	l.known = l.present & (given.Present | given.AtCeiling) &^ telemetry.With(telemetry.Level)
	l.wasReset = false
	for c := range l.known.All {
		if given.Values[c] < l.values[c] {
			l.known = 0
			l.wasReset = true
			break
		}
		l.gains[c] = float32(given.Values[c] - l.values[c])
	}
	l.discountStomped()
	l.names = given.Names
	l.values = given.Values
	l.present = given.Present
}

// isPlausible catches a counter that jumps, as when a collector reads zero once.
func (p *port) isPlausible(l *lane, d *device) bool {
	const margin = 4      // the cabling's rate may be out of date
	const leastFrame = 64 // bytes
	seconds := (p.counted.length() + max(d.refresh, d.queueRefresh)).Seconds()
	bytes := float64(margin*seconds*p.bytesPerSecond()) + float64(64*units.KiB)
	if p.rate == 0 {
		bytes *= margin
	}
	return max(l.gain(telemetry.TxBytes), l.gain(telemetry.RxBytes)) <= bytes &&
		max(l.gain(telemetry.PauseFramesSent), l.gain(telemetry.PauseFramesReceived)) <= bytes/leastFrame &&
		max(l.gain(telemetry.PausedNs), l.gain(telemetry.PausingNs)) <= margin*seconds*1e9
}

// gain is zero where it is not known.
func (l *lane) gain(c telemetry.Counter) float64 {
	if l == nil || !l.known.Has(c) {
		return 0
	}
	return float64(l.gains[c])
}

// linkErrors counts a fault once, though it may be both a symbol error and a bad frame.
func (l *lane) linkErrors() float64 {
	return max(l.gain(telemetry.CRCErrors), l.gain(telemetry.SymbolErrors))
}

func (l *lane) level(c telemetry.Counter) float64 {
	if l == nil || !l.present.Has(c) {
		return 0
	}
	return float64(l.values[c])
}

// knows reports whether a counter's gain, or its level, was read.
func (p *port) knows(priority telemetry.Priority, c telemetry.Counter) bool {
	switch l := p.lanes[priority]; {
	case l == nil:
		return p.zeros[priority].Has(c)
	case c.IsLevel():
		return l.present.Has(c)
	default:
		return l.known.Has(c)
	}
}

func (e *Engine) noteEvents(id laneID, l *lane) {
	p := &e.ports[id.port]
	d := e.owner(id.port)
	for c := range telemetry.With(telemetry.Pause).All {
		if l.level(c) > 0 {
			e.lossless |= 1 << id.priority
		}
		if l.gain(c) > 0 {
			p.pauses |= 1 << id.priority
		}
	}
	e.pauseFrames[id.priority] += l.gain(telemetry.PauseFramesSent) + l.gain(telemetry.PauseFramesReceived)
	if l.level(telemetry.Marks) > 0 {
		e.marked |= 1 << id.priority
	}
	if fired := l.gain(telemetry.WatchdogDetections); fired > 0 || l.level(telemetry.Stormed) > 0 {
		e.lossless |= 1 << id.priority
		p.pauses |= 1 << id.priority
		e.firings[id] = e.firings[id].add(fired, p.counted)
	}
	if l.level(telemetry.LinkIsDown)+l.gain(telemetry.LinkDowns) > 0 {
		p.downAt = p.counted.to
	}
	if id.priority == telemetry.WholePort {
		e.tallyEvents(id.port, l)
	}
	dropped := l.gain(telemetry.IngressDrops)+l.gain(telemetry.EgressDrops) > 0
	switch {
	case l.linkErrors() > 0 || l.gain(telemetry.LinkDowns) > 0:
		d.lostAt[telemetry.WholePort] = p.counted.to
	case dropped && (id.priority != telemetry.WholePort || d.isInfiniBand): // an Ethernet port discards all sorts
		d.lostAt[id.priority] = p.counted.to
	}
}

// balanceBytes sets what came into a switch against what left it or still waits.
func (e *Engine) balanceBytes(d *device) {
	var queued, kept float64
	isWhole := !d.isHost
	for _, id := range d.ports {
		p := &e.ports[id]
		for _, l := range p.lanes {
			queued += l.level(telemetry.QueuedBytes)
		}
		total := p.lanes[telemetry.WholePort]
		kept += total.gain(telemetry.RxBytes) - total.gain(telemetry.TxBytes)
		isWhole = isWhole && p.counted == d.counted && p.knows(telemetry.WholePort, telemetry.RxBytes) &&
			p.knows(telemetry.WholePort, telemetry.TxBytes)
	}
	d.justVanished = 0
	if isWhole && d.counted.seen == 2 {
		d.justVanished = kept - (queued - d.queued)
	}
	d.vanished = float64(d.vanished*fade) + d.justVanished
	d.queued = queued
	d.queuedHigh = max(queued, fade*d.queuedHigh)
}
