package watch

import (
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/watch/drift"
)

// answer is around all JSON, so that no part of a simulation can be taken for a real fabric.
type answer[T any] struct {
	Simulated bool              `json:"simulated"`
	At        telemetry.Instant `json:"at_ns"` // of the last round
	Data      T                 `json:"data"`
}

type refusal struct {
	Error string `json:"error"`
}

func route[T any](w *Watcher, read func(*view, *query) T) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		v := w.view.Load()
		q := &query{values: r.URL.Query()}
		data := read(v, q)
		q.finish()
		if q.status != 0 {
			writeJSON(out, q.status, refusal{q.fault})
		} else {
			writeJSON(out, http.StatusOK, answer[T]{w.options.Simulation != nil, v.at, data})
		}
	}
}

func writeJSON[T any](out http.ResponseWriter, status int, value T) {
	out.Header().Set("Content-Type", "application/json")
	text, err := json.Marshal(value)
	if err != nil {
		status = http.StatusInternalServerError
		text = []byte(`{"error":"the answer cannot be written"}`)
	}
	out.WriteHeader(status)
	_, _ = out.Write(append(text, '\n')) // the client has gone
}

type status struct {
	Verdict        string                   `json:"verdict"`
	UnusableInputs int                      `json:"unusable_inputs"` // that are not waived
	Simulation     *Simulation              `json:"simulation"`
	Cabled         bool                     `json:"cabled"`
	EverySeconds   float64                  `json:"every_seconds"`
	Round          int                      `json:"round"`
	RoundSeconds   float64                  `json:"round_seconds"`
	OpenIncidents  map[finding.Severity]int `json:"open_incidents"`
	Sources        map[sourceState]int      `json:"sources"`
	Coverage       diagnose.Coverage        `json:"coverage"`
	Notes          []string                 `json:"notes"`
	// Instance is another after a restart, when incidents are numbered anew.
	Instance   string         `json:"instance"`
	AgeSeconds float64        `json:"age_seconds"` // since the last round ended
	HasStopped bool           `json:"has_stopped"`
	Drain      diagnose.Drain `json:"drain"` // for the incidents that go on
	totals
}

// leastPatience is how long a round may be overdue before the last one says nothing of the present.
const leastPatience = 30 * time.Second

var severities = []finding.Severity{finding.Error, finding.Warning, finding.Info}

func (w *Watcher) status(v *view, _ *query) status {
	s := status{
		Simulation:    w.options.Simulation,
		Cabled:        w.picture != nil,
		EverySeconds:  w.options.Every.Seconds(),
		Round:         v.round,
		RoundSeconds:  v.took.Seconds(),
		OpenIncidents: map[finding.Severity]int{},
		Sources:       map[sourceState]int{},
		Coverage:      v.Coverage,
		Notes:         v.notes,
		totals:        v.totals,
		Instance:      w.instance,
		AgeSeconds:    time.Since(v.finished).Seconds(),
		Drain:         v.drain,
	}
	patience := max(leastPatience, missedReadings*(w.options.Every+v.took))
	s.HasStopped = w.isRunning.Load() && time.Since(v.finished) > patience
	for _, severity := range severities {
		s.OpenIncidents[severity] = 0
	}
	for _, i := range v.Incidents {
		if i.End == nil {
			s.OpenIncidents[i.Severity]++
		}
	}
	for _, state := range sourceStates {
		s.Sources[state] = v.inState[state]
	}
	s.UnusableInputs = v.unwaived
	s.Verdict = s.verdict()
	return s
}

func (s *status) verdict() string {
	c := &s.Coverage
	switch {
	case s.OpenIncidents[finding.Error]+s.OpenIncidents[finding.Warning] > 0:
		return "fault"
	case s.HasStopped, s.UnusableInputs+s.Sources[stale] > 0, c.SwitchesReporting+c.HostsReporting+c.HostsProbing == 0:
		return "none"
	}
	return "no-fault"
}

func incidents(v *view, q *query) page[diagnose.Incident] {
	state := q.choice("state", "state", "open", "over")
	least := q.choice("severity", "severity", "error", "warning", "info")
	most := q.choice("gravest", "severity", "error", "warning", "info")
	id := q.number("id", everything, math.MaxInt32)
	job := q.text("job")
	return pageOf(q, slices.DeleteFunc(slices.Clone(v.Incidents), func(i diagnose.Incident) bool {
		isInOtherState := state != everything && (i.End == nil) != (state == 0)
		isTooMild := least != everything && i.Severity.Compare(severities[least]) > 0
		isTooGrave := most != everything && i.Severity.Compare(severities[most]) < 0
		isAnother := id != everything && i.ID != id || job != "" && !slices.Contains(i.Jobs, job)
		return isInOtherState || isTooMild || isTooGrave || isAnother
	}))
}

func sources(v *view, q *query) page[sourceStatus] { return pageOf(q, v.sources) }

func changes(v *view, q *query) page[diagnose.Change] { return pageOf(q, v.changes) }

func (w *Watcher) configuration(*view, *query) *drift.Verdict { return w.verdict.Load() }
