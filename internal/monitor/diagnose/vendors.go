package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// This file makes up for the ways in which vendors' counters differ.

// noteVendorTraits keeps what a lane says of its own counters.
func (e *Engine) noteVendorTraits(p *port, given *telemetry.Lane) {
	if given.Priority == telemetry.WholePort {
		p.sumsPauses = given.SumsPauses
	}
	if given.Present.Has(telemetry.PauseFramesReceived) && (given.Priority != telemetry.WholePort || given.SumsPauses) {
		e.devices[p.device].countsPFC = true
	}
}

// summedPriority is the one that pauses are put down to where a port adds up those of all priorities. It is the
// lossless priority in which other ports have counted the most, or WholePort if none is known to be lossless.
func (e *Engine) summedPriority() telemetry.Priority {
	most := telemetry.WholePort
	for priority := range telemetry.WholePort {
		if e.lossless.has(priority) && (most == telemetry.WholePort || e.pauseFrames[priority] > e.pauseFrames[most]) {
			most = priority
		}
	}
	return most
}

// pauseLane is where a port counts the pause frames of a priority, if it does.
func (e *Engine) pauseLane(p *port, priority telemetry.Priority) (lane telemetry.Priority, counts bool) {
	switch {
	case !p.sumsPauses:
		return priority, true
	case priority == e.summedPriority():
		return telemetry.WholePort, true
	}
	return priority, priority != telemetry.WholePort
}

// mayMisplacePauses reports whether a port's summed pauses may be of another lossless priority. An idle queue must not
// then be taken for one that stands still.
func (e *Engine) mayMisplacePauses(p *port, priority telemetry.Priority) bool {
	return p.sumsPauses && priority != telemetry.WholePort && e.lossless&^(1<<priority|1<<telemetry.WholePort) != 0
}

// hasPauses reports whether a port gave or got a pause of a priority in its interval.
func (e *Engine) hasPauses(p *port, priority telemetry.Priority) bool {
	if p.pauses == 0 {
		return false
	}
	lane, counts := e.pauseLane(p, priority)
	return counts && (p.pauses.has(priority) || p.pauses.has(lane))
}

// hidesPauses reports whether a switch is silent, or gives counters and none of PFC, as with OpenConfig.
func (p *pauses) hidesPauses(id deviceID) bool {
	return p.isSilent(id) || p.priority != telemetry.WholePort && !p.devices[id].countsPFC
}

// discountStomped leaves out the bad frames that a cut-through switch passed on, since they do not accuse this link.
func (l *lane) discountStomped() {
	if stomped := l.gain(telemetry.StompedFrames); stomped > 0 {
		l.gains[telemetry.CRCErrors] = max(0, l.gains[telemetry.CRCErrors]-float32(stomped))
	}
}

// ownName is the device's name for a counter, in brackets after a space. It is empty if the source does not say.
func (e *Engine) ownName(id portID, priority telemetry.Priority, c telemetry.Counter) string {
	if l := e.laneAt(id, priority); l != nil && l.names != nil && l.names[c] != "" {
		return " [" + l.names[c] + "]"
	}
	return ""
}

// pauseNames is ownName for those that rose at a link's ends, of its pause frames or of the time that it was held.
func (p *pauses) pauseNames(l *link, sent, received telemetry.Counter) (names string) {
	add := func(id portID, c telemetry.Counter) {
		if id == noPort {
			return
		}
		lane, _ := p.pauseLane(&p.ports[id], p.priority)
		if p.ports[id].knows(p.priority, c) {
			lane = p.priority
		}
		if p.laneAt(id, lane).gain(c) > 0 {
			names += p.ownName(id, lane, c)
		}
	}
	add(l.sender, received)
	add(l.receiver, sent)
	return names
}

// vendorGaps say what cannot be seen because of the way that some devices count.
func (e *Engine) vendorGaps() (gaps []string) {
	gap := func(format string, holds func(d *device) bool) {
		var devices []deviceID
		for id := range deviceID(len(e.devices)) {
			if d := &e.devices[id]; !d.isInfiniBand && !e.isSilent(id) && holds(d) {
				devices = append(devices, id)
			}
		}
		if devices != nil {
			gaps = append(gaps, fmt.Sprintf(format, e.some(devices)))
		}
	}
	anySwitchPort := func(holds func(p *port) bool) func(*device) bool {
		return func(d *device) bool {
			return !d.isHost && slices.ContainsFunc(d.ports, func(id portID) bool { return holds(&e.ports[id]) })
		}
	}
	summed := "The pauses of %s are not counted by priority, and nothing says which priority is lossless, " +
		"so drops in it are not judged. Add the NICs' counters, or give --fabric the configurations."
	if priority := e.summedPriority(); priority != telemetry.WholePort {
		summed = fmt.Sprintf("The pauses of %%s are not counted by priority, and are taken to be in priority %d.", priority)
	}
	gap(summed, anySwitchPort(func(p *port) bool { return p.sumsPauses }))
	gap("Only 802.3x pauses are counted by %s, so PFC there is seen from the other ends of their links, or not at all.",
		func(d *device) bool {
			return !d.countsPFC && anySwitchPort(func(p *port) bool {
				return p.knows(telemetry.WholePort, telemetry.PauseFramesReceived)
			})(d)
		})
	gap("Ports of %s discarded packets, and no queue's counters say whether those were lossless.",
		anySwitchPort((*port).dropsInUnknownPriority))
	gap("Frames came to %s that a cut-through switch had marked as bad. They were corrupted on an earlier link.",
		func(d *device) bool {
			return slices.ContainsFunc(d.ports, func(id portID) bool {
				return e.ports[id].lanes[telemetry.WholePort].gain(telemetry.StompedFrames) > 0
			})
		})
	return gaps
}

func (p *port) dropsInUnknownPriority() bool {
	if p.lanes[telemetry.WholePort].gain(telemetry.EgressDrops) == 0 {
		return false
	}
	for priority := range telemetry.WholePort {
		if p.knows(priority, telemetry.EgressDrops) {
			return false
		}
	}
	return true
}
