package diagnose

import (
	"slices"

	"github.com/sluice/sluice/internal/finding"
)

// Which cause hides which symptom is declared in package finding. This file says only how sure of a cause one must be.

// hides reports whether a cause of this kind makes a finding a mere symptom.
func (k Kind) hides(symptom finding.Code) bool {
	nature := natures[k.rank()]
	return !nature.isHarmless && nature.code.Hides(symptom)
}

// areResendsExplained reports whether a cause of them is suspected in this round, or has an incident that goes on.
func (r *round) areResendsExplained() bool {
	const symptom = finding.Retransmission
	for _, d := range r.ledger.cases {
		if d.incident != nil && d.incident.Kind.hides(symptom) {
			return true
		}
	}
	return slices.ContainsFunc(r.suspicions, func(s suspicion) bool { return s.kind.hides(symptom) })
}

// isHiddenByStorm reports whether a storm or a deadlock that hides a symptom was traced in this round, or seen in the
// last few intervals. One sighting is enough, since the symptom may be read later than its cause.
func (r *round) isHiddenByStorm(symptom finding.Code) bool {
	if slices.ContainsFunc(r.storms, func(k Kind) bool { return k.hides(symptom) }) {
		return true
	}
	for _, d := range r.ledger.cases {
		if d.aspect == ofWatchdog { // it flaps between switches, with no storm behind it
			continue
		}
		for kind := range d.sightings {
			if kind.hides(symptom) {
				return true
			}
		}
	}
	return false
}
