package diagnose

import (
	"net/netip"
	"strings"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/nodelist"
)

// machineOf is the name of the machine that a host is in. On InfiniBand each adapter is a host, such as gpu1 mlx5_0.
func (f *fabric) machineOf(host deviceID) string {
	name := f.devices[host].name
	if f.isCabled(host) {
		name = f.cabling.Graph.MachineName(graph.NodeID(host))
	}
	machine, _, _ := strings.Cut(name, " ")
	return machine
}

// serverOf is the same for the hosts of one server, whose GPUs reach each other without the fabric.
func (f *fabric) serverOf(host deviceID) deviceID {
	if g := f.cabling.Graph; f.isCabled(host) && g.Servers.NICs > 1 { // of a simulation
		return host - host%deviceID(g.Servers.NICs)
	}
	return f.byMachine[nodelist.ShortName(f.machineOf(host))][0]
}

// planesOf lists the ports of the NIC that a host's port is on. There are several if it sprays over planes.
func (f *fabric) planesOf(id portID) []portID {
	if g := f.cabling.Graph; g != nil && g.Planes > 0 && f.ports[id].peer != noPort {
		return f.owner(id).ports[:g.Planes]
	}
	return []portID{id}
}

// hostsNamed finds one host by its own name, or all those of a machine.
func (f *fabric) hostsNamed(name string) []deviceID {
	id, isKnown := f.byName[name]
	if isKnown && f.devices[id].isHost && f.machineOf(id) != name {
		return []deviceID{id}
	}
	return f.byMachine[nodelist.ShortName(name)]
}

// hostsMatching takes a range or a pattern as a scenario has them, such as h0-h15 or gpu1*.
func (f *fabric) hostsMatching(entry string) (hosts []deviceID) {
	first, _, isRange := strings.Cut(entry, "-")
	isRange = isRange && f.hostsNamed(first) != nil
	if f.cabling.Graph == nil || !isRange && !strings.ContainsAny(entry, "*?") {
		return nil
	}
	found, _ := f.cabling.Graph.HostsOf(entry) // none is told as a node that is not known
	for _, id := range found {
		hosts = append(hosts, deviceID(id))
	}
	return hosts
}

// knownAddresses has the host of each address that the cabling gives.
func (f *fabric) knownAddresses() map[netip.Addr]string {
	hostOf := map[netip.Addr]string{}
	for host, address := range f.cabling.Addresses {
		hostOf[address] = host
	}
	return hostOf
}

// below lists the hosts that a switch reaches without going up, or along its own tier.
func (f *fabric) below(top deviceID) (hosts []deviceID) {
	tiers := f.tiers()
	reached := map[deviceID]bool{top: true}
	for queue := []deviceID{top}; len(queue) > 0; queue = queue[1:] {
		for _, id := range f.devices[queue[0]].ports {
			next := f.across(id)
			if next == noDevice || reached[next] || tiers[next] >= tiers[queue[0]] {
				continue
			}
			reached[next] = true
			if f.devices[next].isHost {
				hosts = append(hosts, next)
			} else {
				queue = append(queue, next)
			}
		}
	}
	return hosts
}
