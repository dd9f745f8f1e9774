package report

import (
	"bufio"
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/wording"
)

// portsListed bounds what the search knows. A fat tree of 8,192 hosts has 49,152.
const portsListed = 100_000

// portData has fabricmap.NoGauge for what the map does not show.
type portData struct {
	Cell fabricmap.Gauge `json:"cell"`
	Link fabricmap.Gauge `json:"link"`
}

// gauge is the smallest part of the map that holds the port.
func (p portData) gauge() fabricmap.Gauge {
	if p.Link == fabricmap.NoGauge {
		return p.Cell
	}
	return p.Link
}

// wayBack is the direction in which the port receives.
func (p portData) wayBack(m *fabricmap.Map) fabricmap.Gauge {
	if p.Link == fabricmap.NoGauge {
		return fabricmap.NoGauge
	}
	cells := fabricmap.Gauge(len(m.Cells))
	return cells + ((p.Link - cells) ^ 1)
}

func portDataOf(m *fabricmap.Map, name string) portData {
	id, found := findPort(m.Graph, name)
	if !found {
		return portData{fabricmap.NoGauge, fabricmap.NoGauge}
	}
	return portData{m.CellOf[m.Graph.Ports[id].Node], m.DirectionOf[id]}
}

// findPort undoes graph.PortName. A device's own name may have colons.
func findPort(g *graph.Graph, name string) (graph.PortID, bool) {
	colon := strings.LastIndexByte(name, ':')
	number, err := strconv.Atoi(name[colon+1:])
	if colon < 0 || err != nil {
		return 0, false
	}
	node, err := g.Device(name[:colon])
	if err != nil {
		return 0, false
	}
	return g.PortNumbered(node, number)
}

// withPorts lets each row of a table of ports select its port. A row about traffic from the peer selects that
// direction.
func withPorts(tables []htmlTable, m *fabricmap.Map) []htmlTable {
	for i := range tables {
		t := &tables[i]
		if t.Header[0] != "port" {
			continue
		}
		for _, row := range t.Rows {
			port := portDataOf(m, row[0])
			if t.Header[1] == "traffic" && strings.HasPrefix(row[1], fromPeer) {
				port.Link = port.wayBack(m)
			}
			t.Ports = append(t.Ports, port)
		}
	}
	return tables
}

// portList is what web/search.js searches.
type portList struct{ m *fabricmap.Map }

// Packed has a line for each port: its name, its peer, its cell and its link, between tabs.
func (l portList) Packed() (template.HTML, error) {
	g := l.m.Graph
	return packed(func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for id := range graph.PortID(min(len(g.Ports), portsListed)) {
			port := &g.Ports[id]
			fmt.Fprintf(out, "%s\t%s\t%d\t%d\n", wording.Clip(printable(g.PortName(id)), longestName),
				wording.Clip(printable(g.Nodes[port.PeerNode].Name), longestName),
				l.m.CellOf[port.Node], l.m.DirectionOf[id])
		}
		return out.Flush()
	})
}

// Note says what is left out, if anything is.
func (l portList) Note() string {
	if all := len(l.m.Graph.Ports); all > portsListed {
		return fmt.Sprintf("The search knows the first %s of the %s ports, and every part of the map.",
			wording.Grouped(portsListed), wording.Grouped(all))
	}
	return ""
}
