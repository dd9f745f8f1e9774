package ibroute

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/internal/ib"
)

// routing is tables in the making, under one ranking of the switches.
type routing struct {
	*task
	balancer     *balancer
	tables       ib.Tables
	tree, former tree
	random       *rand.Rand
}

// start routes the base LID of each host.
func (p *task) start(down []bool) *routing {
	r := &routing{task: p, balancer: newBalancer(newApproach(p.network, down), p.sources), tables: make(ib.Tables, len(p.fabric.Nodes)),
		tree: p.newTree(), former: p.newTree(), random: rand.New(rand.NewPCG(1, 3))}
	for _, id := range p.nodes {
		r.tables[id] = slices.Repeat([]ib.PortNumber{ib.NoRoute}, int(p.lastLID)+1)
	}
	for _, host := range p.hosts {
		r.routeFirst(host, 0)
	}
	return r
}

func (r *routing) routeFirst(host destination, offset int) {
	b := r.balancer
	b.aim(host.home)
	b.layTrunk()
	b.choose(r.tree, true)
	b.add(r.tree, 1)
	r.store(host, offset, r.tree)
}

func (r *routing) store(d destination, offset int, t tree) {
	lid := int(d.lid) + offset
	for s, c := range t {
		if c != none {
			r.tables[r.nodes[s]][lid] = r.channels[c].port
		}
	}
	r.tables[r.nodes[d.home]][lid] = d.port
}

// sweep routes each host again, given all the others, and returns the sum of their costs. At a temperature above
// zero it may take a worse tree.
func (r *routing) sweep(temperature float64) (total float64) {
	b := r.balancer
	for _, host := range r.hosts {
		b.aim(host.home)
		r.readTree(r.tables, host.lid, r.former)
		b.add(r.former, -1)
		if temperature > 0 {
			b.shake(temperature, r.random)
		}
		b.choose(r.tree, false)
		kept, cost := r.former, b.collisions(r.former)
		if other := b.collisions(r.tree); other < cost-tie || temperature > 0 {
			kept, cost = r.tree, other
			r.store(host, 0, kept)
		}
		b.add(kept, 1)
		total += cost
	}
	clear(b.jitter)
	return total
}

var heat = 0.0

// refine sweeps until nothing is gained.
func (r *routing) refine(sweeps int) {
	if heat > 0 {
		for i := range sweeps {
			r.sweep(heat * float64(len(r.hosts)) * float64(sweeps-i) / float64(sweeps))
		}
	}
	for last := 0.0; sweeps > 0; sweeps-- {
		cost := r.sweep(0)
		if cost == last {
			return
		}
		last = cost
	}
}

// routeFurtherLIDs balances the second LIDs of all hosts among themselves, then the third, and so on. At each
// switch a LID takes the channel that fewest of its port's earlier LIDs take.
func (r *routing) routeFurtherLIDs() {
	base := r.balancer
	for offset := 1; slices.ContainsFunc(r.hosts, func(d destination) bool { return d.lids > offset }); offset++ {
		r.balancer = newBalancer(base.approach, r.sources)
		for _, host := range r.hosts {
			if offset < host.lids {
				r.shunSiblings(host, offset)
				r.routeFirst(host, offset)
			}
		}
	}
	r.balancer = base
}

func (r *routing) shunSiblings(d destination, offset int) {
	clear(r.balancer.class)
	for earlier := range offset {
		r.readTree(r.tables, d.lid+ib.LID(earlier), r.former)
		for _, c := range r.former {
			if c != none {
				r.balancer.class[c]++
			}
		}
	}
}

func (r *routing) routeOthers() {
	for _, d := range r.others {
		r.balancer.aim(d.home)
		for offset := range d.lids {
			r.shunSiblings(d, offset)
			r.balancer.choose(r.tree, false)
			r.store(d, offset, r.tree)
		}
	}
}
