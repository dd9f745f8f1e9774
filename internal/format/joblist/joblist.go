// Package joblist reads who runs where: the output of Slurm's squeue, scontrol and sacct, or a plain list.
package joblist

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// An entry is a job as a file has it. Only its ID is sure to be there.
type entry struct {
	line                     int
	id, alias, name, user    string
	state, start, end, nodes string
}

// Detect reports whether a file is Slurm's own output with a heading or keys. A plain list cannot be told by its content.
func Detect(file textfile.File) bool {
	header, _ := findHeader(file)
	return header != nil || firstKey.MatchString(file.Text) || isJSON(file) && strings.Contains(file.Text, `"job_state"`)
}

// Read returns the jobs that have or had nodes. There may be none.
func Read(file textfile.File) ([]telemetry.Job, error) {
	if err := checkMemory(file); err != nil {
		return nil, err
	}
	var entries []entry
	var err error
	switch header, rows := findHeader(file); {
	case file.IsBlank():
		return nil, file.Errorf(0, "is empty; expected the output of squeue, scontrol show job or sacct, "+
			"or lines of a job and its nodes")
	case strings.TrimSpace(file.Text) == "No jobs in the system":
	case isJSON(file):
		entries, err = readJSON(file)
	case firstKey.MatchString(file.Text):
		entries, err = readRecords(file)
	case header != nil:
		entries, err = readTable(file, header, rows)
	default:
		entries, err = readWithoutHeader(file)
	}
	if err != nil {
		return nil, err
	}
	return jobsOf(file, entries)
}

func checkMemory(file textfile.File) error {
	if isJSON(file) {
		return jsonstream.CheckMemory(file)
	}
	const perLine = 1000 // a row, an entry and a job, in lists that grow
	const perCell = 64
	return file.CheckMemory(file.LinesNeed(perLine), file.ValuesNeed(" \t,;|", perCell))
}

// mostNodes bounds the memory that the lists of a file can take, since a few bytes may stand for a whole cluster.
const mostNodes = 16 * limit.Hosts

func jobsOf(file textfile.File, entries []entry) ([]telemetry.Job, error) {
	jobs := []telemetry.Job{}
	places := map[string]int{}
	total := 0
	for _, e := range entries {
		whole, _, isStep := strings.Cut(e.id, ".")
		if _, isListed := places[whole]; isStep && isListed && e.state != "" || e.hasNoNodes() {
			continue
		}
		nodes, err := e.expandNodes(file)
		if err != nil {
			return nil, err
		}
		if total += len(nodes); total > mostNodes {
			return nil, file.Errorf(e.line, "the jobs have more than %d nodes in all", mostNodes)
		}
		if at, isListed := places[e.id]; isListed { // a line for each node
			jobs[at].Nodes = append(jobs[at].Nodes, nodes...)
			continue
		}
		places[e.id] = len(jobs)
		jobs = append(jobs, e.job(nodes))
	}
	return jobs, nil
}

func (e *entry) hasNoNodes() bool {
	isReason := strings.HasPrefix(e.nodes, "(") // (null) too
	return e.nodes == "" || isReason || e.nodes == "None assigned" || stageOf(e.state) == waiting
}

func (e *entry) expandNodes(file textfile.File) ([]string, error) {
	if strings.HasSuffix(e.nodes, "+") {
		return nil, file.Errorf(e.line, "the list %s is cut short; print it whole, as with sacct -P", problem.Clip(e.nodes))
	}
	nodes, err := nodelist.Expand(e.nodes)
	if err != nil {
		return nil, file.Errorf(e.line, "the nodes of job %s: %v", problem.Clip(e.id), err)
	}
	return nodes, nil
}

func (e *entry) job(nodes []string) telemetry.Job {
	j := telemetry.Job{ID: e.id, Name: e.name, User: e.user, Nodes: nodes}
	if e.alias != e.id {
		j.Alias = e.alias
	}
	start, isExact := instantOf(e.start)
	if stageOf(e.state) == ended {
		j.Start = start
		j.End, _ = instantOf(e.end)
	} else if isExact { // or else a wrong guess at the zone could hide a job that runs
		j.Start = start
	}
	return j
}

// instantOf is zero for no time. Slurm prints local time without its zone, unless it is asked for seconds since 1970.
func instantOf(text string) (at telemetry.Instant, isExact bool) {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return telemetry.Instant(seconds) * telemetry.Second, true
	}
	local, err := time.ParseInLocation("2006-01-02T15:04:05", text, time.Local)
	if err != nil || local.Year() < 1971 || local.Year() > 2200 {
		return 0, false
	}
	return telemetry.Instant(local.UnixNano()), false
}

// A stage is a group of Slurm's states.
type stage int

const (
	noStage stage = iota
	waiting
	running
	ended
)

// states has each long and short, as the manual of squeue lists them.
var states = map[stage][]string{
	waiting: strings.Fields("PENDING PD REQUEUED RQ REQUEUE_HOLD RH REQUEUE_FED RF RESV_DEL_HOLD RD SPECIAL_EXIT SE"),
	running: strings.Fields("RUNNING R COMPLETING CG CONFIGURING CF SUSPENDED S STOPPED ST SIGNALING SI STAGE_OUT SO " +
		"RESIZING RS"),
	ended: strings.Fields("COMPLETED CD FAILED F CANCELLED CANCELLED+ CA TIMEOUT TO NODE_FAIL NF PREEMPTED PR " +
		"OUT_OF_MEMORY OUT_OF_ME+ OOM BOOT_FAIL BF DEADLINE DL REVOKED RV"),
}

func stageOf(state string) stage {
	state, _, _ = strings.Cut(state, " ") // CANCELLED by 1000
	for stage, names := range states {
		if slices.Contains(names, state) {
			return stage
		}
	}
	return noStage
}

// taskID is how squeue writes a task of an array, or else the job's own ID.
func taskID(id, array, task string) string {
	if cmp.Or(array, "0") == "0" || task == "" {
		return id
	}
	return array + "_" + task
}
