package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/offline"
	"github.com/sluice/sluice/internal/monitor/scheduler"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/units"
)

type diagnoseFlags struct {
	fabric   []string
	waivers  []string
	logs     []string
	jobs     scheduler.Source
	job      string
	interval string
	json     bool
}

func diagnoseCommand() *cobra.Command {
	var f diagnoseFlags
	cmd := &cobra.Command{
		Use:   "diagnose BEFORE AFTER | RUN | --nccl-log PATH",
		Short: "Name the root cause in saved counters, and the jobs that it hurts",
		Long: `Follow pauses to their source, and tell storms, slow receivers, deadlock, congestion, drops and bad links apart.

BEFORE and AFTER are folders of saved output, some seconds apart: ethtool -S, rdma statistic, show pfc counters,
dumps of SONiC's databases, the counters of EOS, NX-OS, Junos, Cumulus or gnmic, perfquery, ibqueryerrors or
sluice agent --once. Cabling, Slurm's output and NCCL's logs among them are used too, and configurations that are in
both are compared.
RUN is a folder from sluice sim --out, of which only the fabric, the jobs' hosts, the counters and the probes are used.

Exit status: 0 if no finding is an error, 1 if one is, 2 for bad input. Counters that were given and could not be
used are bad input too, unless a waiver of input-unusable accepts them. With --job: 1 if an error or a warning touches
that job, and 2 if too little of it was seen.`,
		Example: `  sluice diagnose before after --fabric topology.dot
  sluice diagnose before after --fabric topology.dot --slurm --job 4711
  sluice diagnose --nccl-log slurm-4711.out
  sluice sim examples/pause-storm.yaml --out run; sluice diagnose run`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 || len(args) == 0 && f.logs == nil {
				return usageError(cmd,
					fmt.Errorf("diagnose takes BEFORE and AFTER, or one RUN, not %d folders", len(args)))
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.fabric, "fabric", nil,
		"take the cabling from this `path`, a file or folder that sluice check reads; may be repeated")
	flags.StringVar(&f.interval, "interval", "",
		"the `time` between the two readings (default: as their files say), or between polls of a run (default 1ms)")
	declareJobs(cmd, &f.jobs)
	flags.StringVar(&f.job, "job", "", "start from the job with this `ID`, and show only what touches it")
	flags.StringArrayVar(&f.logs, "nccl-log", nil,
		"take a job's output in this `path`, a file or a folder, as evidence; may be repeated")
	flags.StringArrayVar(&f.waivers, "waivers", nil, "a `file` that accepts counters which cannot be used")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	return cmd
}

func declareJobs(cmd *cobra.Command, source *scheduler.Source) {
	cmd.Flags().StringArrayVar(&source.Files, "jobs", nil,
		"a `file` of who runs where: lines of a job and its nodes, or what squeue, scontrol or sacct printed; may be repeated")
	cmd.Flags().BoolVar(&source.Slurm, "slurm", false, "ask squeue who runs where")
}

func (f *diagnoseFlags) input(cmd *cobra.Command) (in offline.Input, err error) {
	in = offline.Input{Fabric: f.fabric, Waivers: f.waivers, Context: diagnose.Context{Asked: f.job}}
	if cmd.Flags().Changed("interval") {
		if in.Interval, err = units.ParseTime(f.interval); err != nil || in.Interval < units.Nanosecond {
			return in, usageError(cmd, fmt.Errorf("--interval: %w", cmp.Or(err, errors.New("must be above zero"))))
		}
	}
	if cmd.Flags().Changed("job") && f.job == "" {
		return in, usageError(cmd, errors.New("--job needs an ID"))
	}
	if in.Context.Jobs, err = f.jobs.Jobs(cmd.Context()); err != nil {
		return in, err
	}
	if f.logs != nil {
		in.Context.Logs, err = offline.ReadLogs(f.logs)
	}
	return in, err
}

func (f *diagnoseFlags) run(cmd *cobra.Command, args []string) error {
	in, err := f.input(cmd)
	if err != nil {
		return err
	}
	var found diagnose.Report
	notes := []string{}
	isRun := len(args) == 1
	switch len(args) {
	case 0:
		found, err = offline.DiagnoseLogs(in)
	case 1:
		found, err = diagnoseRun(cmd, args[0], &in)
	default:
		in.Before = args[0]
		in.After = args[1]
		found, notes, err = offline.Diagnose(in)
	}
	if err != nil {
		return err
	}
	found.NarrowToJob()
	write := report.Diagnosis
	if f.json {
		write = report.DiagnosisJSON
	}
	if err := write(cmd.OutOrStdout(), found, notes, isRun); err != nil {
		return err
	}
	return outcomeOf(&found, len(args) > 0)
}

func outcomeOf(found *diagnose.Report, hasCounters bool) error {
	switch unusable := found.Coverage.Unwaived(); {
	case len(unusable) > 0 && !hasCounters:
		return errors.New(unusable[0].Why)
	case len(unusable) > 0:
		return fmt.Errorf("some counters could not be used (%s); mend them, or waive %s with --waivers",
			unusable[0], finding.InputUnusable)
	case found.Job != nil && found.Job.Verdict == diagnose.NoVerdict:
		return fmt.Errorf("job %s is not judged. %s", found.Job.ID, strings.Join(found.Job.NotSeen, " "))
	case found.Job != nil:
		return troubleIf(found.Job.Verdict == diagnose.Fault)
	}
	isError := func(i diagnose.Incident) bool { return i.Severity == finding.Error }
	return troubleIf(slices.ContainsFunc(found.Incidents, isError))
}

func diagnoseRun(cmd *cobra.Command, dir string, in *offline.Input) (diagnose.Report, error) {
	if in.Fabric != nil {
		return diagnose.Report{}, usageError(cmd, errors.New("--fabric is for BEFORE and AFTER; a run has its own"))
	}
	recording, err := runfolder.ReadRecording(dir)
	if _, isRun := load.ScenarioOfRun(dir); err != nil && !isRun {
		err = fmt.Errorf("%w. Saved counters need two readings, BEFORE and AFTER, and NCCL's logs need --nccl-log", err)
	}
	if err != nil {
		return diagnose.Report{}, err
	}
	return recording.Diagnose(in.Interval, in.Context)
}
