package diagnose

import (
	"fmt"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/units"
)

const (
	// fewErrors on one link are no accident. At 400G, a bit error rate of 1e-15 gives one in 40 minutes.
	fewErrors = 3
	// manyErrors in one interval come from a link that will show them again soon, unless it is mended.
	manyErrors = 10

	replaceOptics = "Drain the link, then clean or replace its cable and transceivers. " +
		"Check that both ends have the same FEC."
)

// errorsAt is a port's tally of bad frames or of symbol errors, whichever is ahead. One fault is often both.
func (e *Engine) errorsAt(id portID) tally {
	frames := e.tallyOf(id, telemetry.CRCErrors)
	symbols := e.tallyOf(id, telemetry.SymbolErrors)
	if symbols.unjudged > frames.unjudged || symbols.unjudged == frames.unjudged && symbols.count > frames.count {
		return symbols
	}
	return frames
}

func (r *round) findCorruption() {
	for _, id := range r.portsWithNew(telemetry.CRCErrors, telemetry.SymbolErrors) {
		if r.wasDown(id) { // a link garbles what it carries as it goes down and comes up
			delete(r.events, event{id, telemetry.CRCErrors})
			delete(r.events, event{id, telemetry.SymbolErrors})
			continue
		}
		peer := r.ports[id].peer
		own := r.errorsAt(id)
		back := r.errorsAt(peer)
		if back.unjudged > own.unjudged || back.unjudged == own.unjudged && peer < id {
			continue
		}
		s := suspicion{
			subject: subject{ofLinkErrors, r.firstEnd(id)}, kind: CorruptingLink, seen: own.seen,
			isCertain: r.areNoAccident(id, own.count+back.count), weight: own.count + back.count,
			tell: func(i *Incident) { r.tellOfCorruption(i, id) },
		}
		if r.options.Once && !s.isCertain {
			r.oddErrors = append(r.oddErrors, r.portName(id))
			continue
		}
		if s.isCertain && own.unjudged+back.unjudged < manyErrors { // the next may be long in coming
			s.linger = flappingGap
		}
		r.suspect(s)
	}
}

// areNoAccident reports whether a link has had several errors, or so soon after it was first read that its rate of
// them is far beyond what Ethernet and InfiniBand allow.
func (e *Engine) areNoAccident(id portID, errors float64) bool {
	const (
		allowedErrorRate = 1e-12 // of bits
		farBeyond        = 10
		soundErrorRate   = 1e-15
	)
	p := &e.ports[id]
	bits := 8 * p.bytesPerSecond() * (p.counted.to - p.firstRead).Seconds()
	if e.options.Once && errors <= soundErrorRate*bits { // the readings may be days apart
		return false
	}
	return errors >= fewErrors || errors > farBeyond*allowedErrorRate*bits
}

func (r *round) tellOfCorruption(i *Incident, id portID) {
	r.nameLink(i, id)
	i.Message = fmt.Sprintf("The link %s corrupts frames. Each costs a retransmission, and some a timeout.",
		r.linkName(id))
	if r.tallyOf(id, telemetry.SymbolErrors).count > r.tallyOf(id, telemetry.CRCErrors).count {
		i.Message = fmt.Sprintf("The link %s has symbol errors that were not corrected, so it loses what it carries. "+
			"Its optics or its cable are failing.", r.linkName(id))
	}
	i.Fix = replaceOptics
	for _, end := range r.ends(id) {
		if r.errorsAt(end).count == 0 {
			continue
		}
		i.Ports = append(i.Ports, r.portName(end))
		add := func(c telemetry.Counter, thing string) {
			if t := r.tallyOf(end, c); t.count > 0 {
				line := fmt.Sprintf("%s: %s%s in %s", r.portName(end), wording.Counted(int(t.count), thing),
					r.ownName(end, telemetry.WholePort, c), duration(t.seen.to-t.since))
				i.Evidence = append(i.Evidence, line)
			}
		}
		add(telemetry.CRCErrors, "bad frame")
		add(telemetry.SymbolErrors, "symbol error")
		if r.correctedShare(end) > 0 {
			i.Evidence = append(i.Evidence, r.corrections(end))
		}
	}
	r.listAffected(i, nil, id)
}

const (
	// marginalErrorRate is of bits before FEC. Sound PAM4 links reach 1e-5, and RS(544,514) gives out at about 2e-4.
	marginalErrorRate = 1e-4
	// fastestLink stands in for a rate that is not known, so that the error rate is never overstated.
	fastestLink = 800 * units.Gbps
)

// correctedShare is the share of a port's incoming bits that FEC corrected.
func (e *Engine) correctedShare(id portID) float64 {
	corrected := e.laneAt(id, telemetry.WholePort).gain(telemetry.CorrectedBits)
	if corrected == 0 {
		return 0
	}
	rate := e.linkRate(id)
	if rate == 0 {
		rate = fastestLink
	}
	return corrected / (float64(rate) * e.ports[id].counted.length().Seconds())
}

func (e *Engine) corrections(id portID) string {
	corrected := e.laneAt(id, telemetry.WholePort).gain(telemetry.CorrectedBits)
	name := e.ownName(id, telemetry.WholePort, telemetry.CorrectedBits)
	return e.countedAt(id, fmt.Sprintf("%.2g bits corrected by FEC%s", corrected, name))
}

// findMarginalLinks finds those that lose nothing yet, but only because FEC is at its limit.
func (r *round) findMarginalLinks() {
	for id := range portID(len(r.ports)) {
		corrected := r.correctedShare(id)
		if corrected < marginalErrorRate || r.wasDown(id) {
			continue
		}
		r.suspect(suspicion{
			subject: subject{ofLinkErrors, r.firstEnd(id)}, kind: MarginalLink, seen: r.ports[id].counted,
			weight: corrected,
			tell: func(i *Incident) {
				r.nameLink(i, id)
				i.Message = fmt.Sprintf("On the link %s, FEC corrects one bit in %.0f or more, "+
					"which is about all that it can. "+
					"Its optics or its cable are failing.", r.linkName(id), 1/corrected)
				i.Fix = replaceOptics
				i.Ports = []string{r.portName(id)}
				i.Evidence = []string{r.corrections(id)}
				r.listAffected(i, nil, id)
			},
		})
	}
}

func (r *round) noteOddErrors(c *Coverage) {
	if r.oddErrors != nil {
		c.Gaps = append(c.Gaps, fmt.Sprintf("Errors were counted at %s, but no more than a sound link may have by chance. "+
			"Read again to see whether they go on.", wording.FirstFew(r.oddErrors, 4)))
	}
}
