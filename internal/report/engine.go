package report

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

const skimmed = "the run is large, so only samples of its frequent collectives were simulated"

// engineOf names the engine of a run, and never without its doubts.
func engineOf(s *sim.Summary) string {
	if len(s.Unreliable) > 0 {
		return s.Engine + ", and unreliable here"
	}
	if s.HandedOver {
		return s.Engine + ", in place of fast, since it is quicker for flows of so few packets"
	}
	if s.Skimmed {
		return s.Engine + "; " + skimmed
	}
	return s.Engine
}

// onEngines gives a phrase for a list of what was run, or none if only the default engine was used.
func onEngines(engines ...string) []string {
	switch {
	case !slices.Contains(engines, scenario.EngineFast):
		return nil
	case slices.Contains(engines, scenario.EnginePacket):
		return []string{"on both engines"}
	}
	return []string{"on the fast engine"}
}

// doubtsOf is a sentence on why a run is unreliable.
func doubtsOf(run string, reasons []string) string {
	return run + " is unreliable: " + printable(strings.Join(reasons, "; ")) + ". Run it with --engine packet."
}

const untraced = "only the packet engine finds what caused that and whom it held up"

func hasUntracedPauses(s *sim.Summary) bool { return !s.Counts("pauses") && s.PausedNs > 0 }

// pausedTimeLine stands for the count of pauses, where the engine has only the time for which they last.
func (p *page) pausedTimeLine() {
	label := "Pauses"
	if p.InfiniBand != nil {
		label = "Credits"
	}
	if hasUntracedPauses(p.Summary) {
		p.line(label, "ports were "+p.paused+" for "+Span(p.PausedNs)+" in all; "+untraced)
	} else {
		p.line(label, "no port was "+p.paused+" for long")
	}
}

const notCounted = "not counted by the fast engine"

// uncountedDrops has the timeouts that the fast engine found, which are those after failed links.
func uncountedDrops(s *sim.Summary) string {
	text := notCounted
	if s.Timeouts > 0 {
		text += "; " + counted(s.Timeouts, "timeout")
	}
	return text
}
