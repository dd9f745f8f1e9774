// Package udp sends and receives UDP in batches, with segmentation offload, and without allocating.
//
// It sends in the one way in which a program without privilege knows each packet's IPv4 ID, which the
// ICRC covers: from an unconnected socket that forbids fragments, Linux numbers the segments of each
// datagram from zero.
package udp

import (
	"net/netip"
	"time"
)

const (
	// MaxPacket is the most that Add takes.
	MaxPacket = 4352
	// ReceiveBatch is the most datagrams that Receive returns.
	ReceiveBatch = 4
)

// Datagram is one or more packets that arrived together. All but the last have Segment bytes.
type Datagram struct {
	Bytes        []byte
	Segment      int
	From         netip.AddrPort
	TrafficClass uint8
	Time         time.Time // after Stamp
}

// Flow is what packets must share to leave as one datagram.
type Flow struct {
	To           netip.Addr // at the same port as ours
	SourcePort   uint16     // a wish; if it is taken, one nearby serves
	TrafficClass uint8
}

// A Sealer finishes the packets of a datagram as it is about to leave. All but the last have segment
// bytes, and their IPv4 IDs will count from zero.
type Sealer func(packets []byte, segment int, from, to netip.AddrPort)

// Refusals are the packets that the host would not send.
type Refusals struct {
	Packets uint64
	Last    error
}
