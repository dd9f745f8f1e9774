package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

// findStalledNICs follows a storm whose NIC has stopped pausing, as its own watchdog makes it do, and has not
// recovered. The NIC then drops what arrives, and its peers time out. All that is still the storm's incident.
func (p *pauses) findStalledNICs() {
	const largestFrame = 9216 // bytes; drops are counted in packets, and traffic often only in bytes
	if !p.lossless.has(p.priority) {
		return
	}
	for id := range portID(len(p.ports)) {
		nic := &p.ports[id]
		drops := max(p.laneAt(id, p.priority).gain(telemetry.IngressDrops),
			p.laneAt(id, telemetry.WholePort).gain(telemetry.IngressDrops))
		if drops < fewestResent || !p.owner(id).isHost {
			continue
		}
		// A NIC that works again would keep most of what arrives, and would pause before it dropped.
		if drops*largestFrame < nic.traffic(receiving)/2 || nic.pauses != 0 {
			continue
		}
		if storm := p.recentStorm(id); storm != nil {
			p.blameStalledNIC(id, *storm, drops)
		}
	}
}

// recentStorm is the storm of a NIC that goes on, or ended so lately that its peers may still be trying. It may be nil.
func (e *Engine) recentStorm(nic portID) *Incident {
	own := subject{ofReceiver, e.planesOf(nic)[0]}
	isRecentStorm := func(d *candidate) bool {
		return d != nil && d.subject == own && d.incident != nil && d.incident.Kind == PauseStorm &&
			e.now-d.seen.to <= retriesLast
	}
	if open := e.ledger.cases[caseID{subject: own}]; isRecentStorm(open) {
		return open.incident
	}
	for _, closed := range slices.Backward(e.ledger.closed) {
		if isRecentStorm(closed) {
			return closed.incident
		}
	}
	return nil
}

func (p *pauses) blameStalledNIC(id portID, storm Incident, drops float64) {
	p.noteStorm(PauseStorm)
	p.owner(id).lostAt[telemetry.WholePort] = p.now
	p.suspect(suspicion{
		subject:   subject{ofReceiver, p.planesOf(id)[0]},
		kind:      PauseStorm,
		seen:      p.ports[id].counted,
		isCertain: true,
		linger:    retriesLast,     // it drops only when its peers try again
		weight:    math.MaxFloat64, // so that these words replace the storm's, and stay
		tell: func(i *Incident) {
			i.Finding = storm.Finding
			i.Culprit = storm.Culprit
			i.Hosts = storm.Hosts
			i.HostCount = storm.HostCount
			i.Message = fmt.Sprintf("%s stopped taking traffic and sent a storm of pauses. It no longer pauses, "+
				"as after its own watchdog has fired, but has not recovered: it drops what arrives.", storm.Culprit)
			i.Fix = fmt.Sprintf("Reset the NIC of %s, or reboot it. Until then, connections to and from it fail.",
				storm.Culprit)
			dropped := p.countedAt(id, wording.Counted(int(drops), "drop")+" and no pause")
			i.Evidence = append([]string{dropped}, storm.Evidence[:min(len(storm.Evidence), mostEvidence-1)]...)
		},
	})
}

// noteReach marks the switches that a NIC's storm holds up.
func (p *pauses) noteReach(nic portID, t tree) {
	for _, l := range t.links {
		if l.receiver != noPort {
			p.owner(l.receiver).stormSource = &nic
		}
	}
}

// isInStorm reports whether a storm that has held up a switch still goes on. Congestion there is then the backlog that
// the storm left, or packets that are sent again to its NIC.
func (e *Engine) isInStorm(id deviceID) bool {
	source := e.devices[id].stormSource
	if source == nil {
		return false
	}
	storm := e.recentStorm(*source)
	return storm != nil && storm.End == nil
}
