// Package compare sets two runs side by side.
package compare

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricfiles"
	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

const version = 1

// Comparison is how run B differs from run A, and the output of --json.
type Comparison struct {
	Version   int                   `json:"version"`
	A         Side                  `json:"a"`
	B         Side                  `json:"b"`
	Scenario  []document.Difference `json:"scenario"`
	Figures   []Figure              `json:"figures"`
	Queues    Queues                `json:"queues"`
	Findings  Findings              `json:"findings"`
	BySize    []SizeClass           `json:"slowdown_by_size"`
	TimeSpent []Figure              `json:"time_spent"`
	Flows     *FlowChanges          `json:"flows"` // nil if the runs have different flows
	Jobs      []Job                 `json:"jobs"`
}

// Side is one of the runs.
type Side struct {
	Folder     string `json:"folder"`
	Ended      string `json:"ended"`
	Flows      int    `json:"flows"`
	Unfinished int    `json:"unfinished"`
	Engine     string `json:"engine"`
	// Unreliable has the reasons, if any, why the fast engine doubts the run.
	Unreliable []string `json:"unreliable,omitempty"`
}

// Findings are the same if they have the same code and begin at the same port.
type Findings struct {
	OnlyA []sim.Finding `json:"only_a"`
	OnlyB []sim.Finding `json:"only_b"`
	Both  []sim.Finding `json:"both"` // as B has them
}

// SizeClass is the slowdown of the done flows of some sizes. A run without any has nil.
type SizeClass struct {
	MinBytes int64          `json:"min_bytes"`
	MaxBytes int64          `json:"max_bytes"`
	A        *sim.SizeClass `json:"a"`
	B        *sim.SizeClass `json:"b"`
}

// Runs compares b with a.
func Runs(a, b *runfolder.Run) *Comparison {
	side := func(r *runfolder.Run) Side {
		s := &r.Summary
		return Side{r.Dir, s.Ended, s.Flows, s.Unfinished, s.Engine, s.Unreliable}
	}
	return &Comparison{
		Version:   version,
		A:         side(a),
		B:         side(b),
		Scenario:  scenarios(*a.Scenario, *b.Scenario),
		Figures:   figures(&a.Summary, &b.Summary),
		Queues:    queues(a, b),
		Findings:  findings(a.Summary.Findings, b.Summary.Findings),
		BySize:    sizeClasses(a.Summary.BySize, b.Summary.BySize),
		TimeSpent: timeSpent(&a.Summary.TimeSpent, &b.Summary.TimeSpent),
		Flows:     flowChanges(a.Flows, b.Flows),
		Jobs:      jobs(a.Summary.Jobs, b.Summary.Jobs),
	}
}

func scenarios(a, b scenario.Scenario) []document.Difference {
	// Each run has its own copy of a file, so the names differ even where the texts do not.
	theirs := fabricfiles.All(&b.Fabric)
	for i, ours := range fabricfiles.All(&a.Fabric) {
		if ours.IsSet() && theirs[i].IsSet() && a.Files[*ours.Name] == b.Files[*theirs[i].Name] {
			*theirs[i].Name = *ours.Name
		}
	}
	// Two algorithms differ in nearly every parameter, which would bury all else.
	isNoise := func(d document.Difference) bool {
		return a.CC.Algorithm != b.CC.Algorithm && strings.HasPrefix(d.Key, "cc.params") && (d.A == "" || d.B == "")
	}
	return append([]document.Difference{}, slices.DeleteFunc(document.Diff(&a, &b), isNoise)...)
}

func findings(a, b []sim.Finding) Findings {
	place := func(f sim.Finding) string {
		if len(f.Ports) == 0 {
			return f.Where
		}
		return f.Ports[0]
	}
	sorted := Findings{append([]sim.Finding{}, a...), []sim.Finding{}, []sim.Finding{}}
	for _, f := range b {
		i := slices.IndexFunc(sorted.OnlyA,
			func(other sim.Finding) bool { return other.Code == f.Code && place(other) == place(f) })
		if i < 0 {
			sorted.OnlyB = append(sorted.OnlyB, f)
		} else {
			sorted.OnlyA = slices.Delete(sorted.OnlyA, i, i+1)
			sorted.Both = append(sorted.Both, f)
		}
	}
	return sorted
}

// sizeClasses pairs the classes whose sizes overlap. Both lists are in order of size.
func sizeClasses(a, b []sim.SizeClass) []SizeClass {
	classes := []SizeClass{}
	for len(a)+len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].MaxBytes < b[0].MinBytes:
			classes = append(classes, SizeClass{a[0].MinBytes, a[0].MaxBytes, &a[0], nil})
			a = a[1:]
		case len(a) == 0 || b[0].MaxBytes < a[0].MinBytes:
			classes = append(classes, SizeClass{b[0].MinBytes, b[0].MaxBytes, nil, &b[0]})
			b = b[1:]
		default:
			classes = append(classes,
				SizeClass{min(a[0].MinBytes, b[0].MinBytes), max(a[0].MaxBytes, b[0].MaxBytes), &a[0], &b[0]})
			a = a[1:]
			b = b[1:]
		}
	}
	return classes
}
