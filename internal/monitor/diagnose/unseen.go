package diagnose

import (
	"cmp"
	"fmt"
	"slices"
)

// findUnseenSources explains the stalled links that end where nothing else is stalled.
func (p *pauses) findUnseenSources() {
	for _, l := range p.links {
		if l.explained || p.storms != nil && l.receiver == noPort {
			continue
		}
		if l.receiver == noPort {
			p.blameUncabled(l)
		} else if at := p.ports[l.receiver].device; p.hasLongStood(l) && p.endsAt(at) {
			p.blameSwitch(at, l)
		}
	}
	hasReceiver := slices.ContainsFunc(p.suspicions, func(s suspicion) bool { return s.aspect == ofReceiver })
	if p.storms == nil && !hasReceiver {
		p.blameBeyondHosts()
	}
}

// blameBeyondHosts is for when only victims report, with no cabling: they are held for half the time, so all is
// not well.
func (p *pauses) blameBeyondHosts() {
	var t tree
	for _, l := range p.links {
		isMostlyHeld := l.paused >= 0.5 || l.stalled && l.heldFor() >= nearlyFull
		if l.receiver == noPort && p.owner(l.sender).isHost && isMostlyHeld {
			l.explained = true
			t.links = append(t.links, l)
		}
	}
	if t.links == nil {
		return
	}
	slices.SortStableFunc(t.links, func(a, b *link) int { return cmp.Compare(b.heldFor(), a.heldFor()) })
	for _, l := range t.links {
		t.hosts = append(t.hosts, p.ports[l.sender].device)
	}
	first := t.links[0]
	kind := HeldBack
	what := ""
	source := "an incast, a slow receiver or a storm"
	if p.hasLongStood(first) {
		kind = PauseStorm
		what = " and takes no traffic"
		source = "a storm or a deadlock"
	}
	p.suspect(suspicion{
		subject: subject{ofFabric, noPort}, where: t.hosts,
		kind: kind, seen: first.seen, isGuess: kind == PauseStorm, weight: float64(len(t.hosts)),
		tell: func(i *Incident) {
			i.Where = p.portName(first.sender)
			i.Culprit = "beyond " + i.Where
			i.Message = fmt.Sprintf(
				"The switch on %s keeps %s%s%s. The host is a victim: "+
					"the source is %s that these counters do not reach.",
				i.Where, p.pausing(first), p.inPriority(), what, source)
			i.Fix = "Add the counters of that switch and of the other hosts, and the cabling."
			p.list(i, t.links, t.hosts)
		},
	})
}

// blameUncabled cannot tell a host from a switch that only passes pauses on. A host that is paused is a victim.
func (p *pauses) blameUncabled(l *link) {
	switch {
	case p.owner(l.sender).isHost:
	case p.isWatched(l) && p.flaps(l.sender):
		p.blameReceiver(FlappingWatchdog, l, noDevice)
	case l.stalled || p.isWatched(l):
		p.blameReceiver(PauseStorm, l, noDevice)
	case l.isHeldBack() && l.load == unknown && l.pausedAtMost == 1:
		p.blameReceiver(SlowReceiver, l, noDevice)
	}
}

// endsAt reports whether a switch has no reason to pause that can be seen.
func (p *pauses) endsAt(id deviceID) bool {
	return !slices.ContainsFunc(p.outOf[id], (*link).isHeldBack) &&
		!slices.ContainsFunc(p.devices[id].ports, func(own portID) bool {
			return p.link(own, p.ports[own].peer, p.priority).portLoad >= busy
		})
}

// hasLongStood tells a standstill from a turn that is long in coming, as at the far end of heavy congestion.
func (p *pauses) hasLongStood(l *link) bool {
	own := p.laneAt(l.sender, p.priority)
	return l.stalled && (p.options.Once || own == nil || l.seen.to-own.sentAt > 2*l.seen.length())
}

// A host that loses more than this share of its probes stands out from the victims of a storm, whose other
// classes work.
const mostProbes = 0.75

func (p *pauses) blameSwitch(at deviceID, first *link) {
	suspects := []deviceID{at}
	isSilent := p.hidesPauses(at)
	for _, own := range p.devices[at].ports {
		if isSilent && p.facesHost(own) && p.isSilent(p.across(own)) {
			suspects = slices.Insert(suspects, len(suspects)-1, p.across(own))
		}
	}
	// A NIC that has stalled answers no probe in any class.
	slices.SortStableFunc(suspects[:len(suspects)-1],
		func(a, b deviceID) int { return cmp.Compare(p.lossTo(b), p.lossTo(a)) })
	t := p.follow(anyPause, at)
	p.excuse(t)
	p.noteStorm(PauseStorm)
	where := suspects
	if p.lossTo(suspects[0]) > mostProbes {
		where = suspects[:1]
	}
	p.suspect(suspicion{
		subject: subject{ofUnseenSource, p.devices[at].ports[0]}, where: where,
		kind: PauseStorm, seen: first.seen, isGuess: true, weight: float64(len(t.hosts)) / float64(len(suspects)),
		tell: func(i *Incident) {
			name := p.devices[at].name
			i.Culprit = p.devices[suspects[0]].name
			i.Where = name
			i.Suspects = p.names(suspects[1:])
			i.Message = fmt.Sprintf(
				"%s keeps %s%s and takes no traffic, though none of its own ports is held up or busy.",
				name, p.pausing(first), p.inPriority())
			i.Fix = fmt.Sprintf("Look for a stuck queue on %s, and drain it of traffic if there is one.", name)
			if isSilent {
				i.Message = fmt.Sprintf(
					"Nothing moves into %s%s. "+
						"It gives no pause counters, so the source is there or beyond; the likeliest is %s.",
					name, p.inPriority(), i.Culprit)
				i.Fix = fmt.Sprintf(
					"Read the pause counters of %s, and shut down the port on which they keep coming in.",
					name)
			}
			i.Message += p.spread(t)
			p.list(i, t.links, t.hosts)
		},
	})
}
