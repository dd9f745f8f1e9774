//go:build integration

package bgp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var binaryFolder string

func TestMain(m *testing.M) {
	binaryFolder = must(os.MkdirTemp("", "sluice-bgp"))
	defer os.RemoveAll(binaryFolder)
	m.Run()
}

var sluice = sync.OnceValue(func() string {
	path := filepath.Join(binaryFolder, "sluice")
	if said, err := exec.Command("go", "build", "-o", path, "../../cmd/sluice").CombinedOutput(); err != nil {
		panic(string(said))
	}
	return path
})

func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("needs %s: %v", what, err)
	}
}

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		need(t, name, err)
	}
}

// box is a network namespace. It has no name and lives only in processes that die with the test, so not even a
// crash leaves one behind.
type box struct {
	t   *testing.T
	pid string
}

func newBox(t *testing.T) box {
	needPrograms(t, "ip", "nsenter")
	holder := exec.Command("sleep", "infinity")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	need(t, "root, to make network namespaces", holder.Start())
	t.Cleanup(func() { end(holder, syscall.SIGKILL) })
	return box{t, fmt.Sprint(holder.Process.Pid)}
}

// end returns the exit status, or -1 if the signal killed the process.
func end(process *exec.Cmd, signal syscall.Signal) int {
	if process.ProcessState == nil && process.Process.Signal(signal) == nil {
		_ = process.Wait() // the status says it all
	}
	return process.ProcessState.ExitCode()
}

func (b box) command(args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--net", "--target", b.pid}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// start shows what the process said if the test fails.
func (b box) start(process *exec.Cmd) *exec.Cmd {
	var said strings.Builder
	process.Stdout, process.Stderr = &said, &said
	if err := process.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() {
		if end(process, syscall.SIGKILL); b.t.Failed() {
			b.t.Logf("%s said:\n%s", process, &said)
		}
	})
	return process
}

func (b box) speaker(config string, flags ...string) *exec.Cmd {
	path := filepath.Join(b.t.TempDir(), "speaker.yaml")
	if err := os.WriteFile(path, []byte(config), 0o666); err != nil {
		b.t.Fatal(err)
	}
	return b.command(append([]string{sluice(), "bgp", path}, flags...)...)
}

func (b box) ip(format string, args ...any) string {
	b.t.Helper()
	cmd := b.command(append([]string{"ip"}, strings.Fields(fmt.Sprintf(format, args...))...)...)
	said, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %s", cmd, said)
	}
	return string(said)
}

// cable joins two boxes by interfaces of the same name.
func cable(name string, a box, addressA Address, b box, addressB Address) {
	a.ip("link add %s type veth peer name %s netns %s", name, name, b.pid)
	a.ip("address add %s/31 dev %s", addressA, name)
	b.ip("address add %s/31 dev %s", addressB, name)
	a.ip("link set %s up", name)
	b.ip("link set %s up", name)
}

// routes has a line for each route of a protocol: its prefix, and each interface with its weight.
func (b box) routes(protocol string) string {
	type hop struct {
		Dev    string
		Weight int
	}
	var all []struct {
		Dst, Dev string
		Nexthops []hop
	}
	if err := json.Unmarshal([]byte(b.ip("-json route show proto %s", protocol)), &all); err != nil {
		b.t.Fatal(err)
	}
	var lines []string
	for _, route := range all {
		if route.Nexthops == nil {
			route.Nexthops = []hop{{Dev: route.Dev}}
		}
		var hops []string
		for _, h := range route.Nexthops {
			hops = append(hops, fmt.Sprintf("%s*%d", h.Dev, cmp.Or(h.Weight, 1)))
		}
		lines = append(lines, routeLine(route.Dst, hops))
	}
	return strings.Join(lines, "\n")
}

func routeLine(prefix string, hops []string) string {
	return prefix + " " + strings.Join(slices.Sorted(slices.Values(hops)), " ")
}

func (b box) expect(protocol, want string) {
	b.t.Helper()
	eventually(b.t, want, func() string { return b.routes(protocol) })
}
