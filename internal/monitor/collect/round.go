package collect

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/format/countersdb"
)

// round is the content of a folder, device by device.
type round struct {
	*directory
	hosts    map[string]*savedHost
	switches map[string]*savedSwitch
	subnet   *subnetRound
	notes    []Note
}

type savedHost struct {
	hoststat.Host
	stamp
	zerosHidden []string // the interfaces of which a filter left them out
}

type savedSwitch struct {
	dumped, shown countersdb.DB
	vendor        switchstat.Switch
	stamp
}

// owner is what a file's path says of whose it is.
type owner struct {
	name   string
	isHost bool
}

// partName matches what, in the name of a file, is a part of a device.
var partName = regexp.MustCompile(`[-_.]?(Ethernet\d+|swp\d+(s\d+)?|ionic_\d+|bnxt_re\d+|irdma\d+|mlx\d_\d+|roce[pPs]\d\w*|pfc\d\b)`)

func (c *folderContent) ownerOf(s *saved, isHost bool) owner {
	dir, name := filepath.Split(s.path)
	if above, _, inTree := strings.Cut(filepath.ToSlash(s.path), "/class/infiniband/"); inTree {
		dir = strings.TrimSuffix(above, "/sys")
		name = "sysfs"
	}
	return owner{c.Owner(filepath.Join(dir, cmp.Or(partName.ReplaceAllString(name, ""), "counters"))), isHost}
}

func (s *saved) ownNames(isHost bool) []string {
	if isHost {
		return append(namesInReading(s.host), s.device)
	}
	return []string{s.dump.Hostname(), s.dump.Device, s.device}
}

// sort gives a file that does not name its device the name that the others of its owner agree on.
func (c *folderContent) sort(d *directory) *round {
	r := &round{
		directory: d,
		hosts:     map[string]*savedHost{},
		switches:  map[string]*savedSwitch{},
		subnet:    newSubnetRound(d),
	}
	c.Know(slices.Collect(maps.Keys(d.byName)))
	type part struct {
		*saved
		owner
	}
	var parts []part
	said := map[owner][]string{}
	for _, s := range c.saved {
		r.subnet.add(s.report, c.stampOf(s))
		for isHost, has := range map[bool]bool{true: !s.host.IsEmpty(), false: s.isOfSwitch()} {
			if has {
				p := part{s, c.ownerOf(s, isHost)}
				parts = append(parts, p)
				if isTelling(d.pick(s.ownNames(isHost)...)) {
					said[p.owner] = slices.Compact(append(said[p.owner], d.pick(s.ownNames(isHost)...)))
				}
			}
		}
	}
	for _, p := range parts {
		names := p.ownNames(p.isHost)
		if agreed := said[p.owner]; len(agreed) == 1 {
			names = append(names, agreed[0])
		}
		name := d.pick(append(names, p.name)...)
		if p.isOneOfSeveral {
			name = d.pick(p.device)
		}
		if p.isHost {
			r.addHost(cmp.Or(name, "host"), p.saved, c.stampOf(p.saved))
		} else {
			r.addSwitch(cmp.Or(name, "switch"), p.saved, c.stampOf(p.saved))
		}
	}
	r.notes = append(r.notes, c.unusable...)
	for _, path := range c.Files {
		if why := c.useless[path]; why != "" {
			text := path + " is passed over: " + why
			r.notes = append(r.notes, Note{Text: text, IsUnusable: c.meantAsCounters[path], File: path})
		}
	}
	return r
}

func (r *round) addHost(name string, s *saved, when stamp) {
	h := r.hosts[name]
	if h == nil {
		h = &savedHost{}
		r.hosts[name] = h
	}
	for nic, counts := range s.host.NICs {
		if s.hidesZeros {
			h.zerosHidden = append(h.zerosHidden, nic)
		}
		for counter, value := range counts {
			if earlier, twice := h.NICs[nic][counter]; twice && earlier != value {
				text := fmt.Sprintf("%s has a second reading of %s, which replaces the first",
					s.path, cmp.Or(nic, "an interface that it does not name"))
				r.notes = append(r.notes, Note{Device: name, Text: text})
				h.stamp = stamp{}
				break
			}
		}
	}
	h.Merge(s.host)
	h.stamp = h.or(when)
}

// addHiddenZeros takes what another reading shows, and a filter hid from this one, to be zero.
func (r *round) addHiddenZeros(others []*round) {
	for name, h := range r.hosts {
		for _, nic := range h.zerosHidden {
			for _, other := range others {
				if other.hosts[name] == nil || !slices.Contains(other.hosts[name].zerosHidden, nic) {
					continue
				}
				for counter := range other.hosts[name].NICs[nic] {
					h.NICs[nic][counter] += 0
				}
			}
		}
	}
}

// addQuietWatchdogs takes the queues that show pfcwd stats left out, and another reading has, to be at zero.
func (r *round) addQuietWatchdogs(others []*round) {
	for name, sw := range r.switches {
		for _, other := range others {
			if other.switches[name] != nil {
				sw.shown.AddQuietWatchdogs(&other.switches[name].shown)
			}
		}
	}
}

func (r *round) addSwitch(name string, s *saved, when stamp) {
	sw := r.switches[name]
	if sw == nil {
		sw = &savedSwitch{}
		r.switches[name] = sw
	}
	sw.dumped.Merge(&s.dump.DB)
	sw.shown.Merge(s.shown)
	sw.vendor.Merge(s.vendor)
	if s.dump.HasCounters() || s.shown.HasCounters() || !s.vendor.IsEmpty() { // a configuration may be of any age
		sw.stamp = sw.or(when)
	}
	if s.dump.Nameless {
		text := s.path + " has the counters of a port, and does not say which; " +
			"put a name such as Ethernet0 in the file's"
		r.notes = append(r.notes, Note{Device: name, Text: text, IsUnusable: true, File: s.path})
	}
}

func (r *round) result(ask Ask) (result Result, byFileTime []string) {
	stamps := maps.Clone(r.subnet.stamps)
	spoke := map[string]bool{}
	for _, name := range slices.SortedFunc(maps.Keys(r.switches), site.CompareNames) {
		sw := r.switches[name]
		sw.shown.Merge(&sw.dumped) // whose counts sonic-clear does not touch
		if sw.shown.LacksNames() {
			result.noteUnusable(name, "its dump lacks "+countersdb.PortNames+
				", without which nothing says whose the counters are")
		}
		if sw.shown.HasCounters() && result.addSwitch(name, sw.at, &sw.shown) {
			stamps[name] = sw.stamp
		} else if !sw.vendor.IsEmpty() && result.addVendorSwitch(r.directory, name, sw.at, &sw.vendor) {
			stamps[name] = sw.stamp
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(r.hosts), site.CompareNames) {
		first := len(result.Snapshots)
		result.addHost(r.directory, name, r.hosts[name].at, &r.hosts[name].Host, ask)
		for _, s := range result.Snapshots[first:] {
			stamps[s.Device] = r.hosts[name].stamp
			spoke[s.Device] = true
		}
	}
	// an adapter's own counters say more
	maps.DeleteFunc(r.subnet.ports, func(port subnetPort, _ hoststat.Counts) bool { return spoke[port.device] })
	result.addSubnet(r.subnet)
	result.Notes = append(result.Notes, r.notes...)
	for _, name := range slices.SortedFunc(maps.Keys(stamps), site.CompareNames) {
		if stamps[name].byFileTime {
			byFileTime = append(byFileTime, name)
		}
	}
	if byFileTime != nil {
		who := wording.FirstFew(byFileTime, 1)
		result.note("", "the files of "+who+" have no date, so the time of their last change is used")
	}
	return result, byFileTime
}
