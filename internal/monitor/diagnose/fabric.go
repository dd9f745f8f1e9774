package diagnose

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/units"
)

// Devices and ports have the numbers of the cabling's graph, and those that it lacks come after.
type (
	deviceID int32
	portID   int32
)

const (
	noDevice deviceID = -1
	noPort   portID   = -1
)

type fabric struct {
	cabling *telemetry.Cabling
	devices []device
	ports   []port
	byName  map[string]deviceID
	byShort map[string]deviceID // noDevice where several share a short name

	byMachine  map[string][]deviceID // hosts, by the short name of their machine
	knownTiers []int
}

type device struct {
	name                 string
	isHost, isInfiniBand bool
	countsPFC            bool
	ports                []portID
	byName               map[string]portID // of a device with many ports

	counted                            interval
	refresh, queueRefresh, peakRefresh telemetry.Instant
	// queuedHigh is the most that was lately seen in all its queues, and vanished the bytes that lately came in and
	// never left. Both fade with each snapshot.
	queuedHigh, queued, vanished float64
	justVanished                 float64 // in the last interval
	// lostAt is when it last had a known reason to lose packets of a priority, or with WholePort of any.
	lostAt [telemetry.WholePort + 1]telemetry.Instant
	// stormSource is the NIC whose storm last held it up, if any did.
	stormSource *portID

	probed      interval
	probes      []probe
	checksum    uint64 // of its last counters
	wasChanging bool   // those differed from the ones before
}

type port struct {
	device      deviceID
	peer        portID
	names       []string
	rate        units.Rate // as it reports, or else as the cabling has it; zero if neither does
	reportsRate bool
	fastest     units.Rate // that it has reported

	firstRead telemetry.Instant
	counted   interval
	lanes     [telemetry.WholePort + 1]*lane
	// Most priorities never count anything, so they have no lane. This says which of their counters are zero.
	zeros      [telemetry.WholePort + 1]telemetry.Set
	pauses     prioritySet       // in which it gave or got a pause in the interval
	withPFC    prioritySet       // of a NIC, as far as its counters tell
	sumsPauses bool              // its WholePort has the pause frames of all priorities
	wentDownAt telemetry.Instant // the first reading of its being down, after one of its being up
	downAt     telemetry.Instant
	// strainedAt is the end of its last interval with a sign of congestion, and resentAt that of a NIC's last with a loss.
	strainedAt, resentAt telemetry.Instant
	exchange             exchange
	usage                usage
}

// An interval is between a device's last two snapshots.
type interval struct {
	from, to telemetry.Instant
	pace     telemetry.Instant // its length, unless that jumped, as it does over an outage
	seen     uint8             // snapshots, up to two
}

func (i interval) length() telemetry.Instant { return i.to - i.from }

func (i interval) next(at telemetry.Instant) interval {
	pace := at - i.to
	if i.seen == 2 {
		pace = min(pace, 2*i.pace)
	}
	return interval{i.to, at, pace, min(2, i.seen+1)}
}

// missedPolls is how many in a row make a device's last interval too old to go by.
const missedPolls = 3

func (e *Engine) isFresh(i interval) bool {
	return i.seen == 2 && (e.options.Once || e.now-i.to <= missedPolls*i.length())
}

func newFabric(cabling *telemetry.Cabling) *fabric {
	f := &fabric{
		cabling: cabling, byName: map[string]deviceID{}, byShort: map[string]deviceID{},
		byMachine: map[string][]deviceID{},
	}
	g := cabling.Graph
	if g == nil {
		return f
	}
	f.devices = make([]device, 0, len(g.Nodes))
	f.ports = make([]port, 0, len(g.Ports))
	for i, node := range g.Nodes {
		id := f.addDevice(node.Name, g.IsHost(graph.NodeID(i)))
		for own, link := range g.PortsOf(graph.NodeID(i)) {
			f.addPort(port{device: id, peer: portID(link.Peer), names: cabling.NamesOf(own), rate: link.Rate})
		}
	}
	for alias, node := range cabling.DeviceAliases {
		f.byName[alias] = deviceID(node)
	}
	return f
}

func (f *fabric) addDevice(name string, isHost bool) deviceID {
	id := deviceID(len(f.devices))
	short := nodelist.ShortName(name)
	f.devices = append(f.devices, device{name: name, isHost: isHost, isInfiniBand: f.cabling.IsInfiniBand()})
	f.byName[name] = id
	if _, taken := f.byShort[short]; taken {
		f.byShort[short] = noDevice
	} else {
		f.byShort[short] = id
	}
	if isHost {
		machine := nodelist.ShortName(f.machineOf(id))
		f.byMachine[machine] = append(f.byMachine[machine], id)
	}
	return id
}

func (f *fabric) addPort(p port) portID {
	id := portID(len(f.ports))
	d := &f.devices[p.device]
	f.ports = append(f.ports, p)
	d.ports = append(d.ports, id)
	if !d.isHost && d.byName == nil {
		d.byName = map[string]portID{}
	}
	for i := 0; i < len(p.names) && !d.isHost; i++ {
		// One port's alias may be another's name, which then wins.
		if _, taken := d.byName[p.names[i]]; i == 0 || !taken {
			d.byName[p.names[i]] = id
		}
	}
	return id
}

func (f *fabric) findDevice(name string) deviceID {
	if id, ok := f.byName[name]; ok {
		return id
	}
	if id, ok := f.byShort[nodelist.ShortName(name)]; ok && f.isCabled(id) {
		return id
	}
	return noDevice
}

func (f *fabric) isCabled(id deviceID) bool {
	return id != noDevice && f.cabling.Graph != nil && int(id) < len(f.cabling.Graph.Nodes)
}

// deviceOf returns noDevice only if there is no room for another.
func (f *fabric) deviceOf(s *telemetry.Snapshot) deviceID {
	id := f.findDevice(s.Device)
	if id == noDevice && len(f.devices) < 2*limit.Hosts {
		id = f.addDevice(s.Device, s.IsHost)
	}
	return id
}

// portOf returns noPort only if there is no room for another. Cabling seldom has a host's own name for its
// port, so the only port that a host reports is the only one that it has cabled.
func (f *fabric) portOf(id deviceID, name string, isOnly bool) portID {
	d := &f.devices[id]
	if found, ok := d.byName[name]; ok {
		return found
	}
	for i := 0; d.isHost && i < len(d.ports); i++ {
		for _, known := range f.ports[d.ports[i]].names {
			if known == name {
				return d.ports[i]
			}
		}
	}
	if d.isHost && isOnly && len(d.ports) == 1 && f.ports[d.ports[0]].peer != noPort {
		only := &f.ports[d.ports[0]]
		only.names = []string{name, only.names[len(only.names)-1]}
		return d.ports[0]
	}
	if len(d.ports) >= 2*limit.Ports {
		return noPort
	}
	return f.addPort(port{device: id, peer: noPort, names: []string{name}})
}

func (f *fabric) owner(id portID) *device { return &f.devices[f.ports[id].device] }

// across is the device at the other end of a port's link, or noDevice.
func (f *fabric) across(id portID) deviceID {
	if peer := f.ports[id].peer; peer != noPort {
		return f.ports[peer].device
	}
	return noDevice
}

func (f *fabric) facesHost(id portID) bool {
	return f.across(id) != noDevice && f.devices[f.across(id)].isHost
}

func (f *fabric) joinsSwitches(id portID) bool {
	return !f.owner(id).isHost && f.across(id) != noDevice && !f.facesHost(id)
}

func (f *fabric) portName(id portID) string { return f.owner(id).name + ":" + f.ports[id].names[0] }

// firstEnd is the same for both ends of a link, and so stands for it.
func (f *fabric) firstEnd(id portID) portID {
	if peer := f.ports[id].peer; peer != noPort {
		return min(id, peer)
	}
	return id
}

// ends are those of a port's link that are known, with the port first.
func (f *fabric) ends(id portID) []portID {
	if peer := f.ports[id].peer; peer != noPort {
		return []portID{id, peer}
	}
	return []portID{id}
}

// linkName has the port first, and then its peer.
func (f *fabric) linkName(id portID) string {
	if peer := f.ports[id].peer; peer != noPort {
		return f.portName(id) + " to " + f.portName(peer)
	}
	return f.portName(id)
}

// assumedRate is that of a port whose cabling and counters do not say.
const assumedRate = 100 * units.Gbps

func (p *port) bytesPerSecond() float64 {
	if p.rate == 0 {
		return float64(assumedRate) / 8
	}
	return float64(p.rate) / 8
}
