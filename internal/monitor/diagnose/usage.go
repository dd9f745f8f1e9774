package diagnose

import (
	"math"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/units"
)

// A usage is the recent work of a host's link, as one of its ends counted it. A job uses its links in bursts, so
// the sums fade only in intervals with traffic, and are compared with the bytes and not with the time.
type usage struct {
	toHost, fromHost float64 // bytes
	// forgone is the bytes that the link could have brought while the NIC held it back.
	forgone                  float64
	marks                    float64 // by the switch, on the way to the NIC
	markedPolls, pausedPolls float64
	pausingPolls             float64 // as pausedPolls, over a longer past
	markedLoad               share   // the most in the last few intervals with marks
	recentLoad               share   // the most in any of the last few dozen
	waiting                  waiting
	// levelPolls are the intervals on end in which a queue waited for the link, and it ran level at levelLoad.
	levelPolls              int
	levelLoad               share
	hadQueue                bool
	peakLoad                share
	everToHost, everForgone float64 // these do not fade
	pausedAt, stalledAt     telemetry.Instant
	busyAt                  telemetry.Instant
}

// forgonePerFrame stands in for a pause's duration. A NIC resumes once it has drained some 64 KiB, and that takes a
// frame to pause and another to resume.
const forgonePerFrame = float64(32 * units.KiB)

// deepQueue is more than a burst from a faster link leaves behind.
const deepQueue = float64(256 * units.KiB)

// slowFade is for marks and pauses, which congestion control keeps away for many intervals once it has had some.
const slowFade = 0.98

func (e *Engine) noteUsage(id portID) {
	p := &e.ports[id]
	inward, outward := sending, receiving
	if e.owner(id).isHost {
		inward, outward = receiving, sending
	} else if !e.facesHost(id) {
		return
	}
	toHost := p.traffic(inward)
	fromHost := p.traffic(outward)
	isIdle := p.loadOf(max(toHost, fromHost)) < standstill
	if p.counted.seen < 2 || isIdle && p.pauses == 0 {
		return
	}
	var forgone, marks, queued float64
	for priority, l := range p.lanes {
		marks += l.gain(telemetry.Marks)
		queued += l.level(telemetry.QueuedBytes)
		switch {
		case p.knows(telemetry.Priority(priority), inward.duration):
			forgone = max(forgone, l.gain(inward.duration)/1e9*p.bytesPerSecond())
		case inward == sending && p.knows(telemetry.Priority(priority), telemetry.XmitWait):
			forgone = max(forgone, l.gain(telemetry.XmitWait)*waitTick)
		default:
			forgone = max(forgone, l.gain(inward.frames)*forgonePerFrame)
		}
	}
	u := &p.usage
	const standsStill share = 0.9
	if p.loadOf(forgone) >= standsStill { // a storm says nothing of how fast the NIC is once it is over
		*u = usage{peakLoad: u.peakLoad, stalledAt: p.counted.to}
		return
	}
	if isIdle {
		return
	}
	if forgone > 0 {
		u.pausedAt = p.counted.to
	}
	u.everToHost += toHost
	u.everForgone += forgone
	u.toHost = float64(fade*u.toHost) + toHost
	u.fromHost = float64(fade*u.fromHost) + fromHost
	u.forgone = float64(fade*u.forgone) + forgone
	u.marks = float64(slowFade*u.marks) + marks
	u.markedPolls = float64(slowFade*u.markedPolls) + min(1, marks)
	u.pausedPolls = float64(fade*u.pausedPolls) + min(1, forgone)
	u.pausingPolls = float64(slowFade*u.pausingPolls) + min(1, forgone)
	u.recentLoad = max(slowFade*u.recentLoad, p.loadOf(toHost))
	if marks > 0 {
		u.markedLoad = max(fade*u.markedLoad, p.loadOf(toHost))
	}
	if forgone == 0 && inward == sending && p.showsQueues() {
		u.waiting.note(p.loadOf(toHost), queued)
	}
	u.noteLevel(p.loadOf(toHost), queued >= deepQueue && forgone == 0)
	u.busyAt = p.counted.to
	u.peakLoad = max(u.peakLoad, min(1, p.loadOf(max(toHost, fromHost))))
}

func (u *usage) noteLevel(load share, hasQueue bool) {
	const level = 0.02
	switch {
	case !hasQueue || !u.hadQueue:
		u.levelPolls = 0
	case u.levelPolls > 0 && math.Abs(float64(load/u.levelLoad-1)) <= level:
		u.levelPolls++
	default:
		u.levelPolls = 1
		u.levelLoad = load
	}
	u.hadQueue = hasQueue
}

// usageOf a NIC is over all its planes. Each is from its switch, which alone counts marks, or else from the NIC.
func (e *Engine) usageOf(nic portID) (u usage, seen interval) {
	if nic == noPort {
		return u, seen
	}
	planes := e.planesOf(nic)
	for _, id := range planes {
		p := &e.ports[id]
		if p.peer != noPort && e.isFresh(e.ports[p.peer].counted) {
			p = &e.ports[p.peer]
		}
		if e.isFresh(p.counted) {
			u.add(&p.usage)
			u.waiting.add(&p.usage.waiting, 1/float64(len(planes)))
			seen = p.counted
		}
	}
	return u, seen
}

func (u *usage) add(plane *usage) {
	u.toHost += plane.toHost
	u.everToHost += plane.everToHost
	u.everForgone += plane.everForgone
	u.fromHost += plane.fromHost
	u.forgone += plane.forgone
	u.marks += plane.marks
	u.markedPolls = max(u.markedPolls, plane.markedPolls)
	u.pausedPolls = max(u.pausedPolls, plane.pausedPolls)
	u.pausingPolls = max(u.pausingPolls, plane.pausingPolls)
	u.recentLoad = max(u.recentLoad, plane.recentLoad)
	u.markedLoad = max(u.markedLoad, plane.markedLoad)
	if plane.levelPolls > u.levelPolls {
		u.levelPolls = plane.levelPolls
		u.levelLoad = plane.levelLoad
	}
	u.peakLoad = max(u.peakLoad, plane.peakLoad)
	u.pausedAt = max(u.pausedAt, plane.pausedAt)
	u.stalledAt = max(u.stalledAt, plane.stalledAt)
	u.busyAt = max(u.busyAt, plane.busyAt)
}

// lag is the share of its receiving time in which a NIC holds its link back.
func (u *usage) lag() share {
	if u.forgone == 0 {
		return 0
	}
	return share(u.forgone / (u.forgone + u.toHost))
}
