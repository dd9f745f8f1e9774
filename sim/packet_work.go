package sim

import (
	"cmp"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/fast"
	"github.com/sluice/sluice/units"
)

// hopsPerChunk is what a job's chunk costs the packet engine beside its packets, in packet hops. It was measured on
// all-reduces that stay on NVLink.
const hopsPerChunk = 4

// packetWork is what a model will cost the packet engine, in packet hops. A byte on a long path costs more than one on
// a short path, and one on NVLink next to nothing, so bytes alone say little of the time left.
type packetWork struct {
	model       *model.Model
	hopsPerByte []float32 // by flow

	ofFabric    float64 // of the flows that have a size, and those of jobs
	ofChunks    float64
	nvlinkBytes float64

	// The mean of hopsPerByte over what was acknowledged, when that was last worked out.
	meanSoFar    float64
	looksToFresh int
}

func newPacketWork(m *model.Model) *packetWork {
	w := &packetWork{model: m, hopsPerByte: make([]float32, len(m.Traffic.Flows))}
	for i := range m.Traffic.Flows {
		w.hopsPerByte[i] = float32(hopsPerByte(m, traffic.FlowID(i)))
	}
	for id, bytes := range plannedBytes(m) {
		w.ofFabric += float64(bytes * float64(w.hopsPerByte[id]))
	}
	for _, j := range m.Traffic.Jobs {
		for i := range j.Connections {
			w.ofChunks += float64(hopsPerChunk * float64(j.Connections[i].Chunks))
		}
	}
	w.nvlinkBytes = plannedOnNVLink(m)
	return w
}

// hopsPerByte counts the packets of a flow and their ACKs, on each link of its shortest path.
func hopsPerByte(m *model.Model, id traffic.FlowID) float64 {
	const hostLinks = 2
	flow := &m.Traffic.Flows[id]
	between, _ := m.Routes.LinksBetween(flow.Src, flow.Dst)
	payload := m.MTU(id)
	if flow.Size > 0 {
		payload = min(payload, flow.Size)
	}
	perAck := payload * units.Bytes(m.Profile(flow.Src).NIC.AckEvery)
	if flow.Size > 0 {
		perAck = min(perAck, flow.Size)
	}
	withACKs := 1 + float64(payload)/float64(perAck)
	return withACKs * float64(hostLinks+between) / float64(payload)
}

// done is the share of the work that is behind a run. The cost of going through all flows is spread over many calls.
func (w *packetWork) done(acked, overNVLink units.Bytes, ackedOf func(traffic.FlowID) units.Bytes) float64 {
	const flowsPerLook = 256 // which cost a thousandth of the events between two looks
	w.looksToFresh--
	if w.looksToFresh < 0 && acked > 0 {
		var hops float64
		for id, weight := range w.hopsPerByte {
			hops += float64(float64(weight) * float64(ackedOf(traffic.FlowID(id))))
		}
		w.meanSoFar = hops / float64(acked)
		w.looksToFresh = len(w.hopsPerByte) / flowsPerLook
	}
	all := w.ofFabric + w.ofChunks
	if all == 0 {
		return 1
	}
	onFabric := float64(w.meanSoFar * float64(acked))
	chunksDone := onFabric / max(1, w.ofFabric)
	if w.nvlinkBytes > 0 {
		chunksDone = float64(overNVLink) / w.nvlinkBytes
	}
	return (onFabric + float64(w.ofChunks*min(1, chunksDone))) / all
}

// expected is the hops of the whole run. A host cannot send or receive more than its NIC carries before the stop time,
// and long-running flows share their NICs.
func (w *packetWork) expected() float64 {
	m := w.model
	stop := cmp.Or(m.Scenario.Stop, units.Never)
	sent := make([]hostLoad, m.Graph.Hosts)
	received := make([]hostLoad, m.Graph.Hosts)
	add := func(id traffic.FlowID, bytes float64) {
		flow := &m.Traffic.Flows[id]
		for _, l := range []*hostLoad{&sent[flow.Src], &received[flow.Dst]} {
			l.bytes += bytes
			l.hops += float64(bytes * float64(w.hopsPerByte[id]))
		}
	}
	var lastEnd units.Time
	for id, flow := range m.Traffic.Flows {
		if flow.Duration > 0 {
			lastEnd = max(lastEnd, flow.Start+flow.Duration)
			add(traffic.FlowID(id), bytesIn(m.Graph.NICRate(flow.Src), flow.Duration))
		}
	}
	lasting := within(m, min(stop, lastEnd), sent, received)
	clear(sent)
	clear(received)
	for id, bytes := range plannedBytes(m) {
		if m.Traffic.Flows[id].Start < stop {
			add(id, bytes)
		}
	}
	return lasting + within(m, stop, sent, received) + w.ofChunks
}

func jobQueuePairs(m *model.Model) (count int) {
	for _, j := range m.Traffic.Jobs {
		for i := range j.Connections {
			count += int(j.Connections[i].QueuePairs)
		}
	}
	return count
}

// hostLoad is what a host has to send, or to receive.
type hostLoad struct{ bytes, hops float64 }

// within is the hops of as much as the NICs can both send and receive by some time.
func within(m *model.Model, end units.Time, sent, received []hostLoad) float64 {
	span := max(0, end-m.Traffic.Begin())
	carried := func(loads []hostLoad) (hops float64) {
		for host, l := range loads {
			most := bytesIn(m.Graph.NICRate(graph.NodeID(host)), span)
			hops += float64(l.hops * min(1, most/max(1, l.bytes)))
		}
		return hops
	}
	return min(carried(sent), carried(received))
}

// bytesIn cannot overflow, as Rate.BytesIn can for a span without end.
func bytesIn(rate units.Rate, span units.Time) float64 {
	return float64(rate) / 8 * float64(span) / float64(units.Second)
}

// suitsFastEngine reports whether it models all of a scenario, and would be several times as quick.
func suitsFastEngine(m *model.Model, hops float64) bool {
	const leastHopsPerFlow = 500
	return hops >= leastHopsPerFlow*float64(len(m.Traffic.Flows)) && len(fast.Doubts(m)) == 0
}
