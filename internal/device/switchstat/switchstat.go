// Package switchstat is a switch's counters under the names that its vendor gives them, and the tables that turn
// those into telemetry. SONiC's are in package countersdb, since its database is read whole.
package switchstat

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
)

// Place is a queue or a priority of a port, or with telemetry.WholePort the port itself.
type Place struct {
	Port     string
	Priority telemetry.Priority
}

// Whole is the place of a port's own counters.
func Whole(port string) Place { return Place{port, telemetry.WholePort} }

// In is the place of one of the port's priorities. It is nowhere unless the number is from 0 to 7.
func (p Place) In(number string) Place {
	priority, err := strconv.ParseUint(number, 10, 3)
	if err != nil {
		return Place{}
	}
	return Place{p.Port, telemetry.Priority(priority)}
}

// Switch is one reading. Its zero value is empty.
type Switch struct {
	// Flaws say what is wrong with the files, though counters could be taken from them.
	Flaws []string
	// ListsWatchdogs says that it has the list of the queues whose watchdog has fired, so that no other's has.
	ListsWatchdogs bool

	counts  map[Place]hoststat.Counts
	vendors map[*Vendor]bool
}

// The counts that stand for a port's words of state.
const (
	isUp      = "is up"
	isEnabled = "is enabled"
	rateMbps  = "rate in Mb/s"
)

// Set takes a value as it was printed. A name that the vendor's table lacks is kept only if its value is a count.
// A place without a port is passed over.
func (s *Switch) Set(v *Vendor, at Place, name, text string) error {
	if at.Port == "" {
		return nil
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case slices.Contains(v.operStates, name):
		s.at(v, at)[isUp] = telemetry.OneIf(word == "up" || word == "connected")
	case slices.Contains(v.adminStates, name):
		s.at(v, at)[isEnabled] = telemetry.OneIf(!strings.Contains(word, "down") && !strings.Contains(word, "disabled") ||
			word == "errdisabled")
	case slices.Contains(v.speeds, name):
		if mbps := parseSpeed(word); mbps > 0 {
			s.at(v, at)[rateMbps] = mbps
		}
	case slices.Contains([]string{"-", "--", "n/a"}, word):
	case v.uses(name) || isCount.MatchString(text):
		return s.at(v, at).Parse(name, text)
	}
	return nil
}

// Add is Set for a count that is printed in parts.
func (s *Switch) Add(v *Vendor, at Place, name, text string) error {
	var part Switch
	err := part.Set(v, at, name, text)
	for name, value := range part.Counts(at) {
		s.at(v, at)[name] += value
	}
	return err
}

var (
	isCount = regexp.MustCompile(`^\d{1,19}$`)
	speed   = regexp.MustCompile(`(?:^|[ _:])(\d{1,6}) ?([gm])b`)
)

// parseSpeed takes such as 100 gb/s, 40gbps and speed_400gb. It gives zero for anything else.
func parseSpeed(text string) (mbps uint64) {
	match := speed.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	mbps, _ = strconv.ParseUint(match[1], 10, 64) // it has at most six digits
	if match[2] == "g" {
		mbps *= 1000
	}
	return mbps
}

func (s *Switch) at(v *Vendor, at Place) hoststat.Counts {
	s.addVendor(v)
	return s.add(at)
}

func (s *Switch) addVendor(v *Vendor) {
	if s.vendors == nil {
		s.vendors = map[*Vendor]bool{}
	}
	s.vendors[v] = true
}

func (s *Switch) add(at Place) hoststat.Counts {
	at.Port = FullName(at.Port)
	if s.counts == nil {
		s.counts = map[Place]hoststat.Counts{}
	}
	if s.counts[at] == nil {
		s.counts[at] = hoststat.Counts{}
	}
	return s.counts[at]
}

// Counts are those of a place, under the vendor's names. They must not be changed.
func (s *Switch) Counts(at Place) hoststat.Counts {
	return s.counts[Place{FullName(at.Port), at.Priority}]
}

// IsEmpty reports whether nothing was read.
func (s *Switch) IsEmpty() bool { return len(s.counts) == 0 && !s.ListsWatchdogs }

// Merge lays another reading over this one.
func (s *Switch) Merge(other *Switch) {
	for at, counts := range other.counts {
		maps.Copy(s.add(at), counts)
	}
	for v := range other.vendors {
		s.addVendor(v)
	}
	s.Flaws = append(s.Flaws, other.Flaws...)
	s.ListsWatchdogs = s.ListsWatchdogs || other.ListsWatchdogs
}

// places are in order of port, and then of priority.
func (s *Switch) places() []Place {
	return slices.SortedFunc(maps.Keys(s.counts), func(a, b Place) int {
		return cmp.Or(site.CompareNames(a.Port, b.Port), strings.Compare(a.Port, b.Port),
			cmp.Compare(a.Priority, b.Priority))
	})
}

// KeepShared takes out the counts that another reading of the same port lacks, since a counter that is made of other
// counts each time would seem to jump. It describes the first of them, or returns nothing.
func (s *Switch) KeepShared(other *Switch) (first string) {
	ports := map[string]bool{}
	for at := range other.counts {
		ports[at.Port] = true
	}
	for _, at := range s.places() {
		for _, name := range slices.Sorted(maps.Keys(s.counts[at])) {
			_, isShared := other.counts[at][name]
			if !isShared && ports[at.Port] && s.isPhysical(at.Port) && s.compares(name) {
				first = cmp.Or(first, name+" of "+at.Port)
				delete(s.counts[at], name)
			}
		}
	}
	return first
}

// compares reports whether a count goes into a counter that only rises, and that a sound source gives every time.
func (s *Switch) compares(name string) bool {
	for v := range s.vendors {
		if c, isUsed := v.counterOf[name]; isUsed && !c.IsLevel() && !watchdogCounters.Has(c) {
			return true
		}
	}
	return false
}

var abbreviated = regexp.MustCompile(`^(?i:e|et|eth|ethernet) ?(\d[\d/]*)$`)

// FullName spells out such as Et1/1 and Eth1/1, as EOS and NX-OS abbreviate them in tables.
func FullName(port string) string {
	if match := abbreviated.FindStringSubmatch(port); match != nil {
		return "Ethernet" + match[1]
	}
	return port
}

// isPhysical tells the ports of the fabric from bundles, whose counts repeat their members', and from those for
// management.
func (s *Switch) isPhysical(port string) bool {
	for v := range s.vendors {
		if v.physical.MatchString(port) {
			return true
		}
	}
	return false
}
