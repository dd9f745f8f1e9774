package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/agent"
)

type agentFlags struct {
	listen   string
	pingmesh pingmeshFlags
}

func agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Measure on a host, for Prometheus",
		Long: `Run on each host of a fabric, and serve what it measures at /metrics until it is interrupted.

With --fabric it is part of a pingmesh: it probes some other hosts in each class of traffic, and answers their probes.
The file is a scenario with the hosts' addresses, the same on all of them.

Exit status: 0 after an interrupt, 2 for bad input or if it cannot run.`,
		Example: `  sluice agent --fabric fabric.yaml
  sluice agent --fabric fabric.yaml --nic mlx5_0,mlx5_1 --listen 192.0.2.7:9791`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9791", "serve /metrics at this `address`, without authentication")
	f.pingmesh.addFlags(cmd)
	return cmd
}

// parts are those that the flags ask for.
func (f *agentFlags) parts(cmd *cobra.Command) ([]prometheus.Collector, error) {
	parts, err := f.pingmesh.parts(cmd)
	if err == nil && len(parts) == 0 {
		err = usageError(cmd, errors.New("there is nothing to measure without --fabric"))
	}
	return parts, err
}

func (f *agentFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parts, err := f.parts(cmd)
	if err != nil {
		return err
	}
	a := agent.New()
	for _, part := range parts {
		if err := a.Add(part); err != nil {
			return err
		}
	}
	if f.listen == "" { // which Go would take for every address
		return usageError(cmd, errors.New("--listen needs an address and a port"))
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	debug.FreeOSMemory() // that reading a large fabric took
	fmt.Fprintf(cmd.ErrOrStderr(), "Serving http://%s/metrics\n", listener.Addr())
	return a.Serve(ctx, listener)
}
