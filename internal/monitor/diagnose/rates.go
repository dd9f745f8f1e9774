package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/units"
)

// A slowLink runs below the rate that the cabling gives it, or that its peers have.
type slowLink struct {
	port           portID // its first end
	rate, expected units.Rate
	peers          int  // that have the expected rate; zero if that is the cabling's, or its own
	hasFallen      bool // from the expected rate
	// isExcused holds while it may be slow by design, and has not been seen to hold traffic back.
	isExcused bool
}

func (e *Engine) noteRate(p *port, rate units.Rate) {
	if !p.reportsRate || rate != p.rate {
		e.areRatesJudged = false
	}
	p.rate = rate
	p.reportsRate = true
	p.fastest = max(p.fastest, rate)
}

// cabledRate is zero if the cabling does not give one.
func (f *fabric) cabledRate(id portID) units.Rate {
	if f.ports[id].peer == noPort || f.cabling.UnknownRates[graph.PortID(id)] {
		return 0
	}
	return f.cabling.Graph.Ports[id].Rate
}

// linkRate is the lower of those that its ends report, or else the cabling's, or else zero. An end may report the
// rate that it was set to, and not the one that came of it.
func (f *fabric) linkRate(id portID) (rate units.Rate) {
	for _, end := range f.ends(id) {
		if p := &f.ports[end]; p.reportsRate && (rate == 0 || p.rate < rate) {
			rate = p.rate
		}
	}
	return cmp.Or(rate, f.cabledRate(id))
}

// judgeRates is needed only when a rate has changed.
func (e *Engine) judgeRates() {
	tiers := e.tiers()
	var links []portID
	counts := map[peerGroup]rateCounts{}
	for id := range portID(len(e.ports)) {
		if e.firstEnd(id) != id || e.linkRate(id) == 0 {
			continue
		}
		links = append(links, id)
		for _, group := range e.peerGroupsOf(id, tiers) {
			if counts[group] == nil {
				counts[group] = rateCounts{}
			}
			counts[group][e.linkRate(id)]++
		}
	}
	delete(counts, peerGroup{})
	var found []slowLink
	for _, id := range links {
		if s := e.judgeRate(id, e.peerGroupsOf(id, tiers), counts); s.rate < s.expected {
			s.isExcused = s.isExcused && !e.isSlow(id)
			found = append(found, s)
		}
	}
	e.slowLinks = found
	e.areRatesJudged = true
}

func (e *Engine) judgeRate(id portID, groups [2]peerGroup, counts map[peerGroup]rateCounts) slowLink {
	s := slowLink{port: id, rate: e.linkRate(id), expected: e.cabledRate(id)}
	if s.rate < s.expected {
		return s
	}
	s.isExcused = s.rate == s.expected && !e.cabling.IsDiscovered
	for _, group := range groups {
		if usual, isGroup := counts[group].usual(); isGroup {
			s.expected = usual
			s.peers = counts[group][usual]
			// Several alike may be storage servers, and one among a host's own may be for another network.
			isOfOneHost := group.tiers == [2]int{} && group.hostsPort == ""
			s.isExcused = s.isExcused || counts[group][s.rate] > 1 || isOfOneHost
			return s
		}
	}
	return e.judgeLoneRate(s, groups, counts)
}

// judgeLoneRate is for a link with too few peers to say what is usual.
func (e *Engine) judgeLoneRate(s slowLink, groups [2]peerGroup, counts map[peerGroup]rateCounts) slowLink {
	for _, end := range e.ends(s.port) {
		if p := &e.ports[end]; p.rate < p.fastest {
			return slowLink{port: s.port, rate: s.rate, expected: p.fastest, hasFallen: true}
		}
	}
	if s.expected != 0 {
		return s
	}
	for rate := range counts[groups[0]] { // either of two may be as it was meant to be
		if rate > s.rate {
			return slowLink{port: s.port, rate: s.rate, expected: rate, peers: 1, isExcused: true}
		}
	}
	return s
}

// isSlow reports whether a port's link has been found so.
func (e *Engine) isSlow(id portID) bool {
	i, found := slices.BinarySearchFunc(e.slowLinks, e.firstEnd(id), func(s slowLink, id portID) int {
		return cmp.Compare(s.port, id)
	})
	return found && !e.slowLinks[i].isExcused
}

func (r *round) findSlowLinks() {
	if !r.areRatesJudged {
		r.judgeRates()
	}
	for i := range r.slowLinks {
		s := &r.slowLinks[i]
		witness, load := r.busierEnd(s.port)
		if witness == noPort || slices.ContainsFunc(r.ends(s.port), r.isDown) {
			continue
		}
		// Bursts fill a link for only a part of an interval.
		const limiting share = 0.25
		isLimiting := load >= limiting
		s.isExcused = s.isExcused && !isLimiting && !r.slowsAJob(s)
		if !s.isExcused {
			r.blameRate(*s, witness, load, isLimiting)
		}
	}
}

// slowsAJob reports whether a job uses a slow link of a host, and faster links on most of its others.
func (e *Engine) slowsAJob(s *slowLink) bool {
	const inUse share = 0.01 // more than a port for management carries
	if u, _ := e.usageOf(s.port); u.peakLoad < inUse {
		return false
	}
	return slices.ContainsFunc(e.roster.on[e.ports[s.port].device], func(j *job) bool {
		rates := rateCounts{}
		for _, host := range j.hosts {
			for _, id := range e.devices[host].ports {
				rates[e.linkRate(id)]++
			}
		}
		usual, _ := rates.usual()
		return usual > s.rate
	})
}

// busierEnd is noPort if neither end of a link reports. The load is that of the busier direction.
func (e *Engine) busierEnd(id portID) (busier portID, load share) {
	busier = noPort
	load = unknown
	for _, end := range e.ends(id) {
		p := &e.ports[end]
		if !e.isFresh(p.counted) {
			continue
		}
		bits := 8 * max(p.traffic(sending), p.traffic(receiving))
		if own := share(min(1, bits/(float64(e.linkRate(id))*p.counted.length().Seconds()))); own > load {
			busier = end
			load = own
		}
	}
	return busier, load
}

func (r *round) blameRate(s slowLink, witness portID, load share, isLimiting bool) {
	r.suspect(suspicion{
		subject: subject{ofLinkRate, s.port}, kind: SlowLink, seen: r.ports[witness].counted, weight: float64(load),
		tell: func(i *Incident) {
			r.nameLink(i, s.port)
			i.Message = fmt.Sprintf("The link %s runs at %v, and the cabling has it at %v.",
				r.linkName(s.port), s.rate, s.expected)
			if s.peers > 0 {
				i.Message = fmt.Sprintf("The link %s is slower than its peers: it runs at %v, "+
					"and %s like it at %v.",
					r.linkName(s.port), s.rate, wording.Counted(s.peers, "other"), s.expected)
			}
			if s.hasFallen {
				i.Message = fmt.Sprintf("The link %s runs at %v, and ran at %v before.",
					r.linkName(s.port), s.rate, s.expected)
			}
			if isLimiting {
				i.Message += " It is the bottleneck of what crosses it, " +
					"and a collective goes at the pace of its slowest link."
			}
			i.Fix = "Check the speed that both ends are set to, and the cable and transceivers. Reseat them, " +
				"and let the link come up again."
			i.Ports = []string{r.portName(s.port)}
			if r.ports[witness].countsTraffic() {
				i.Evidence = []string{r.countedAt(witness, "at "+percent(load)+" of its rate")}
			}
			r.listAffected(i, nil, s.port)
		},
	})
}
