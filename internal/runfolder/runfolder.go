// Package runfolder writes the files of a run, and reads them back. docs/output.md describes them.
package runfolder

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/outfile"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/workload"
)

// The files of a run under HPCC's model.
const (
	FCTFile = "fct.txt"
	PFCFile = "pfc.txt"
)

const (
	summaryFile  = "summary.json"
	flowsFile    = "flows.csv"
	countersFile = "counters.csv"
	probesFile   = "probes.csv"
	reportFile   = "report.html"
	scenarioFile = "scenario.yaml"
)

type tableFile struct {
	name  string
	write func(io.Writer, *sim.Result) error
}

var tables = []tableFile{
	{flowsFile, writeFlows}, {"flow-times.csv", writeFlowTimes}, {"unfinished.csv", writeUnfinished},
	{"ports.csv", writePorts}, {countersFile, writeCounters},
}

// tablesOf adds those that only some runs have.
func tablesOf(hasJobs, hasProbes bool) []tableFile {
	all := slices.Clone(tables)
	if hasJobs {
		all = append(all, tableFile{"job-iterations.csv", writeIterations}, tableFile{"job-collectives.csv", writeCollectives})
	}
	if hasProbes {
		all = append(all, tableFile{probesFile, writeProbes})
	}
	return all
}

func tablesOfRun(s *sim.Summary) []tableFile { return tablesOf(len(s.Jobs) > 0, len(s.Probes) > 0) }

func isAmong(tables []tableFile, name string) bool {
	return slices.ContainsFunc(tables, func(t tableFile) bool { return t.name == name })
}

// Prepare makes the folder, and checks ahead of a run that it can take the results. It replaces an
// earlier run, but nothing else of the user's. Undo removes the folder if it is new and still empty.
func Prepare(dir string, s *scenario.Scenario) (undo func(), err error) {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	hasJobs := slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Job != nil })
	wanted := tablesOf(hasJobs, slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Pingmesh != nil }))
	names := []string{scenarioFile, summaryFile, reportFile}
	for _, table := range wanted {
		names = append(names, table.name)
	}
	earlier := earlierRun(dir)
	isUsers := func(name string) bool {
		return exists(name) && (earlier == nil || isAmong(wanted, name) && !isAmong(tablesOfRun(earlier), name))
	}
	if i := slices.IndexFunc(names, isUsers); i >= 0 {
		return nil, problem.At(filepath.Join(dir, names[i]), 0, "would be overwritten, and is not from an earlier run; choose another folder for --out")
	}
	undo = func() {}
	if !exists("") {
		undo = func() { _ = os.Remove(dir) }
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, problem.At(dir, 0, "cannot be the output folder: %v", err)
	}
	var probe outfile.Batch
	defer probe.Discard()
	_, err = probe.Create(filepath.Join(dir, summaryFile))
	return undo, err
}

// earlierRun returns nil if the folder does not hold one.
func earlierRun(dir string) *sim.Summary {
	var summary sim.Summary
	if data, err := os.ReadFile(filepath.Join(dir, summaryFile)); err != nil || json.Unmarshal(data, &summary) != nil || summary.Ended == "" {
		return nil
	}
	return &summary
}

// retireExtras drops the files that only some runs have, so that none outlives its run.
func retireExtras(batch *outfile.Batch, dir string) {
	earlier := earlierRun(dir)
	if earlier == nil {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if isScenarioPart(name) || isAmong(tablesOfRun(earlier), name) && !isAmong(tables, name) || earlier.Compat == scenario.CompatHPCC && (name == FCTFile || name == PFCFile) {
			batch.Retire(filepath.Join(dir, name))
		}
	}
}

// Write adds the files of a run to a batch. The summary is last, so a folder that has it has all.
func Write(batch *outfile.Batch, dir string, result *sim.Result, writeReport func(io.Writer) error, tests ...nccl.Test) error {
	retireExtras(batch, dir)
	for _, table := range tablesOfRun(&result.Summary) {
		if err := batch.Write(filepath.Join(dir, table.name), func(w io.Writer) error { return table.write(w, result) }); err != nil {
			return err
		}
	}
	if err := writeScenario(batch, dir, result); err != nil {
		return err
	}
	if err := batch.Write(filepath.Join(dir, reportFile), writeReport); err != nil {
		return err
	}
	return batch.Write(filepath.Join(dir, summaryFile), func(w io.Writer) error { return WriteSummary(w, &result.Summary, tests...) })
}

// HasTrouble reports whether a flow or a job is not done, or a finding is an error.
func HasTrouble(summary *sim.Summary) bool {
	return summary.Unfinished > 0 ||
		slices.ContainsFunc(summary.Jobs, func(j sim.Job) bool { return j.Status != sim.Done }) ||
		slices.ContainsFunc(summary.Findings, func(f sim.Finding) bool { return f.Severity == finding.Error })
}

// WriteSummary writes summary.json, with what the tests measured in the rows of its jobs.
func WriteSummary(w io.Writer, summary *sim.Summary, tests ...nccl.Test) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if len(tests) == 0 {
		return encoder.Encode(summary)
	}
	return encoder.Encode(struct {
		*sim.Summary
		Jobs []nccl.Job `json:"jobs"`
	}{summary, nccl.Beside(summary.Jobs, tests)})
}
