package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/watch"
	"github.com/sluice/sluice/internal/monitor/watch/demo"
)

type watchFlags struct {
	siteFlags
	input     watch.Input
	options   watch.Options
	endpoint  watch.Endpoint
	tokenFile string
	tokenEnv  string
	demo      bool
}

func watchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Watch a live fabric, and name the cause of trouble",
		Long: `Poll switches and hosts, diagnose their counters and probes, and check their running configuration, until
interrupted. Serve a page, a JSON API under /api/v1, and /metrics. Print a line for each incident and change.

A source is a URL: redis:// for SONiC, gnmi:// for SONiC or OpenConfig, agent:// for a host, prometheus://, file: or
exec:. With --fabric, {switch} or {host} in it stands for each of them. Without --fabric there is no map, and pauses
are not followed from device to device. Nothing is changed on any device.

Exit status: 0 after an interrupt, 2 for bad input or if it cannot run.`,
		Example: `  sluice watch --demo
  sluice watch --fabric links.csv --source 'gnmi://{switch}' --source 'agent://{host}' --slurm
  sluice watch --fabric site/ --sources sources.yaml --want intended/ --listen 192.0.2.7:9792 --token-file token`,
		RunE: f.run,
	}
	f.declare(cmd, 0, "the `DSCP` that RDMA hosts send, in place of what their settings say")
	cmd.Args = cobra.ArbitraryArgs // cobra's refusal would print one, and a URL may have a secret
	flags := cmd.Flags()
	flags.BoolVar(&f.demo, "demo", false, "play a simulated pause storm")
	flags.StringArrayVar(&f.input.URLs, "source", nil, "poll this `URL`; may be repeated")
	flags.StringArrayVar(&f.input.Lists, "sources", nil, "a YAML `file` that lists sources")
	flags.StringArrayVar(&f.input.Fabric, "fabric", nil,
		"take the cabling from this `path`, a file or folder that sluice check reads; may be repeated")
	flags.StringArrayVar(&f.input.Want, "want", nil,
		"report drift from the configuration in this `folder` (default: from a device's peers)")
	flags.StringArrayVar(&f.input.Waivers, "waivers", nil, "a `file` that accepts findings in the configuration, "+
		"or counters which cannot be used")
	declareJobs(cmd, &f.input.Jobs)
	flags.DurationVar(&f.options.JobsEvery, "jobs-interval", watch.DefaultJobsEvery,
		"the `time` between readings of who runs where")
	flags.DurationVar(&f.options.Every, "interval", watch.DefaultEvery, "the `time` between polls of a source")
	flags.DurationVar(&f.options.Timeout, "timeout", watch.DefaultTimeout, "the `time` that a poll may take")
	flags.DurationVar(&f.options.SettingsEvery, "config-interval", watch.DefaultSettingsEvery,
		"the `time` between readings of a running configuration")
	flags.DurationVar(&f.options.Window, "window", watch.DefaultWindow, "keep this much `time` of each port's history")
	flags.StringVar(&f.endpoint.Address, "listen", "127.0.0.1:"+watchPort,
		"serve at this `address`; beyond loopback it needs a token")
	flags.StringVar(&f.tokenFile, "token-file", "", "ask every request for the token in this `file`")
	flags.StringVar(&f.tokenEnv, "token-env", "", "ask every request for the token in this environment `variable`")
	flags.StringVar(&f.endpoint.CertFile, "cert-file", "", "serve HTTPS, with the certificate in this `file`")
	flags.StringVar(&f.endpoint.KeyFile, "key-file", "", "the `file` with that certificate's key")
	cmd.MarkFlagsMutuallyExclusive("token-file", "token-env")
	cmd.MarkFlagsRequiredTogether("cert-file", "key-file")
	return cmd
}

func (f *watchFlags) checkUsage(cmd *cobra.Command, args []string) error {
	const shortest = 10 * time.Millisecond
	if len(args) > 0 {
		return errors.New("put --source before each URL, and --fabric before the cabling")
	}
	for _, name := range []string{"interval", "timeout", "config-interval", "jobs-interval", "window"} {
		if given, _ := cmd.Flags().GetDuration(name); given < shortest {
			return fmt.Errorf("--%s must be at least %v", name, shortest)
		}
	}
	notForDemo := []string{
		"source", "sources", "fabric", "want", "waivers", "chip", "dscp", "timeout", "config-interval", "window",
		"jobs", "slurm", "jobs-interval",
	}
	if f.demo && slices.ContainsFunc(notForDemo, cmd.Flags().Changed) {
		return errors.New("--demo has its own fabric and sources; give it only --interval and the flags of the server")
	}
	if !f.demo && len(f.input.URLs)+len(f.input.Lists) == 0 {
		return errors.New("name what to poll with --source or --sources, or try --demo")
	}
	return nil
}

func (f *watchFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.checkUsage(cmd, args); err != nil {
		return usageError(cmd, err)
	}
	if err := f.checkDSCP(cmd); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	token, err := collect.SecretOfFlags("--token", f.tokenFile, f.tokenEnv)
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(watch.GCPercent)
	}
	f.endpoint.Address = withPort(f.endpoint.Address, watchPort)
	listener, err := f.endpoint.Listen(token, warner(cmd))
	if err != nil {
		return err
	}
	defer listener.Close()
	if f.demo {
		err = f.simulate(ctx, cmd)
	} else {
		err = f.open(cmd)
	}
	if err != nil || ctx.Err() != nil {
		return err
	}
	f.options.Tell = func(line string) {
		if f.demo {
			line = "(simulated) " + line
		}
		fmt.Fprintln(cmd.OutOrStdout(), time.Now().Format(time.RFC3339), line)
	}
	w := watch.New(f.options)
	debug.FreeOSMemory() // that reading a large fabric took
	fmt.Fprintf(cmd.ErrOrStderr(), "Serving %s://%s/\n", f.endpoint.Scheme(), listener.Addr())
	return w.Serve(ctx, listener, token)
}

func (f *watchFlags) simulate(ctx context.Context, cmd *cobra.Command) (err error) {
	every := demo.Every
	if cmd.Flags().Changed("interval") {
		every = f.options.Every
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Simulating a storm. No real device is read.")
	if f.options, err = demo.Options(ctx, every); errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (f *watchFlags) open(cmd *cobra.Command) error {
	f.input.Chip = f.chip
	f.input.DSCP = f.givenDSCP(cmd)
	err := f.options.Open(cmd.Context(), f.input)
	if wanted := f.options.Drift.Want; wanted != nil {
		warnOfUnread(cmd, wanted)
	}
	return err
}
