package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// mostReplays of one frame are tried before it is given up.
const mostReplays = 8

// linkRetry is the receiving end of link-level retry, which is go-back-N over one link. A corrupted frame comes
// again a round trip later, and all behind it wait their turn. The sender loses that much time to the replay.
//
// The frames are not sent twice here. Each is held back until its replay would have arrived.
type linkRetry struct {
	lastAt       units.Time // when the last frame was or will be passed on
	lastSpan     units.Time // and how long it is
	isDelivering bool       // the frame at hand has already been held
}

func (w *Wire) enableRetry() {
	for i := range w.details {
		if w.details[i].mayCorrupt() && w.model.RetriesLink(&w.model.Graph.Ports[i]) {
			w.details[i].retry = new(linkRetry)
		}
	}
}

// replay decides the fate of a frame on a live link with retry. One that is held comes back with ReplayArrives.
func (w *Wire) replay(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet) (isHeld, isLost bool) {
	retry := w.details[id].retry
	if retry.isDelivering {
		return false, false
	}
	own := &w.Ports[id]
	sender := &w.Ports[w.peer(id)]
	replays := 0
	for isLost = w.corrupts(id, now-sender.delay); isLost && replays < mostReplays; replays++ {
		isLost = w.corrupts(id, now-sender.delay)
	}
	span := w.timeFor(sender, uint64(pkt.Size)+w.gap)
	at := max(now, retry.lastAt+span)
	if sender.peerCutsThrough { // a frame arrives with its head
		at = max(now, retry.lastAt+retry.lastSpan)
	}
	if replays > 0 {
		// The NACK is a control block. It is given the time of a short frame, so that it cannot outrun the lookahead.
		nackTakes := own.delay + w.timeFor(own, uint64(model.CutThroughAfter))
		lost := units.Time(replays) * (nackTakes + span + sender.delay)
		envelope := packet.Envelope(0, int64(lost))
		w.Post(own.peerUnit, now+nackTakes, engine.NewTarget(ReplayAsked, w.peer(id)), &envelope)
		w.noteMishap(id, lane).Replays += int64(replays)
		at += lost
	}
	retry.lastAt = at
	retry.lastSpan = span
	if isLost || at == now {
		return false, isLost
	}
	w.Post(own.Unit, at, engine.NewTarget(ReplayArrives, id), pkt)
	return true, false
}

// OnReplayAsked handles ReplayAsked: the port is busy with old frames for a time.
func (w *Wire) OnReplayAsked(e *engine.Event) {
	p := &w.Ports[e.Target.Port()]
	_, lost := e.Packet.Open()
	if p.Flags&Down == 0 {
		p.BusyUntil = max(p.BusyUntil, e.Time) + units.Time(lost)
	}
}

// OnReplayArrives handles ReplayArrives, by giving the frame to the device as an arrival.
func (w *Wire) OnReplayArrives(e *engine.Event) {
	id := e.Target.Port()
	retry := w.details[id].retry
	e.Target = w.Ports[w.peer(id)].peerTarget
	retry.isDelivering = true
	w.Run(e)
	retry.isDelivering = false
}
