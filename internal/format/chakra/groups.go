package chakra

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// group is a process group. One with no ranks has all.
type group struct {
	Name  string `json:"pg_name"`
	Ranks []int  `json:"ranks"`
	Size  int    `json:"group_size"` // zero if it is not given

	file         string
	isInMetadata bool
}

// groups are those that a trace defines, by name.
type groups map[string]group

// parseGroups reads a file such as {"1": [0, 1], "2": [2, 3]}.
func parseGroups(file textfile.File) (groups, error) {
	if err := jsonstream.CheckMemory(file); err != nil {
		return nil, err
	}
	var ranks map[string][]int
	if err := json.Unmarshal([]byte(file.Text), &ranks); err != nil || len(ranks) == 0 {
		return nil, groupsFault(file, err)
	}
	all := groups{}
	for name := range ranks {
		all[name] = group{Name: name, Ranks: ranks[name], file: file.Name}
	}
	return all, nil
}

// groupsFault says where and why a file's JSON is not that of groups.
func groupsFault(file textfile.File, err error) error {
	const refusal = `not a file of groups, such as {"1": [0, 1], "2": [2, 3]}`
	lineAt := func(offset int64) int { return 1 + strings.Count(file.Text[:min(int(offset), len(file.Text))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return file.Errorf(lineAt(syntax.Offset), "%s: %v", refusal, syntax)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return file.Errorf(lineAt(wrong.Offset), "%s: unexpected %s", refusal, problem.Clip(wrong.Value))
	}
	return file.Errorf(0, "%s", refusal)
}

func readGroups(path string) (groups, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseGroups(file)
}

// findGroups reads the JSON file that is named as the trace is, or else the only one that holds groups.
func (f *files) findGroups() (groups, error) {
	namesake := filepath.Join(f.folder, strings.TrimRight(f.prefix, "._-")+".json")
	found := groups{}
	var names []string
	for _, path := range f.json {
		// A profiler's traces are JSON too, and may be huge.
		if info, err := os.Stat(path); err != nil || info.Size() > int64(limit.YAMLSize) {
			continue
		}
		all, err := readGroups(path)
		switch {
		case err != nil:
			textfile.Disregard(path)
			f.passedOver = append(f.passedOver, err.Error())
			if fault, isLocated := errors.AsType[*problem.Problem](err); isLocated && path == namesake {
				f.namesakeFault = fault
			}
		case path == namesake:
			return all, nil
		default:
			found = all
			names = append(names, filepath.Base(path))
		}
	}
	if len(names) > 1 {
		return nil, problem.At(f.folder, 0, "has several files of groups (%s); call the trace's own %s",
			wording.FirstFew(names, 3), filepath.Base(namesake))
	}
	return found, nil
}

// addMetadata takes the inputs of a node. PyTorch's list of groups is JSON within a Python list of one text, and any
// other metadata says nothing of groups. It returns the new names of those that this rank means something else by
// than an earlier one did. A file of groups comes first.
func (all groups) addMetadata(values []byte, file string) (renamed map[string]string, err error) {
	const wrapping = len(`['`)
	if len(values) < 2*wrapping || !bytes.Contains(values, []byte("pg_name")) {
		return nil, nil
	}
	const perValue = 200 // a group of one key, with the copies that are made as the list grows
	if err := limit.CheckFirstMemory(limit.Each(bytes.Count(values, []byte(",")), "values", perValue)); err != nil {
		return nil, err
	}
	var listed []group
	if err := json.Unmarshal(values[wrapping:len(values)-wrapping], &listed); err != nil {
		return nil, fmt.Errorf("its list of process groups cannot be read: %w", err)
	}
	renamed = map[string]string{}
	for _, g := range listed {
		g.file = file
		g.isInMetadata = true
		name := g.Name
		if earlier := all[name]; earlier.isInMetadata && !slices.Equal(earlier.Ranks, g.Ranks) {
			name = fmt.Sprint(g.Name, " ", g.Ranks)
			renamed[g.Name] = name
		}
		if _, isKnown := all[name]; !isKnown {
			all[name] = g
		}
	}
	return renamed, nil
}

// isAll reports whether a group has every one of some ranks, in order.
func (g *group) isAll(ranks int) bool {
	for i, rank := range g.Ranks {
		if rank != i {
			return false
		}
	}
	return len(g.Ranks) == 0 || len(g.Ranks) == ranks
}

// span is how many ranks a job needs to have the group.
func (g *group) span() int {
	if len(g.Ranks) == 0 {
		return g.Size
	}
	return slices.Max(g.Ranks) + 1
}

// span is how many ranks a job needs to have them all.
func (all groups) span() (ranks int) {
	for _, g := range all {
		ranks = max(ranks, g.span())
	}
	return ranks
}
