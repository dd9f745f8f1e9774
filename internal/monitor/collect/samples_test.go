//go:build integration

package collect

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/switchshow"
	"github.com/sluice/sluice/internal/testing/needs"
)

// sampleReadings have what the samples' README says of each. A device is called d.
var sampleReadings = map[string][]string{
	"switch-counters/cumulus-ethtool-swp.txt": {
		"d swp1 * rx_bytes=1435339", "d swp1 * crc_errors=0", "d swp1 * ingress_drops=0", "d swp1 * egress_drops=0",
		"!pause_frames", "~has no PFC counters",
	},
	"switch-counters/cumulus-roce-counters.txt": {
		"d swp16 3 tx_packets=803785675319", "d swp16 3 marks=693777677344", "d swp16 3 egress_drops=663060754115",
		"d swp16 3 pause_frames_sent=0", "d swp16 3 pause_frames_received=0", "d swp16 3 ingress_drops=0", "!_ns=",
	},
	"switch-counters/eos-discards.json": {"d Ethernet2 * egress_drops=42", "d Ethernet1 * ingress_drops=42"},
	"switch-counters/eos-ecn.json": {
		"d Ethernet10/20/1 1 marks=2", "d Ethernet10/3/1 2 marks=2", "!Ethernet10/28/1 0", "!Ethernet10/16/1 2",
	},
	"switch-counters/eos-errors.json": {
		"d Ethernet1 * crc_errors=0", "d Ethernet6 * crc_errors=6", "d Ethernet6 * symbol_errors=10",
	},
	"switch-counters/eos-pfc.json": {
		"d Ethernet3/1/1 * pause_frames_received=1", "d Ethernet3/2/1 * pause_frames_sent=2",
		"d Ethernet3/3/1 * pause_frames_received=2", "d Ethernet3/4/1 * pause_frames_sent=1",
	},
	"switch-counters/eos-queue-detail.json": {
		"d Ethernet1 0 egress_drops=2", "d Ethernet1 1 egress_drops=0", "d Ethernet2 1 egress_drops=2",
		"d Ethernet2 0 egress_drops=0",
	},
	"switch-counters/eos-show-interfaces.txt": {
		"d Ethernet1 * rx_bytes=381190", "d Ethernet1 * link_down=0", "d Ethernet4 * link_down=0",
		"d Ethernet4 * crc_errors=0", "d Ethernet4 * pause_frames_received=0", "d Ethernet1 * rate_mbps=1000", "!Management",
	},
	"switch-counters/eos-voq-drops.json": {
		"d Ethernet48 0 egress_drops=3", "d Ethernet48 1 egress_drops=9", "d Ethernet49 0 egress_drops=11",
		"d Ethernet49 1 egress_drops=14",
	},
	"switch-counters/junos-interfaces-extensive.txt": {
		"d et-0/0/24 0 tx_packets=29689243233", "d et-0/0/24 0 egress_drops=0", "d et-0/0/24 7 pause_frames_sent=0",
		"d et-0/0/24 * symbol_errors=0", "d et-0/0/24 * corrected_bits=0", "d et-0/0/24 * link_downs=1",
		"d et-0/0/24 * rx_bytes=917594392", "d et-0/0/24 * rate_mbps=40000", "!gr-0", "!pfe-0",
	},
	"switch-counters/junos-interfaces-extensive.xml": {
		"d et-0/0/24 0 tx_packets=29690976297", "d et-0/0/24 3 pause_frames_received=0", "d et-0/0/24 * link_downs=1",
		"d et-0/0/24 * rx_bytes=917670462", "d et-0/0/24 * symbol_errors=0", "~the XML is cut short", "!gr-0",
	},
	"switch-counters/junos-interfaces-queue.txt": {
		"d ge-0/0/2 0 tx_packets=1470816406", "d ge-0/0/2 0 egress_drops=0", "d ge-0/0/2 4 egress_drops=0", "!marks=",
	},
	"switch-counters/nxos-counters-errors.txt": {
		"d Ethernet1/13 * crc_errors=500", "d Ethernet1/13 * egress_drops=14500", "d Ethernet1/23 * egress_drops=20340",
		"d Ethernet1/1 * stomped_frames=0", "d Ethernet1/1 * symbol_errors=0", "!mgmt0",
	},
	"switch-counters/nxos-priority-flow-control.txt": {
		"d Br-Ethernet1/17/1 * pause_frames_received=373112640", "d Br-Ethernet1/17/1 * pause_frames_sent=5422273",
		"d Ethernet7/1/33 * pause_frames_sent=0", "!Vethernet",
	},
	"switch-counters/openconfig-gnmic-eos.json": {"~* rx_bytes=", "~* crc_errors=0", "!Management", "~has no queue counters"},
	"nxos/aipod-frontend-leaf1.txt": {
		"d Ethernet1/2 * egress_drops=90892004", "d Ethernet1/3 * egress_drops=41772663", "d Ethernet1/3 * link_down=1",
		"d Ethernet1/2 * rate_mbps=100000", "!port-channel", "~save show queuing interface",
	},
	"nic-counters/ionic-ethtool-S.txt": {
		"d nic * rx_packets=69867940032", "d nic * crc_errors=0", "d nic * ingress_drops=0",
		"d nic * pause_frames_received=0", "d nic 3 paused_ns=0", "!not known",
	},
	"nic-counters/ionic-nicctl-port-statistics.json": {
		"d card-42424650-4c32-3530-3330-303439000000 * rx_packets=283924078435",
		"d card-42424650-4c32-3530-3330-303439000000 * crc_errors=0",
		"d card-42424650-4c32-3530-3330-303439000000 * symbol_errors=0", "~also save nicctl show lif -j",
	},
	"nic-counters/ethq-bnxt_en": {
		"d nic * rx_bytes=577687185962088", "d nic * crc_errors=0", "d nic * symbol_errors=0", "d nic * ingress_drops=49337",
		"d nic 3 pause_frames_sent=0", "d nic 3 paused_ns=0", "!3 rx_bytes", "!not known",
	},
	"nic-counters/ethq-ice": {
		"d nic * tx_bytes=74057390445", "d nic * crc_errors=0", "d nic 3 pause_frames_received=0", "!not known",
	},
}

func TestEverySampleGivesItsReading(t *testing.T) {
	root := needs.Data(t, "vendors")
	listed, err := filepath.Glob(filepath.Join(root, "*-counters", "*"))
	must(t, err)
	for _, path := range listed {
		if sampleReadings[strings.TrimPrefix(filepath.ToSlash(path), filepath.ToSlash(root)+"/")] == nil {
			t.Errorf("nothing is expected of %s", path)
		}
	}
	for name, wanted := range sampleReadings {
		t.Run(name, func(t *testing.T) {
			folders, _, err := ReadFolders([]string{filepath.Join(root, name)}, nil)
			must(t, err)
			f := folders[0]
			if len(f.Snapshots) != 1 {
				t.Fatalf("has %d devices", len(f.Snapshots))
			}
			f.Snapshots[0].Device = "d"
			expect(t, f.Result, wanted...)
			for _, note := range f.Notes {
				if note.IsUnusable && !strings.HasSuffix(name, ".xml") {
					t.Errorf("unusable: %v", note)
				}
			}
			if strings.Contains(name, "gnmic") && (len(f.Snapshots[0].Lanes) != 72 || f.Snapshots[0].At.Seconds() < 1616116201) {
				t.Errorf("has %d ports at %.0f", len(f.Snapshots[0].Lanes), f.Snapshots[0].At.Seconds())
			}
		})
	}
}

// The README also gives counts that no diagnosis should go by. They are read, and become no counter.
func TestSamplesCountsThatAreNotUsed(t *testing.T) {
	whole := switchstat.Whole
	for _, test := range []struct {
		file, name string
		at         switchstat.Place
		want       uint64
	}{
		{"cumulus-ethtool-swp.txt", "HwIfInAclDrops", whole("swp1"), 28},
		{"cumulus-roce-counters.txt", "rx-non-roce-stats no-buffer-discard", whole("swp16").In("3"), 55},
		{"eos-errors.json", "inErrors", whole("Ethernet1"), 42},
		{"eos-errors.json", "outErrors", whole("Ethernet1"), 10},
		{"eos-queue-detail.json", "mcastQueues.droppedPackets", whole("Ethernet1").In("1"), 3},
		{"eos-queue-detail.json", "mcastQueues.droppedPackets", whole("Ethernet2").In("0"), 3},
		{"eos-show-interfaces.txt", "input discards", whole("Management0"), 47},
		{"junos-interfaces-extensive.txt", "Output errors: Carrier transitions", whole("et-0/0/24"), 3},
		{"junos-interfaces-queue.txt", "Queued Packets", whole("ge-0/0/2").In("0"), 1470816406},
	} {
		file, err := textfile.Read(needs.Data(t, "vendors", "switch-counters", test.file))
		must(t, err)
		command, _, _ := strings.Cut(file.Session, "\n")
		counters, err := switchshow.Read(file, command)
		must(t, err)
		if have := counters.Counts(test.at)[test.name]; have != test.want {
			t.Errorf("%s: %s is %d; want %d", test.file, test.name, have, test.want)
		}
	}
}
