package chakra

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/files/wording"
)

// traceName gives the prefix and the rank. The rank is nowhere in the file itself.
var traceName = regexp.MustCompile(`^(.*?)(\d*)\.et(\.gz)?$`)

// Detect reports whether a path is a folder, or is named as a rank's trace is. The content has no mark to go by.
func Detect(path string) bool { return isFolder(path) || traceName.MatchString(filepath.Base(path)) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// files are those of one trace.
type files struct {
	folder, prefix string
	ranks          []string // the path of each
	json           []string // that may hold its groups
	passedOver     []string // why each of those that were tried does not
	// namesakeFault is why the one that is named as the trace is does not.
	namesakeFault *problem.Problem
}

// list takes a folder with one trace, or any file of a trace.
func list(path string) (files, error) {
	found := files{folder: path}
	if _, err := os.Stat(path); err != nil {
		return found, textfile.Fault(path, err)
	}
	if !isFolder(path) {
		found.folder = filepath.Dir(path)
	}
	entries, err := os.ReadDir(found.folder)
	if err != nil {
		return found, textfile.Fault(found.folder, err)
	}
	byPrefix := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		switch parts := traceName.FindStringSubmatch(name); {
		case entry.IsDir() || strings.HasPrefix(name, "."):
		case parts != nil:
			byPrefix[parts[1]] = append(byPrefix[parts[1]], name)
		case filepath.Ext(name) == ".json":
			found.json = append(found.json, filepath.Join(found.folder, name))
		}
	}
	prefixes := slices.Sorted(maps.Keys(byPrefix))
	if named := traceName.FindStringSubmatch(filepath.Base(path)); !isFolder(path) {
		prefixes = slices.DeleteFunc(prefixes, func(prefix string) bool { return named == nil || prefix != named[1] })
	}
	if len(prefixes) == 0 {
		return found, problem.At(path, 0, "holds no Chakra trace, whose files are named as in workload.0.et; "+
			"for any other input, name the file")
	}
	if len(prefixes) > 1 {
		for i, prefix := range prefixes {
			prefixes[i] = byPrefix[prefix][0]
		}
		return found, problem.At(path, 0, "holds %d traces; name a file of the one to run: %s", len(prefixes),
			wording.FirstFew(prefixes, 3))
	}
	found.prefix = prefixes[0]
	return found, found.order(byPrefix[found.prefix])
}

// order puts the files by rank. A file that stands alone needs no number.
func (f *files) order(names []string) error {
	byRank := map[int]string{}
	for _, name := range names {
		rank, _ := strconv.Atoi(traceName.FindStringSubmatch(name)[2])
		if other, isTaken := byRank[rank]; isTaken {
			return problem.At(f.folder, 0, "%s and %s are both of rank %d", other, name, rank)
		}
		byRank[rank] = name
	}
	for rank := range names {
		if byRank[rank] == "" {
			return problem.At(f.folder, 0, "has no file for rank %d, such as %s%[1]d.et", rank, f.prefix)
		}
		f.ranks = append(f.ranks, filepath.Join(f.folder, byRank[rank]))
	}
	return nil
}
