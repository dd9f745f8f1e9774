package diagnose

import (
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/telemetry"
)

// A share is a part of the time or of a link's rate, or unknown.
type share float64

const unknown share = -1

// A link is one direction of a cable in one priority, as far as either end tells of it. One end may be noPort.
type link struct {
	sender, receiver portID
	seen             interval
	load             share // of the priority, or else of the port
	portLoad         share
	paused           share
	pausedAtMost     share // if each pause frame asked for the longest time
	frames           float64
	stalled          bool // it was held all through the interval, and nothing passed
	explained        bool
}

const (
	// Below this load a link carries nothing but the odd packet of another class.
	standstill share = 0.001
	// A link that is held for less is working as PFC should.
	noticeable   share = 0.1
	nearlyFull   share = 0.85
	longestPause       = 65535 * chip.Quantum
	waitTick           = 8 // bytes
)

// direction is which counters describe a link at one of its ends.
type direction struct{ bytes, frames, duration telemetry.Counter }

var (
	sending   = direction{telemetry.TxBytes, telemetry.PauseFramesReceived, telemetry.PausedNs}
	receiving = direction{telemetry.RxBytes, telemetry.PauseFramesSent, telemetry.PausingNs}
)

func (e *Engine) link(sender, receiver portID, priority telemetry.Priority) link {
	a := e.end(sender, priority, sending)
	b := e.end(receiver, priority, receiving)
	l := link{
		sender:       sender,
		receiver:     receiver,
		seen:         a.seen,
		load:         a.load,
		portLoad:     a.portLoad,
		paused:       max(a.paused, b.paused),
		pausedAtMost: max(a.pausedAtMost, b.pausedAtMost),
		frames:       max(a.frames, b.frames),
	}
	l.stalled = a.stalled || b.stalled
	if a.seen.seen == 0 {
		l.seen = b.seen
	}
	if l.load == unknown {
		l.load = b.load
	}
	if l.portLoad == unknown {
		l.portLoad = b.portLoad
	}
	return l
}

// end is a link as one end has it. Its two ends are read at different times, so each is judged by itself.
func (e *Engine) end(id portID, priority telemetry.Priority, way direction) link {
	l := link{load: unknown, portLoad: unknown, paused: unknown, pausedAtMost: unknown}
	if id == noPort || !e.isFresh(e.ports[id].counted) {
		return l
	}
	p := &e.ports[id]
	d := e.owner(id)
	own := p.lanes[priority]
	seconds := p.counted.length().Seconds()
	of := func(bytes float64) share { return share(min(1, bytes/(seconds*p.bytesPerSecond()))) }
	l.seen = p.counted
	if p.knows(telemetry.WholePort, way.bytes) {
		l.portLoad = of(p.lanes[telemetry.WholePort].gain(way.bytes))
	}
	if lane, counts := e.pauseLane(p, priority); counts && p.knows(lane, way.frames) {
		l.frames = p.lanes[lane].gain(way.frames)
		l.pausedAtMost = of(l.frames * float64(longestPause))
	}
	if p.knows(priority, way.duration) {
		l.paused = share(min(1, own.gain(way.duration)/1e9/seconds))
	} else if way == sending && p.knows(priority, telemetry.XmitWait) {
		l.paused = of(own.gain(telemetry.XmitWait) * waitTick)
	}
	isOwn := p.knows(priority, way.bytes) && !e.mayMisplacePauses(p, priority) &&
		(priority == telemetry.WholePort || p.counted.length() >= d.queueRefresh*3/2)
	l.load = l.portLoad
	if isOwn {
		l.load = of(own.gain(way.bytes))
		l.portLoad = max(l.portLoad, l.load)
	}
	// A queue's counters may be refreshed far less often than its port's, and then stand still for a while in any case.
	longStill := way == sending && own != nil && own.known.Has(way.bytes) && !e.mayMisplacePauses(p, priority) &&
		p.counted.to-own.sentAt > d.queueRefresh*3/2
	if longStill {
		l.load = 0
	}
	nearlyAll := share(0.9)
	if e.options.Once { // there will be no later interval that it fills
		nearlyAll = noticeable
	}
	held := l.paused >= nearlyAll || l.paused == unknown && l.pausedAtMost >= nearlyAll
	l.stalled = held && (l.load != unknown && l.load < standstill || !isOwn && l.paused >= 0.995)
	return l
}

func (l *link) isPaused() bool { return l.frames > 0 || l.paused > standstill || l.stalled }

// isHeldBack reports whether pauses cost the link much of its time. Without a duration, there must have been enough
// frames to, and room left on the link.
func (l *link) isHeldBack() bool {
	if l.paused != unknown {
		return l.paused >= noticeable || l.stalled
	}
	return l.pausedAtMost >= 2*noticeable && l.portLoad < nearlyFull
}

// heldFor is the best guess at the paused share.
func (l *link) heldFor() share {
	if l.paused != unknown {
		return l.paused
	}
	return max(0, min(l.pausedAtMost, 1-max(0, l.portLoad)))
}

// laneAt is nil unless a port has fresh counters in a priority.
func (e *Engine) laneAt(id portID, priority telemetry.Priority) *lane {
	if id == noPort || !e.isFresh(e.ports[id].counted) {
		return nil
	}
	return e.ports[id].lanes[priority]
}

func (e *Engine) isSilent(id deviceID) bool { return !e.isFresh(e.devices[id].counted) }
