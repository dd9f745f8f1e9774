package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// watchdog is a switch port's defence against a pause that does not end. A lane that has been
// paused too long with packets waiting is stormed: its pauses are heard but not obeyed, until none
// has come for a while. So one unbroken storm is one detection.
type watchdog struct {
	detection, restoration units.Time
	drops                  bool
	stormed                LaneSet
	lastHeard              []units.Time // by lane
	timerAt                units.Time   // of the pending event, or Never
}

func newWatchdog(m *model.Model, link *graph.Port) *watchdog {
	settings := &m.Profile(link.Node).PFC.Watchdog
	isCovered := settings.Ports != "hosts" || m.Graph.IsHost(link.PeerNode)
	if *settings.Detection == 0 || m.Graph.IsHost(link.Node) || !isCovered {
		return nil
	}
	return &watchdog{
		detection:   *settings.Detection,
		restoration: settings.Restoration,
		drops:       settings.Action == "drop",
		lastHeard:   make([]units.Time, len(m.Priorities)),
		timerAt:     units.Never,
	}
}

// watchPause notes a pause frame, and returns the lanes in which to obey it.
func (w *Wire) watchPause(id graph.PortID, pausing LaneSet, now units.Time) LaneSet {
	state := w.details[id].watchdog
	for lanes := pausing; lanes != 0; lanes &= lanes - 1 {
		state.lastHeard[lanes.lowest()] = now
	}
	pausing &^= state.stormed
	if pausing != 0 {
		w.setWatchdogTimer(id, now+state.detection)
	}
	return pausing
}

func (w *Wire) setWatchdogTimer(id graph.PortID, at units.Time) {
	if state := w.details[id].watchdog; at < state.timerAt {
		state.timerAt = at
		w.Signal(w.Ports[id].Unit, at, engine.NewTarget(SwitchWatchdog, id))
	}
}

// idleLooks is how often in a detection time a lane is looked at that is paused but empty. A packet that
// joins it is then noticed at most an eighth of that time late, at no cost to each arrival.
const idleLooks = 8

// RunWatchdog is the link layer's part of SwitchWatchdog. It returns the lanes whose queues are to
// be emptied.
func (w *Wire) RunWatchdog(id graph.PortID, now units.Time) (toDrop LaneSet) {
	p := &w.Ports[id]
	state := w.details[id].watchdog
	if now != state.timerAt {
		return 0
	}
	state.timerAt = units.Never
	next := units.Never
	for lane := range w.Lanes {
		detail := &w.lanes[w.Index(id, lane)]
		if p.Paused.Has(lane) && p.Backlog.Has(lane) && detail.changedAt+state.detection <= now {
			state.stormed |= Only(lane)
			w.noteMishap(id, lane).Detections++
			w.unpause(id, Only(lane), now)
			toDrop |= Only(lane)
			state.lastHeard[lane] = now
		}
		restoreAt := state.lastHeard[lane] + state.restoration
		detectAt := detail.changedAt + state.detection
		switch {
		case state.stormed.Has(lane) && restoreAt <= now:
			state.stormed &^= Only(lane)
			w.noteMishap(id, lane).Restorations++
		case state.stormed.Has(lane):
			next = min(next, restoreAt)
		case p.Paused.Has(lane) && detectAt > now:
			next = min(next, detectAt)
		case p.Paused.Has(lane):
			next = min(next, now+max(units.Microsecond, state.detection/idleLooks))
		}
	}
	w.setWatchdogTimer(id, next)
	if !state.drops {
		return 0
	}
	p.Flags &^= Dropping
	if state.stormed != 0 {
		p.Flags |= Dropping
	}
	return toDrop
}

// Refuses reports whether a port takes no packets in a lane, and why. One without Flags takes all.
func (w *Wire) Refuses(id graph.PortID, lane Lane) (record.Cause, bool) {
	flags := w.Ports[id].Flags
	if flags&Down != 0 {
		return record.LinkDown, true
	}
	return record.Watchdog, flags&Dropping != 0 && w.details[id].watchdog.stormed.Has(lane)
}

// IsStormed reports whether the watchdog has a lane.
func (w *Wire) IsStormed(id graph.PortID, lane Lane) bool {
	state := w.details[id].watchdog
	return state != nil && state.stormed.Has(lane)
}
