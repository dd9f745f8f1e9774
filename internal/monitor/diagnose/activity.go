package diagnose

import (
	"iter"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
)

// Activity is what a port sent in its last interval, as either end of its link tells. It is for showing.
type Activity struct {
	Known bool
	// Load and Paused are shares of 1, over all priorities and of the most paused. Without a duration, Paused is the
	// most that the frames and the load allow.
	Load, Paused  float64
	PausedIsBound bool
	QueuedBytes   float64
	// These are for each second. Drops and errors are those that the port itself counted.
	PauseFrames, Marks, Drops, Errors float64
	IsDown                            bool
	// Lacks has those of QueuedBytes, Marks, EgressDrops and CRCErrors that the port itself did not give.
	Lacks telemetry.Set
}

// Ports yields every port with its device and its name: those of the cabling under their own ids, and then any others.
func (e *Engine) Ports() iter.Seq2[graph.PortID, [2]string] {
	return func(yield func(graph.PortID, [2]string) bool) {
		for id := range portID(len(e.ports)) {
			if !yield(graph.PortID(id), [2]string{e.owner(id).name, e.ports[id].names[0]}) {
				return
			}
		}
	}
}

// Activity is as of the last call of Diagnose.
func (e *Engine) Activity(of graph.PortID) (a Activity) {
	id := portID(of)
	p := &e.ports[of]
	var drops, wholeDrops float64
	for priority := range telemetry.WholePort + 1 {
		if p.lanes[priority] == nil && priority != telemetry.WholePort &&
			(p.peer == noPort || e.ports[p.peer].lanes[priority] == nil) {
			continue
		}
		l := e.link(id, p.peer, priority)
		own := e.laneAt(id, priority)
		if l.seen.seen == 0 {
			return a
		}
		perSecond := 1 / l.seen.length().Seconds()
		a.add(&l)
		a.IsDown = a.IsDown || own.level(telemetry.LinkIsDown) > 0
		a.QueuedBytes += own.level(telemetry.QueuedBytes)
		a.Marks += float64(own.gain(telemetry.Marks) * perSecond)
		a.Errors += float64(own.linkErrors() * perSecond)
		dropped := float64((own.gain(telemetry.IngressDrops) + own.gain(telemetry.EgressDrops)) * perSecond)
		if priority == telemetry.WholePort {
			wholeDrops = dropped
		} else {
			drops += dropped
		}
	}
	a.Drops = max(drops, wholeDrops)
	var has telemetry.Set
	if e.isFresh(p.counted) {
		has, _ = p.counters()
	}
	if has.Has(telemetry.IngressDrops) {
		has |= telemetry.SetOf(telemetry.EgressDrops)
	}
	a.Lacks = telemetry.SetOf(telemetry.QueuedBytes, telemetry.Marks, telemetry.EgressDrops, telemetry.CRCErrors) &^ has
	return a
}

// Inflow is what a port without a known peer received: its load, and the pauses that it sent itself.
func (e *Engine) Inflow(of graph.PortID) (a Activity) {
	for priority := range telemetry.WholePort + 1 {
		l := e.link(noPort, portID(of), priority)
		if l.seen.seen == 0 {
			return a
		}
		a.add(&l)
	}
	return a
}

// add takes one priority of the link.
func (a *Activity) add(l *link) {
	if held := float64(l.heldFor()); held > a.Paused {
		a.Paused = held
		a.PausedIsBound = l.paused == unknown
	}
	a.Known = true
	a.Load = max(a.Load, float64(l.portLoad))
	a.PauseFrames += l.frames / l.seen.length().Seconds()
}

// Probing is a host's probes of one target in its last interval. The target is a host, or a rack's switch.
type Probing struct {
	From, To       graph.NodeID
	Priority       telemetry.Priority
	Answered, Lost float64
	RoundTripNs    float64 // the sum over the answered
}

// Probes yields those between devices of the cabling, from the hosts that are not silent.
func (e *Engine) Probes() iter.Seq[Probing] {
	return func(yield func(Probing) bool) {
		for id := range e.devices {
			for i := 0; e.isFresh(e.devices[id].probed) && i < len(e.devices[id].probes); i++ {
				p := &e.devices[id].probes[i]
				if p.target == noDevice {
					continue
				}
				probing := Probing{
					graph.NodeID(id),
					graph.NodeID(p.target),
					p.priority,
					float64(p.answered),
					float64(p.lost),
					float64(p.roundTripNs),
				}
				if !yield(probing) {
					return
				}
			}
		}
	}
}
