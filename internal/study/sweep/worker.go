package sweep

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/machine"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

// order is the first thing on a worker's input. The worker ends when the input does.
type order struct {
	Dir       string
	Run       Run
	Threads   int
	Memory    units.Bytes
	OnlySetUp bool
}

// pulseEvery is how often a worker prints its progress and its memory.
const pulseEvery = 25 * time.Millisecond

// Build names this program. Where its version does not, the head of its file does, which has Go's build ID.
var Build = sync.OnceValue(func() (name string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		name = info.Main.Version
	}
	if strings.HasPrefix(name, "v") && !strings.HasSuffix(name, "+dirty") {
		return name
	}
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return name
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1<<16))
	return name + " " + string(idOf(head))[:8]
})

// Work is the whole life of a process that a Pool started. It saves its record itself, so that no finished run
// depends on the pool's staying alive.
func Work(in io.Reader, out io.Writer) error {
	var o order
	if err := json.NewDecoder(in).Decode(&o); err != nil {
		return err
	}
	machine.Confine(limit.Memory{Bytes: o.Memory, Name: fmt.Sprintf("the %v of --memory", o.Memory)})
	orphaned := make(chan struct{})
	ended := make(chan Record, 1)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		close(orphaned)
	}()
	folder := &Folder{Dir: o.Dir}
	var fraction atomic.Uint64 // the bits of a float64
	go func() { ended <- folder.carryOut(o, &fraction) }()
	var peak int64
	pulse := time.Tick(pulseEvery)
	for {
		select {
		case <-orphaned:
			return nil
		case <-pulse:
			peak = max(peak, int64(machine.InUse()))
			// An estimate is claimed at once, so that the pool has other runs wait before they allocate theirs.
			fmt.Fprintln(out, math.Float64frombits(fraction.Load()), max(peak, int64(limit.Granted())))
		case r := <-ended:
			r.CPUSeconds = cpuTime().Seconds()
			r.PeakBytes = max(peak, int64(machine.InUse()))
			return folder.save(r)
		}
	}
}

func (f *Folder) carryOut(o order, fraction *atomic.Uint64) Record {
	s, err := scenario.Load(f.scenarioPath(o.Run.Scenario))
	if o.OnlySetUp {
		return setUp(o.Run, s)
	}
	if err != nil {
		return Record{Run: o.Run, Error: err.Error()}
	}
	s.Seed = &o.Run.Seed
	s.Source = nil // the key says more than a line of the stored copy
	progress := func(p sim.Progress) { fraction.Store(math.Float64bits(p.Fraction)) }
	// Points are compared with each other, so none may change its engine unasked.
	return simulate(o.Run, s, sim.Options{Threads: o.Threads, Progress: progress, SkipPerfectNetwork: true, KeepEngine: true})
}

func simulate(run Run, s *scenario.Scenario, options sim.Options) Record {
	ctx, release := machine.Guard(context.Background())
	defer release()
	result, err := sim.Run(ctx, s, options)
	if err != nil {
		return Record{Run: run, Error: err.Error()}
	}
	r := Record{
		Run:        run,
		Engine:     result.Summary.Engine,
		Unreliable: result.Summary.Unreliable,
		Ended:      result.Summary.Ended,
		Trouble:    runfolder.HasTrouble(&result.Summary),
		Figures:    figuresOf(result),
		BySize:     result.Summary.BySize,
		Controls:   result.Summary.Controls,
		Cabling:    &Cabling{result.Summary.Switches, result.Cables()},
	}
	for _, found := range result.Summary.Findings {
		if code := string(found.Code); found.Severity != finding.Info && !slices.Contains(r.Findings, code) {
			r.Findings = append(r.Findings, code)
		}
	}
	return r
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for oneself
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
