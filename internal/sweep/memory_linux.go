package sweep

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/units"
)

var (
	memAvailable = regexp.MustCompile(`(?m)^MemAvailable:\s*(\d+) kB`)
	memoryGroup  = regexp.MustCompile(`(?m)^\d+:(memory)?:(/.*)$`)
)

// FreeMemory is what the machine has available, within the limits of this process's control groups.
func FreeMemory() units.Bytes { return freeMemory(os.DirFS("/")) }

func freeMemory(root fs.FS) units.Bytes {
	read := func(names ...string) string {
		content, _ := fs.ReadFile(root, path.Join(names...))
		return strings.TrimSpace(string(content))
	}
	free := 4 * units.GiB
	if match := memAvailable.FindStringSubmatch(read("proc/meminfo")); match != nil {
		kibibytes, _ := strconv.ParseInt(match[1], 10, 48) // it saturates, and leaves room to multiply
		free = units.Bytes(kibibytes) * units.KiB
	}
	for _, match := range memoryGroup.FindAllStringSubmatch(read("proc/self/cgroup"), -1) {
		file := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[match[1]]
		for group, isTop := match[2], false; !isTop; group, isTop = path.Dir(group), group == "/" {
			if most, err := strconv.ParseInt(read("sys/fs/cgroup", match[1], group, file), 10, 64); err == nil && most >= 0 {
				free = min(free, units.Bytes(most))
			}
		}
	}
	return free
}
