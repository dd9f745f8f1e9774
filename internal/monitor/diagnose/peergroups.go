package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/units"
)

// A peerGroup is links that are built alike. Its zero value is none.
type peerGroup struct {
	tiers     [2]int // of the ends, from 1 for a host
	device    string // that they all are at, if any
	hostsPort string // what uncabled hosts all call it
}

// peerGroupsOf has the closer peers first. An uncabled port of a switch may lead anywhere, and has none.
func (f *fabric) peerGroupsOf(id portID, tiers []int) [2]peerGroup {
	own := f.ports[id].device
	other := f.across(id)
	if other == noDevice {
		if !f.devices[own].isHost {
			return [2]peerGroup{}
		}
		machine, adapter, _ := strings.Cut(f.devices[own].name, " ") // InfiniBand's are such as gpu1 mlx5_0
		return [2]peerGroup{{hostsPort: adapter + ":" + f.ports[id].names[0]}, {device: machine}}
	}
	if tiers[other] < tiers[own] {
		own, other = other, own
	}
	between := [2]int{tiers[own], tiers[other]}
	if f.devices[own].isHost {
		own = other
	}
	return [2]peerGroup{{tiers: between, device: f.devices[own].name}, {tiers: between}}
}

// tiers is each device's distance from the hosts, plus one. It is -1 for those that reach none.
func (f *fabric) tiers() []int {
	if len(f.knownTiers) == len(f.devices) {
		return f.knownTiers
	}
	tiers := slices.Repeat([]int{-1}, len(f.devices))
	f.knownTiers = tiers
	var queue []deviceID
	for id := range deviceID(len(f.devices)) {
		if f.devices[id].isHost {
			tiers[id] = 1
			queue = append(queue, id)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, id := range f.devices[queue[0]].ports {
			if next := f.across(id); next != noDevice && tiers[next] < 0 {
				tiers[next] = tiers[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
	return tiers
}

// rateCounts is how many links of a group have each rate.
type rateCounts map[units.Rate]int

// usual is the rate of the group, if those below it are too few to be a design: one, or a quarter at most. With under
// three links nothing is usual.
func (c rateCounts) usual() (rate units.Rate, isGroup bool) {
	total := 0
	slower := 0
	for own, count := range c {
		total += count
		if cmp.Or(cmp.Compare(count, c[rate]), cmp.Compare(own, rate)) > 0 {
			rate = own
		}
	}
	for own, count := range c {
		if own < rate {
			slower += count
		}
	}
	if slower > max(1, total/4) {
		rate = 0
	}
	return rate, total >= 3
}
