package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/telemetry"
)

// findRetransmissions tells of what NICs had to send again, if no cause is in sight. It cannot say where the loss is.
func (r *round) findRetransmissions() {
	const fewest, mostPacketsForEach = 100, 10_000
	resent := func(id portID) float64 { return r.laneAt(id, telemetry.WholePort).gain(telemetry.Retransmissions) }
	var ports []portID
	for id := range portID(len(r.ports)) {
		own := r.laneAt(id, telemetry.WholePort)
		if resent(id) >= max(fewest, (own.gain(telemetry.TxPackets)+own.gain(telemetry.RxPackets))/mostPacketsForEach) {
			ports = append(ports, id)
		}
	}
	if ports == nil || r.hasCause() {
		return
	}
	slices.SortStableFunc(ports, func(a, b portID) int { return cmp.Compare(resent(b), resent(a)) })
	r.suspect(suspicion{
		subject: subject{ofFabric, noPort}, kind: Retransmitting, seen: r.ports[ports[0]].counted, weight: resent(ports[0]),
		tell: func(i *Incident) {
			i.Where = r.portName(ports[0])
			i.Culprit = "beyond " + i.Where
			i.Message = "NICs count gaps in sequence and timeouts, and no counter that was read shows why. Packets are lost or reordered on their way."
			i.Fix = "Add the switches' counters, or run the pingmesh to find the place. Check that RDMA traffic is in a priority with PFC."
			var hosts []deviceID
			for n, id := range ports {
				if hosts = append(hosts, r.ports[id].device); n < mostListed {
					i.Ports = append(i.Ports, r.portName(id))
				}
				if n < mostEvidence {
					i.Evidence = append(i.Evidence, fmt.Sprintf("%s: %.0f gaps and timeouts in %s", r.portName(id), resent(id), duration(r.ports[id].counted.length())))
				}
			}
			r.listHosts(i, hosts)
		},
	})
}

// hasCause reports whether anything graver than retransmissions is suspected, or lately was.
func (r *round) hasCause() bool {
	isCause := func(k Kind) bool { return k != Retransmitting && natures[k.rank()].severity != finding.Info }
	for _, d := range r.ledger.cases {
		if d.incident != nil && isCause(d.incident.Kind) {
			return true
		}
	}
	return slices.ContainsFunc(r.suspicions, func(s suspicion) bool { return isCause(s.kind) })
}
