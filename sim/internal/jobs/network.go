package jobs

import (
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

// Network is all that jobs need of an engine. The engine answers through the Runner's methods Arrived,
// Acknowledged, OnTimer and OnNotice, each on the thread that runs the server concerned.
type Network interface {
	// Post queues a message on a flow. The first starts the flow, and the ACK of the last ends it.
	Post(flow traffic.FlowID, size units.Bytes, isLast bool, now units.Time)
	// SetTimer has OnTimer called once for a server.
	SetTimer(server int, at units.Time)
	// SendNotice has OnNotice called for another server. A notice uses no bandwidth and is never lost.
	SendNotice(server int, at units.Time, notice Notice)
}

// Notice tells the sender of a connection how many chunks, from the start of the job, its receiver is ready for.
type Notice struct {
	Connection uint32
	Chunks     int64
}

// Courier is a Network that gives the notices of one instant in the order of their connections, and likewise these
// chunks. They then need not go by way of a server's agenda, which costs several times as much. It answers through
// OnNoticeInOrder, OnReached and OnCrossed.
type Courier interface {
	SendReached(server int, at units.Time, connection uint32, size units.Bytes)
	SendCrossed(server int, at units.Time, connection uint32, size units.Bytes)
}

// FlowWarmer is a Network that can fetch into the cache what a Post will need.
type FlowWarmer interface{ WarmFlow(traffic.FlowID) }
