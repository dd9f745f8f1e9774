package collect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
)

func prefixed(prefix, text string) (all string) {
	for line := range strings.Lines(text) {
		all += prefix + line
	}
	return all
}

func TestEveryWayOfSavingAHostGivesTheSame(t *testing.T) {
	for name, saved := range map[string]files{
		"a folder":             {"gpu1/ethtool-S-eth0.txt": ethtoolText, "gpu1/rdma_statistic-mlx5_0.txt": rdmaText},
		"a folder, odd names":  {"gpu1/eth0-raw.txt": ethtoolText, "gpu1/more.txt": rdmaText},
		"names of files":       {"gpu1-eth0-ethtool.txt": ethtoolText, "rdma-statistic-gpu1.out": rdmaText},
		"prompts":              {"log": "root@gpu1:~# ethtool -S eth0\n" + ethtoolText + "root@gpu1:~# rdma statistic\n" + rdmaText + "root@gpu1:~# "},
		"one prompt":           {"a/ethtool.txt": "[me@gpu1 ~]$ sudo ethtool -S eth0 | grep -v ': 0'\n" + ethtoolText, "a/rdma.txt": rdmaText},
		"ssh":                  {"log": "me@jump:~$ ssh root@gpu1 'ethtool -S eth0; rdma statistic'\n" + ethtoolText + rdmaText},
		"pdsh":                 {"log": "me@jump:~$ pdsh -w gpu1 ethtool -S eth0\n" + prefixed("gpu1: ", ethtoolText+rdmaText)},
		"its only cabled port": {"cabling.dot": ptm, "gpu1.txt": ethtoolText + rdmaText},
		"a loop":               {"gpu1.txt": "== eth0 ==\n" + ethtoolText + rdmaText},
		"Windows":              {"gpu1.txt": "\ufeff" + strings.ReplaceAll("# ethtool -S eth0\n"+ethtoolText+rdmaText, "\n", "\r\n")},
		"the cabling's name":   {"cabling.dot": ptm, "x.txt": "root@GPU1.example.com:~# ethtool -S eth0\n" + ethtoolText + rdmaText},
		"rdma's JSON": {"gpu1/eth0.txt": ethtoolText,
			"gpu1/rdma.json": `[{"ifname":"mlx5_0","port":1,"out_of_sequence":1,"packet_seq_err":2,"local_ack_timeout_err":4,"rp_cnp_handled":8}]`},
		"sysfs": {"gpu1/eth0.txt": ethtoolText, "gpu1/sys/class/infiniband/mlx5_0/ports/1/hw_counters/rp_cnp_handled": "8\n", "gpu1/sysfs.txt": prefixed(
			"/sys/class/infiniband/mlx5_0/ports/1/hw_counters/", "out_of_sequence:1\npacket_seq_err:2\nlocal_ack_timeout_err:4\n")},
	} {
		t.Run(name, func(t *testing.T) {
			f := readOne(t, saved)
			expect(t, f.Result, "gpu1 eth0 3 paused_ns=7000", "gpu1 eth0 3 pausing_ns=9000",
				"gpu1 eth0 3 pause_frames_sent=20", "gpu1 eth0 3 tx_bytes=4000", "gpu1 eth0 * crc_errors=2",
				"gpu1 eth0 * retransmissions=7", "gpu1 eth0 * cnps_received=8", "!eth0 4", "!passed over")
			if len(f.Snapshots) != 1 || !f.Snapshots[0].IsHost {
				t.Errorf("%d snapshots", len(f.Snapshots))
			}
		})
	}
}

func TestRDMAPortsAreTiedOnlyWhereThatIsKnown(t *testing.T) {
	saved := files{"gpu1/eth0.txt": ethtoolText, "gpu1/eth1.txt": ethtoolText, "gpu1/rdma.txt": rdmaText}
	expect(t, readOne(t, saved).Result, "gpu1 mlx5_0/1 * cnps_received=8")
	for _, tie := range []string{"link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth1\n", "mlx5_0 port 1 ==> eth1 (Up)\n"} {
		saved["gpu1/link.txt"] = tie
		expect(t, readOne(t, saved).Result, "gpu1 eth1 * cnps_received=8", "!mlx5_0")
	}
}

func TestWhatAFilterOfZerosHidWasZero(t *testing.T) {
	for filter, want := range map[string]string{
		` | grep -v ': 0$'`: "gpu1 eth0 3 pause_frames_sent=0", ` | awk '$2 != 0'`: "gpu1 eth0 3 pause_frames_sent=0", " | grep -v prio0": "!pause_frames", "": "!pause_frames",
	} {
		prompt := "root@gpu1:~# ethtool -S eth0" + filter + "\n"
		folders, _, err := ReadFolders(
			[]string{files{"a": prompt + "tx_prio3_bytes: 1\n"}.write(t), files{"a": prompt + ethtoolText}.write(t)},
			nil)
		must(t, err)
		expect(t, folders[0].Result, want, "gpu1 eth0 3 tx_bytes=1")
	}
}

func TestAQueueThatTheWatchdogsTableOmitsHadNotFired(t *testing.T) {
	const heading = "QUEUE STATUS STORM DETECTED/RESTORED TX OK/DROP RX OK/DROP TX LAST OK/DROP RX LAST OK/DROP\n"
	after := files{"leaf1.txt": pfcText + heading + "Ethernet0:3 operational 1/1 0/9 0/9 0/9 0/9\n"}
	for before, want := range map[string]string{heading: "leaf1 Ethernet0 3 watchdog_detections=0", "": "!watchdog_detections"} {
		folders, _, err := ReadFolders([]string{files{"leaf1.txt": pfcText + before}.write(t), after.write(t)}, nil)
		must(t, err)
		expect(t, folders[0].Result, want)
	}
}

func TestASwitchsFilesMerge(t *testing.T) {
	f := readOne(t, files{
		"a/counters_db.json": flatDump,
		"a/pfc.txt":          pfcText,
		"a/README.md":        pfcText,
		"notes.txt":          "nothing\n",
		"a/config_db.json": `{"DEVICE_METADATA": {"localhost": {"hostname": "leaf1"}}, "PORT": {"Ethernet0": {"alias": "etp1", "speed": "400000"}},
			"DEVICE_NEIGHBOR": {"Ethernet0": {"name": "gpu1", "port": "eth0"}}, "FLEX_COUNTER_TABLE": {"PORT": {"POLL_INTERVAL": "250"}}}`,
	})
	expect(t, f.Result, "leaf1 Ethernet0 3 pause_frames_received=50", "leaf1 Ethernet0 3 pause_frames_sent=7",
		"leaf1 Ethernet0 3 paused_ns=6000", "leaf1 Ethernet0 3 stormed=1", "leaf1 Ethernet0 3 ingress_drops=3",
		"leaf1 Ethernet0 3 peak_held_bytes=4096", "leaf1 Ethernet0 3 tx_bytes=900", "!0 pause_frames_sent",
		"~notes.txt is passed over", "!config_db.json", "note leaf1: has no watchdog counters")
	s := f.Snapshots[0]
	if s.IsHost || s.Refresh != telemetry.Second/4 || s.QueueRefresh != 10*telemetry.Second || f.Site == nil ||
		len(f.Site.Links) != 1 {
		t.Errorf("refreshed every %d and %d; site %v", s.Refresh, s.QueueRefresh, f.Site)
	}
}

func TestTimes(t *testing.T) {
	const written = 1_700_000_000
	for name, c := range map[string]struct {
		files
		isWritten bool
	}{
		"none":         {files{"gpu1.txt": ethtoolText}, false},
		"date":         {files{"gpu1.txt": "Tue Nov 14 23:13:20 CET 2023\n" + ethtoolText, "gpu1-rdma.txt": rdmaText}, true},
		"date after":   {files{"gpu1.txt": ethtoolText + "$ date +%s\n1700000000\n"}, true},
		"its own file": {files{"gpu1/ethtool.txt": ethtoolText, "date.txt": "2023-11-14T22:13:20Z\n"}, true},
		"the agent":    {files{"gpu1.prom": "sluice_host_read_timestamp_seconds 1.7e9\nsluice_nic_crc_errors_total{interface=\"eth0\"} 1\n"}, true},
		"redis-dump": {files{"leaf1.json": `{"COUNTERS:Ethernet0": {"expireat": 1700000000.0, "ttl": -0.001, "type": "hash",
			"value": {"SAI_PORT_STAT_PFC_3_RX_PKTS": "5"}}}`}, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := c.write(t)
			changed := time.Unix(1_600_000_000, 0)
			for name := range c.files {
				must(t, os.Chtimes(filepath.Join(dir, name), changed, changed))
			}
			folders, _, err := ReadFolders([]string{dir}, nil)
			must(t, err)
			want := instantOf(changed)
			note := "~have no date"
			if c.isWritten {
				want = written * telemetry.Second
				note = "!have no date"
			}
			if f := folders[0]; f.Snapshots[0].At != want || (f.ByFileTime == nil) != c.isWritten {
				t.Errorf("at %d, by file time %v; want %d", f.Snapshots[0].At, f.ByFileTime, want)
			}
			expect(t, folders[0].Result, note)
		})
	}
}

func TestAPortThatASweepDidNotListWasClean(t *testing.T) {
	for name, c := range map[string]struct {
		before files
		want   []string
	}{
		"cabled":           {files{"errors": sweep(3, "", ""), "topology": ibnetdiscover}, []string{"edge 5 * crc_errors=0", "gpu1 mlx5_0 1 * port_xmit_wait=0"}},
		"switches only":    {files{"errors": sweep(1, "", ""), "topology": ibnetdiscover}, []string{"edge 5 * crc_errors=0", "!gpu1"}},
		"not cabled":       {files{"errors": sweep(3, "", "")}, []string{"edge 0x0000000000000010 5 * crc_errors=0"}},
		"some other nodes": {files{"errors": sweep(2, "", ""), "topology": ibnetdiscover}, []string{"!crc_errors"}},
		"failed queries":   {files{"errors": sweep(3, "", "##   2 PMA query failures\n"), "topology": ibnetdiscover}, []string{"!crc_errors", "~got no answer"}},
		"a threshold": {files{"errors": strings.Replace(sweep(3, "", ""), "Thresholds: ", "Thresholds: [SymbolErrorCounter = 20]", 1), "topology": ibnetdiscover},
			[]string{"!symbol_errors", "edge 5 * port_xmit_wait=0"}},
	} {
		t.Run(name, func(t *testing.T) {
			folders, _, err := ReadFolders(
				[]string{
					c.before.write(t),
					files{"errors": sweep(3, edgeErrors, "")}.write(t),
					files{"errors": sweep(3, "", "")}.write(t),
				},
				nil,
			)
			must(t, err)
			expect(t, folders[0].Result, c.want...)
			expect(t, folders[1].Result, "~ 5 * symbol_errors=17", "~ 5 * egress_drops=0")
			expect(t, folders[2].Result, "! 5 *") // it dropped out
		})
	}
}

func TestInfiniBandsToolsMergeByTheCabling(t *testing.T) {
	f := readOne(t, files{
		"topology": ibnetdiscover, "errors": sweep(3, edgeErrors, ""),
		"perfquery": "# Port extended counters: Lid 2 port 5 (CapMask: 0x1300)\nPortXmitData:....9000000000\n" +
			"# Port counters: Lid 2 port 5 (CapMask: 0x1300)\nPortXmitData:....4294967295\nPortXmitWait:....4294967295\n",
		"gpu2.prom": `node_infiniband_port_data_transmitted_bytes_total{device="mlx5_0",port="1"} 400` + "\n",
	})
	expect(t, f.Result, "edge 5 * tx_bytes=36000000000", "edge 5 * symbol_errors=17", "!edge 5 * port_xmit_wait",
		"gpu2 HCA-1 1 * tx_bytes=400", "note edge: port 5 has saturated counters, which are left out: port_xmit_wait")
	names := []string{}
	for _, s := range f.Snapshots {
		names = append(names, s.Device)
	}
	slices.Sort(names)
	if !slices.Equal(names, []string{"edge", "gpu1 mlx5_0", "gpu2 HCA-1"}) {
		t.Errorf("the snapshots are of %q", names)
	}
}

func TestOnlyFilesMeantAsCountersAreUnusable(t *testing.T) {
	for text, want := range map[string]bool{
		"Port RxPause TxPause\nEthernet1/1 0 0\nEthernet1/2 9 0\n":           true,
		"<input-packets>0</input-packets><output-packets>7</output-packets>": true,
		`{"interfaces": {"Et1": {"rxFrames": 5, "txFrames": 0}}}`:            true,
		"Packets : 14 0 pps\nBytes : 56 0 bps\n":                             true,
		"bash: ethtool: command not found\n":                                 true,
		"":                                                                   true,
		"We saw pauses and drops under job 4711\n":                           false,
		"node1 4\nnode2 8\n":                                                 false,
	} {
		notes := readOne(t, files{"gpu1.txt": ethtoolText, "other.txt": text}).Notes
		if slices.ContainsFunc(notes, func(n Note) bool { return n.IsUnusable }) != want {
			t.Errorf("%q: %+v", text, notes)
		}
	}
}

func TestBadFolders(t *testing.T) {
	for want, saved := range map[string]files{
		"a.txt is passed over: not a text file": {"a.txt": "a\x00\x00b" + ethtoolText},
		"has no counters":                       {"notes.txt": "nothing"},
		`a.txt:4: rx_prio3_pause: "x" is not`:   {"a.txt": "$ date\n1700000000\n$ ethtool -S eth0\n rx_prio3_pause: x\n"},
		"a.txt:11: tx_prio3_bytes comes a sec":  {"a.txt": ethtoolText + strings.ReplaceAll(ethtoolText, "4000", "5")},
		"the JSON is cut short":                 {"a.json": flatDump[:300]},
		"a.json:2: not valid JSON":              {"a.json": strings.Replace(flatDump, `"oid:0x2",`, `"oid:0x2"`, 1)},
		"lacks COUNTERS_PORT_NAME_MAP":          {"a.json": `{"COUNTERS:oid:0x1": {"SAI_PORT_STAT_PFC_3_RX_PKTS": "50"}}`},
		"does not say which":                    {"a.json": `{"SAI_PORT_STAT_PFC_3_RX_PKTS": "50"}`},
	} {
		_, _, err := ReadFolders([]string{saved.write(t)}, nil)
		wantError(t, err, want)
	}
}

func TestCabling(t *testing.T) {
	links := func(c *telemetry.Cabling, device string) (all []string) {
		node, err := c.Graph.Device(device)
		must(t, err)
		for id, port := range c.Graph.PortsOf(node) {
			all = append(all,
				strings.Join(c.NamesOf(id), "=")+" "+c.Graph.Nodes[port.PeerNode].Name+":"+c.NamesOf(port.Peer)[0])
		}
		return all
	}
	for _, c := range []struct{ text, device, want string }{
		{ptm, "leaf1", "Ethernet0 gpu1:eth0, Ethernet4 gpu2:eth0, Ethernet8 spine1:Ethernet0"},
		{ibnetdiscover, "edge", "1 gpu1 mlx5_0:1, 5 gpu2 HCA-1:1"},
		{"topology:\n  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 1}\n", "leaf1", "1 h1:1, 2 spine0:2"},
		{`{"DEVICE_METADATA": {"localhost": {"hostname": "leaf1"}}, "PORT": {"Ethernet0": {"alias": "etp1", "admin_status": "up"}},
			"DEVICE_NEIGHBOR": {"Ethernet0": {"name": "spine1", "port": "Ethernet4"}}}`, "leaf1", "Ethernet0=etp1 spine1:Ethernet4"},
	} {
		if have := strings.Join(links(cablingOf(t, c.text), c.device), ", "); have != c.want {
			t.Errorf("%s has %s; want %s", c.device, have, c.want)
		}
	}
	subnet := cablingOf(t, ibnetdiscover)
	for alias, want := range map[string]graph.NodeID{"0x0000000000000010": 2, "lid 2": 2, "0x0000000000000031": 1, "0x0000000000000030": 1, "gpu1": 0} {
		if have, ok := subnet.DeviceAliases[alias]; !ok || have != want {
			t.Errorf("%s is node %d; want %d", alias, have, want)
		}
	}
	_, err := Cabling([]string{files{"a.json": `{"PORT": {"Ethernet0": {}}}`}.write(t)})
	wantError(t, err, "has no links")
}

func FuzzSaved(f *testing.F) {
	for _, text := range []string{ethtoolText, rdmaText, pfcText, flatDump, sweep(3, edgeErrors, ""), prefixed("gpu1: ", ethtoolText), agentText} {
		f.Add("root@a:~# date\n1700000000\n" + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, _, err := readSaved(textfile.File{Name: "f", Text: text})
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error names no file: %v", err)
		}
		r := &round{
			directory: newDirectory(nil),
			hosts:     map[string]*savedHost{},
			switches:  map[string]*savedSwitch{},
			subnet:    newSubnetRound(newDirectory(nil)),
		}
		for _, s := range all {
			r.addHost("h", s, stamp{})
			r.addSwitch("s", s, stamp{})
			r.subnet.add(s.report, stamp{})
		}
		result, _ := r.result(Ask{Settings: true})
		facts(result)
	})
}

const agentText = `sluice_host_read_timestamp_seconds 1.7e9
sluice_host_info{hostname="gpu1.example.com"} 1
sluice_rdma_port_info{device="mlx5_0",port="1",interface="eth0",link_layer="Ethernet",guid=""} 1
sluice_rdma_tx_bytes_total{device="mlx5_0",port="1"} 4000
sluice_nic_rx_pause_seconds_total{interface="eth0",priority="3"} 0.000608
sluice_nic_rx_pause_frames_total{interface="eth0",priority="3"} 696
sluice_nic_pfc_enabled{interface="eth0",priority="3"} 1
sluice_pingmesh_answered_total{src="gpu1",dst="gpu2",dscp="26",priority="3"} 90
sluice_pingmesh_answered_total{src="gpu1",dst="gpu2",dscp="27",priority="3"} 9
sluice_pingmesh_lost_total{src="gpu1",dst="gpu2",dscp="26",priority="3"} 1
sluice_pingmesh_answered_seconds_total{src="gpu1",dst="gpu2",dscp="26",priority="3"} 0.002
`
