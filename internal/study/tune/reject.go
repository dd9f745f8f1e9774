package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
)

// explainRejections gives a reason to each trial that looks better than the winner did in the test, or without a
// winner than the start: in the objective, or if it is on the front in latency or throughput.
func (s *session) explainRejections(final []attempt) {
	r := s.result
	var toBeat Trial
	if i := slices.IndexFunc(r.Trials, func(t Trial) bool { return t.Stage == Test }); i >= 0 && r.winner != nil {
		toBeat = r.Trials[i]
	}
	for i, a := range s.noted {
		t := &r.Trials[i]
		isBetterTrade := t.OnFront && (t.Latency < toBeat.Latency || t.Throughput > toBeat.Throughput)
		if a.candidate != r.winner && (t.Objective < min(0, toBeat.Objective) || isBetterTrade) {
			t.Rejected = s.whyRejected(a, final)
		}
	}
}

// whyRejected goes by the final, if the setting got that far.
func (s *session) whyRejected(a attempt, final []attempt) string {
	if i := slices.IndexFunc(final, func(f attempt) bool { return f.candidate == a.candidate }); i >= 0 {
		return fmt.Sprintf("on the final's %s, %s", wording.Counted(s.finalSeeds(), "seed"), s.whyLost(final[i], final))
	}
	if breaches, _ := s.broken(a.pair); breaches != nil {
		return s.describe(breaches)
	}
	return fmt.Sprintf("one seed proves little, and it was not among the %d most promising, which went to the final",
		finalists)
}

func (s *session) whyLost(a attempt, final []attempt) string {
	if a.cost >= costOfFailure {
		return "a run failed or was unreliable"
	}
	if breaches, _ := s.broken(a.pair); breaches != nil {
		return s.describe(breaches)
	}
	// Within the limits, the cost is the change in the objective.
	if a.cost >= 0 {
		return fmt.Sprintf("it gave %+.1f%%, which is no gain", 100*a.cost)
	}
	best := a.cost
	for _, other := range final {
		if breaches, _ := s.broken(other.pair); breaches == nil {
			best = min(best, other.cost)
		}
	}
	if best == a.cost && s.result.Verdict == Unreliable {
		return "it came first, but the fast engine doubts a run of its test"
	}
	return fmt.Sprintf("it gave %+.1f%%, and the best %+.1f%%", 100*a.cost, 100*best)
}

func (s *session) describe(breaches []breach) string {
	var phrases []string
	for _, b := range breaches {
		change := 100 * (b.after/b.before - 1)
		var phrase string
		switch {
		case math.IsNaN(b.after):
			phrase = "could not be measured"
		case b.before == 0:
			phrase = "rose from none"
		case b.moreIsBetter:
			phrase = fmt.Sprintf("fell by %.1f%%, and the limit is %.4g%%", -change, 100*b.slack)
		default:
			phrase = fmt.Sprintf("rose by %.1f%%, and must not rise", change)
		}
		phrases = append(phrases, b.name()+" "+phrase)
	}
	return strings.Join(phrases, "; ")
}
