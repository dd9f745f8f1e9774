// Package runfolder writes the files of a run, and reads them back. docs/reference/output.md describes them.
package runfolder

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/sim"
)

// The files of a run under HPCC's model.
const (
	FCTFile = "fct.txt"
	PFCFile = "pfc.txt"
)

const (
	summaryFile  = load.RunSummaryFile
	flowsFile    = "flows.csv"
	countersFile = "counters.csv"
	portsFile    = "ports.csv"
	probesFile   = "probes.csv"
	reportFile   = "report.html"
	scenarioFile = load.RunScenarioFile
)

type tableFile struct {
	name  string
	write func(io.Writer, *sim.Result) error
}

var tables = []tableFile{
	{flowsFile, writeFlows}, {"flow-times.csv", writeFlowTimes}, {"unfinished.csv", writeUnfinished},
	{portsFile, writePorts}, {countersFile, writeCounters},
}

// tablesOf adds those that only some runs have.
func tablesOf(hasJobs, hasProbes bool) []tableFile {
	all := slices.Clone(tables)
	if hasJobs {
		all = append(all, tableFile{"job-iterations.csv", writeIterations},
			tableFile{"job-collectives.csv", writeCollectives}, tableFile{"job-timeline.json", writeTimeline})
	}
	if hasProbes {
		all = append(all, tableFile{probesFile, writeProbes})
	}
	return all
}

func tablesOfRun(s *sim.Summary) []tableFile { return tablesOf(len(s.Jobs) > 0, len(s.Probes) > 0) }

// Report is the page of a run.
type Report interface {
	WriteHTML(io.Writer) error
	WritePlots(io.Writer) error
}

// Write adds the files of a run to a batch. The summary is last, so a folder that has it has all.
func Write(
	batch *outfile.Batch, dir string, result *sim.Result, report Report, tests ...nccl.Test,
) error {
	// No file that only some runs have may outlive its run.
	if err := batch.Retire(outfile.Run, dir); err != nil {
		return err
	}
	for _, table := range tablesOfRun(&result.Summary) {
		fill := func(w io.Writer) error { return table.write(w, result) }
		if err := batch.Write(outfile.Run, filepath.Join(dir, table.name), fill); err != nil {
			return err
		}
	}
	err := eachScenarioFile(result.Scenario, func(name string, fill func(io.Writer) error) error {
		return batch.Write(outfile.Run, filepath.Join(dir, name), fill)
	})
	if err != nil {
		return err
	}
	if err := batch.Write(outfile.Run, filepath.Join(dir, plot.File), report.WritePlots); err != nil {
		return err
	}
	if err := batch.Write(outfile.Run, filepath.Join(dir, reportFile), report.WriteHTML); err != nil {
		return err
	}
	fill := func(w io.Writer) error { return WriteSummary(w, &result.Summary, tests...) }
	return batch.Write(outfile.Run, filepath.Join(dir, summaryFile), fill)
}

// Placed is the folder to which a batch has committed the run that was meant for dir. It is empty if dir is.
func Placed(batch *outfile.Batch, dir string) string {
	if dir == "" {
		return ""
	}
	return filepath.Dir(batch.Placed(filepath.Join(dir, summaryFile)))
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
