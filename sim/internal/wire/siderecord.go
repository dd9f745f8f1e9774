package wire

import (
	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/prefetch"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/protocol/uet"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/units"
)

// maxHops is how many switches can stamp a packet; any further ones overwrite the last stamp.
const maxHops = 8

// SideRecord is the headers that few packets have. It goes out with the data and comes back with the ACK.
// A new header is a new field here.
type SideRecord struct {
	recordHeaders
	hops []cc.Hop // room for in-band telemetry, if the run has any; only the first count are valid
	_    [8]byte  // so that switches touch one cache line, and UET's ends the next

	// Every packet of UET that needs one of these writes it whole, so they are not cleared.
	UET          uet.Reply
	CreditTarget units.Bytes
}

// recordHeaders is the part of a record that is cleared for each packet.
type recordHeaders struct {
	sentAt     packet.Timestamp
	count      uint32
	Overlay    Overlay
	ReadLength uint32        // what a read request asks for
	Held       transport.PSN // in a NAK under IRN, the packet that came out of order
	inUse      bool
}

// Overlay is CONGA's header, which a packet has between two rack switches.
type Overlay struct {
	Source       graph.NodeID
	Path, Report PathLoad // its own, and one of those the other way
}

// PathLoad is the highest load on the way from an uplink.
type PathLoad struct {
	Uplink uint16
	Load   uint8
	Valid  bool
}

// Stamp adds a hop.
func (r *SideRecord) Stamp(hop cc.Hop) {
	r.count = min(r.count+1, maxHops)
	r.hops[r.count-1] = hop
}

// WarmHeaders fetches into the cache what switches read.
func (r *SideRecord) WarmHeaders() { prefetch.First(r) }

// WarmNextHop fetches the place of the next stamp.
func (r *SideRecord) WarmNextHop() {
	if int(r.count) < len(r.hops) {
		prefetch.Value(&r.hops[r.count])
	}
}

// Hops is the stamps so far.
func (r *SideRecord) Hops() []cc.Hop {
	if r.count == 0 {
		return nil
	}
	return r.hops[:r.count]
}

// SetSentAt stamps a new packet. Under in-band telemetry or CONGA that gives it a record, for switches to write in.
func (w *Wire) SetSentAt(pkt *packet.Packet, at packet.Timestamp) {
	pkt.SetTimestamp(at)
	if w.recordsAll {
		w.Extend(pkt)
	}
}

// SentAt is the timestamp of a packet, or of the one that it answers.
func (w *Wire) SentAt(pkt *packet.Packet) packet.Timestamp {
	if pkt.HasRecord() {
		return w.records.store.at(pkt.Record()).sentAt
	}
	return pkt.Timestamp()
}

// SideRecord is the side record of a packet, or nil if it has none.
func (w *Wire) SideRecord(pkt *packet.Packet) *SideRecord {
	if !pkt.HasRecord() {
		return nil
	}
	return w.records.store.at(pkt.Record())
}

// Extend returns the side record of a packet, which gets an empty one if it has none.
func (w *Wire) Extend(pkt *packet.Packet) *SideRecord {
	if pkt.HasRecord() {
		return w.SideRecord(pkt)
	}
	id := w.records.take()
	side := w.records.store.at(id)
	side.recordHeaders = recordHeaders{sentAt: pkt.Timestamp(), inUse: true}
	pkt.Attach(id)
	return side
}

// Forget frees the record of a packet that has ended, if it has one.
func (w *Wire) Forget(pkt *packet.Packet) {
	if pkt.HasRecord() {
		w.records.give(pkt.Record())
	}
}
