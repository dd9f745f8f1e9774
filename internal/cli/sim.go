package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/machine"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/internal/study/simulate"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

type simFlags struct {
	topology, tables, config, compat, out string
	engine                                string
	threads                               int
	seed                                  uint64
	sets                                  []string
	json, verify                          bool
	verifyHops                            float64
	logs                                  ncclLogs
	capture                               simulate.Capture
	trace                                 sim.Trace
}

const mostThreads = 256

var compatNames = []string{scenario.CompatHPCC, scenario.CompatHtsim, scenario.CompatUEC}

func simCommand() *cobra.Command {
	var f simFlags
	cmd := &cobra.Command{
		Use:   "sim FILE",
		Short: "Simulate a scenario",
		Long: `Simulate a scenario, and print a summary. The packet engine follows every packet. The fast engine follows
rates and queues, takes seconds where packets take hours, and says when its answer is unreliable.

FILE is a YAML scenario, HPCC's config.txt, an htsim connection matrix (.cm), a CSV of flows,
a GOAL schedule, a workload of SimAI or AICB, or a folder of Chakra traces. Its format is told from
its content. Ctrl-C ends the run and keeps the results so far; they do not replace those of a
complete run.

Exit status: 0 if every flow and job is done, 1 if one is not or a finding is an error, 2 for bad input.`,
		Example: `  sluice example incast > incast.yaml
  sluice sim incast.yaml
  sluice sim incast.yaml --set cc.algorithm=hpcc --set pfc.enabled=false --out run
  sluice sim incast.yaml --pcap h0
  sluice sim incast.yaml --trace-flows 1-3 --trace-port leaf0,h0 --trace-every 10us --out traced
  sluice sim config.txt --compat hpcc --out run
  sluice sim flows.cm --topology fat_tree.topo --compat htsim
  sluice sim job.yaml --topology ibnetdiscover.txt --tables lfts.txt
  sluice sim trace.goal --set topology.host_links.rate=400Gbps
  sluice sim workload.txt --topology Spectrum-X_128g_8gps_100Gbps_A100 --config SimAI.conf`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, fmt.Errorf("sim takes one FILE, not %d", len(args)))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			machine.AskForHugePages()
			if err := f.settleVerification(cmd); err != nil {
				return err
			}
			input, err := f.load(cmd, args[0])
			if err != nil {
				return err
			}
			if err := f.logs.read(cmd); err != nil {
				return err
			}
			return f.run(cmd, args[0], input)
		},
	}
	f.declareInput(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.threads, "threads", 0,
		"use at most `N` threads; the result is the same (default: one for each core, up to 8)")
	flags.Uint64Var(&f.seed, "seed", 0, "replace the scenario's seed with `N`")
	flags.StringVar(&f.out, "out", "", "write the results and report.html to this `folder`")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	flags.BoolVar(&f.verify, "verify", false,
		"run the most contended stretch of a fast run in packets too, and report how far the engines differ")
	flags.Float64Var(&f.verifyHops, "verify-hops", 0,
		"verify for at most `N` packet hops (default 1e8, which takes about ten seconds)")
	f.logs.addFlag(cmd)
	declareCapture(cmd, &f.capture)
	declareTrace(cmd, &f.trace)
	return cmd
}

// settleVerification leaves verifyHops above zero if either flag asks for a verification.
func (f *simFlags) settleVerification(cmd *cobra.Command) error {
	isUsable := f.verifyHops >= 1 // false for NaN too
	if cmd.Flags().Changed("verify-hops") && !isUsable {
		return fmt.Errorf("--verify-hops: must be at least 1, not %v", f.verifyHops)
	}
	if f.verify {
		f.verifyHops = cmp.Or(f.verifyHops, sim.DefaultVerifyHops)
	}
	return nil
}

// declareInput adds the flags that load reads, but for the seed.
func (f *simFlags) declareInput(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.topology, "topology", "",
		"take the fabric from this `file`: a scenario, the output of ibnetdiscover, "+
			"an htsim .topo, or a topology of HPCC or SimAI")
	flags.StringVar(&f.tables, "tables", "", "take InfiniBand's forwarding tables from this `file`")
	flags.StringVar(&f.config, "config", "", "take settings from this `file`: HPCC's config.txt or SimAI.conf")
	flags.StringVar(&f.compat, "compat", "", "follow the model of another `simulator`: hpcc, htsim or uec")
	declareEngine(cmd, &f.engine, "the scenario's, or else packet")
	flags.StringArrayVar(&f.sets, "set", nil, "change a setting, as `key=value`; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("compat",
		cobra.FixedCompletions(compatNames, cobra.ShellCompDirectiveNoFileComp))
}

func (f *simFlags) load(cmd *cobra.Command, path string) (load.Input, error) {
	if f.compat != "" && !slices.Contains(compatNames, f.compat) {
		return load.Input{}, errors.New("--compat: " + problem.Unknown("simulator", f.compat, compatNames))
	}
	if err := checkEngine(f.engine); err != nil {
		return load.Input{}, err
	}
	if f.threads < 0 || f.threads > mostThreads {
		return load.Input{}, fmt.Errorf("--threads: %d is outside the range 0 to %d", f.threads, mostThreads)
	}
	input, err := load.Load(load.Request{
		Path:     path,
		Topology: f.topology,
		Config:   f.config,
		Compat:   f.compat,
		Warn:     problemWarner(cmd),
	})
	if err != nil {
		return input, err
	}
	if f.tables != "" {
		if err := input.Set("infiniband.tables_file", strconv.Quote(f.tables)); err != nil {
			return input, err
		}
	}
	if err := input.Apply(f.sets, problemWarner(cmd)); err != nil {
		return input, err
	}
	input.Engine = cmp.Or(f.engine, input.Engine)
	if cmd.Flags().Changed("seed") {
		input.Seed = &f.seed
	}
	return input, nil
}

func (f *simFlags) run(cmd *cobra.Command, path string, input load.Input) error {
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	ctx, release := machine.Guard(ctx)
	defer release()
	progress := newProgress(cmd.ErrOrStderr())
	forecast := &forecast{progress: progress, threads: f.threads, needsPackets: f.capture.Port != ""}
	run, err := simulate.Do(ctx, simulate.Request{
		Input:    input,
		Threads:  f.threads,
		Out:      f.out,
		Capture:  f.capture,
		Trace:    f.trace,
		Tests:    f.logs.tests,
		Estimate: forecast.begin,
		Progress: forecast.update,
		Warn:     warner(cmd),

		VerifyHops: f.verifyHops,
	})
	progress.clear()
	if err != nil {
		return err
	}
	defer run.Close()
	if run.Batch.Partial {
		fmt.Fprintln(cmd.ErrOrStderr(), "Interrupted; writing the results so far.")
	}
	f.logs.warnOfMismatches(cmd, run.Summary.Jobs)

	// The summary is shown even if the files cannot be written.
	saveErr := f.save(cmd, path, run)
	if err := cmp.Or(saveErr, f.print(cmd.OutOrStdout(), &run.Summary)); err != nil {
		return err
	}
	if capture := run.Capture; capture.Port != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %d frames to %s.\n", capture.Frames, run.Batch.Placed(capture.Path))
	}
	progress.finish(&run.Summary, runfolder.Placed(&run.Batch, f.out))
	return troubleIf(runfolder.HasTrouble(&run.Summary))
}

func (f *simFlags) save(cmd *cobra.Command, path string, run *simulate.Run) error {
	makeReport := func() runfolder.Report {
		return report.RunPage(report.Run{
			Result: run.Result, Timeline: run.Timeline, Tests: f.logs.tests,
			File: filepath.Base(path), Changes: f.changes(),
		})
	}
	if err := run.Save(makeReport); err != nil {
		return err
	}
	return commitResults(cmd, &run.Batch)
}

// changes are the flags that may make a scenario's description untrue.
func (f *simFlags) changes() []string {
	if f.topology == "" {
		return f.sets
	}
	return append([]string{"the fabric of " + filepath.Base(f.topology)}, f.sets...)
}

func (f *simFlags) print(w io.Writer, summary *sim.Summary) error {
	if f.json {
		return runfolder.WriteSummary(w, summary, f.logs.tests...)
	}
	return report.Text(w, summary, f.logs.tests...)
}

func declareCapture(cmd *cobra.Command, capture *simulate.Capture) {
	flags := cmd.Flags()
	flags.Func("pcap", "capture the frames of this `port`: leaf0:3, h0, or leaf0,spine1", func(port string) error {
		if capture.Port != "" {
			return errors.New("a run captures one port; runs repeat exactly, so make one for each")
		}
		capture.Port = port
		return nil
	})
	flags.StringVar(&capture.Path, "pcap-file", "",
		"write them to this `file` (default: such as leaf0-3.pcap, in the --out folder if there is one)")
	flags.IntVar(&capture.Snap, "pcap-snap", 0, "keep only the first `N` bytes of each; 128 holds all headers")
}
