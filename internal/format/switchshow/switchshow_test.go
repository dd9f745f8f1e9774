package switchshow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

// Package cli diagnoses whole readings of each vendor. These are the corners.

// readings have, after each text, all the counters that it must give, as "port priority counter=value".
var readings = map[string][2]string{
	"a port that is shut is not down": {
		"Ethernet1 is administratively down, line protocol is down (disabled)\n  Full-duplex, 100Gb/s, auto\n" +
			"Ethernet2 is down, line protocol is notpresent (notconnect)\nPort-Channel1 is up, line protocol is up\n" +
			"  1 packets input, 64 bytes\n",
		"Ethernet1 8 link_down=0; Ethernet2 8 link_down=1",
	},
	"NX-OS's reasons, and an old name for CRC": {
		"Ethernet1/1 is down (Administratively down)\nEthernet1/2 is down (XCVR not inserted)\n" +
			"admin state is up, Dedicated Interface\n  4 input packets  256 bytes\n  0 runts  7 CRC/FCS  0 no buffer\n",
		"Ethernet1/1 8 link_down=0; Ethernet1/2 8 rx_bytes=256; Ethernet1/2 8 rx_packets=4; " +
			"Ethernet1/2 8 crc_errors=7; Ethernet1/2 8 link_down=1",
	},
	"both of NX-OS's columns of unicast": {
		"Egress Queuing for Ethernet1/1 [System]\n| QOS GROUP 3 |\n| | Unicast | OOBFC Unicast | Multicast |\n" +
			"| Tx Byts | 1| 20| 300|\n",
		"Ethernet1/1 3 tx_bytes=21",
	},
	"EOS's table of errors": {
		"Port  FCS  Align  Symbol  Rx  Runts  Giants  Tx\nEt3/1  5  1  9  15  0  0  0\nPo1  5  1  9  15  0  0  0\n",
		"Ethernet3/1 8 crc_errors=6; Ethernet3/1 8 symbol_errors=9",
	},
	"SONiC's table with the same headings": {
		"Port TxQ Counter/pkts Counter/bytes Drop/pkts Drop/bytes\nEthernet1/1 UC3 1 2 3 4\nEth1/2 UC3 1 2 3 4\n", "",
	},
	"a range of classes is of no priority": {
		`{"interfaces": {"Ethernet1": {"trafficClasses": {"TC0-5": {"droppedPackets": 4}, "TC6": {"droppedPackets": 1}}}}}`,
		"Ethernet1 6 egress_drops=1",
	},
	"the envelope of eAPI, and a bundle's members": {
		`{"result": [{"interfaces": {"Ethernet1": {"inOctets": 4}, "Port-Channel1": {"memberInterfaces": {"Ethernet2":
{"bandwidth": 1000000}}}}}, {"interfaces": {"Ethernet1": {"inOctets": 5}}}]}`,
		"Ethernet1 8 rx_bytes=5",
	},
	"Junos's queues, without those of ingress": {
		"Physical interface: et-0/0/1, Administratively down, Physical link is Down\nEgress queues: 8 supported\n" +
			"Queue: 4, Forwarding classes: roce\n Queued:\n  Packets : 9 0 pps\n Transmitted:\n  Packets : 7 0 pps\n" +
			"  Tail-dropped packets : Not Available\n  Total-dropped packets: 2 0 pps\n  ECN-CE packets : 3 0 pps\n" +
			"Ingress queues: 8 supported\nQueue: 4, Forwarding classes: roce\n Transmitted:\n  Packets : 1 0 pps\n",
		"et-0/0/1 4 tx_packets=7; et-0/0/1 4 marks=3; et-0/0/1 4 egress_drops=2; et-0/0/1 8 link_down=0",
	},
	"Junos's JSON": {
		`{"interface-information": [{"physical-interface": [{"name": [{"data": "et-0/0/1"}],
"ethernet-fec-statistics": [{"fec_nccw_count": [{"data": "8"}]}]}]}]}` + "\n\n{master:0}\n",
		"et-0/0/1 8 symbol_errors=8",
	},
	"XML that is cut within a count": {
		"<physical-interface><name>et-0/0/1</name><traffic-statistics><input-bytes>5</input-bytes><output-bytes>12",
		"et-0/0/1 8 rx_bytes=5",
	},
	"NVUE's tables": {
		"swp2\npriority-group rx-frames\n1 5\n\nEgress Queue Statistics\n" +
			"traffic-class tx-frames tx-bytes tx-uc-buffer-discards wred-discards\n3 6 1.50 KB 2 Bytes 1\n4 0 2.00 TB 0 0\n" +
			"PFC Statistics\nswitch-priority rx-pause-frames rx-pause-duration\n--- --- ---\n3 7 1\n",
		"swp2 3 tx_bytes=1536; swp2 3 tx_packets=6; swp2 3 pause_frames_received=7; swp2 3 egress_drops=3; " +
			"swp2 4 tx_packets=0; swp2 4 egress_drops=0",
	},
}

func factsOf(t *testing.T, text, command string) string {
	t.Helper()
	counters, err := Read(textfile.File{Name: "f", Text: text}, command)
	if err != nil {
		t.Fatal(err)
	}
	var facts []string
	for _, lane := range counters.Snapshot(nil).Lanes {
		for c := range lane.Present.All {
			facts = append(facts, fmt.Sprintf("%s %d %v=%d", lane.Port, lane.Priority, c, lane.Values[c]))
		}
	}
	return strings.Join(facts, "; ")
}

func TestReadings(t *testing.T) {
	for name, reading := range readings {
		if have := factsOf(t, reading[0], ""); have != reading[1] {
			t.Errorf("%s: have %q; want %q", name, have, reading[1])
		}
	}
	const json = `{"rx-stats": {"rx-pfc-stats": {"pause-packets": 4}}, "pfc-stats": {"5": {"tx-pause-frames": 6}}}`
	have := factsOf(t, json, "nv show interface swp1s2 qos roce counters -o json")
	if have != "swp1s2 3 pause_frames_received=4; swp1s2 5 pause_frames_sent=6" {
		t.Error(have)
	}
}

var refusals = map[string]string{
	"Port  RxPfc  TxPfc\nEt1  5\n":                                     "f:2: has 1 counts under 2 headings",
	"Port Mode Oper(VL bmap) RxPPP TxPPP\nEthernet1/1 On On (8) x 0\n": `f:2: RxPPP: "x" is not a count`,
	"Ethernet1/1 is up\n 1 input packets  6e4 bytes\n":                 `f:2: input bytes: "6e4" is not a count`,
	"Ethernet1/1\n| Priority0 |\nRx |0 |0\n":                           "f:3: has 2 counts for 8 priorities",
	"NIC statistics:\n HwIfInOctets: 5\n":                              "f:2: has the counters of a port, and does not say which",
	"swp1\nHwIfInOctets: 5\nHwIfInOctets: 6\n":                         "f:3: HwIfInOctets comes a second time",
	"{\"interfaces\": {\"Ethernet1\": {\n\"inOctets\": 5\n":            "f:2: the JSON is cut short",
	`{"interfaces": {"Ethernet1": {"inOctets": -5}}}`:                  `f:1: inOctets: "-5" is not a count`,
	"<physical-interface><na":                                          "f:1: the XML has no port's counters",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if _, err := Read(textfile.File{Name: "f", Text: text}, ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range refusals {
		f.Add(text)
	}
	for _, reading := range readings {
		f.Add(reading[0])
	}
	f.Add("Egress Queuing for Ethernet1/1\n| QOS GROUP 3 |\n| Tx Pkts | 1| 0|\nTxPPP: 1, RxPPP: 2\n3 3 Active 1 Active 2\n")
	f.Add(`{"TABLE_pfc_interface": {"ROW_pfc_interface": {"if_name_str": "Ethernet1/1", "rx_ppp_cos_3": 1}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		counters, err := Read(textfile.File{Name: "f", Text: text}, "")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		snapshot := counters.Snapshot(nil)
		if slices.Contains(counters.Remarks(&snapshot), "") {
			t.Error("a remark is empty")
		}
	})
}
