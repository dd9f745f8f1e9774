package ibroute

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/ib"
	"github.com/sluice/sluice/internal/problem"
)

// destination is a port with LIDs.
type destination struct {
	lid  ib.LID
	lids int
	home switchID
	port ib.PortNumber // by which its home reaches it
}

// task is a network with what is to be routed over it.
type task struct {
	*network
	hosts   []destination // those of a switch stand together
	others  []destination // switches and aggregation nodes, which get little traffic
	sources []float64     // hosts on each switch
	lastLID ib.LID
}

func newTask(f *ib.Fabric, options Options) (*task, error) {
	p := &task{network: newNetwork(f)}
	if err := p.checkLIDs(); err != nil {
		return nil, err
	}
	if options.EqualLinks {
		for c := range p.channels {
			p.channels[c].slowness = 1
		}
	}
	p.sources = make([]float64, len(p.nodes))
	for _, host := range f.Hosts() {
		p.hosts = p.appendAdapter(p.hosts, host)
	}
	groupByHome(p.hosts)
	for _, host := range p.hosts {
		p.sources[host.home]++
	}
	for s, id := range p.nodes {
		if own := f.Nodes[id].Ports[0]; own.LID != 0 {
			p.others = append(p.others, destination{own.LID, 1 << own.LMC, switchID(s), 0})
		}
		for _, port := range f.Links(id) {
			if f.Nodes[port.Peer.Node].Kind == ib.Aggregation {
				p.others = p.appendAdapter(p.others, port.Peer)
			}
		}
	}
	return p, nil
}

func (p *task) appendAdapter(list []destination, e ib.End) []destination {
	if port := p.fabric.Port(e); port.LID != 0 && p.home(e) != none {
		return append(list, destination{port.LID, 1 << port.LMC, p.home(e), port.Peer.Port})
	}
	return list
}

// groupByHome moves each destination up to the first of its switch.
func groupByHome(list []destination) {
	first := map[switchID]int{}
	for i, d := range slices.Backward(list) {
		first[d.home] = i
	}
	slices.SortStableFunc(list, func(a, b destination) int { return cmp.Compare(first[a.home], first[b.home]) })
}

func (p *task) checkLIDs() error {
	f, owners := p.fabric, map[ib.LID]*ib.Node{}
	for id := range f.Nodes {
		node := &f.Nodes[id]
		for number, port := range node.Ports {
			if inUse := (node.Kind == ib.Switch && number == 0) || (node.Kind != ib.Switch && port.Linked()); !inUse {
				continue
			}
			for lid := range port.LIDs() {
				line := cmp.Or(port.Line, node.Line)
				if lid > ib.LastUnicastLID {
					return problem.At(f.File, line, "LID %d of %q is not a unicast LID", lid, node.Description)
				}
				if other := owners[lid]; other != nil {
					return problem.At(f.File, line, "%q has LID %d, and so has %q", node.Description, lid, other.Description)
				}
				owners[lid], p.lastLID = node, max(p.lastLID, lid)
			}
		}
	}
	if len(owners) == 0 {
		return problem.At(f.File, 0, "no port has a LID; run ibnetdiscover once a subnet manager has been up")
	}
	return nil
}
