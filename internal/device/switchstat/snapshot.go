package switchstat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/telemetry"
)

var watchdogCounters = telemetry.SetOf(telemetry.WatchdogDetections, telemetry.WatchdogRestorations)

// Snapshot has no name and no time. Queue n is taken to carry priority n. Its ports are the physical ones, and those
// that are cabled. The cabled ones get the cabling's names, which are given by FullName.
func (s *Switch) Snapshot(cabled map[string]string) (snapshot telemetry.Snapshot) {
	m := maker{Switch: s, names: new([telemetry.WholePort + 1]telemetry.Names)}
	for _, v := range vendors {
		if s.vendors[v] {
			m.vendors = append(m.vendors, v)
			snapshot.Refresh = max(snapshot.Refresh, v.refresh)
		}
	}
	var ports []string
	for _, at := range s.places() {
		ports = append(ports, at.Port)
	}
	for _, port := range slices.Compact(ports) {
		name, isCabled := cabled[port]
		if !isCabled {
			name = port
		}
		if isCabled || s.isPhysical(port) {
			snapshot.Lanes = append(snapshot.Lanes, m.lanesOf(port, name)...)
		}
	}
	return snapshot
}

type maker struct {
	*Switch
	vendors []*Vendor
	names   *[telemetry.WholePort + 1]telemetry.Names
}

func (m *maker) lanesOf(port, name string) []telemetry.Lane {
	lanes := make([]telemetry.Lane, telemetry.WholePort+1)
	countsByPriority := false
	for priority := range telemetry.WholePort + 1 {
		lane := &lanes[priority]
		*lane = telemetry.Lane{Port: name, Priority: priority, Names: &m.names[priority]}
		if priority != telemetry.WholePort && m.ListsWatchdogs {
			for c := range watchdogCounters.All {
				lane.Set(c, 0)
			}
		}
		for _, v := range m.vendors {
			apply(v.rules, m.counts[Place{port, priority}], lane)
		}
		countsByPriority = countsByPriority ||
			priority != telemetry.WholePort && lane.Present.Has(telemetry.PauseFramesReceived)
	}
	whole := &lanes[telemetry.WholePort]
	m.addPauses(m.counts[Whole(port)], whole, countsByPriority)
	addState(m.counts[Whole(port)], whole)
	return slices.DeleteFunc(lanes, func(l telemetry.Lane) bool { return l.Present == 0 })
}

// addPauses takes the total of PFC only from a port that has no counts by priority.
func (m *maker) addPauses(counts hoststat.Counts, whole *telemetry.Lane, countsByPriority bool) {
	for _, v := range m.vendors {
		if !countsByPriority && apply(v.summedPFC, counts, whole) {
			whole.SumsPauses = true
		}
		if v.pausesMayIncludePFC && countsByPriority && counts[LinkPauseIsOn] == 0 {
			whole.Remove(telemetry.PauseFramesSent, telemetry.PauseFramesReceived)
		}
	}
}

func apply(rules []hoststat.Rule, counts hoststat.Counts, lane *telemetry.Lane) (applied bool) {
	for i := 0; len(counts) > 0 && i < len(rules); i++ {
		if value, names, present := rules[i].Value(counts); present {
			lane.Set(rules[i].Counter, value)
			lane.Names[rules[i].Counter] = strings.ReplaceAll(strings.Join(names, ", "), "*",
				strconv.Itoa(int(lane.Priority)))
			applied = true
		}
	}
	return applied
}

// addState gives a rate only to a link that is up, since one that is down shows what it was set to.
func addState(counts hoststat.Counts, whole *telemetry.Lane) {
	if mbps := counts[rateMbps]; mbps > 0 {
		whole.Set(telemetry.RateMbps, mbps)
	}
	up, isKnown := counts[isUp]
	if !isKnown {
		return
	}
	enabled, saysIfEnabled := counts[isEnabled]
	whole.Set(telemetry.LinkIsDown, telemetry.OneIf(up == 0 && (enabled == 1 || !saysIfEnabled)))
	if up == 0 {
		whole.Remove(telemetry.RateMbps)
	}
}

// Remarks say which kinds of counter a snapshot of the switch lacks, and where to get them.
func (s *Switch) Remarks(snapshot *telemetry.Snapshot) (remarks []string) {
	var whole, byPriority telemetry.Set
	sumsPauses := false
	for i := range snapshot.Lanes {
		lane := &snapshot.Lanes[i]
		sumsPauses = sumsPauses || lane.SumsPauses
		if lane.Priority == telemetry.WholePort {
			whole |= lane.Present
		} else {
			byPriority |= lane.Present
		}
	}
	i := slices.IndexFunc(vendors, func(v *Vendor) bool { return s.vendors[v] })
	if i < 0 {
		return nil
	}
	lacks := func(has bool, what, advice string) {
		if !has {
			remarks = append(remarks, "has no "+what+"; "+advice)
		}
	}
	v := vendors[i]
	lacks(sumsPauses || byPriority.Has(telemetry.PauseFramesReceived), "PFC counters", v.forPFC)
	lacks(byPriority.Has(telemetry.EgressDrops), "queue counters", v.forQueues)
	lacks(whole.Has(telemetry.CRCErrors), "error counters", v.forErrors)
	if v.caveat != "" && byPriority.Has(telemetry.EgressDrops) {
		remarks = append(remarks, v.caveat)
	}
	return remarks
}
