package sweep

import (
	"testing"
	"testing/fstest"

	"github.com/sluice/sluice/units"
)

func TestFreeMemoryHeedsControlGroups(t *testing.T) {
	for groups, want := range map[string]units.Bytes{"0::/": units.MiB, "0::/job/step": 5000, "4:memory:/old\n0::/": 7000} {
		root := fstest.MapFS{
			"proc/meminfo":                                   {Data: []byte("MemTotal: 9999 kB\nMemAvailable:    1024 kB\n")},
			"proc/self/cgroup":                               {Data: []byte(groups + "\n")},
			"sys/fs/cgroup/job/step/memory.max":              {Data: []byte("max\n")},
			"sys/fs/cgroup/job/memory.max":                   {Data: []byte("5000\n")},
			"sys/fs/cgroup/memory/old/memory.limit_in_bytes": {Data: []byte("7000\n")},
		}
		if got := freeMemory(root); got != want {
			t.Errorf("%q: got %v, want %v", groups, got, want)
		}
	}
}

func FuzzFreeMemory(f *testing.F) {
	f.Add("MemAvailable: 9007199254740992 kB", "4:memory:/../a\n0::/job", "-1")
	f.Fuzz(func(t *testing.T, info, groups, most string) {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte(info)}, "proc/self/cgroup": {Data: []byte(groups)}, "sys/fs/cgroup/job/memory.max": {Data: []byte(most)}}
		if free := freeMemory(root); free < 0 {
			t.Error(free)
		}
	})
}
