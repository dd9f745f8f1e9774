package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// linkState is how a port loses the frames that come to it.
type linkState struct {
	errorRate     float64
	timedErrors   []*model.ErrorRate // that replace errorRate for a time; the last wins
	random        random.Stream
	voidUntil     units.Time // frames that had been sent by then met a dead link
	corruptPauses int64
	counted       *countedLoss
	hostMayDie    bool // its host is dead at times
	silent        []silentFault
	tap           *tapEnd
	retry         *linkRetry // nil unless it has link-level retry, and errors to retry
}

func (l *linkState) mayCorrupt() bool { return l.errorRate > 0 || l.timedErrors != nil }

func (w *Wire) peer(id graph.PortID) graph.PortID { return w.Ports[id].peerTarget.Port() }

func (w *Wire) setErrorRates() {
	set := func(id graph.PortID, entry *model.ErrorRate) {
		link := &w.details[id].linkState
		link.random = random.New(*w.model.Scenario.Seed, random.LinkErrors, uint32(id))
		if entry.LastsTheRun() {
			link.errorRate = float64(entry.Rate)
			link.timedErrors = nil
		} else {
			link.timedErrors = append(link.timedErrors, entry)
		}
		w.Ports[id].SuspectUntil = -1
		if link.mayCorrupt() {
			w.Ports[id].SuspectUntil = units.Never
		}
	}
	for i := range w.model.ErrorRates {
		entry := &w.model.ErrorRates[i]
		for id := 0; entry.Ports == nil && id < len(w.Ports); id++ {
			set(graph.PortID(id), entry)
		}
		for _, id := range entry.Ports {
			set(id, entry)
			set(w.peer(id), entry)
		}
	}
	for _, drop := range w.model.CountedDrops {
		stream := random.New(*w.model.Scenario.Seed, random.CountedDrops, uint32(drop.Port))
		w.details[drop.Port].counted = newCountedLoss(drop.Every, stream)
		w.Ports[drop.Port].SuspectUntil = units.Never
	}
	w.setSilentFaults()
	for host := range w.model.Deaths {
		for id := range w.model.Graph.PortsOf(host) {
			w.details[id].hostMayDie = true
			w.Ports[id].SuspectUntil = units.Never
		}
	}
}

func (w *Wire) lost(id graph.PortID, sent units.Time) (record.Cause, bool) {
	if w.details[id].wasDown(sent) {
		return record.LinkDown, true
	}
	return record.LinkError, w.corrupts(id, sent)
}

func (l *linkState) wasDown(sent units.Time) bool { return l.voidUntil > 0 && sent <= l.voidUntil }

// corrupts draws whether a frame that was sent at some time reaches a port with an error.
func (w *Wire) corrupts(id graph.PortID, sent units.Time) bool {
	link := &w.details[id].linkState
	rate := link.errorRate
	for _, entry := range link.timedErrors {
		if entry.At <= sent && sent < entry.Until {
			rate = float64(entry.Rate)
		}
	}
	return rate > 0 && link.random.Float() < rate
}

// Lost decides the fate of a packet that arrives while its port is suspect, and drops it if it
// did not make it. It also reports true for one that link-level retry holds back, and that will arrive again.
func (w *Wire) Lost(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet) bool {
	sent := now - w.Ports[w.peer(id)].delay
	cause := record.LinkError
	var isHeld, lost bool
	if w.details[id].retry == nil || w.details[id].wasDown(sent) {
		cause, lost = w.lost(id, sent)
	} else {
		isHeld, lost = w.replay(id, lane, now, pkt)
	}
	if isHeld {
		return true
	}
	if counted := w.details[id].counted; counted != nil && !lost {
		cause = record.Counted
		lost = counted.loses(pkt.Flow)
	}
	if w.details[id].hostMayDie && !lost {
		_, lost = w.model.DeadFor(w.Ports[id].Node, now)
		cause = record.DeadHost
	}
	if w.details[id].tap != nil {
		w.sight(id, now, pkt, lost)
	}
	if lost {
		w.Refuse(id, lane, now, pkt, cause)
	}
	return lost || w.dropsSilently(id, lane, now, pkt)
}

// CorruptPauses counts the pause frames that reached a port with errors.
func (w *Wire) CorruptPauses(id graph.PortID) int64 { return w.details[id].corruptPauses }

// TakeDown fails one end of a link. Call it for both, between windows.
func (w *Wire) TakeDown(id graph.PortID, now units.Time) {
	p := &w.Ports[id]
	p.Flags &^= PausePending
	p.Flags |= Down
	if now > 0 { // or else it was down before the run
		w.noteMishap(id, 0).LinkDowns++
	}
	p.SuspectUntil = units.Never
	w.details[id].voidUntil = units.Never
	w.endStandingSent(id, now)
	w.endStandingHeard(id, now)
	w.unpause(id, p.Paused, now)
}

// BringUp repairs one end of a link. Call it for both, between windows, and then Restart for both.
func (w *Wire) BringUp(id graph.PortID, now units.Time) {
	p := &w.Ports[id]
	detail := &w.details[id]
	peer := w.peer(id)
	p.Flags &^= Down
	detail.voidUntil = max(now, w.Ports[peer].BusyUntil)
	mayLose := detail.mayCorrupt() || detail.counted != nil || detail.hostMayDie || detail.silent != nil
	if !mayLose && detail.tap == nil {
		p.SuspectUntil = detail.voidUntil + max(w.Ports[peer].delay, w.details[peer].pauseDelay)
	}
}

// SetRate changes the rate of one end of a link, and with it the length of a pause quantum. Call it for both ends,
// between windows, and then Restart for both.
func (w *Wire) SetRate(id graph.PortID, rate units.Rate) {
	link := w.model.Graph.Ports[id]
	link.Rate = rate
	atRate := newPauseState(w.model, &link)
	w.details[id].refresh = atRate.refresh
	w.details[id].span = atRate.span
	w.Ports[id].perByte = perByte(rate)
}

// Restart has a port that was repaired or changed its rate say again what it pauses, and look for work.
func (w *Wire) Restart(id graph.PortID, now units.Time) {
	p := &w.Ports[id]
	state := &w.details[id].pauseState
	state.lastBeside = max(state.lastBeside, w.details[w.peer(id)].voidUntil)
	if state.pausing != 0 {
		w.requestPauseFrame(id, now)
	}
	w.Wake(id, p, max(now, p.BusyUntil))
}
