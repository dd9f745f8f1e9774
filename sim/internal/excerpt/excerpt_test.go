package excerpt

import (
	"math"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/network"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

type unwatched struct{}

func (unwatched) NextSample() units.Time { return units.Never }
func (unwatched) Sample()                {}
func (unwatched) Progress()              {}

func inPackets(t *testing.T, m *model.Model) *record.Run {
	t.Helper()
	n := network.New(m, network.Config{Threads: 1, Tuning: network.DefaultTuning})
	return n.Record(n.Run(t.Context(), unwatched{}))
}

// cut runs a scenario in packets, and then an excerpt of that run.
func cut(t *testing.T, text string, hops float64) (whole *record.Run, e *Excerpt, part *record.Run) {
	t.Helper()
	s, err := scenario.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	whole = inPackets(t, m)
	const acrossSpines = 8.0 / 4096 // four links, for a packet and for its ACK
	e = MostContended(whole, hops, slices.Repeat([]float32{acrossSpines}, len(whole.Flows)))
	return whole, e, inPackets(t, e.Model(scenario.EnginePacket, e.To))
}

const fabric = `
topology: {leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 2}, host_links: {rate: 25Gbps}}
`

// With a budget for all of a short run, an excerpt that begins where the run does must deliver the same bytes on the
// same links in about the same time.
func TestAnExcerptRepeatsWhatItCovers(t *testing.T) {
	for name, workload := range map[string]string{
		"collectives": `workload: [{job: {placement: scattered, queue_pairs: 2, steps: [{collective: all-reduce, size: 4MB},
      {compute: 50us, collective: all-to-all, size: 100KB, repeat: 2}]}}]`,
		"a pipeline": `workload: [{job: {parallel: {pipeline: 4}, steps: [{collective: all-gather, size: 4MB},
      {pipeline: {micro_batches: 3, size: 50KB, forward: [{compute: 20us}], backward: [{compute: 40us}]}}]}}]`,
		"a schedule": `workload: [{job: {placement: scattered, groups: {odd: [1, 2]}, schedule: [
      {operations: [{kind: all-to-all, size: 3MB}, {kind: send, peer: 2, size: 90KB, after: [0]}]},
      {operations: [{kind: all-to-all, size: 3MB}, {kind: all-reduce, size: 90KB, group: odd, after: [0]}]},
      {operations: [{kind: all-to-all, size: 3MB}, {kind: all-reduce, size: 90KB, group: odd, after: [0]},
        {kind: receive, peer: 0, size: 90KB}]}]}}]`,
		"flows that wait":   `workload: [{incast: {size: 1MB}}, {all_to_all: {size: 4KB, parallel: 1, start: 3ms}}]`,
		"InfiniBand's LIDs": "infiniband: {opensm: {lmc: 1}}\nworkload: [{permutation: {size: 2MB}}]",
	} {
		t.Run(name, func(t *testing.T) {
			whole, e, _ := cut(t, fabric+workload, math.Inf(1))
			part := inPackets(t, e.Model(scenario.EnginePacket, 2*e.To))
			if e.From != whole.Begin || e.Kept != e.Running {
				t.Fatalf("it begins at %v, and has %d of %d transfers", e.From, e.Kept, e.Running)
			}
			want := Whole(whole).Deliveries(whole, whole, whole.End)
			for item, got := range e.Deliveries(part, part, 2*e.To) {
				if got.Bytes != want[item].Bytes || math.Abs(got.Picoseconds/want[item].Picoseconds-1) > 0.1 {
					t.Errorf("workload %d: got %+v, want %+v", item, got, want[item])
				}
			}
			for i := range whole.Lanes {
				got := float64(part.Lanes[i].Counters.TxBytes)
				if want := float64(whole.Lanes[i].Counters.TxBytes); math.Abs(got-want) > 0.01*want+20_000 {
					t.Errorf("lane %d sent %v bytes, want %v", i, got, want)
				}
			}
		})
	}
}

const steadyJob = `
workload:
  - job: {placement: scattered, iterations: 10, steps: [{compute: 1ms, collective: all-reduce, size: 2MB}]}
`

func TestItBeginsWhereTrafficMeetsAndKeepsToItsBudget(t *testing.T) {
	const budget = 150_000
	const neighbour = "  - long_running: {from: [h0, h2, h4], to: [h6], start: 12ms, duration: 3ms}"
	_, e, part := cut(t, fabric+"nic: {ack_every: 1}"+steadyJob+neighbour, budget)
	if e.From < 11*units.Millisecond || e.From > 15*units.Millisecond {
		t.Errorf("it begins at %v", e.From)
	}
	var hops int64
	for _, lane := range part.Lanes {
		hops += lane.TxPackets
	}
	if hops < budget/2 || hops > budget*5/4 {
		t.Errorf("it took %d hops", hops)
	}
	for item, delivery := range e.Deliveries(part, part, e.To) {
		if delivery.Bytes == 0 || delivery.Picoseconds == 0 {
			t.Errorf("workload %d: %+v", item, delivery)
		}
	}
}

func TestItCoversALinkThatFails(t *testing.T) {
	const failure = 9 * units.Millisecond
	_, e, part := cut(t, fabric+`
nic: {job_timeout: 20ms}
workload: [{job: {placement: scattered, steps: [{collective: all-reduce, size: 32MB}]}}]
faults: [{link_down: {link: [leaf*, spine0], at: 9ms}}]`, 100_000)
	drops := slices.ContainsFunc(part.Lanes, func(lane *record.Lane) bool { return lane.Drops != nil })
	if e.From >= failure || e.To <= failure || !drops {
		t.Errorf("it is from %v to %v; drops: %t", e.From, e.To, drops)
	}
}

func TestASmallBudgetKeepsTheWorstTransferAndItsNeighbours(t *testing.T) {
	_, e, part := cut(t, fabric+`
workload:
  - flows: [{src: h4, dst: h6, size: 6MB}, {src: h7, dst: h5, size: 6MB}]
  - flows: [{src: h0, dst: h2, size: 6MB}, {src: h1, dst: h2, size: 6MB}]`, 15_000)
	delivered := e.Deliveries(part, part, e.To)
	if e.Kept != 2 || e.Running != 4 || delivered[0].Bytes != 0 || delivered[1].Bytes == 0 {
		t.Errorf("it kept %d of %d, and delivered %+v", e.Kept, e.Running, delivered)
	}
}
