//go:build ibverbs && cgo

package verbs

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// nicCounters reads a port's counters from sysfs.
type nicCounters struct {
	folder string
	start  Counters
}

func startNICCounters(folder string) nicCounters {
	c := nicCounters{folder: folder}
	c.start = c.counters()
	return c
}

// since is the first of these counters that the driver has, less its value at the start.
func (c nicCounters) since(start uint64, names ...string) uint64 {
	for _, name := range names {
		text, _ := os.ReadFile(filepath.Join(c.folder, name)) // one that is absent has no number
		if value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			return value - min(value, start)
		}
	}
	return 0
}

// counters knows the names of rxe, which come first, and of mlx5.
func (c nicCounters) counters() Counters {
	const driver = "hw_counters/"
	start := &c.start
	return Counters{
		PacketsSent:     c.since(start.PacketsSent, driver+"sent_pkts", "counters/port_xmit_packets"),
		PacketsReceived: c.since(start.PacketsReceived, driver+"rcvd_pkts", "counters/port_rcv_packets"),
		Timeouts:        c.since(start.Timeouts, driver+"local_ack_timeout_err"),
		Duplicates:      c.since(start.Duplicates, driver+"duplicate_request"),
		OutOfSequence:   c.since(start.OutOfSequence, driver+"out_of_seq_request", driver+"out_of_sequence"),
		NAKsReceived:    c.since(start.NAKsReceived, driver+"rcvd_seq_err", driver+"packet_seq_err"),
		RNRNAKsSent:     c.since(start.RNRNAKsSent, driver+"send_rnr_err"),
		RNRNAKsReceived: c.since(start.RNRNAKsReceived, driver+"rcvd_rnr_err", driver+"rnr_nak_retry_err"),
		Marked:          c.since(start.Marked, driver+"np_ecn_marked_roce_packets"),
		CNPsSent:        c.since(start.CNPsSent, driver+"np_cnp_sent"),
		CNPsReceived:    c.since(start.CNPsReceived, driver+"rp_cnp_handled"),
		BadICRC:         c.since(start.BadICRC, driver+"rx_icrc_encapsulated"),
		NoReceive:       c.since(start.NoReceive, driver+"out_of_buffer"),
		SendErrors:      c.since(start.SendErrors, driver+"send_err"),
	}
}
