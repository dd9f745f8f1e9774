//go:build linux

// Package slurmtest runs Slurm for a test.
package slurmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testing/netnstest"
)

// Cluster is Slurm on one node, in a network namespace, with a munge key and socket of its own.
type Cluster struct {
	netnstest.Box
	Sluice string // the binary

	dir string
}

const slurmConf = `ClusterName=test
SlurmctldHost=%[2]s(192.0.2.1)
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge
SlurmUser=root
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
KillWait=1
MaxArraySize=3
NodeName=node NodeAddr=192.0.2.1 CPUs=3 RealMemory=2000
PartitionName=all Nodes=node Default=YES
`

// Start builds the binary too, and leaves the test in a folder of its own. The node is called node.
func Start(t *testing.T) Cluster {
	netnstest.NeedPrograms(t, "munged", "slurmctld", "slurmd", "sbatch")
	c := Cluster{Box: netnstest.New(t), dir: t.TempDir()}
	c.Sluice = filepath.Join(c.dir, "sluice")
	build := exec.Command("go", "build", "-o", c.Sluice, "github.com/sluice/sluice/cmd/sluice")
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s", said)
	}
	c.IP("link set lo up")
	c.IP("address add 192.0.2.1/24 dev lo") // Slurm resolves no name on a machine with only 127.0.0.1
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	c.Write("slurm.conf", fmt.Sprintf(slurmConf, c.dir, host))
	c.Write("key", strings.Repeat("only for this test ", 4))
	t.Setenv("SLURM_CONF", filepath.Join(c.dir, "slurm.conf"))
	t.Chdir(c.dir)
	c.Start(
		c.Command("munged", "--foreground", "--force", "--socket="+c.dir+"/munge", "--key-file="+c.dir+"/key",
			"--pid-file="+c.dir+"/munge.pid", "--seed-file="+c.dir+"/seed"),
	)
	c.Await("munge", func() bool { _, err := os.Stat("munge"); return err == nil })
	c.Start(c.Command("slurmctld", "-D"))
	c.Start(c.Command("slurmd", "-D", "-N", "node"))
	c.Await("the node", func() bool { return c.Ask("sinfo", "-h", "-o", "%T") == "idle" })
	t.Cleanup(func() {
		c.Ask("scancel", "--partition=all")
		c.Await("an empty queue", func() bool { return c.Ask("squeue", "-h") == "" })
	})
	return c
}

// Write makes a file in the folder.
func (c Cluster) Write(name, text string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600); err != nil {
		c.T.Fatal(err)
	}
}

// Ask runs a command, and returns all that it printed.
func (c Cluster) Ask(args ...string) string {
	said, _ := c.Command(args...).CombinedOutput()
	return strings.TrimSpace(string(said))
}

// Await gives up after a minute.
func (c Cluster) Await(what string, has func() bool) {
	c.T.Helper()
	for until := time.Now().Add(time.Minute); !has(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(until) {
			c.T.Fatal("gave up waiting for ", what)
		}
	}
}

// Expect fails the test unless some output has each pattern.
func (c Cluster) Expect(said string, patterns ...string) {
	c.T.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(said) {
			c.T.Errorf("no %s in:\n%s", pattern, said)
		}
	}
}
