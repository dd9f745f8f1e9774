package verbs

import (
	"context"
	"net/netip"
)

// A kind of device implements these interfaces: the software device in soft*.go, a NIC in nic*.go.
//
// The exported types have checked the arguments and filled in the defaults. They call close once, and
// only after closing all that depends on the thing, but other calls may be running then or come later:
// those give ErrClosed. Calls that make or close something never overlap, but for those with a context.
// Addresses that a provider is given are unmapped, except for a Destination's.

type deviceProvider interface {
	addr() netip.Addr
	mtu() int
	counters() Counters
	newDomain() (domainProvider, error)
	newCompletionQueue(options CompletionQueueOptions) (completionProvider, error)
	listen(port uint16) (listenerProvider, error)
	close() error
}

type domainProvider interface {
	// register must keep the memory alive and in place until release.
	register(memory []byte, access Access) (keys regionKeys, release func() error, err error)
	// newQueuePair returns one in Init, or under UD in Ready, that grants peers whatever regions do.
	newQueuePair(sends, receives completionProvider, options QueuePairOptions) (queuePairProvider, error)
	close() error
}

type regionKeys struct {
	addr          uint64 // by which requests name the first byte
	local, remote uint32
}

type completionProvider interface {
	poll(into []Completion) (int, error)
	wait(ctx context.Context, into []Completion) (int, error)
	close() error
}

type queuePairProvider interface {
	numbers() (qpn, firstPSN uint32)
	state() State
	// connect and dial give ErrState unless it is in Init. The peer's MTU is the connection's.
	connect(peer Endpoint, s settings) error
	dial(ctx context.Context, to netip.AddrPort, s settings, privateData []byte) (connProvider, error)
	// postSend gives ErrState in Init. Both give ErrQueueFull, and take requests to flush after a failure.
	postSend(requests []SendRequest) (int, error)
	prepare(to Destination) error // under UD
	postReceive(requests []ReceiveRequest) (int, error)
	fail() error
	reset() error
	close() error
}

type listenerProvider interface {
	port() uint16
	next(ctx context.Context) (requestProvider, error)
	close() error
}

type requestProvider interface {
	remoteAddr() netip.AddrPort
	privateData() []byte
	accept(ctx context.Context, qp queuePairProvider, s settings, privateData []byte) (connProvider, error)
	reject(privateData []byte) error
}

type connProvider interface {
	remoteAddr() netip.AddrPort
	privateData() []byte
	done() <-chan struct{}
	close() error
}
