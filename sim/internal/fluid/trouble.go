package fluid

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// Trouble is something whose outcome a fluid cannot tell.
type Trouble uint8

// The troubles.
const (
	Overflow      Trouble = iota + 1 // a queue grew to where a switch drops packets
	ShortHeadroom                    // a port was paused whose headroom may not hold what is still on its way
	Cycle                            // a link was paused in a fabric whose paths could form a cycle
	Recovery                         // whether a flow times out after a failure is a matter of chance
	GivingUp                         // a flow was cut off until its retries ran out
	BlindSpraying                    // a flow goes on spraying over a dead link
	Lopsided                         // a flow sprays evenly over paths of which some are full
	Reordering                       // the paths of one flow differed by more than its receiver waits for a gap to close
	LongWait                         // a flow waited in queues until a timer would have run out
)

// Sighting is the first time that a trouble was seen.
type Sighting struct {
	Trouble Trouble
	At      units.Time
	Port    graph.PortID
}

func (n *Network) noteTrouble(trouble Trouble, port graph.PortID) {
	if !slices.ContainsFunc(n.troubles, func(s Sighting) bool { return s.Trouble == trouble }) {
		n.troubles = append(n.troubles, Sighting{trouble, n.now, port})
	}
}

// mostReordered is the share of all data up to which the resends are too few to matter.
const mostReordered = 0.25

// Troubles lists those seen so far.
func (n *Network) Troubles() []Sighting {
	var sent, reordered Volume
	var lastReordered traffic.FlowID
	for i := range n.flows {
		f := &n.flows[i]
		if f.longestWait > 0 && !f.isUET && f.longestWait > n.patienceFor(f) {
			n.noteTrouble(LongWait, n.FirstPort(f.id))
		}
		sent += f.sent
		reordered += Volume(f.reordered)
		if f.reordered > 0 {
			lastReordered = f.id
		}
		if n.holdsJobByReordering(f) {
			n.noteTrouble(Reordering, n.FirstPort(f.id))
		}
		if f.spraying != nil && f.spraying.wasLopsided {
			n.noteTrouble(Lopsided, n.FirstPort(f.id))
		}
	}
	if reordered > sent.Times(mostReordered) {
		n.noteTrouble(Reordering, n.FirstPort(lastReordered))
	}
	return n.troubles
}

// holdsJobByReordering reports whether a job's flow was reordered for most of its time, and for a real part of the run.
// It may have sent little meanwhile, as when one of its paths is starved, but its whole collective waits for it.
func (n *Network) holdsJobByReordering(f *flow) bool {
	isLong := f.reorderedFor > n.marginAt(n.now)
	return isLong && 2*f.reorderedFor > f.underWayFor && n.model.Traffic.Style(f.id).OfJob
}

// patienceFor is how long a flow's packets may wait before its sender times out, or a switch gives up on them. Those of
// Ultra Ethernet would be trimmed first.
func (n *Network) patienceFor(f *flow) units.Time {
	m := n.model
	patience := n.timeoutOf(f)
	for _, l := range f.path.inSwitches() {
		port := n.queues[l.queue].ports[0]
		if m.Subnet != nil {
			patience = min(patience, cmp.Or(m.Subnet.Patience(port).Lifetime, Forever))
		} else {
			patience = min(patience, cmp.Or(*m.Profile(m.Graph.Ports[port].Node).PFC.Watchdog.Detection, Forever))
		}
	}
	return patience
}
