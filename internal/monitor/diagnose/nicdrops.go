package diagnose

import (
	"fmt"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
)

// findNICDrops finds NICs that drop for lack of buffer, and do not say in which priority.
func (r *round) findNICDrops() {
	if r.isHiddenByStorm(finding.LosslessDrop) {
		return
	}
	for id := range portID(len(r.ports)) {
		whole := r.laneAt(id, telemetry.WholePort)
		drops := whole.gain(telemetry.IngressDrops)
		if drops == 0 || !r.owner(id).isHost || r.owner(id).isInfiniBand {
			continue
		}
		for _, l := range r.ports[id].lanes[:telemetry.WholePort] {
			drops -= l.gain(telemetry.IngressDrops)
		}
		if drops < max(fewestResent, whole.gain(telemetry.RxPackets)/mostPacketsForEach) {
			continue
		}
		r.suspect(suspicion{
			subject: subject{ofReceiver, r.planesOf(id)[0]}, kind: NICDrops, seen: r.ports[id].counted, weight: drops,
			tell: func(i *Incident) {
				i.Culprit = r.owner(id).name
				i.Where = r.portName(id)
				i.Message = i.Where + " drops packets for lack of buffer: they come faster than its host takes them."
				i.Fix = fmt.Sprintf(checkHostSide+", and that its switch obeys its pauses.", i.Culprit)
				i.Ports = []string{i.Where}
				i.Evidence = []string{r.countedAt(id, wording.Counted(int(drops), "drop"))}
				r.listAffected(i, []deviceID{r.ports[id].device})
			},
		})
	}
}
