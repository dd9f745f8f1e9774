package sim_test

import (
	"runtime"
	"testing"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/units"
)

const steady = `
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}}
switch: {buffer: {threshold: 200KB}}
nic: {mtu: 1024}
workload: [{long_running: {from: h0-h5, to: [h6, h7], duration: 16ms}}]`

func TestNoAllocationInTheSteadyState(t *testing.T) {
	if invariant.Enabled {
		t.Skip("the invariants allocate the arguments of their messages")
	}
	for _, algorithm := range cc.Names() {
		var warm, now runtime.MemStats
		result, err := sim.Run(
			t.Context(),
			parse(t, steady, "cc.algorithm="+algorithm),
			sim.Options{Threads: 2, Progress: func(p sim.Progress) {
				if p.Simulated < 2*units.Millisecond {
					runtime.ReadMemStats(&warm)
				}
				runtime.ReadMemStats(&now)
			}},
		)
		if err != nil {
			t.Fatal(err)
		}
		// A queue that reaches a new length may still grow its ring.
		if packets := result.Summary.PacketHops; packets < 500_000 || now.Mallocs-warm.Mallocs > 200 {
			t.Errorf("%s: %d allocations in most of %d packet hops", algorithm, now.Mallocs-warm.Mallocs, packets)
		}
	}
}

func TestMemoryDoesNotGrowWithSimulatedTime(t *testing.T) {
	retained := func(duration string) (bytes float64, samples int) {
		var stats runtime.MemStats
		s := parse(t, steady, "workload.0.long_running.duration="+duration, "nic.mtu=4096",
			"switch.ecn={kmin: 0, kmax: 0}", "cc.params={min_rate: 50G}",
			"workload.1.flows={src: h6, dst: h0, size: 1, start: 200ms}", "stop="+duration)
		result, err := sim.Run(t.Context(), s, sim.Options{Sample: true, OnPause: func(sim.Pause) {}})
		if err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		runtime.ReadMemStats(&stats)
		for range result.Samples() {
			samples++
		}
		return float64(stats.HeapAlloc), samples
	}
	short, shortSamples := retained("8ms")
	long, longSamples := retained("128ms")
	if long > 1.1*short || longSamples > 2*shortSamples {
		t.Errorf("16 times as long holds %v bytes and %d samples, against %v and %d",
			long, longSamples, short, shortSamples)
	}
}
