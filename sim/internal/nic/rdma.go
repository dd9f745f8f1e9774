package nic

import (
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// rdmaProtocol is the RC, UC and UD transports, with any verb and any recovery.
type rdmaProtocol struct{}

func (rdmaProtocol) kind(h *Hosts, id traffic.FlowID) packet.Kind {
	m := h.model
	style := m.Traffic.Style(id)
	onlyPushes := style.Service == transport.RC && !style.Verb.Fetches()
	inOrder := m.Recovery(id) == transport.GoBackN && m.ReorderWindow(id) == 0
	mayRefuse := style.Verb != transport.Write && m.Profile(m.Traffic.Flows[id].Dst).NIC.Receive.Posted > 0
	if onlyPushes && inOrder && !mayRefuse {
		return packet.Plain
	}
	return packet.RoCE
}

func (rdmaProtocol) newSender(h *Hosts, id traffic.FlowID, now units.Time) *queuePair {
	return &h.newRequester(id, now).queuePair
}

func (rdmaProtocol) newReceiver(h *Hosts, id traffic.FlowID) receiver {
	first := transport.NewResponder(h.FirstPSN(id))
	if h.model.Traffic.Style(id).Verb == transport.Read {
		return &readResponder{Responder: first, config: h.configOf(id)}
	}
	return &responder{Responder: first, config: h.configOf(id), gapLookAt: units.Never}
}

// FirstPSN is spread over the whole space, as on a real connection.
func (h *Hosts) FirstPSN(id traffic.FlowID) transport.PSN {
	const spareBits = 64 - 24 // of a random word, beyond those of a PSN
	return transport.PSN(random.New(*h.model.Scenario.Seed, random.Sequence, uint32(id)) >> spareBits)
}

// configOf shares one copy among the flows with equal settings.
func (h *Hosts) configOf(id traffic.FlowID) *transport.Config {
	config := h.model.Transport(id)
	if h.lastConfig != nil && *h.lastConfig == config { // which is quicker than to hash it
		return h.lastConfig
	}
	if h.configs[config] == nil {
		h.configs[config] = new(config)
	}
	h.lastConfig = h.configs[config]
	return h.lastConfig
}

// writeHeader gives a request or a read response its header and its size.
func (a *adapter) writeHeader(header transport.Header, pkt *packet.Packet) {
	sequence := packet.NewSequence(header.Opcode, header.PSN)
	if header.AckRequest {
		sequence = sequence.WithAckRequest()
	}
	pkt.Sequence = sequence
	pkt.Size = uint16(a.Framing.Data(header.Payload, header.Opcode))
}

// headerOf leaves out the payload's length. That matters only for placing it, which the simulator
// does not.
func headerOf(pkt *packet.Packet) transport.Header {
	return transport.Header{
		Opcode:     pkt.Sequence.Opcode(),
		PSN:        pkt.Sequence.PSN(),
		AckRequest: pkt.Sequence.AckRequest(),
	}
}

// writeReply gives an ACK or a NAK its header and its size.
func (h *Hosts) writeReply(adapter *adapter, reply transport.Reply, pkt *packet.Packet) {
	opcode := transport.Acknowledge
	switch {
	case reply.Syndrome == transport.Ack:
	case reply.Syndrome.IsNotReady():
		opcode = packet.NotReady
		h.NotReady++
	default:
		opcode = packet.Nak
		h.Naks++
		if h.model.Recovery(pkt.Flow) == transport.IRN {
			h.wire.Extend(pkt).Held = reply.Held
		}
	}
	pkt.Sequence = packet.NewSequence(opcode, reply.PSN)
	pkt.Size = uint16(adapter.Framing.Ack)
}

// readReply undoes writeReply.
func (h *Hosts) readReply(config *transport.Config, pkt *packet.Packet) transport.Reply {
	reply := transport.Reply{Syndrome: transport.NakSequence, PSN: pkt.Sequence.PSN()}
	switch opcode := pkt.Sequence.Opcode(); {
	case opcode == transport.Acknowledge:
		reply.Syndrome = transport.Ack
	case opcode == packet.NotReady:
		reply.Syndrome = config.NotReady
	case config.Recovery == transport.IRN:
		reply.Held = h.wire.SideRecord(pkt).Held
	}
	return reply
}
