package collect

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
)

// directory finds the devices of a cabling, which may be empty. It does not change, so sources share it.
type directory struct {
	*telemetry.Cabling
	byName, byShortName map[string]string
	isHostAddress       map[string]bool
}

func newDirectory(cabling *telemetry.Cabling) *directory {
	d := &directory{
		Cabling: cmp.Or(cabling, &telemetry.Cabling{}),
		byName:  map[string]string{}, byShortName: map[string]string{}, isHostAddress: map[string]bool{},
	}
	for _, address := range d.Addresses {
		d.isHostAddress[address.String()] = true
	}
	for _, node := range d.nodes() {
		d.byName[node.Name] = node.Name
		short := nodelist.ShortName(node.Name)
		if _, taken := d.byShortName[short]; taken {
			d.byShortName[short] = ""
		} else {
			d.byShortName[short] = node.Name
		}
	}
	for alias, id := range d.DeviceAliases {
		d.byName[alias] = cmp.Or(d.byName[alias], d.Graph.Nodes[id].Name)
	}
	return d
}

func (d *directory) nodes() []graph.Node {
	if d.Graph == nil {
		return nil
	}
	return d.Graph.Nodes
}

// find gives the cabling's name for the first of some names that it knows, or else nothing.
func (d *directory) find(names ...string) string {
	for _, name := range names {
		if known := cmp.Or(d.byName[name], d.byShortName[nodelist.ShortName(name)]); known != "" {
			return known
		}
	}
	return ""
}

// pick takes the first name that the cabling knows, or else that says anything, or else that is not empty.
func (d *directory) pick(names ...string) string {
	known := d.find(names...)
	if known != "" && !d.IsInfiniBand() { // whose names are those of adapters, not of machines
		return known
	}
	if i := slices.IndexFunc(names, isTelling); i >= 0 {
		return names[i]
	}
	return cmp.Or(names...)
}

func isTelling(name string) bool {
	_, err := netip.ParseAddr(name)
	return err != nil && !slices.Contains([]string{"", "localhost", "sonic", "switch", "cumulus"}, strings.ToLower(name))
}

// node takes only the cabling's own name for a device.
func (d *directory) node(name string) (graph.NodeID, bool) {
	if name == "" || d.byName[name] != name {
		return 0, false
	}
	id, err := d.Graph.Device(name)
	return id, err == nil
}

func (d *directory) isHost(name string) bool {
	id, known := d.node(name)
	return known && d.Graph.IsHost(id)
}

// hostsAmong counts the addresses that are those of the fabric's hosts.
func (d *directory) hostsAmong(addresses []string) (count int) {
	for _, address := range addresses {
		if d.isHostAddress[address] {
			count++
		}
	}
	return count
}

// unnamedPort is what to call an interface that a host's files do not name.
func (d *directory) unnamedPort(host string) string {
	if id, known := d.node(host); known && d.Graph.Nodes[id].EndPort == d.Graph.Nodes[id].FirstPort+1 {
		return d.NamesOf(d.Graph.Nodes[id].FirstPort)[0]
	}
	return "nic"
}
