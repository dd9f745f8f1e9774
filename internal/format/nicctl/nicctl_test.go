package nicctl

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/files/textfile"
)

const sample = `{"nic": [
{"id": "a", "port": [{"spec": {}, "statistics": {"rsfec_uncorrectable_word": "3"}}]},
{"id": "b", "port": [{"spec": {}, "statistics": {"rsfec_uncorrectable_word": "4"}}]}]}
{"nic": [{"id": "a", "lif": [{"spec": {}, "status": {"name": "enp1s0"}}, {"spec": {}, "status": {"name": "enp1s0v0"}}]}]}
`

func TestACardIsTiedToItsPhysicalFunction(t *testing.T) {
	var host hoststat.Host
	err := Read(textfile.File{Text: sample}, &host)
	host.TieCards()
	if err != nil || len(host.NICs) != 2 || host.NICs["enp1s0"][hoststat.UncorrectableBlocks] != 3 ||
		host.NICs["card-b"][hoststat.UncorrectableBlocks] != 4 {
		t.Errorf("%v, %v", host.NICs, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		var host hoststat.Host
		if err := Read(textfile.File{Name: "f", Text: text}, &host); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
		host.TieCards()
	})
}
