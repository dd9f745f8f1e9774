package simcounters

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

var (
	firstSeed = flag.Uint64("first", 3001,
		"the first seed of BenchmarkRecall; the rules were developed on those below 2,000")
	perFamily  = flag.Int("faults", 32, "its cases in each family of faults")
	busyRuns   = flag.Int("healthy", 200, "its healthy runs with jobs, and as many without")
	onlyFamily = flag.String("family", "", "a regular expression for its only families")
)

func (t *trial) run(tb testing.TB, seed uint64, options sim.Options) *sim.Result {
	tb.Helper()
	s, err := scenario.Parse("trial.yaml", t.scenario(seed))
	if err != nil {
		tb.Fatalf("%v\n%s", err, t.scenario(seed))
	}
	options.Threads = 1
	result, err := sim.Run(tb.Context(), s, options)
	if err != nil {
		tb.Fatalf("%v\n%s", err, t.scenario(seed))
	}
	return result
}

// drawn draws trials from a seed until one's fault takes effect.
func drawn(tb testing.TB, seed uint64, draw func(seed uint64) *trial) (*trial, *Recording) {
	tb.Helper()
	for try := range uint64(50) {
		t := draw(seed<<8 | try)
		result := t.run(tb, seed, sim.Options{Sample: true})
		if t.jobHosts != nil && t.causes != nil {
			sound := *t
			sound.faults = nil
			sound.noise = nil
			t.hurt = hurtJobs(result, sound.run(tb, seed, sim.Options{}))
		}
		if t.jobHosts == nil && t.tookEffect(result) || t.jobHosts != nil && t.leftItsMarks(result) {
			recording, err := Of(result)
			if err != nil {
				tb.Fatal(err)
			}
			if t.hidesRates {
				hideRates(tb, recording, result.Scenario)
			}
			return t, recording
		}
	}
	tb.Fatalf("no fault of seed %d took effect", seed)
	return nil, nil
}

// hideRates has every port report the rate that it was cabled for.
func hideRates(tb testing.TB, r *Recording, faulty *scenario.Scenario) {
	tb.Helper()
	s := *faulty
	s.Faults = nil
	sound, err := New(&s)
	if err != nil {
		tb.Fatal(err)
	}
	r.model = sound.model
	r.Cabling = sound.Cabling
}

func simulated(tb testing.TB, kind diagnose.Kind, seed uint64, slowdown int64) (*trial, *Recording) {
	tb.Helper()
	return drawn(tb, seed, func(seed uint64) *trial { return newTrial(kind, seed, slowdown) })
}

// simulatedWithJobs takes the shapes of fabric in turn.
func simulatedWithJobs(tb testing.TB, family int, inject func(*trial), seed uint64) (*trial, *Recording) {
	tb.Helper()
	shape := jobFabrics[seed%uint64(len(jobFabrics))]
	t, recording := drawn(tb, seed, func(seed uint64) *trial { return newJobTrial(inject, shape, seed<<8|uint64(family)) })
	if recording.Cabling.IsInfiniBand() != (shape == infiniBand) {
		tb.Fatalf("this is no %s fabric:\n%s", shape, t.scenario(seed))
	}
	return t, recording
}

// polling is how the engine gets to see a run.
type polling struct {
	every            units.Time // at least; each device is up to a quarter slower, and has a phase of its own
	withoutDurations bool
	silentShare      float64
	seed             uint64
}

func (p polling) diagnose(r *Recording) diagnose.Report {
	random := rand.New(rand.NewPCG(p.seed, 0))
	nodes := len(r.Cabling.Graph.Nodes)
	due := make([]units.Time, nodes)
	for i, node := range random.Perm(nodes) {
		due[node] = units.Time(random.Int64N(int64(p.every)))
		if float64(i)+0.5 < p.silentShare*float64(nodes) {
			due[node] = units.Never
		}
	}
	engine := diagnose.New(r.Cabling, diagnose.Options{})
	engine.SetJobs(r.Jobs)
	nextRound := p.every
	for instant, now := range r.Instants {
		for node := range due {
			if due[node] > now {
				continue
			}
			s := r.Snapshot(graph.NodeID(node), instant)
			for i := 0; p.withoutDurations && i < len(s.Lanes); i++ {
				s.Lanes[i].Remove(telemetry.PausedNs, telemetry.PausingNs)
			}
			engine.Observe(&s)
			due[node] = now + p.every + units.Time(random.Int64N(int64(p.every/4)))
		}
		if now >= nextRound {
			engine.Diagnose(telemetry.InstantOf(now))
			nextRound += p.every
		}
	}
	return engine.Diagnose(telemetry.InstantOf(r.Instants[len(r.Instants)-1]))
}

// judge asks of a healthy run that it have no warning, and of any other that its causes come first, in any order.
// Only an incast, which is no fault, may be less than a warning.
func (t *trial) judge(r diagnose.Report) (isRight bool, first string) {
	isRight = len(r.Incidents) >= len(t.causes)
	for at, i := range r.Incidents[:min(len(r.Incidents), max(1, len(t.causes)))] {
		first += fmt.Sprintf("\n    %s at %s: %s %v", i.Kind, i.Culprit, i.Message, i.Evidence[:min(2, len(i.Evidence))])
		if at >= len(t.causes) {
			return i.Severity == finding.Info, first
		}
	}
	for _, c := range t.causes {
		isRight = isRight && slices.ContainsFunc(r.Incidents[:len(t.causes)], func(i diagnose.Incident) bool {
			isGraveEnough := i.Severity != finding.Info || i.Kind == diagnose.Incast
			return isGraveEnough && slices.Contains(c.kinds, i.Kind) && slices.Contains(c.culprits, i.Culprit)
		})
	}
	return isRight, cmp.Or(first, "nothing")
}

// asRun is what sluice diagnose makes of a run folder.
func asRun(r *Recording) diagnose.Report {
	report, _ := r.Diagnose(0, diagnose.Context{}) // only a question about a job can fail
	return report
}

// namedJobs are those of the errors and warnings.
func namedJobs(r diagnose.Report) (named []string) {
	for _, i := range r.Incidents {
		if i.Severity != finding.Info {
			named = append(named, i.Jobs...)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// A score counts cases.
type score struct {
	cases int
	// Right as sluice diagnose reads a run, as sluice watch would poll it, and so with a fifth of the devices silent.
	right [3]int
	// withHurt are those in which a job was hurt, and allNamed those of them in which every such job was named.
	withHurt, allNamed  int
	unhurt, namedUnhurt int // jobs
	atOwnHost           int // those of namedUnhurt that have the fault at a host of their own
}

type scoreboard struct {
	names  []string
	scores map[string]*score
}

func (b *scoreboard) add(t *trial, r *Recording, seed uint64, rows ...string) {
	const fifth = 0.2
	isWithoutDurations := seed/uint64(len(jobFabrics))%2 == 0
	reports := [...]diagnose.Report{
		asRun(r),
		polling{units.Millisecond, isWithoutDurations, 0, seed}.diagnose(r),
		polling{units.Millisecond, isWithoutDurations, fifth, seed}.diagnose(r),
	}
	one := score{cases: 1}
	for i, report := range reports {
		if isRight, first := t.judge(report); isRight {
			one.right[i] = 1
		} else if i < 2 {
			fmt.Printf("%s, seed %d, view %d, %s %s, %v, hurt %v: %s\n", rows[0], seed, i, t.shape, t.cc, t.faults, t.hurt, first)
		}
	}
	named := namedJobs(reports[1])
	for _, j := range r.Jobs {
		isNamed := slices.Contains(named, j.ID)
		if t.causes != nil && !slices.Contains(t.hurt, j.ID) {
			one.unhurt++
			one.namedUnhurt += int(telemetry.OneIf(isNamed))
			one.atOwnHost += int(telemetry.OneIf(isNamed && slices.ContainsFunc(j.Nodes, t.isCulprit)))
		}
	}
	if t.hurt != nil {
		one.withHurt = 1
		if slices.ContainsFunc(t.hurt, func(job string) bool { return !slices.Contains(named, job) }) {
			fmt.Printf("%s, seed %d, %s %s, %v: hurt %v, named %v\n", rows[0], seed, t.shape, t.cc, t.faults, t.hurt, named)
		} else {
			one.allNamed = 1
		}
	}
	for _, row := range rows {
		b.row(row).add(one)
	}
}

func (b *scoreboard) row(name string) *score {
	if b.scores[name] == nil {
		b.names = append(b.names, name)
		b.scores[name] = &score{}
	}
	return b.scores[name]
}

func (s *score) add(more score) {
	s.cases += more.cases
	for i := range s.right {
		s.right[i] += more.right[i]
	}
	s.withHurt += more.withHurt
	s.allNamed += more.allNamed
	s.unhurt += more.unhurt
	s.namedUnhurt += more.namedUnhurt
	s.atOwnHost += more.atOwnHost
}

// BenchmarkRecall prints how often the engine is right, and each case in which it is not.
func BenchmarkRecall(b *testing.B) {
	board := scoreboard{scores: map[string]*score{}}
	seedsOf := func(family string, count int) (seeds []uint64) {
		for i := 0; i < count && regexp.MustCompile(*onlyFamily).MatchString(family); i++ {
			seeds = append(seeds, *firstSeed+uint64(i))
		}
		return seeds
	}
	for _, kind := range faultKinds {
		for _, seed := range seedsOf("flows/"+string(kind), *perFamily) {
			if kind != diagnose.Incast {
				t, recording := simulated(b, kind, seed, 1)
				board.add(t, recording, seed, "flows/"+string(kind), "all faults")
			}
		}
	}
	for i, family := range jobFaults {
		for _, seed := range seedsOf("jobs/"+family.name, *perFamily) {
			t, recording := simulatedWithJobs(b, i, family.inject, seed)
			board.add(t, recording, seed, "jobs/"+family.name, "on "+t.shape, "all faults")
		}
	}
	for _, seed := range seedsOf("flows/healthy", *busyRuns) {
		t, recording := simulated(b, healthy, seed, 1)
		board.add(t, recording, seed, "flows/healthy")
	}
	for _, seed := range seedsOf("jobs/healthy", *busyRuns) {
		t, recording := simulatedWithJobs(b, len(jobFaults), nil, seed)
		board.add(t, recording, seed, "jobs/healthy")
	}
	fmt.Printf("%-24s %5s %5s %6s %6s  %-10s %-12s %s\n", "", "cases", "run", "polled", "silent", "hurt named",
		"unhurt named", "at own host")
	for _, name := range slices.Sorted(slices.Values(board.names)) {
		s := board.scores[name]
		fmt.Printf("%-24s %5d %5d %6d %6d  %3d of %-3d %3d of %-5d %3d\n", name, s.cases, s.right[0], s.right[1], s.right[2],
			s.allNamed, s.withHurt, s.namedUnhurt, s.unhurt, s.atOwnHost)
	}
	b.ReportMetric(0, "ns/op")
}

func TestEachFaultUnderJobsIsNamedWithTheJobsThatItHurts(t *testing.T) {
	for i, family := range jobFaults {
		t.Run(family.name, func(t *testing.T) {
			t.Parallel()
			trial, recording := simulatedWithJobs(t, i, family.inject, uint64(i))
			report := asRun(recording)
			if isRight, first := trial.judge(report); !isRight {
				t.Errorf("%v was taken for %s", trial.faults, first)
			}
			for _, job := range trial.hurt {
				if !slices.Contains(namedJobs(report), job) {
					t.Errorf("%v hurt %s, and only %v are named", trial.faults, job, namedJobs(report))
				}
			}
		})
	}
}

// The rates are those of a fabric slowed down so many thousand times as the polls are seconds apart.
func TestEachKindIsNamedWithPollsOfSeconds(t *testing.T) {
	for i, kind := range append(slices.Clone(faultKinds), healthy) {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			seconds := int64(1 + 9*i/len(faultKinds))
			trial, recording := simulated(t, kind, 1, 1000*seconds)
			for _, withoutDurations := range []bool{false, true} {
				isRight, first := trial.judge(
					polling{units.Time(seconds) * units.Second, withoutDurations, 0, 1}.diagnose(recording))
				if !isRight {
					t.Errorf("polled every %d s, the fault at %v was taken for %s", seconds, trial.culprits, first)
				}
			}
		})
	}
}
