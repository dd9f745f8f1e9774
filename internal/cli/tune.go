package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/config/plan"
	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/study/tune"
	"github.com/sluice/sluice/internal/web/plot"
)

type tuneFlags struct {
	manyFlags
	objective, chip, system string
	keep                    []string
	runs                    int
	lossPercent             float64
}

const (
	tuneFile   = "tune.json"
	trialsFile = "trials.csv"
	winnerDir  = "winner"
)

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune FILE...",
		Short: "Search for the best ECN, DCQCN and buffer settings",
		Long: `Search ECN thresholds, DCQCN parameters, alpha and queue pairs per connection, among values that check
accepts and that devices can take. Then test the winner against the start, on seeds that the search never saw.

Each FILE is a workload, as sim takes it, and all are on one fabric, whose settings are the start.
With --out, the same command goes on after an interruption, and the winner is written as scenarios and as a plan.

Exit status: 0 if the winner is better beyond noise and within the limits, 1 if not, 2 for bad input.`,
		Example: `  sluice example storage > storage.yaml
  sluice tune storage.yaml --out tuned
  sluice tune day.yaml night.yaml --topology fabric.yaml --objective pause-time --keep alpha --chip spectrum3 --out tuned`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("name the scenarios to tune for"))
			}
			return nil
		},
		RunE: f.run,
	}
	f.declare(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.objective, "objective", string(tune.Slowdown),
		"`what` to make small: slowdown (its p99), job-time or pause-time")
	flags.Float64Var(&f.lossPercent, "throughput-loss", 10, "give up at most this `percentage` of bulk throughput")
	flags.StringSliceVar(&f.keep, "keep", nil,
		"leave these `keys` as they are; a part of one will do, such as alpha, ecn or cc")
	const testSeeds = 10
	flags.IntVar(&f.runs, "runs", 500, fmt.Sprintf(
		"simulate each workload at most `N` times; the least is %d with %d seeds, and %d with 2",
		tune.LeastRuns(testSeeds), testSeeds, tune.LeastRuns(2)))
	flags.IntVar(&f.seeds, "seeds", testSeeds, "test the winner on `N` seeds")
	flags.StringVar(&f.chip, "chip", "", "plan the switches too, for this chip: a `profile`'s name, or a file")
	flags.StringVar(&f.system, "os", "", "write for this `system`: sonic or nvue (default sonic)")
	flags.StringVar(&f.out, "out", "", "keep the runs, report.html and the winner in this `folder`")
	_ = cmd.RegisterFlagCompletionFunc("objective",
		cobra.FixedCompletions(tune.Objectives, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *tuneFlags) validate() error {
	switch {
	case !slices.Contains(tune.Objectives, f.objective):
		return errors.New("--objective: " + problem.Unknown("objective", f.objective, tune.Objectives))
	case !(f.lossPercent >= 0 && f.lossPercent <= 100):
		return errors.New("--throughput-loss must be from 0 to 100")
	case f.system != "" && !slices.Contains(plannedSystems, f.system):
		return errors.New("--os: " + problem.Unknown("system", f.system, plannedSystems))
	case f.system != "" && f.chip == "":
		return errors.New("--os needs --chip")
	}
	return f.manyFlags.validate(2)
}

func (f *tuneFlags) request(cmd *cobra.Command, paths []string) (r tune.Request, err error) {
	r = tune.Request{
		Objective:      tune.Objective(f.objective),
		ThroughputLoss: f.lossPercent / 100,
		Keep:           f.keep,
		Runs:           f.runs,
		TestSeeds:      f.seeds,
		Plan: plan.Request{
			MTU:          plannedMTU,
			SmallPercent: 100,
			System:       site.System(f.system),
			Length:       plannedLength,
		},
	}
	for _, path := range paths {
		input, err := f.load(cmd, path)
		if err != nil {
			return r, err
		}
		r.AddWorkload(path, input.Scenario)
	}
	r.FirstSeed = *cmp.Or(r.Workloads[0].Seed, new(uint64(1)))
	r.Chip, err = sitefiles.Chip(f.chip)
	return r, err
}

func (f *tuneFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.validate(); err != nil {
		return usageError(cmd, err)
	}
	request, err := f.request(cmd, paths)
	if err != nil {
		return err
	}
	tuner, err := tune.New(request)
	if err != nil {
		return err
	}
	for _, warning := range tuner.Warnings {
		warn(cmd, warning)
	}
	dir := f.out
	if dir == "" {
		if dir, err = os.MkdirTemp("", "sluice-tune"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if err := outfile.CheckSetAside(filepath.Join(dir, winnerDir)); err != nil {
		return err
	}
	folder, err := openFolder(cmd, outfile.Tuning, dir, tuneFile, trialsFile, studyReportFile, plot.File,
		winnerDir, sweep.GridFile)
	if err != nil {
		return err
	}
	defer folder.Close()
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	result, err := f.search(ctx, cmd, tuner, folder)
	if err != nil && ctx.Err() != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Interrupted. With --out, the same command goes on from here.")
		return errTrouble
	} else if err != nil {
		return err
	}
	// The result is saved even if it cannot be printed.
	printErr := printResult(cmd, f.json, result, report.Tune)
	return cmp.Or(f.save(cmd, folder, tuner, result), printErr, troubleIf(result.Verdict != tune.Better))
}

func (f *tuneFlags) search(
	ctx context.Context, cmd *cobra.Command, tuner *tune.Tuner, folder *sweep.Folder,
) (*tune.Result, error) {
	pool, err := f.pool()
	if err != nil {
		return nil, err
	}
	progress := newProgress(cmd.ErrOrStderr())
	defer progress.clear()
	return tuner.RunIn(ctx, folder, pool, func(p tune.Progress) {
		progress.show(p.Fraction, func() string { return fmt.Sprintf("%d of at most %d runs over", p.Over, p.Most) })
	})
}

func (f *tuneFlags) save(cmd *cobra.Command, folder *sweep.Folder, tuner *tune.Tuner, result *tune.Result) error {
	if f.out == "" {
		return nil
	}
	exported, err := tuner.Export(result)
	if err != nil {
		return err
	}
	page := report.TunePage(result)
	err = writeOutputs(cmd, folder, false,
		output{tuneFile, outfile.JSON(result)},
		output{trialsFile, result.WriteCSV},
		output{plot.File, page.WritePlots},
		output{studyReportFile, page.WriteHTML})
	if err != nil {
		return err
	}
	dir := filepath.Join(f.out, winnerDir)
	if err := tune.WriteWinner(dir, exported, warner(cmd)); err != nil || len(exported) == 0 {
		return err
	}
	hint := ""
	if f.chip == "" {
		hint = " Add --chip for the switches' configurations."
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nThe winner is in %s.%s\n", dir, hint)
	return nil
}
