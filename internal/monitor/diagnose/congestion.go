package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/units"
)

const (
	busy share = 0.75
	// A standing queue of this much is no accident of timing.
	standing = float64(32 * units.KiB)
	// A switch pauses early if a port holds less than a forty-eighth, and the whole less than a quarter, of what a
	// small modern buffer has.
	smallBuffer = float64(16 * units.MiB)
	// Ordinary congestion is everywhere in a busy fabric, so only the worst is told.
	mostRoots    = 10
	markedPacket = 4096 // bytes
)

// A root is a switch's port that is offered more than it can send, and that nothing further on holds back.
type root struct {
	link
	at            deviceID
	queued, marks float64
}

func (p *pauses) findCongestion() {
	roots := p.roots()
	for _, down := range p.down {
		a := p.ports[down].device
		b := p.across(down)
		isNear := func(r root) bool {
			const halfFull share = 0.5 // less could not be for want of one link
			touches := r.at == a || r.at == b || p.across(r.sender) == a || p.across(r.sender) == b
			return p.joinsSwitches(r.sender) && r.portLoad >= halfFull && touches
		}
		if i := slices.IndexFunc(roots, isNear); i >= 0 {
			p.blameLostLink(down, roots[i])
			roots = slices.DeleteFunc(roots, isNear)
		}
	}
	early := map[deviceID]bool{}
	for _, r := range roots {
		if _, judged := early[r.at]; !judged {
			early[r.at] = p.blameAlpha(r)
		}
	}
	roots = slices.DeleteFunc(roots, func(r root) bool { return early[r.at] || p.isInStorm(r.at) })
	for _, r := range roots {
		if p.isSlow(r.sender) {
			p.noteBacklog(r, p.follow(anyPause, r.at))
		}
	}
	roots = slices.DeleteFunc(roots, func(r root) bool { return p.isSlow(r.sender) })
	for _, r := range roots[:min(len(roots), mostRoots)] {
		p.blameTraffic(r)
	}
}

// roots has the deepest queue first.
func (p *pauses) roots() (roots []root) {
	for i := range p.devices {
		at := deviceID(i)
		if p.devices[at].isHost {
			continue
		}
		isPausing := slices.ContainsFunc(p.into[at], func(l *link) bool { return !l.explained })
		var likeliest root
		before := len(roots)
		for _, id := range p.devices[at].ports {
			own := p.laneAt(id, p.priority)
			r := root{at: at, queued: own.level(telemetry.QueuedBytes), marks: own.gain(telemetry.Marks)}
			isQueueing := r.marks > 0 || r.queued >= standing
			if !isQueueing && (!isPausing || p.queuesElsewhere(at, own)) {
				continue
			}
			r.link = p.link(id, p.ports[id].peer, p.priority)
			if r.isHeldBack() || r.load == unknown {
				continue
			}
			// Congestion control may hold a port that marks well below its rate.
			if r.load >= noticeable && (r.portLoad >= busy || r.marks > 0) {
				roots = append(roots, r)
			} else if cmp.Or(cmp.Compare(r.marks, likeliest.marks), cmp.Compare(r.load, likeliest.load)) > 0 {
				likeliest = r
			}
		}
		// Bursts fill a port for too little of a long interval to make it busy.
		if isPausing && len(roots) == before && len(p.outOf[at]) == 0 && likeliest.load > 0 && !p.isSilent(at) {
			roots = append(roots, likeliest)
		}
	}
	slices.SortStableFunc(roots, func(a, b root) int { return cmp.Compare(p.gravity(b), p.gravity(a)) })
	return roots
}

// queuesElsewhere reports whether a switch has a standing queue, and a lane would have shown it if it were its own.
func (p *pauses) queuesElsewhere(at deviceID, own *lane) bool {
	wouldShow := own != nil && own.present.Has(telemetry.QueuedBytes) && own.present.Has(telemetry.Marks)
	return wouldShow && !p.options.Once && p.devices[at].queued >= standing
}

// gravity is a root's queue and what it marked, with a guess for a switch that does not say.
func (p *pauses) gravity(r root) float64 {
	if own := p.laneAt(r.sender, p.priority); own != nil && own.present.Has(telemetry.QueuedBytes) {
		return r.queued + float64(r.marks*markedPacket) + float64(r.load)
	}
	return float64(len(p.into[r.at])) * float64(r.load) * smallBuffer / 16
}

func (p *pauses) blameLostLink(down portID, r root) {
	t := p.follow(anyPause, r.at)
	p.suspect(suspicion{
		subject: subject{ofLinkState, down}, kind: LostLink, seen: r.seen, weight: float64(1 + len(t.hosts)),
		tell: func(i *Incident) {
			p.nameLink(i, down)
			i.Message = fmt.Sprintf("The link %s is down, and %s cannot carry what is left to it.%s",
				p.linkName(down), p.linkName(r.sender), p.spread(t))
			i.Fix = "Repair the link. " +
				"Until then, steer traffic away from the thin side, by weighted ECMP or by draining the switch."
			p.list(i, append([]*link{&r.link}, t.links...), t.hosts)
			p.listAffected(i, nil, down)
			i.Ports = slices.Insert(i.Ports, 0, p.portName(down), p.portName(p.ports[down].peer))
		},
	})
}

// blameAlpha reports whether the root's switch pauses with its buffer nearly empty.
func (p *pauses) blameAlpha(r root) bool {
	d := &p.devices[r.at]
	var peak, allPeaks float64
	pausing := 0
	held := share(0)
	for _, l := range p.into[r.at] {
		own := p.laneAt(l.receiver, p.priority).level(telemetry.PeakHeld)
		peak = max(peak, own)
		allPeaks += own
		pausing++
		if !l.explained && l.isHeldBack() {
			held += l.heldFor()
		}
	}
	patience := d.peakRefresh
	source := "its watermarks"
	if peak == 0 && r.portLoad >= busy && r.queued > 0 {
		peak = d.queuedHigh / float64(max(1, pausing))
		allPeaks = d.queuedHigh
		patience = d.queueRefresh
		source = "its queues"
	}
	if held == 0 || peak == 0 || peak >= smallBuffer/48 || allPeaks >= smallBuffer/4 {
		return false
	}
	t := p.follow(anyPause, r.at)
	p.suspect(suspicion{
		subject:  subject{ofSwitch, d.ports[0]},
		kind:     SmallAlpha,
		seen:     r.seen,
		patience: patience,
		weight:   float64(held) + float64(len(t.hosts)),
		tell: func(i *Incident) {
			i.Where = p.portName(r.sender)
			i.Culprit = d.name
			i.Message = fmt.Sprintf(
				"%s pauses%s when a port holds only about %s, going by %s, "+
					"so congestion at %s is passed on in place of being buffered and marked.%s",
				d.name, p.inPriority(), byteSize(peak), source, p.linkName(r.sender), p.spread(t))
			i.Fix = fmt.Sprintf(
				"Raise the alpha (dynamic_th) or the static threshold of the lossless groups on %s, "+
					"so that ECN acts before PFC. sluice check compares it with its peers'.",
				d.name)
			p.list(i, append([]*link{&r.link}, t.links...), t.hosts)
		},
	})
	return true
}

func (p *pauses) blameTraffic(r root) {
	t := p.follow(anyPause, r.at)
	p.noteBacklog(r, t)
	kind := Overload
	culprit := r.at
	if p.facesHost(r.sender) {
		culprit = p.across(r.sender)
		kind = Incast
		p.findNoisyNeighbour(r, t)
	}
	p.suspect(suspicion{
		subject: subject{ofTraffic, r.sender}, kind: kind, seen: r.seen, weight: p.gravity(r),
		tell: func(i *Incident) {
			i.causing = p.lowerEnds(r.sender)
			i.Culprit = p.devices[culprit].name
			i.Where = p.portName(r.sender)
			i.Message = fmt.Sprintf(
				"At times more is sent to %s than its link can carry. The NIC keeps up, and no device is at fault.%s",
				i.Culprit, p.spread(t))
			i.Fix = "Nothing, unless the pauses last: " +
				"then check that ECN marks before PFC acts, and that the senders heed it."
			if kind == Incast && r.isPaused() {
				i.Message = fmt.Sprintf("At times more is sent to %s than it takes. "+
					"Its NIC pauses a little, as a sound one may at line rate, and as one that is a little slow does.%s", i.Culprit, p.spread(t))
				i.Fix = "If its peers never pause, measure it with ib_write_bw."
			}
			if kind == Overload {
				i.Message = fmt.Sprintf(
					"At times more is routed over %s than it can carry, and no device is at fault.%s",
					p.linkName(r.sender), p.spread(t))
				i.Fix = "If its neighbours are idle, flows collide in the hash: " +
					"use more queue pairs, or adaptive routing."
			}
			p.list(i, append([]*link{&r.link}, t.links...), t.hosts)
		},
	})
}
