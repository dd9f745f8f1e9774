//go:build integration

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

// simUnder runs a scenario after a shell command, and gives its standard error.
func simUnder(t *testing.T, setUp, path string) (said string, err error) {
	t.Helper()
	script := setUp + `; exec sluice sim "$0" --threads 2 --out "$1" >/dev/null`
	output, err := exec.Command("sh", "-c", script, path, t.TempDir()).CombinedOutput()
	return string(output), err
}

// peakHeap is the most that any collection of a run had to keep. The limit keeps the run from asking for huge pages.
func peakHeap(t *testing.T, path string) (peak units.Bytes) {
	t.Helper()
	said, err := simUnder(t, "export GOGC=10 GODEBUG=gctrace=1; ulimit -d 1200000", path)
	if err != nil {
		t.Fatal(err, said)
	}
	for _, match := range regexp.MustCompile(`->(\d+) MB`).FindAllStringSubmatch(said, -1) {
		mebibytes, _ := strconv.Atoi(match[1])
		peak = max(peak, units.Bytes(mebibytes)*units.MiB)
	}
	return peak
}

func writeScenario(t *testing.T, c memoryCase) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	text := fmt.Appendf(nil, "topology: {%s}\nworkload: [%s]\n%s", c.topology, c.workload, c.settings)
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeTrace makes a GOAL file in the proportions of ATLAHS's: four servers of four NICs, with ten computations
// for each message and two dependencies for each operation.
func writeTrace(t *testing.T) string {
	t.Helper()
	const ranks, nics, rounds, computations = 4, 4, 10_000, 10
	text := fmt.Appendf(nil, "num_ranks %d\n", ranks)
	for rank := range ranks {
		text = fmt.Appendf(text, "rank %d {\nl0: calc 0\nl1: calc 0\n", rank)
		label := 1
		add := func(format string, args ...any) {
			label++
			text = fmt.Appendf(text, "l%d: %s\n", label, fmt.Sprintf(format, args...))
			text = fmt.Appendf(text, "l%d requires l%d\nl%[1]d requires l%[3]d\n", label, label-1, label-2)
		}
		for round := range rounds {
			for cpu := range computations {
				add("calc 100 cpu %d", cpu)
			}
			add("send 4096b to %d tag %d nic %d", (rank+1)%ranks, round, round%nics)
			add("recv 4096b from %d tag %d nic %d", (rank+ranks-1)%ranks, round, round%nics)
		}
		text = append(text, "}\n"...)
	}
	path := filepath.Join(t.TempDir(), "trace.goal")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

const (
	small         = "fat_tree: {k: 4}"
	lone          = "{flows: [{src: h0, dst: h1, size: 1KB}]}"
	smallAllToAll = "{job: {steps: [{collective: all-to-all, size: 400KB}]}}"
	threeClasses  = "{permutation: {size: 1KB}}, {permutation: {size: 1KB, dscp: 8}}, " +
		"{permutation: {size: 1KB, dscp: 16}}"
)

type memoryCase struct{ topology, workload, settings string }

func TestMemoryEstimates(t *testing.T) {
	checkEstimates(t, map[string]memoryCase{
		"idle ports": {"fat_tree: {k: 48}", lone, ""},
		"busy ports": {"fat_tree: {k: 40}", "{permutation: {size: 100KB}}", ""},
		"lanes":      {"fat_tree: {k: 32}", threeClasses, ""},
		"routes":     {"clos: {pods: 48, leaves_per_pod: 128, aggs_per_pod: 1, spines: 1, hosts_per_leaf: 1}", lone, ""},
		"at once":    {"fat_tree: {k: 12}", "{all_to_all: {size: 1KB}}", ""},
		"in turn":    {"fat_tree: {k: 16}", "{all_to_all: {size: 1KB, parallel: 2}}", ""},
		"poisson":    {small, "{poisson: {size: 1KB, load: 50%, duration: 6ms}}", ""},
		"requests":   {small, "{request_response: {every: 1us, duration: 15ms}}", ""},
		"probes":     {small, "{pingmesh: {every: 1us, duration: 120ms}}", ""},
		"all-to-all": {"fat_tree: {k: 12}", smallAllToAll, ""},
		"servers":    {"fat_tree: {k: 12}, servers: {gpus: 6}", smallAllToAll, ""},
		"trace":      {"single_switch: {hosts: 16}, servers: {gpus: 4}", "{job: {goal_file: " + writeTrace(t) + "}}", ""},
	})
}

// checkEstimates compares each estimate with the peak of a run that keeps little garbage. Then the run must get
// through under a limit that leaves half as much again.
func checkEstimates(t *testing.T, cases map[string]memoryCase) {
	t.Helper()
	if hasRaceDetector() {
		t.Skip("the race detector multiplies memory")
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			path := writeScenario(t, c)
			peak := peakHeap(t, path)
			estimate := estimateOf(t, path)
			ratio := float64(estimate) / float64(peak)
			t.Logf("estimated %s, measured %s: %.2f", limit.Roughly(estimate), limit.Roughly(peak), ratio)
			if ratio < 0.9 || ratio > 1.4 {
				t.Error("the estimate is off")
			}
			const runtimeData = 100 * units.MiB
			withRoom := fmt.Sprint("ulimit -d ", int64((estimate*3/2+runtimeData)/units.KiB))
			if said, err := simUnder(t, withRoom, path); err != nil {
				t.Errorf("with room: %v: %.300s", err, said)
			}
		})
	}
}

func estimateOf(t *testing.T, path string) units.Bytes {
	t.Helper()
	s, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	return limit.Total(m.MemoryNeeds()...)
}

func TestABacklogEndsTheRunInOneLine(t *testing.T) {
	if hasRaceDetector() {
		t.Skip("the race detector multiplies memory")
	}
	path := writeScenario(t, memoryCase{small, "{poisson: {size: 8KB, to: h0, load: 100%, duration: 20ms}}", ""})
	said, _ := simUnder(t, "ulimit -d 300000", path)
	if !strings.Contains(said, "sluice: the run was ended, since it outgrew") || strings.Contains(said, "goroutine") {
		t.Errorf("it said: %.300s", said)
	}
}

// The fast engine keeps less for a port, and more for a flow, which has its whole path. With smaller flows than these,
// the runs would be left to packets.
func TestMemoryEstimatesOfTheFastEngine(t *testing.T) {
	const (
		fast     = "engine: fast\n"
		adaptive = fast + "routing: {balance: adaptive}\nnic: {out_of_order: true}\n"
		rails    = "rail_optimised: {groups: 16, servers_per_group: 32, rails: 8, spines: 32}"
		step     = "{job: {parallel: {tensor: 8, pipeline: 16}, steps: [{collective: all-reduce, group: data, " +
			"size: 1GB}, {pipeline: {micro_batches: 1, size: 32MB, forward: [{compute: 1ms}]}}]}}"
	)
	checkEstimates(t, map[string]memoryCase{
		"idle ports": {"fat_tree: {k: 48}", lone, fast},
		"busy ports": {"fat_tree: {k: 40}", "{permutation: {size: 10KB}}", fast},
		"lanes":      {"fat_tree: {k: 32}", threeClasses, fast},
		"at once":    {"fat_tree: {k: 10}", "{all_to_all: {size: 256KB}}", fast},
		"poisson":    {small, "{poisson: {size: 256KB, load: 5%, duration: 2560ms}}", fast},
		"all-to-all": {"fat_tree: {k: 10}", "{job: {steps: [{collective: all-to-all, size: 400MB}]}}", adaptive},
		"step":       {rails, step, fast},
	})
}
