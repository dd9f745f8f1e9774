package transport

import "github.com/sluice/sluice/units"

// Tolerate is Responder.Receive on a NIC that expects its packets to take different paths. It places
// one that is early and acknowledges what it has in order, so the requester sees no loss. Only a packet
// beyond Config.ReorderWindow is reported, in the way of the connection's recovery.
func (o *Reorderer) Tolerate(r *Responder, config *Config, now units.Time, h Header) (Action, Reply) {
	ahead := h.PSN.Sub(r.expected)
	if ahead > config.ReorderWindow && config.Recovery != IRN {
		return r.reportGap(config, now)
	}
	action, reply := o.Receive(r, h)
	switch {
	case ahead == 0:
		filledGap := r.expected.Sub(h.PSN) > 1
		r.quietUntil, action.Respond = 0, h.AckRequest || filledGap
	case ahead > 0 && ahead <= config.ReorderWindow:
		reply, action.Respond = r.ack(), h.AckRequest
	}
	return action, reply
}
