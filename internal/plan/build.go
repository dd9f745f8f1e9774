package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/sluice/sluice/internal/chip"
	"github.com/sluice/sluice/internal/site"
	"github.com/sluice/sluice/units"
)

var portNames = map[site.System]*regexp.Regexp{site.SONiC: regexp.MustCompile(`^Ethernet\d+$`), site.NVUE: regexp.MustCompile(`^swp\d+(s\d+)?$`)}

func namedFor(system site.System, ends []site.End) bool {
	return !slices.ContainsFunc(ends, func(e site.End) bool { return !portNames[system].MatchString(e.Port.Name) })
}

// build makes the site that the plan describes.
func (p *planner) build(kindOf map[*site.Device]*Kind) *site.Site {
	made, ends := &site.Site{Cabled: p.given.Cabled}, map[*site.Port]site.End{}
	host := p.host()
	for _, given := range p.given.Devices {
		d := &site.Device{Name: given.Name, Kind: given.Kind, Role: given.Role}
		switch used := inUse(given); {
		case given.System == site.Table:
			continue
		case kindOf[given] != nil:
			p.configure(d, given, kindOf[given])
		case given.Kind == site.Host:
			d.System, d.AnyPort, d.RDMA = site.Linux, host.AnyPort, host.RDMA
			for i, end := range used {
				d.AddPort(end.Port.Name).Fill(&host.AnyPort)
				if given.System == site.Scenario {
					d.Ports[i].Name = fmt.Sprint("eth", i)
				}
			}
		default:
			for _, end := range used {
				d.AddPort(end.Port.Name)
			}
		}
		for i, end := range inUse(given) {
			ends[end.Port] = site.End{Device: d, Port: d.Ports[i]}
		}
		made.Devices = append(made.Devices, d)
	}
	for _, given := range p.given.Links {
		if link, err := p.linkOf(given.Ends[0]); given.Up() && err == nil {
			l := &site.Link{Ends: [2]site.End{ends[given.Ends[0].Port], ends[given.Ends[1].Port]}, Rate: is(link.Rate), Length: is(link.Cable), From: planned}
			if other, _ := p.linkOf(given.Ends[1]); other.Cable < link.Cable {
				l.Length.V = other.Cable
			}
			l.Ends[0].Link, l.Ends[1].Link, made.Links = l, l, append(made.Links, l)
		}
	}
	if !slices.ContainsFunc(made.Devices, func(d *site.Device) bool { return d.Kind == site.Host }) {
		made.Devices = append(made.Devices, host)
	}
	return made
}

// classifier is what every port has.
func (p *planner) classifier() site.Port {
	byDSCP, groups := *site.ByEights, new([site.Classes]site.Class)
	byDSCP[p.DSCP] = p.Lossless.List()[0]
	for _, priority := range p.Lossless.List() {
		groups[priority] = priority
	}
	return site.Port{
		MTU: is(p.MTU), Trust: is(site.TrustDSCP), ByDSCP: is(&byDSCP), GroupOf: is(groups), QueueOf: is(site.SameClass), Stops: is(site.SamePriority),
		PFC: is(p.Lossless), GlobalPause: is(false),
	}
}

func (p *planner) host() *site.Device {
	d := &site.Device{Name: "host", Kind: site.Host, System: site.Linux, AnyPort: p.classifier()}
	d.AnyPort.GroupOf = is(site.SameClass)
	for _, k := range p.Switches {
		for _, ports := range k.Ports {
			if ports.level == 1 {
				d.AnyPort.Cable = is(max(d.AnyPort.Cable.V, ports.link.Cable))
			}
		}
	}
	d.RDMA = site.RDMA{
		DSCP: is(p.DSCP), TrafficClass: is(p.Hosts.TrafficClass), CNPDSCP: is(cnpDSCP), CNPPriority: is(cnpClass),
		Timeout: is(chip.AckTimeout(p.Hosts.TimeoutExponent)), Retries: is(p.Hosts.Retries), Notifies: is(site.Priorities(0xff)), Reacts: is(site.Priorities(0xff)),
	}
	if p.Tuned != nil {
		p.Tuned.Apply(&d.RDMA)
	}
	return d
}

func (p *planner) configure(d, given *site.Device, k *Kind) {
	ends := inUse(given)
	switch d.System, d.Chip = cmp.Or(p.System, site.SONiC), is(k.chip); {
	case p.System != "":
	case given.System == site.EOS:
		d.System = site.EOS
		p.assume("no file is written for EOS switches; set them by hand from the tables above")
	case given.System == site.NVUE || namedFor(site.NVUE, ends) && k.chip.HoldsXON:
		d.System = site.NVUE
	}
	if d.System == site.NVUE && !k.chip.HoldsXON {
		p.assume("NVUE runs only on Spectrum, which the profile %s does not look like", k.Chip)
	}
	if k.chip.XON+k.chip.XONOffset == 0 {
		p.assume("the profile %s has neither xon nor xon_offset, so a port resumes as soon as it is below its threshold", k.Chip)
	}
	size := units.Bytes(k.Shared)
	if k.chip.GrossPools {
		size = k.chip.Buffer
	}
	ingress := &site.Pool{Name: "ingress_lossless_pool", Size: is(size), Headroom: is(units.Bytes(k.HeadroomPool))}
	// Lossless traffic is limited only at ingress, and lossy traffic at egress, to half of what is shared.
	d.Pools = []*site.Pool{ingress, {Name: "egress_lossless_pool", Egress: true, Size: is(k.chip.Buffer)}, {Name: "egress_lossy_pool", Egress: true, Size: is(units.Bytes(k.Shared) / 2)}}
	for _, old := range given.Pools {
		if given.System == site.SONiC && !old.Egress && old.Name != ingress.Name {
			d.Pools = append(d.Pools, &site.Pool{Name: old.Name, Size: is(units.Bytes(0))})
			p.assume("%s is shrunk to nothing, since all traffic now shares %s", old.Name, ingress.Name)
		}
	}
	keepsNames, made, lane := d.System == site.EOS || namedFor(d.System, ends), map[*Ports]*site.Port{}, 0
	for i, end := range ends {
		link, _ := p.linkOf(end)
		ports := k.find(link, p.level(end))
		if made[ports] == nil {
			made[ports] = p.port(k, ports, d.Pools)
		}
		port := *made[ports]
		switch {
		case keepsNames:
			port.Name = end.Port.Name
		case d.System == site.NVUE:
			port.Name = fmt.Sprint("swp", i+1)
		default:
			port.Name = fmt.Sprint("Ethernet", lane)
		}
		if lane += 4; link.EightLanes {
			lane += 4
		}
		d.Ports = append(d.Ports, &port)
	}
	if !keepsNames {
		p.assume("ports that the files do not name as %s does are numbered in order; links.csv has the names", d.System)
	}
}

func (p *planner) port(k *Kind, ports *Ports, pools []*site.Pool) *site.Port {
	port, none := p.classifier(), is(units.Bytes(0))
	port.Rate, port.Cable, port.Domain = is(ports.link.Rate), is(ports.link.Cable), is("")
	if !ports.Lossless {
		port.PFC.V = 0
	}
	span := units.Time(k.WatchdogMs) * units.Millisecond
	if port.Watchdog = is(site.Watchdog{}); ports.Lossless {
		port.Watchdog.V = site.Watchdog{Priorities: p.Lossless, Detection: span, Restoration: span, Action: "drop"}
	}
	lossy := &site.Group{Headroom: none, Limit: site.Limit{Pool: pools[0], Reserve: none, Alpha: is[units.Ratio](8)}}
	port.Groups[ordinaryClass] = lossy
	for class := range site.Class(8) {
		q := &site.Queue{Limit: site.Limit{Pool: pools[2], Reserve: none, Alpha: is[units.Ratio](1)}, Marking: is(site.RED{}), Strict: is(class >= cnpClass), Weight: is(14)}
		if port.Queues[class] = q; !p.Lossless.Has(class) {
			continue
		}
		q.Marking.V, q.Strict.V = site.RED{On: true, Min: units.Bytes(ports.Kmin), Max: units.Bytes(ports.Kmax), Probability: units.Ratio(ports.Pmax)}, false
		if port.Groups[class] = lossy; ports.Lossless {
			q.Pool, q.Alpha = pools[1], is(chip.Unlimited)
			port.Groups[class] = &site.Group{
				Headroom: is(units.Bytes(ports.Headroom)), XON: is(units.Bytes(ports.XON)), XONOffset: is(k.chip.XONOffset),
				Limit: site.Limit{Pool: pools[0], Reserve: is(units.Bytes(ports.Reserve)), Alpha: is(units.Ratio(k.Alpha))},
			}
		}
	}
	return &port
}
