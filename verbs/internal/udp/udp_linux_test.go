package udp

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const testPort = 4791

func listen(t *testing.T, port uint16) *Conn {
	addr := netip.AddrFrom4([4]byte{127, byte(1 + rand.N(254)), byte(rand.N(256)), byte(1 + rand.N(254))})
	c, err := Listen(netip.AddrPortFrom(addr, port))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// receive returns so many packets, and where the last came from.
func receive(t *testing.T, c *Conn, count int) (packets [][]byte, from netip.AddrPort) {
	defer time.AfterFunc(time.Minute, c.Interrupt).Stop()
	c.Await(func(uintptr) bool {
		for datagrams := c.Receive(); len(datagrams) > 0; datagrams = c.Receive() {
			for _, d := range datagrams {
				packets, from = slices.AppendSeq(packets, slices.Chunk(bytes.Clone(d.Bytes), d.Segment)), d.From
			}
		}
		return len(packets) >= count
	})
	if len(packets) != count {
		t.Fatalf("%d packets arrived, want %d", len(packets), count)
	}
	return packets, from
}

func TestPacketsKeepTheirBoundsAndKnowTheirID(t *testing.T) {
	sizes := []int{100, 100, 60, 60, 60, 200, 200}
	for offload, wantIDs := range map[bool][]uint16{true: {0, 1, 2, 0, 1, 0, 1}, false: make([]uint16, len(sizes))} {
		a, b := listen(t, testPort), listen(t, testPort)
		a.offload = offload
		var sent [][]byte
		var ids []uint16
		for i, size := range sizes {
			slot := a.Add(&Flow{To: b.local.Addr(), SourcePort: 50000}, size)
			sent, ids = append(sent, bytes.Repeat([]byte{byte(i)}, size)), append(ids, slot.ID)
			copy(slot.Bytes, sent[i])
		}
		a.Flush()
		if packets, _ := receive(t, b, len(sizes)); !slices.EqualFunc(packets, sent, bytes.Equal) || !slices.Equal(ids, wantIDs) {
			t.Errorf("with offload %v, the IDs are %v and the packets %v", offload, ids, packets)
		}
	}
}

func TestATakenSourcePortGivesWayToOneNearbyAtTheSameAddress(t *testing.T) {
	a, b := listen(t, testPort), listen(t, testPort)
	taken, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(a.local.Addr(), 50000)))
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	slot := a.Add(&Flow{To: b.local.Addr(), SourcePort: 50000}, 8)
	a.Flush()
	if _, from := receive(t, b, 1); slot.SourcePort != 50001 || from != netip.AddrPortFrom(a.local.Addr(), 50001) {
		t.Errorf("a packet that was to leave from port %d came from %v", slot.SourcePort, from)
	}
	for _, fd := range []int{a.fd, a.byWish[50000].fd} {
		if bound, err := unix.Getsockname(fd); err != nil || bound.(*unix.SockaddrInet4).Addr != a.local.Addr().As4() {
			t.Errorf("a socket is bound to %v: %v", bound, err)
		}
	}
}

func TestPacketsThatTheHostRefusesAreCounted(t *testing.T) {
	c := listen(t, 0) // nothing can be sent to that port
	for range 3 {
		c.Add(&Flow{To: c.local.Addr()}, 8)
	}
	if !c.Flush() || c.Refused != (Refusals{3, unix.EINVAL}) {
		t.Errorf("got %+v", c.Refused)
	}
}
