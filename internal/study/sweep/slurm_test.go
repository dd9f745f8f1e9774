//go:build integration && linux

package sweep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testing/netnstest"
	"github.com/sluice/sluice/internal/testing/slurmtest"
)

func TestSlurm(t *testing.T) {
	c := slurmtest.Start(t)
	c.Write("tiny.yaml",
		"topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 3}}\nworkload: [{incast: {senders: 3, size: 100KB}}]")
	sweep := func(out string, more ...string) []string {
		return append(
			[]string{
				c.Sluice,
				"sweep",
				"tiny.yaml",
				"--vary",
				"cc.algorithm=hpcc,dcqcn,oops",
				"--seeds",
				"3",
				"--out",
				out,
			},
			more...)
	}
	// The tasks are held, their submitter is killed, and a second one takes them over. Then one task is lost.
	const out = "it's 100%j"
	first := c.Start(c.Command(sweep(out, "--slurm", "--sbatch=--hold")...))
	var job string
	c.Await("the array", func() bool { job = c.Ask("squeue", "-h", "-o", "%F"); return job != "" })
	netnstest.End(first, syscall.SIGKILL)
	c.Expect(c.Ask(sweep(out)...), "Slurm is still at work")
	c.Ask("scancel", job+"_1")
	time.AfterFunc(time.Second, func() { c.Ask("scontrol", "release", job) })
	said := c.Ask(c.Sluice, "sweep", out, "--slurm", "--memory", "200MiB")
	c.Expect(said, "Runs: 3; tasks: 3", "6 of 9 runs done, 3 failed", "unknown algorithm")
	if strings.Count(said, "Submitted") != 1 {
		t.Errorf("want only the lost task's runs submitted:\n%s", said)
	}
	c.Ask(sweep("here")...)
	withoutCosts := func(dir string) string {
		text, _ := os.ReadFile(dir + "/results.csv")
		return regexp.MustCompile(`(?m),[^,]*,[^,]*$`).ReplaceAllString(string(text), "")
	}
	there := withoutCosts(out)
	here := withoutCosts("here")
	if there != here || here == "" {
		t.Errorf("on Slurm:\n%s\nhere:\n%s", there, here)
	}

	// A run that is lost each time is given up on.
	done := make(chan string, 1)
	go func() {
		done <- c.Ask(c.Sluice, "sweep", "tiny.yaml", "--vary", "workload.0.incast.size=1TB,1KB", "--seeds", "1", "--out", "endless", "--slurm")
	}()
	for attempt := 1; attempt <= 3; attempt++ {
		c.Await("the endless run alone", func() bool {
			marks, _ := filepath.Glob("endless/slurm/*.starts")
			records, _ := filepath.Glob("endless/runs/[0-9a-f]*.json")
			if len(marks) != 1 || len(records) != 1 {
				return false
			}
			starts, _ := os.ReadFile(marks[0])
			return string(starts) == fmt.Sprint(attempt)
		})
		c.Ask("scancel", "--partition=all")
	}
	c.Expect(<-done, "Runs that were lost: 1", "1 of 2 runs done, 1 failed", "Slurm lost it 3 times")
	c.Expect(c.Ask(sweep("refused", "--slurm", "--sbatch=--partition=none")...), "sbatch failed: .*partition")
}
