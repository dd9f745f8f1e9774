package network

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// The causes that a real device counts as discards on the way in, and on the way out.
var (
	ingressCauses = []record.Cause{
		record.HeadroomFull, record.HeadroomPoolEmpty, record.IngressLimit, record.NICBufferFull,
	}
	egressCauses = []record.Cause{
		record.QueueLimit, record.EgressLimit, record.Watchdog, record.HeadOfQueue, record.StalledLane, record.LinkDown,
	}
)

// Counters reads those of a lane.
func (n *Network) Counters(id graph.PortID, lane wire.Lane, now units.Time) (c telemetry.Simulated) {
	volume := &n.Wire.Volumes[n.Wire.Index(id, lane)]
	c.TxBytes = volume.TxBytes
	c.RxBytes = volume.RxBytes
	incidents := n.Wire.Incidents(id, lane, now)
	c.Marks = incidents.Marks
	c.PausesSent = incidents.PausesSent
	c.PausesReceived = incidents.PausesReceived
	c.PausedFor = incidents.PausedFor
	c.PauseFramesSent = incidents.FramesSent
	c.PauseFramesReceived = incidents.FramesHeard
	c.PausingFor = incidents.PausingFor
	c.LinkDown = n.Wire.Ports[id].Flags&wire.Down != 0
	if mishaps := n.Wire.Mishaps(id, lane); mishaps != nil {
		countMishaps(mishaps, &c)
		c.Stormed = n.Wire.IsStormed(id, lane)
	}
	if idle := n.Wire.IdleFor(id, lane, now); idle > 0 {
		const tick = 8 * units.Byte
		c.PortXmitWait = int64(n.Model.Graph.Ports[id].Rate.BytesIn(idle) / tick)
	}
	if int(id) >= n.Model.Graph.HostPorts() {
		c.Queued, _ = n.Switches.Depth(id, lane)
		c.Held, c.PeakHeld = n.Switches.Held(id, lane)
	}
	return c
}

func countMishaps(mishaps *wire.Mishaps, c *telemetry.Simulated) {
	c.Drops = mishaps.Dropped()
	for _, cause := range ingressCauses {
		c.IngressDrops += mishaps.Drops[cause]
	}
	for _, cause := range egressCauses {
		c.EgressDrops += mishaps.Drops[cause]
	}
	c.CRCErrors = mishaps.Replays + mishaps.Drops[record.LinkError]
	c.LinkReplays = mishaps.Replays
	c.WatchdogDetections = mishaps.Detections
	c.WatchdogRestorations = mishaps.Restorations
	c.LinkDowns = mishaps.LinkDowns
	c.Timeouts = mishaps.Timeouts
	c.RetriesExceeded = mishaps.RetriesExceeded
	c.Trims = mishaps.Trims
	c.BadPathReports = mishaps.BadPathReports
}
