// Command profile writes the profile by which Go optimises the program. Run it from the root of the checkout, after a
// change to what a packet or a transfer costs:
//
//	go run -trimpath ./tools/profile > cmd/sluice/default.pgo
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/sluice/sluice/internal/cli"
)

// commands take a second or two each, and so weigh about alike.
var commands = []string{
	"sim tools/profile/flows.yaml",
	"sim tools/profile/flows.yaml --set compat=hpcc --set workload.0.poisson.duration=3ms",
	"sim tools/profile/flows.yaml --set compat=hpcc --set cc.algorithm=hpcc --set workload.0.poisson.duration=1ms",
	"sim tools/profile/flows.yaml --set routing.balance=conga",
	"sim tools/profile/flows.yaml --set routing.balance=adaptive --set nic.out_of_order=true",
	"sim tools/profile/flows.yaml --set workload.0.transport=tcp --set workload.0.poisson.duration=3ms",
	"sim tools/profile/permutation.yaml",
	"sim tools/profile/permutation.yaml --set compat=htsim",
	"sim tools/profile/permutation.yaml --set workload.0.transport=uet",
	"sim tools/profile/permutation.yaml --set infiniband.enabled=true",
	"sim tools/profile/job.yaml",
	"sim tools/profile/job.yaml --set workload.0.job.library=ideal --set workload.0.job.steps.0.size=12MiB " +
		"--set workload.0.job.iterations=4",
	"sim tools/profile/job.yaml --set workload.0.job.steps.0.collective=all-to-all --set workload.0.job.steps.0.size=8MiB",
	"sim examples/llama3-405b.yaml --set topology.rail_optimised.groups=2",
	"route tools/profile/ring.yaml --worst 5 --engine none",
}

func main() {
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	scratch, err := os.MkdirTemp("", "profile")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		return err
	}
	for i, command := range commands {
		args := strings.Fields(command)
		if args[0] == "sim" {
			args = append(args, "--threads", "1", "--out", fmt.Sprint(scratch, "/", i))
		}
		var said bytes.Buffer
		const withFindings = 1
		if cli.Main(args, io.Discard, &said) > withFindings {
			return fmt.Errorf("%s: %s", command, &said)
		}
	}
	pprof.StopCPUProfile()
	return nil
}
