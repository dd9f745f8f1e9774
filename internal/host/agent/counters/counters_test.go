//go:build unix

package counters

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/hostqos"
	"github.com/sluice/sluice/internal/format/promtext"
	"github.com/sluice/sluice/internal/host/agent"
)

// card stands in for a driver of mlx5's kind.
type card struct {
	broken, brokenFEC string
	counts            hoststat.Counts
	ofFEC             hoststat.Counts
}

func (card) address(string) string { return "02:00:00:00:00:01" }

func (c card) statistics() hoststat.Counts {
	if c.counts != nil {
		return c.counts
	}
	return hoststat.Counts{
		"rx_prio3_pause":          696,
		"rx_prio3_pause_duration": 608,
		"rx0_packets":             1,
		"tx_prio3_bytes":          124422973040,
		"rx_crc_errors_phy":       2,
	}
}

func (c card) countStatistics(name string) (int, error) {
	if name == c.broken {
		return 0, syscall.EIO
	}
	return len(c.statistics()), nil
}

func (c card) eachName(_ string, _ int, take func(int, []byte)) error {
	for i, name := range slices.Sorted(maps.Keys(c.statistics())) {
		take(i, []byte(name))
	}
	return nil
}

func (c card) eachValue(name string, count int, take func(int, uint64)) error {
	return c.eachName(name, count, func(i int, statistic []byte) { take(i, c.statistics()[string(statistic)]) })
}

func (c card) fec(name string, into hoststat.Counts) error {
	if name == c.brokenFEC {
		return syscall.EIO
	}
	maps.Copy(into, c.ofFEC)
	return nil
}

func (card) addresses(_ string, into hoststat.Counts) error {
	into[hoststat.AddressPrefix+"192.0.2.7"] = 1
	return nil
}

func (card) pause(string, hoststat.Counts) error { return errors.ErrUnsupported }

func (card) dcb(_ string, into hoststat.Counts) error {
	for priority := range 8 {
		into[fmt.Sprint(hoststat.PFCPrefix, priority)] = telemetry.OneIf(priority == 3)
	}
	into[hoststat.DSCPPrefix+"26:3 46:5"] = 1
	return nil
}

type bench struct {
	testing.TB
	*Part
	warnings []string
}

func portFile(card int, name string) string {
	return fmt.Sprintf("class/infiniband/mlx5_%d/ports/1/%s", card, name)
}

func newBench(t testing.TB, cards int) *bench {
	b := &bench{TB: t}
	var err error
	if b.Part, err = New(t.TempDir(), func(warning string) { b.warnings = append(b.warnings, warning) }); err != nil {
		t.Fatal(err)
	}
	b.driver = card{}
	b.patience = time.Minute
	for i := range cards {
		nic := fmt.Sprint("eth", i)
		for name, text := range map[string]string{
			"link_layer": "Ethernet", "gid_attrs/ndevs/0": nic, "state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "100 Gb/sec (4X EDR)",
			"counters/port_xmit_data": "1000", "counters/port_rcv_data": "N/A (no PMA)", "hw_counters/rp_cnp_handled": "7", "hw_counters/lifespan": "10",
			"../../tc/1/traffic_class": "Global tclass=106",
		} {
			b.write(portFile(i, name), text)
		}
		for name, text := range map[string]string{
			"address": card{}.address(nic), "flags": "0x1003", "operstate": "up", "speed": "100000", "mtu": "4200", "carrier_down_count": "1",
			"ecn/roce_np/cnp_dscp": "46", "ecn/roce_rp/enable/3": "1", "ecn/roce_rp/rpg_ai_rate": "50",
		} {
			b.write("class/net/"+nic+"/"+name, text)
		}
	}
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) write(name, text string) {
	path := filepath.Join(string(b.sysfs), name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o755))
	b.must(os.WriteFile(path, []byte(text+"\n"), 0o644))
}

// scrape takes lines that it must have, and after ! parts that it must not.
func (b *bench) scrape(wanted ...string) string {
	b.Helper()
	var text strings.Builder
	a := agent.New()
	b.must(a.Add(b.Part))
	b.must(a.Print(&text))
	for _, want := range wanted {
		part, isBanned := strings.CutPrefix(want, "!")
		if isBanned && strings.Contains(text.String(), part) ||
			!isBanned && !strings.Contains(text.String(), want+"\n") {
			b.Errorf("want %s in\n%s", want, text.String())
		}
	}
	return text.String()
}

const sent = `sluice_rdma_tx_bytes_total{device="mlx5_0",port="1"}`

func TestMetricsComeBackAsTelemetryAndSettings(t *testing.T) {
	b := newBench(t, 2)
	text := b.scrape(sent+" 4000", `sluice_nic_rx_pause_seconds_total{interface="eth0",priority="3"} 0.000608`,
		`sluice_nic_link_down{interface="eth1"} 0`, "!sluice_rdma_rx_bytes", "!lifespan",
		`!pause_frames_total{interface="eth0",priority="4"}`, "!global_pause", "!sluice_host_info")
	host, err := promtext.ReadHost(textfile.File{Text: text})
	b.must(err)
	lanes := host.EthernetLanes()
	for i := range lanes {
		lanes[i].Names = nil
	}
	var whole, third telemetry.Lane
	whole.Port = "eth0"
	whole.Priority = telemetry.WholePort
	third.Port = "eth0"
	third.Priority = 3
	for c, value := range map[telemetry.Counter]uint64{
		telemetry.TxBytes: 4000, telemetry.CNPsReceived: 7, telemetry.CRCErrors: 2, telemetry.LinkDowns: 1, telemetry.LinkIsDown: 0, telemetry.RateMbps: 100_000,
		telemetry.RDMABytesSent: 4000,
	} {
		whole.Set(c, value)
	}
	third.Set(telemetry.PauseFramesReceived, 696)
	third.Set(telemetry.PausedNs, 608_000)
	third.Set(telemetry.TxBytes, 124422973040)
	if len(lanes) != 4 || !slices.Contains(lanes, whole) || !slices.Contains(lanes, third) || b.warnings != nil {
		t.Errorf("lanes %+v, warnings %q", lanes, b.warnings)
	}

	part, err := hostqos.Read(textfile.File{Text: host.Transcript("gpu1")})
	b.must(err)
	d := part.Devices[0]
	port := d.Port("eth1")
	if d.Name != "gpu1" || port.PFC.V != 1<<3 || port.Trust.V != site.TrustDSCP || port.ByDSCP.V[46] != 5 || port.MTU.V != 4200 ||
		d.RDMA.DSCP.V != 26 || d.RDMA.CNPDSCP.V != 46 || d.RDMA.DCQCN["rpg_ai_rate"].V != 50 ||
		!d.RDMA.Reacts.V.Has(3) {
		t.Errorf("%+v\n%+v\nfrom\n%s", d, port, host.Transcript("gpu1"))
	}
}

func TestAnotherMachinesTreeGetsNothingFromThisOnesDriver(t *testing.T) {
	b := newBench(t, 1)
	b.write("class/net/eth0/address", "02:00:00:00:00:02")
	b.scrape(sent+" 4000", "!pause", "!pfc")
}

func TestInterfacesAreFoundWithoutAGIDAndInABond(t *testing.T) {
	b := newBench(t, 2)
	b.write(portFile(0, "gid_attrs/ndevs/0"), "")
	b.write("class/infiniband/mlx5_0/device/net/a/dev_port", "1")
	b.write("class/infiniband/mlx5_0/device/net/eth0/dev_port", "0")
	b.write(portFile(1, "gid_attrs/ndevs/0"), "bond0")
	b.write("class/net/bond0/bonding/slaves", "eth1")
	b.scrape(`sluice_nic_crc_errors_total{interface="eth0"} 2`, `sluice_nic_crc_errors_total{interface="eth1"} 2`,
		`!interface="a"`)
}

func TestABrokenOrHangingDeviceHidesNoOther(t *testing.T) {
	b := newBench(t, 4)
	b.driver = card{broken: "eth3"}
	b.patience = 500 * time.Millisecond
	b.write(portFile(1, "counters/port_xmit_data"), "rubbish")
	pipe := filepath.Join(string(b.sysfs), portFile(2, "counters/port_xmit_wait"))
	b.must(syscall.Mkfifo(pipe, 0o644))
	wanted := []string{
		sent + " 4000",
		`sluice_rdma_cnps_handled_total{device="mlx5_1",port="1"} 7`,
		`!tx_bytes_total{device="mlx5_1"`,
		`!tx_bytes_total{device="mlx5_2"`,
		`sluice_nic_crc_errors_total{interface="eth2"} 2`,
		`sluice_nic_link_down{interface="eth3"} 0`,
		`sluice_host_read_failed{device="mlx5_0"} 0`,
		`sluice_host_read_failed{device="mlx5_1"} 1`,
		`sluice_host_read_failed{device="mlx5_2"} 1`,
		`sluice_host_read_failed{device="eth3"} 1`,
	}
	b.scrape(wanted...)
	b.patience = time.Hour // for which it must not wait again
	b.scrape(wanted...)
	if len(b.warnings) != 3 || b.warnings[2] != "mlx5_2 port 1: no answer" {
		t.Errorf("warnings: %q", b.warnings)
	}

	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	b.must(errors.Join(err, os.Remove(pipe), writer.Close()))
	for b.Read().Failed["mlx5_2"] {
		time.Sleep(time.Millisecond)
	}
	b.scrape(`sluice_rdma_tx_bytes_total{device="mlx5_2",port="1"} 4000`)
}

// increase is what Prometheus makes of some samples: after a fall, it counts from zero.
func increase(samples []uint64) (total uint64) {
	for i := 1; i < len(samples); i++ {
		total += samples[i]
		if samples[i] >= samples[i-1] {
			total -= samples[i-1]
		}
	}
	return total
}

func TestNoFalseRate(t *testing.T) {
	const top = 1<<32 - 1
	for name, c := range map[string]struct {
		file     string
		readings []uint64
		want     uint64
	}{
		"steady":               {"counters/port_xmit_data", []uint64{10, 20, 1 << 33}, 1<<33 - 10},
		"a reset":              {"counters/port_xmit_data", []uint64{1000, 1010, 5, 15}, 25},
		"one false zero":       {"counters/port_xmit_data", []uint64{1e12, 0, 1e12 + 10}, 10},
		"a step back":          {"counters/port_xmit_data", []uint64{1e12, 1e12 - 1, 1e12 + 10}, 10},
		"all ones":             {"counters/port_xmit_data", []uint64{1e12, 1<<64 - 1, 1e12 + 10}, 10},
		"a wrap":               {"hw_counters/rp_cnp_handled", []uint64{top - 20, top - 10, 0, 10}, 20},
		"saturated, and reset": {"counters/symbol_error", []uint64{65530, 65535, 65535, 1, 2}, 2},
	} {
		b := newBench(t, 1)
		var shown []uint64
		for _, value := range c.readings {
			b.write(portFile(0, c.file), fmt.Sprint(value))
			counts := b.Read().Ports[hoststat.PortID{Device: "mlx5_0", Number: "1"}].Counts
			if value, present := counts[filepath.Base(c.file)]; present && counts.Saturated() == nil {
				shown = append(shown, value)
			}
		}
		if increase(shown) != c.want {
			t.Errorf("%s: showed %d, an increase of %d; want %d", name, shown, increase(shown), c.want)
		}
	}
}

func TestASaturatedCounterIsLeftOutUnlessThereIsAWiderOne(t *testing.T) {
	b := newBench(t, 1)
	b.write(portFile(0, "counters/port_xmit_data"), "4294967295")
	b.scrape("!"+sent, `sluice_rdma_counter_saturated{counter="port_xmit_data",device="mlx5_0",port="1"} 1`)
	b.write(portFile(0, "counters_ext/port_xmit_data_64"), "5000000000")
	b.scrape(sent+" 20000000000", "!saturated")
}

func TestPFCMovingToAnotherPriorityLendsItNoCounts(t *testing.T) {
	b := newBench(t, 1)
	for _, counts := range []hoststat.Counts{
		{"rx_prio3_pause": 5000}, {"rx_prio3_pause": 5010}, {"rx_prio4_pause": 9000}, {"rx_prio5_pause": 10}, {"rx_prio2_pause": 11, "rx_prio5_pause": 12},
	} {
		b.driver = card{counts: counts}
		have := b.Read().NICs["eth0"]
		maps.DeleteFunc(have, func(name string, _ uint64) bool { return !strings.HasSuffix(name, "_pause") })
		if !maps.Equal(have, counts) {
			t.Errorf("%v; want %v", have, counts)
		}
	}
}

func TestLinkState(t *testing.T) {
	b := newBench(t, 3)
	for i, physical := range []string{"2: Polling", "3: Disabled"} {
		b.write(portFile(i, "state"), "1: DOWN")
		b.write(portFile(i, "phys_state"), physical)
		b.write(fmt.Sprintf("class/net/eth%d/operstate", i), "down")
		b.write(fmt.Sprintf("class/net/eth%d/speed", i), "-1")
	}
	b.write("class/net/eth1/flags", "0x1002")
	b.scrape(`sluice_rdma_link_down{device="mlx5_0",port="1"} 1`, `sluice_rdma_link_down{device="mlx5_1",port="1"} 0`,
		`!second{device="mlx5_0"`, `sluice_nic_link_down{interface="eth0"} 1`,
		`sluice_nic_link_down{interface="eth1"} 0`, `!second{interface="eth0"`,
		`sluice_host_read_failed{device="eth0"} 0`)
}

func TestEachFamilysCountersComeBackFromTheMetrics(t *testing.T) {
	for _, test := range []struct {
		statistics, ofFEC, ofPort hoststat.Counts
		pauses                    string
		pausesIn                  telemetry.Priority
		died                      bool
	}{
		{
			statistics: hoststat.Counts{
				"rx_bytes": 9000, "rx_fcs_err_frames": 2, "rx_fec_uncorrectable_blocks": 3, "tx_pfc_ena_frames_pri3": 40,
			},
			ofPort: hoststat.Counts{"max_retry_exceeded": 5, "tx_bytes": 8000},
			pauses: "tx_pfc_ena_frames_pri3", pausesIn: 3, died: true,
		},
		{
			statistics: hoststat.Counts{
				"rx_bytes": 1, "octets_rx_all": 9000, "frames_rx_bad_fcs": 2, "frames_tx_pripause": 40, "frames_rx_pripause": 0,
			},
			ofFEC:  hoststat.Counts{"uncorrectable_blocks": 3},
			ofPort: hoststat.Counts{"req_tx_retry_excd_err": 5, "tx_rdma_ucast_bytes": 8000},
			pauses: "frames_tx_pripause", pausesIn: telemetry.WholePort, died: true,
		},
		{
			statistics: hoststat.Counts{"rx_bytes": 1, "rx_bytes.nic": 9000, "rx_crc_errors.nic": 2, "tx_priority_3_xoff.nic": 40},
			ofFEC:      hoststat.Counts{"uncorrectable_blocks": 3},
			ofPort:     hoststat.Counts{"ip4OutOctets": 7000, "ip6OutOctets": 1000, "Nak Sequence Error": 1},
			pauses:     "tx_priority_3_xoff.nic", pausesIn: 3,
		},
	} {
		b := newBench(t, 1)
		b.must(os.RemoveAll(filepath.Join(string(b.sysfs), portFile(0, "counters"))))
		b.must(os.RemoveAll(filepath.Join(string(b.sysfs), portFile(0, "hw_counters"))))
		for name, count := range test.ofPort {
			b.write(portFile(0, "hw_counters/"+name), fmt.Sprint(count))
		}
		b.driver = card{counts: test.statistics, ofFEC: test.ofFEC}
		text := b.scrape("!unknown_names", `sluice_nic_address{address="192.0.2.7",interface="eth0"} 1`)
		host, err := promtext.ReadHost(textfile.File{Text: text})
		b.must(err)
		lanes := map[telemetry.Priority]telemetry.Lane{}
		for _, lane := range host.EthernetLanes() {
			lanes[lane.Priority] = lane
		}
		whole := lanes[telemetry.WholePort]
		for c, want := range map[telemetry.Counter]uint64{
			telemetry.RxBytes: 9000, telemetry.RDMABytesSent: 8000, telemetry.CRCErrors: 2, telemetry.SymbolErrors: 3,
			telemetry.RetriesExceeded: 5 * telemetry.OneIf(test.died),
		} {
			if whole.Values[c] != want {
				t.Errorf("beside %s, %v is %d; want %d", test.pauses, c, whole.Values[c], want)
			}
		}
		pausing := lanes[test.pausesIn]
		if pausing.Values[telemetry.PauseFramesSent] != 40 ||
			!strings.Contains(pausing.Names[telemetry.PauseFramesSent], test.pauses) {
			t.Errorf("%s became %+v", test.pauses, pausing)
		}
	}
}

func TestAFailureOfFECCostsOnlyTheSymbolErrors(t *testing.T) {
	b := newBench(t, 1)
	b.driver = card{brokenFEC: "eth0", counts: hoststat.Counts{"rx_prio3_pause": 5, "rx_pcs_symbol_err_phy": 1}}
	b.scrape(`sluice_nic_rx_pause_frames_total{interface="eth0",priority="3"} 5`, "!sluice_nic_symbol_errors",
		`sluice_host_read_failed{device="eth0"} 1`)
}
