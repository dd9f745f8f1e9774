package runfolder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/web/plot"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/workload"
)

// Prepare makes the folder, and checks ahead of a run that it can take the results. Undo removes the folder if it is
// new and still empty.
func Prepare(dir string, s *scenario.Scenario) (undo func(), err error) {
	hasJobs := slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Job != nil })
	hasProbes := slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Pingmesh != nil })
	var names []string
	for _, table := range tablesOf(hasJobs, hasProbes) {
		names = append(names, table.name)
	}
	for _, name := range append(names, plot.File, reportFile, summaryFile) {
		if err := outfile.Check(outfile.Run, filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	if err := checkScenarioFiles(dir, s); err != nil {
		return nil, err
	}
	undo = func() {}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		undo = func() { outfile.RemoveEmptyFolder(dir) }
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, problem.At(dir, 0, "cannot be the output folder: %v", err)
	}
	var probe outfile.Batch
	defer probe.Discard()
	_, err = probe.Create(outfile.Run, filepath.Join(dir, summaryFile))
	return undo, err
}

// checkScenarioFiles lets a folder's own scenario run into it again, as long as its files would not change. Telling
// that takes a compilation, which is spared where nothing is in the way.
func checkScenarioFiles(dir string, s *scenario.Scenario) error {
	obstacle := eachScenarioFile(s, func(name string, _ func(io.Writer) error) error {
		return outfile.Check(outfile.Run, filepath.Join(dir, name))
	})
	if obstacle == nil {
		return nil
	}
	m, err := model.Compile(s)
	if err != nil {
		return err
	}
	return eachScenarioFile(m.AsRun(), func(name string, fill func(io.Writer) error) error {
		path := filepath.Join(dir, name)
		if outfile.Holds(path, fill) {
			return nil
		}
		return outfile.Check(outfile.Run, path)
	})
}
