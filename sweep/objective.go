package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Objective is a function to search in place of a fit and its score, such as a
// reservoir's memory capacity, or the error after training on fewer rows.
type Objective struct {
	// Name is how study folders and workers know the function.
	Name string `json:"name"`
	// Goals names the scores that are searched for. The first ranks the trials.
	Goals []Goal `json:"goals"`
	// Score returns a score for each goal. Any other score that it returns gets a
	// column in the table too. Several goroutines call it at once.
	Score func(ctx context.Context, p Params, seed uint64) (Scores, error) `json:"-"`
	// Noisy says that the same parameters and seed may give other scores, as a
	// timing does. Otherwise a study that resumes repeats one trial's first seed,
	// and is refused if the scores have changed.
	Noisy bool `json:"-"`
}

// Scores holds scores by name.
type Scores map[string]float64

// Goal is a score's name, and the direction in which it improves.
type Goal struct {
	Name           string `json:"name"`
	HigherIsBetter bool   `json:"higher_is_better"`
}

// Minimise is the goal of a low score.
func Minimise(name string) Goal { return Goal{Name: name} }

// Maximise is the goal of a high score.
func Maximise(name string) Goal { return Goal{Name: name, HigherIsBetter: true} }

// loss turns a score into a number to minimise.
func (g Goal) loss(score float64) float64 {
	if g.HigherIsBetter {
		return -score
	}
	return score
}

func (o Objective) given() bool { return o.Score != nil || o.Goals != nil || o.Name != "" }

func (o Objective) check() error {
	if o.Score == nil || len(o.Goals) == 0 {
		return errors.New("sweep: an objective needs a Score function and at least one goal")
	}
	for i, g := range o.Goals {
		if g.Name == "" || slices.ContainsFunc(o.Goals[:i], func(earlier Goal) bool { return earlier.Name == g.Name }) {
			return fmt.Errorf("sweep: goal %d is named %q; want a name that no other goal has", i, g.Name)
		}
	}
	return nil
}

func (o Objective) score(ctx context.Context, r *jobRun, entries []*runningTrial, seed int) error {
	for _, t := range entries {
		returned, err := o.Score(ctx, slices.Clone(t.Params), r.Seed+uint64(seed))
		if err != nil {
			t.fail(err)
			continue
		}
		step := newStepScores()
		for _, g := range o.Goals {
			if _, ok := returned[g.Name]; !ok {
				step.missing[g.Name] = fmt.Errorf("the objective returned no score named %q", g.Name)
			}
		}
		for name, score := range returned {
			step.set(name, score, nil)
		}
		r.record(t, seed, step)
	}
	return nil
}

func (o Objective) verify(ctx context.Context, r *jobRun, entries []*runningTrial) error {
	return o.score(ctx, r, entries, 0)
}

// sameScores allows for another machine's rounding.
func sameScores(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(a), math.Abs(b)) }
