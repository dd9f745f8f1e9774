package counters

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/device/hoststat"
)

// These are from linux/ethtool_netlink.h.
const (
	fecHeader     = 1
	fecStatistics = 5
)

var fecAttributes = map[uint16]string{
	2: hoststat.CorrectedBlocks,
	3: hoststat.UncorrectableBlocks,
	4: hoststat.CorrectedBits,
}

// ethtoolFamily is the number of ethtool's generic netlink, which kernels before 5.6 lack.
var ethtoolFamily = sync.OnceValues(func() (*netlink.GenlFamily, error) {
	return netlink.GenlFamilyGet(unix.ETHTOOL_GENL_NAME)
})

// fec asks what ethtool -I --show-fec does.
func (kernel) fec(name string, into hoststat.Counts) error {
	family, err := ethtoolFamily()
	if err != nil {
		return errors.ErrUnsupported
	}
	header := nl.NewRtAttr(unix.NLA_F_NESTED|fecHeader, nil)
	header.AddRtAttr(unix.ETHTOOL_A_HEADER_DEV_NAME, nl.ZeroTerminated(name))
	header.AddRtAttr(unix.ETHTOOL_A_HEADER_FLAGS, nl.Uint32Attr(unix.ETHTOOL_FLAG_STATS))
	request := nl.NewNetlinkRequest(int(family.ID), 0)
	request.AddRawData([]byte{unix.ETHTOOL_MSG_FEC_GET, unix.ETHTOOL_GENL_VERSION, 0, 0})
	request.AddRawData(header.Serialize())
	answers, err := request.Execute(unix.NETLINK_GENERIC, 0)
	if err == nil && len(answers) > 0 {
		readFEC(answers[0], into)
	}
	return err
}

// readFEC takes the total of each count, which comes before those of its lanes. One that the driver lacks is empty.
func readFEC(answer []byte, into hoststat.Counts) {
	for _, statistics := range attributes(answer[min(len(answer), nl.SizeofGenlmsg):], fecStatistics) {
		for kind, name := range fecAttributes {
			if counts := attributes(statistics, kind); len(counts) > 0 && len(counts[0]) >= 8 {
				into[name] = binary.NativeEndian.Uint64(counts[0])
			}
		}
	}
}
