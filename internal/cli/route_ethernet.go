package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/machine"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/router/linkfailure"
	"github.com/sluice/sluice/scenario"
)

const ethernetRouteHelp = `For an Ethernet scenario or topology, print the capacity that failed links leave between racks, and
what each rack prunes. Every link that one of its faults takes down is down, and so are those of
--down. --job names one of its jobs, a file with a workload, or the hosts of a ring all-reduce, in a
file or as a list such as h[0-15]. The job is simulated on the fast engine, with and without the failures.`

const ethernetRouteExamples = `  sluice example incast training --out .
  sluice route incast.yaml --down leaf0,spine1
  sluice route training.yaml --job model --worst 5`

var routeEngines = []string{scenario.EngineFast, scenario.EnginePacket, linkfailure.EngineNone}

type ethernetRouteFlags struct {
	worst  int
	engine string
	sets   []string
}

func (f *ethernetRouteFlags) declare(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.worst, "worst", 0, "Ethernet: rank the `N` links and switches whose failure would hurt the job most")
	cmd.Flags().StringVar(&f.engine, "engine", "",
		"Ethernet: time the job on this `engine`: fast, packet, or none for a bound that needs no simulation "+
			"(default fast; with --worst, none for a job of over 512 ranks)")
	_ = cmd.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions(routeEngines, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringArrayVar(&f.sets, "set", nil, "Ethernet: change a setting, as `key=value`; may be repeated")
}

func (f *routeFlags) runEthernet(cmd *cobra.Command, path string) error {
	if cmd.Flags().Changed("worst") && f.ethernet.worst < 1 {
		return usageError(cmd, errors.New("--worst must be at least 1"))
	}
	if f.ethernet.engine != "" && !slices.Contains(routeEngines, f.ethernet.engine) {
		return errors.New("--engine: " + problem.Unknown("engine", f.ethernet.engine, routeEngines))
	}
	ctx, release := machine.Guard(cmd.Context())
	defer release()
	progress := newProgress(cmd.ErrOrStderr())
	found, err := linkfailure.Run(ctx, linkfailure.Input{
		Path:   path,
		Sets:   f.ethernet.sets,
		Down:   f.down,
		Job:    f.job,
		Worst:  f.ethernet.worst,
		Warn:   problemWarner(cmd),
		Engine: f.ethernet.engine,
		Progress: func(over, planned int) {
			progress.show(float64(over)/float64(planned), func() string {
				return fmt.Sprintf("%d of %d simulations over", over, planned)
			})
		},
	})
	progress.clear()
	if err != nil {
		return err
	}
	return cmp.Or(printResult(cmd, f.json, found, report.Outage), troubleIf(len(found.Findings) > 0))
}
