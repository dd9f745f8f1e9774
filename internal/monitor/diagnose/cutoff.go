package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/units"
)

// An exchange is how a port's two directions have lately compared.
// RDMA's reliable connections answer all that they get.
type exchange struct {
	busyAt     telemetry.Instant // the end of the last interval with traffic in either direction
	answeredAt telemetry.Instant // the same, with traffic in both
	// unanswered is the bytes that it has sent since it last got anything back, over so many intervals.
	unanswered float64
	quietPolls int
	heardAt    telemetry.Instant // the end of the last interval in which it got anything back
	quietSince telemetry.Instant
	burst      float64 // the most of those bytes in one interval
}

const (
	// leastAnswer is the share of the bytes that comes back if one packet of 4 KB in 128 is acknowledged.
	leastAnswer = 1e-4
	// leastUnanswered in one interval is more than LLDP, ARP and other chatter send to an idle host.
	leastUnanswered = float64(256 * units.KiB)
	// A host with a job is not idle, and its peers may have had only a few packets left to send.
	leastUnansweredInJob = float64(64 * units.KiB)
	// leastNoted in one interval begins a count of what goes unanswered.
	leastNoted = float64(16 * units.KiB)
	// retriesLast is how long senders go on trying: NCCL's eight timeouts of 4.3 s, with room to spare.
	retriesLast = 60 * telemetry.Second
)

// traffic is the bytes of one direction in the last interval. A port may count them as a whole, or only by priority.
func (p *port) traffic(way direction) float64 {
	var sum float64
	for _, l := range p.lanes[:telemetry.WholePort] {
		sum += l.gain(way.bytes)
	}
	return max(sum, p.lanes[telemetry.WholePort].gain(way.bytes))
}

// countsTraffic reports whether both directions are known, so that a lack of traffic means something.
func (p *port) countsTraffic() bool {
	for priority := range telemetry.WholePort + 1 {
		if p.knows(priority, telemetry.TxBytes) && p.knows(priority, telemetry.RxBytes) {
			return true
		}
	}
	return false
}

// leastByPackets stands in for the bytes of the busier direction, where only packets are counted.
func (p *port) leastByPackets() float64 {
	const leastMTU = 256 // of RDMA
	if p.countsTraffic() {
		return 0
	}
	whole := p.lanes[telemetry.WholePort]
	return leastMTU * max(whole.gain(telemetry.TxPackets), whole.gain(telemetry.RxPackets))
}

// loadOf is some bytes as a share of what the port could carry in its last interval.
func (p *port) loadOf(bytes float64) share {
	return share(bytes / (p.counted.length().Seconds() * p.bytesPerSecond()))
}

// notifications is the bytes that it sent in the usual priority of CNPs. They need no answer, and go on coming to a host
// that has finished for as long as its packets wait in some queue.
func (p *port) notifications() float64 {
	const cnpPriority = 6
	return p.lanes[cnpPriority].gain(telemetry.TxBytes)
}

func (p *port) noteExchange() {
	if p.counted.seen < 2 {
		return
	}
	x := &p.exchange
	sent := p.traffic(sending)
	received := p.traffic(receiving)
	isAnswered := received > sent*leastAnswer
	if p.loadOf(max(sent, received, p.leastByPackets())) >= standstill {
		x.busyAt = p.counted.to
		if isAnswered && sent > received*leastAnswer {
			x.answeredAt = p.counted.to
		}
	}
	sent = max(0, sent-p.notifications())
	switch {
	case isAnswered || p.pauses != 0 || !p.countsTraffic():
		x.heardAt = p.counted.to
		x.unanswered = 0
		x.quietPolls = 0
	case x.unanswered > 0:
		x.unanswered += sent
		x.burst = max(x.burst, sent)
		x.quietPolls++
	case sent >= leastNoted:
		x.unanswered = sent
		x.burst = sent
		x.quietPolls = 1
		x.quietSince = p.counted.from
	}
}

// findCutOffHosts finds those whose link is up, and that stopped answering in the middle of their work.
func (r *round) findCutOffHosts() {
	if r.isHiddenByStorm(finding.DeadHost) {
		return
	}
	for id := range portID(len(r.ports)) {
		if r.owner(id).isHost && r.ports[id].peer != noPort && r.planesOf(id)[0] == id {
			r.judgeSilence(id)
		}
	}
	r.findUnansweredHosts()
}

// judgeSilence takes a NIC's planes together, since it may answer on any of them.
func (r *round) judgeSilence(nic portID) {
	var heardAt, answeredAt telemetry.Instant
	for _, id := range r.planesOf(nic) {
		x := &r.ports[r.ports[id].peer].exchange
		heardAt = max(heardAt, x.heardAt)
		answeredAt = max(answeredAt, x.answeredAt)
	}
	var burst float64
	witness := noPort
	for _, id := range r.planesOf(nic) {
		facing := r.ports[id].peer
		p := &r.ports[facing]
		// In a single interval, the answer may only have come after the reading.
		if p.exchange.quietPolls >= 2 && p.exchange.quietSince >= heardAt && r.isFresh(p.counted) && !r.wasDown(id) {
			burst += p.exchange.burst
			witness = facing
		}
	}
	if witness == noPort || r.isHeldBySwitch(nic) {
		return
	}
	wasBusy := answeredAt != 0 && r.ports[witness].exchange.quietSince-answeredAt <= retriesLast
	if wasBusy && burst >= leastUnanswered || r.hasJobOn(nic) && burst >= leastUnansweredInJob {
		r.blameSilence(witness)
	}
}

// isHeldBySwitch reports whether a NIC's answers may be waiting for a pause to end.
func (e *Engine) isHeldBySwitch(nic portID) bool {
	for priority := range telemetry.WholePort + 1 {
		if l := e.link(nic, e.ports[nic].peer, priority); e.lossless.has(priority) && l.isHeldBack() {
			return true
		}
	}
	return false
}

func (r *round) blameSilence(id portID) {
	host := r.across(id)
	x := r.ports[id].exchange
	r.devices[host].lostAt[telemetry.WholePort] = r.now
	r.suspect(suspicion{
		subject: subject{ofSilence, r.ports[r.planesOf(r.ports[id].peer)[0]].peer}, kind: CutOff, seen: r.ports[id].counted, weight: x.unanswered,
		tell: func(i *Incident) {
			i.Culprit = r.devices[host].name
			i.Where = r.portName(r.ports[id].peer)
			i.Message = fmt.Sprintf("%s has fallen silent in the middle of its work, with its link up. "+
				"Its peers still send to it.", i.Culprit)
			i.Fix = fmt.Sprintf("See whether %s has hung or crashed, and whether its NIC still works.", i.Culprit)
			i.Ports = []string{i.Where, r.portName(id)}
			i.Evidence = []string{fmt.Sprintf("%s: %s sent, and nothing back for %s",
				r.linkName(id), byteSize(x.unanswered), duration(r.ports[id].counted.to-x.quietSince))}
			r.listAffected(i, []deviceID{host})
		},
	})
}

// findUnansweredHosts is the view from hosts that time out and get nothing at all. That does not tell whether they are
// cut off, or their peers are.
func (r *round) findUnansweredHosts() {
	ports := slices.DeleteFunc(r.portsWithNew(telemetry.Timeouts), func(id portID) bool {
		p := &r.ports[id]
		isRepeated := r.tallyOf(id, telemetry.Timeouts).count >= fewErrors // one is only the loss of a last packet
		return !isRepeated || !p.countsTraffic() || p.loadOf(p.traffic(receiving)) >= standstill*leastAnswer
	})
	if len(ports) == 0 || r.areResendsExplained() {
		return
	}
	r.suspect(suspicion{
		subject: subject{ofFabric, noPort}, where: r.ownersOf(ports),
		kind: Unanswered, seen: r.ports[ports[0]].counted, linger: retriesLast, weight: float64(len(ports)),
		tell: func(i *Incident) {
			i.Message = fmt.Sprintf("%s has work to send, times out, and gets nothing back. It is cut off, "+
				"or all its peers are.",
				r.portName(ports[0]))
			i.Fix = "Check its switch port, VLAN and routes, and that its peers are alive. " + findTheLoss
			r.listVictims(i, ports, func(id portID) string {
				timeouts := int(r.tallyOf(id, telemetry.Timeouts).unjudged)
				received := byteSize(r.ports[id].traffic(receiving))
				return r.countedAt(id, wording.Counted(timeouts, "timeout")+" and "+received+" received")
			})
		},
	})
}
