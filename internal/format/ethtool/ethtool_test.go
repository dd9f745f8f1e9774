package ethtool

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

const sample = "NIC statistics:\n     rx_packets: 5\n     rx_prio3_pause: 696\n--- ens2f1np1 ---\nNIC statistics:\ntx_prio0_bytes:7\n"

func TestRead(t *testing.T) {
	nics, err := Read(textfile.File{Text: sample}, Interface("sudo ethtool -S eth0 | grep prio"))
	have := fmt.Sprint(nics)
	if err != nil || have != "map[ens2f1np1:map[tx_prio0_bytes:7] eth0:map[rx_prio3_pause:696]]" {
		t.Errorf("%s, %v", have, err)
	}
	for _, command := range []string{"ethtool -S $N", "ethtool -S eth0; ethtool -S eth1", "ethtool -a eth0"} {
		if name := Interface(command); name != "" {
			t.Errorf("%q is of %q", command, name)
		}
	}
}

const withFEC = "NIC statistics:\n rx_prio3_pause: 1\nFEC parameters for eth0:\nStatistics:\n uncorrectable_blocks: 2\n"

func TestFECNamesOnlyTheStatisticsOfASingleInterface(t *testing.T) {
	nics, err := Read(textfile.File{Text: withFEC}, "")
	if have := fmt.Sprint(nics, err); have != "map[eth0:map[rx_prio3_pause:1 uncorrectable_blocks:2]] <nil>" {
		t.Error(have)
	}
	_, err = Read(textfile.File{Text: withFEC + "NIC statistics:\n rx_prio3_pause: 3\n"}, "")
	if err == nil || !strings.Contains(err.Error(), "comes a second time") {
		t.Errorf("a second interface without a name gives %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(withFEC)
	f.Add(`[{"ifname": "eth0", "statistics": {"uncorrectable_blocks": {"total": 4}}}]`)
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Read(textfile.File{Name: "f", Text: text}, "")
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
