// Package plan computes the settings that make a fabric lossless, and says how it came to them.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/chip"
	"github.com/sluice/sluice/internal/site"
	"github.com/sluice/sluice/units"
)

// Request is what is asked of the fabric.
type Request struct {
	Lossless      site.Priorities // the lowest is RDMA's
	DSCP          int
	MTU           units.Bytes
	SmallPercent  float64
	Oversubscribe float64     // the headroom of all groups over the pool that they share; zero for no pool
	Scope         int         // the highest tier whose downlinks are lossless; zero for all
	System        site.System // to write for; empty for each switch's own
	// For links that the files give none for.
	Rate   units.Rate
	Length units.Length

	Tuned *Tuned // optional
}

// Tuned is settings that were found by simulation. What it lacks is planned as usual.
type Tuned struct {
	Alpha      units.Ratio
	Marking    map[units.Rate]site.RED
	DCQCN      map[string]int64 // by the names that NICs have for them
	QueuePairs int
}

// Plan is a site as it should be, and the working.
type Plan struct {
	Version  int      `json:"version"`
	Fits     bool     `json:"fits"`
	Switches []*Kind  `json:"switches"`
	Hosts    *Hosts   `json:"hosts"` // nil unless it fits
	Assumed  []string `json:"assumed"`

	Site *site.Site `json:"-"`
}

// The classes that are kept lossy.
const (
	ordinaryClass site.Class = 0
	cnpClass      site.Class = 6
	cnpDSCP                  = 48
)

var planned = &site.Origin{Key: "the plan"}

func is[T any](value T) site.Value[T] { return site.Is(value, planned) }

type planner struct {
	Request
	*Plan
	given *site.Site
	tiers map[*site.Device]int
}

// Make plans every switch of a site whose ports are known. It does not change the site.
func Make(given *site.Site, r Request) (*Plan, error) {
	if r.Lossless == 0 || r.Lossless.Has(ordinaryClass) || r.Lossless.Has(cnpClass) || r.DSCP == cnpDSCP || r.DSCP == 0 {
		return nil, errors.New("priority 0 and DSCP 0 are for ordinary traffic, and priority 6 and DSCP 48 for CNPs; choose others")
	}
	p := planner{r, &Plan{Version: 1, Fits: true, Assumed: []string{}}, given, given.Tiers()}
	kindOf, err := p.sortSwitches()
	if err != nil {
		return nil, err
	}
	for _, k := range p.Switches {
		if k.divide(r); !k.fits() {
			p.Fits, k.GiveUp = false, k.options(r)
		}
	}
	if !p.Fits {
		return p.Plan, nil
	}
	p.chooseAlphas()
	p.takeTuned()
	p.Hosts = p.planHosts()
	p.Site = p.build(kindOf)
	return p.Plan, nil
}

func (p *planner) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.Assumed, text) {
		p.Assumed = append(p.Assumed, text)
	}
}

// inUse is the ports that have links, or if none has, all that are up.
func inUse(d *site.Device) []site.End {
	ends := slices.DeleteFunc(d.Ends(), func(e site.End) bool { return e.Port.Name == "" })
	if linked := slices.DeleteFunc(slices.Clone(ends), func(e site.End) bool { return e.Link == nil }); len(linked) > 0 {
		return linked
	}
	return ends
}

// sortSwitches gives those with the same chip, role and ports one Kind.
func (p *planner) sortSwitches() (map[*site.Device]*Kind, error) {
	kindOf, alike := map[*site.Device]*Kind{}, map[string]*Kind{}
	for _, d := range p.given.Devices {
		if d.Kind != site.Switch || d.System == site.Table || d.System == "" && !p.given.Cabled || len(inUse(d)) == 0 {
			continue
		}
		if !d.Chip.Known() || d.Chip.V.Name == "scenario" {
			return nil, fmt.Errorf("the chip of %s is not known; name one with --chip: %s, or a file", d.Name, strings.Join(chip.Names(), ", "))
		}
		if !d.Chip.Certain() {
			p.assume("%s", d.Chip.From.Assumed)
		}
		k := &Kind{Chip: d.Chip.V.Name, chip: d.Chip.V, role: cmp.Or(d.Role.V, fmt.Sprint("tier ", p.tiers[d]))}
		for _, end := range inUse(d) {
			link, err := p.linkOf(end)
			if err != nil {
				return nil, err
			}
			k.count(link, p.level(end))
		}
		signature := k.signature()
		if alike[signature] == nil {
			alike[signature], p.Switches = k, append(p.Switches, k)
		}
		kindOf[d], alike[signature].Names = alike[signature], append(alike[signature].Names, d.Name)
	}
	if p.Switches == nil {
		return nil, errors.New("these files have no switch with ports; add its configuration, the cabling or a scenario")
	}
	return kindOf, nil
}

// level is 1 for a host's link, 2 for a rack switch's uplink, and so on.
func (p *planner) level(end site.End) int {
	peer, linked := end.Peer()
	if !linked || end.Kind == site.Host || peer.Kind == site.Host {
		return 1
	}
	return max(2, p.tiers[end.Device], p.tiers[peer.Device])
}

func (p *planner) linkOf(end site.End) (chip.Link, error) {
	rate, length := end.LineRate(), end.Length()
	if !rate.Known() && p.Rate == 0 {
		return chip.Link{}, fmt.Errorf("the speed of %v is not known; give it in the cabling, or with --rate", end)
	}
	if !length.Known() {
		p.assume("cables of no known length are %v (--length)", p.Length)
	}
	link := chip.Link{Rate: rate.Or(p.Rate), Cable: (length.Or(p.Length) + units.Metre - 1) / units.Metre * units.Metre, MTU: p.MTU}
	link.Cable, link.EightLanes = max(link.Cable, units.Metre), end.Lanes.V == 8 || !end.Lanes.Known() && link.Rate >= 400*units.Gbps
	return link, nil
}
