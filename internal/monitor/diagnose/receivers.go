package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/units"
)

// findReceivers looks at the NICs that pause. A host forwards nothing, so its pauses are always its own doing.
func (p *pauses) findReceivers() {
	var slow []*link
	for _, l := range p.links {
		if l.receiver == noPort || !p.owner(l.receiver).isHost {
			continue
		}
		ownAlarms := p.laneAt(l.receiver, p.priority).gain(telemetry.WatchdogDetections) +
			p.laneAt(l.receiver, telemetry.WholePort).gain(telemetry.WatchdogDetections)
		switch {
		case p.isWatched(l) && p.flaps(l.sender):
			p.blameReceiver(FlappingWatchdog, l, p.ports[l.receiver].device)
		case l.stalled || p.isWatched(l) || ownAlarms > 0:
			p.blameReceiver(PauseStorm, l, p.ports[l.receiver].device)
		case l.isHeldBack() && (l.paused != unknown || p.pausesDensely(l) || p.pausesAlone(l)), p.lags(l.receiver):
			slow = append(slow, l)
		}
	}
	slices.SortStableFunc(slow, func(a, b *link) int { return cmp.Compare(b.heldFor(), a.heldFor()) })
	for _, l := range slow {
		p.blameReceiver(SlowReceiver, l, p.ports[l.receiver].device)
	}
}

// pausesDensely stands in for a duration. A pause lasts only until the NIC has drained a part of its small buffer, so
// one that is much of the time behind must pause every few hundred KB. A healthy one sends the odd pause at line rate.
func (p *pauses) pausesDensely(l *link) bool {
	const mostBetweenFrames = float64(512 * units.KiB)
	if u, _ := p.usageOf(l.receiver); u.toHost > 0 { // whose frames and bytes are of one end, and so of the same time
		return u.toHost*forgonePerFrame < u.forgone*mostBetweenFrames
	}
	carried := float64(l.load) * l.seen.length().Seconds() * p.ports[l.anchor()].bytesPerSecond()
	return carried < l.frames*mostBetweenFrames
}

// pausesAlone finds a storm that took up only part of an interval. Its frames are few for the bytes, since each holds the
// link for as long as a frame can, but they are far more than any chance would give one NIC and spare the others.
func (p *pauses) pausesAlone(l *link) bool {
	const (
		manyFrames = 1000
		farMore    = 100
	)
	u, _ := p.usageOf(l.receiver)
	usual := p.usualLag()
	return l.frames >= manyFrames && p.hasUsualLag && u.lag() > farMore*usual
}

func (p *pauses) blameReceiver(kind Kind, l *link, culprit deviceID) {
	l.explained = true
	if kind != SlowReceiver {
		p.noteStorm(kind)
	}
	var t tree
	if l.sender != noPort {
		t = p.follow(anyPause, p.ports[l.sender].device)
	}
	p.excuse(t)
	if kind == PauseStorm && culprit != noDevice {
		p.noteReach(l.receiver, t)
	}
	var name, where string
	var at portID
	if culprit != noDevice {
		name = p.devices[culprit].name
		where = p.portName(l.receiver)
		at = p.planesOf(l.receiver)[0]
		t.hosts = append([]deviceID{culprit}, t.hosts...)
		p.devices[culprit].lostAt[telemetry.WholePort] = p.now
	} else {
		name = "the device on " + p.portName(l.sender)
		where = p.portName(l.sender)
		at = l.sender
	}
	var linger telemetry.Instant
	if kind == SlowReceiver {
		linger = burstsApart * l.seen.pace
	}
	p.suspect(suspicion{
		linger:    linger,
		subject:   subject{ofReceiver, at},
		kind:      kind,
		seen:      l.seen,
		isCertain: p.isWatched(l) || kind == SlowReceiver && p.keepsLagging(l.receiver),
		weight:    float64(l.heldFor()) * float64(1+len(t.hosts)),
		tell: func(i *Incident) {
			i.Culprit = name
			i.Where = where
			i.Message, i.Fix = p.receiverWords(kind, l, name)
			i.Message += p.spread(t)
			p.list(i, append([]*link{l}, t.links...), t.hosts)
			others := slices.DeleteFunc(i.Ports, func(port string) bool { return port == where })
			i.Ports = slices.Insert(others, 0, where)
			if culprit == noDevice {
				i.Culprit = where
			} else if t.links != nil {
				i.causing = []deviceID{culprit} // it is the traffic to this host that blocks the rest
			}
		},
	})
}

func (p *pauses) receiverWords(kind Kind, l *link, name string) (message, fix string) {
	facing := "its switch port"
	if l.sender != noPort {
		facing = p.portName(l.sender)
	}
	if kind == FlappingWatchdog {
		message = fmt.Sprintf(
			"The watchdog of %s has fired %.0f times: each time that it obeys pauses again, %s stops the link again.",
			facing, p.firings[laneID{l.sender, p.priority}].count, name)
		fix = fmt.Sprintf(
			"Take %s out of service and reset its NIC. "+
				"Until then, a longer restoration time keeps the storm out of the fabric.",
			name)
		return message, fix
	}
	if kind == PauseStorm {
		message = fmt.Sprintf("%s keeps %s%s and takes no traffic.", capital(name), p.pausing(l), p.inPriority())
		if p.isWatched(l) {
			message += fmt.Sprintf(" The watchdog of %s has fired.", facing)
			fix = fmt.Sprintf("Reset the NIC of %s, or reboot it. The watchdog shields the fabric meanwhile.", name)
			return message, fix
		}
		if !l.stalled {
			message = fmt.Sprintf("%s stopped taking traffic and kept %s%s, until its own storm alarm went off.",
				capital(name), p.pausing(l), p.inPriority())
		}
		return message, fmt.Sprintf("Shut down %s, or reset the NIC of %s. %s", facing, name, p.stormDefence(l))
	}
	message = fmt.Sprintf("%s takes traffic more slowly than its link brings it, and keeps %s%s.",
		capital(name), p.pausing(l), p.inPriority())
	if l.paused == unknown && l.isHeldBack() {
		message += fmt.Sprintf(" Its frames can have held the link for up to %s of the time.", percent(l.heldFor()))
	} else if l.receiver != noPort && p.lags(l.receiver) {
		u, _ := p.usageOf(l.receiver)
		message += fmt.Sprintf(" That costs it %s of its rate whenever it receives.", percent(u.lag()))
	}
	if l.load == unknown {
		message += " With no count of bytes, this cannot be told from a storm."
	} else if p.options.Once {
		message += " A storm that took up only part of the interval looks the same."
	}
	return message, fmt.Sprintf(
		checkHostSide+"; use huge pages, and fewer queue pairs.", name)
}

func (p *pauses) stormDefence(l *link) string {
	if p.owner(l.anchor()).isInfiniBand {
		return "A shorter head-of-queue lifetime on hosts' ports limits the harm."
	}
	return "Turn on the switches' PFC watchdog and the NICs' storm prevention."
}
