package diagnose

import (
	"github.com/sluice/sluice/internal/device/telemetry"
	"slices"
)

// pauses is who holds up whom in one priority.
type pauses struct {
	*round
	priority telemetry.Priority
	links    []*link
	into     map[deviceID][]*link
	outOf    map[deviceID][]*link
}

func (r *round) pausesIn(priority telemetry.Priority) *pauses {
	p := &pauses{round: r, priority: priority, into: map[deviceID][]*link{}, outOf: map[deviceID][]*link{}}
	for i := range r.ports {
		id := portID(i)
		own := &r.ports[i]
		if own.peer == noPort && r.hasPauses(own, priority) {
			p.add(id, noPort)
			p.add(noPort, id)
		} else if own.peer != noPort && (r.hasPauses(own, priority) || r.hasPauses(&r.ports[own.peer], priority)) {
			p.add(id, own.peer)
		}
	}
	return p
}

func (p *pauses) add(sender, receiver portID) {
	l := p.link(sender, receiver, p.priority)
	if !l.isPaused() && !p.isWatched(&l) && !p.hasOnlyAlarm(receiver) {
		return
	}
	kept := new(l)
	p.links = append(p.links, kept)
	if sender != noPort {
		p.outOf[p.ports[sender].device] = append(p.outOf[p.ports[sender].device], kept)
	}
	if receiver != noPort {
		p.into[p.ports[receiver].device] = append(p.into[p.ports[receiver].device], kept)
	}
}

// hasOnlyAlarm reports whether a NIC's own storm alarm went off, with no count of pauses to say in which priority.
func (p *pauses) hasOnlyAlarm(id portID) bool {
	return p.laneAt(id, p.priority).gain(telemetry.WatchdogDetections) > 0 && p.owner(id).isHost &&
		p.ports[id].pauses == 1<<p.priority
}

// isWatched reports whether a switch's watchdog has the link's queue, or had it in the interval.
func (p *pauses) isWatched(l *link) bool {
	own := p.laneAt(l.sender, p.priority)
	return own.gain(telemetry.WatchdogDetections)+own.level(telemetry.Stormed) > 0 && !p.owner(l.sender).isHost
}

// A tree is the links that a cause holds up, nearest first, and the hosts that cannot send for it.
type tree struct {
	links    []*link
	hosts    []deviceID
	switches int
}

// follow goes upstream from some switches along the paused links that pass a test, and through links of which
// neither end tells. No other cause is looked for on those.
func (p *pauses) follow(passes func(*link) bool, from ...deviceID) (t tree) {
	reached := map[deviceID]bool{noDevice: true}
	var queue []deviceID
	reach := func(id deviceID) {
		if !reached[id] && p.devices[id].isHost {
			t.hosts = append(t.hosts, id)
		} else if !reached[id] {
			queue = append(queue, id)
		}
		reached[id] = true
	}
	for _, id := range from {
		reach(id)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if len(p.into[queue[0]]) > 0 || !p.hidesPauses(queue[0]) || t.switches == 0 {
			t.switches++
		}
		for _, l := range p.into[queue[0]] {
			if !l.explained && passes(l) {
				l.explained = true
				t.links = append(t.links, l)
				reach(p.across(l.receiver))
			}
		}
		for _, id := range p.unseenPorts(queue[0]) {
			// A storm spreads through every tier, also those that no reporting device is next to.
			if len(p.into[p.across(id)]) > 0 || p.storms != nil {
				reach(p.across(id))
			}
		}
	}
	return t
}

// unseenPorts are those of a silent switch to other silent switches.
func (p *pauses) unseenPorts(id deviceID) (unseen []portID) {
	if !p.hidesPauses(id) {
		return nil
	}
	for _, own := range p.devices[id].ports {
		if p.joinsSwitches(own) && p.hidesPauses(p.across(own)) {
			unseen = append(unseen, own)
		}
	}
	return unseen
}

func anyPause(*link) bool { return true }

// excuse has probes that are lost in a tree put down to its cause.
func (p *pauses) excuse(t tree) {
	for _, l := range t.links {
		for _, id := range [...]portID{l.sender, l.receiver} {
			if id != noPort {
				p.owner(id).lostAt[p.priority] = p.now
			}
		}
	}
}

// noteStorm excuses every class, since a NIC that has stalled answers in none.
func (p *pauses) noteStorm(kind Kind) {
	if !slices.Contains(p.storms, kind) {
		p.storms = append(p.storms, kind)
	}
	for priority := range p.excusedUntil {
		p.excusedUntil[priority] = max(p.excusedUntil[priority], p.now)
	}
}

// anchor is an end of the link that is known.
func (l *link) anchor() portID {
	if l.sender != noPort {
		return l.sender
	}
	return l.receiver
}
