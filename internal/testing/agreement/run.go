package agreement

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// seeds is how many runs of a scenario each engine makes, with the seeds from 1.
const seeds = 3

// Outcome is what one run gave.
type Outcome struct {
	Jobs       []sim.Job
	Unreliable []string
	PacketHops int64
	CPU        time.Duration
}

// Trial is a scenario's runs, by seed.
type Trial struct {
	Case
	Packet, Fast []Outcome
}

// Runner runs scenarios.
type Runner struct {
	// Cache is a folder that keeps the packet engine's outcomes, if it is not empty. They are filed by the
	// scenario's text and seed, so it must be emptied when that engine or the GPUs' profiles change.
	Cache       string
	OnlyCached  bool // leaves out the scenarios whose packet outcomes are not all there
	OnlyPackets bool
	Workers     int
}

var errNotCached = errors.New("not in the cache")

// Run returns the trials in the order of the cases. One that fails is left out, and is in the error.
func (r Runner) Run(ctx context.Context, cases []Case) ([]Trial, error) {
	trials := make([]Trial, len(cases))
	failures := make([]error, len(cases))
	var workers errgroup.Group
	workers.SetLimit(max(1, r.Workers))
	for i, c := range cases {
		workers.Go(func() error {
			trials[i], failures[i] = r.try(ctx, c)
			return nil
		})
	}
	err := workers.Wait()
	var complete []Trial
	for i, failure := range failures {
		if failure == nil {
			complete = append(complete, trials[i])
		} else if !errors.Is(failure, errNotCached) {
			err = errors.Join(err, fmt.Errorf("%s: %w", cases[i].Name, failure))
		}
	}
	return complete, err
}

func (r Runner) try(ctx context.Context, c Case) (Trial, error) {
	trial := Trial{Case: c}
	for seed := range uint64(seeds) {
		outcome, err := r.inPackets(ctx, c, seed+1)
		if err != nil {
			return trial, err
		}
		trial.Packet = append(trial.Packet, outcome)
	}
	if r.OnlyPackets {
		return trial, nil
	}
	for seed := range uint64(seeds) {
		outcome, err := simulate(ctx, c, scenario.EngineFast, seed+1)
		if err != nil {
			return trial, err
		}
		trial.Fast = append(trial.Fast, outcome)
	}
	return trial, nil
}

func (r Runner) inPackets(ctx context.Context, c Case, seed uint64) (outcome Outcome, err error) {
	if r.Cache == "" {
		return simulate(ctx, c, scenario.EnginePacket, seed)
	}
	name := fmt.Sprintf("%x-%d.json", sha256.Sum256([]byte(c.Text)), seed)
	stored, err := os.ReadFile(filepath.Join(r.Cache, name))
	switch {
	case err == nil:
		err = json.Unmarshal(stored, &outcome)
		return outcome, err
	case !errors.Is(err, fs.ErrNotExist):
		return outcome, err
	case r.OnlyCached:
		return outcome, errNotCached
	}
	outcome, err = simulate(ctx, c, scenario.EnginePacket, seed)
	if err != nil {
		return outcome, err
	}
	stored, err = json.Marshal(outcome)
	if err != nil {
		return outcome, err
	}
	return outcome, outfile.WriteTexts(outfile.Bookkeeping, r.Cache, outfile.Text{Name: name, Text: string(stored)})
}

// simulate runs a scenario on one thread. The time is that thread's, from compiling the scenario to its summary.
func simulate(ctx context.Context, c Case, engine string, seed uint64) (Outcome, error) {
	s, err := scenario.Parse(c.Name+".yaml", c.Text)
	if err != nil {
		return Outcome{}, err
	}
	s.Seed = &seed
	s.Engine = engine
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := threadTime()
	result, err := sim.Run(ctx, s, sim.Options{Threads: 1, KeepEngine: true})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{
		Jobs:       result.Summary.Jobs,
		Unreliable: result.Summary.Unreliable,
		PacketHops: result.Summary.PacketHops,
		CPU:        threadTime() - before,
	}, nil
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
