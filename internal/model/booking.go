package model

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/units"
)

// BookAhead is model.book_ahead where that can change no verdict, and else zero. A packet that is booked on a port
// cannot be overtaken or paused. So there must be one class of traffic, and so much headroom that nothing can be
// dropped in it anyway.
func (m *Model) BookAhead() units.Time {
	span := *m.Scenario.Model.BookAhead
	if span == 0 || m.Subnet != nil || m.dataMarkings != 1 || len(m.Traffic.Probes) > 0 || len(m.RateChanges) > 0 {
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
	}
	return span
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
