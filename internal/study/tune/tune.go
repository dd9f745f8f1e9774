// Package tune searches for the marking, DCQCN parameters, alpha and queue pairs that serve some workloads best.
//
// It goes in three stages, each on seeds of its own: a search, a final among the best that it found, and a test of
// the winner against the start.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/plan"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/workload"
)

// Workload is a scenario as the user gave it.
type Workload struct {
	Name string
	*scenario.Scenario
}

// Request is what to tune, and how hard to try.
type Request struct {
	Workloads      []Workload // on one fabric
	Objective      Objective
	ThroughputLoss float64  // the share of bulk throughput that may be given up
	Keep           []string // keys, or parts of them, that stay as they are
	Runs           int      // of each workload, in all stages
	FirstSeed      uint64
	TestSeeds      int

	Chip site.Value[*chip.Chip] // to plan for, if it is known
	Plan plan.Request
}

// Simulate gives a record for each of some runs, of scenarios that are among the files.
type Simulate func(ctx context.Context, files sweep.Files, runs []sweep.Run) ([]*sweep.Record, error)

// Tuner does one request.
type Tuner struct {
	Request
	Warnings []string

	space *space
	gate  gate
	start *candidate
}

// finalists is how many candidates the search hands on.
const finalists = 6

func (r *Request) finalSeeds() int { return max(2, r.TestSeeds/2) }

// searchRuns is what the other stages leave.
func (r *Request) searchRuns() int { return r.Runs - 2*r.TestSeeds - (finalists+1)*r.finalSeeds() }

// LeastRuns is what one generation of the search, the final and a test on so many seeds take, each with the start.
func LeastRuns(testSeeds int) int {
	r := Request{TestSeeds: testSeeds}
	return population + 1 - r.searchRuns()
}

// New finds all that is wrong with a request, short of running it.
func New(r Request) (*Tuner, error) {
	if least := LeastRuns(r.TestSeeds); r.Runs < least || r.Runs > limit.SweepRuns {
		return nil, fmt.Errorf("--runs must be from %d to %d, with %d seeds for the test",
			least, limit.SweepRuns, r.TestSeeds)
	}
	t := &Tuner{Request: r, start: &candidate{}}
	for _, w := range r.Workloads {
		t.start.scenarios = append(t.start.scenarios, w.Scenario)
	}
	start, err := settingsInForce(t.start.scenarios)
	if err != nil {
		return nil, err
	}
	if err := t.checkWorkloads(); err != nil {
		return nil, err
	}
	if t.space, err = newSpace(start, r.Keep); err != nil {
		return nil, err
	}
	t.start.values = t.space.valuesOf(start)
	t.gate = newGate(start.site)
	t.warnOf(start)
	if r.Chip.Known() {
		made, err := t.plan(start)
		if err != nil {
			return nil, err
		}
		t.gate = newGate(start.site, made.Site)
		t.warnOfBuffers(start, made)
	}
	return t, nil
}

func (t *Tuner) checkWorkloads() error {
	first := t.Workloads[0]
	hasJob := false
	for _, w := range t.Workloads {
		if _, err := model.Compile(w.Scenario); err != nil {
			return err
		}
		a := scenario.Scenario{Compat: first.Compat, Fabric: first.Fabric, CC: first.CC}
		changes := document.Diff(&a, &scenario.Scenario{Compat: w.Compat, Fabric: w.Fabric, CC: w.CC})
		if len(changes) > 0 {
			return fmt.Errorf(
				"%s and %s differ in %s, but settings are tuned for one fabric; give it with --topology, "+
					"and only the traffic in the others",
				first.Name, w.Name, changes[0].Key)
		}
		if engineOf(w) != engineOf(first) {
			return fmt.Errorf("%s and %s name different engines; choose one with --engine", first.Name, w.Name)
		}
		hasJob = hasJob || slices.ContainsFunc(w.Workload, func(item workload.Item) bool { return item.Job != nil })
	}
	if t.Objective == JobTime && !hasJob {
		return errors.New("--objective job-time needs a workload with a job")
	}
	return nil
}

func engineOf(w Workload) string { return cmp.Or(w.Engine, scenario.EnginePacket) }

func (t *Tuner) warnOf(start *inForce) {
	warn := func(when bool, format string, args ...any) {
		if when {
			t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(start.DCQCN == nil, "the parameters of %s are not searched, since NICs take only those of %s",
		start.filled.CC.Algorithm, nicAlgorithm)
	warn(len(start.Marking) == 0, "no lossless queue marks, so ECN thresholds are not searched")
	warn(start.DCQCN != nil && start.hasCNPInterval,
		"nic.cnp_interval or nic.generation is set, so cnp_interval is not searched")
	warn(start.differ,
		"the switches differ in alpha or marking; the first one's is shown as the start, "+
			"and the winner is the same on all")
	inexact := slices.DeleteFunc(slices.Clone(start.rounded),
		func(param string) bool { return slices.Contains(t.space.keys(), paramsPrefix+param) })
	warn(len(inexact) > 0, "NICs cannot take %s exactly; the plan has the nearest", strings.Join(inexact, " and "))
}

// warnOfBuffers tells if alpha and the thresholds would mean something else on the chip than in the simulation.
func (t *Tuner) warnOfBuffers(start *inForce, made *plan.Plan) {
	for _, d := range start.site.Devices {
		for _, k := range made.Switches {
			if d.Kind != site.Switch || !slices.Contains(k.Names, d.Name) {
				continue
			}
			if simulated := int64(d.Pools[0].Size.V); 3*simulated < 2*k.Shared || 3*k.Shared < 2*simulated {
				t.Warnings = append(
					t.Warnings,
					fmt.Sprintf(
						"%s shares %d bytes in the scenario, and %d on %s; "+
							"set switch.buffer.size to tune for that chip",
						d.Name, simulated, k.Shared, k.Chip),
				)
				return
			}
		}
	}
}
