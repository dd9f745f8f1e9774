package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

// Coverage is what could be seen.
type Coverage struct {
	Switches          int      `json:"switches"`
	Hosts             int      `json:"hosts"`
	SwitchesReporting int      `json:"switches_reporting"`
	HostsReporting    int      `json:"hosts_reporting"`
	HostsProbing      int      `json:"hosts_probing"`
	Jobs              int      `json:"jobs"`   // of which it is known where they run
	Logs              int      `json:"logs"`   // of NCCL
	Silent            []string `json:"silent"` // the first of them, switches before hosts
	Gaps              []string `json:"gaps"`   // what that leaves unseen, in words
	// Unusable is what was given and could not be used. While any of it is not waived, no fault showing means nothing.
	Unusable []Unusable `json:"unusable"`
}

// A need is a counter without which something cannot be told.
type need struct {
	ofSwitches, ofHosts, ofEthernet bool
	anyOf                           telemetry.Set
	gap                             string
}

func (n need) appliesTo(d *device) bool {
	return (!n.ofSwitches || !d.isHost) && (!n.ofHosts || d.isHost) && (!n.ofEthernet || !d.isInfiniBand)
}

var needs = []need{
	{
		anyOf: telemetry.With(telemetry.Pause) &^ telemetry.SetOf(telemetry.PausingNs),
		gap:   "No pause or wait counters from %s.",
	},
	{
		anyOf: telemetry.SetOf(telemetry.TxBytes, telemetry.RxBytes),
		gap:   "No byte counters from %s, so a storm may be taken for a slow receiver, and congestion missed.",
	},
	{
		ofEthernet: true,
		anyOf:      telemetry.SetOf(telemetry.PausedNs, telemetry.PausingNs),
		gap:        "No pause durations from %s, so they are inferred from frames and bytes.",
	},
	{anyOf: telemetry.SetOf(telemetry.IngressDrops, telemetry.EgressDrops), gap: "No drop counters from %s."},
	{anyOf: telemetry.SetOf(telemetry.CRCErrors, telemetry.SymbolErrors), gap: "No error counters from %s, " +
		"so a corrupting link may be missed."},
	{
		ofSwitches: true,
		ofEthernet: true,
		anyOf:      telemetry.SetOf(telemetry.PeakHeld, telemetry.QueuedBytes),
		gap:        "No watermarks or queue depths from %s, so a small alpha looks like incast.",
	},
	{
		ofSwitches: true,
		ofEthernet: true,
		anyOf:      telemetry.SetOf(telemetry.LinkIsDown),
		gap:        "No link state from %s, so a lost link may look like ordinary overload.",
	},
	{
		ofHosts:    true,
		ofEthernet: true,
		anyOf:      telemetry.SetOf(telemetry.RetriesExceeded, telemetry.FailedRequests),
		gap:        "No count of exceeded retries or failed requests from %s, so queue pairs may die there unseen.",
	},
}

func (e *Engine) coverage() Coverage {
	c := Coverage{Gaps: []string{}, Unusable: []Unusable{}}
	var silent [2][]deviceID
	var uncabled, wasReset, mayBeStray, withDownPort []deviceID
	lacking := make([][]deviceID, len(needs))
	for i := range e.devices {
		id := deviceID(i)
		d := &e.devices[i]
		all := &c.Switches
		reporting := &c.SwitchesReporting
		tier := 0
		if d.isHost {
			all = &c.Hosts
			reporting = &c.HostsReporting
			tier = 1
		}
		*all++
		if e.isFresh(d.probed) {
			c.HostsProbing++
		}
		if e.isSilent(id) {
			silent[tier] = append(silent[tier], id)
			continue
		}
		has, reset := e.countersOf(d)
		*reporting++
		if !e.isCabled(id) {
			uncabled = append(uncabled, id)
		} else if own, cabled := e.unmatchedPorts(d); own != noPort && cabled != noPort {
			c.cannotUse(d.name, "its ports are not tied to their links: the counters have %s, and the cabling %s. "+
				"Give the cabling the devices' own names", e.portName(own), e.portName(cabled))
		}
		if reset {
			wasReset = append(wasReset, id)
		}
		if d.isHost && !e.isCabled(id) && slices.ContainsFunc(d.ports, e.isDown) {
			withDownPort = append(withDownPort, id)
		}
		if d.isHost && slices.ContainsFunc(d.ports, func(own portID) bool { return e.ports[own].mayBeStray() }) {
			mayBeStray = append(mayBeStray, id)
		}
		for n, need := range needs {
			if has&need.anyOf == 0 && need.appliesTo(d) {
				lacking[n] = append(lacking[n], id)
			}
		}
	}
	gap := func(format string, devices []deviceID) {
		if len(devices) > 0 {
			c.Gaps = append(c.Gaps, fmt.Sprintf(format, e.some(devices)))
		}
	}
	gap(
		"No recent counters from the switches %s. "+
			"Their links are seen from the other end, and their drops and buffers not at all.",
		silent[0])
	gap("No recent counters from the hosts %s. Their pauses are seen from their switches.", silent[1])
	gap("No cabling for %s, so pauses cannot be followed through them.", uncabled)
	gap("A port is down on %s. Only the cabling can say whether it should be up.", withDownPort)
	e.noteMisnamedDevices(&c, uncabled, silent)
	gap("Counters of %s were reset or wrapped, so the last interval of those ports is left out.", wasReset)
	gap("No count of RDMA bytes from %s, where most traffic leaves without PFC, so RDMA may be in the wrong priority.",
		mayBeStray)
	for n, need := range needs {
		gap(need.gap, lacking[n])
	}
	c.Gaps = append(c.Gaps, e.vendorGaps()...)
	if c.HostsProbing == 0 {
		c.Gaps = append(c.Gaps, "No probes, so a path that loses packets without counting them cannot be seen.")
	}
	c.Jobs = len(e.roster.jobs)
	if e.logs != nil {
		c.Logs = e.logs.Files
	}
	e.noteUnplacedJobs(&c)
	c.Silent = e.names(append(silent[0], silent[1]...))
	return c
}

// unmatchedPorts finds a port in use with counters and no cable, and one with a cable and no counters.
func (e *Engine) unmatchedPorts(d *device) (own, cabled portID) {
	own = noPort
	cabled = noPort
	if d.isInfiniBand { // whose ports go by numbers, and whose tools list only some
		return own, cabled
	}
	for _, id := range slices.Backward(d.ports) {
		if p := &e.ports[id]; p.peer == noPort && !e.isDown(id) {
			own = id
		} else if p.peer != noPort && p.counted.seen == 0 {
			cabled = id
		}
	}
	return own, cabled
}

func (e *Engine) countersOf(d *device) (has telemetry.Set, wasReset bool) {
	for _, id := range d.ports {
		own, reset := e.ports[id].counters()
		has |= own
		wasReset = wasReset || reset
	}
	return has, wasReset
}

func (p *port) counters() (has telemetry.Set, wasReset bool) {
	for priority, l := range p.lanes {
		has |= p.zeros[priority]
		if l != nil {
			has |= l.present
			wasReset = wasReset || l.wasReset
		}
	}
	return has, wasReset
}

func (f *fabric) some(devices []deviceID) string {
	const most = 4
	shown := f.names(devices[:min(len(devices), most)])
	return wording.AndMore(strings.Join(shown, ", "), len(devices)-len(shown))
}
