package collect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/joblist"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/units"
)

func TestTextThatFitsIsRefusedIfWhatIsMadeOfItWouldNot(t *testing.T) {
	limit.SetMemory(&limit.Memory{Bytes: 10 * units.MB, Name: "the test's 10 MB"})
	defer limit.SetMemory(nil)
	many := func(text string) string { return strings.Repeat(text, 200_000) }
	expectRefusal := func(text string, err error) {
		if err == nil || !strings.HasPrefix(err.Error(), "f: needs at least") {
			t.Errorf("%.40q: %v", text, err)
		}
	}
	for _, text := range []string{
		many("leaf1#show x\n1\n"),
		`{"interfaces":{"Ethernet1":{"inOctets":1,"a":[` + many("{},") + "{}]}}}",
		"<physical-interface>" + many("<a/>"),
	} {
		_, _, err := readSaved(textfile.File{Name: "f", Text: text})
		expectRefusal(text, err)
	}
	for _, text := range []string{many("1 a\n"), "1 " + many("a,"), `{"jobs":[` + many("{},") + "{}]}"} {
		_, err := joblist.Read(textfile.File{Name: "f", Text: text})
		expectRefusal(text, err)
	}
	if jobs, err := joblist.Read(textfile.File{Name: "f", Text: "1" + many(" ") + "a\n"}); len(jobs) != 1 {
		t.Errorf("padding counts as values: %v", err)
	}
}

func TestMoreThanAnyFabricHasIsRefused(t *testing.T) {
	const columns = 1100
	table := "Port" + strings.Repeat(" RxPfc", columns) + "\n" +
		strings.Repeat("Et1"+strings.Repeat(" -", columns)+"\n", 1000)
	_, _, err := readSaved(textfile.File{Name: "f", Text: table})
	if err == nil || !strings.Contains(err.Error(), "which no one switch has") {
		t.Errorf("a million counts: %v", err)
	}

	logs := nccl.Warnings{Hosts: map[string]bool{}}
	for i := range limit.Hosts {
		logs.Hosts[fmt.Sprint(i)] = true
	}
	err = logs.Read(textfile.File{Name: "f", Session: "gpu1:7:8 [0] NCCL INFO Bootstrap\n"})
	if err == nil || !strings.HasPrefix(err.Error(), "f:1: the logs name more than") {
		t.Errorf("one host too many: %v", err)
	}
}
