package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/offline"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/units"
)

type diagnoseFlags struct {
	fabric   []string
	waivers  []string
	interval string
	json     bool
}

func diagnoseCommand() *cobra.Command {
	var f diagnoseFlags
	cmd := &cobra.Command{
		Use:   "diagnose BEFORE AFTER | RUN",
		Short: "Name the root cause in saved counters",
		Long: `Follow pauses to their source, and tell storms, slow receivers, deadlock, congestion, drops and bad links apart.

BEFORE and AFTER are folders of saved output, some seconds apart: ethtool -S, rdma statistic, show pfc counters,
dumps of SONiC's databases, the counters of EOS, NX-OS, Junos, Cumulus or gnmic, perfquery, ibqueryerrors or
sluice agent --once. Cabling among them is used too, and configurations that are in both are compared.
RUN is a folder from sluice sim --out, of which only the fabric, the counters and the probes are used.

Exit status: 0 if no finding is an error, 1 if one is, 2 for bad input. Counters that were given and could not be
used are bad input too, unless a waiver of input-unusable accepts them.`,
		Example: `  sluice diagnose before after --fabric topology.dot
  sluice sim examples/pause-storm.yaml --out run; sluice diagnose run`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 && len(args) != 2 {
				return usageError(cmd,
					fmt.Errorf("diagnose takes BEFORE and AFTER, or one RUN, not %d folders", len(args)))
			}
			return nil
		},
		RunE: f.run,
	}
	cmd.Flags().StringArrayVar(&f.fabric, "fabric", nil,
		"take the cabling from this `path`, a file or folder that sluice check reads; may be repeated")
	cmd.Flags().StringVar(&f.interval, "interval", "",
		"the `time` between the two readings (default: as their files say), or between polls of a run (default 1ms)")
	cmd.Flags().StringArrayVar(&f.waivers, "waivers", nil, "a `file` that accepts counters which cannot be used")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
	return cmd
}

func (f *diagnoseFlags) run(cmd *cobra.Command, args []string) (err error) {
	var interval units.Time
	if cmd.Flags().Changed("interval") {
		if interval, err = units.ParseTime(f.interval); err != nil || interval < units.Nanosecond {
			return usageError(cmd, fmt.Errorf("--interval: %w", cmp.Or(err, errors.New("must be above zero"))))
		}
	}
	var found diagnose.Report
	notes := []string{}
	isRun := len(args) == 1
	if isRun {
		found, err = f.diagnoseRun(cmd, args[0], interval)
	} else {
		found, notes, err = offline.Diagnose(offline.Input{
			Before:   args[0],
			After:    args[1],
			Fabric:   f.fabric,
			Waivers:  f.waivers,
			Interval: interval,
		})
	}
	if err != nil {
		return err
	}
	write := report.Diagnosis
	if f.json {
		write = report.DiagnosisJSON
	}
	if err := write(cmd.OutOrStdout(), found, notes, isRun); err != nil {
		return err
	}
	if unusable := found.Coverage.Unwaived(); len(unusable) > 0 {
		return fmt.Errorf("some counters could not be used (%s); mend them, or waive %s with --waivers",
			unusable[0], finding.InputUnusable)
	}
	isError := func(i diagnose.Incident) bool { return i.Severity == finding.Error }
	return troubleIf(slices.ContainsFunc(found.Incidents, isError))
}

func (f *diagnoseFlags) diagnoseRun(cmd *cobra.Command, dir string, interval units.Time) (diagnose.Report, error) {
	if f.fabric != nil {
		return diagnose.Report{}, usageError(cmd, errors.New("--fabric is for BEFORE and AFTER; a run has its own"))
	}
	recording, err := runfolder.ReadRecording(dir)
	if _, isRun := load.ScenarioOfRun(dir); err != nil && !isRun {
		err = fmt.Errorf("%w. Saved counters need two readings, BEFORE and AFTER", err)
	}
	if err != nil {
		return diagnose.Report{}, err
	}
	return recording.Diagnose(interval), nil
}
