package hoststat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// FamilyPrefix and a maker is 1 among the counts of an interface or a port whose names were translated.
const FamilyPrefix = "family/"

// A translation is a synonym for one priority, and the family that it is of.
type translation struct {
	synonym
	terms  []string
	marker string
}

// A glossary has the translations of all families for one kind of counts.
type glossary struct {
	translations []translation
	byOwnName    map[string]translation
}

var (
	statisticsGlossary = newGlossary(func(f *family) []synonym { return f.statistics })
	countersGlossary   = newGlossary(func(f *family) []synonym { return f.counters })
)

func newGlossary(tableOf func(*family) []synonym) *glossary {
	g := &glossary{byOwnName: map[string]translation{}}
	for _, f := range families {
		for _, s := range forEachPriority(tableOf(f)) {
			t := translation{s, strings.Split(s.own, "+"), FamilyPrefix + f.maker}
			g.translations = append(g.translations, t)
			for _, name := range t.terms {
				g.byOwnName[name] = t
			}
		}
	}
	return g
}

func forEachPriority(table []synonym) (all []synonym) {
	for _, s := range table {
		if !strings.Contains(s.known, "*") {
			all = append(all, s)
			continue
		}
		for priority := range priorityCount {
			one := s
			one.known = strings.Replace(s.known, "*", strconv.Itoa(priority), 1)
			one.own = strings.Replace(s.own, "*", strconv.Itoa(priority), 1)
			all = append(all, one)
		}
	}
	return all
}

func (g *glossary) has(name string) bool { return g.byOwnName[name].known != "" }

// translate leaves a count alone that is also there under its known name, and takes out every name of a family.
func (g *glossary) translate(c Counts) {
	var found []string
	for name := range c {
		if g.has(name) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	for _, name := range found {
		if t := g.byOwnName[name]; !t.isCommon {
			c[t.marker] = 1
		}
	}
	for _, name := range found {
		t := g.byOwnName[name]
		if _, isThere := c[t.known]; isThere || c[t.marker] == 0 {
			continue
		}
		if total, present := c.sum(c.those(t.terms)...); present {
			c[t.known] = total / max(1, t.divisor)
		}
	}
	for _, name := range found {
		delete(c, name)
	}
}

// IsAmbiguous reports whether a statistic means different things under different drivers. Some list it twice.
func IsAmbiguous(name string) bool { return statisticsGlossary.byOwnName[name].isCommon }

// TranslateNIC gives the statistics of one interface the names under which the rest of the package knows them.
func (c Counts) TranslateNIC() {
	statisticsGlossary.translate(c)
	if c.family() == broadcom {
		c.dropRepeatedBytes("tx", portBytesSent)
		c.dropRepeatedBytes("rx", portBytesReceived)
	}
	if c.hasDriversStatistic() {
		delete(c, UnknownNames)
	}
}

// dropRepeatedBytes is for bnxt_en, which gives each priority the bytes of the queue that it is mapped to. Of those
// that share a queue, the lowest keeps the count. Without a map, all stay at zero however busy the port is.
func (c Counts) dropRepeatedBytes(way, whole string) {
	nameOf := func(priority int) string { return fmt.Sprintf("%s_prio%d_bytes", way, priority) }
	var seen []uint64
	for priority := range priorityCount {
		if bytes := c[nameOf(priority)]; slices.Contains(seen, bytes) {
			delete(c, nameOf(priority))
		} else if bytes > 0 {
			seen = append(seen, bytes)
		}
	}
	for priority := 0; seen == nil && c[whole] > 0 && priority < priorityCount; priority++ {
		delete(c, nameOf(priority))
	}
}

// TranslatePort gives the counters of one RDMA port the names under which the rest of the package knows them.
func (c Counts) TranslatePort() {
	countersGlossary.translate(c)
	if c.hasTransportCounter() {
		delete(c, UnknownNames)
	}
}

// family is nil for mlx5, whose names need no translation, and for a driver that is not known.
func (c Counts) family() *family {
	for _, f := range families {
		if c[FamilyPrefix+f.maker] > 0 {
			return f
		}
	}
	return nil
}

// notOfMlx5 are the known counts that only a translation gives.
var notOfMlx5 = []string{
	portBytesSent, portBytesReceived, portFramesSent, portFramesReceived, summedPFCSent, summedPFCReceived,
	stompedFrames, resentSegments,
}

// ownNames lists what a family calls a known count. The family of mlx5 is nil.
func (f *family) ownNames(known string) (names []string) {
	if f == nil && !slices.Contains(notOfMlx5, known) || slices.Contains(FECCounts, known) {
		names = []string{known}
	}
	for _, t := range slices.Concat(statisticsGlossary.translations, countersGlossary.translations) {
		if f != nil && t.marker == FamilyPrefix+f.maker && t.known == known {
			names = append(slices.Clone(t.terms), names...)
		}
	}
	return names
}

// counterNames has, by family and priority, the names of all the counts that may go into each counter.
var counterNames = sync.OnceValue(func() map[*family]*[telemetry.WholePort + 1]telemetry.Names {
	all := map[*family]*[telemetry.WholePort + 1]telemetry.Names{}
	ofWholePort := slices.Concat(roceRules, nicRules, wholeDropRules, wholePauseRules, summedPauseRules)
	for _, f := range append([]*family{nil}, families...) {
		all[f] = new([telemetry.WholePort + 1]telemetry.Names)
		for priority, rules := range append(priorityRules[:], ofWholePort) {
			all[f][priority] = f.namesIn(rules)
		}
	}
	return all
})

func (f *family) namesIn(rules []Rule) (names telemetry.Names) {
	lists := map[telemetry.Counter][]string{}
	for _, r := range rules {
		for _, known := range r.Names {
			for _, own := range f.ownNames(known) {
				if !slices.Contains(lists[r.Counter], own) {
					lists[r.Counter] = append(lists[r.Counter], own)
				}
			}
		}
	}
	for counter, list := range lists {
		names[counter] = strings.Join(list, ", ")
	}
	return names
}
