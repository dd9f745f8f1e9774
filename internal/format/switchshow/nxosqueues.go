package switchshow

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
)

var (
	queuingTitle = regexp.MustCompile(`^(?:Egress|Ingress) Queuing for (\S+)`)
	// groupTitle has no number for the groups of control traffic and of SPAN.
	groupTitle = regexp.MustCompile(`^\| ?[A-Z ]*QOS GROUP ?(\d*) ?\|$`)
	pfcTotals  = regexp.MustCompile(`^TxPPP: ?([^\s,]+), RxPPP: ?(\S+)`)
	pfcOfCoS   = regexp.MustCompile(`^([0-7]) (?:\S+ ){0,2}(?:Inactive|Active) (\S+) (?:Inactive|Active) (\S+)$`)
)

// priorityCount is how many PFC has.
const priorityCount = 8

// readNXOSQueues takes show queuing interface, and show interface priority-flow-control detail.
func (r *reader) readNXOSQueues() {
	if !r.mentions("Queuing for ", "Priority0") {
		return
	}
	var port, group switchstat.Place
	for line := range r.lines {
		title := queuingTitle.FindStringSubmatch(line)
		number := groupTitle.FindStringSubmatch(line)
		totals := pfcTotals.FindStringSubmatch(line)
		cos := pfcOfCoS.FindStringSubmatch(line)
		cells := strings.Split(strings.Trim(line, "| "), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case title != nil:
			port = switchstat.Whole(title[1])
			group = switchstat.Place{}
		case !strings.ContainsAny(line, " |") && strings.ContainsAny(line, "0123456789"): // a port's name
			port = switchstat.Whole(line)
			group = switchstat.Place{}
		case number != nil:
			group = port.In(number[1])
		case totals != nil:
			r.setRow(switchstat.NXOS, port, []string{"TxPPP", "RxPPP"}, totals[1:])
		case cos != nil:
			r.setRow(switchstat.NXOS, port.In(cos[1]), []string{"TxCount", "RxCount"}, cos[2:])
		case len(cells) > 1 && (cells[0] == "Rx" || cells[0] == "Tx"):
			r.takePriorities(port, cells[0], cells[1:])
		case len(cells) > 1 && line[0] == '|':
			r.takeUnicast(group, cells[0], cells[1:])
		}
	}
}

func (r *reader) takePriorities(port switchstat.Place, way string, cells []string) {
	if len(cells) != priorityCount {
		r.fail("has %d counts for %d priorities; was the line cut or wrapped?", len(cells), priorityCount)
		return
	}
	for priority, cell := range cells {
		r.set(switchstat.NXOS, port.In(strconv.Itoa(priority)), way+" Priority*", cell)
	}
}

// takeUnicast has a cell for multicast last. Some chips have two before it, for Unicast and OOBFC Unicast.
func (r *reader) takeUnicast(group switchstat.Place, name string, cells []string) {
	r.set(switchstat.NXOS, group, name, cells[0])
	if len(cells) > 2 {
		r.check(r.counters.Add(switchstat.NXOS, group, name, cells[1]))
	}
}
