package ecmp_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

const (
	clos = "topology: {clos: {pods: 2, leaves_per_pod: 2, aggs_per_pod: 3, spines: 6, hosts_per_leaf: 2}}\n"
	// Each host has a link to both switches.
	dualHomed = `topology:
  graph:
    hosts: [a, b, c]
    switches: [left, right]
    links: [{a: a, b: left}, {a: a, b: right}, {a: b, b: left}, {a: b, b: right}, {a: c, b: left}, {a: c, b: right}]
`
	deadLink = "faults: [{link_down: {link: [leaf0, agg0]}}]\n"
)

// Each data packet is acknowledged, so the paths foretell how many packets leave every port.
func TestPacketsTakeThePathOfTheirTuple(t *testing.T) {
	for name, text := range map[string]string{
		"default":       clos,
		"murmur3":       clos + "model: {hash: murmur3}\n",
		"chosen fields": clos + "routing: {hash_fields: [dst-ip, src-port, dst-qp]}\n",
		"shared seed":   clos + "routing: {hash_seed: 7}\n",
		"dead link":     clos + deadLink,
		"weighted":      clos + deadLink + "routing: {balance: weighted-ecmp}\n",
		"dual-homed":    dualHomed,
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range 3 {
				s, err := scenario.Parse(name, fmt.Sprintf(`%sseed: %d
cc: {algorithm: none}
nic: {ack_every: 1}
workload: [{all_to_all: {size: 8192, start: 1ms}}]`, text, seed+1))
				if err != nil {
					t.Fatal(err)
				}
				if got, want := sentPackets(t, s), foretoldPackets(t, s); len(want) == 0 || !maps.Equal(got, want) {
					t.Errorf("seed %d:\n sent %v\nwant %v", seed+1, got, want)
				}
			}
		})
	}
}

func foretoldPackets(t *testing.T, s *scenario.Scenario) map[string]int {
	t.Helper()
	m, err := model.Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	g := m.Graph
	routes := m.RoutesAt(units.Millisecond)
	packets := map[string]int{}
	count := func(id graph.PortID) {
		const perFlow = 2 // 8192 bytes at the default MTU
		packets[g.Nodes[g.Ports[id].Node].Name+">"+g.Nodes[g.Ports[id].PeerNode].Name] += perFlow
	}
	for id := range traffic.FlowID(len(m.Traffic.Flows)) {
		follow := func(from graph.NodeID, tuple ecmp.Tuple) (last graph.PortID) {
			for hop := range m.Hasher.Path(routes, from, tuple) {
				last = hop.Port
				count(hop.Port)
			}
			if g.Ports[last].PeerNode != tuple.Dst {
				t.Errorf("the path of %+v ends at %s", tuple, g.LinkName(last))
			}
			return last
		}
		data := m.Tuple(id)
		last := &g.Ports[follow(data.Src, data)]
		count(last.Peer)
		follow(last.Node, data.Reversed())
	}
	return packets
}

func sentPackets(t *testing.T, s *scenario.Scenario) map[string]int {
	t.Helper()
	result, err := sim.Run(t.Context(), s, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	packets := map[string]int{}
	for lane := range result.Lanes() {
		if lane.TxPackets > 0 {
			packets[lane.Device+">"+lane.Peer] += int(lane.TxPackets)
		}
	}
	return packets
}
