package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/scenario"
)

// candidate is one value for each knob.
type candidate struct {
	values    []string
	scenarios []*scenario.Scenario
	refusal   error // why it is never run
}

// attempt is a candidate at one stage.
type attempt struct {
	*candidate
	pair
	x    []float64
	cost float64
}

// session is the state of one Run.
type session struct {
	*Tuner
	ctx        context.Context
	simulate   Simulate
	candidates map[string]*candidate
	seen       map[sweep.Run]bool
	result     *Result
	noted      []attempt // by trial
}

// Run gives the same result for the same request, however the runs are scheduled.
func (t *Tuner) Run(ctx context.Context, simulate Simulate) (*Result, error) {
	s := &session{t, ctx, simulate, map[string]*candidate{}, map[sweep.Run]bool{}, t.newResult(), nil}
	seeds := &s.result.Seeds
	seeds.Test = sweep.SeedsFrom(t.FirstSeed, t.TestSeeds)
	seeds.Final = sweep.SeedsFrom(t.FirstSeed+uint64(t.TestSeeds), t.finalSeeds())
	if err := s.tryStart(seeds.Final); err != nil {
		return nil, err
	}
	found, err := s.search(t.FirstSeed + uint64(t.TestSeeds+t.finalSeeds()))
	if err != nil {
		return nil, err
	}
	final, err := s.try(Final, found, seeds.Final)
	if err != nil {
		return nil, err
	}
	passed := slices.DeleteFunc(slices.Clone(final), func(a attempt) bool {
		broken, _ := t.broken(a.pair)
		return a.cost >= 0 || broken != nil
	})
	if len(passed) > 0 {
		tested, err := s.try(Test, []*candidate{slices.MinFunc(passed, byCost).candidate}, seeds.Test)
		if err != nil {
			return nil, err
		}
		s.conclude(tested[0])
	}
	s.result.markFront()
	s.explainRejections(final)
	return s.result, nil
}

func byCost(a, b attempt) int { return cmp.Compare(a.cost, b.cost) }

// tryStart finds out early whether there is anything to improve on.
func (s *session) tryStart(seeds []uint64) error {
	outcomes, err := s.run(Final, []*candidate{s.start}, seeds)
	if err != nil {
		return err
	}
	if figure := s.Objective.Figure(); (pair{outcomes[0], outcomes[0]}).change(figure) == nil {
		return fmt.Errorf("the starting point has no %s to cut; sluice sim shows how it fares",
			sweep.FigureNamed(figure).Label)
	}
	return nil
}

func (s *session) candidateAt(x []float64) *candidate {
	values := s.space.valuesAt(x)
	name := strings.Join(values, "\n")
	if known := s.candidates[name]; known != nil {
		return known
	}
	c := &candidate{values: values}
	c.refusal = s.build(c)
	if c.refusal != nil {
		s.result.Refused++
	}
	s.candidates[name] = c
	return c
}

func (s *session) build(c *candidate) error {
	for _, w := range s.Workloads {
		tuned, err := s.space.apply(w.Scenario, c.values)
		if err != nil {
			return err
		}
		c.scenarios = append(c.scenarios, tuned)
	}
	f, err := settingsInForce(c.scenarios)
	if err != nil {
		return err
	}
	return s.objection(f)
}

// search tries each generation on a new seed, so that no setting can get ahead by suiting one. It returns the
// finalists.
func (s *session) search(seed uint64) ([]*candidate, error) {
	const patience = 20 // generations with nothing to run
	strategy := newStrategy(len(s.space.knobs), s.FirstSeed)
	defer strategy.stop()
	var all []attempt
	var centres [][]float64
	refusal := errors.New("none was tried")
	centre := make([]float64, len(s.space.knobs))
	left := s.searchRuns()
	idle := 0
	for left > population && idle < patience {
		points := strategy.ask()
		if points == nil {
			break
		}
		var accepted []*candidate
		for _, x := range points {
			if c := s.candidateAt(x); c.refusal != nil {
				refusal = c.refusal
			} else if !slices.Contains(accepted, c) {
				accepted = append(accepted, c)
			}
		}
		tried, err := s.try(Search, accepted, []uint64{seed})
		if err != nil {
			return nil, err
		}
		var generation []attempt
		costs := make([]float64, len(points))
		for i, x := range points {
			// What was refused leads back to what was not or, while there is none of that, away from the start.
			costs[i] = costOfRefusal + floats.Distance(x, centre, 2)
			if all == nil && accepted == nil {
				costs[i] = costOfRefusal - floats.Norm(x, 2)
			}
			if n := slices.Index(accepted, s.candidateAt(x)); n >= 0 {
				costs[i] = tried[n].cost
				tried[n].x = x
				generation = append(generation, tried[n])
			}
		}
		strategy.tell(costs)
		if accepted == nil {
			idle++
			continue
		}
		centre = centreOfBest(generation)
		s.result.Seeds.Search = append(s.result.Seeds.Search, seed)
		all = append(all, tried...)
		centres = append(centres, centre)
		left = left - len(accepted) - 1
		seed++
	}
	if all == nil {
		return nil, fmt.Errorf("check accepts none of the %d settings that were drawn; the last had %w",
			s.result.Refused, refusal)
	}
	return s.pickFinalists(all, centres), nil
}

func centreOfBest(generation []attempt) []float64 {
	slices.SortStableFunc(generation, byCost)
	best := generation[:(len(generation)+2)/3]
	centre := make([]float64, len(generation[0].x))
	for _, a := range best {
		floats.AddScaled(centre, 1/float64(len(best)), a.x)
	}
	return centre
}

// pickFinalists takes the centres of the last two generations, in which luck averages out, and then the best
// single tries.
func (s *session) pickFinalists(all []attempt, centres [][]float64) (picked []*candidate) {
	pick := func(c *candidate) {
		if c.refusal == nil && len(picked) < finalists && !slices.Contains(picked, c) {
			picked = append(picked, c)
		}
	}
	for _, centre := range centres[max(0, len(centres)-2):] {
		pick(s.candidateAt(centre))
	}
	slices.SortStableFunc(all, byCost)
	for _, a := range all {
		pick(a.candidate)
	}
	return picked
}

// try runs candidates beside the start.
func (s *session) try(stage Stage, candidates []*candidate, seeds []uint64) (attempts []attempt, err error) {
	if candidates == nil {
		return nil, nil
	}
	outcomes, err := s.run(stage, append([]*candidate{s.start}, candidates...), seeds)
	if err != nil {
		return nil, err
	}
	for i, c := range candidates {
		p := pair{outcomes[i+1], outcomes[0]}
		attempts = append(attempts, attempt{candidate: c, pair: p, cost: s.cost(p)})
		s.note(stage, attempts[i])
	}
	return attempts, nil
}

func (s *session) run(stage Stage, candidates []*candidate, seeds []uint64) (outcomes []outcome, err error) {
	files := sweep.Files{}
	var runs []sweep.Run
	for _, c := range candidates {
		for _, tuned := range c.scenarios {
			id, err := files.Add(tuned)
			if err != nil {
				return nil, err
			}
			for _, seed := range seeds {
				runs = append(runs, sweep.Run{Scenario: id, Seed: seed})
			}
		}
	}
	records, err := s.simulate(s.ctx, files, runs)
	if err != nil {
		return nil, err
	}
	byWorkload := outcome(slices.Collect(slices.Chunk(records, len(seeds))))
	outcomes = slices.Collect(slices.Chunk(byWorkload, len(s.Workloads)))
	for i, c := range candidates {
		for w, ofWorkload := range outcomes[i] {
			for _, r := range ofWorkload {
				if c == s.start && r.Error != "" {
					return nil, fmt.Errorf("%s fails on seed %d as it is: %s", s.Workloads[w].Name, r.Seed, r.Error)
				}
				if c == s.start && r.IsUnreliable() {
					return nil, fmt.Errorf("the fast engine is unreliable for %s as it is: %s; tune with --engine packet",
						s.Workloads[w].Name, strings.Join(r.Unreliable, "; "))
				}
				s.keepRow(stage, w, c, r)
			}
		}
	}
	return outcomes, nil
}
