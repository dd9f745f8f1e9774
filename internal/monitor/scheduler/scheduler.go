// Package scheduler finds out who runs where, from files or from Slurm. It changes nothing.
package scheduler

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/joblist"
)

// Source says where to ask. Its zero value asks nobody.
type Source struct {
	Files []string
	Slurm bool
}

// IsGiven reports whether there is anything to ask.
func (s Source) IsGiven() bool { return s.Slurm || len(s.Files) > 0 }

// Jobs reads them anew. Of two with one ID it keeps the first.
func (s Source) Jobs(ctx context.Context) (jobs []telemetry.Job, err error) {
	if s.Slurm {
		if jobs, err = askSlurm(ctx); err != nil {
			return nil, err
		}
	}
	for _, path := range s.Files {
		file, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		listed, err := joblist.Read(file)
		if err != nil {
			return nil, err
		}
		jobs = Merge(jobs, listed)
	}
	return jobs, nil
}

// Check finds the faults that will not pass: a bad file, or no squeue. Slurm itself may be down just when it is needed.
func (s Source) Check(ctx context.Context) error {
	if _, err := exec.LookPath("squeue"); s.Slurm && err != nil {
		return fmt.Errorf("cannot ask Slurm: %w", err)
	}
	_, err := Source{Files: s.Files}.Jobs(ctx)
	return err
}

// Merge adds the jobs whose IDs are new.
func Merge(jobs, more []telemetry.Job) []telemetry.Job {
	isListed := map[string]bool{}
	for i := range jobs {
		isListed[jobs[i].ID] = true
	}
	for _, j := range more {
		if !isListed[j.ID] {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// askSlurm also gets the jobs that ended in the last few minutes, since an incident may be what ended them.
func askSlurm(ctx context.Context) ([]telemetry.Job, error) {
	// The name comes last, as it may hold anything.
	squeue := exec.CommandContext(ctx, "squeue", "--all", "--states=all", "--format=%i|%A|%T|%S|%e|%u|%N|%j")
	isFilter := func(setting string) bool { return strings.HasPrefix(setting, "SQUEUE_") }
	squeue.Env = append(slices.DeleteFunc(os.Environ(), isFilter), "SLURM_TIME_FORMAT=%s")
	output, err := squeue.Output()
	if exit, hasRun := errors.AsType[*exec.ExitError](err); hasRun && ctx.Err() == nil {
		complaint, _, _ := bytes.Cut(bytes.TrimSpace(exit.Stderr), []byte("\n"))
		return nil, fmt.Errorf("squeue failed: %q", complaint)
	} else if err != nil {
		return nil, fmt.Errorf("cannot ask Slurm: %w", errors.Join(ctx.Err(), err))
	}
	// Any user may put a line break in a job's name, and must not spoil the list with it.
	var rows strings.Builder
	for line := range strings.Lines(strings.ToValidUTF8(string(output), "?")) {
		const fields = 8
		if strings.Count(line, "|") >= fields-1 {
			rows.WriteString(line)
		}
	}
	return joblist.Read(textfile.File{Name: "the output of squeue", Text: rows.String()})
}
