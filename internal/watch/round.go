package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sluice/sluice/internal/diagnose"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/telemetry"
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
	changes     []diagnose.Change // the newest first
	changeCount int
}

func (w *Watcher) round() {
	began, last := time.Now(), w.view.Load()
	v := &view{round: last.round + 1, inState: map[sourceState]int{}}
	w.lock.Lock()
	v.at = w.clock()
	v.Report = w.engine.Diagnose(v.at)
	w.history.read(w.engine)
	v.changes, v.changeCount = append([]diagnose.Change{}, w.changes...), w.changeCount
	w.lock.Unlock()

	slices.Reverse(v.changes)
	slices.SortStableFunc(v.Incidents, openFirst)
	v.totals = w.history.record(v.at)
	v.sources, v.notes = w.surveySources(time.Now())
	for i := range v.sources {
		v.inState[v.sources[i].State]++
	}
	v.finished, v.took = time.Now(), time.Since(began)
	w.view.Store(v)
	w.tellNews(last, v)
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
		case was.Kind != i.Kind:
			tell("incident %d: %s %s at %s: %s", i.ID, i.Severity, i.Code, i.Where, i.Message)
		case was.End != nil && i.End == nil:
			tell("incident %d is back: %s %s at %s: %s", i.ID, i.Severity, i.Code, i.Where, i.Message)
		case was.End == nil && i.End != nil:
			tell("incident %d is over: %s at %s", i.ID, i.Code, i.Where)
		}
	}
	if count := v.inState[stale]; count > last.inState[stale] {
		tell("stale sources: %d of %d, such as %s: %s", count, len(v.sources), v.sources[0].Name, v.sources[0].Why)
	} else if count < last.inState[stale] {
		tell("stale sources: %d of %d", count, len(v.sources))
	}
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
