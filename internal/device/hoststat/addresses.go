package hoststat

import (
	"maps"
	"slices"
	"strings"
)

// AddressPrefix and an IP address is 1 among the counts of the interface that has it.
const AddressPrefix = "address/"

// KeepOnly narrows the reading of a machine to the interface that has an address, and its RDMA ports. It does nothing
// if no interface is known to have it.
func (h *Host) KeepOnly(address string) {
	names := slices.Sorted(maps.Keys(h.NICs))
	i := slices.IndexFunc(names, func(name string) bool { return h.NICs[name][AddressPrefix+address] > 0 })
	if i < 0 {
		return
	}
	maps.DeleteFunc(h.NICs, func(name string, _ Counts) bool { return name != names[i] })
	maps.DeleteFunc(h.Ports, func(_ PortID, port *Port) bool { return port.Interface != names[i] })
	maps.DeleteFunc(h.Failed, func(name string, _ bool) bool {
		ofPort := slices.ContainsFunc(h.PortIDs(), func(id PortID) bool { return id.Device == name })
		return name != names[i] && !ofPort
	})
}

// Addresses lists those of all the interfaces.
func (h *Host) Addresses() (all []string) {
	for _, counts := range h.NICs {
		for name := range counts {
			if address, ok := strings.CutPrefix(name, AddressPrefix); ok {
				all = append(all, address)
			}
		}
	}
	return all
}
