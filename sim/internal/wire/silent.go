package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// silentFault is a model.SilentDrop at one port.
type silentFault struct {
	*model.SilentDrop
	salt   uint64 // the same at all its ports
	random random.Stream
}

func (w *Wire) setSilentFaults() {
	for i := range w.model.SilentDrops {
		drop := &w.model.SilentDrops[i]
		salt := uint64(random.New(*w.model.Scenario.Seed, random.SilentDrops, uint32(i)))
		for _, id := range drop.Ports {
			w.details[id].silent = append(w.details[id].silent,
				silentFault{drop, salt, random.New(salt, random.SilentDrops, uint32(id))})
			w.Ports[id].SuspectUntil = units.Never
		}
	}
}

// dropsSilently drops a packet that has arrived, if a silent fault takes it. The port has counted it as received.
func (w *Wire) dropsSilently(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet) bool {
	for i := range w.details[id].silent {
		fault := &w.details[id].silent[i]
		if now < fault.At || now >= fault.Until {
			continue
		}
		draws := &fault.random
		if fault.ByPath {
			draws = new(random.New(fault.salt, random.SilentDrops, uint32(pkt.Address)))
		}
		if draws.Float() < float64(fault.Share) {
			w.Receive(w.Index(id, lane), pkt)
			w.Drop(id, lane, now, pkt, record.Silent)
			w.noteMishap(id, lane).DroppedBytes -= pkt.Bytes()
			return true
		}
	}
	return false
}
