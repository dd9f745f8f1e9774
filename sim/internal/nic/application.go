package nic

import (
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// Listener hears of the ends of flows, and may start others when it does.
type Listener interface {
	// FlowSent is called in the sender's unit when it is done with a flow that has not failed.
	FlowSent(flow traffic.FlowID, now units.Time)
	// FlowReceived is called in the receiver's unit when it has the last byte. Jobs' flows have no such call.
	FlowReceived(flow traffic.FlowID, now units.Time)
}

// Notify sets the listener of this thread's view. Every view needs one.
func (h *Hosts) Notify(listener Listener) { h.listener = listener }

// Start begins a flow that was not given to Begin, at once if its time has come. Call it in its requester's unit.
func (h *Hosts) Start(id traffic.FlowID, at, now units.Time) {
	if at <= now {
		h.start(id, now)
		return
	}
	node := h.model.Traffic.Requester(id)
	h.hosts[node].delayed = insertDue(h.hosts[node].delayed, dueFlow{at: at, flow: id})
	h.armTimer(node)
}

// Application posts the messages of jobs' flows, and hears what becomes of them. It may post when it hears.
type Application interface {
	// Arrived is called in the receiver's unit, and Acknowledged in the sender's.
	Arrived(flow traffic.FlowID, messages int, now units.Time)
	Acknowledged(flow traffic.FlowID, messages int, now units.Time)
	// These fetch into the cache what those two will need: first what the flow leads to, and then what that does.
	WarmReceiver(flow traffic.FlowID)
	WarmInbound(flow traffic.FlowID)
	WarmSender(flow traffic.FlowID)
	WarmOutbound(flow traffic.FlowID)
}

// Serve sets the application of this thread's view.
func (h *Hosts) Serve(application Application) { h.application = application }

// Post queues a message on a job's flow. The first starts the flow, and the ACK of the last ends it.
func (h *Hosts) Post(id traffic.FlowID, size units.Bytes, isLast bool, now units.Time) {
	if h.senders[id] == nil && h.outcomes[id].State == record.Waiting {
		h.start(id, now)
	}
	qp := h.senders[id]
	if qp == nil { // it has failed
		return
	}
	qp.sender.(messageSender).post(h, size, isLast, now)
	h.offer(qp, now)
}
