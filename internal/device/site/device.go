package site

import (
	"cmp"
	"net/netip"

	"github.com/sluice/sluice/internal/device/chip"
)

// Kind is what a device is. Its zero value is not known.
type Kind uint8

// The kinds of device.
const (
	Switch Kind = iota + 1
	Host
)

// System is the operating system, or other source, whose files describe a device.
type System string

// The systems.
const (
	SONiC    System = "sonic"
	NVUE     System = "nvue"
	EOS      System = "eos"
	NXOS     System = "nxos"
	OS10     System = "os10"
	Junos    System = "junos"
	Linux    System = "linux"
	Scenario System = "scenario"
	Table    System = "table" // a vendor's table of headroom, with a port for each row
)

// SizesOwnBuffers reports whether the system works out its own headroom and pools, and has commands for the rest.
func (s System) SizesOwnBuffers() bool { return s == EOS || s == NXOS || s == OS10 || s == Junos }

// Device is a switch or a host.
type Device struct {
	Name   string // empty while its files do not say
	Kind   Kind
	System System // empty if it has no file
	Files  []string
	Role   Value[string]
	Model  Value[string] // the hardware, in the vendor's words
	Chip   Value[*chip.Chip]
	// Address is that of a host in a scenario. It is not valid if none is given.
	Address netip.Addr

	// ListsNeighbours says that the device's own table of LLDP was read, so it has no other links to switches.
	ListsNeighbours bool

	Ports []*Port
	// AnyPort holds for the ports that are not listed, and for whatever the listed ones do not know.
	AnyPort Port
	Pools   []*Pool

	// DropsFloods says that a switch drops lossless packets in place of flooding them.
	DropsFloods Value[bool]
	// KeepsPCP says that the VLAN priority survives the hop to another switch, where Domain cannot.
	KeepsPCP Value[bool]
	RDMA     RDMA
	Features Features
	// Unread lists the lines that bear on RDMA and were not understood.
	Unread []Unread
}

// Port finds a listed port, or returns nil.
func (d *Device) Port(name string) *Port {
	for _, port := range d.Ports {
		if port.Name == name {
			return port
		}
	}
	return nil
}

// AddPort finds a port, and lists it if it is new.
func (d *Device) AddPort(name string) *Port {
	port := d.Port(name)
	if port == nil {
		port = &Port{Name: name}
		d.Ports = append(d.Ports, port)
	}
	return port
}

// Fill takes from another description of the device what this one does not know.
func (d *Device) Fill(other *Device) {
	d.Kind = cmp.Or(d.Kind, other.Kind)
	d.System = cmp.Or(d.System, other.System)
	d.Files = append(d.Files, other.Files...)
	d.ListsNeighbours = d.ListsNeighbours || other.ListsNeighbours
	d.Role.Fill(other.Role)
	d.Model.Fill(other.Model)
	d.Chip.Fill(other.Chip)
	d.DropsFloods.Fill(other.DropsFloods)
	d.AnyPort.Fill(&other.AnyPort)
	d.RDMA.Fill(&other.RDMA)
	d.Features.Fill(&other.Features)
	d.Unread = append(d.Unread, other.Unread...)
	for _, port := range other.Ports {
		own := d.AddPort(port.Name)
		own.Alias = cmp.Or(own.Alias, port.Alias)
		own.Down = own.Down || port.Down
		own.Fill(port)
	}
	if d.Pools == nil {
		d.Pools = other.Pools
	}
}
