// Package verbs is RDMA over Converged Ethernet (RoCEv2) for Go programs, on an RDMA NIC or on a
// software device that needs only UDP sockets.
//
// [Open] a [Device]. In a [ProtectionDomain] of it, register memory and make queue pairs. Connect
// those by exchanging each one's [Endpoint], or through [Dial] and [Listen]. Then post work requests,
// and take their results from a [CompletionQueue].
//
// All methods may be called from several goroutines at once. Closing a thing closes all that depends
// on it, and closing it again does nothing. RoCE has no authentication and no encryption.
package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/units"
)

// Errors to look for with errors.Is.
var (
	ErrClosed    = errors.New("verbs: closed")
	ErrQueueFull = errors.New("verbs: the queue is full")
	ErrState     = errors.New("verbs: the queue pair is in the wrong state")
	ErrOverrun   = errors.New("verbs: the completion queue overran")
)

// Options are the settings of a device.
type Options struct {
	// NIC names an RDMA NIC, such as mlx5_0, which needs the build tag ibverbs. The default is the
	// software device.
	NIC string
	// MTU caps the payload of a packet at 256, 512, 1024, 2048 or 4096 bytes. The default is the most
	// that the interface carries.
	MTU int

	// UDPPort is where the software device and its peers receive. It and the rest mean nothing to a NIC.
	// The default is RoCEv2's, 4791.
	UDPPort uint16
	// Congestion is the congestion control of connected queue pairs. The default is dcqcn-nic.
	Congestion cc.Config
	// LineRate is the rate from which congestion control starts. The default is 25 Gbps.
	LineRate units.Rate
}

// Device is one address of a NIC, or of the software device.
type Device struct {
	provider deviceProvider
	life     lifetime
}

// Open opens a device at one of this host's addresses. The software device binds that address alone.
// On a NIC it selects the port and the RoCEv2 GID, and the zero Addr stands for the first.
func Open(addr netip.Addr, options Options) (*Device, error) {
	if options.MTU != 0 && !isMTU(options.MTU) {
		return nil, badMTU(options.MTU)
	}
	options.MTU = cmp.Or(options.MTU, maxMTU)
	open := openSoftware
	if options.NIC != "" {
		open = openNIC
	}
	provider, err := open(addr.Unmap(), options)
	if err != nil {
		return nil, err
	}
	d := &Device{provider: provider}
	d.life.start(provider.close)
	return d, nil
}

const minMTU, maxMTU = 256, 4096

func isMTU(n int) bool { return n >= minMTU && n <= maxMTU && n&(n-1) == 0 }

func badMTU(n int) error {
	return fmt.Errorf("verbs: the MTU is %d, and must be 256, 512, 1024, 2048 or 4096", n)
}

// Addr is the device's address, which is also its GID.
func (d *Device) Addr() netip.Addr { return d.provider.addr() }

// MTU is the largest payload of one packet, and so of a datagram.
func (d *Device) MTU() int { return d.provider.mtu() }

// Counters returns the counts so far.
func (d *Device) Counters() Counters { return d.provider.counters() }

// Close closes the device and all that was made from it.
func (d *Device) Close() error { return d.life.end() }

// Counters count from the time that a device was opened. A NIC leaves at zero those that it does not
// report, and counts other programs' traffic too.
type Counters struct {
	PacketsSent, PacketsReceived uint64
	BytesSent, BytesReceived     uint64 // from the base transport header to the ICRC

	Retransmitted                uint64 // request packets
	Timeouts                     uint64
	Duplicates, OutOfSequence    uint64 // request packets received
	NAKsSent, NAKsReceived       uint64 // all but RNR NAKs
	RNRNAKsSent, RNRNAKsReceived uint64
	Marked                       uint64 // packets received with ECN's congestion mark
	CNPsSent, CNPsReceived       uint64

	// Packets dropped.
	Malformed  uint64 // headers or lengths that make no sense
	BadICRC    uint64
	Unexpected uint64 // for no queue pair that is ready, not from its peer, or with the wrong Q_Key or P_Key
	NoReceive  uint64 // under UC and UD, with no receive posted
	SendErrors uint64 // refused by this host, for instance for want of a route

	AccessErrors uint64 // requests for memory that their key does not grant
}
