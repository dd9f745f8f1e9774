package transport

import "github.com/sluice/sluice/units"

// Responder is the receiving half of a queue pair. It accepts packets only in order. The zero
// value expects sequence number zero.
type Responder struct {
	// No further NAK for the present gap before this. Under UC, Never skips the rest of a message.
	quietUntil   units.Time
	placed       uint32 // bytes of the present message, which has at most 2 GiB
	expected     PSN
	messageStart PSN // follows the last complete message
	msn          uint32
}

// NewResponder returns a responder that expects first.
func NewResponder(first PSN) Responder { return Responder{expected: first, messageStart: first} }

// Action is what the caller must do about a packet.
type Action struct {
	Place   bool // copy the payload to Offset in the message
	Respond bool // send the reply
	// Fetch says to answer a READ through Answers, or an atomic with its result. An atomic that does
	// not complete is a duplicate, which gets the saved result.
	Fetch     bool
	Completed int // messages
	Offset    units.Bytes
}

// Expected is the sequence number that it waits for.
func (r *Responder) Expected() PSN { return r.expected }

func (r *Responder) ack() Reply { return Reply{Syndrome: Ack, PSN: r.expected.Add(-1), MSN: r.msn} }

// NeedsReceive reports whether a packet can be taken only if a receive is posted. If none is, it
// goes to Refuse in place of Receive.
func (r *Responder) NeedsReceive(h Header) bool {
	return h.Opcode.needsReceive() && (h.PSN == r.expected || h.Opcode.Service() != RC)
}

// Refuse answers with an RNR NAK, or without a reliable connection drops the message.
func (r *Responder) Refuse(config *Config, h Header) (Action, Reply) {
	r.quietUntil = units.Never
	return Action{Respond: h.Opcode.Service() == RC}, Reply{Syndrome: config.NotReady, PSN: r.expected, MSN: r.msn}
}

// Receive takes a request packet.
func (r *Responder) Receive(config *Config, now units.Time, h Header) (Action, Reply) {
	fetches := h.Opcode == ReadRequest || h.Opcode.IsAtomic()
	switch ahead := h.PSN.Sub(r.expected); {
	case h.Opcode.Service() != RC:
		if !h.Opcode.StartsMessage() && (ahead != 0 || r.quietUntil != 0) {
			r.quietUntil = units.Never
			return Action{}, Reply{}
		}
	case ahead > 0:
		return r.reportGap(config, now)
	case ahead == 0, config.Recovery == GoBack0 && h.PSN == r.messageStart:
	case fetches:
		return Action{Fetch: true}, Reply{Syndrome: Ack, PSN: h.PSN, MSN: r.msn}
	default:
		return Action{Respond: !config.IgnoreDuplicates}, r.ack()
	}
	if h.Opcode.StartsMessage() {
		r.placed = 0
	}
	action := Action{Place: !fetches, Fetch: fetches, Offset: units.Bytes(r.placed), Respond: h.AckRequest && !fetches}
	r.placed += uint32(h.Payload)
	r.expected = h.PSN.Add(1)
	r.quietUntil = 0
	if h.Opcode == ReadRequest {
		r.expected = h.PSN.Add(config.packets(h.Payload))
	}
	if h.Opcode.EndsMessage() {
		action.Completed = 1
		r.messageStart = r.expected
		r.msn = (r.msn + 1) & psnMask
	}
	return action, Reply{Syndrome: Ack, PSN: h.PSN, MSN: r.msn}
}

func (r *Responder) reportGap(config *Config, now units.Time) (Action, Reply) {
	if now < r.quietUntil {
		return Action{}, Reply{}
	}
	r.quietUntil = units.Never
	if config.NakRepeat > 0 {
		r.quietUntil = now + config.NakRepeat
	}
	if config.Recovery == GoBack0 {
		r.expected = r.messageStart
	}
	return Action{Respond: true}, Reply{Syndrome: NakSequence, PSN: r.expected, MSN: r.msn}
}
