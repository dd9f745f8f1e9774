package linkfailure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	loader "github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/scenario"
)

// Input is what sluice route is asked of an Ethernet fabric.
type Input struct {
	Path     string                  // of a scenario or a topology
	Sets     []string                // changes to it, as key=value
	Down     []string                // links and switches, as TakeDown reads them
	Job      string                  // a job's name, a file with a job, or a list of hosts
	Worst    int                     // how many links and switches to rank by what their failure would cost the job
	Engine   string                  // that times the job, or EngineNone; empty to choose by its size
	Progress func(over, planned int) // of the simulations
	Warn     func(*problem.Problem)
}

// Run reads the fabric, takes the links down, and examines what is left.
func Run(ctx context.Context, in Input) (*Report, error) {
	given, m, err := in.compile()
	if err != nil {
		return nil, err
	}
	fabric := New(m)
	for _, link := range in.Down {
		if err := fabric.TakeDown(link); err != nil {
			return nil, fmt.Errorf("--down %s: %w", problem.Clip(link), err)
		}
	}
	chosen, traffic, err := in.chooseJob(given, m)
	if err != nil {
		return nil, err
	}
	found := fabric.Examine()
	if chosen == nil {
		return found, nil
	}
	if engine := in.engineFor(chosen); engine != EngineNone {
		simulator := newSimulator(given, traffic, engine)
		simulator.Progress = in.Progress
		err := fabric.AddJob(ctx, found, chosen, in.Worst, simulator)
		if err == nil || ctx.Err() != nil {
			return found, err
		}
		in.Warn(problem.At(in.Path, 0, "the job's times are only bounds, since it cannot be simulated: %v", err))
	}
	return found, fabric.AddJob(ctx, found, chosen, in.Worst, nil)
}

// engineFor leaves a large job's failures to their bounds unless an engine was named, since ranking them takes twenty
// runs or more, and so minutes.
func (in Input) engineFor(j *job.Job) string {
	const mostRanks = 512
	if in.Engine != "" || in.Worst == 0 || j.Ranks <= mostRanks {
		return cmp.Or(in.Engine, scenario.EngineFast)
	}
	in.Warn(problem.At(in.Path, 0, "with %d ranks, the failures are ranked by their bounds, which know nothing of flows that "+
		"collide; --engine fast simulates the most suspect, which may take minutes", j.Ranks))
	return EngineNone
}

func (in Input) compile() (*scenario.Scenario, *model.Model, error) {
	given, err := loader.Fabric(in.Path, in.Warn)
	if err != nil {
		return nil, nil, err
	}
	if err := loader.Set(given, in.Sets...); err != nil {
		return nil, nil, err
	}
	m, err := model.CompileRouting(given)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range m.Warnings {
		in.Warn(warning)
	}
	return given, m, checkMemory(m, job.Size{}, "topology", given)
}

// chooseJob takes --job for a name, then for a file, and then for a list of hosts. With --worst alone there
// must be just one job. It also returns the scenario whose workload has the job.
func (in Input) chooseJob(traffic *scenario.Scenario, m *model.Model) (*job.Job, *scenario.Scenario, error) {
	if in.Job == "" && in.Worst == 0 {
		return nil, nil, nil
	}
	jobs, names, err := compileJobs(m.Scenario, m)
	if i := slices.Index(names, in.Job); i >= 0 {
		return jobs[i], traffic, nil
	}
	path := in.Path
	if _, missing := os.Stat(in.Job); missing == nil {
		if traffic, err = loader.Jobs(in.Job, in.Path, in.Warn); err == nil {
			jobs, names, err = compileJobs(traffic, m)
		}
		path = in.Job
	} else if in.Job != "" && err == nil {
		jobs, traffic, err = ringOnList(in.Job, names, m)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case len(jobs) == 0:
		return nil, nil, problem.At(path, 0, "has no job; give --job a file that has one, or that lists its hosts")
	case len(jobs) > 1 && in.Job == "":
		return nil, nil, problem.At(path, 0, "has several jobs; name one with --job: %s", strings.Join(names, ", "))
	case len(jobs) > 1:
		return nil, nil, problem.At(path, 0, "has %d jobs, and a file for --job must have one", len(jobs))
	}
	return jobs[0], traffic, nil
}

// ringOnList is the last way to read --job, so its error speaks of the others too.
func ringOnList(list string, jobNames []string, m *model.Model) (jobs []*job.Job, given *scenario.Scenario, err error) {
	given, err = loader.RingOnHosts(textfile.File{Text: list})
	if err == nil {
		jobs, _, err = compileJobs(given, m)
	}
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return nil, nil, fmt.Errorf("--job: no such file, and %s (as a list of hosts: %s)",
			problem.Unknown("job", list, jobNames), p.Cause)
	}
	return jobs, given, err
}

func compileJobs(s *scenario.Scenario, m *model.Model) (jobs []*job.Job, names []string, err error) {
	if err := checkMemory(m, job.Count(s.Workload, m.Graph), "workload", s); err != nil {
		return nil, nil, err
	}
	jobs, err = job.Compile(s.Workload, m.Graph, *cmp.Or(s.Seed, m.Scenario.Seed))
	for _, j := range jobs {
		names = append(names, j.Name)
	}
	return jobs, names, problem.Locate(problem.Under("workload", err), s.Source)
}

// checkMemory refuses what sluice route cannot fit: a fabric's tables, and the connections of some jobs.
func checkMemory(m *model.Model, jobs job.Size, key string, s *scenario.Scenario) error {
	// These bytes are fitted to measured peaks.
	const perPort, perConnection = 100, 200
	err := limit.CheckMemory(
		limit.Each(len(m.Graph.Ports), "ports", perPort), model.RouteNeed(m.Graph),
		limit.Each(int(jobs.Connections), "connections between ranks", perConnection))
	return problem.Locate(problem.Under(key, err), s.Source)
}
