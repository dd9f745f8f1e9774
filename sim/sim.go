// Package sim simulates a scenario, packet by packet or on the fast engine.
//
// A run reads no file, socket or clock. Its result follows from the scenario alone, and is the same
// for any number of threads.
package sim

import (
	"context"
	"errors"
	"runtime"

	"github.com/sluice/sluice/internal/device/tap"
	"github.com/sluice/sluice/internal/device/timeline"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/network"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/units"
)

// Options says how to run a scenario. None of it changes what is simulated. The callbacks run on the
// goroutine that called Run.
type Options struct {
	// Threads is the most that may be used. Zero means one for each core, up to eight.
	Threads int
	// Sample records the counters of all ports over time, for Result.Samples.
	Sample bool
	// SkipPerfectNetwork saves the second run of the jobs, which finds what their steps would take at best.
	SkipPerfectNetwork bool
	// KeepEngine runs the fast engine even on flows so short that packets would be quicker.
	KeepEngine bool
	// OnWarning is told, before the run, of input that is allowed but probably not what was meant.
	OnWarning func(message string)
	// OnEstimate is told, before a run on the packet engine, how much work lies ahead.
	OnEstimate func(Estimate)
	// Progress is called often; it should return at once.
	Progress func(Progress)
	// OnPause is told of every pause and resume that takes effect, in order of time. It needs the packet engine.
	OnPause func(Pause)
	// Capture, if it is not nil, is given the frames of one port of an Ethernet fabric. It needs the packet engine.
	Capture *Capture
	// Trace, if it is not nil, is given the course of some flows and ports. It needs the packet engine.
	Trace *Trace
	// Timeline, if it is not nil, is filled in. Give each run an empty one.
	Timeline *Timeline
	// VerifyHops, if it is not zero, has the most contended stretch of a run on the fast engine run again in packets,
	// for about this many packet hops at most. Summary.Verification says how far the engines differ, and a difference
	// of over 15% makes the run unreliable. DefaultVerifyHops is a fair value.
	VerifyHops float64
}

// Capture asks for the frames of a port. Port is written leaf0:3, or leaf0,spine1 for leaf0's port to spine1.
// Frame is called with the time and the bytes of each frame, and must not keep the bytes.
type Capture = tap.Tap

// Timeline is a run as a bounded number of frames over a map of the fabric, which the report plays.
type Timeline = timeline.Timeline

// Estimate is what a run on the packet engine is expected to cost.
type Estimate struct {
	PacketHops float64 // packets times links crossed, if none is sent twice
	Hosts      int
	QueuePairs int // of jobs, which are all open at once
	// SuitsFastEngine says that the scenario has nothing that the fast engine is known to be unreliable for, and that
	// its flows are long enough for that engine to be much quicker.
	SuitsFastEngine bool
}

// Progress is how far a run has got.
type Progress struct {
	Simulated  units.Time // since the first flow began
	Fraction   float64    // an estimate, from 0 to 1
	FlowsEnded int
	Flows      int
}

// Pause is a port being paused or let go.
type Pause struct {
	At units.Time
	Lane
	Paused bool
}

// Run simulates a scenario, which it does not change. If ctx is cancelled it returns the result so
// far together with the context's error. Any other error is a fault in the scenario, found before
// the run began.
func Run(ctx context.Context, s *scenario.Scenario, options Options) (*Result, error) {
	const mostByDefault = 8
	config := network.Config{Threads: options.Threads, Tuning: network.DefaultTuning}
	if config.Threads <= 0 {
		config.Threads = min(runtime.GOMAXPROCS(0), mostByDefault)
	}
	return run(ctx, s, options, config)
}

func run(ctx context.Context, s *scenario.Scenario, options Options, config network.Config) (*Result, error) {
	m, err := compile(s, options)
	if err != nil {
		return nil, err
	}
	isHandedOver := preferQuickerEngine(m, options)
	trialProgress := shareProgress(m, &options)
	recorded, err := runEngine(ctx, m, options, config)
	if err != nil {
		return nil, err
	}
	recorded.IsHandedOver = isHandedOver
	if !options.SkipPerfectNetwork {
		reuseMemory(m)
		tryPerfectNetwork(ctx, recorded, perfectNetworkOf(m, config.Threads, trialProgress))
	}
	if recorded.Ending == record.Interrupted {
		return newResult(recorded), ctx.Err()
	}
	if options.VerifyHops > 0 {
		return verified(ctx, recorded, options.VerifyHops, config)
	}
	if isVerifiedUnasked(recorded) {
		return verified(ctx, recorded, unaskedHops, config)
	}
	return newResult(recorded), nil
}

// compile builds the model, and hands on its warnings.
func compile(s *scenario.Scenario, options Options) (*model.Model, error) {
	m, err := model.Compile(s)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(m.Warnings) && options.OnWarning != nil; i++ {
		options.OnWarning(m.Warnings[i].Error())
	}
	return m, nil
}

// runEngine runs a model on the engine that its scenario names.
func runEngine(ctx context.Context, m *model.Model, options Options, config network.Config) (*record.Run, error) {
	if m.Scenario.Engine == scenario.EnginePacket {
		if options.VerifyHops > 0 {
			return nil, errors.New("--verify compares the fast engine with packets, so it needs --engine fast")
		}
		n, err := newNetwork(m, options, config)
		if err != nil {
			return nil, err
		}
		return simulate(ctx, n, options)
	}
	if options.Capture != nil {
		return nil, errors.New("--pcap: the fast engine has no frames to capture; use --engine packet")
	}
	if options.Trace != nil {
		return nil, errors.New("traces follow packets, which the fast engine has none of; use --engine packet")
	}
	if options.OnPause != nil {
		return nil, errors.New("the fast engine has no single pauses to list; use --engine packet")
	}
	options.Threads = config.Threads
	return simulateFast(ctx, m, options)
}
