// Package model compiles a scenario: it checks it, fills in its defaults, and expands it into the
// numbered devices, routes and flows that the simulator runs.
package model

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strconv"

	"github.com/sluice/sluice/balance"
	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/routing/ecmp"
	"github.com/sluice/sluice/internal/routing/route"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

// Model is a compiled scenario. It does not change once built.
type Model struct {
	Scenario  *scenario.Scenario // with every default filled in
	Graph     *graph.Graph
	Addresses []netip.Addr  // by host; nil if none is given
	Routes    *route.Tables // with every link up
	Hasher    *ecmp.Hasher
	Subnet    *Subnet // nil for Ethernet
	Traffic   *traffic.Traffic

	// Controls are the congestion controls, with the scenario's own first. ControlOf gives that of a flow.
	Controls []Control
	controls controlChoices
	// Algorithm is the first of them, but its Telemetry, TracksPath and Marking are what the fabric does for them all.
	Algorithm cc.Algorithm

	// Profiles are the distinct settings of the devices, with overrides applied.
	Profiles  []Profile
	profileOf []uint32

	// Priorities are those that any packet can get, in rising order. The simulator calls a
	// position in this list a lane.
	Priorities []int

	Changes      []LinkChange // in order of time
	RateChanges  []RateChange // in order of time; a rate that lasts the whole run is in the graph instead
	Slowdowns    []*Slowdown
	NICFaults    []NICFault
	CountedDrops []CountedDrop
	SilentDrops  []SilentDrop
	ErrorRates   []ErrorRate // later entries win
	Deaths       map[graph.NodeID][]Death
	Cutoffs      map[traffic.FlowID]Cutoff

	// Warnings are about settings that are allowed, but probably not what was meant.
	Warnings []*problem.Problem

	routing
	demand    demand
	slowPorts map[graph.PortID]slowPort

	tiers       []int      // by node
	lineRate    units.Rate // of the fastest NIC
	cutsThrough bool       // some switch does

	paths  []Path
	pathOf []uint32 // by flow
	maxRTT units.Time
	maxBDP units.Bytes

	farthest     [2]graph.NodeID // two hosts whose round trip is the longest
	uetMarkings  []Marking       // of UET's data; nil without UET
	dataMarkings int             // how many the flows' data has
}

// Profile is the settings of some devices.
type Profile struct {
	fabric.Settings
	Framing  Framing
	Reaction Reaction
	Balancer balance.Algorithm

	hasCredits bool
}

// Compile builds the whole model, and leaves the scenario as it is.
// Errors name its file and line where it knows them.
func Compile(given *scenario.Scenario) (*Model, error) {
	if given == nil {
		return nil, errors.New("there is no scenario")
	}
	m := &Model{Scenario: new(*given)}
	steps := []func() error{
		func() error { return document.Check(m.Scenario) },
		m.chooseTransports, m.buildGraph, m.findSlowLinks, m.applySlowLinks,
		m.assignAddresses, m.buildAlgorithm, m.fillSettings, m.sizeBuffers, m.checkSettings,
		m.countWorkload, m.planRouting, m.scheduleFaults, m.generateTraffic, m.checkMemory, m.surveyPaths,
		m.scaleUET, m.findCutoffs,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, problem.Locate(err, given.Source)
		}
	}
	m.warnOfOddities(given)
	return m, nil
}

// CompileFabric fills in the devices' settings, and nothing else. It accepts a buffer that is too small.
func CompileFabric(given *scenario.Scenario) (*Model, error) {
	if IsInfiniBand(&given.Fabric) {
		return nil, problem.Locate(problem.Key("topology", "is InfiniBand, and this command needs an Ethernet fabric"),
			given.Source)
	}
	return CompileEither(given)
}

// CompileSubnet fills in the settings of an InfiniBand fabric, and computes or reads its tables.
func CompileSubnet(given *scenario.Scenario) (*Subnet, error) {
	m, err := CompileEither(given)
	if err != nil {
		return nil, err
	}
	return m.Subnet, nil
}

// CompileEither fills in the devices' settings, for Ethernet or InfiniBand. Its graph has the cabled rates.
func CompileEither(given *scenario.Scenario) (*Model, error) {
	m := &Model{Scenario: new(*given)}
	steps := []func() error{
		func() error { return document.Check(m.Scenario) },
		m.chooseTransports, m.buildGraph, m.findSlowLinks, m.assignAddresses, m.buildAlgorithm, m.fillSettings,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, problem.Locate(err, given.Source)
		}
	}
	return m, nil
}

// ProfileID is the position in Profiles of a device's settings.
func (m *Model) ProfileID(node graph.NodeID) int { return int(m.profileOf[node]) }

// Profile returns the settings of a device.
func (m *Model) Profile(node graph.NodeID) *Profile { return &m.Profiles[m.profileOf[node]] }

func (m *Model) buildGraph() (err error) {
	s := m.Scenario
	s.Version = scenario.Version
	s.Seed = cmp.Or(s.Seed, new(uint64(1)))
	s.Engine = cmp.Or(s.Engine, scenario.EnginePacket)
	if err := m.checkFilesRead(); err != nil {
		return err
	}
	profile, err := m.chooseGPU()
	if err != nil {
		return err
	}
	switch {
	case IsInfiniBand(&s.Fabric):
		err = m.buildSubnet()
	case s.Topology.IBNetDiscover != "":
		err = problem.Key("infiniband.enabled", "cannot be false for a topology from ibnetdiscover")
	default:
		m.Graph, err = graph.Build(&s.Topology)
		err = problem.Under("topology", err)
	}
	if err != nil {
		return err
	}
	m.Graph.Servers.Profile = profile
	m.tiers = m.Graph.Tiers()
	return problem.Under("topology", route.CheckSize(m.Graph))
}

// assignProfiles applies the overrides to the scenario's settings.
func (m *Model) assignProfiles() error {
	base := Profile{Settings: m.Scenario.Settings}
	if err := m.buildBalancer(&base); err != nil {
		return err
	}
	m.Scenario.Routing.Params = base.Routing.Params
	m.Profiles = []Profile{base}
	m.profileOf = make([]uint32, len(m.Graph.Nodes))
	for i := range m.Scenario.Overrides {
		if err := m.applyOverride(&m.Scenario.Overrides[i]); err != nil {
			return problem.Under("overrides."+strconv.Itoa(i), err)
		}
	}
	for i := range m.Profiles {
		p := &m.Profiles[i]
		p.hasCredits = m.Subnet != nil
		p.Framing = m.framing(&p.Settings)
		p.Reaction = m.reaction(p)
		m.cutsThrough = m.cutsThrough || p.CutsThrough()
	}
	return nil
}

// applyOverride makes one new profile from each of those that the override's devices have.
func (m *Model) applyOverride(override *fabric.Override) error {
	derived := map[uint32]uint32{}
	firstNew := uint32(len(m.Profiles))
	for i, entry := range override.Devices {
		nodes, err := m.Graph.SelectDevices(entry)
		if err != nil {
			return problem.Under("devices."+strconv.Itoa(i), err)
		}
		for _, node := range nodes {
			from := m.profileOf[node]
			if from >= firstNew {
				continue // named twice
			}
			if derived[from] == 0 {
				derived[from] = uint32(len(m.Profiles))
				if err := m.addProfile(m.Profiles[from].Settings, override.Settings); err != nil {
					return err
				}
			}
			m.profileOf[node] = derived[from]
		}
	}
	return nil
}

func (m *Model) addProfile(base, top fabric.Settings) error {
	if top.Routing.Balance != "" && top.Routing.Balance != base.Routing.Balance {
		base.Routing.Params = nil // they belong to the other balancer
	}
	p := Profile{Settings: document.Overlay(base, top)}
	if err := m.buildBalancer(&p); err != nil {
		return err
	}
	m.Profiles = append(m.Profiles, p)
	return nil
}

// KeyFor is where a setting of a device was written: in the last override that touches its section.
func (m *Model) KeyFor(node graph.NodeID, key string, touches func(*fabric.Settings) bool) string {
	for i, override := range slices.Backward(m.Scenario.Overrides) {
		for _, entry := range override.Devices {
			if nodes, _ := m.Graph.SelectDevices(entry); touches(&override.Settings) && slices.Contains(nodes, node) {
				return "overrides." + strconv.Itoa(i) + "." + key
			}
		}
	}
	return key
}

func (m *Model) generateTraffic() (err error) {
	if s := m.Scenario; s.Stop > 0 && s.WarmUp >= s.Stop {
		return problem.Key("warm_up", "leaves nothing to measure, since the run stops at %v", s.Stop)
	}
	if len(m.Scenario.Workload) == 0 {
		return problem.Key("workload", "is missing; a run needs traffic, such as [{permutation: {size: 1MB}}]")
	}
	for i := range m.Scenario.Workload {
		if err := checkFabricOf(&m.Scenario.Workload[i], m.Subnet != nil); err != nil {
			return problem.Under("workload."+strconv.Itoa(i), err)
		}
	}
	if m.Traffic, err = traffic.Generate(m.Scenario.Workload, m.Graph, *m.Scenario.Seed); err != nil {
		return err
	}
	if err := m.scheduleProbes(); err != nil {
		return err
	}
	m.Routes = m.SettledRoutes(route.NoneDown)
	if m.Subnet != nil {
		return m.queryPaths()
	}
	m.findPriorities()
	return nil
}
