package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// A view is what a round found. It never changes.
type view struct {
	diagnose.Report
	round       int
	at          telemetry.Instant
	finished    time.Time
	took        time.Duration
	totals      totals
	sources     []sourceStatus
	inState     map[sourceState]int
	notes       []string
	unwaived    int               // of the unusable, of which the coverage lists only the first
	changes     []diagnose.Change // the newest first
	changeCount int
	drain       diagnose.Drain
	jobsFailure string
}

func (w *Watcher) round() {
	began := time.Now()
	last := w.view.Load()
	v := &view{round: last.round + 1, inState: map[sourceState]int{}}
	w.lock.Lock()
	v.at = w.clock()
	v.Report = w.engine.Diagnose(v.at)
	w.history.read(w.engine)
	v.changes = append([]diagnose.Change{}, w.changes...)
	v.changeCount = w.changeCount
	w.lock.Unlock()

	slices.Reverse(v.changes)
	slices.SortStableFunc(v.Incidents, openFirst)
	v.totals = w.history.record(v.at)
	var unusable []diagnose.Unusable
	v.sources, v.notes, unusable = w.surveySources(time.Now())
	w.addUnusable(v, unusable)
	if v.jobsFailure = w.jobs.Load().failure; v.jobsFailure != "" {
		v.notes = slices.Insert(v.notes, 0, v.jobsFailure)
	}
	v.drain = diagnose.DrainOf(slices.DeleteFunc(slices.Clone(v.Incidents), func(i diagnose.Incident) bool { return i.End != nil }))
	for i := range v.sources {
		v.inState[v.sources[i].State]++
	}
	v.finished = time.Now()
	v.took = time.Since(began)
	w.view.Store(v)
	w.tellNews(last, v)
}

// addUnusable joins what the sources could not use to what the engine could not, with the unwaived first.
func (w *Watcher) addUnusable(v *view, fromSources []diagnose.Unusable) {
	c := &v.Coverage
	c.Unusable = append(c.Unusable, fromSources...)
	if w.options.Waive != nil {
		c.Waive(w.options.Waive)
	}
	v.unwaived = len(c.Unwaived())
	slices.SortStableFunc(c.Unusable, func(a, b diagnose.Unusable) int { return cmp.Compare(a.Waived, b.Waived) })
	c.Unusable = c.Unusable[:min(len(c.Unusable), mostNotes)]
	for i := range c.Unusable {
		c.Unusable[i].Why = clip(c.Unusable[i].Why)
	}
}

// openFirst keeps the engine's order among those that go on. Of the others it has the latest first, but ordinary
// congestion last, since a busy fabric has enough of it to push a storm off the first page.
func openFirst(a, b diagnose.Incident) int {
	switch {
	case a.End == nil && b.End == nil:
		return 0
	case a.End == nil:
		return -1
	case b.End == nil:
		return 1
	}
	if (a.Severity == finding.Info) != (b.Severity == finding.Info) {
		return a.Severity.Compare(b.Severity)
	}
	return cmp.Compare(*b.End, *a.End)
}

func (w *Watcher) tellNews(last, v *view) {
	tell := func(format string, args ...any) { w.options.Tell(clip(fmt.Sprintf(format, args...))) }
	for _, c := range slices.Backward(v.changes[:min(len(v.changes), v.changeCount-last.changeCount)]) {
		tell("change on %s: %s", c.Device, c.What)
	}
	known := map[int]diagnose.Incident{}
	for _, i := range last.Incidents {
		known[i.ID] = i
	}
	for _, i := range v.Incidents {
		switch was := known[i.ID]; {
		case i.Severity == finding.Info:
		case was.Kind != i.Kind, len(i.Suspects) < len(was.Suspects) && was.End == nil:
			tell("incident %d: %s %s at %s: %s", i.ID, i.Severity, i.Code, i.Where, i.Message+jobsTouched(i.Jobs))
		case was.End != nil && i.End == nil:
			tell("incident %d is back: %s %s at %s: %s", i.ID, i.Severity, i.Code, i.Where, i.Message)
		case was.End == nil && i.End != nil:
			tell("incident %d is over: %s at %s", i.ID, i.Code, i.Where)
		}
	}
	if v.jobsFailure != "" && last.jobsFailure == "" {
		tell("%s", v.jobsFailure)
	}
	if v.unwaived > last.unwaived {
		tell("inputs that cannot be used: %d, such as %s", v.unwaived, v.Coverage.Unusable[0])
	} else if v.unwaived < last.unwaived {
		tell("inputs that cannot be used: %d", v.unwaived)
	}
	if count := v.inState[stale]; count > last.inState[stale] {
		tell("stale sources: %d of %d, such as %s: %s", count, len(v.sources), v.sources[0].Name, v.sources[0].Why)
	} else if count < last.inState[stale] {
		tell("stale sources: %d of %d", count, len(v.sources))
	}
}

// jobsTouched is a sentence with a space before it, or nothing.
func jobsTouched(jobs []string) string {
	if len(jobs) == 0 {
		return ""
	}
	return " Jobs: " + wording.FirstFew(jobs, 8) + "."
}

// clip makes a device's text fit for a terminal and for a metric's label.
func clip(text string) string {
	const longest = 600
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.Map(func(r rune) rune { // which replaces what is not UTF-8
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
