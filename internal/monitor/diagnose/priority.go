package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// findWrongPriorities finds NICs that send more RDMA than their priorities with PFC carry.
func (r *round) findWrongPriorities() {
	const priorities = 1<<telemetry.WholePort - 1
	for id := range portID(len(r.ports)) {
		p := &r.ports[id]
		if r.laneAt(id, telemetry.WholePort).gain(telemetry.RDMABytesSent) == 0 {
			continue
		}
		lossless := p.withPFC & priorities
		if lossless == 0 && p.peer != noPort { // its own PFC is off, but it is a part of the fabric
			lossless = r.lossless & priorities
		}
		if sent, known := p.sentByPriority(lossless); known && lossless != 0 && sent.isStray(p) {
			r.blamePriority(id, lossless, sent)
		}
	}
	if !slices.ContainsFunc(r.suspicions, func(s suspicion) bool { return s.kind == WrongPriority }) {
		r.findStrayArrivals()
	}
}

// strayArrivals is the least RDMA that came to a NIC with PFC in its other priorities, if that is more than CNPs.
func (p *port) strayArrivals() float64 {
	rdma := p.lanes[telemetry.WholePort].gain(telemetry.RDMABytesReceived)
	if rdma == 0 || p.withPFC&^(1<<telemetry.WholePort) == 0 {
		return 0
	}
	var lossless, lossy float64
	for priority := range telemetry.WholePort {
		switch bytes := p.lanes[priority].gain(telemetry.RxBytes); {
		case !p.withPFC.has(priority):
			lossy += bytes
		case p.knows(priority, telemetry.RxBytes):
			lossless += bytes
		default:
			return 0
		}
	}
	stray := min(rdma-lossless, lossy)
	if p.loadOf(stray) < standstill || stray < mostCNPs*max(rdma, p.traffic(sending)) {
		return 0
	}
	return stray
}

// findStrayArrivals is for when no sender is seen to be at fault.
func (r *round) findStrayArrivals() {
	var ports []portID
	for id := range portID(len(r.ports)) {
		if r.ports[id].strayArrivals() > 0 {
			ports = append(ports, id)
		}
	}
	if ports == nil {
		return
	}
	r.suspect(suspicion{
		subject: subject{ofFabric, noPort}, where: r.ownersOf(ports),
		kind: WrongPriority, seen: r.ports[ports[0]].counted, weight: float64(len(ports)),
		tell: func(i *Incident) {
			i.Message = fmt.Sprintf("RDMA comes to %s in a priority without PFC. Any congestion drops those packets.",
				r.portName(ports[0]))
			i.Fix = "A sender has the wrong traffic class, a switch rewrites DSCP, or this NIC does not trust it. " +
				"sluice check follows the marking."
			r.listVictims(i, ports, func(id portID) string {
				return r.countedAt(id, byteSize(r.ports[id].strayArrivals())+" of RDMA received without PFC")
			})
		},
	})
}

// mostCNPs is their share of the bytes of the other direction. They are RDMA in a priority of their own, and may be
// most of what a receiver sends: 74 bytes for a packet of 1 KB.
const mostCNPs = 0.1

// mayBeStray reports whether a NIC with PFC sends mostly without it, and does not say how much of that is RDMA.
func (p *port) mayBeStray() bool {
	lossless := p.withPFC &^ (1 << telemetry.WholePort)
	if lossless == 0 || p.knows(telemetry.WholePort, telemetry.RDMABytesSent) {
		return false
	}
	sent, known := p.sentByPriority(lossless)
	return known && sent.lossy > sent.lossless && p.loadOf(sent.lossy) >= standstill
}

// sentBytes is what a NIC sent in an interval.
type sentBytes struct {
	rdma, lossless, lossy float64
	losslessReceived      float64
	// busiest is the lossy priority that has the most, or WholePort if none is known.
	busiest telemetry.Priority
}

// sentByPriority is known only if all the lossless priorities are.
func (p *port) sentByPriority(lossless prioritySet) (sent sentBytes, known bool) {
	whole := p.lanes[telemetry.WholePort]
	sent = sentBytes{rdma: whole.gain(telemetry.RDMABytesSent), busiest: telemetry.WholePort}
	most := -1.0
	for priority := range telemetry.WholePort {
		bytes := p.lanes[priority].gain(telemetry.TxBytes)
		isCounted := p.knows(priority, telemetry.TxBytes)
		switch {
		case lossless.has(priority) && !isCounted:
			return sent, false
		case lossless.has(priority):
			sent.lossless += bytes
			sent.losslessReceived += p.lanes[priority].gain(telemetry.RxBytes)
		case isCounted:
			sent.lossy += bytes
			if bytes > most {
				most = bytes
				sent.busiest = priority
			}
		}
	}
	if sent.busiest == telemetry.WholePort {
		sent.lossy = whole.gain(telemetry.TxBytes) - sent.lossless
	}
	return sent, true
}

// stray is the least RDMA that went without PFC. What a NIC loops back to itself counts as RDMA, and in no priority.
func (s *sentBytes) stray() float64 { return min(s.rdma-s.lossless, s.lossy) }

func (s *sentBytes) isStray(p *port) bool {
	return p.loadOf(s.stray()) >= standstill && s.stray() >= mostCNPs*max(s.rdma, s.losslessReceived)
}

func (r *round) blamePriority(id portID, lossless prioritySet, sent sentBytes) {
	r.suspect(suspicion{
		subject: subject{ofPriority, id}, kind: WrongPriority, seen: r.ports[id].counted, linger: retriesLast,
		weight: sent.stray(),
		tell: func(i *Incident) {
			lossy := "another priority"
			if sent.busiest != telemetry.WholePort {
				lossy = fmt.Sprint("priority ", sent.busiest)
			}
			i.Culprit = r.owner(id).name
			i.Where = r.portName(id)
			i.Message = fmt.Sprintf("%s sent %s of RDMA in %s, which has no PFC, and %s in %s. "+
				"Any congestion drops those packets.",
				i.Culprit, byteSize(sent.stray()), lossy, byteSize(sent.lossless), lossless)
			i.Fix = fmt.Sprintf("On %s, set the traffic class of RDMA (the driver's traffic_class, "+
				"NCCL_IB_TC or the ToS of RDMA CM), "+
				"and have the NIC trust DSCP. sluice check follows the marking.", i.Culprit)
			i.Ports = []string{i.Where}
			i.Evidence = []string{r.countedAt(id, fmt.Sprintf("%s of RDMA, %s with PFC and %s without,",
				byteSize(sent.rdma), byteSize(sent.lossless), byteSize(sent.lossy)))}
			r.listAffected(i, []deviceID{r.ports[id].device})
		},
	})
}

// String is such as "priority 3 or 4".
func (s prioritySet) String() string {
	var numbers []string
	for priority := range telemetry.WholePort {
		if s.has(priority) {
			numbers = append(numbers, strconv.Itoa(int(priority)))
		}
	}
	return "priority " + strings.Join(numbers, " or ")
}
