package linkfailure

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/routing/route"
)

// prepareBounds works out what all trials share.
func (r *ranking) prepareBounds() {
	r.byLoad = make([]graph.PortID, len(r.Graph.Ports))
	ns := make([]float64, len(r.byLoad))
	for id := range graph.PortID(len(r.byLoad)) {
		r.byLoad[id] = id
		ns[id] = r.nsFor(id, r.load.bytes[id])
	}
	slices.SortFunc(r.byLoad, func(a, b graph.PortID) int { return cmp.Compare(ns[b], ns[a]) })
	r.fabricByLoad = slices.DeleteFunc(slices.Clone(r.byLoad), func(id graph.PortID) bool { return !r.isBetweenSwitches(id) })
	if r.RefinesRoutes() {
		return
	}
	s := route.NewSpreader(r.Graph)
	for i := range r.demand.sinks {
		r.traffic = append(r.traffic, s.Traffic(r.tables, &r.demand.sinks[i]))
	}
}

func (r *ranking) findBounds(ctx context.Context, trials []*trial) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			b := &bounder{
				ranking: r, spreader: route.NewSpreader(r.Graph), detourer: route.NewDetourer(r.tables),
				changes: make([]float64, len(r.Graph.Ports)), isChanged: make([]bool, len(r.Graph.Ports)),
			}
			for i := next.Add(1) - 1; int(i) < len(trials) && ctx.Err() == nil; i = next.Add(1) - 1 {
				trials[i].bound = b.try(trials[i].candidates[0].links, trials[i].sinks)
			}
		})
	}
	workers.Wait()
}

// A bounder does trials on one thread. Each costs it only the ports that the failure changes.
type bounder struct {
	*ranking
	spreader  *route.Spreader
	detourer  *route.Detourer
	changes   []float64 // by port
	isChanged []bool
	changed   []graph.PortID
}

func (b *bounder) add(id graph.PortID, bytes float64) {
	if !b.isChanged[id] {
		b.isChanged[id] = true
		b.changes[id] = 0
		b.changed = append(b.changed, id)
	}
	b.changes[id] += bytes
}

// try moves the traffic of some sinks to the routes that a failure leaves.
func (b *bounder) try(failed []graph.PortID, sinks []int32) Cost {
	for _, id := range b.changed {
		b.isChanged[id] = false
	}
	b.changed = b.changed[:0]
	b.detourer.Fail(failed)
	var rest []int32
	for _, i := range sinks {
		if b.traffic == nil || !b.detourer.Detour(b.traffic[i], b.add) {
			rest = append(rest, i)
		}
	}
	if rest != nil && !b.routeAnew(failed, rest) {
		return Cost{CutOff: true}
	}
	var c Cost
	for _, id := range b.changed {
		b.raise(&c, id, b.load.bytes[id]+b.changes[id])
	}
	for _, ports := range [...][]graph.PortID{b.byLoad, b.fabricByLoad} {
		if i := slices.IndexFunc(ports, func(id graph.PortID) bool { return !b.isChanged[id] }); i >= 0 {
			b.raise(&c, ports[i], b.load.bytes[ports[i]])
		}
	}
	c.relateTo(b.healthy.BoundNs)
	return c
}

// routeAnew is for sinks whose paths get longer, or are weighted or pruned.
func (b *bounder) routeAnew(failed []graph.PortID, sinks []int32) (arrives bool) {
	var hosts []graph.NodeID
	for _, i := range sinks {
		hosts = append(hosts, b.demand.sinks[i].Host)
		for _, from := range b.demand.sinks[i].Sources {
			hosts = append(hosts, from.Host)
		}
	}
	tables := b.tablesWithout(failed, hosts)
	for _, i := range sinks {
		b.spreader.Spread(b.tables, &b.demand.sinks[i], func(id graph.PortID, bytes float64) { b.add(id, -bytes) })
		if !b.spreader.Spread(tables, &b.demand.sinks[i], b.add) {
			return false
		}
	}
	return true
}
