package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/scenario"
)

type sweepFlags struct {
	manyFlags
	vary, sbatch []string
	designs      string
	slurm, retry bool
}

const (
	resultsFile      = "results.csv"
	pointsFile       = "points.csv"
	sizesFile        = "slowdown-by-size.csv"
	controlsFile     = "controls.csv"
	sweepSummaryFile = "summary.json"
)

func sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep FILE",
		Short: "Run a scenario over a grid of settings and seeds",
		Long: `Run a scenario with every combination of some values, on several seeds, here or as a Slurm job array.
The folder gets results.csv, with a row for each run, points.csv, with one for each combination, and
report.html. Where fabrics differ, each has its switches, ports, optics and cost beside its step time,
and those that no other beats on both are marked.

FILE is whatever sim takes. However a sweep was stopped, the same command goes on with it, and so does
naming its folder in place of FILE. Values and seeds may be added; any other change is refused.

Exit status: 0 if every run is done, 1 if one failed, had trouble or is still to do, 2 for bad input.`,
		Example: `  sluice example incast > incast.yaml
  sluice sweep incast.yaml --vary cc.algorithm=dcqcn-nic,hpcc --vary workload.0.incast.senders=4,8,16 --out grid
  sluice sweep grid
  sluice sweep incast.yaml --vary switch.buffer.alpha=0.125,0.5,2 --seeds 50 --out alphas --slurm --sbatch=--time=30`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, fmt.Errorf("sweep takes one FILE or folder, not %d", len(args)))
			}
			return nil
		},
		RunE: f.run,
	}
	f.declare(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.vary, "vary", nil, "try each value of a key, as `key=a,b,c`; may be repeated")
	flags.StringVar(&f.designs, "designs", "", "try each design in this `file`, and cost the fabrics by its prices")
	flags.IntVar(&f.seeds, "seeds", 5, "run each point on `N` seeds")
	flags.StringVar(&f.out, "out", "", "keep the sweep in this `folder`")
	flags.BoolVar(&f.retry, "retry", false, "do the runs that failed again")
	flags.BoolVar(&f.slurm, "slurm", false, "run as a Slurm job array; --memory is then for each run")
	flags.StringArrayVar(&f.sbatch, "sbatch", nil, "pass this `option` to sbatch; may be repeated")
	return cmd
}

func (f *sweepFlags) validate() error {
	if f.sbatch != nil && !f.slurm {
		return errors.New("--sbatch needs --slurm")
	}
	for _, option := range f.sbatch {
		if err := sweep.CheckSbatchOption(option); err != nil {
			return fmt.Errorf("--sbatch=%s: %w", problem.Clip(option), err)
		}
	}
	return f.manyFlags.validate(1)
}

func (f *sweepFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.validate(); err != nil {
		return usageError(cmd, err)
	}
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	grid, files, err := f.grid(ctx, cmd, args[0])
	if ctx.Err() != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Interrupted before any run.")
		return errTrouble
	} else if err != nil {
		return err
	}
	folder, err := openFolder(cmd, outfile.Sweep, f.out, sweep.GridFile,
		resultsFile, pointsFile, sizesFile, controlsFile, sweepSummaryFile, studyReportFile, plot.File)
	if err != nil {
		return err
	}
	defer folder.Close()
	if !f.slurm && folder.HasJobs(ctx) {
		return problem.At(f.out, 0,
			"Slurm is still at work on this sweep; add --slurm to wait for it, or end it with scancel --name %s",
			folder.JobName())
	}
	isChanged, err := folder.Begin(grid, files, f.retry)
	if isChanged {
		fmt.Fprintln(cmd.ErrOrStderr(), "The grid has changed. Every result in the folder belongs to the new one too.")
	}
	if err != nil {
		return err
	}
	runErr := f.runPending(ctx, cmd, folder, grid)
	if ctx.Err() != nil {
		runErr = nil
		fmt.Fprintln(cmd.ErrOrStderr(), "Interrupted; writing the results so far. The same command goes on from here.")
		if f.slurm {
			fmt.Fprintf(cmd.ErrOrStderr(), "The jobs keep running; scancel --name %s ends them.\n", folder.JobName())
		}
	}
	results := folder.Results(grid)
	if err := cmp.Or(runErr, saveSweep(cmd, folder, results)); err != nil {
		return err
	}
	err = printResult(cmd, f.json, results, report.Sweep)
	fmt.Fprintf(cmd.ErrOrStderr(), "\nThe results are in %s.\n", f.out)
	if results.Failed > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(),
			"A run that failed stays so, whatever --memory or --timeout is given later, unless you add --retry.")
	}
	return cmp.Or(err, troubleIf(results.Done < results.Runs))
}

// grid gives no files if the path is a sweep's folder.
func (f *sweepFlags) grid(ctx context.Context, cmd *cobra.Command, path string) (*sweep.Grid, sweep.Files, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) && f.out == "" {
		return nil, nil, problem.At(path, 0, "no such file or folder")
	}
	if err == nil && info.IsDir() {
		settled := []string{
			"vary", "designs", "set", "seed", "seeds", "out", "topology", "tables", "config", "compat", "engine",
		}
		for _, name := range settled {
			if cmd.Flags().Changed(name) {
				return nil, nil, usageError(cmd,
					fmt.Errorf("--%s needs the scenario; a folder goes on as it began", name))
			}
		}
		f.out = path
		grid, err := sweep.ReadGrid(path)
		return grid, nil, err
	}
	if f.out == "" {
		return nil, nil, usageError(cmd, errors.New("name a folder for the sweep with --out"))
	}
	designs, err := f.readDesigns(cmd)
	if err != nil {
		return nil, nil, err
	}
	axes := designs.Axes()
	for _, text := range f.vary {
		axis, err := sweep.ParseAxis(text)
		if err != nil {
			return nil, nil, fmt.Errorf("--vary %s: %w", problem.Clip(text), err)
		}
		axes = append(axes, axis)
		if axis.Key == "seed" && slices.ContainsFunc([]string{"seed", "seeds"}, cmd.Flags().Changed) {
			return nil, nil, usageError(cmd, errors.New("--vary seed takes the place of --seed and --seeds"))
		}
	}
	input, err := f.load(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	pool, err := f.pool()
	if err != nil {
		return nil, nil, err
	}
	vet := func(s *scenario.Scenario) error {
		if !f.slurm { // the nodes may have more memory than this machine
			if err := model.CheckMemory(s); err != nil {
				return err
			}
		}
		return pool.Vet(ctx, s, warner(cmd))
	}
	seeds := sweep.SeedsFrom(*cmp.Or(input.Seed, new(uint64(1))), f.seeds)
	grid, files, err := sweep.NewGrid(input.Scenario, axes, seeds, vet)
	if err != nil {
		return nil, nil, err
	}
	grid.Costing = designs.Costing()
	return grid, files, nil
}

// readDesigns gives none if the flag is absent.
func (f *sweepFlags) readDesigns(cmd *cobra.Command) (*sweep.Designs, error) {
	if f.designs == "" {
		return &sweep.Designs{}, nil
	}
	file, err := textfile.Read(f.designs)
	if err != nil {
		return nil, err
	}
	designs, err := sweep.ReadDesigns(file)
	if err != nil {
		return nil, err
	}
	for _, set := range f.sets {
		key, _, _ := strings.Cut(set, "=")
		if name, found := designs.Replacing(key); found {
			warn(cmd, fmt.Sprintf("the design %q replaces --set %s; give it with --vary to change every design",
				problem.Clip(name), problem.Clip(key)))
		}
	}
	return designs, nil
}

func (f *sweepFlags) runPending(ctx context.Context, cmd *cobra.Command, folder *sweep.Folder, grid *sweep.Grid) error {
	debug.FreeOSMemory() // what checking the scenario took is for the runs
	all := grid.Runs()
	pending := folder.Pending(all)
	before := len(all) - len(pending)
	if before > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Runs that are over already: %d of %d.\n", before, len(all))
	}
	if stale := folder.OfOtherBuilds(all); stale > 0 {
		warner(cmd)(fmt.Sprintf("another build of this program ran %d of them, and they are not run again; "+
			"if an algorithm has changed, give a new --out", stale))
	}
	pool, err := f.pool()
	if err != nil || pending == nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr())
	told := map[sweep.ID]bool{}
	defer progress.clear()
	watcher := sweep.Watcher{
		Progress: func(p sweep.Progress) {
			progress.show(p.Fraction, func() string {
				return fmt.Sprintf("%d of %d runs over, %d running", before+p.Over, len(all), p.Running)
			})
		},
		Failed: func(r *sweep.Record) {
			if !told[r.Scenario] { // once for all its seeds
				told[r.Scenario] = true
				progress.clear()
				warn(cmd, grid.Name(r.Run)+" failed: "+r.Error)
			}
		},
	}
	if !f.slurm {
		return pool.Run(ctx, folder, pending, watcher)
	}
	tell := func(text string) {
		progress.clear()
		fmt.Fprintln(cmd.ErrOrStderr(), text)
	}
	cluster := sweep.Slurm{
		Command: []string{pool.Command[0], taskCommandName},
		Options: f.sbatch,
		AtOnce:  f.Parallel,
		Memory:  f.Memory,
		Timeout: f.Timeout,
		Tell:    tell,
	}
	return cluster.Run(ctx, folder, pending, watcher)
}

func saveSweep(cmd *cobra.Command, folder *sweep.Folder, results *sweep.Results) error {
	page := report.SweepPage(results)
	return writeOutputs(cmd, folder, results.Pending > 0,
		output{resultsFile, results.WriteCSV},
		output{pointsFile, results.WritePointsCSV},
		output{sizesFile, results.WriteSizesCSV},
		output{controlsFile, results.WriteControlsCSV},
		output{plot.File, page.WritePlots},
		output{studyReportFile, page.WriteHTML},
		output{sweepSummaryFile, outfile.JSON(results)})
}
