package model

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/units"
)

const (
	// leastDefaultTimeout keeps a small, fast fabric from timing out while routes change.
	leastDefaultTimeout = 4 * units.Millisecond
	// longestDefaultTimeout is the most that a scenario may give.
	longestDefaultTimeout = 3600 * units.Second
	// ncclTimeoutExponent is the default of NCCL_IB_TIMEOUT.
	ncclTimeoutExponent = 20
	// PFC shares a port among ingress ports and not among flows, so a far sender of an incast waits
	// several times as long as the average one.
	pauseUnfairness = 4
)

// keepTimeoutAsGiven makes a timeout that the scenario gives hold for every flow.
func keepTimeoutAsGiven(nic *fabric.NIC) {
	if nic.RetransmitTimeout == nil {
		return
	}
	nic.TimeoutRTTs = cmp.Or(nic.TimeoutRTTs, new(0))
	nic.JobTimeout = cmp.Or(nic.JobTimeout, nic.RetransmitTimeout)
}

// fillTimeouts fills in the default timeouts, once the sizes of the buffers are known.
func (m *Model) fillTimeouts() {
	nic := &m.Scenario.NIC
	if nic.RetransmitTimeout == nil {
		nic.RetransmitTimeout = new(m.ampleTimeout())
	}
	if m.Graph.Planes > 0 { // or else one packet lost with a plane would stop a job for seconds
		nic.JobTimeout = cmp.Or(nic.JobTimeout, nic.RetransmitTimeout)
	}
	nic.JobTimeout = cmp.Or(nic.JobTimeout, new(chip.AckTimeout(ncclTimeoutExponent)))
}

// ampleTimeout is one that no packet reaches by waiting in queues, in a step that verbs can set.
func (m *Model) ampleTimeout() units.Time {
	slowest := units.Rate(0)
	for i := range m.Graph.Ports {
		slowest = min(cmp.Or(slowest, m.Graph.Ports[i].Rate), m.Graph.Ports[i].Rate)
	}
	if slowest == 0 {
		return leastDefaultTimeout
	}
	needed := slowest.TimeFor(m.mostServedAhead())
	if needed <= leastDefaultTimeout {
		return leastDefaultTimeout
	}
	return min(chip.AckTimeout(chip.TimeoutExponent(needed)), longestDefaultTimeout)
}

// mostServedAhead is what may leave one port while a packet waits. Pauses let an incast fill every
// switch of the fabric. Without them it fills one.
func (m *Model) mostServedAhead() units.Bytes {
	var all, largest units.Bytes
	for node := graph.NodeID(m.Graph.Hosts); int(node) < len(m.Graph.Nodes); node++ {
		size := m.Profile(node).Switch.Buffer.Size
		all += size
		largest = max(largest, size)
	}
	if slices.ContainsFunc(m.Profiles, func(p Profile) bool { return len(p.LosslessPriorities()) > 0 }) {
		return pauseUnfairness * all
	}
	return largest
}

// RetransmitTimeout is a flow's timeout, or zero if it has none.
func (m *Model) RetransmitTimeout(id traffic.FlowID) units.Time {
	nic := &m.Profile(m.Traffic.Requester(id)).NIC
	timeout := *nic.RetransmitTimeout
	if m.Traffic.Style(id).OfJob {
		timeout = *nic.JobTimeout
	}
	if timeout == 0 {
		return 0
	}
	return max(timeout, units.Time(*nic.TimeoutRTTs)*m.paths[m.pathOf[id]].BaseRTT)
}

// AckDelay is how long a receiver goes on taking packets of a flow before it sends an ACK unasked. Without that, a
// sender whose packets come through slowly would time out between two of the ACKs that it asks for. It is assumed: the
// specification lets a responder acknowledge at will, and drivers do not show when NICs do.
func (m *Model) AckDelay() units.Time {
	delay := 100 * units.Microsecond
	for i := range m.Profiles {
		for _, timeout := range [...]units.Time{*m.Profiles[i].NIC.RetransmitTimeout, *m.Profiles[i].NIC.JobTimeout} {
			if timeout > 0 {
				delay = min(delay, timeout/4)
			}
		}
	}
	return delay
}
