// Package ibroute computes and measures the forwarding tables of an InfiniBand fabric. docs/ib-routing.md has the method.
package ibroute

import (
	"math/rand/v2"

	"github.com/sluice/sluice/internal/ib"
)

// Options say what the tables are for. The zero value balances for random traffic between all hosts.
type Options struct {
	// EqualLinks takes no notice of the links' widths and speeds.
	EqualLinks bool
}

// Compute gives each switch a route to every LID that cables join it to. The routes close no credit loop, even
// all on one lane. Equal fabrics give equal tables. It fails if no port has a LID, or two have the same.
func Compute(f *ib.Fabric, options Options) (ib.Tables, error) {
	p, err := newTask(f, options)
	if err != nil {
		return nil, err
	}
	r := p.bestStart()
	r.refine(p.sweeps(refineWork, 300))
	r.routeFurtherLIDs()
	r.routeOthers()
	return r.tables, nil
}

// The searches stop after so many looks at a channel. Counting work, not time, keeps results the same everywhere.
const (
	rankingWork = 30e6
	refineWork  = 100e6
)

// sweeps is how many passes over all hosts some work pays for.
func (p *task) sweeps(work float64, most int) int {
	return int(max(1, min(float64(most), work/float64(1+len(p.hosts)*len(p.channels)))))
}

// bestStart routes the hosts under several rankings of the switches, unless the first forbids nothing of use.
func (p *task) bestStart() (best *routing) {
	demand, random := shortestPathDemand(p.network, p.sources), rand.New(rand.NewPCG(1, 2))
	tries, least := p.sweeps(rankingWork/4, 40), 0.0
	for try := range tries {
		down, forbidden := rank(p.network, demand, float64(try)/float64(tries), random)
		r := p.start(down)
		if tries == 1 || (try == 0 && forbidden == 0) {
			return r
		}
		r.sweep(0)
		if cost := r.sweep(0); best == nil || cost < least {
			best, least = r, cost
		}
	}
	return best
}
