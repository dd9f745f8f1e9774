package collect

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/format/openconfig"
	"github.com/sluice/sluice/internal/format/switchshow"
	"github.com/sluice/sluice/internal/format/transcript"
)

// readVendors has one for each switch in an answer, or none if it is of SONiC, of a host, or of nothing known.
func readVendors(answer transcript.Answer) (all []*saved, err error) {
	newSaved := func(counters *switchstat.Switch) *saved {
		s := emptySaved(answer)
		s.vendor = counters
		return s
	}
	shown, err := switchshow.Read(answer.File, answer.Command)
	if err != nil {
		return nil, err
	} else if !shown.IsEmpty() {
		return []*saved{newSaved(shown)}, nil
	}
	targets, err := openconfig.Read(answer.File)
	for _, target := range targets {
		s := newSaved(&target.Switch)
		if s.at == 0 {
			s.at = target.At
		}
		// The prompt is that of the machine that ran gnmic.
		if target.Name != "" {
			s.device = ""
		}
		if len(targets) > 1 || isTelling(target.Name) && !strings.Contains(target.Name, ":") {
			s.device = target.Name
			s.isOneOfSeveral = len(targets) > 1
		}
		all = append(all, s)
	}
	return all, err
}

// addVendorSwitch reports whether the switch had any counter that can be used.
func (r *Result) addVendorSwitch(d *directory, name string, at telemetry.Instant, counters *switchstat.Switch) bool {
	r.noteUnusable(name, counters.Flaws...)
	s := counters.Snapshot(d.cabledPorts(name))
	if len(s.Lanes) == 0 {
		r.noteUnusable(name, "none of its interfaces is a physical port with counters that Sluice knows")
		return false
	}
	s.Device = name
	s.At = at
	r.note(name, counters.Remarks(&s)...)
	r.Snapshots = append(r.Snapshots, s)
	return true
}

// cabledPorts has the cabling's names for a switch's ports, by their full names. Containerlab's eth1_1 is Ethernet1/1.
func (d *directory) cabledPorts(name string) map[string]string {
	id, known := d.node(name)
	if !known {
		return nil
	}
	ports := map[string]string{}
	for port := range d.Graph.PortsOf(id) {
		for _, own := range d.NamesOf(port) {
			ports[switchstat.FullName(own)] = own
			ports[switchstat.FullName(strings.ReplaceAll(own, "_", "/"))] = own
		}
	}
	return ports
}

// keepSharedCounts takes out the counts that are added to others, and that another reading lacks. Their whole past
// would look like one interval's gain.
func (r *round) keepSharedCounts(others []*round) {
	note := func(device, what string) {
		text := what + " is in only one reading; save the same commands both times, and whole"
		r.notes = append(r.notes, Note{Device: device, Text: text, IsUnusable: true})
	}
	for _, other := range others {
		for _, name := range slices.Sorted(maps.Keys(r.switches)) {
			if other.switches[name] == nil {
				continue
			}
			if first := r.switches[name].vendor.KeepShared(&other.switches[name].vendor); first != "" {
				note(name, first)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(r.hosts)) {
			if other.hosts[name] != nil && keepSharedFEC(&r.hosts[name].Host, &other.hosts[name].Host) {
				note(name, "a count of FEC")
			}
		}
	}
}

func keepSharedFEC(own, other *hoststat.Host) (tookOut bool) {
	for nic, counts := range own.NICs {
		for _, name := range hoststat.FECCounts {
			_, isHere := counts[name]
			_, isThere := other.NICs[nic][name]
			if isHere && !isThere && other.NICs[nic] != nil {
				delete(counts, name)
				tookOut = true
			}
		}
	}
	return tookOut
}
