package nic

import (
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// requester is the sender that begins an RDMA flow.
type requester struct {
	queuePair // first, for warmSender
	transport.Requester
	config *transport.Config

	verb             transport.Verb
	ofJob, staysOpen bool  // an application posts its messages, and has more to come
	setbacks         int32 // of the present message

	messageSize, unposted units.Bytes
}

// newRequester uses one of the host's spare ones if it can, since short flows come by the million.
func (h *Hosts) newRequester(id traffic.FlowID, now units.Time) *requester {
	node := h.model.Traffic.Requester(id)
	host := &h.hosts[node]
	var r *requester
	if last := len(host.spare) - 1; last >= 0 {
		r = host.spare[last]
		host.spare = host.spare[:last]
	} else {
		r = new(requester)
	}
	*r = requester{
		Requester:   r.Requester, // for its storage
		config:      h.configOf(id),
		verb:        h.model.Traffic.Style(id).Verb,
		messageSize: h.model.MessageSize(id),
		unposted:    h.bytesToSend(id),
	}
	h.open(&r.queuePair, r, traits{windowed: !r.verb.Fetches()}, id, node, now)
	r.Reset(r.config, h.FirstPSN(id), h.model.RetransmitTimeout(id))
	r.postNext()
	return r
}

// postNext gives the transport the flow's next message, if it has one.
func (r *requester) postNext() {
	if size := min(r.messageSize, r.unposted); size > 0 {
		r.unposted -= size
		r.Post(r.verb, size)
	}
}

func (r *requester) post(h *Hosts, size units.Bytes, isLast bool, now units.Time) {
	if r.Drained() && now > r.accounted { // it was waiting for the application, not for a window
		r.pausedClock = h.wire.PausedFor(r.port, r.lane, now)
		r.accounted = now
	}
	r.Post(r.verb, size)
	r.ofJob = true
	r.staysOpen = !isLast
}

// canSend lets a packet pass a closed window if no ACK is on its way to open it.
func (r *requester) canSend() bool {
	if !r.CanSend() {
		return false
	}
	windowIsOpen := r.limits.Window == 0 || r.InFlight() < r.limits.Window
	return windowIsOpen || !r.AwaitsAck() || r.Repairing()
}

func (r *requester) resending() bool { return r.Resending() }

func (r *requester) next(h *Hosts, now units.Time, pkt *packet.Packet) (resent bool) {
	h.ports[r.port].lastSender = r
	resent = r.Resending()
	wasTimed := r.Deadline() != units.Never
	ackedBefore := r.AckedBytes()
	if now >= r.sendUntil && !resent {
		r.unposted = 0
		r.EndWithNext()
	}
	closesWindow := r.limits.Window > 0 && r.InFlight()+r.config.MTU >= r.limits.Window
	header := r.Next(now, closesWindow)
	if header.Opcode == transport.ReadRequest {
		h.wire.Extend(pkt).ReadLength = uint32(header.Payload)
		header.Payload = 0
	}
	r.adapter.writeHeader(header, pkt)
	if r.Drained() {
		r.postNext()
	}
	isNewlyTimed := !wasTimed && r.Deadline() != units.Never
	if r.flags.Kind() != packet.Plain || isNewlyTimed { // a plain flow's deadline only moves to later times
		h.Acked += r.AckedBytes() - ackedBefore // which moves here only without a reliable connection
		h.watchDeadline(&r.queuePair)
	}
	return resent
}

// onBlocked ends a flow that has no reply to wait for.
func (r *requester) onBlocked(h *Hosts, now units.Time) {
	switch {
	case r.flags.Kind() == packet.Flooded:
		h.end(&r.queuePair, now, record.Done)
	case r.config.Service != transport.RC:
		h.end(&r.queuePair, now, record.Sent)
	}
}

func (r *requester) receive(h *Hosts, now units.Time, pkt *packet.Packet) {
	if !pkt.Sequence.Opcode().IsResponse() {
		r.onReply(h, now, pkt)
		return
	}
	before := r.Delivered()
	progress := r.ReceiveResponse(now, pkt.Sequence.PSN())
	r.onProgress(h, now, pkt, progress, before)
	if pkt.Flags&packet.Data != 0 && progress.Completed > 0 { // a read, and not the result of an atomic
		h.onMessages(pkt.Flow, progress.Completed, now)
	}
}

// onReply takes a CNP, an ACK or a NAK.
func (r *requester) onReply(h *Hosts, now units.Time, pkt *packet.Packet) {
	if pkt.Sequence.Opcode() == packet.CNP {
		h.onCNP(&r.queuePair, now)
		return
	}
	before := r.Delivered()
	progress := r.Receive(now, h.readReply(r.config, pkt))
	r.onProgress(h, now, pkt, progress, before)
}

// onProgress acts on what the transport made of a reply or a response.
func (r *requester) onProgress(
	h *Hosts, now units.Time, pkt *packet.Packet, progress transport.Progress, deliveredBefore units.Bytes,
) {
	qp := &r.queuePair
	h.Acked += r.Delivered() - deliveredBefore
	if progress.Lost {
		h.outcomes[r.flow].SawGap = true
	}
	switch {
	case r.Idle() && !r.staysOpen:
		h.end(qp, now, record.Done)
		if r.ofJob {
			h.application.Acknowledged(r.flow, progress.Completed, now)
		}
		return
	case r.Failed() && pkt.Sequence.Opcode() == packet.NotReady:
		h.end(qp, now, record.Refused)
		return
	case r.Failed():
		h.end(qp, now, record.Failed)
		return
	case progress.Completed > 0:
		r.setbacks = 0
		if r.ofJob {
			h.application.Acknowledged(r.flow, progress.Completed, now)
		}
	}
	ack := &h.ack
	if side := h.wire.SideRecord(pkt); side != nil {
		ack.Hops = side.Hops()
	}
	ack.Acked = r.AckedBytes()
	ack.Newly = progress.Acked
	ack.Next = r.NextByte()
	ack.RTT = h.roundTrip(now, pkt)
	ack.Marked = pkt.Flags&packet.Marked != 0
	if ack.Marked && h.model.ControlOf(r.flow).EchoIsCNP {
		r.controller.Notified(now)
	}
	limits := r.controller.Acked(now, ack)
	if progress.Lost {
		limits = r.controller.Lost(now)
		r.setbacks++
	}
	if progress.Lost || r.flags.Kind() != packet.Plain {
		h.watchDeadline(qp)
	}
	h.setLimits(qp, limits, now)
	h.offer(qp, now)
}

func (r *requester) deadline() units.Time { return r.Deadline() }

func (r *requester) expire(h *Hosts, now units.Time) (timedOut bool) {
	hadProgress := r.AckedBytes() > r.Delivered()
	if !r.Expire(now) {
		return false
	}
	h.wire.CountTimeout(r.port, r.lane)
	if hadProgress && !r.Failed() {
		r.setbacks++
	}
	return true
}

func (r *requester) abort(h *Hosts, now units.Time) { h.end(&r.queuePair, now, record.Died) }

func (r *requester) close(h *Hosts, outcome *record.Outcome) {
	if r.config.Service != transport.RC {
		outcome.End = max(outcome.End, r.accounted) // its last packet has only begun
	}
	if r.Failed() {
		h.wire.CountRetriesExceeded(r.port, r.lane)
	}
	r.host.spare = append(r.host.spare, r)
}

func (r *requester) status() senderStatus {
	return senderStatus{
		delivered: r.Delivered(),
		failed:    r.Failed(),
		restarts:  int32(r.Restarts()),
		setbacks:  r.setbacks,
	}
}
