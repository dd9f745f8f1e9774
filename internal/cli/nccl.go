package cli

import (
	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/sim"
)

// ncclLogs are those that the user sets beside a run.
type ncclLogs struct {
	paths []string
	tests []nccl.Test
}

func (l *ncclLogs) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&l.paths, "nccl-log", nil,
		"set this `file` of nccl-tests' output beside the jobs' results; may be repeated")
}

func (l *ncclLogs) read(cmd *cobra.Command) error {
	var warnings []*problem.Problem
	for _, path := range l.paths {
		file, err := nccl.ReadFile(path)
		if err != nil {
			return err
		}
		tests, leftOut, err := nccl.Read(file)
		if err != nil {
			return err
		}
		l.tests = append(l.tests, tests...)
		warnings = append(warnings, leftOut...)
	}
	warnOfLogs(cmd, warnings)
	return nil
}

func (l *ncclLogs) warnOfMismatches(cmd *cobra.Command, jobs []sim.Job) {
	warnOfLogs(cmd, nccl.Mismatches(jobs, l.tests))
}

func warnOfLogs(cmd *cobra.Command, problems []*problem.Problem) {
	var warnings []string
	for _, p := range problems {
		warnings = append(warnings, p.Error())
	}
	warnOfFirstFew(cmd, warnings, " of these logs")
}
