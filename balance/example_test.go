package balance_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/balance"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// sampling sends each packet by the shortest of a few queues drawn at random.
type sampling struct {
	sw      balance.Switch
	samples int
}

func (s *sampling) Choose(_ balance.Packet, hops balance.Hops) int {
	best := s.sw.Random(hops.Len())
	for range s.samples - 1 {
		other := s.sw.Random(hops.Len())
		if s.sw.Wait(hops.At(other)) < s.sw.Wait(hops.At(best)) {
			best = other
		}
	}
	return best
}

func init() {
	balance.Register("sampling", func(p *balance.Params) balance.Algorithm {
		samples := p.Count("samples", 2, "How many queues are compared.")
		return balance.Algorithm{New: func(sw balance.Switch) balance.Balancer { return &sampling{sw, samples} }}
	})
}

func ExampleRegister() {
	for _, routing := range []string{"{balance: ecmp}", "{balance: sampling, params: {samples: 3}}"} {
		s, err := scenario.Parse("sampling.yaml", `
topology: {leaf_spine: {leaves: 4, spines: 4, hosts_per_leaf: 4}}
cc: {algorithm: none}
nic: {out_of_order: true}
workload: [{permutation: {size: 2MB}}]
routing: `+routing)
		if err != nil {
			log.Fatal(err)
		}
		result, err := sim.Run(context.Background(), s, sim.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: slowdown %.1f\n", s.Routing.Balance, result.Summary.Slowdown.Mean)
	}
	// Output:
	// ecmp: slowdown 1.8
	// sampling: slowdown 1.0
}
