// Package sitescenario turns a scenario into a site, to be checked, and a site into a scenario, to be run.
package sitescenario

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// frameOverhead is Ethernet's header and checksum, around an IP packet.
const frameOverhead = 18 * units.Byte

type siteMaker struct {
	*model.Model
	given   *scenario.Scenario
	origins map[originKey]*site.Origin
	ports   map[portKey]*site.Port
	pools   map[site.Pool]*site.Pool
}

type originKey struct {
	profile int
	key     string
}

// portKey has all that decides the settings of a port.
type portKey struct {
	profile, peer int
	kind          fabric.LinkKind
	toHost        bool
	pauses        site.Priorities
	pool          *site.Pool // nil on a host
}

// ToSite gives the fabric as it is before any fault. A default counts as given.
func ToSite(s *scenario.Scenario) (*site.Site, error) {
	m, err := model.CompileFabric(s)
	if err != nil {
		return nil, err
	}
	maker := siteMaker{
		Model:   m,
		given:   s,
		origins: map[originKey]*site.Origin{},
		ports:   map[portKey]*site.Port{},
		pools:   map[site.Pool]*site.Pool{},
	}
	g := m.Graph
	made := &site.Site{Cabled: true}
	ends := make([]site.End, len(g.Ports))
	for node := range graph.NodeID(len(g.Nodes)) {
		d, pool := maker.device(node)
		for id, link := range g.PortsOf(node) {
			port := *maker.port(link, pool)
			port.Name = strconv.Itoa(g.PortNumber(id))
			ends[id] = site.End{Device: d, Port: &port}
			d.Ports = append(d.Ports, &port)
		}
		made.Devices = append(made.Devices, d)
	}
	from := maker.at("topology")
	for id, port := range g.Ports {
		if graph.PortID(id) < port.Peer {
			link := &site.Link{
				Ends:   [2]site.End{ends[id], ends[port.Peer]},
				Rate:   ends[id].Rate,
				Length: ends[id].Cable,
				From:   from,
			}
			ends[id].Link = link
			ends[port.Peer].Link = link
			made.Links = append(made.Links, link)
		}
	}
	maker.readTraffic(made)
	return made, nil
}

func (m *siteMaker) at(key string) *site.Origin {
	o := &site.Origin{Key: key}
	if m.given.Source != nil {
		o.File, o.Line = m.given.Source.Position(key)
	}
	return o
}

// origin is the key that a device has a setting from, in an override or not.
func origin[T any](m *siteMaker, node graph.NodeID, key string, setting func(*fabric.Settings) T) *site.Origin {
	id := originKey{m.ProfileID(node), key}
	if m.origins[id] == nil {
		isSet := func(s *fabric.Settings) bool { return !reflect.ValueOf(setting(s)).IsZero() }
		m.origins[id] = m.at(m.KeyFor(node, key, isSet))
	}
	return m.origins[id]
}

func (m *siteMaker) device(node graph.NodeID) (*site.Device, *site.Pool) {
	p := m.Profile(node)
	d := &site.Device{Name: m.Graph.Nodes[node].Name, Kind: site.Switch, System: site.Scenario}
	if m.Graph.IsHost(node) {
		if m.Addresses != nil {
			d.Address = m.Addresses[node]
		}
		from := origin(m, node, "nic.dscp", func(s *fabric.Settings) *int { return s.NIC.DSCP })
		timeout := m.timeout(node)
		d.RDMA = site.RDMA{
			DSCP:    site.Is(*p.NIC.DSCP, from),
			Timeout: timeout,
			Retries: site.Is(*p.NIC.Retries, timeout.From),
			CNPDSCP: site.Is(*p.NIC.CNPDSCP,
				origin(m, node, "nic.cnp_dscp", func(s *fabric.Settings) *int { return s.NIC.CNPDSCP })),
		}
		d.Kind = site.Host
		if p.QoS.Trust == "pcp" {
			d.RDMA.PCP = site.Is(*cmp.Or(p.NIC.PCP, new(*p.NIC.DSCP/8)), from)
		}
		return d, nil
	}
	buffer := &p.Switch.Buffer
	budget := m.Budget(node)
	size := origin(m, node, "switch.buffer.size", func(s *fabric.Settings) units.Bytes { return s.Switch.Buffer.Size })
	d.Chip = site.Is(&chip.Chip{Name: "scenario", Buffer: buffer.Size, Cell: buffer.Cell}, size)
	d.DropsFloods = site.Is(*p.Switch.DropIncompleteARP, size)
	d.KeepsPCP = site.Is(*p.Switch.KeepsPCP, size)
	headroomFrom := origin(m, node, "switch.buffer.headroom_pool",
		func(s *fabric.Settings) *units.Bytes { return s.Switch.Buffer.HeadroomPool })
	pool := site.Pool{
		Name:     "shared",
		Size:     site.Is(max(0, budget.Shared), size),
		Headroom: site.Is(*buffer.HeadroomPool, headroomFrom),
	}
	m.pools[pool] = cmp.Or(m.pools[pool], &pool)
	d.Pools = []*site.Pool{m.pools[pool]}
	return d, m.pools[pool]
}

// timeout is the shortest that a host's traffic has. Jobs have their own, and zero is none.
func (m *siteMaker) timeout(node graph.NodeID) site.Value[units.Time] {
	of := func(key string, setting func(*fabric.Settings) *units.Time) site.Value[units.Time] {
		return site.Is(*setting(&m.Profile(node).Settings), origin(m, node, key, setting))
	}
	ofFlows := of("nic.retransmit_timeout", func(s *fabric.Settings) *units.Time { return s.NIC.RetransmitTimeout })
	ofJobs := of("nic.job_timeout", func(s *fabric.Settings) *units.Time { return s.NIC.JobTimeout })
	hasJobs := slices.ContainsFunc(m.Scenario.Workload, func(item workload.Item) bool { return item.Job != nil })
	hasFlows := slices.ContainsFunc(m.Scenario.Workload, func(item workload.Item) bool { return item.Job == nil })
	areJobsSooner := ofJobs.V > 0 && (ofFlows.V == 0 || ofJobs.V < ofFlows.V)
	if hasJobs && ofJobs.V != ofFlows.V && (!hasFlows || areJobsSooner) {
		return ofJobs
	}
	return ofFlows
}

// port gives equal ports the same settings, which the caller copies.
func (m *siteMaker) port(link *graph.Port, pool *site.Pool) *site.Port {
	key := portKey{
		profile: m.ProfileID(link.Node),
		peer:    m.ProfileID(link.PeerNode),
		kind:    model.KindOf(link),
		pool:    pool,
		toHost:  m.Graph.IsHost(link.PeerNode),
	}
	for priority := range site.Class(site.PriorityCount) {
		if m.Pauses(link, int(priority)) {
			key.pauses = key.pauses.With(priority)
		}
	}
	if m.ports[key] == nil {
		m.ports[key] = m.classifier(link, key.pauses)
		if pool != nil {
			m.addBuffers(m.ports[key], link, pool)
		}
	}
	return m.ports[key]
}

// lengthOfDelay is the length of cable that has a delay, at 1.98e8 m/s, to the nearest millimetre.
func lengthOfDelay(delay units.Time) units.Length {
	const millimetresPerNanosecond = 198
	return units.Length((delay*millimetresPerNanosecond + units.Nanosecond/2) / units.Nanosecond)
}

func (m *siteMaker) classifier(link *graph.Port, pauses site.Priorities) *site.Port {
	node := link.Node
	p := m.Profile(link.Node)
	cabling := m.at("topology")
	qos := origin(m, node, "qos", func(s *fabric.Settings) fabric.QoS { return s.QoS })
	byDSCP := *site.ByEights
	byPCP := *site.SamePriority
	for dscp, priority := range p.QoS.DSCP {
		byDSCP[dscp] = site.Class(priority)
	}
	for pcp, priority := range p.QoS.PCP {
		byPCP[pcp] = site.Class(priority)
	}
	mtu := m.LargestFrame() - frameOverhead
	return &site.Port{
		Rate:    site.Is(link.Rate, cabling),
		Cable:   site.Is(lengthOfDelay(link.Delay), cabling),
		MTU:     site.Is(mtu, m.at("nic.mtu")),
		Trust:   site.Is(site.Trust(p.QoS.Trust), qos),
		ByDSCP:  site.Is(&byDSCP, qos),
		ByPCP:   site.Is(&byPCP, qos),
		Default: site.Is(byPCP[0], qos),
		GroupOf: site.Is(site.SameClass, qos),
		QueueOf: site.Is(site.SameClass, qos),
		Stops:   site.Is(site.SamePriority, qos),
		PFC:     site.Is(pauses, origin(m, node, "pfc", func(s *fabric.Settings) fabric.PFC { return s.PFC })),
	}
}

func (m *siteMaker) addBuffers(port *site.Port, link *graph.Port, pool *site.Pool) {
	node := link.Node
	p := m.Profile(link.Node)
	buffer := &p.Switch.Buffer
	watchdog := site.Watchdog{}
	if w := p.PFC.Watchdog; *w.Detection > 0 && (w.Ports == "all" || m.Graph.IsHost(link.PeerNode)) {
		watchdog = site.Watchdog{
			Priorities:  port.PFC.V,
			Detection:   *w.Detection,
			Restoration: w.Restoration,
			Action:      w.Action,
		}
	}
	port.Watchdog = site.Is(watchdog,
		origin(m, node, "pfc.watchdog", func(s *fabric.Settings) fabric.Watchdog { return s.PFC.Watchdog }))
	floodFrom := origin(m, node, "switch.drop_incomplete_arp",
		func(s *fabric.Settings) *bool { return s.Switch.DropIncompleteARP })
	port.Domain = site.Is("every port", floodFrom)
	headroomFrom := origin(m, node, "switch.buffer.headroom",
		func(s *fabric.Settings) fabric.ByLink[units.Bytes] { return s.Switch.Buffer.Headroom })
	headroom := site.Is(model.For(buffer.Headroom, link), headroomFrom)
	from := origin(m, node, "switch.buffer", func(s *fabric.Settings) fabric.Buffer { return s.Switch.Buffer })
	for _, priority := range port.PFC.V.List() {
		g := &site.Group{
			Headroom: headroom,
			Enough:   m.WorstCaseHeadroom(link),
			Limit:    site.Limit{Pool: pool, Reserve: site.Is(*buffer.Reserve, from)},
		}
		if !g.SharesHeadroom() {
			g.Reserve.V += headroom.V
		}
		switch own := p.Switch.Priorities[int(priority)]; {
		case own.Threshold > 0 || own.Alpha == 0 && *buffer.Threshold > 0:
			g.Static = site.Is(cmp.Or(own.Threshold, *buffer.Threshold), from)
		default:
			g.Alpha = site.Is(cmp.Or(own.Alpha, model.For(buffer.Alpha, link)), from)
		}
		q := &site.Queue{Limit: site.Limit{Alpha: site.Is(chip.Unlimited, from)}}
		ecn := p.ECN(int(priority))
		if *buffer.EgressLimit > 0 {
			q.Static = site.Is(*buffer.EgressLimit, from)
		}
		q.Marking.From = origin(m, node, "switch.ecn", func(s *fabric.Settings) fabric.ECN { return s.Switch.ECN })
		if *ecn.Enabled {
			q.Marking.V = site.RED{
				On:          true,
				Min:         model.For(ecn.Kmin, link),
				Max:         model.For(ecn.Kmax, link),
				Probability: model.For(ecn.Pmax, link),
			}
		}
		port.Groups[priority] = g
		port.Queues[priority] = q
	}
}

func (m *siteMaker) readTraffic(made *site.Site) {
	s := m.Scenario
	if tags := s.PFC.Tagger; len(tags) > 1 {
		made.Tagged = !m.Profiles[0].Lossless(m.Profiles[0].Priority(model.Marking(tags[len(tags)-1])))
	}
	for _, fault := range s.Faults {
		made.DeadHosts = made.DeadHosts || fault.DeadHost != nil
	}
	for i, item := range s.Workload {
		from := m.at("workload." + strconv.Itoa(i))
		isFlooded := item.Broadcast != nil || item.Multicast != nil
		for _, dscp := range marksOf(&item) {
			switch {
			case isFlooded:
				made.Broadcasts = append(made.Broadcasts, site.Is(*cmp.Or(dscp, s.NIC.DSCP), from))
			case dscp != nil && item.Transport != "tcp":
				made.DSCPs = append(made.DSCPs, site.Is(*dscp, from))
			}
		}
	}
}

// marksOf lists the DSCPs of a workload item's traffic. Nil stands for the NIC's own.
func marksOf(item *workload.Item) (dscps []*int) {
	if item.Pingmesh != nil { // it probes lossy classes on purpose
		return nil
	}
	for _, flow := range item.Flows {
		dscps = append(dscps, flow.DSCP)
	}
	for _, kind := range reflect.ValueOf(*item).Fields() {
		if kind.Kind() == reflect.Pointer && !kind.IsNil() {
			dscps = append(dscps, kind.Elem().FieldByName("DSCP").Interface().(*int))
		}
	}
	return dscps
}
