package offline

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/joblist"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/scheduler"
)

// ReadLogs reads files, and folders of them. Each path must have some of NCCL's lines.
func ReadLogs(paths []string) (*nccl.Warnings, error) {
	logs := &nccl.Warnings{}
	for _, path := range paths {
		folder, err := sitefiles.ListFolder(path, nil)
		if err != nil {
			return nil, err
		}
		files := folder.Files
		if files == nil {
			files = []string{path} // a pipe
		}
		before := logs.Files
		for _, name := range files {
			err := readLog(logs, name)
			// A job's folder may also have its checkpoints.
			isMeantAsLog := name == path || slices.Contains([]string{".out", ".err", ".log"}, filepath.Ext(name))
			if err != nil && (isMeantAsLog || !textfile.IsNotText(err)) {
				return nil, err
			}
		}
		if logs.Files == before {
			return nil, problem.At(path, 0, "has no line of NCCL's log; run the job with NCCL_DEBUG=INFO, or at least WARN")
		}
	}
	return logs, nil
}

func readLog(into *nccl.Warnings, path string) error {
	file, err := textfile.ReadLog(path)
	if err != nil {
		return err
	}
	return into.Read(file)
}

// DiagnoseLogs is Diagnose without readings.
func DiagnoseLogs(in Input) (diagnose.Report, error) {
	cabling, err := in.cabling()
	if err != nil {
		return diagnose.Report{}, err
	}
	return diagnose.FromLogs(cmp.Or(cabling, &telemetry.Cabling{}), in.Context)
}

// addFiles takes the jobs of both readings, and the logs of the later.
func addFiles(c *diagnose.Context, later, earlier []textfile.File) error {
	for i, file := range slices.Concat(later, earlier) {
		switch {
		case !nccl.IsLog(file):
			jobs, err := joblist.Read(file)
			if err != nil {
				return err
			}
			c.Jobs = scheduler.Merge(c.Jobs, jobs)
		case i < len(later):
			c.Logs = cmp.Or(c.Logs, &nccl.Warnings{})
			if err := c.Logs.Read(file); err != nil {
				return err
			}
		}
	}
	return nil
}
