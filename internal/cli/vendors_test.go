package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These tests write two readings of a small fabric in each vendor's words, a minute apart, and diagnose them.

// vendorPort is what a port of 100G has counted. Its pauses and queue are of one priority.
type vendorPort struct {
	name                       string
	priority                   int
	sent, received             uint64 // bytes
	pausing, paused            uint64 // frames
	pausingUs, pausedUs        uint64
	crc, stomped, uncorrected  uint64
	corrected, died, timeouts  uint64
	queueDrops, watchdogFiring uint64
}

// vendorLinks has a device and the number of its port at each end.
var vendorLinks = [][2]string{
	{"leaf1 1", "gpu1 0"}, {"leaf1 2", "gpu2 0"}, {"leaf1 3", "spine1 1"},
	{"leaf2 1", "gpu3 0"}, {"leaf2 2", "gpu4 0"}, {"leaf2 3", "spine1 2"},
}

type vendorPorts map[string]*vendorPort

// healthyPorts has every link two thirds busy, with the odd pause and corrected codeword.
func healthyPorts(minute uint64) vendorPorts {
	ports := vendorPorts{}
	for _, link := range vendorLinks {
		for _, end := range link {
			ports[end] = &vendorPort{
				sent: 9e12 + minute*5e11, received: 8e12 + minute*5e11,
				pausing: 700 + minute*900, paused: 800 + minute*900, pausingUs: 70 + minute*9000, pausedUs: 80 + minute*9000,
				crc: 12, stomped: 2, uncorrected: 4, corrected: 1000 + minute*5e6, died: 1, timeouts: 9, queueDrops: 6,
			}
		}
	}
	return ports
}

// storm has gpu1 hold up every link toward it for the whole minute, and nothing move.
func (ports vendorPorts) storm() {
	for end, before := range healthyPorts(0) {
		ports[end].sent = before.sent + 1e6
		ports[end].received = before.received + 1e6
	}
	for _, pair := range [][2]string{
		{"gpu1 0", "leaf1 1"}, {"leaf1 2", "gpu2 0"}, {"leaf1 3", "spine1 1"},
		{"spine1 2", "leaf2 3"}, {"leaf2 1", "gpu3 0"}, {"leaf2 2", "gpu4 0"},
	} {
		ports[pair[0]].pausing += 360_000
		ports[pair[0]].pausingUs += 59_900_000
		ports[pair[1]].paused += 360_000
		ports[pair[1]].pausedUs += 59_900_000
	}
}

// A dialect prints a device's ports.
type dialect struct {
	portName string // with its number
	print    func(device string, ports []vendorPort) string
	// These are the vendor's own counters that the evidence must name. One that it lacks is empty.
	pauses, crc, fec, died string
}

// fill puts a port's counts in place of the marks in a template.
func (p vendorPort) fill(template string) string {
	pairs := []string{"<PORT>", p.name, "<SHORT>", strings.TrimPrefix(p.name, "Ethernet"), "<P>", fmt.Sprint(p.priority)}
	for mark, count := range map[string]uint64{
		"SENT": p.sent, "RECEIVED": p.received, "SENTPKTS": p.sent / 4096, "RECEIVEDPKTS": p.received / 4096,
		"PAUSING": p.pausing, "PAUSED": p.paused, "PAUSINGUS": p.pausingUs, "PAUSEDUS": p.pausedUs,
		"CRC": p.crc, "STOMPED": p.stomped, "UNCORRECTED": p.uncorrected, "CORRECTED": p.corrected,
		"DIED": p.died, "TIMEOUTS": p.timeouts, "DROPS": p.queueDrops, "FIRED": p.watchdogFiring,
	} {
		pairs = append(pairs, "<"+mark+">", fmt.Sprint(count))
	}
	pairs = append(pairs, "<SENTGB>", fmt.Sprintf("%.2f GB", float64(p.sent)/(1<<30)),
		"<RECEIVEDGB>", fmt.Sprintf("%.2f GB", float64(p.received)/(1<<30)))
	return strings.NewReplacer(pairs...).Replace(template)
}

func eachPort(ports []vendorPort, between, template string) string {
	var texts []string
	for _, p := range ports {
		texts = append(texts, p.fill(template))
	}
	return strings.Join(texts, between)
}

// eachPriority repeats a template with N as each priority, and with zeros in all but the port's own.
func (p vendorPort) eachPriority(template string) (text string) {
	for priority := range 8 {
		one := vendorPort{priority: priority}
		if priority == p.priority {
			one = p
		}
		text += one.fill(template)
	}
	return text
}

func nxosInterfaces(device string, ports []vendorPort) string {
	return device + "# show interface\n" + eachPort(ports, "", `<PORT> is up
admin state is up, Dedicated Interface
  Description: 7 CRC on the old cable
  full-duplex, 100 Gb/s, media type is 100G
  Input flow-control is off, output flow-control is off
  3 interface resets
  RX
    <RECEIVEDPKTS> input packets  <RECEIVED> bytes
    0 runts  0 giants  <CRC> CRC  0 no buffer
    <PAUSED> Rx pause
    <STOMPED> Stomped CRC
  TX
    <SENTPKTS> output packets  <SENT> bytes
    0 lost carrier  0 no carrier  0 babble  <DROPS> output discard
    <PAUSING> Tx pause

`) + ports[0].fill("port-channel1 is up\n  RX\n    <RECEIVEDPKTS> input packets  <RECEIVED> bytes\n    <CRC> CRC\n") +
		device + "# show interface counters errors\nPort  Giants Symbol-Err\n" +
		eachPort(ports, "", "Eth<SHORT> 0 <UNCORRECTED>\n")
}

var switchDialects = map[string]dialect{
	"EOS JSON": {
		portName: "Ethernet%s/1", pauses: "rxFrames", crc: "fcsErrors", fec: "uncorrectedCodewords",
		print: func(device string, ports []vendorPort) string {
			document := func(command, above, port, end string) string {
				return device + "#show " + command + " | json\n{" + above + ": {" +
					eachPort(ports, ",\n", `"<PORT>": `+port) + "}}" + end + "\n"
			}
			text := document("interfaces", `"interfaces"`, `{"lineProtocolStatus": "up", "interfaceStatus": "connected",
  "bandwidth": 100000000000, "interfaceCounters": {"inOctets": <RECEIVED>, "outOctets": <SENT>, "linkStatusChanges": 2,
  "inputErrorsDetail": {"fcsErrors": <CRC>, "symbolErrors": 0, "rxPause": 0}, "outputErrorsDetail": {"txPause": 0}}}`, "") +
				document("priority-flow-control counters", `"interfaceCounters"`,
					`{"rxFrames": <PAUSED>, "txFrames": <PAUSING>}`, "") +
				document("interfaces phy detail", `"interfacePhyStatuses"`, `{"phyStatuses": [{"fec": {
  "correctedCodewords": {"value": <CORRECTED>}, "uncorrectedCodewords": {"value": <UNCORRECTED>}}}]}`, "") +
				document("interfaces counters queue detail", `"egressQueueCounters": {"interfaces"`,
					`{"ucastQueues": {"trafficClasses": {"TC<P>": {"dropPrecedences": {
  "DP0": {"enqueuedBytes": <SENT>, "droppedPackets": <DROPS>}, "DP1": {"enqueuedBytes": 0, "droppedPackets": 0}}}}}}`, "}")
			ports = slices.DeleteFunc(ports, func(p vendorPort) bool { return p.watchdogFiring == 0 })
			return text + document("priority-flow-control counters watchdog", `"interfaces"`,
				`{"txQueues": {"<P>": {"stuckCount": <FIRED>, "recoveryCount": 0}}}`, "")
		},
	},
	"EOS text": {
		portName: "Ethernet%s", pauses: "RxPfc", crc: "CRC", fec: "FEC uncorrected codewords",
		print: func(device string, ports []vendorPort) string {
			return device + "#show interfaces\n" + eachPort(ports, "", `<PORT> is up, line protocol is up (connected)
  Full-duplex, 100Gb/s, auto negotiation: off, uni-link: n/a
  2 link status changes since last clear
  5 minutes input rate 0 bps (0.0% with framing overhead), 0 packets/sec
     <RECEIVEDPKTS> packets input, <RECEIVED> bytes
     <CRC> input errors, <CRC> CRC, 0 alignment, 0 symbol, 0 input discards
     0 PAUSE input
     <SENTPKTS> packets output, <SENT> bytes
     0 late collision, 0 deferred, <DROPS> output discards
     0 PAUSE output
`) + device + "#sh priority-flow-control counters\nPort  RxPfc  TxPfc\n" +
				eachPort(ports, "", "Et<SHORT>  <PAUSED>  <PAUSING>\n") +
				device + "#show interfaces counters queue detail\nPort TxQ Counter/pkts Counter/bytes Drop/pkts Drop/bytes\n" +
				eachPort(ports, "", "Et<SHORT> UC<P> <SENTPKTS> <SENT> <DROPS> 0\nEt<SHORT> MC<P> 0 0 <SENT> 0\n") +
				device + "#show interfaces phy detail\n" + eachPort(ports, "", "<PORT>\n"+
				"  FEC corrected codewords  <CORRECTED>  5  0:00:01 ago\n  FEC uncorrected codewords  <UNCORRECTED>  1  never\n")
		},
	},
	"NX-OS totals": {
		portName: "Ethernet1/%s", pauses: "RxPPP", crc: "CRC", fec: "Symbol-Err",
		print: func(device string, ports []vendorPort) string {
			return nxosInterfaces(device, ports) + device + "# show interface priority-flow-control\n=====\n" +
				"Port  Mode Oper(VL bmap)  RxPPP  TxPPP\n=====\n\n" +
				eachPort(ports, "", "<PORT>  On  On  (8)  <PAUSED>  <PAUSING>\n")
		},
	},
	"NX-OS detail": {
		portName: "Ethernet1/%s", pauses: "Rx Priority3", crc: "CRC", fec: "Symbol-Err",
		print: func(device string, ports []vendorPort) string {
			text := nxosInterfaces(device, ports) + device + "# show interface priority-flow-control detail\n"
			for _, p := range ports {
				text += p.name + "\n    Admin Mode: On\n" + p.eachPriority("  |  Priority<P>") + "  |\n" +
					"    Rx" + p.eachPriority("  |<PAUSED>") + "\n    -----\n    Tx" + p.eachPriority("  |<PAUSING>") + "\n"
			}
			return text
		},
	},
	"NX-OS queuing": {
		portName: "Ethernet1/%s", pauses: "RxCount", crc: "CRC", fec: "Symbol-Err",
		print: func(device string, ports []vendorPort) string {
			text := nxosInterfaces(device, ports) + device + "# show queuing interface\n"
			for _, p := range ports {
				text += p.fill("Egress Queuing for <PORT> [System]\n") + p.eachPriority(`+------+
|       QOS GROUP <P>      |
|         |  Unicast  |Multicast |
|  Tx Byts |  <SENT>|  0|
| WRED/AFD & Tail Drop Pkts |  <DROPS>|  0|
`) + p.fill("|  CONTROL QOS GROUP  |\n|  Tx Byts |  5|  0|\nIngress Queuing for <PORT>\nPFC Statistics\n"+
					"TxPPP:  <PAUSING>,  RxPPP:  <PAUSED>\nPFC_COS QOS_Group  TxPause  TxCount  RxPause  RxCount\n") +
					p.eachPriority("  <P>  <P>  Inactive  <PAUSING>  Active  <PAUSED>\n")
			}
			return text
		},
	},
	"NX-OS JSON": {
		portName: "Ethernet1/%s", pauses: "rx_ppp_cos_3", crc: "eth_crc",
		print: func(_ string, ports []vendorPort) string {
			return `{"TABLE_interface": {"ROW_interface": [` + eachPort(ports, ",", `{"interface": "<PORT>", "state": "up",
"admin_state": "up", "eth_speed": "100 Gb/s", "eth_inbytes": "<RECEIVED>", "eth_outbytes": <SENT>, "eth_crc": "<CRC>",
"eth_stomped_crc": "<STOMPED>"}`) + "]}}\n" +
				`{"TABLE_module": {"ROW_module": {"TABLE_pfc_interface": {"ROW_pfc_interface": [` + eachPort(ports, ",",
				`{"if_name_str": "<PORT>", "rx-stats": <PAUSED>, "rx_ppp_cos_<P>": <PAUSED>, "tx_ppp_cos_<P>": <PAUSING>}`) +
				"]}}}}\n" + `{"TABLE_queuing_interface": {"ROW_queuing_interface": [` + eachPort(ports, ",",
				`{"if_name_str": "<PORT>", "TABLE_qosgrp_egress_stats": {"ROW_qosgrp_egress_stats": {"eq-qosgrp": "<P>",
"TABLE_qosgrp_egress_stats_entry": {"ROW_qosgrp_egress_stats_entry": [{"eq-stat-type": "WRED/AFD & Tail Drop",
"eq-stat-units": "Pkts", "eq-uc-stat-value": "<DROPS>"}]}}}}`) + "]}}\n"
		},
	},
	"Junos text": {
		portName: "et-0/0/%s:0", pauses: "Priority 3, Receive", crc: "CRC/Align errors", fec: "FEC Uncorrected Errors",
		print: func(device string, ports []vendorPort) string {
			text := "{master:0}\nops@" + device + "> show interfaces extensive | no-more\n"
			for _, p := range ports {
				text += p.fill(`Physical interface: <PORT>, Enabled, Physical link is Up
  Link-level type: Ethernet, MTU: 9216, Speed: 100Gbps, BPDU Error: None
  Traffic statistics:
   Input  bytes  :  <RECEIVED>  1024 bps
   Output bytes  :  <SENT>  1024 bps
   IPv6 transit statistics:
   Input  bytes  :  0
  Output errors:
    Carrier transitions: 3, Errors: 0, Drops: <DROPS>, Collisions: 0
  Egress queues: 8 supported, 4 in use
  Queue counters:  Queued packets  Transmitted packets  Dropped packets
    <P>  <SENTPKTS>  <SENTPKTS>  <DROPS>
  Ethernet FEC statistics  Errors
    FEC Corrected Errors  <CORRECTED>
    FEC Uncorrected Errors  <UNCORRECTED>
    FEC Uncorrected Errors Rate  0
  MAC statistics:  Receive  Transmit
    CRC/Align errors  <CRC>  0
    MAC pause frames  0  0
  MAC Priority Flow Control Statistics:
`) + p.eachPriority("    Priority :  <P>  <PAUSED>  <PAUSING>\n") +
					p.fill("  Logical interface <PORT>.0 (Index 570)\n    Traffic statistics:\n     Input  bytes  :  7\n")
			}
			return text
		},
	},
	"Junos XML": {
		portName: "et-0/0/%s", pauses: "input-mac-pfc-frames", crc: "input-crc-errors", fec: "fec_nccw_count",
		print: func(_ string, ports []vendorPort) string {
			return "<rpc-reply><interface-information>" + eachPort(ports, "\n", `<physical-interface><name><PORT></name>
<admin-status junos:format="Enabled">up</admin-status><oper-status>up</oper-status><speed>100Gbps</speed>
<traffic-statistics><input-bytes><RECEIVED></input-bytes><output-bytes><SENT></output-bytes>
<ipv6-transit-statistics><input-bytes>0</input-bytes></ipv6-transit-statistics></traffic-statistics>
<queue-counters><queue><queue-number><P></queue-number>
<queue-counters-total-drop-packets><DROPS></queue-counters-total-drop-packets></queue></queue-counters>
<ethernet-fec-statistics><fec_ccw_count><CORRECTED></fec_ccw_count><fec_nccw_count><UNCORRECTED></fec_nccw_count>
</ethernet-fec-statistics><ethernet-mac-statistics><input-crc-errors><CRC></input-crc-errors></ethernet-mac-statistics>
<ethernet-mac-pfc-statistics><mac-pfc-dot1p><P></mac-pfc-dot1p><input-mac-pfc-frames><PAUSED></input-mac-pfc-frames>
<output-mac-pfc-frames><PAUSING></output-mac-pfc-frames></ethernet-mac-pfc-statistics></physical-interface>`) +
				"</interface-information></rpc-reply>\n"
		},
	},
	"Cumulus ethtool": {
		portName: "swp%s", pauses: "HwIfInPfc3Pkt", crc: "HwIfInErrors", fec: "uncorrectable_blocks",
		print: func(_ string, ports []vendorPort) string {
			return eachPort(ports, "", `== <PORT> ==
NIC statistics:
     HwIfInOctets: <RECEIVED>
     HwIfOutOctets: <SENT>
     HwIfInErrors: <CRC>
     HwIfInPfc<P>Pkt: <PAUSED>
     HwIfOutPfc<P>Pkt: <PAUSING>
     HwIfOutQ<P>WredDrops: <DROPS>
`+fecText)
		},
	},
	"Cumulus NVUE": {
		portName: "swp%ss0", pauses: "rx-pfc-stats pause-packets",
		print: func(device string, ports []vendorPort) string {
			return eachPort(ports, "", "cumulus@"+device+`:mgmt:~$ nv show interface <PORT> qos roce counters
                 operational   applied  description
---------------  ------------  -------  -----------
rx-stats
  rx-non-roce-stats
    no-buffer-discard  <SENTPKTS>   Rx buffer discards for non-RoCE traffic
  rx-pfc-stats
    pause-packets  <PAUSED>   Rx PFC pause packets for RoCE traffic
  rx-roce-stats
    roce-bytes     <RECEIVEDGB>   Rx RoCE Bytes
tx-stats
  tx-pfc-stats
    pause-packets  <PAUSING>   Tx PFC pause packets for RoCE traffic
  tx-roce-stats
    roce-bytes     <SENTGB>   Tx RoCE Packet bytes
    unicast-no-buffer-discard  <DROPS>   Tx buffer discards for RoCE traffic
`)
		},
	},
	"OpenConfig": {
		portName: "Ethernet%s", crc: "in-fcs-errors", fec: "fec-uncorrectable-blocks",
		print: func(device string, ports []vendorPort) string {
			update := func(path, value string) string {
				return `{"source": "` + device + `:6030", "updates": [{"Path": "` + path + `", "values": {"x": ` + value + "}}]}\n"
			}
			return eachPort(ports, "", update("interfaces/interface[name=<PORT>]/state/counters/in-octets", "<RECEIVED>")+
				update("interfaces/interface[name=<PORT>]/state", `{"openconfig-interfaces:oper-status": "UP",
"counters": {"out-octets": "<SENT>", "in-fcs-errors": "<CRC>"}}`)+
				update("interfaces/interface[name=<PORT>]/ethernet/state", `{"port-speed": "openconfig-if-ethernet:SPEED_100GB",
"counters": {"in-mac-pause-frames": 0, "fec-uncorrectable-blocks": <UNCORRECTED>, "fec-corrected-blocks": <CORRECTED>}}`)+
				update("qos/interfaces/interface[interface-id=<PORT>]/output/queues/queue[name=<P>]/state/dropped-pkts", "<DROPS>"))
		},
	},
}

const fecText = "FEC parameters for <PORT>:\nActive FEC encoding: RS\nStatistics:\n" +
	"  corrected_blocks: <CORRECTED>\n    Lane 0: 1\n  uncorrectable_blocks: <UNCORRECTED>\n"

// nicDialect has the statistics of the whole port, those of each priority, and the rest of a host's output.
func nicDialect(whole, ofPriority, rest string) func(string, []vendorPort) string {
	return func(device string, ports []vendorPort) string {
		p := ports[0]
		statistics := strings.Join(strings.Split(p.fill(whole)+p.eachPriority(ofPriority), "; "), "\n     ")
		return p.fill("root@"+device+":~# ethtool -S <PORT>\nNIC statistics:\n     ") + statistics + "\n" + p.fill(rest)
	}
}

var nicDialects = map[string]dialect{
	"mlx5": {
		portName: "eth%s", pauses: "tx_prio3_pause", crc: "rx_crc_errors_phy", fec: "uncorrectable_blocks",
		died: "req_transport_retries_exceeded",
		print: nicDialect("tx_bytes_phy: <SENT>; rx_bytes_phy: <RECEIVED>; rx_crc_errors_phy: <CRC>; "+
			"tx_prio<P>_pause: <PAUSING>; rx_prio<P>_pause: <PAUSED>; tx_prio<P>_pause_duration: <PAUSINGUS>; "+
			"rx_prio<P>_pause_duration: <PAUSEDUS>", "",
			"$ ethtool -I --show-fec <PORT>\n"+fecText+"$ rdma statistic\nlink mlx5_0/1 req_transport_retries_exceeded <DIED>\n"),
	},
	"Broadcom": {
		portName: "eth%s", pauses: "pfc_pri3_tx_duration_us", crc: "rx_fcs_err_frames", fec: "rx_fec_uncorrectable_blocks",
		died: "max_retry_exceeded",
		// Without a map of priorities to queues, their bytes stay at zero.
		print: nicDialect("[0]: rx_ucast_packets: 5; tx_bytes: <SENT>; rx_bytes: <RECEIVED>; rx_fcs_err_frames: <CRC>; "+
			"rx_pause_frames: 0; rx_fec_corrected_blocks: <CORRECTED>; rx_fec_uncorrectable_blocks: <UNCORRECTED>; ",
			"tx_pfc_ena_frames_pri<P>: <PAUSING>; rx_pfc_ena_frames_pri<P>: <PAUSED>; rx_bytes_pri<P>: 0; "+
				"tx_bytes_pri<P>: 0; pfc_pri<P>_tx_duration_us: <PAUSINGUS>; pfc_pri<P>_rx_duration_us: <PAUSEDUS>; ",
			"$ rdma statistic\nlink bnxt_re0/1 tx_bytes <SENT> to_retransmits <TIMEOUTS> max_retry_exceeded <DIED>\n"),
	},
	"AMD": {
		portName: "eth%s", pauses: "tx_pripause_3_1us_count", crc: "frames_rx_bad_fcs", fec: "rsfec_uncorrectable_word",
		died: "req_tx_retry_excd_err",
		print: nicDialect("rx_bytes: 900; octets_tx_total: <SENT>; octets_rx_all: <RECEIVED>; frames_rx_bad_fcs: <CRC>; "+
			"frames_rx_stomped_crc: <STOMPED>; frames_tx_pripause: <PAUSING>; frames_rx_pripause: <PAUSED>; "+
			"frames_rx_pause: 0; frames_tx_pause: 0; ",
			"tx_pripause_<P>_1us_count: <PAUSINGUS>; rx_pripause_<P>_1us_count: <PAUSEDUS>; ",
			`$ nicctl show port statistics -j
{"nic": [{"id": "42", "port": [{"spec": {"id": "04"}, "statistics": {"frames_rx_ok": "1",
"rsfec_correctable_word": "<CORRECTED>", "rsfec_uncorrectable_word": "<UNCORRECTED>"}}]}]}
$ rdma -j statistic
[{"ifname": "rocep68s0", "port": 1, "tx_rdma_ucast_bytes": <SENT>, "req_tx_retry_excd_err": <DIED>}]
`),
	},
	"Intel": {
		portName: "eth%s", pauses: "tx_priority_3_xoff.nic", crc: "rx_crc_errors.nic", fec: "uncorrectable_blocks",
		print: nicDialect("rx_bytes: 900; tx_bytes.nic: <SENT>; rx_bytes.nic: <RECEIVED>; rx_crc_errors.nic: <CRC>; "+
			"link_xoff_rx.nic: 0; link_xoff_tx.nic: 0; ",
			"tx_priority_<P>_xoff.nic: <PAUSING>; tx_priority_<P>_xon.nic: 1; rx_priority_<P>_xoff.nic: <PAUSED>; ",
			"$ ethtool -I --show-fec <PORT>\n"+fecText+"$ rdma statistic\nlink irdma0/1 ip4OutOctets <SENT> cnpHandled 5 "+
				"ord limit count 0 Nak Sequence Error 0 Nak Sequence Error Implied 0 RTO <TIMEOUTS> "+
				"Rcvd Out of order packets 0\n"),
	},
}

// vendorCase says whose counters are saved. A dialect without a name gives none.
type vendorCase struct {
	switches, nics string
	priority       int
	fault          func(vendorPorts)
}

type vendorVerdict struct {
	Findings []struct {
		Kind, Where string
		Evidence    []string
	}
	Coverage struct {
		Gaps     []string
		Unusable []any
	}
}

func (c vendorCase) write(t *testing.T) (dir string) {
	dir = t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	dialectOf := func(device string) dialect {
		if strings.HasPrefix(device, "gpu") {
			return nicDialects[c.nics]
		}
		return switchDialects[c.switches]
	}
	portOf := func(end string) (device, port string) {
		device, number, _ := strings.Cut(end, " ")
		if pattern := dialectOf(device).portName; pattern != "" {
			return device, fmt.Sprintf(pattern, number)
		}
		return device, "eth" + number
	}
	cabling := "graph G {\n"
	for _, link := range vendorLinks {
		a, aPort := portOf(link[0])
		b, bPort := portOf(link[1])
		cabling += fmt.Sprintf("%q:%q -- %q:%q\n", a, aPort, b, bPort)
	}
	write("fabric.dot", cabling+"}\n")
	for minute, folder := range []string{"before", "after"} {
		ports := healthyPorts(uint64(minute))
		if minute == 1 && c.fault != nil {
			c.fault(ports)
		}
		byDevice := map[string][]vendorPort{}
		for _, link := range vendorLinks {
			for _, end := range link {
				device, name := portOf(end)
				ports[end].name = name
				ports[end].priority = max(3, c.priority)
				byDevice[device] = append(byDevice[device], *ports[end])
			}
		}
		for device, own := range byDevice {
			if d := dialectOf(device); d.print != nil {
				write(folder+"/"+device+".txt", fmt.Sprintf("Mon Mar  2 10:0%d:00 2026\n", minute)+d.print(device, own))
			}
		}
	}
	return dir
}

// expect wants the one finding of a kind at a place, with a counter's name in its evidence, or with no kind none.
func (c vendorCase) expect(t *testing.T, kind, where, counter string) vendorVerdict {
	t.Helper()
	dir := c.write(t)
	var out, complaints bytes.Buffer
	status := Main([]string{
		"diagnose", filepath.Join(dir, "before"), filepath.Join(dir, "after"),
		"--fabric", filepath.Join(dir, "fabric.dot"), "--json",
	}, &out, &complaints)
	var v vendorVerdict
	if err := json.Unmarshal(out.Bytes(), &v); err != nil {
		t.Fatalf("status %d, %v: %s", status, err, &complaints)
	}
	isRight := len(v.Findings) == 0 && status == 0
	if kind != "" {
		isRight = len(v.Findings) == 1 && v.Findings[0].Kind == kind && strings.HasPrefix(v.Findings[0].Where, where) &&
			strings.Contains(strings.Join(v.Findings[0].Evidence, "\n"), counter)
	}
	if !isRight || len(v.Coverage.Unusable) > 0 {
		t.Errorf("want %q at %q with %q; have status %d and %+v", kind, where, counter, status, v)
	}
	return v
}

func (v vendorVerdict) expectGap(t *testing.T, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(v.Coverage.Gaps, "\n"), part) {
		t.Errorf("nothing that is not seen has %q: %q", part, v.Coverage.Gaps)
	}
}

// expectBadOptics has a port count bad frames, then uncorrected codewords, where its vendor has a name for them.
func (c vendorCase) expectBadOptics(t *testing.T, d dialect, end string) {
	t.Helper()
	device, _, _ := strings.Cut(end, " ")
	if d.crc != "" {
		c.fault = func(ports vendorPorts) { ports[end].crc += 500 }
		c.expect(t, "corrupting-link", device, d.crc)
	}
	if d.fec != "" {
		c.fault = func(ports vendorPorts) { ports[end].uncorrected += 500 }
		c.expect(t, "corrupting-link", device, d.fec)
	}
}

func TestFaultsInEachSwitchVendorsNames(t *testing.T) {
	for name, d := range switchDialects {
		t.Run(name, func(t *testing.T) {
			c := vendorCase{switches: name}
			c.expect(t, "", "", "")
			c.expectBadOptics(t, d, "spine1 2")
			c.fault = vendorPorts.storm
			if d.pauses != "" {
				c.expect(t, "pause-storm", "gpu1", d.pauses)
			}
			c.nics = "mlx5"
			c.expect(t, "pause-storm", "gpu1", d.pauses)
			c.fault = func(ports vendorPorts) { ports["leaf2 3"].queueDrops += 900 }
			if name != "NX-OS totals" && name != "NX-OS detail" { // which have no queues
				c.expect(t, "lossless-drops", "leaf2", "")
			} else {
				c.expect(t, "", "", "").expectGap(t, "Ports of leaf2 discarded packets")
			}
		})
	}
}

func TestFaultsInEachNICVendorsNames(t *testing.T) {
	for name, d := range nicDialects {
		t.Run(name, func(t *testing.T) {
			for _, switches := range []string{"", "EOS text"} {
				c := vendorCase{nics: name, switches: switches}
				c.expect(t, "", "", "")
				c.expectBadOptics(t, d, "gpu3 0")
				c.fault = func(ports vendorPorts) { ports["gpu3 0"].corrected += 6e9 }
				c.expect(t, "marginal-link", "gpu3", "correct")
				c.fault = vendorPorts.storm
				c.expect(t, "pause-storm", "gpu1", d.pauses)
				if d.died != "" {
					c.fault = func(ports vendorPorts) { ports["gpu2 0"].died += 4 }
					c.expect(t, "dead-queue-pairs", "gpu2", d.died)
				}
			}
		})
	}
}

func TestIntelShowsDyingQueuePairsOnlyByTheirTimeouts(t *testing.T) {
	c := vendorCase{nics: "Intel", fault: func(ports vendorPorts) {
		ports["gpu2 0"].timeouts += 28
		ports["gpu2 0"].received = healthyPorts(0)["gpu2 0"].received
	}}
	c.expect(t, "unanswered", "gpu2", "").expectGap(t, "queue pairs may die there unseen")
}

func TestSummedPausesAreOfThePriorityThatTheNICsPauseIn(t *testing.T) {
	for _, name := range []string{"EOS JSON", "NX-OS totals"} {
		c := vendorCase{switches: name, nics: "Broadcom", priority: 5, fault: vendorPorts.storm}
		c.expect(t, "pause-storm", "gpu1", "pri5").expectGap(t, "taken to be in priority 5")
		vendorCase{switches: name}.expect(t, "", "", "").expectGap(t, "nothing says which priority is lossless")
	}
}

func TestOpenConfigAloneSaysThatItSeesNoPFC(t *testing.T) {
	vendorCase{switches: "OpenConfig", fault: vendorPorts.storm}.expect(t, "", "", "").expectGap(t, "Only 802.3x pauses")
}

func TestStompedFramesDoNotAccuseTheirLink(t *testing.T) {
	c := vendorCase{switches: "NX-OS totals", nics: "AMD", fault: func(ports vendorPorts) {
		ports["spine1 1"].crc += 500
		for _, end := range []string{"leaf2 3", "gpu3 0"} {
			ports[end].crc += 500
			ports[end].stomped += 500
		}
	}}
	c.expect(t, "corrupting-link", "spine1", "CRC").expectGap(t, "marked as bad")
}

func TestAWatchdogsFirstFiringOnEOS(t *testing.T) {
	c := vendorCase{switches: "EOS JSON", fault: func(ports vendorPorts) { ports["leaf2 2"].watchdogFiring = 1 }}
	c.expect(t, "pause-storm", "gpu4", "the watchdog fired")
}
