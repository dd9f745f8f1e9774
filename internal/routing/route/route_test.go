package route

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/units"
)

// randomGraph has more racks than one search takes, and need not be connected.
func randomGraph(t *testing.T, random *rand.Rand) *graph.Graph {
	t.Helper()
	spec := &fabric.Graph{}
	hosts := 2 + random.IntN(150)
	switches := 2 + random.IntN(100)
	for i := range hosts + switches {
		if i < hosts {
			spec.Hosts = append(spec.Hosts, strconv.Itoa(i))
		} else {
			spec.Switches = append(spec.Switches, strconv.Itoa(i))
		}
		for range 1 + random.IntN(2) + min(i/hosts, 1) {
			if peer := hosts - 1 + random.IntN(switches+1); peer != i {
				spec.Links = append(spec.Links, fabric.Link{A: strconv.Itoa(i), B: strconv.Itoa(peer)})
			}
		}
	}
	g, err := graph.Build(&fabric.Topology{Graph: spec})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestNextHopsAreExactlyThoseOfAPlainSearch(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := randomGraph(t, random)
		isDown := func(id graph.PortID) bool { return min(id, g.Ports[id].Peer)%11 == 0 }
		tables := Shortest(g, isDown)
		for dst := range graph.NodeID(g.Hosts) {
			forwards := func(node graph.NodeID) bool { return node == dst || !g.IsHost(node) }
			distance := map[graph.NodeID]int{dst: 1}
			for queue := []graph.NodeID{dst}; len(queue) > 0; queue = queue[1:] {
				for id, port := range g.PortsOf(queue[0]) {
					if forwards(queue[0]) && !isDown(id) && distance[port.PeerNode] == 0 {
						distance[port.PeerNode] = distance[queue[0]] + 1
						queue = append(queue, port.PeerNode)
					}
				}
			}
			for node := range graph.NodeID(len(g.Nodes)) {
				var want []uint16
				for id, port := range g.PortsOf(node) {
					if !isDown(id) && forwards(port.PeerNode) && distance[port.PeerNode] == distance[node]-1 {
						want = append(want, uint16(g.PortNumber(id)-1))
					}
				}
				got := slices.Sorted(slices.Values(tables.NextHops(nil, node, dst)))
				if node != dst && !slices.Equal(got, want) {
					t.Fatalf("seed %d: from %d to %d the hops are %v, want %v", seed, node, dst, got, want)
				}
			}
		}
	}
}

func TestADetourIsWhatNewTablesGive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	detoured := 0
	for range 400 {
		g := randomGraph(t, random)
		whole := Shortest(g, NoneDown)
		sink := &Sink{Host: 0}
		for host := graph.NodeID(1); int(host) < g.Hosts; host++ {
			sink.Sources = append(sink.Sources, Source{host, float64(1 + random.IntN(100))})
		}
		s := NewSpreader(g)
		bytes := make([]float64, len(g.Ports))
		add := func(id graph.PortID, more float64) { bytes[id] += more }
		failed := graph.PortID(random.IntN(len(g.Ports)))
		port := &g.Ports[failed]
		if !s.Spread(whole, sink, add) || g.IsHost(port.Node) || g.IsHost(port.PeerNode) {
			continue
		}
		d := NewDetourer(whole)
		d.Fail([]graph.PortID{failed})
		if !d.Detour(s.Traffic(whole, sink), add) {
			continue
		}
		detoured++
		anew := Shortest(g, func(id graph.PortID) bool { return id == failed || id == port.Peer })
		s.Spread(anew, sink, func(id graph.PortID, less float64) { bytes[id] -= less })
		if id := slices.IndexFunc(bytes, func(left float64) bool { return math.Abs(left) > 1e-9 }); id >= 0 {
			t.Fatalf("without port %d, port %d differs by %g", failed, id, bytes[id])
		}
	}
	if detoured < 30 {
		t.Errorf("only %d were detoured", detoured)
	}
}

func TestASurveyFromATwinIsThatOfASearch(t *testing.T) {
	g, err := graph.Build(&fabric.Topology{Clos: &fabric.Clos{Pods: 3, LeavesPerPod: 3, AggsPerPod: 2, Spines: 4, HostsPerLeaf: 1}})
	if err != nil {
		t.Fatal(err)
	}
	latency := func(node graph.NodeID) units.Time { return units.Time(node / 4) }
	shared := NewSurvey(g, latency)
	twins := 0
	for src := range graph.NodeID(g.Hosts) {
		if shared.From(shared.RackOf(src)) {
			twins++
		}
		fresh := NewSurvey(g, latency)
		fresh.From(fresh.RackOf(src))
		for dst := range graph.NodeID(g.Hosts) {
			got, _ := shared.Between(src, dst)
			if want, _ := fresh.Between(src, dst); got != want {
				t.Errorf("from %d to %d: %+v, want %+v", src, dst, got, want)
			}
		}
	}
	if twins == 0 || twins >= 6 {
		t.Errorf("%d twins, where latency parts some of the 6", twins)
	}
}
