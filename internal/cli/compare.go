package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/web/plot"
)

func compareCommand() *cobra.Command {
	var asJSON bool
	var out string
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Set two runs side by side, or a run beside nccl-tests",
		Long: `Set two runs side by side: what differs in their scenarios, their findings, jobs, figures and queues,
slowdown by size, where the flows' time went, and the flows that changed most. Every change is from A to B.
With --out, a page shows the runs over each other.

A and B are folders that sluice sim --out wrote. In place of B, one or more files with the output of
nccl-tests are set beside the jobs of A.

Exit status: 0 if the runs were compared, whatever they found, and 2 for bad input.`,
		Example: `  sluice example incast > incast.yaml
  sluice sim incast.yaml --out before
  sluice sim incast.yaml --set cc.algorithm=hpcc --out after
  sluice compare before after --out both
  sluice compare run all_reduce.log`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 2 && isFolder(args[1]) {
				return usageError(cmd, fmt.Errorf("compare takes two run folders, not %d", len(args)))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := runfolder.Read(args[0])
			if err != nil {
				return err
			}
			if len(args) > 2 || isFile(args[1]) {
				if out != "" {
					return usageError(cmd,
						errors.New("--out needs two run folders; sluice sim --nccl-log plots a run beside logs"))
				}
				return compareWithLogs(cmd, a, ncclLogs{paths: args[1:]}, asJSON)
			}
			b, err := runfolder.Read(args[1])
			if err != nil {
				return err
			}
			comparison := compare.Runs(a, b)
			if err := printResult(cmd, asJSON, comparison, report.Comparison); err != nil || out == "" {
				return err
			}
			return saveComparison(cmd, out, report.ComparisonPage(comparison, layerOf(cmd, a), layerOf(cmd, b)))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	cmd.Flags().StringVar(&out, "out", "", "write report.html, with the runs over each other, to this `folder`")
	return cmd
}

func saveComparison(cmd *cobra.Command, dir string, page *report.Page) error {
	if err := makeOutputFolder(dir); err != nil {
		return err
	}
	var batch outfile.Batch
	defer batch.Discard()
	for _, o := range []output{{plot.File, page.WritePlots}, {studyReportFile, page.WriteHTML}} {
		if err := batch.Write(outfile.Comparison, filepath.Join(dir, o.name), o.write); err != nil {
			return err
		}
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nThe page is %s.\n", filepath.Join(dir, studyReportFile))
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func compareWithLogs(cmd *cobra.Command, run *runfolder.Run, logs ncclLogs, asJSON bool) error {
	if err := logs.read(cmd); err != nil {
		return err
	}
	logs.warnOfMismatches(cmd, run.Summary.Jobs)
	return printResult(cmd, asJSON, compare.WithLogs(run, logs.tests), report.Measured)
}
