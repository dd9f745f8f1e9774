package model

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/pingmesh"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/workload"
)

// Pingmesh is that of the workload, or else one with every default. It needs only the fabric to be compiled.
func (m *Model) Pingmesh() (*pingmesh.Mesh, error) {
	settings, key, err := m.findPingmesh()
	if err != nil {
		return nil, err
	}
	if settings == nil {
		settings, key = &workload.Pingmesh{}, "topology"
	}
	if m.Subnet != nil {
		return nil, problem.Key(key, "a pingmesh is for Ethernet")
	}
	if slices.ContainsFunc(m.Profiles, func(p Profile) bool { return p.NIC.MTU < pingmesh.Size }) {
		return nil, problem.Key("nic.mtu", "is less than the %d bytes of a probe", pingmesh.Size)
	}
	mesh, err := pingmesh.New(m.Graph, settings, m.Profiles[0].classes())
	return mesh, problem.Under(key, err)
}

func (m *Model) findPingmesh() (settings *workload.Pingmesh, key string, err error) {
	for i, item := range m.Scenario.Workload {
		if item.Pingmesh == nil {
			continue
		}
		if key = "workload." + strconv.Itoa(i) + ".pingmesh"; settings != nil {
			return nil, "", problem.Key(key, "is the second; a fabric has one pingmesh")
		}
		settings = item.Pingmesh
	}
	return settings, key, nil
}

func (m *Model) scheduleProbes() error {
	settings, key, err := m.findPingmesh()
	if settings == nil {
		return err
	}
	mesh, err := m.Pingmesh()
	if err != nil {
		return err
	}
	return problem.Under(key, m.Traffic.AddProbes(mesh, settings))
}

// classes has a DSCP for each priority that matters: RDMA's, the other lossless ones, that of CNPs, and the default.
func (p *Profile) classes() (dscps []int) {
	var seen []int
	consider := func(dscp int, mustBeLossless bool) {
		if priority := p.Priority(p.probeMarking(dscp)); !slices.Contains(seen, priority) && (!mustBeLossless || p.Lossless(priority)) {
			seen, dscps = append(seen, priority), append(dscps, dscp)
		}
	}
	consider(*p.NIC.DSCP, false)
	for dscp := range 64 {
		consider(dscp, true)
	}
	consider(*p.NIC.CNPDSCP, false)
	consider(0, false)
	return dscps
}

func (p *Profile) probeMarking(dscp int) Marking {
	if dscp == *p.NIC.DSCP {
		return p.mark(dscp, p.NIC.PCP)
	}
	return p.mark(dscp, nil)
}

// ProbeMarkings are what a probe and its reply are sent with.
func (m *Model) ProbeMarkings(probe *traffic.Flow) (out, back Marking) {
	return m.Profile(probe.Src).probeMarking(int(probe.DSCP)), m.Profile(probe.Dst).probeMarking(int(probe.DSCP))
}
