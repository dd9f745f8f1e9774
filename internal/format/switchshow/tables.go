package switchshow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
)

// tableHeadings has one of each table of EOS and NX-OS whose first column is the port, and whose others are counts.
var tableHeadings = []string{
	"InOctets", "OutOctets", "InDiscards", "FCS", "RxPfc", "TxQ", // EOS has these, and NX-OS the first three
	"FCS-Err", "Symbol-Err", "Stomped-CRC", "RxPPP",
}

var (
	// SONiC's tables have some of the same headings, but never abbreviate a port as EOS does.
	eosPort  = regexp.MustCompile(`^Et\d[\d/]*$`)
	nxosPort = regexp.MustCompile(`^(Eth|Ethernet|Br-Ethernet)\d+/[\d/]+$`)
	// pfcMode is the cells of NX-OS's mode, state and bitmap. The bitmap is there only while PFC is on.
	pfcMode = regexp.MustCompile(`^(\S+) (?:Auto|On|Off) (?:On|Off)(?: ?\(\w+\))?`)
)

// readTables passes over the rows of bundles and of ports for management.
func (r *reader) readTables() {
	if !r.mentions(tableHeadings...) {
		return
	}
	var headings []string
	for line := range r.lines {
		line = strings.Replace(line, " Mode Oper(VL bmap)", "", 1)
		cells := strings.Fields(pfcMode.ReplaceAllString(line, "$1"))
		isEOS := eosPort.MatchString(cells[0])
		isQueues := slices.Contains(headings, "TxQ")
		switch {
		case cells[0] == "Port" && slices.ContainsFunc(cells, isTableHeading):
			headings = cells[1:]
		case isRule(line), headings == nil:
		case !strings.ContainsAny(cells[0], "0123456789") || len(cells) == 1 || cells[1] == "is":
			headings = nil // the next command's output
		case isEOS && isQueues:
			// Multicast queues are never lossless.
			r.setRow(switchstat.EOS, switchstat.Whole(cells[0]).In(strings.TrimPrefix(cells[1], "UC")),
				headings[1:], cells[2:])
		case isEOS:
			r.setRow(switchstat.EOS, switchstat.Whole(cells[0]), headings, cells[1:])
		case nxosPort.MatchString(cells[0]) && !isQueues:
			r.setRow(switchstat.NXOS, switchstat.Whole(cells[0]), headings, cells[1:])
		}
	}
}

func isTableHeading(word string) bool { return slices.Contains(tableHeadings, word) }
