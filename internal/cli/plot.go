package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
)

type plotFlags struct {
	out, xLabel, yLabel   string
	formats, only, labels []string
	list, noTitle         bool
}

var (
	plotFormats = []string{"svg", "png", "pdf", "csv"}
	plotWriters = map[string]func(*plot.Plot, io.Writer) error{
		"svg": (*plot.Plot).WriteSVG,
		"png": (*plot.Plot).WritePNG,
		"pdf": (*plot.Plot).WritePDF,
		"csv": (*plot.Plot).WriteCSV,
	}
)

func plotCommand() *cobra.Command {
	var f plotFlags
	cmd := &cobra.Command{
		Use:   "plot FOLDER...",
		Short: "Write a report's plots as SVG, PNG, PDF and CSV",
		Long: `Write the plots of a folder's report.html as files that stand alone, each as wide as one or two columns of
a paper, with their data as CSV.

FOLDER is what --out wrote for sim, compare, sweep or tune. With up to eight folders of runs, the runs
are drawn over each other, as on the page of compare.

Exit status: 0 if the plots were written, and 2 for bad input.`,
		Example: `  sluice example incast > incast.yaml
  sluice sim incast.yaml --out before
  sluice sim incast.yaml --set cc.algorithm=hpcc --out after
  sluice plot before --list
  sluice plot before after --label DCQCN --label HPCC --only '*queue*' --format pdf --out figures`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > plot.Pens {
				return usageError(cmd, fmt.Errorf("plot takes from 1 to %d folders, not %d", plot.Pens, len(args)))
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "plots", "write to this `folder`")
	flags.StringSliceVar(&f.formats, "format", plotFormats, "write these `formats`")
	flags.StringSliceVar(&f.only, "only", nil, "write only the plots of these `names`, in which * stands for anything")
	flags.StringArrayVar(&f.labels, "label", nil,
		"give a run this `name` in legends; once for each (default: its folder)")
	flags.StringVar(&f.xLabel, "x-label", "", "label the horizontal axis with this `text`; the unit is added")
	flags.StringVar(&f.yLabel, "y-label", "", "label the vertical axis with this `text`")
	flags.BoolVar(&f.list, "list", false, "print the plots' names and titles, and write nothing")
	flags.BoolVar(&f.noTitle, "no-title", false, "leave out titles, for a figure that has a caption")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(plotFormats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *plotFlags) validate(folders int) error {
	for _, format := range f.formats {
		if !slices.Contains(plotFormats, format) {
			return errors.New("--format: " + problem.Unknown("format", format, plotFormats))
		}
	}
	switch {
	case len(f.formats) == 0:
		return errors.New("--format needs at least one format")
	case f.out == "":
		return errors.New("--out needs a folder")
	case f.labels != nil && folders == 1:
		return errors.New("--label is for several runs")
	case f.labels != nil && len(f.labels) != folders:
		return fmt.Errorf("give --label once for each of the %d folders, not %s",
			folders, wording.Counted(len(f.labels), "time"))
	}
	return nil
}

func (f *plotFlags) run(cmd *cobra.Command, dirs []string) error {
	if err := f.validate(len(dirs)); err != nil {
		return usageError(cmd, err)
	}
	plots, err := f.read(cmd, dirs)
	if err != nil {
		return err
	}
	if len(plots) == 0 {
		return problem.At(dirs[0], 0, "has nothing to plot")
	}
	if plots, err = f.choose(plots); err != nil {
		return err
	}
	if !f.list {
		if err := f.write(plots); err != nil {
			return err
		}
		defer fmt.Fprintf(cmd.ErrOrStderr(), "\nThe plots are in %s, as %s.\n", f.out, strings.Join(f.formats, ", "))
	}
	return report.PlotList(cmd.OutOrStdout(), plots)
}

func (f *plotFlags) read(cmd *cobra.Command, dirs []string) ([]plot.Plot, error) {
	if len(dirs) == 1 && isFolder(dirs[0]) {
		if plots, found, err := runfolder.ReadPlots(dirs[0]); found || err != nil {
			return plots, err
		}
	}
	var layers []report.Layer
	for i, dir := range dirs {
		if err := refuseStudy(dir, len(dirs)); err != nil {
			return nil, err
		}
		run, err := runfolder.ReadOutline(dir)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layerOf(cmd, run))
		if f.labels != nil {
			layers[i].Name = f.labels[i]
		}
	}
	if len(layers) == 1 {
		return layers[0].Plots, nil
	}
	return report.Overlay(layers), nil
}

// refuseStudy says what to do about the folder of a sweep or a search, where that of a run is wanted.
func refuseStudy(dir string, folders int) error {
	isSweep := isFile(filepath.Join(dir, sweep.GridFile))
	isSearch := isFile(filepath.Join(dir, tuneFile))
	switch {
	case !isSweep && !isSearch:
		return nil
	case folders > 1:
		return problem.At(dir, 0, "holds many runs, and only single runs can be drawn over each other; plot it alone")
	case isSweep:
		return problem.At(dir, 0, "has no %s; sluice sweep on this folder writes it, and repeats no run", plot.File)
	}
	return problem.At(dir, 0, "has no %s; repeat the command of sluice tune to write it", plot.File)
}

// layerOf draws what it can of a run whose folder has no plots.
func layerOf(cmd *cobra.Command, run *runfolder.Run) report.Layer {
	layer := report.Layer{Name: filepath.Clean(run.Dir), Summary: &run.Summary, Plots: run.Plots}
	if layer.Plots == nil {
		warn(cmd, fmt.Sprintf("%s has no %s, so only what its summary holds is drawn; "+
			"run its scenario.yaml again for the rest", run.Dir, plot.File))
		layer.Plots = report.SummaryPlots(&run.Summary)
	}
	return layer
}

// choose refuses a pattern that fits no plot.
func (f *plotFlags) choose(plots []plot.Plot) ([]plot.Plot, error) {
	if len(f.only) == 0 {
		return plots, nil
	}
	var names []string
	for _, p := range plots {
		names = append(names, p.Name)
	}
	isChosen := map[string]bool{}
	for _, pattern := range f.only {
		fitsAny := false
		for _, name := range names {
			if fits, _ := path.Match(pattern, name); fits { // a malformed pattern fits none
				isChosen[name] = true
				fitsAny = true
			}
		}
		if !fitsAny {
			return nil, errors.New("--only: " + problem.Unknown("plot", pattern, names))
		}
	}
	return slices.DeleteFunc(plots, func(p plot.Plot) bool { return !isChosen[p.Name] }), nil
}

func (f *plotFlags) write(plots []plot.Plot) error {
	if err := makeOutputFolder(f.out); err != nil {
		return err
	}
	var batch outfile.Batch
	defer batch.Discard()
	for _, p := range plots {
		p.X.Label = cmp.Or(f.xLabel, p.X.Label)
		p.Y.Label = cmp.Or(f.yLabel, p.Y.Label)
		if f.noTitle {
			p.Title = ""
			p.Subtitle = ""
		}
		for _, format := range slices.Compact(slices.Sorted(slices.Values(f.formats))) {
			fill := func(w io.Writer) error { return plotWriters[format](&p, w) }
			if err := batch.Write(outfile.Plot, filepath.Join(f.out, p.Name+"."+format), fill); err != nil {
				return err
			}
		}
	}
	return batch.Commit()
}

func makeOutputFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return problem.At(dir, 0, "cannot be the output folder: %v", err)
	}
	return nil
}
