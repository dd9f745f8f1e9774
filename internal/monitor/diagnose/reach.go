package diagnose

import (
	"iter"
	"math/big"
)

// A reach is where an incident is felt. A host in it is affected itself. A switch in it stands for its links to higher
// switches, and so for all traffic between the hosts below it and the rest.
type reach struct {
	touched []deviceID
	causing []deviceID // where the traffic that causes the incident is
	// cutsTraffic says that a link was in use when it went down, so that packets were lost.
	cutsTraffic bool
}

// lowerEnds is the end of a link that is nearer to the hosts, or both if neither is.
func (f *fabric) lowerEnds(id portID) []deviceID {
	own := f.ports[id].device
	other := f.across(id)
	if other == noDevice {
		if f.devices[own].isHost {
			return []deviceID{own}
		}
		return nil
	}
	switch tiers := f.tiers(); {
	case tiers[own] < tiers[other]:
		return []deviceID{own}
	case tiers[own] > tiers[other]:
		return []deviceID{other}
	}
	return []deviceID{own, other}
}

// hostsOn are those cabled to a switch.
func (f *fabric) hostsOn(id deviceID) (hosts []deviceID) {
	for _, own := range f.devices[id].ports {
		if f.facesHost(own) {
			hosts = append(hosts, f.across(own))
		}
	}
	return hosts
}

// listAffected gives an incident some hosts that suffer from it, and some links on which all traffic does.
// It lists those hosts first, and then the hosts of the racks that depend on the links.
func (f *fabric) listAffected(i *Incident, hosts []deviceID, links ...portID) {
	var seen deviceSet
	seen.add(i.touched...)
	touch := func(devices []deviceID) {
		for _, id := range devices {
			if seen.add(id) {
				i.touched = append(i.touched, id)
			}
		}
	}
	touch(hosts)
	for _, id := range links {
		touch(f.lowerEnds(id))
	}
	affected := f.hostsIn(i.touched)
	i.Hosts = f.names(affected)
	i.HostCount = len(affected)
}

// hostsIn lists the hosts among some devices, and then those of the switches among them, each once.
func (f *fabric) hostsIn(devices []deviceID) (hosts []deviceID) {
	var listed deviceSet
	for _, id := range devices {
		if f.devices[id].isHost && listed.add(id) {
			hosts = append(hosts, id)
		}
	}
	for _, id := range devices {
		for _, host := range f.hostsOn(id) {
			if !f.devices[id].isHost && listed.add(host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// A deviceSet takes a bit for each device, since an incident may reach all of a large fabric, and is long kept.
type deviceSet struct{ bits big.Int }

func (s *deviceSet) has(id deviceID) bool { return s.bits.Bit(int(id)) == 1 }

// add reports whether any of the devices is new.
func (s *deviceSet) add(devices ...deviceID) (hasGrown bool) {
	for _, id := range devices {
		if !s.has(id) {
			s.bits.SetBit(&s.bits, int(id), 1)
			hasGrown = true
		}
	}
	return hasGrown
}

func (s *deviceSet) all() iter.Seq[deviceID] {
	return func(yield func(deviceID) bool) {
		for id := range deviceID(s.bits.BitLen()) {
			if s.has(id) && !yield(id) {
				return
			}
		}
	}
}
