package offline

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/nccl"
)

func TestALogWithHolesReadsAsACleanOne(t *testing.T) {
	folder := t.TempDir()
	save := func(name, content string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	read := func(hole string) *nccl.Warnings {
		log := hole
		for host := range 2 {
			log += fmt.Sprintf("h%d:10:11 [0] transport/net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer "+
				"10.0.0.9<4000> with status=12 opcode=0 len=0 vendor err 129\n%s", host, hole)
		}
		save("slurm-1.out", log)
		logs, err := ReadLogs([]string{folder})
		if err != nil {
			t.Fatal(err)
		}
		return logs
	}
	const binary = "PK\x03\x04\x00\x00\x08\x08\x00\x00"
	save("checkpoint.pt", binary)
	clean := read("")
	holed := read(strings.Repeat("\x00", 4096))
	if len(clean.List) != 2 || !reflect.DeepEqual(holed, clean) {
		t.Errorf("with holes: %+v\nwithout: %+v", holed, clean)
	}
	save("rank0.log", binary)
	if _, err := ReadLogs([]string{folder}); !textfile.IsNotText(err) {
		t.Errorf("a log that is binary: %v", err)
	}
}
