package model

import (
	"slices"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/traffic"
)

// Marking is the fields of a packet that decide its priority: the DSCP, and above it the VLAN PCP,
// which is zero in an untagged frame.
type Marking uint16

// Markings is the number of possible markings.
const Markings = 1 << 9

const (
	dscpBits = 6
	dscpMask = 1<<dscpBits - 1
)

// classSelector is the top three bits of a DSCP, which are its priority unless a table says otherwise.
func classSelector(dscp int) int { return dscp / 8 }

// tagged reports whether a NIC sends VLAN tags.
func tagged(s *fabric.Settings) bool { return s.QoS.Trust == "pcp" }

func (p *Profile) mark(dscp int, pcp *int) Marking {
	switch {
	case !tagged(&p.Settings):
		return Marking(dscp)
	case pcp != nil:
		return Marking(*pcp<<dscpBits | dscp)
	}
	return Marking(classSelector(dscp)<<dscpBits | dscp)
}

// DataMarking is what a host puts on the data of a flow, or on its requests for it.
func (m *Model) DataMarking(host graph.NodeID, id traffic.FlowID) Marking {
	if m.Subnet != nil && host == m.Traffic.Flows[id].Src {
		return m.Subnet.services[id].data
	}
	if m.Subnet != nil {
		return m.ReplyMarking(id)
	}
	p := m.Profile(host)
	dscp := int(m.Traffic.Flows[id].DSCP)
	switch {
	case m.Traffic.Style(id).UET && dscp == traffic.DefaultDSCP:
		return p.mark(*m.Scenario.UET.DSCP, nil)
	case m.Traffic.Style(id).TCP, m.Traffic.Style(id).UET:
		return p.mark(dscp, nil)
	case dscp != traffic.DefaultDSCP:
		return p.mark(dscp, p.NIC.PCP)
	default:
		return p.mark(*p.NIC.DSCP, p.NIC.PCP)
	}
}

// ReplyMarking is what the receiver of a flow's data puts on its ACKs or its read requests.
func (m *Model) ReplyMarking(id traffic.FlowID) Marking {
	if m.Subnet != nil {
		return m.Subnet.services[id].reply
	}
	flow := &m.Traffic.Flows[id]
	style := m.Traffic.Style(id)
	p := m.Profile(flow.Dst)
	switch data := m.DataMarking(flow.Src, id); {
	case style.UET:
		return m.UETControlMarking(flow.Dst)
	case len(style.Levels) > 0 && (style.TCP || p.NIC.AckDSCP == nil):
		return p.mark(style.Levels[0].DSCP, nil)
	case style.TCP || style.Verb == transport.Read:
		return m.DataMarking(flow.Dst, id)
	case p.NIC.AckDSCP != nil:
		return p.mark(*p.NIC.AckDSCP, nil)
	default:
		return p.mark(data.DSCP(), new(data.PCP()))
	}
}

// DSCP is the code point in the IP header.
func (m Marking) DSCP() int { return int(m & dscpMask) }

// PCP is the VLAN priority alone.
func (m Marking) PCP() int { return int(m >> dscpBits) }

// Routed is what is left of a marking after a switch has sent it on to another.
func (p *Profile) Routed(m Marking) Marking {
	if *p.Switch.KeepsPCP {
		return m
	}
	return Marking(m.DSCP())
}

// Bounced is what Tagger makes of a marking at a turn from down to up.
func (p *Profile) Bounced(m Marking) Marking {
	if i := slices.Index(p.PFC.Tagger, m.DSCP()); i >= 0 && i+1 < len(p.PFC.Tagger) {
		return p.mark(p.PFC.Tagger[i+1], nil)
	}
	return m
}

// Rewrites reports whether any switch may change a marking.
func (m *Model) Rewrites() bool {
	return slices.ContainsFunc(m.Profiles, func(p Profile) bool { return len(p.PFC.Tagger) > 1 || tagged(&p.Settings) })
}

// CNPMarking is what a NIC puts on Ethernet's CNPs.
func (p *Profile) CNPMarking() Marking { return p.mark(*p.NIC.CNPDSCP, nil) }

// CNPMarking is what the receiver of a flow puts on its CNPs.
func (m *Model) CNPMarking(id traffic.FlowID) Marking {
	if m.Subnet != nil {
		return m.ReplyMarking(id)
	}
	return m.Profile(m.Traffic.Flows[id].Dst).CNPMarking()
}

// Priority classifies a packet. Under InfiniBand it is the virtual lane.
func (p *Profile) Priority(m Marking) int {
	if p.hasCredits {
		return int(m.lane())
	}
	field := m.DSCP()
	table := p.QoS.DSCP
	fallback := classSelector(m.DSCP())
	if tagged(&p.Settings) {
		field = m.PCP()
		table = p.QoS.PCP
		fallback = m.PCP()
	}
	if priority, ok := table[field]; ok {
		return priority
	}
	return fallback
}

// PriorityOfDSCP classifies what a NIC sends with no VLAN priority of its own choosing.
func (p *Profile) PriorityOfDSCP(dscp int) int { return p.Priority(p.mark(dscp, nil)) }

// LosslessPriorities lists the priorities that a device pauses and is paused on.
func (p *Profile) LosslessPriorities() []int {
	if !*p.PFC.Enabled {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(p.PFC.Priorities)))
}

// Lossless reports whether a device pauses in a priority, or has credits.
func (p *Profile) Lossless(priority int) bool {
	return p.hasCredits || *p.PFC.Enabled && slices.Contains(p.PFC.Priorities, priority)
}

// findPriorities follows every marking in use through every device's table.
func (m *Model) findPriorities() {
	var isUsed [Markings]bool
	var used []Marking
	use := func(marking Marking) {
		if !isUsed[marking] {
			isUsed[marking] = true
			used = append(used, marking)
		}
	}
	var hasData [Markings]bool
	m.dataMarkings = 0
	carry := func(marking Marking) {
		if !hasData[marking] {
			hasData[marking] = true
			m.dataMarkings++
		}
		use(marking)
	}
	for i, flow := range m.Traffic.Flows {
		id := traffic.FlowID(i)
		carry(m.DataMarking(flow.Src, id))
		use(m.ReplyMarking(id))
		for level := range m.Traffic.Style(id).Levels {
			carry(m.LevelMarking(id, level))
		}
		if m.Traffic.Style(id).UET {
			use(m.UETControlMarking(flow.Src))
		} else if m.ControlOf(id).SendsCNPs && !m.Traffic.Style(id).TCP {
			use(m.Profile(flow.Dst).CNPMarking())
		}
	}
	for i := 0; i < len(m.Profiles) && m.HasUET() && *m.Scenario.UET.Trimming; i++ {
		use(m.Profiles[i].mark(*m.Scenario.UET.TrimmedDSCP, nil))
	}
	for i := range m.Traffic.Probes {
		out, back := m.ProbeMarkings(&m.Traffic.Probes[i])
		use(out)
		use(back)
	}
	for next := 0; next < len(used); next++ { //nolint:intrange // the list grows
		for i := range m.Profiles {
			p := &m.Profiles[i]
			m.Priorities = append(m.Priorities, p.Priority(used[next]))
			if m.Graph.Switches() > 1 {
				use(p.Routed(used[next]))
				use(p.Bounced(used[next]))
			}
		}
	}
	if m.Priorities == nil { // no packet at all, but a port needs a lane
		p := &m.Profiles[0]
		m.Priorities = []int{p.Priority(p.mark(*m.Scenario.NIC.DSCP, m.Scenario.NIC.PCP))}
	}
	slices.Sort(m.Priorities)
	m.Priorities = slices.Compact(m.Priorities)
}

// LaneTable gives the lane of every marking on a device.
func (m *Model) LaneTable(p *Profile) (lanes [Markings]uint8) {
	for marking := range Marking(Markings) {
		lanes[marking] = uint8(max(0, slices.Index(m.Priorities, p.Priority(marking))))
	}
	return lanes
}
