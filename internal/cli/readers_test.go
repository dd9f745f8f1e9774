package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/aicb"
	"github.com/sluice/sluice/internal/format/cabling"
	"github.com/sluice/sluice/internal/format/chakra"
	"github.com/sluice/sluice/internal/format/goal"
	"github.com/sluice/sluice/internal/format/hfconfig"
	"github.com/sluice/sluice/internal/format/indented"
	"github.com/sluice/sluice/internal/format/junos"
	"github.com/sluice/sluice/internal/format/lldp"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

const (
	ncclHeading = "# nThread 1 nGpus 1 minBytes 8 maxBytes 8\n" +
		"#  Rank 0 Pid 1 on a device 0 [0x19] NVIDIA H100\n#  Rank 1 Pid 1 on a device 1 [0x2d] NVIDIA H100\n" +
		"# Collective test starting: all_reduce_perf\n"
	ncclRow = "1073741824 268435456 float sum -1 3500.0 306.78 306.78 0 3500.0 306.78 306.78 0\n"
)

func savedAs(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCheckReadsALogAroundItsHoles(t *testing.T) {
	defer limit.SetMemory(nil)
	check := func(content string) string {
		path := savedAs(t, "a.log", content)
		var said strings.Builder
		status := Main([]string{"check", path}, &said, &said)
		return fmt.Sprint(status, strings.ReplaceAll(said.String(), path, "a.log"))
	}
	hole := strings.Repeat("\x00", 4096)
	want := check(ncclHeading + ncclRow)
	if got := check(hole + ncclHeading + hole + ncclRow + hole); got != want || !strings.Contains(got, "306.") {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := check("hostname a\n" + hole + "interface Ethernet1\n"); !strings.Contains(got, textfile.NotText) {
		t.Errorf("a configuration with a hole: %s", got)
	}
}

// numbered repeats a text, with each # replaced by a count.
func numbered(text string, times int) string {
	var all strings.Builder
	for i := range times {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func refusal[T any](_ T, err error) error { return err }

func TestReadersRefuseWhatIsPastTheirLimits(t *testing.T) {
	limit.SetMemory(&limit.Memory{Bytes: 20 * units.MB, Name: "the test's 20 MB"})
	defer limit.SetMemory(nil)
	readers := map[string]func(textfile.File) error{
		"AICB":  func(f textfile.File) error { return refusal(aicb.Read(f, "job", &problem.Origins{})) },
		"GOAL":  func(f textfile.File) error { return refusal(goal.Read(f, "job", &problem.Origins{})) },
		"model": func(f textfile.File) error { return refusal(hfconfig.Read(f, 1, func(*problem.Problem) {})) },
		"Junos": func(f textfile.File) error { return refusal(junos.Read(f)) },
		"EOS":   func(f textfile.File) error { return refusal(indented.Read(f, site.EOS)) },
		"NX-OS": func(f textfile.File) error { return refusal(indented.Read(f, site.NXOS)) },
		"LLDP":  func(f textfile.File) error { return refusal(lldp.Read(f)) },
		"Air":   func(f textfile.File) error { return refusal(cabling.Read(f)) },
		"NCCL": func(f textfile.File) error {
			_, _, err := nccl.Read(f)
			return err
		},
		"Chakra": func(f textfile.File) error {
			trace := &workload.Chakra{Path: savedAs(t, "w.0.et", f.Text)}
			return chakra.Read(&workload.Job{Chakra: trace}, "job", &problem.Origins{})
		},
	}
	const noRoom, tooLong = "the test's 20 MB", "f:2: this line is longer than the limit of 4MiB"
	longLine := strings.Repeat("1 ", int(limit.LineSize)/2+1)
	values := strings.Repeat("{},", 100_000)
	for _, c := range []struct{ reader, text, want string }{
		{"AICB", "comm_type,msg_size\n" + longLine, tooLong},
		{"AICB", "comm_type,msg_size\n" + strings.Repeat("computation,(1 1) (1 1)\n", 20_000), noRoom},
		{"GOAL", "num_ranks 1\nrank 0 {\n" + numbered("a# requires b#\n", 70_000), noRoom},
		{"Chakra", strings.Repeat("\x00", 40_000), noRoom},
		{"model", `{"a": [` + values + "1]}", noRoom},
		{"Air", `{"content": {"links": [` + values + "1]}}", noRoom},
		{"LLDP", `{"lldp": {"interface": [` + values + "1]}}", noRoom},
		{"LLDP", "LLDP neighbors:\n" + longLine, tooLong}, //nolint:misspell // as printed
		{"LLDP", numbered("lldp.e#.via=LLDP\nlldp.e#.chassis.name=s\n", 17_000), "limit of 16384 neighbours"},
		{"NCCL", ncclRow + longLine, tooLong},
		{"NCCL", ncclHeading + strings.Repeat(ncclRow, 16_000), noRoom},
		{"Junos", "set system host-name a\n" + longLine, tooLong},
		{"Junos", numbered("set interfaces et-0/0/# mtu 9000\n", 20_001), "f:20001: interfaces has more than the limit"},
		{"Junos", numbered("set groups g# interfaces <*> mtu 9000\n", 2001), "limit of 2000 groups"},
		{"EOS", "hostname a\n" + longLine, tooLong},
		{"EOS", "interface Ethernet1\n" + strings.Repeat("   qos x\n", 31_000), "lines that are not understood"},
		{"NX-OS", "policy-map type qos p\n" + numbered("  class c#\n", 4097), "at most 4096 classes"},
	} {
		err := readers[c.reader](textfile.File{Name: "f", Text: c.text, Session: c.text})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %.30q: got %v, want %s", c.reader, c.text, err, c.want)
		}
	}
}
