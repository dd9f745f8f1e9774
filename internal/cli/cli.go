// Package cli is the command line of sluice.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/files/wording"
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
		Short: "Simulate, check, plan and watch lossless RDMA networks",
		Long: `Sluice simulates RoCEv2 and InfiniBand fabrics packet by packet, checks real configurations, computes safe ones,
and finds the root cause in live counters.

Exit status: 0 if all is well, 1 if it ran and found trouble, 2 for bad input or usage.`,
		Example:          "  sluice example incast > incast.yaml\n  sluice sim incast.yaml",
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: confineMemory,
	}
	addGroup(root, "Simulate", simCommand(), exampleCommand(), compareCommand(), sweepCommand(), tuneCommand(),
		plotCommand(), reproduceCommand(), schemaCommand())
	addGroup(root, "Check and configure a real fabric", checkCommand(), importCommand(), planCommand(), routeCommand(),
		bgpCommand())
	addGroup(root, "Measure and watch it", watchCommand(), diagnoseCommand(), agentCommand(), pingCommand(),
		perfCommand(), decodeCommand())
	root.AddCommand(sweepRunCommand(), sweepTaskCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(usageError)
	addVersion(root)
	addCompletion(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// Main runs a command line, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	textfile.ForgetInputs()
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

// warner is how other packages warn the user of a command.
func warner(cmd *cobra.Command) func(string) {
	return func(message string) { warn(cmd, message) }
}

// problemWarner is a warner for problems in files.
func problemWarner(cmd *cobra.Command) func(*problem.Problem) {
	return func(p *problem.Problem) { warn(cmd, p.Error()) }
}

// warnOfFirstFew ends with how many warnings it left out, followed by the given words.
func warnOfFirstFew(cmd *cobra.Command, warnings []string, ending string) {
	const most = 8 // more would push the result off the screen
	for _, warning := range warnings[:min(len(warnings), most)] {
		warn(cmd, warning)
	}
	if rest := len(warnings) - most; rest > 0 {
		warn(cmd, wording.AndMore("", rest)+ending)
	}
}
