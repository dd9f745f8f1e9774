package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
)

// wasDown reports whether a link was down so lately that its counters may still show what that lost.
func (e *Engine) wasDown(id portID) bool {
	since := e.ports[id].counted.from - e.owner(id).queueRefresh
	return slices.ContainsFunc([]portID{id, e.ports[id].peer}, func(end portID) bool {
		return end != noPort && e.ports[end].downAt != 0 && e.ports[end].downAt >= since
	})
}

// findDrops passes over what a watchdog, a dead link, a stalled NIC or a corrupted pause frame explains.
func (p *pauses) findDrops() {
	if !p.lossless.has(p.priority) {
		return
	}
	inStorm := p.isHiddenByStorm(finding.LosslessDrop)
	for i := range p.devices {
		d := &p.devices[i]
		if p.priority == telemetry.WholePort && !d.isInfiniBand { // an Ethernet port discards all sorts
			continue
		}
		lostNothing := max(d.lostAt[p.priority], d.lostAt[telemetry.WholePort]) < d.counted.to
		if lostNothing || d.isHost && inStorm {
			continue
		}
		var ports []portID
		var in, out float64
		for _, id := range d.ports {
			own := p.laneAt(id, p.priority)
			ingress := own.gain(telemetry.IngressDrops)
			egress := own.gain(telemetry.EgressDrops)
			if _, watched := p.firings[laneID{id, p.priority}]; watched || inStorm {
				egress = 0
			}
			_, ignored := p.firings[laneID{p.ports[id].peer, p.priority}]
			if ignored || p.laneAt(p.ports[id].peer, telemetry.WholePort).linkErrors() > 0 {
				ingress = 0
			}
			if ingress+egress > 0 && !p.wasDown(id) {
				ports = append(ports, id)
				in += ingress
				out += egress
			}
		}
		if ports != nil {
			p.blameDrops(d, ports, in, out)
		}
	}
}

func (p *pauses) blameDrops(d *device, ports []portID, in, out float64) {
	dropped := func(id portID) float64 {
		own := p.laneAt(id, p.priority)
		return own.gain(telemetry.IngressDrops) + own.gain(telemetry.EgressDrops)
	}
	p.suspect(suspicion{
		subject:   subject{ofDrops, d.ports[0]},
		kind:      LosslessDrops,
		seen:      d.counted,
		isCertain: true,
		linger:    2 * d.queueRefresh,
		weight:    in + out,
		tell: func(i *Incident) {
			slices.SortStableFunc(ports, func(a, b portID) int { return int(dropped(b) - dropped(a)) })
			i.Where = p.portName(ports[0])
			i.Culprit = d.name
			i.Message = fmt.Sprintf(
				"%s drops lossless packets%s as they come in: "+
					"more came after a pause than its headroom holds, or the peer did not stop.",
				d.name, p.inPriority())
			i.Fix = "Check the headroom against the cable's real length, " +
				"and that both ends have PFC in this priority. sluice check does both."
			if out > in {
				i.Message = fmt.Sprintf(
					"%s drops lossless packets%s from its egress queues, with no watchdog or dead link to explain it.",
					d.name, p.inPriority())
				i.Fix = "A lossless queue should have no limit of its own, and no WRED that drops."
			}
			if d.isInfiniBand {
				i.Message = fmt.Sprintf(
					"%s discards packets that wait to leave it, with no dead link or stalled adapter to explain it.",
					d.name)
				i.Fix = "Packets outlived the head-of-queue lifetime. " +
					"Look at what is across these ports, and whether their PortXmitWait rises."
			}
			for _, id := range ports[:min(len(ports), mostListed)] {
				i.Ports = append(i.Ports, p.portName(id))
				if len(i.Evidence) < mostEvidence {
					drops := wording.Counted(int(dropped(id)), "drop")
					line := fmt.Sprintf("%s: %s in %s", p.linkName(id), drops, duration(d.counted.length()))
					i.Evidence = append(i.Evidence, line)
				}
			}
			p.listAffected(i, nil, ports...)
		},
	})
}
