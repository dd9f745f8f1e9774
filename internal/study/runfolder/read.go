package runfolder

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// NewestVersion is the latest sim.Summary.Version that Read knows.
const NewestVersion = 1

// Run is a folder, read back.
type Run struct {
	Dir        string
	Summary    sim.Summary
	Scenario   *scenario.Scenario
	Flows      []Flow
	PeakQueues map[Port]int64 // in bytes, of the ports that ever had a queue; nil if the folder has no table of ports
	Plots      []plot.Plot    // nil if it has none
}

// ReadOutline loads the summary and the plots of a folder.
func ReadOutline(dir string) (run *Run, err error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	run = &Run{Dir: dir}
	file, err := textfile.Read(filepath.Join(dir, summaryFile))
	if err != nil {
		return nil, err
	}
	if run.Summary, err = parseSummary(file); err != nil {
		return nil, err
	}
	run.Summary.Engine = cmp.Or(run.Summary.Engine, scenario.EnginePacket)
	if run.Plots, _, err = ReadPlots(dir); err != nil {
		return nil, err
	}
	return run, nil
}

// Read also loads the scenario, the flows and the peaks of the queues.
func Read(dir string) (*Run, error) {
	run, err := ReadOutline(dir)
	if err != nil {
		return nil, err
	}
	if run.PeakQueues, err = readPeakQueues(dir); err != nil {
		return nil, err
	}
	if run.Scenario, err = scenario.Load(filepath.Join(dir, scenarioFile)); err != nil {
		return nil, err
	}
	run.Scenario.Engine = cmp.Or(run.Scenario.Engine, run.Summary.Engine)
	file, err := textfile.Read(filepath.Join(dir, flowsFile))
	if err != nil {
		return nil, err
	}
	if run.Flows, err = parseFlows(file); err != nil {
		return nil, err
	}
	if len(run.Flows) != run.Summary.Flows {
		return nil, file.Errorf(0, "has %d flows, and %s has %d; it is cut short, or from another run", len(run.Flows),
			summaryFile, run.Summary.Flows)
	}
	return run, nil
}

func checkFolder(dir string) error {
	const hint = "; sluice sim --out writes one"
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return problem.At(dir, 0, "no such folder")
	} else if err == nil && !info.IsDir() {
		return problem.At(dir, 0, "is a file, not a run folder"+hint)
	}
	if _, err := os.Stat(filepath.Join(dir, summaryFile)); errors.Is(err, fs.ErrNotExist) {
		return problem.At(dir, 0, "has no %s, so it is not a run folder"+hint, summaryFile)
	}
	return nil
}

func parseSummary(file textfile.File) (summary sim.Summary, err error) {
	lineAt := func(offset int64) int {
		return 1 + strings.Count(strings.TrimSuffix(file.Text[:min(int(offset), len(file.Text))], "\n"), "\n")
	}
	err = json.Unmarshal([]byte(file.Text), &summary)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return summary, file.Errorf(lineAt(bad.Offset), "not valid JSON: %v", bad)
	}
	// Ahead of the types, which a later version may have changed.
	if summary.Version > NewestVersion {
		line := lineAt(int64(strings.Index(file.Text, `"version"`) + 1))
		return summary, file.Errorf(line,
			"this is a run of version %d, and this release of Sluice reads up to version %d", summary.Version,
			NewestVersion)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return summary, file.Errorf(lineAt(bad.Offset), "%s: unexpected %s", bad.Field, problem.Clip(bad.Value))
	}
	if err != nil || summary.Version < 1 || summary.Ended == "" {
		return summary, file.Errorf(1, `not the summary of a run, which is an object with "version" and "ended"`)
	}
	return summary, nil
}
