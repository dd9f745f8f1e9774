//go:build integration && linux

package scheduler_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testing/slurmtest"
)

// stormAfter is ethtool -S of a NIC that has paused its switch for some time, and taken nothing.
func stormAfter(stalled time.Duration) string {
	return fmt.Sprintf(`root@node:~# ethtool -S eth0
NIC statistics:
     tx_bytes_phy: 9000000000
     rx_bytes_phy: 9000000000
     rx_crc_errors_phy: 0
     rx_prio3_bytes: 9000000000
     tx_prio3_bytes: 9000000000
     rx_prio3_pause: 0
     rx_prio3_pause_duration: 0
     tx_prio3_pause: %d
     tx_prio3_pause_duration: %d
`, 1+stalled.Milliseconds()*6, stalled.Microseconds())
}

func TestAJobUnderSlurmIsSeenOnAnIncident(t *testing.T) {
	c := slurmtest.Start(t)
	job := c.Ask("sbatch", "--parsable", "--job-name=a \"b\"|c\nd", "--wrap=sleep 300")
	task := c.Ask("sbatch", "--parsable", "--array=1", "--wrap=sleep 300") + "_1"
	c.Ask("sbatch", "--hold", "--wrap=true")
	c.Await("the jobs", func() bool { return c.Ask("squeue", "-h", "-t", "R", "-o", "%T") == "RUNNING\nRUNNING" })
	c.Ask("mkdir", "before", "after", "live")
	c.Write("before/node.txt", stormAfter(0))
	c.Write("after/node.txt", stormAfter(10*time.Second))
	diagnose := func(more ...string) string {
		return c.Ask(append([]string{c.Sluice, "diagnose", "before", "after", "--interval", "10s"}, more...)...)
	}
	both := `Jobs +` + job + ", " + task + "\n"
	said := diagnose("--slurm", "--job", job)
	c.Expect(said, "a fault touches it", "1. pause-storm at node:eth0: at its own server node", both)

	c.Ask("scontrol", "update", "JobId="+job, "JobName=plain")
	for _, command := range []string{"squeue", "squeue -l", "squeue -h", "scontrol show job", "scontrol -o -d show job"} {
		c.Write("jobs.txt", c.Ask(strings.Fields(command)...))
		c.Expect(command+": "+diagnose("--jobs", "jobs.txt"), both)
	}

	watch := c.Command("sh", "-c", `exec "$0" watch --source file:live --slurm --interval 200ms >told.txt`, c.Sluice)
	began := time.Now()
	c.Write("live/node.txt", stormAfter(0))
	c.Start(watch)
	c.Await("the storm with its jobs", func() bool {
		c.Write("next.txt", stormAfter(time.Since(began)))
		lines, _ := os.ReadFile("told.txt")
		return os.Rename("next.txt", "live/node.txt") == nil && strings.Contains(string(lines), "Jobs: "+job+", "+task+".")
	})

	if state := c.Ask("sinfo", "-h", "-o", "%T"); strings.HasPrefix(state, "drain") {
		t.Errorf("the node is %s before anyone has asked", state)
	}
	c.Ask("sh", "-c", regexp.MustCompile(`scontrol update .*`).FindString(said))
	c.Expect(c.Ask("sinfo", "-h", "-o", "%T %E"), "draining sluice: pause-storm")
}
