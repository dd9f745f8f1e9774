// Package hashing applies a fabric's ECMP hash to simulated packets, which carry less than their 5-tuple.
package hashing

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/packet"
)

// Hasher does not change during a run.
type Hasher struct {
	model    *model.Model
	function ecmp.Function
	words    [][2]ecmp.Words // of each flow's replies and its data, under Murmur3
	moves    bool            // a packet may have another source port than its flow began with
}

// New prepares the hash of a model.
func New(m *model.Model) Hasher {
	h := Hasher{model: m, function: m.Hasher.Function(), moves: m.MovesFlows() || m.HasUET()}
	if h.function == ecmp.Murmur3 {
		h.words = make([][2]ecmp.Words, len(m.Traffic.Flows)+len(m.Traffic.Probes))
		for id := range h.words {
			data := m.Hasher.Words(m.Tuple(traffic.FlowID(id)))
			h.words[id] = [2]ecmp.Words{data.Reversed(), data}
		}
	}
	return h
}

// Addresses gives what a flow's data and its replies carry.
func Addresses(flow *traffic.Flow) (data, reply ecmp.Address) {
	tuple := flow.Tuple()
	return tuple.Address(), tuple.Reversed().Address()
}

// Salt is what makes a device's choices differ from the others'.
func (h *Hasher) Salt(node graph.NodeID) ecmp.Salt { return h.model.Hasher.Salt(node) }

// IsByAddress reports whether ecmp.PickByAddress can stand for Pick, which costs a call.
func (h *Hasher) IsByAddress() bool { return h.function == ecmp.OfAddress }

// Pick returns a number below choices.
func (h *Hasher) Pick(salt ecmp.Salt, pkt *packet.Packet, choices uint32) uint32 {
	if h.IsByAddress() || choices == 1 {
		return ecmp.PickByAddress(salt, pkt.Address, choices)
	}
	if h.function == ecmp.Murmur3 && !h.moves {
		direction := pkt.Flags & packet.Data / packet.Data // with no branch, which would be a toss-up
		return ecmp.PickByWords(salt, h.words[pkt.Flow][direction], choices)
	}
	tuple := h.model.Tuple(pkt.Flow)
	if pkt.Flags&packet.Data == 0 {
		tuple = tuple.Reversed()
	}
	if h.moves {
		tuple = tuple.MovedTo(pkt.Address)
	}
	return h.model.Hasher.Pick(salt, tuple, choices)
}
