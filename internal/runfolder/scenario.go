package runfolder

import (
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/format/flowcsv"
	"github.com/sluice/sluice/internal/outfile"
	"github.com/sluice/sluice/sim"
)

const flowListPrefix = "scenario-flows-"

// isScenarioPart reports whether a file is one that writeScenario puts beside the scenario.
func isScenarioPart(name string) bool {
	isList, _ := filepath.Match(flowListPrefix+"*.csv", name)
	return isList
}

// longestInline is the most flows that a list may have and stay in the scenario itself.
const longestInline = 100

func writeScenario(batch *outfile.Batch, dir string, result *sim.Result) error {
	s := *result.Scenario
	s.Workload = slices.Clone(s.Workload)
	for i, item := range s.Workload {
		if len(item.Flows) <= longestInline {
			continue
		}
		name := flowListPrefix + strconv.Itoa(i) + ".csv"
		s.Workload[i].Flows, s.Workload[i].FlowsFile = nil, name
		if err := batch.Write(filepath.Join(dir, name), func(w io.Writer) error { return flowcsv.Write(w, item.Flows) }); err != nil {
			return err
		}
	}
	return batch.Write(filepath.Join(dir, scenarioFile), s.Write)
}
