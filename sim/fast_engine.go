package sim

import (
	"context"

	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/fast"
	"github.com/sluice/sluice/sim/internal/fluid"
	"github.com/sluice/sluice/sim/internal/record"
)

// What costs the fast engine as much as so many hops cost the packet engine, at the least. A job's queue pairs begin
// and end together, which is cheaper than for each to disturb the queues at a time of its own.
const (
	hopsLikeQueuePair = 100
	hopsLikeFlow      = 300
)

// manyFlows take the fast engine about half a second. With fewer, it matters little which engine is quicker.
const manyFlows = 30_000

// preferQuickerEngine gives a model for the fast engine to the packet engine, if it has many flows of a few packets
// each. Those packets cost less than the flows would as a fluid. It leaves a run alone that is to compare the engines,
// or that the fast engine will refuse.
func preferQuickerEngine(m *model.Model, options Options) (isHandedOver bool) {
	isRefused := options.Capture != nil || options.Trace != nil || options.OnPause != nil
	isKept := options.KeepEngine || options.VerifyHops > 0 || isRefused
	if m.Scenario.Engine != scenario.EngineFast || isKept || len(m.Traffic.Flows) < manyFlows {
		return false
	}
	ofJobs := jobQueuePairs(m)
	asFluid := hopsLikeQueuePair*ofJobs + hopsLikeFlow*(len(m.Traffic.Flows)-ofJobs)
	if newPacketWork(m).expected() >= float64(asFluid) {
		return false
	}
	m.Scenario.Engine = scenario.EnginePacket
	if options.OnWarning != nil {
		options.OnWarning("these flows have so few packets each that the packet engine is quicker, so it runs them")
	}
	return true
}

// simulateFast runs a model on the fast engine, and again if another draw of its marks is more typical.
func simulateFast(ctx context.Context, m *model.Model, options Options) (*record.Run, error) {
	config := fluid.Config{Threads: options.Threads}
	engine := newFastEngine(m, config)
	recorded, err := runObserved(ctx, m, engine, options)
	if err != nil || recorded.Ending == record.Interrupted {
		return recorded, err
	}
	typical, doubt := engine.Redraw(ctx, recorded)
	if typical != 0 {
		config.Draw = typical
		options.Progress = nil
		if options.Timeline != nil {
			*options.Timeline = Timeline{}
		}
		recorded, err = runObserved(ctx, m, newFastEngine(m, config), options)
	}
	if err == nil && doubt != "" {
		recorded.Doubts = append(recorded.Doubts, doubt)
	}
	return recorded, err
}

// fastEngine weighs its work for the meter of progress.
type fastEngine struct {
	*fast.Engine
	payloadDone func() float64
}

func newFastEngine(m *model.Model, config fluid.Config) fastEngine {
	engine := fast.New(m, config)
	return fastEngine{engine, bytesDone(m, engine)}
}

func (e fastEngine) workDone() float64 { return e.WorkDone(e.payloadDone()) }
