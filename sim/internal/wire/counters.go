package wire

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// Volume is the counters of a lane that every packet touches. Bytes are those of frames.
type Volume struct {
	TxPackets, RxPackets int64
	TxBytes, RxBytes     units.Bytes
}

// Incidents is the counters of a lane that congestion touches.
type Incidents struct {
	PausedFor               units.Time
	Marks                   int64
	PausingFor              units.Time
	PausesSent              int64 // changes to pausing
	PausesReceived          int64 // changes to paused
	FramesSent, FramesHeard int64 // that pause or resume it
}

// Mishaps is the counters that stay zero in most lanes.
type Mishaps struct {
	Trims                     int64
	Replays                   int64 // that link-level retry asked the peer for
	BadPathReports            int64 // to the senders of UET
	Detections, Restorations  int32 // by the watchdog
	LinkDowns                 int32 // of the port, in its first lane
	Timeouts, RetriesExceeded int32 // of a NIC's queue pairs
	Drops                     [record.Causes]int64
	DroppedBytes              units.Bytes
}

// Dropped is the drops that the port counts, which is all but the silent ones.
func (m *Mishaps) Dropped() (total int64) {
	for _, count := range m.Drops {
		total += count
	}
	return total - m.Drops[record.Silent]
}

// laneDetail begins with what every sample of a run reads.
type laneDetail struct {
	mishaps   *Mishaps   // nil until there is one
	changedAt units.Time // of the pause on it
	Incidents
	pausedUntil  units.Time
	pausingSince units.Time
	deficit      units.Bytes
	allowedAt    units.Time // by the rate limit
}

// Mishaps is nil if a lane has had none. It must not be changed.
func (w *Wire) Mishaps(id graph.PortID, lane Lane) *Mishaps {
	return w.lanes[w.Index(id, lane)].mishaps
}

// noteMishap gives those of a lane, to be counted up.
func (w *Wire) noteMishap(id graph.PortID, lane Lane) *Mishaps {
	detail := &w.lanes[w.Index(id, lane)]
	if detail.mishaps == nil {
		detail.mishaps = new(Mishaps)
	}
	return detail.mishaps
}

// Tally is one thread's running counts. Only their sums over all threads mean anything.
type Tally struct {
	Created, Consumed int64 // packets, by NICs and by drops
	DroppedOnWire     int64
	PauseChanges      int64 // of mind, by those who pause
	PausedLanes       int64
}

// Drop ends a packet, and charges it to a port.
func (w *Wire) Drop(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet, cause record.Cause) {
	mishaps := w.noteMishap(id, lane)
	mishaps.Drops[cause]++
	mishaps.DroppedBytes += pkt.Bytes()
	w.Consumed++
	loss := record.Loss{At: now, Port: id, Cause: cause, Marking: pkt.Flags.Marking()}
	if last, ok := w.losses[pkt.Flow]; !ok || loss.After(last) {
		w.losses[pkt.Flow] = loss
	}
	w.Forget(pkt)
}

// Refuse drops an arriving packet in place of receiving it.
func (w *Wire) Refuse(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet, cause record.Cause) {
	w.DroppedOnWire++
	w.Drop(id, lane, now, pkt, cause)
}

// Unwanted drops a packet that a host had received, for want of a posted receive.
func (w *Wire) Unwanted(id graph.PortID, lane Lane, now units.Time, pkt *packet.Packet) {
	volume := &w.Volumes[w.Index(id, lane)]
	volume.RxPackets--
	volume.RxBytes -= pkt.Bytes()
	w.Consumed--
	w.Refuse(id, lane, now, pkt, record.NoReceive)
}

// LastLoss is the latest drop of a flow that this thread saw.
func (w *Wire) LastLoss(flow traffic.FlowID) (record.Loss, bool) {
	loss, ok := w.losses[flow]
	return loss, ok
}

// Drops counts the drops of a lane that had one cause.
func (w *Wire) Drops(id graph.PortID, lane Lane, cause record.Cause) int64 {
	if mishaps := w.Mishaps(id, lane); mishaps != nil {
		return mishaps.Drops[cause]
	}
	return 0
}

// CountMark counts an ECN mark.
func (w *Wire) CountMark(index uint32) { w.lanes[index].Marks++ }

// Marks is how many packets a lane has marked.
func (w *Wire) Marks(id graph.PortID, lane Lane) int64 { return w.lanes[w.Index(id, lane)].Marks }

// CountTrim counts a packet that a full queue has trimmed, and the bytes that it cut off as dropped.
func (w *Wire) CountTrim(id graph.PortID, lane Lane, cut units.Bytes) {
	mishaps := w.noteMishap(id, lane)
	mishaps.Trims++
	mishaps.DroppedBytes += cut
}

// CountBadPaths counts what senders of UET have learnt against their paths.
func (w *Wire) CountBadPaths(id graph.PortID, lane Lane, reports int64) {
	w.noteMishap(id, lane).BadPathReports += reports
}

// Incidents reads the counters of a lane, with a pause that is still on counted until now.
func (w *Wire) Incidents(id graph.PortID, lane Lane, now units.Time) Incidents {
	incidents := w.lanes[w.Index(id, lane)].Incidents
	if incidents.PausesSent|incidents.PausesReceived|incidents.FramesSent|incidents.FramesHeard == 0 {
		return incidents
	}
	incidents.PausedFor = w.PausedFor(id, lane, now)
	incidents.FramesSent += w.details[id].standingSent.refreshes(lane, now)
	incidents.FramesHeard += w.details[id].standingHeard.refreshes(lane, now)
	if w.details[id].pausing.Has(lane) {
		incidents.PausingFor += max(0, now-w.lanes[w.Index(id, lane)].pausingSince)
	}
	return incidents
}

// CountTimeout records that a queue pair's retransmit timer ran out.
func (w *Wire) CountTimeout(id graph.PortID, lane Lane) { w.noteMishap(id, lane).Timeouts++ }

// CountRetriesExceeded records that a queue pair gave up.
func (w *Wire) CountRetriesExceeded(id graph.PortID, lane Lane) {
	w.noteMishap(id, lane).RetriesExceeded++
}

// SentOnWire is all that a port has sent, with preambles and gaps.
func (w *Wire) SentOnWire(id graph.PortID) (total units.Bytes) {
	for _, volume := range w.Volumes[w.Index(id, 0):w.Index(id+1, 0)] {
		total += volume.TxBytes + units.Bytes(volume.TxPackets)*units.Bytes(w.gap)
	}
	return total
}
