package collect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/units"
)

// Cabling reads whatever sluice check does, and refuses files that have no link.
func Cabling(paths []string) (*telemetry.Cabling, error) {
	read, err := sitefiles.ReadWithSubnet(paths, site.Value[*chip.Chip]{})
	if err != nil {
		return nil, err
	}
	cabling, err := CablingOf(read)
	if err == nil && cabling.Graph == nil {
		return nil, problem.At(paths[0], 0,
			"has no links; give a PTM or containerlab file, "+
				"CONFIG_DBs with neighbours, the output of ibnetdiscover, or a scenario")
	}
	return cabling, err
}

// CablingOf has no graph if there are no links. A graph may have no hosts, and a link of unknown rate has
// graph.UnknownLinkRate.
func CablingOf(read sitefiles.Result) (*telemetry.Cabling, error) {
	if read.Subnet != nil && read.Subnet.Fabric != nil {
		return cablingOfSubnet(read.Subnet.Fabric)
	}
	return cablingOfSite(read.Site)
}

func cablingOfSite(s *site.Site) (*telemetry.Cabling, error) {
	var listed fabric.Graph
	cabling := &telemetry.Cabling{UnknownRates: map[graph.PortID]bool{}, Addresses: map[string]netip.Addr{}}
	ends := map[string][]site.End{}
	for _, link := range s.Links {
		a := link.Ends[0]
		b := link.Ends[1]
		if !link.Up() || a.Device == b.Device {
			continue
		}
		cable := fabric.Cable{Rate: cmp.Or(a.LineRate().V, graph.UnknownLinkRate)}
		if length := a.Length(); length.V > 0 {
			cable.Length = &length.V
		}
		listed.Links = append(listed.Links, fabric.Link{A: a.Device.Name, B: b.Device.Name, Cable: cable})
		for _, end := range link.Ends {
			ends[end.Device.Name] = append(ends[end.Device.Name], end)
			if end.PFC.Certain() {
				cabling.Lossless |= uint8(end.PFC.V)
			}
		}
	}
	if len(listed.Links) == 0 {
		return cabling, nil
	}
	for _, d := range s.Devices {
		if d.Address.IsValid() {
			cabling.Addresses[d.Name] = d.Address
		}
		if d.Kind == site.Host && ends[d.Name] != nil {
			listed.Hosts = append(listed.Hosts, d.Name)
		} else if ends[d.Name] != nil {
			listed.Switches = append(listed.Switches, d.Name)
		}
	}
	var err error
	if cabling.Graph, err = graph.Build(&fabric.Topology{Graph: &listed}); err != nil {
		return nil, fmt.Errorf("the cabling: %w", err)
	}
	for _, node := range cabling.Graph.Nodes {
		for _, end := range ends[node.Name] {
			if end.LineRate().V == 0 {
				cabling.UnknownRates[graph.PortID(len(cabling.PortNames))] = true
			}
			names := slices.Compact([]string{end.Port.Name, end.Alias})
			cabling.PortNames = append(cabling.PortNames,
				slices.DeleteFunc(names, func(name string) bool { return name == "" || name[0] == '#' }))
		}
	}
	return cabling, nil
}

func cablingOfSubnet(f *ib.Fabric) (*telemetry.Cabling, error) {
	g, err := graph.FromSubnet(&fabric.Topology{HostLinks: fabric.Cable{Delay: new(units.Microsecond)}}, f)
	if err != nil {
		return nil, err
	}
	claims := map[string][]graph.NodeID{}
	for id, node := range g.Nodes {
		if node.FirstPort == node.EndPort {
			continue
		}
		end := g.Ends[node.FirstPort]
		if f.IsSwitch(end.Node) {
			end.Port = 0
		}
		names := []string{
			f.Nodes[end.Node].GUID.String(),
			f.Port(end).GUID.String(),
			lidName(f.Port(end).LID),
			g.MachineName(graph.NodeID(id)),
		}
		for _, name := range names {
			claims[name] = slices.Compact(append(claims[name], graph.NodeID(id)))
		}
	}
	cabling := &telemetry.Cabling{
		Graph: g, DeviceAliases: map[string]graph.NodeID{}, UnknownRates: map[graph.PortID]bool{}, IsDiscovered: true,
	}
	for id, end := range g.Ends {
		if f.Port(end).Link.Rate() == 0 {
			cabling.UnknownRates[graph.PortID(id)] = true
		}
	}
	for name, nodes := range claims {
		if len(nodes) == 1 && name != lidName(0) && name != ib.GUID(0).String() {
			cabling.DeviceAliases[name] = nodes[0]
		}
	}
	// An adapter with two ports is two hosts, of which the first often has the adapter's own GUID.
	for id := range graph.NodeID(g.Hosts) {
		if guid := f.Port(g.Ends[g.Nodes[id].FirstPort]).GUID; guid != 0 {
			cabling.DeviceAliases[guid.String()] = id
		}
	}
	return cabling, nil
}

func lidName(lid ib.LID) string { return fmt.Sprint("lid ", uint16(lid)) }
