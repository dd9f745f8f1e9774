package sweep

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
)

// Task does one task's share of a submission, one run after another.
func Task(ctx context.Context, pool Pool, dir, file string) error {
	folder := &Folder{Dir: dir}
	var work submission
	if err := readJSON(folder.path(slurmDir, file), &work); err != nil {
		return err
	}
	task, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || task < 0 || task >= work.Tasks {
		return errors.New("SLURM_ARRAY_TASK_ID names no task of this array")
	}
	cores, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK"))
	pool.Cores, pool.Memory, pool.Timeout = max(1, cores), cmp.Or(work.Memory, pool.Memory), work.Timeout
	for i := task; i < len(work.Runs); i += work.Tasks {
		run := work.Runs[i]
		if folder.Record(run) != nil { // Slurm may start a task again, and a submitter may see a file late
			continue
		}
		if err := writeFile(folder.startsPath(run), []byte(strconv.Itoa(folder.starts(run)+1)), true); err != nil {
			return err
		}
		if err := pool.Run(ctx, folder, []Run{run}, Watcher{}); err != nil {
			return err
		}
		_ = os.Remove(folder.startsPath(run))
	}
	return nil
}

func (f *Folder) startsPath(run Run) string { return f.path(slurmDir, run.String()+".starts") }

// starts is how often a task has begun a run that it did not see to its end.
func (f *Folder) starts(run Run) int {
	text, _ := os.ReadFile(f.startsPath(run))
	count, _ := strconv.Atoi(string(text))
	return count
}
