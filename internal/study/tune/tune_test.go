package tune

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config/check"
	"github.com/sluice/sluice/internal/config/plan"
	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/config/sitescenario"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

const fabric = `
topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 3}, host_links: {rate: 100Gbps}, fabric_links: {rate: 400Gbps}}
switch: {buffer: {size: 12MiB}, priorities: {3: {ecn: {pmax: 0.2}}}}
overrides: [{devices: [leaf1], switch: {buffer: {alpha: 0.125}, ecn: {kmin: {100Gbps: 400KB, 400Gbps: 1.6MB}}}}]
workload: [{incast: {size: 10KB}}, {job: {ranks: 4, steps: [{collective: all-reduce, size: 1MB}]}}]`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func request(seed uint64, runs int) Request {
	return Request{
		Workloads: []Workload{
			{"w", must(scenario.Parse("w.yaml", fabric))},
		},
		Objective:      Slowdown,
		ThroughputLoss: 0.1,
		Runs:           runs,
		FirstSeed:      seed,
		TestSeeds:      6,
		Plan:           plan.Request{MTU: 9100, SmallPercent: 100, Length: units.Metre},
	}
}

// landscape stands in for the simulator, so that the truth is known. It gives slowdown and pause time.
func landscape(of func(f *inForce, seed uint64, luck float64) (slowdown, paused float64)) Simulate {
	return func(_ context.Context, files sweep.Files, runs []sweep.Run) (records []*sweep.Record, _ error) {
		for _, run := range runs {
			s := must(scenario.Parse("run.yaml", string(files[string(run.Scenario)+".yaml"])))
			luck := rand.New(rand.NewChaCha8([32]byte([]byte(fmt.Sprintf("%32v", run.String()))))).Float64()
			slowdown, paused := of(must(settingsInForce([]*scenario.Scenario{s})), run.Seed, luck)
			records = append(records, &sweep.Record{Run: run, Figures: map[string]float64{
				sweep.TailSlowdown: slowdown,
				sweep.ShortLatency: slowdown,
				sweep.PauseTime:    paused,
				sweep.BulkRate:     50 + luck,
			}})
		}
		return records, nil
	}
}

func kminOf(f *inForce) float64 { return float64(f.Marking[100*units.Gbps].Min) }

// slope is best at a kmin of 40 KB, and better still with a low alpha, which however pauses more.
func slope(f *inForce, seed uint64, luck float64) (slowdown, paused float64) {
	return (1 + math.Abs(math.Log(kminOf(f)/40e3)) + float64(f.Alpha)) * (1 + float64(seed%3)/10 + luck/10), 1 / float64(
		f.Alpha)
}

func TestItFindsTheBestWithinTheLimits(t *testing.T) {
	for seed := range uint64(3) {
		refusable := 0
		r := must(
			must(New(request(seed, 150))).Run(
				t.Context(),
				landscape(func(f *inForce, seed uint64, luck float64) (float64, float64) {
					for _, found := range check.Run(f.site, check.Options{}).Findings {
						if found.Code == finding.ECNAfterPFC && found.Severity != finding.Info {
							refusable++
						}
					}
					return slope(f, seed, luck)
				}),
			),
		)
		winner := must(settingsInForce(r.winner.scenarios))
		if r.Verdict != Better || r.Change.Mean > -0.4 || winner.Alpha < 0.125 || winner.differ || r.Runs > 150 {
			t.Errorf("seed %d: %s by %v with %v, in %d runs", seed, r.Verdict, r.Change.Mean, r.Settings, r.Runs)
		}
		if r.Refused == 0 || refusable > 0 {
			t.Errorf("seed %d: %d settings were refused, and %d runs should have been", seed, r.Refused, refusable)
		}
		for _, row := range r.rows {
			if slices.Contains(r.Seeds.Test, row.Seed) != (row.values[0] == string(Test)) {
				t.Errorf("seed %d was used in the %s", row.Seed, row.values[0])
			}
		}
	}
}

func TestEveryTrialThatLooksBetterThanTheWinnerHasAReason(t *testing.T) {
	r := must(must(New(request(1, 150))).Run(t.Context(), landscape(slope)))
	var reasons []string
	for i, trial := range r.Trials {
		isWinner := slices.Equal(trial.Values, r.winner.values)
		looksBetter := trial.Objective < r.Change.Mean && !isWinner
		if looksBetter && trial.Rejected == "" || !looksBetter && !trial.OnFront && trial.Rejected != "" {
			t.Errorf("trial %d, at %v against %v, has the reason %q", i, trial.Objective, r.Change.Mean, trial.Rejected)
		}
		if trial.Rejected != "" && !trial.WithinLimits && !strings.Contains(trial.Rejected, "pause time in w rose by") {
			t.Errorf("trial %d pauses more, but has the reason %q", i, trial.Rejected)
		}
		reasons = append(reasons, trial.Rejected)
	}
	if !strings.Contains(strings.Join(reasons, ""), "must not rise") {
		t.Errorf("no trial is rejected for its pauses: %q", reasons)
	}
}

func TestALuckyTrialIsRejectedByTheFinal(t *testing.T) {
	r := must(must(New(request(1, 150))).Run(t.Context(),
		landscape(func(_ *inForce, _ uint64, luck float64) (float64, float64) { return 1 + luck, 0 })))
	for _, want := range []string{"on the final's 3 seeds, it gave", "one seed proves little"} {
		if !slices.ContainsFunc(r.Trials, func(trial Trial) bool { return strings.HasPrefix(trial.Rejected, want) }) {
			t.Errorf("no reason begins with %q", want)
		}
	}
}

func TestTheLeastRunsAreEnough(t *testing.T) {
	least := LeastRuns(6)
	if _, err := New(request(1, least-1)); err == nil || !strings.Contains(err.Error(), fmt.Sprint("from ", least)) {
		t.Errorf("one run fewer gives %v", err)
	}
	if r := must(must(New(request(1, least))).Run(t.Context(), landscape(slope))); r.Runs > least || len(r.Seeds.Search) == 0 {
		t.Errorf("it took %d runs of %d, and searched on %v", r.Runs, least, r.Seeds.Search)
	}
}

func TestLuckIsNotTakenForGain(t *testing.T) {
	verdicts := map[Verdict]int{}
	for seed := range uint64(10) {
		noise := landscape(func(_ *inForce, _ uint64, luck float64) (float64, float64) { return 1 + luck, 0 })
		verdicts[must(must(New(request(100*seed, 50))).Run(t.Context(), noise)).Verdict]++
	}
	if verdicts[Better] > 1 || verdicts[WithinNoise] < 5 {
		t.Error(verdicts)
	}
}

func TestVerdicts(t *testing.T) {
	// What every setting but the start does, before the test and in it.
	for want, figures := range map[Verdict][2][2]float64{
		Better: {{1, 2}, {1, 2}}, Worse: {{1, 2}, {3, 2}}, BeyondLimits: {{1, 2}, {1, 2.1}}, NoWinner: {{1, 2.1}, {1, 2}},
	} {
		r := must(
			must(New(request(0, 50))).Run(
				t.Context(),
				landscape(func(f *inForce, seed uint64, _ float64) (float64, float64) {
					switch {
					case f.given.CC.Params == nil:
						return 2, 2
					case seed >= 6:
						return figures[0][0], figures[0][1]
					}
					return figures[1][0], figures[1][1]
				}),
			),
		)
		if r.Verdict != want {
			t.Errorf("got %s, want %s", r.Verdict, want)
		}
	}
}

func TestWorkloadsCountAlike(t *testing.T) {
	of := func(values ...float64) (o outcome) {
		for _, value := range values {
			o = append(o, []*sweep.Record{{Figures: map[string]float64{sweep.PauseTime: value}}})
		}
		return o
	}
	p := pair{tried: of(500, 1, 7), start: of(1000, 1, 0)}
	tuner := Tuner{Request: Request{Workloads: []Workload{{Name: "a"}, {Name: "b"}, {Name: "c"}}}}
	broken, _ := tuner.broken(p)
	if p.change(sweep.PauseTime).Mean != -0.25 || fmt.Sprint(namesOf(broken)) != "[pause time in c]" {
		t.Error(p.change(sweep.PauseTime), broken)
	}
}

// Whatever is drawn must come back unchanged from the devices' files.
func TestTheExportHasWhatWasSimulated(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	compared := 0
	for i := range 24 {
		r := request(1, 100)
		r.Chip = must(sitefiles.Chip("spectrum3"))
		r.Plan.System = []site.System{site.SONiC, site.NVUE}[i%2]
		s := &session{Tuner: must(New(r)), candidates: map[string]*candidate{}, result: &Result{}}
		x := make([]float64, len(s.space.knobs))
		for n := range x {
			x[n] = 2 * random.NormFloat64()
		}
		c := s.candidateAt(x)
		dir := t.TempDir()
		if c.refusal != nil {
			continue
		}
		for _, file := range must(s.Export(&Result{winner: c})) {
			path := filepath.Join(dir, file.Name)
			if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(file.Text), 0o666) != nil {
				t.Fatal(path)
			}
		}
		want := must(settingsInForce([]*scenario.Scenario{must(scenario.Load(filepath.Join(dir, "w.yaml")))}))
		if got := s.space.valuesOf(want); !slices.Equal(got, c.values) || want.rounded != nil {
			t.Errorf("the scenario has %v, want %v; rounded: %v", got, c.values, want.rounded)
		}
		got := &inForce{Tuned: plan.Tuned{Marking: map[units.Rate]site.RED{}, DCQCN: map[string]int64{}}}
		read := must(sitefiles.Read([]string{filepath.Join(dir, planDir)}, r.Chip)).Site
		for _, d := range read.Devices {
			if d.Kind == site.Switch {
				got.readSwitch(d)
			} else if got.QueuePairs = d.RDMA.QueuePairs.V; len(d.RDMA.DCQCN) != len(sitescenario.NICParameters) {
				t.Errorf("%s has %v", d.Name, d.RDMA.DCQCN)
			}
			for name, value := range d.RDMA.DCQCN {
				got.DCQCN[name] = value.V
			}
		}
		compared++
		if fmt.Sprint(got.Tuned) != fmt.Sprint(want.Tuned) || got.differ ||
			check.Run(read, check.Options{}).Has(finding.Warning) {
			t.Errorf("%s has\n%v, want\n%v", r.Plan.System, got.Tuned, want.Tuned)
		}
	}
	if compared < 4 {
		t.Errorf("only %d were accepted", compared)
	}
}

func TestWithoutAChipNoFileIsEmpty(t *testing.T) {
	withoutJob, _, _ := strings.Cut(fabric, ", {job")
	for text, want := range map[string]string{
		fabric: "w.yaml plan/hosts/dcqcn.sh plan/hosts/nccl.env", fabric + "\ncc: {algorithm: hpcc}": "w.yaml plan/hosts/nccl.env",
		withoutJob + "]": "w.yaml plan/hosts/dcqcn.sh",
	} {
		r := request(1, 100)
		r.Workloads[0].Scenario = must(scenario.Parse("w.yaml", text))
		tuner := must(New(r))
		var names []string
		for _, file := range must(tuner.Export(&Result{winner: tuner.start})) {
			names = append(names, file.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeptSettingsStay(t *testing.T) {
	r := request(1, 100)
	r.Keep = []string{"cc", "alpha", "switch.ecn.kmin", "queue_pairs"}
	if got := strings.Join(must(New(r)).space.keys(), " "); got != kmaxKey+" "+pmaxKey {
		t.Error(got)
	}
}

// doubting marks the runs of a simulator as unreliable where a test says so.
func doubting(simulate Simulate, isDoubted func(*sweep.Record, *inForce) bool) Simulate {
	return func(ctx context.Context, files sweep.Files, runs []sweep.Run) ([]*sweep.Record, error) {
		records, err := simulate(ctx, files, runs)
		for _, r := range records {
			s := must(scenario.Parse("run.yaml", string(files[string(r.Scenario)+".yaml"])))
			if isDoubted(r, must(settingsInForce([]*scenario.Scenario{s}))) {
				r.Unreliable = []string{"packets were lost"}
			}
		}
		return records, err
	}
}

func TestItNeverChoosesOnAnUnreliableRun(t *testing.T) {
	const leastTrusted = 80e3 // twice the best kmin
	tuner := must(New(request(0, 100)))
	startKmin := kminOf(must(settingsInForce(tuner.start.scenarios)))
	run := func(isDoubted func(*sweep.Record, *inForce) bool) (*Result, error) {
		return tuner.Run(t.Context(), doubting(landscape(slope), isDoubted))
	}

	r := must(run(func(_ *sweep.Record, f *inForce) bool { return kminOf(f) < leastTrusted && kminOf(f) != startKmin }))
	if r.Unreliable == 0 || r.winner != nil && kminOf(must(settingsInForce(r.winner.scenarios))) < leastTrusted {
		t.Errorf("%d runs were unreliable, and the winner is %v", r.Unreliable, r.Settings)
	}

	r = must(run(func(record *sweep.Record, f *inForce) bool { return record.Seed == 0 && kminOf(f) != startKmin }))
	if r.Verdict != Unreliable || r.winner != nil {
		t.Errorf("with an unreliable test, the verdict is %s", r.Verdict)
	}

	if _, err := run(func(*sweep.Record, *inForce) bool { return true }); err == nil {
		t.Error("an unreliable start was accepted")
	}
}
