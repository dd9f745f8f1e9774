package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// A NIC's losses matter from so many in an interval, if that is also one for so many packets.
const (
	fewestResent       = 100
	mostPacketsForEach = 10_000
)

// findRetransmissions tells of what NICs had to send again, if no cause is in sight. It cannot say where the loss is.
func (r *round) findRetransmissions() {
	resent := func(id portID) float64 { return r.laneAt(id, telemetry.WholePort).gain(telemetry.Retransmissions) }
	var ports []portID
	for id := range portID(len(r.ports)) {
		own := r.laneAt(id, telemetry.WholePort)
		packets := own.gain(telemetry.TxPackets) + own.gain(telemetry.RxPackets)
		if resent(id) >= max(fewestResent, packets/mostPacketsForEach) {
			ports = append(ports, id)
		}
	}
	if ports == nil || r.areResendsExplained() {
		return
	}
	slices.SortStableFunc(ports, func(a, b portID) int { return cmp.Compare(resent(b), resent(a)) })
	r.suspect(suspicion{
		subject: subject{ofFabric, noPort}, where: r.ownersOf(ports),
		kind: Retransmitting, seen: r.ports[ports[0]].counted, weight: resent(ports[0]),
		tell: func(i *Incident) {
			i.Message = "NICs count gaps in sequence and timeouts, and no counter that was read shows why. " +
				"Packets are lost or reordered on their way."
			i.Fix = findTheLoss + " Check that RDMA traffic is in a priority with PFC."
			r.listVictims(i, ports, func(id portID) string {
				return r.countedAt(id, fmt.Sprintf("%.0f gaps and timeouts%s", resent(id),
					r.ownName(id, telemetry.WholePort, telemetry.Retransmissions)))
			})
		},
	})
}

const findTheLoss = "Add the switches' counters, or run the pingmesh to find the place."

func (f *fabric) ownersOf(ports []portID) []deviceID {
	owners := make([]deviceID, len(ports))
	for i, id := range ports {
		owners[i] = f.ports[id].device
	}
	return owners
}

// listVictims is for NICs that suffer from a fault which is somewhere beyond them. The worst comes first.
func (f *fabric) listVictims(i *Incident, ports []portID, evidence func(portID) string) {
	i.Where = f.portName(ports[0])
	i.Culprit = "beyond " + i.Where
	for _, id := range ports[:min(len(ports), mostListed)] {
		i.Ports = append(i.Ports, f.portName(id))
	}
	for _, id := range ports[:min(len(ports), mostEvidence)] {
		i.Evidence = append(i.Evidence, evidence(id))
	}
	f.listAffected(i, f.ownersOf(ports))
}
