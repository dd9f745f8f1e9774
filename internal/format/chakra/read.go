// Package chakra reads MLCommons' Chakra execution traces: a file of protobuf messages for each rank, as ASTRA-sim
// runs them, and STAGE and the converter from PyTorch write them.
package chakra

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// stageElement is BF16's size. STAGE counts elements, and does not say of which type.
const stageElement = 2

// trace is all the files of one.
type trace struct {
	spec   workload.Chakra
	ranks  int
	groups groups

	operations, dependencies int // so far
	countsElements           bool
}

func (t *trace) elementSizeOf(f *rankFile) units.Bytes {
	if f.isSTAGE && t.spec.ElementSize == 0 {
		t.countsElements = true
		return stageElement
	}
	return cmp.Or(t.spec.ElementSize, 1)
}

// Read replaces the trace that a job names with its schedule and groups. Origins gets any warnings, and for each
// operation below the job's key its file, with the node's id in place of a line.
func Read(j *workload.Job, key string, origins *problem.Origins) error {
	t := &trace{spec: *j.Chakra}
	found, err := list(t.spec.Path)
	if err != nil {
		return err
	}
	t.ranks = len(found.ranks)
	if t.spec.GroupsFile != "" {
		t.groups, err = readGroups(t.spec.GroupsFile)
	} else {
		t.groups, err = found.findGroups()
	}
	if err != nil {
		return err
	}
	origins.Forget(key + ".schedule")
	origins.Set(key+".schedule", t.spec.Path, 0)
	schedule := make([]workload.Rank, t.ranks)
	for rank, path := range found.ranks {
		operations, ids, err := t.readRank(rank, path)
		if err != nil {
			return err
		}
		schedule[rank].Operations = operations
		origins.SetList(key+".schedule."+strconv.Itoa(rank)+".operations", path, ids)
	}
	if t.operations == 0 {
		return problem.At(t.spec.Path, 0, "the trace has no nodes")
	}
	j.Chakra = nil
	j.Schedule = schedule
	j.Dispatch = cmp.Or(j.Dispatch, job.FirstListed)
	if t.countsElements {
		origins.Warnings = append(origins.Warnings, problem.At(t.spec.Path, 0,
			"STAGE's sizes count elements, which are taken to be BF16; a job's chakra.element_size changes that"))
	}
	if fault := found.namesakeFault; fault != nil {
		fault.Cause += "; it is passed over"
		origins.Warnings = append(origins.Warnings, fault)
	}
	return t.nameGroups(j, key, &found, origins)
}

func (t *trace) readRank(rank int, path string) (operations []workload.Operation, ids []int32, err error) {
	stream, err := textfile.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer stream.Close()
	f := rankFile{trace: t, name: path, rank: rank, renamed: map[string]string{}}
	if err := f.read(stream.Reader); err != nil {
		return nil, nil, err
	}
	return f.schedule()
}

// nameGroups gives a job the groups that its collectives use, unless it has its own of that name.
func (t *trace) nameGroups(j *workload.Job, key string, found *files, origins *problem.Origins) error {
	users := map[string][]*workload.Operation{}
	for _, rank := range j.Schedule {
		for i := range rank.Operations {
			if op := &rank.Operations[i]; job.IsCollective(op) && j.GroupRanks[op.Group] == nil {
				users[op.Group] = append(users[op.Group], op)
			}
		}
	}
	ranks := map[string][]int{}
	maps.Copy(ranks, j.GroupRanks)
	for _, name := range slices.Sorted(maps.Keys(users)) {
		g, isDefined := t.groups[name]
		isDefault := name == "" || name == "0" // PyTorch's first group has all ranks
		span := g.span()
		switch {
		case !isDefined && !isDefault:
			return problem.At(t.spec.Path, 0, "nothing says which ranks are in group %q; put the JSON file of groups "+
				"beside the trace%s", problem.Clip(name), strings.Join(slices.Insert(found.passedOver, 0, ""), "; "))
		case t.ranks == 1 && span > 1 && g.isAll(span) && span >= t.groups.span():
			t.repeatOn(j, span, origins)
		case span > t.ranks:
			return problem.At(g.file, 0, "group %q needs %d ranks, and the trace has files for %d", problem.Clip(name),
				span, t.ranks)
		case len(g.Ranks) > 0 && name != "":
			ranks[name] = g.Ranks
			origins.Set(key+".groups."+name, g.file, 0)
			continue
		}
		for _, op := range users[name] {
			op.Group = ""
		}
	}
	if len(ranks) > 0 {
		j.GroupRanks = ranks
	}
	return nil
}

// repeatOn has all of a job's ranks run the trace of one.
func (t *trace) repeatOn(j *workload.Job, ranks int, origins *problem.Origins) {
	if j.Ranks == 0 {
		j.Ranks = ranks
		origins.Warnings = append(origins.Warnings,
			problem.At(t.spec.Path, 0, "has only the first of its %d ranks, so all run that one's trace", ranks))
	}
}
