package model

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

// BookAhead is model.book_ahead where that can change no verdict, and else zero. A packet that is booked on a port
// cannot be overtaken or paused. So there must be one class of traffic, pauses that always work, and so much headroom
// that nothing can be dropped in it anyway.
func (m *Model) BookAhead() units.Time {
	span := *m.Scenario.Model.BookAhead
	if span == 0 || m.Subnet != nil || m.dataMarkings != 1 || len(m.Traffic.Probes) > 0 || len(m.RateChanges) > 0 {
		return 0
	}
	if m.mayLosePauses() {
		return 0
	}
	for i := range m.Profiles {
		if *m.Profiles[i].Switch.Buffer.HeadroomPool > 0 {
			return 0
		}
	}
	for port := range m.unlikePorts(m.Graph.Ports) {
		if m.headroomOf(port) < m.WorstCaseHeadroom(port) {
			return 0
		}
		for _, priority := range m.Priorities {
			pauses := m.Pauses(port, priority)
			if pauses != m.Pauses(&m.Graph.Ports[port.Peer], priority) || pauses && m.pausesEarly(port, priority, span) {
				return 0
			}
		}
	}
	return span
}

// mayLosePauses reports whether a sender can go on though it was told to stop, so that any headroom may overflow.
// The ACKs that HPCC's model sends through a pause are not counted, since no real NIC sends them.
func (m *Model) mayLosePauses() bool {
	hasGaps := func(p Profile) bool {
		const usualQuanta, usualRefresh = 65535, 0.5
		mayExpire := *m.Scenario.Model.PausesExpire && (p.PFC.Quanta < usualQuanta || p.PFC.Refresh > usualRefresh)
		return mayExpire || *p.PFC.Watchdog.Detection > 0 || *p.NIC.Receive.Watchdog > 0
	}
	losesFrames := func(f scenario.Fault) bool { return f.DropEvery != nil || f.SilentDrop != nil }
	corrupts := func(e ErrorRate) bool { return e.Rate > 0 }
	return slices.ContainsFunc(m.ErrorRates, corrupts) || slices.ContainsFunc(m.Scenario.Faults, losesFrames) ||
		slices.ContainsFunc(m.Profiles, hasGaps)
}

// pausesEarly reports whether the bytes that can be booked, which are charged to no port, would matter to its threshold.
func (m *Model) pausesEarly(port *graph.Port, priority int, span units.Time) bool {
	const negligible = 16 // times less
	if m.Graph.IsHost(port.Node) {
		return false
	}
	limits := m.BufferLimits(port, priority)
	threshold := cmp.Or(limits.Static, units.Bytes(float64(limits.Alpha)*float64(m.Budget(port.Node).Shared)))
	return threshold < negligible*port.Rate.BytesIn(span)
}

func (m *Model) headroomOf(port *graph.Port) units.Bytes {
	profile := m.Profile(port.Node)
	if m.Graph.IsHost(port.Node) {
		return For(profile.NIC.Receive.Headroom, port)
	}
	return For(profile.Switch.Buffer.Headroom, port)
}

// BookingSlack is the most room that a port needs beyond its headroom because of booking ahead, which may delay both
// its pause and its peer's response. The real headroom would have held all, so that must drop nothing.
func (m *Model) BookingSlack(port *graph.Port, bookAhead units.Time) units.Bytes {
	if bookAhead == 0 {
		return 0
	}
	late := port.Rate.BytesIn(2*bookAhead) + 1
	frames := late/m.SmallestFrame() + 1
	return late + frames*m.Profile(port.Node).Switch.Buffer.Cell // each may waste nearly a cell
}
