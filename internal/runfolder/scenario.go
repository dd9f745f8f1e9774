package runfolder

import (
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/attached"
	"github.com/sluice/sluice/internal/format/flowcsv"
	"github.com/sluice/sluice/internal/format/goal"
	"github.com/sluice/sluice/internal/outfile"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/workload"
)

// The files beside the scenario; the star is a position in its workload.
const (
	flowListFiles  = "scenario-flows-*.csv"
	scheduleFiles  = "scenario-schedule-*.goal"
	attachedPrefix = "scenario-"
)

// longestInline is the most flows or operations that may stay in the scenario itself.
const longestInline = 100

// isScenarioPart reports whether a file is one that writeScenario puts beside the scenario.
func isScenarioPart(name string) bool {
	isList, _ := filepath.Match(flowListFiles, name)
	isSchedule, _ := filepath.Match(scheduleFiles, name)
	return isList || isSchedule || slices.ContainsFunc(attached.All(&fabric.Fabric{}), func(f attached.File) bool { return name == attachedPrefix+f.Saved })
}

func writeScenario(batch *outfile.Batch, dir string, result *sim.Result) error {
	s := *result.Scenario
	s.Workload = slices.Clone(s.Workload)
	for i, item := range s.Workload {
		var name string
		var write func(io.Writer) error
		switch {
		case len(item.Flows) > longestInline:
			name = strings.Replace(flowListFiles, "*", strconv.Itoa(i), 1)
			write = func(w io.Writer) error { return flowcsv.Write(w, item.Flows) }
			s.Workload[i].Flows, s.Workload[i].FlowsFile = nil, name
		case item.Job != nil && countOperations(item.Job.Schedule) > longestInline && goal.CanWrite(item.Job.Schedule):
			name = strings.Replace(scheduleFiles, "*", strconv.Itoa(i), 1)
			write = func(w io.Writer) error { return goal.Write(w, item.Job.Schedule) }
			job := *item.Job
			job.Schedule, job.GOALFile, s.Workload[i].Job = nil, name, &job
		default:
			continue
		}
		if err := batch.Write(filepath.Join(dir, name), write); err != nil {
			return err
		}
	}
	for _, file := range attached.To(&s.Fabric) {
		text := s.Files[*file.Name]
		*file.Name = attachedPrefix + file.Saved
		out, err := batch.Create(filepath.Join(dir, *file.Name))
		if err != nil {
			return err
		}
		out.WriteString(text)
	}
	return batch.Write(filepath.Join(dir, scenarioFile), s.Write)
}

func countOperations(schedule []workload.Rank) (count int) {
	for _, rank := range schedule {
		count += len(rank.Operations)
	}
	return count
}
