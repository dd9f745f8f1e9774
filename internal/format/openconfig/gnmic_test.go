package openconfig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

var samples = map[string]string{
	// a subscription, in which an unchanged leaf keeps its old time
	`{"source": "leaf1:6030", "timestamp": 1700000009000000000, "prefix": "openconfig:/interfaces/interface[name=Ethernet1/1]",
"updates": [{"Path": "state/counters/in-octets", "values": {"state/counters/in-octets": 5}},
{"Path": "subinterfaces/subinterface[index=0]/state/counters/in-octets", "values": {"a": 1}}]}
{"source": "leaf1:6030", "timestamp": 1600000000000000000, "updates": [
{"Path": "interfaces/interface[name=Ethernet1/1]/state/counters/in-fcs-errors", "values": {"a": "2"}}]}
{"sync-response": true}`: "leaf1 at 1700000009: Ethernet1/1 8 rx_bytes=5 Ethernet1/1 8 crc_errors=2",
	// events, of two switches
	`[{"tags": {"source": "a:1", "interface_name": "et-0/0/1:2"}, "values": {"/interfaces/interface/state/counters/in-octets": 5}},
{"tags": {"source": "b:1", "interface_interface-id": "Ethernet2", "queue_name": "UC3"},
"values": {"/qos/interfaces/interface/output/queues/queue/state/dropped-pkts": 6}}]`: "a at 0: et-0/0/1:2 8 rx_bytes=5; " +
		"b at 0: Ethernet2 3 egress_drops=6",
	// flat, with a queue that is not known by its number
	"interfaces/interface[name=eth1/1]/state/oper-status: DOWN\n" +
		"qos/interfaces/interface[interface-id=eth1/1]/output/queues/queue[name=AF3]/state/dropped-pkts: 6\n": " at 0: " +
		"Ethernet1/1 8 link_down=1",
	// a bare tree
	`{"openconfig-interfaces:interfaces": {"interface": [{"name": "HundredGigE0/0/0/1", "state": {"counters":
{"carrier-transitions": "5", "in-octets": "1"}}}, {"name": "Port-Channel1", "state": {"counters": {"in-octets": "1"}}}]}}`: " at 0: " +
		"HundredGigE0/0/0/1 8 rx_bytes=1 HundredGigE0/0/0/1 8 link_downs=2",
}

func TestRead(t *testing.T) {
	for text, want := range samples {
		targets, err := Read(textfile.File{Text: text})
		var all []string
		for _, target := range targets {
			facts := fmt.Sprintf("%s at %.0f:", target.Name, target.At.Seconds())
			for _, lane := range target.Snapshot(nil).Lanes {
				for c := range lane.Present.All {
					facts += fmt.Sprintf(" %s %d %v=%d", lane.Port, lane.Priority, c, lane.Values[c])
				}
			}
			all = append(all, facts)
		}
		if have := strings.Join(all, "; "); err != nil || have != want {
			t.Errorf("have %q, %v; want %q", have, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Read(textfile.File{Name: "f", Text: text}); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
