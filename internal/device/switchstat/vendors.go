package switchstat

import (
	"regexp"
	"slices"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/telemetry"
)

// Vendor is a table of names and units. Text, JSON and XML have their own names for one count, and all are here.
// In a name, a * stands for the priority.
type Vendor struct {
	physical *regexp.Regexp // matches the full names of ports
	// rules hold for a port and for each of its queues. Of two for one counter the later wins.
	rules []hoststat.Rule
	// summedPFC are for a port that does not count PFC by priority.
	summedPFC []hoststat.Rule
	// pausesMayIncludePFC says that its count of 802.3x frames rises on ports where only PFC is on.
	pausesMayIncludePFC             bool
	operStates, adminStates, speeds []string
	refresh                         telemetry.Instant
	// These tell the operator how to get what a reading lacks, and what is assumed of its queues.
	forPFC, forQueues, forErrors, caveat string

	counterOf map[string]telemetry.Counter
}

// LinkPauseIsOn is the name of a count that is 1 for a port with 802.3x.
const LinkPauseIsOn = "flow-control is on"

// The names under which readers of text give a port's state.
const (
	OperState  = "line state"
	AdminState = "admin state"
	Speed      = "Speed"
)

// vendors has those last that are likely to be read beside another, and to say less.
var vendors = []*Vendor{EOS, NXOS, Junos, Cumulus, OpenConfig}

func indexed(v Vendor) *Vendor {
	v.counterOf = map[string]telemetry.Counter{}
	for _, r := range slices.Concat(v.rules, v.summedPFC) {
		for _, name := range r.Names {
			v.counterOf[name] = r.Counter
		}
	}
	return &v
}

func (v *Vendor) uses(name string) bool {
	_, isUsed := v.counterOf[name]
	return isUsed
}

// either has a rule for each of some names for one count.
func either(c telemetry.Counter, names ...string) (rules []hoststat.Rule) {
	for _, name := range names {
		rules = append(rules, hoststat.AnyOf(c, name))
	}
	return rules
}

func sum(c telemetry.Counter, names ...string) []hoststat.Rule {
	return []hoststat.Rule{hoststat.AnyOf(c, names...)}
}

// sumWith needs the first count, and adds the second if that is there.
func sumWith(c telemetry.Counter, first, second string) []hoststat.Rule {
	return []hoststat.Rule{{Counter: c, Names: []string{first}}, {Counter: c, Names: []string{first, second}}}
}

// transitions are of a link, both up and down. The first is upward.
func transitions(names ...string) []hoststat.Rule {
	rules := either(telemetry.LinkDowns, names...)
	for i := range rules {
		rules[i].Divisor = 2
	}
	return rules
}

var ethernet = regexp.MustCompile(`^(Br-)?Ethernet\d[\d/]*$`)

// EOS is Arista's.
var EOS = indexed(Vendor{
	physical: ethernet,
	rules: slices.Concat(
		either(telemetry.TxBytes, "output bytes", "OutOctets", "outOctets", "Counter/bytes", "enqueuedBytes"),
		either(telemetry.RxBytes, "input bytes", "InOctets", "inOctets"),
		either(telemetry.TxPackets, "OutUcastPkts", "outUcastPkts", "packets output", "Counter/pkts", "enqueuedPackets"),
		either(telemetry.RxPackets, "InUcastPkts", "inUcastPkts", "packets input"),
		either(telemetry.PauseFramesSent, "PAUSE output", "txPause"),
		either(telemetry.PauseFramesReceived, "PAUSE input", "rxPause"),
		either(telemetry.Marks, "queueCounters"),
		either(telemetry.IngressDrops, "input discards", "InDiscards", "inDiscards"),
		either(telemetry.EgressDrops, "output discards", "OutDiscards", "outDiscards", "Drop/pkts"),
		// On a chip with virtual output queues, a packet that waits for a port is dropped where it came in.
		sum(telemetry.EgressDrops, "droppedPackets", "ingressVoqCounters.droppedPackets"),
		sum(telemetry.CRCErrors, "CRC", "alignment"),
		sum(telemetry.CRCErrors, "FCS", "Align"),
		sum(telemetry.CRCErrors, "fcsErrors", "alignmentErrors"),
		sum(telemetry.SymbolErrors, "symbol", "FEC uncorrected codewords", "uncorrectedCodewords"),
		sumWithFEC("Symbol"),
		sumWithFEC("symbolErrors"),
		either(telemetry.CorrectedBits, "FEC corrected codewords", "correctedCodewords"),
		transitions("link status changes", "linkStatusChanges"),
		either(telemetry.WatchdogDetections, "stuckCount"),
		either(telemetry.WatchdogRestorations, "recoveryCount"),
		[]hoststat.Rule{{Counter: telemetry.RateMbps, Names: []string{"bandwidth"}, Divisor: 1e6}},
	),
	summedPFC: slices.Concat(
		sumWith(telemetry.PauseFramesSent, "TxPfc", "PAUSE output"),
		sumWith(telemetry.PauseFramesReceived, "RxPfc", "PAUSE input"),
		sumWith(telemetry.PauseFramesSent, "txFrames", "txPause"),
		sumWith(telemetry.PauseFramesReceived, "rxFrames", "rxPause"),
	),
	operStates:  []string{OperState, "lineProtocolStatus"},
	adminStates: []string{AdminState, "interfaceStatus", "linkStatus"},
	speeds:      []string{Speed},
	forPFC:      "save show priority-flow-control counters",
	forQueues:   "save show interfaces counters queue detail",
	forErrors:   "save show interfaces",
})

// sumWithFEC is for one of EOS's names for symbol errors, and either of its names for uncorrected codewords.
func sumWithFEC(symbols string) []hoststat.Rule {
	return slices.Concat(
		sumWith(telemetry.SymbolErrors, symbols, "FEC uncorrected codewords"),
		sumWith(telemetry.SymbolErrors, symbols, "uncorrectedCodewords")[1:],
	)
}

// NXOS is Cisco's.
var NXOS = indexed(Vendor{
	physical: ethernet,
	rules: slices.Concat(
		either(telemetry.TxBytes, "OutOctets", "output bytes", "eth_outbytes", "Tx Byts"),
		either(telemetry.RxBytes, "InOctets", "input bytes", "eth_inbytes"),
		either(telemetry.TxPackets, "OutUcastPkts", "output packets", "eth_outpkts", "Tx Pkts"),
		either(telemetry.RxPackets, "InUcastPkts", "input packets", "eth_inpkts"),
		either(telemetry.PauseFramesSent, "Tx pause", "eth_outpause",
			"TxCount", "Tx Priority*", "tx-pause-count", "tx_ppp_cos_*"),
		either(telemetry.PauseFramesReceived, "Rx pause", "eth_inpause",
			"RxCount", "Rx Priority*", "rx-pause-count", "rx_ppp_cos_*"),
		either(telemetry.Marks, "ECN Pkts"),
		either(telemetry.IngressDrops, "InDiscards", "input discard", "eth_indiscard"),
		either(telemetry.EgressDrops, "OutDiscards", "output discard", "eth_outdiscard", "Dropped Pkts"),
		sum(telemetry.EgressDrops, "WRED/AFD & Tail Drop Pkts", "WD & Tail Drop Pkts"),
		either(telemetry.QueuedBytes, "Q Depth Byts"),
		sum(telemetry.CRCErrors, "FCS-Err", "Align-Err"),
		either(telemetry.CRCErrors, "CRC", "eth_crc"),
		either(telemetry.StompedFrames, "Stomped-CRC", "Stomped CRC", "eth_stomped_crc"),
		either(telemetry.SymbolErrors, "Symbol-Err"),
		either(telemetry.LinkDowns, "interface resets", "eth_reset_cntr"),
	),
	summedPFC: slices.Concat(
		either(telemetry.PauseFramesSent, "TxPPP", "tx-ppp", "tx-stats"),
		either(telemetry.PauseFramesReceived, "RxPPP", "rx-ppp", "rx-stats"),
	),
	pausesMayIncludePFC: true,
	operStates:          []string{OperState, "state"},
	adminStates:         []string{AdminState, "admin_state"},
	speeds:              []string{Speed, "eth_speed"},
	forPFC:              "save show interface priority-flow-control detail",
	forQueues:           "save show queuing interface",
	forErrors:           "save show interface",
})

// Junos is Juniper's. The bytes of its queues are left out: Juniper's own design for RoCE has priority 3 in queue 4,
// and the few CNPs in queue 3 would look like a link that stands still.
var Junos = indexed(Vendor{
	physical: regexp.MustCompile(`^(et|xe|ge|mge)-\d[\d/:]*$`),
	rules: slices.Concat(
		either(telemetry.TxBytes, "Output bytes", "output-bytes"),
		either(telemetry.RxBytes, "Input bytes", "input-bytes"),
		either(telemetry.TxPackets, "Output packets", "output-packets",
			"Transmitted packets", "Transmitted Packets", "queue-counters-trans-packets"),
		either(telemetry.RxPackets, "Input packets", "input-packets"),
		either(telemetry.PauseFramesSent, "MAC pause frames, Transmit", "output-mac-pause-frames",
			"Priority *, Transmit", "output-mac-pfc-frames"),
		either(telemetry.PauseFramesReceived, "MAC pause frames, Receive", "input-mac-pause-frames",
			"Priority *, Receive", "input-mac-pfc-frames"),
		either(telemetry.Marks, "ECN-CE packets"),
		either(telemetry.IngressDrops, "Input errors: Drops", "input-drops"),
		sum(telemetry.EgressDrops, "Tail-dropped packets", "RED-dropped packets"),
		sum(telemetry.EgressDrops, "queue-counters-tail-drop-packets", "queue-counters-red-packets"),
		either(telemetry.EgressDrops, "Output errors: Drops", "output-drops",
			"Dropped packets", "Total-dropped packets", "queue-counters-total-drop-packets"),
		either(telemetry.CRCErrors, "Input errors: Framing errors", "framing-errors",
			"CRC/Align errors, Receive", "input-crc-errors"),
		sum(telemetry.SymbolErrors, "FEC Uncorrected Errors", "Code violations, Receive"),
		sum(telemetry.SymbolErrors, "fec_nccw_count", "input-code-violations"),
		either(telemetry.CorrectedBits, "FEC Corrected Errors", "fec_ccw_count"),
		transitions("Output errors: Carrier transitions", "carrier-transitions"),
	),
	operStates:  []string{OperState, "oper-status"},
	adminStates: []string{AdminState, "admin-status"},
	speeds:      []string{Speed, "speed"},
	forPFC:      "save show interfaces extensive",
	forQueues:   "save show interfaces queue",
	forErrors:   "save show interfaces extensive",
	caveat:      "the drops and marks of queue n are taken to be those of priority n",
})

// Cumulus is NVIDIA's. Its pause-duration is left out, since nothing gives its unit.
var Cumulus = indexed(Vendor{
	physical: regexp.MustCompile(`^swp\d+(s\d+)?$`),
	rules: slices.Concat(
		either(telemetry.TxBytes, "HwIfOutOctets", "tx-bytes", "tx-roce-stats roce-bytes"),
		either(telemetry.RxBytes, "HwIfInOctets", "rx-roce-stats roce-bytes"),
		either(telemetry.TxPackets, "HwIfOutUcastPkts", "tx-frames", "tx-roce-stats roce-packets"),
		either(telemetry.RxPackets, "HwIfInUcastPkts", "rx-roce-stats roce-packets"),
		either(telemetry.PauseFramesSent, "HwIfOutPausePkt",
			"tx-pfc-stats pause-packets", "tx-pause-frames", "HwIfOutPfc*Pkt"),
		either(telemetry.PauseFramesReceived, "HwIfInPausePkt",
			"rx-pfc-stats pause-packets", "rx-pause-frames", "HwIfInPfc*Pkt"),
		either(telemetry.Marks, "tx-ecn-stats ecn-marked-packets"),
		either(telemetry.IngressDrops, "HwIfInBufferDrops", "rx-roce-stats no-buffer-discard"),
		either(telemetry.EgressDrops, "HwIfOutQDrops", "HwIfOutQ*WredDrops"),
		sum(telemetry.EgressDrops, "tx-uc-buffer-discards", "wred-discards"),
		either(telemetry.EgressDrops, "tx-roce-stats unicast-no-buffer-discard"),
		either(telemetry.QueuedBytes, "tx-roce-stats tc-usage"),
		either(telemetry.CRCErrors, "HwIfInErrors", "HwIfInDot3FrameErrors"),
		either(telemetry.SymbolErrors, hoststat.UncorrectableBlocks),
		either(telemetry.CorrectedBits, hoststat.CorrectedBlocks, hoststat.CorrectedBits),
	),
	operStates: []string{OperState},
	speeds:     []string{Speed},
	refresh:    2 * telemetry.Second,
	forPFC:     "save nv show interface PORT qos roce counters",
	forQueues:  "save nv show interface PORT qos roce counters",
	forErrors:  "save ethtool -S PORT",
})

// OpenConfig is the same for every vendor, and has no model of PFC.
var OpenConfig = indexed(Vendor{
	physical: regexp.MustCompile(`(?i)^(ethernet|et|xe|ge|mge|swp|[a-z]*gig(e|abitethernet))-?\d[\d/:s]*$`),
	rules: slices.Concat(
		either(telemetry.TxBytes, "out-octets", "transmit-octets"),
		either(telemetry.RxBytes, "in-octets"),
		either(telemetry.TxPackets, "out-unicast-pkts", "out-pkts", "transmit-pkts"),
		either(telemetry.RxPackets, "in-unicast-pkts", "in-pkts"),
		either(telemetry.PauseFramesSent, "out-mac-pause-frames"),
		either(telemetry.PauseFramesReceived, "in-mac-pause-frames"),
		either(telemetry.Marks, "ecn-marked-pkts"),
		either(telemetry.IngressDrops, "in-discards"),
		either(telemetry.EgressDrops, "out-discards", "dropped-pkts"),
		either(telemetry.CRCErrors, "in-errors", "in-crc-errors", "in-fcs-errors"),
		sum(telemetry.SymbolErrors, "in-symbol-error", "fec-uncorrectable-blocks"),
		either(telemetry.CorrectedBits, "fec-corrected-blocks"),
		transitions("carrier-transitions", "link-transitions"),
	),
	operStates:  []string{"oper-status"},
	adminStates: []string{"admin-status"},
	speeds:      []string{"port-speed", "negotiated-port-speed"},
	forPFC:      "OpenConfig has none, so add the NICs' counters",
	forQueues:   "OpenConfig has them under /qos/interfaces, and a queue's name must end in its number",
	forErrors:   "OpenConfig has them under /interfaces/interface/state/counters",
})
