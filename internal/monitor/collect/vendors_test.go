package collect

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestPortsGetTheCablingsNames(t *testing.T) {
	f := readOne(t, files{
		"cabling.dot": "graph G {\n\"leaf1\":\"Et1/1\" -- \"leaf2\":\"eth2_1\"\n}\n",
		"a.txt":       "leaf1#show priority-flow-control counters\nPort RxPfc TxPfc\nEt1/1 5 0\nEt9 1 0\n",
		"leaf2.json":  `{"interfaceCounters": {"Ethernet2/1": {"rxFrames": 0, "txFrames": 5}}}`,
	})
	expect(t, f.Result, "leaf1 Et1/1 * pause_frames_received=5", "leaf1 Ethernet9 * pause_frames_received=1",
		"leaf2 eth2_1 * pause_frames_sent=5")
}

func TestASwitchsClockGivesTheTime(t *testing.T) {
	for _, clock := range []string{
		"leaf1#show clock\nMon Mar  2 10:00:00 2026\nTimezone: UTC\n",
		"leaf1# show clock\n11:00:00.000 CET Mon Mar 02 2026\nTime source is NTP\n",
		"ops@leaf1> show system uptime\nCurrent time: 2026-03-02 10:00:00 UTC\nTime Source:  NTP CLOCK\n",
	} {
		f := readOne(t, files{"a.txt": clock + "`show interface counters errors`\nPort FCS-Err\nEth1/1 5\n"})
		if s := f.Snapshots[0]; s.Device != "leaf1" || s.At.Seconds() != 1772445600 {
			t.Errorf("%q gives %s at %.0f", clock, s.Device, s.At.Seconds())
		}
	}
}

func TestACountInOnlyOneReadingIsNotTakenForAGain(t *testing.T) {
	const errors = "Port FCS Symbol\nEt1 0 0\n"
	const statistics = "NIC statistics:\n rx_pcs_symbol_err_phy: 0\n"
	before := files{"leaf1.txt": errors, "gpu1-eth0.txt": statistics}.write(t)
	after := files{
		"leaf1.txt":     errors + "Ethernet1\n FEC uncorrected codewords 900\n",
		"gpu1-eth0.txt": statistics + "FEC parameters for eth0:\nStatistics:\n uncorrectable_blocks: 900\n",
	}.write(t)
	folders, _, err := ReadFolders([]string{before, after}, nil)
	must(t, err)
	expect(t, folders[1].Result, "leaf1 Ethernet1 * symbol_errors=0", "gpu1 eth0 * symbol_errors=0",
		"~leaf1: FEC uncorrected codewords of Ethernet1 is in only one reading", "~gpu1: a count of FEC is in only one")
}

func TestOutputThatIsNotUnderstoodIsUnusable(t *testing.T) {
	for _, text := range []string{
		"leaf1# show queuing interface\n% Invalid command at '^' marker.\n",
		"leaf1#show priority-flow-control counters detail\nPort Class Frames\nEt1 3 5\n",
		"GigabitEthernet0/1 is up, line protocol is up\n  5 packets input, 320 bytes\n",
		"<physical-interface><name>et-0/0/1</name><oper-status>up</oper-status>",
		"cumulus@leaf1:~$ ethtool -S swp1\nNIC statistics:\n  rx_pause_prio_3: 5\n",
	} {
		notes := readOne(t, files{"gpu1.txt": ethtoolText, "leaf1.txt": text}).Notes
		if !slices.ContainsFunc(notes, func(n Note) bool { return n.IsUnusable }) {
			t.Errorf("%q: %+v", text, notes)
		}
	}
}

func TestFamiliesThroughNodeExporter(t *testing.T) {
	f := readOne(t, files{"gpu1.prom": `node_ethtool_received_bytes_total{device="eno1"} 1
node_ethtool_received_bytes_total{device="eth0"} 900
node_ethtool_pfc_pri3_transmitted_duration_us{device="eth0"} 4
node_ethtool_received_fec_uncorrectable_blocks{device="eth0"} 2
node_ethtool_received_bytes_total{device="eth1"} 1
node_ethtool_octets_received_all{device="eth1"} 800
node_ethtool_frames_transmitted_pripause{device="eth1"} 5
node_ethtool_transmitted_pripause_3_1us_count{device="eth1"} 6
node_ethtool_received_bytes_nic{device="eth2"} 700
node_ethtool_transmitted_priority_3_xoff_nic{device="eth2"} 7
node_ethtool_received_crc_errors_nic{device="eth2"} 8
`})
	expect(t, f.Result, "!eno1", "gpu1 eth0 * rx_bytes=900", "gpu1 eth0 3 pausing_ns=4000", "gpu1 eth0 * symbol_errors=2",
		"gpu1 eth1 * rx_bytes=800", "gpu1 eth1 * pause_frames_sent=5", "gpu1 eth1 3 pausing_ns=6000",
		"gpu1 eth2 * rx_bytes=700", "gpu1 eth2 3 pause_frames_sent=7", "gpu1 eth2 * crc_errors=8")
}

func TestNICsThatRepeatOrLackRDMAAreLeftOut(t *testing.T) {
	f := readOne(t, files{
		"gpu1.txt": "== eth0 ==\n" + ethtoolText + "== eno1 ==\nNIC statistics:\n rx_crc_errors.nic: 5\n" + rdmaText,
		"gpu2.txt": "== enp1s0 ==\n frames_rx_bad_fcs: 1\n== enp1s0v0 ==\n frames_rx_bad_fcs: 1\n",
		"gpu3-eth0.txt": "rx_total_frames: 1\nrx_bytes: 30\nrx_bytes_pri0: 10\nrx_bytes_pri1: 10\nrx_bytes_pri3: 20\n" +
			`[{"ifname": "eth0", "statistics": {"uncorrectable_blocks": {"total": 4}}}]` + "\n",
		"gpu4/sys/class/infiniband/irdma0/ports/1/hw_counters/ip4OutOctets": "400\n",
		"gpu4/sys/class/infiniband/irdma0/ports/1/hw_counters/ip6OutOctets": "40\n",
		"gpu4/sys/class/infiniband/irdma0/ports/1/hw_counters/RTO":          "3\n",
	})
	expect(t, readOne(t, files{"gpu1-eth0.txt": "frames_tx_pripause: 0\n"}).Result, "gpu1 eth0 * pause_frames_sent=0")
	expect(t, f.Result, "!gpu1 eno1", "gpu1 eth0 * timeouts=4", "gpu2 enp1s0 * crc_errors=1", "!enp1s0v0",
		"gpu3 eth0 0 rx_bytes=10", "!gpu3 eth0 1 rx_bytes", "gpu3 eth0 3 rx_bytes=20", "gpu3 eth0 * symbol_errors=4",
		"gpu4 irdma0/1 * rdma_bytes_sent=440", "gpu4 irdma0/1 * timeouts=3")
}

func TestGnmicsOutputOfSeveralSwitches(t *testing.T) {
	update := `{"source": "SOURCE:6030", "updates": [{"Path": "interfaces/interface[name=Ethernet1]/state/counters/` +
		`in-octets", "values": {"a": 5}}]}` + "\n"
	f := readOne(t, files{
		"all.json":  strings.Replace(update, "SOURCE", "192.0.2.1", 1) + strings.Replace(update, "SOURCE", "leaf2", 1),
		"leaf3.txt": "ops@jump1:~$ gnmic get\n" + strings.Replace(update, "SOURCE", "192.0.2.3", 1),
	})
	expect(t, f.Result, "192.0.2.1 Ethernet1 * rx_bytes=5", "leaf2 Ethernet1 * rx_bytes=5", "leaf3 Ethernet1 * rx_bytes=5")
}

// subscribedSwitch is one that, like Junos, gives state only to a subscription.
type subscribedSwitch struct{ gnmi.UnimplementedGNMIServer }

func (subscribedSwitch) Subscribe(stream gnmi.GNMI_SubscribeServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	list := request.GetSubscribe()
	path := list.GetSubscription()[0].GetPath()
	if list.GetMode() != gnmi.SubscriptionList_ONCE || path.GetElem()[2].GetName() != "state" {
		return status.Error(codes.InvalidArgument, "no such path")
	}
	path.Elem[1].Key = map[string]string{"name": "et-0/0/1"}
	return stream.Send(&gnmi.SubscribeResponse{Response: &gnmi.SubscribeResponse_Update{Update: &gnmi.Notification{
		Timestamp: 1e18, Prefix: path, Update: []*gnmi.Update{
			{Path: pathOf("counters/in-fcs-errors"), Val: &gnmi.TypedValue{Value: &gnmi.TypedValue_UintVal{UintVal: 7}}},
			{Path: pathOf("oper-status"), Val: &gnmi.TypedValue{Value: &gnmi.TypedValue_StringVal{StringVal: "UP"}}},
		},
	}}})
}

// askedSwitch is one that has only Get, and answers with a tree.
type askedSwitch struct{ gnmi.UnimplementedGNMIServer }

func (askedSwitch) Get(_ context.Context, request *gnmi.GetRequest) (*gnmi.GetResponse, error) {
	if request.GetPrefix().GetTarget() != "" {
		return nil, status.Error(codes.Internal, "no such target")
	}
	const tree = `{"openconfig-interfaces:interface": [{"name": "et-0/0/1",
"state": {"oper-status": "UP", "counters": {"in-fcs-errors": "7"}}}]}`
	value := &gnmi.TypedValue{Value: &gnmi.TypedValue_JsonIetfVal{JsonIetfVal: []byte(tree)}}
	return &gnmi.GetResponse{
		Notification: []*gnmi.Notification{{Update: []*gnmi.Update{{Path: pathOf("interfaces"), Val: value}}}},
	}, nil
}

func TestOpenConfigOverGNMI(t *testing.T) {
	for _, device := range []gnmi.GNMIServer{subscribedSwitch{}, askedSwitch{}} {
		address := freeAddress(t)
		server := grpc.NewServer()
		gnmi.RegisterGNMIServer(server, device)
		listener := listen(t, address)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		s := openOne(t, "gnmi://"+address+"?tls=false&device=leaf1")
		for range 2 {
			r := poll(t, s)
			expect(t, r, "leaf1 et-0/0/1 * crc_errors=7", "leaf1 et-0/0/1 * link_down=0", "~has no PFC counters")
			if r.Snapshots[0].At < 1.5e18 {
				t.Error("the snapshot has the old time of a leaf")
			}
		}
	}
}

func TestAgentsAreAskedAtTheFabricsAddresses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`sluice_nic_address{interface="eth0",address="127.0.0.1"} 1
sluice_nic_address{interface="eth1",address="127.0.0.2"} 1
sluice_nic_crc_errors_total{interface="eth0"} 3
sluice_nic_crc_errors_total{interface="eth1"} 4
`))
	}))
	defer server.Close()
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	must(t, err)
	dir := files{"fabric.yaml": "version: 1\ntopology:\n  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 2}\n" +
		"addresses:\n  h0-h1: 127.0.0.1\n  h2: \"::1\"\n"}.write(t)
	cabling, err := Cabling([]string{filepath.Join(dir, "fabric.yaml")})
	must(t, err)
	open := func(url string) (sources []Source, names string) {
		spec, err := ParseSource(url)
		must(t, err)
		sources, err = Open([]Spec{spec}, cabling)
		must(t, err)
		for _, s := range sources {
			names += s.Name() + " "
		}
		return sources, names
	}
	for url, want := range map[string]string{
		"agent://{host}":                     "agent://127.0.0.1:9791 agent://127.0.0.2:9791 agent://[::1]:9791 agent://h3:9791 ",
		"agent://{host}.example.com?only=h0": "agent://h0.example.com:9791 ",
		"agent://{hostname}?only=h0":         "agent://h0:9791 ",
	} {
		if _, have := open(url); have != want {
			t.Errorf("%s stands for %s", url, have)
		}
	}
	sources, _ := open("agent://{host}:" + port + "?only=h0")
	defer sources[0].Close()
	expect(t, poll(t, sources[0]), "h0 eth0 * crc_errors=3", "!eth1")
}
