package sweep

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/sluice/sluice/units"
)

func TestFreeMemoryHeedsControlGroups(t *testing.T) {
	for groups, want := range map[string]units.Bytes{"0::/": units.MiB, "0::/job/step": 5000, "4:memory:/old\n0::/": 7000} {
		root := t.TempDir()
		err := os.CopyFS(root, fstest.MapFS{
			"proc/meminfo":                                   {Data: []byte("MemTotal: 9999 kB\nMemAvailable:    1024 kB\n")},
			"proc/self/cgroup":                               {Data: []byte(groups + "\n")},
			"sys/fs/cgroup/job/step/memory.max":              {Data: []byte("max\n")},
			"sys/fs/cgroup/job/memory.max":                   {Data: []byte("5000\n")},
			"sys/fs/cgroup/memory/old/memory.limit_in_bytes": {Data: []byte("7000\n")},
		})
		if got := freeMemory(root); err != nil || got != want {
			t.Errorf("%q: got %v, want %v; %v", groups, got, want, err)
		}
	}
}
