// Package cli is the command line of sluice.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitFine     = 0
	exitTrouble  = 1
	exitBadInput = 2
)

// errTrouble is returned by a command that ran and has already reported what it found.
var errTrouble = errors.New("found trouble")

func rootCommand(args []string, stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Simulate, check and plan lossless RDMA networks",
		Long: `Sluice simulates RoCEv2 fabrics with PFC and ECN packet by packet, checks real configurations, and computes safe ones.

Exit status: 0 if all is well, 1 if it ran and found trouble, 2 for bad input or usage.`,
		Example:       "  sluice example incast > incast.yaml\n  sluice sim incast.yaml",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(simCommand(), compareCommand(), reproduceCommand(), checkCommand(), importCommand(), planCommand(), routeCommand(), bgpCommand(), decodeCommand(), pingCommand(), perfCommand(), agentCommand(), diagnoseCommand(), exampleCommand(), schemaCommand())
	root.AddCommand(sweepCommand(), tuneCommand(), sweepRunCommand(), sweepTaskCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(usageError)
	addVersion(root)
	addCompletion(root)
	return root
}

// Main runs a command line, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	switch err := rootCommand(args, stdout, stderr).Execute(); {
	case err == nil:
		return exitFine
	case errors.Is(err, errTrouble):
		return exitTrouble
	default:
		fmt.Fprintln(stderr, "sluice:", err)
		return exitBadInput
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func warn(cmd *cobra.Command, message string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", message) }
