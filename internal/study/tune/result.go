package tune

import (
	"io"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/study/sweep"
)

// Verdict is what the test made of the winner.
type Verdict string

// The verdicts.
const (
	Better       Verdict = "better"
	WithinNoise  Verdict = "within-noise"
	Worse        Verdict = "worse"
	BeyondLimits Verdict = "beyond-limits"
	Unreliable   Verdict = "unreliable" // the fast engine doubts a run of the test, so there is no winner
	NoWinner     Verdict = "no-winner"  // no finalist beat the start within the limits
)

// Stage is a part of the work.
type Stage string

// The stages.
const (
	Search Stage = "search"
	Final  Stage = "final"
	Test   Stage = "test"
)

// Result is the content of tune.json. A change is a share of the start's figure, on the same seeds.
type Result struct {
	Version        int             `json:"version"`
	Description    string          `json:"description"`
	Objective      Objective       `json:"objective"`
	ThroughputLoss float64         `json:"throughput_loss"`
	Verdict        Verdict         `json:"verdict"`
	Change         *sweep.Estimate `json:"change"` // of the objective, in the test
	Broken         []string        `json:"limits_broken"`
	Settings       []Setting       `json:"settings"`
	Workloads      []Scores        `json:"workloads"`
	Seeds          Seeds           `json:"seeds"`
	Trials         []Trial         `json:"trials"`
	Refused        int             `json:"refused"` // settings that were drawn and never run
	Runs           int             `json:"runs"`
	Failed         int             `json:"failed"`
	Engine         string          `json:"engine"`
	Unreliable     int             `json:"unreliable"` // runs that the fast engine doubts, and whose settings were passed over
	CPUSeconds     float64         `json:"cpu_s"`

	winner *candidate
	rows   []row
}

// Setting is one that was searched.
type Setting struct {
	Key    string `json:"key"`
	Start  string `json:"start"`
	Winner string `json:"winner,omitempty"`
}

// Scores is how one workload fared in the test.
type Scores struct {
	Name   string                    `json:"name"`
	Start  map[string]sweep.Estimate `json:"start"`
	Winner map[string]sweep.Estimate `json:"winner"`
	Change map[string]sweep.Estimate `json:"change"`
}

// Seeds are those of each stage.
type Seeds struct {
	Search []uint64 `json:"search"`
	Final  []uint64 `json:"final"`
	Test   []uint64 `json:"test"`
}

// Trial is one candidate at one stage.
type Trial struct {
	Stage        Stage    `json:"stage"`
	Values       []string `json:"values"` // in the order of the settings
	Seeds        int      `json:"seeds"`
	Objective    float64  `json:"objective_change"`
	Latency      float64  `json:"latency_change"`
	Throughput   float64  `json:"throughput_change"`
	WithinLimits bool     `json:"within_limits"`
	// OnFront says that no other trial of the search has both less latency and more throughput.
	OnFront bool `json:"on_front"`
	// Rejected says why the trial did not win, if it looks better than the winner or, without one, than the start.
	Rejected string `json:"rejected,omitempty"`
}

// row is one of trials.csv.
type row struct {
	values []string
	*sweep.Record
}

func (t *Tuner) newResult() *Result {
	r := &Result{
		Version:        1,
		Description:    t.Workloads[0].Description,
		Objective:      t.Objective,
		Engine:         engineOf(t.Workloads[0]),
		ThroughputLoss: t.ThroughputLoss,
		Verdict:        NoWinner,
		Broken:         []string{},
		Workloads:      []Scores{},
		Trials:         []Trial{},
	}
	for i, key := range t.space.keys() {
		r.Settings = append(r.Settings, Setting{Key: key, Start: t.start.values[i]})
	}
	return r
}

func (s *session) keepRow(stage Stage, workload int, c *candidate, record *sweep.Record) {
	if s.seen[record.Run] {
		return
	}
	r := s.result
	s.seen[record.Run] = true
	r.Runs++
	r.CPUSeconds += record.CPUSeconds
	if record.Error != "" {
		r.Failed++
	}
	if record.IsUnreliable() {
		r.Unreliable++
	}
	r.rows = append(r.rows, row{
		append([]string{string(stage), s.Workloads[workload].Name, strconv.FormatBool(c == s.start)}, c.values...),
		record,
	})
}

// note leaves out a candidate that lacks a figure; trials.csv still has its runs.
func (s *session) note(stage Stage, a attempt) {
	objective := a.change(s.Objective.Figure())
	latency := a.change(sweep.ShortLatency)
	throughput := a.change(sweep.BulkRate)
	if objective == nil || latency == nil || throughput == nil {
		return
	}
	broken, _ := s.broken(a.pair)
	s.result.Trials = append(s.result.Trials, Trial{
		Stage:        stage,
		Values:       a.values,
		Seeds:        objective.N,
		Objective:    objective.Mean,
		Latency:      latency.Mean,
		Throughput:   throughput.Mean,
		WithinLimits: broken == nil,
	})
	s.noted = append(s.noted, a)
}

func (r *Result) markFront() {
	for i := range r.Trials {
		t := &r.Trials[i]
		t.OnFront = t.Stage == Search && !slices.ContainsFunc(r.Trials, func(other Trial) bool {
			return other.Stage == Search && other.Latency <= t.Latency && other.Throughput >= t.Throughput &&
				(other.Latency < t.Latency || other.Throughput > t.Throughput)
		})
	}
}

func (s *session) conclude(tested attempt) {
	r := s.result
	if tested.tried.has((*sweep.Record).IsUnreliable) {
		r.Verdict = Unreliable
		return
	}
	r.Change = tested.change(s.Objective.Figure())
	r.winner = tested.candidate
	for i, value := range tested.values {
		r.Settings[i].Winner = value
	}
	for w, workload := range s.Workloads {
		alone := pair{tested.tried[w : w+1], tested.start[w : w+1]}
		scores := Scores{
			workload.Name,
			sweep.Estimates(alone.start[0]),
			sweep.Estimates(alone.tried[0]),
			map[string]sweep.Estimate{},
		}
		for _, figure := range sweep.Figures {
			if change := alone.change(figure.Name); change != nil {
				scores.Change[figure.Name] = *change
			}
		}
		r.Workloads = append(r.Workloads, scores)
	}
	broken, _ := s.broken(tested.pair)
	r.Broken = append(r.Broken, namesOf(broken)...)
	switch {
	case broken != nil:
		r.Verdict = BeyondLimits
	case r.Change != nil && r.Change.Mean+*r.Change.Margin < 0:
		r.Verdict = Better
	case r.Change != nil && r.Change.Mean-*r.Change.Margin > 0, tested.cost >= costOfFailure:
		r.Verdict = Worse
	default:
		r.Verdict = WithinNoise
	}
}

// WriteCSV writes a row for each run.
func (r *Result) WriteCSV(w io.Writer) error {
	keys := []string{"stage", "workload", "is_start"}
	for _, setting := range r.Settings {
		keys = append(keys, setting.Key)
	}
	rows := sweep.NewTable(w, keys)
	for _, row := range r.rows {
		rows.Add(row.values, row.Record)
	}
	return rows.Flush()
}
