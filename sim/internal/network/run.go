package network

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/nic"
	"github.com/sluice/sluice/sim/internal/observe"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// eventsPerStep bounds the work between looks at the context.
const eventsPerStep = 1 << 17

// Run advances the network until the run is over.
//
// Whether it is over is decided only at times that follow from the scenario, so that neither
// threads nor an observer can change where it ends.
func (n *Network) Run(ctx context.Context, observer observe.Observer) record.Ending {
	defer n.scheduler.Close()
	defer n.reportFrames(units.Never)
	defer n.reportTrace(units.Never)
	stop := cmp.Or(n.Model.Scenario.Stop, 2*limit.SimulatedFor)
	settle := n.settlingTime()
	check := checker{next: n.Begin + settle, gap: settle, last: unknown}
	for ctx.Err() == nil {
		until := min(stop, check.next, n.faults.next(), observer.NextSample(), n.nextTrace())
		n.Now = n.scheduler.Advance(until, eventsPerStep)
		n.reportPauses()
		n.reportFrames(n.Now)
		n.reportTrace(n.Now)
		if invariant.Enabled {
			n.audit()
		}
		if n.Now == observer.NextSample() {
			observer.Sample()
		}
		if n.Now == stop || n.Now == check.next {
			if ending, over := n.check(&check, settle, n.Now == stop); over {
				return ending
			}
		}
		if n.Now == n.faults.next() {
			n.inspect(settle)
			check = checker{next: max(n.Begin, n.Now) + settle, gap: settle, last: unknown}
			n.applyFaults()
			n.traceFaults()
			n.reportPauses()
		}
		observer.Progress()
	}
	return record.Interrupted
}

// checker spaces the looks at the whole fabric: closely while packets move, and ever further apart
// while none does.
type checker struct {
	next, gap units.Time
	last      Totals
	fruitless int // looks in a row since a byte was acknowledged or a flow ended
}

// patienceWithLoops is the fruitless looks after which no paused flow is expected to get a turn.
const patienceWithLoops = 100

// unknown differs from all real totals, so that the first look finds that something has moved.
var unknown = Totals{Wire: wire.Tally{Created: -1}, Hosts: nic.Tally{Ended: -1}}

func (n *Network) check(c *checker, settle units.Time, stopping bool) (ending record.Ending, over bool) {
	totals := n.Totals()
	due := n.Now == c.next
	c.last.Wire.PausedLanes = totals.Wire.PausedLanes // pauses that run out before their refresh come and go for ever
	quiet := due && totals.Wire == c.last.Wire
	fruitless := due && totals.Hosts.Ended == c.last.Hosts.Ended && totals.Hosts.Acked == c.last.Hosts.Acked
	c.fruitless++
	if !fruitless {
		c.fruitless = 0
	} else if c.fruitless == 1 {
		n.Hosts.ForgetRestarts()
	}
	if stopping || quiet && c.gap == settle || n.inspectionIsDue(totals.Wire.Created) {
		n.inspect(settle)
	}
	allEnded := totals.Hosts.Ended-totals.Hosts.Sent == len(n.Model.Traffic.Flows)
	noRescue := !n.isProbing() && (n.faults.next() == units.Never || allEnded)
	var stuck, looping bool
	if fruitless && noRescue && totals.Jobs.UnderWay == 0 && n.Jobs.NextAlarm() == units.Never {
		stuck, looping = n.Hosts.Stuck()
	}
	switch {
	case n.Drained():
		return record.Drained, true
	case n.hopeless && noRescue:
		return record.Deadlocked, true
	case stuck && looping && c.fruitless >= patienceWithLoops:
		return record.Livelocked, true
	case stuck && !looping && quiet && n.standsStill():
		return record.Stalled, true
	case stopping:
		return record.Stopped, true
	}
	n.planNextCheck(c, totals, settle, quiet && fruitless)
	return 0, false
}

// planNextCheck waits twice as long each time while the fabric is at rest, but not beyond the next timer.
func (n *Network) planNextCheck(c *checker, totals Totals, settle units.Time, isAtRest bool) {
	c.last = totals
	c.next = n.Now + settle
	if !isAtRest {
		c.gap = settle
		return
	}
	c.gap = min(2*c.gap, limit.SimulatedFor)
	wake := min(n.Hosts.NextAlarm(), n.Jobs.NextAlarm())
	if wake > n.Now {
		c.next = max(c.next, min(n.Now+c.gap, wake))
	}
}

// isProbing reports whether a probe has yet to reach its timeout. Probes go on through a deadlock, to show it.
func (n *Network) isProbing() bool {
	t := n.Model.Traffic
	return len(t.Probes) > 0 && n.Now <= t.LastProbeAt+t.Mesh.Timeout
}

// settlingTime is long enough for any pause or resume that is under way to take effect.
func (n *Network) settlingTime() units.Time {
	longest := 100 * units.Microsecond
	for i := range n.Model.Graph.Ports {
		longest = max(longest, n.settlingTimeOf(&n.Model.Graph.Ports[i]))
	}
	for _, change := range n.Model.RateChanges {
		port := n.Model.Graph.Ports[change.Port]
		longest = max(longest, n.settlingTimeOf(&port)+change.Rate.TimeFor(4*n.Model.LargestFrame()))
	}
	return longest
}

// settlingTimeOf is long enough for a pause to reach a port, and its last packet to be queued beyond.
func (n *Network) settlingTimeOf(port *graph.Port) units.Time {
	m := n.Model
	latency := *m.Profile(port.PeerNode).Switch.Latency
	reaction := model.For(m.Profile(port.Node).PFC.Reaction, port)
	framesUnderWay := port.Rate.TimeFor(2 * m.LargestFrame())
	return 2 * (port.Delay + latency + reaction + framesUnderWay)
}

// Drained reports whether every flow and job has ended and every packet has left the fabric.
func (n *Network) Drained() bool {
	t := n.Totals()
	flowsEnded := t.Hosts.Ended == len(n.Model.Traffic.Flows)
	probesSent := t.Hosts.Probed == len(n.Model.Traffic.Probes)
	isEmpty := t.Wire.Created == t.Wire.Consumed
	return flowsEnded && probesSent && isEmpty && t.Jobs.Running == 0
}

// standsStill reports whether no packet is on a wire, and all that wait are held for good.
func (n *Network) standsStill() bool {
	onWire := -n.Totals().Wire.DroppedOnWire
	for _, volume := range n.Wire.Volumes {
		onWire += volume.TxPackets - volume.RxPackets
	}
	for id := range n.Wire.Ports {
		p := &n.Wire.Ports[id]
		if p.Backlog&^n.Wire.Held(graph.PortID(id)) != 0 {
			return false
		}
	}
	return onWire == 0
}
