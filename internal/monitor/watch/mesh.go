package watch

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic/pingmesh"
	"github.com/sluice/sluice/workload"
)

// mostRacks fit along a side of a matrix. A podset with more is shown in parts.
const mostRacks = 64

// mesh is the racks and podsets of the pingmesh. A matrix of some racks is made when it is asked for,
// since one of all racks may be too large.
type mesh struct {
	racks   []line // podset by podset
	podsets []podset
	rackOf  []int32 // by node, with a rack's own switch; negative for none

	lock    sync.Mutex // of what follows
	round   int
	answers map[meshQuery]*matrix
}

// A line is a row or a column of a matrix: a rack, or without one a whole podset.
type line struct {
	Podset string `json:"podset"`
	Rack   string `json:"rack,omitempty"`

	podset int
}

type podset struct {
	name       string
	first, end int // of its racks
}

// newMesh returns nil for a fabric that can have no pingmesh.
func newMesh(g *graph.Graph) *mesh {
	places, err := pingmesh.New(g, &workload.Pingmesh{}, nil)
	if err != nil {
		return nil
	}
	var podsets []string
	racksIn := map[string][]string{}
	hostsIn := map[string][]graph.NodeID{}
	for _, host := range places.Hosts {
		place := places.Place(host)
		if racksIn[place.Podset] == nil {
			podsets = append(podsets, place.Podset)
		}
		if hostsIn[place.Rack] == nil {
			racksIn[place.Podset] = append(racksIn[place.Podset], place.Rack)
		}
		hostsIn[place.Rack] = append(hostsIn[place.Rack], host)
	}
	m := &mesh{rackOf: slices.Repeat([]int32{-1}, len(g.Nodes))}
	for _, name := range podsets {
		for i, racks := range slices.Collect(slices.Chunk(racksIn[name], mostRacks)) {
			part := podset{name, len(m.racks), len(m.racks) + len(racks)}
			if len(racks) < len(racksIn[name]) {
				part.name = fmt.Sprintf("%s.%d", name, i)
			}
			m.addPodset(g, part, racks, hostsIn)
		}
	}
	return m
}

func (m *mesh) addPodset(g *graph.Graph, p podset, racks []string, hostsIn map[string][]graph.NodeID) {
	for _, rack := range racks {
		nodes := hostsIn[rack]
		if top, err := g.Device(rack); err == nil {
			nodes = append(nodes, top)
		}
		for _, node := range nodes {
			m.rackOf[node] = int32(len(m.racks))
		}
		m.racks = append(m.racks, line{p.name, rack, len(m.podsets)})
	}
	m.podsets = append(m.podsets, p)
}
