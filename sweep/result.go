package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Result is what a study has found.
type Result struct {
	Space Space `json:"space"`
	// Metric and HigherIsBetter are the first goal, and Others the rest.
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better"`
	Others         []Goal `json:"others,omitempty"`
	Seeds          int    `json:"seeds"`
	// ChoosePenalty is that of the study's [Scoring].
	ChoosePenalty bool `json:"choose_penalty"`
	// Trials are the finished ones, by number.
	Trials []Trial `json:"trials"`
	// Holdout is the best trial scored on the holdout, if the study has one and
	// has just run to its end.
	Holdout *Trial `json:"holdout,omitempty"`
}

// ErrNoWinner means that no trial is complete.
var ErrNoWinner = errors.New("sweep: no trial is complete")

// Best returns the complete trial with the best score; of equals, the first.
func (r *Result) Best() (Trial, error) {
	if len(r.Trials) == 0 {
		return Trial{}, ErrNoWinner
	}
	best := slices.MinFunc(r.Trials, r.compare)
	if best.Status != Complete {
		return Trial{}, fmt.Errorf("%w; trial %d (%s) is %s: %s", ErrNoWinner, best.Number, best.Params, best.Status, best.Reason)
	}
	return best, nil
}

// Ranked returns the complete trials, best first, then the pruned, then the rest.
func (r *Result) Ranked() []Trial { return slices.SortedFunc(slices.Values(r.Trials), r.compare) }

func (r *Result) compare(a, b Trial) int {
	standing := func(t Trial) int { return slices.Index([]Status{Pruned, Complete}, t.Status) }
	order := cmp.Compare(a.Score, b.Score)
	if r.HigherIsBetter {
		order = -order
	}
	return cmp.Or(standing(b)-standing(a), order, a.Number-b.Number)
}

// Goals returns the scores that the study searched for. The first ranks the trials.
func (r *Result) Goals() []Goal { return append([]Goal{{r.Metric, r.HigherIsBetter}}, r.Others...) }

// Score returns a trial's mean of a named score, if it has that for every seed.
func (r *Result) Score(t Trial, name string) (score float64, ok bool) {
	if name == r.Metric && t.Status == Complete {
		return t.Score, true
	}
	if scores := r.completeScores(t, name); scores != nil {
		return mean(scores), true
	}
	return 0, false
}

// scores returns what a trial has of a named score, by seed and then by fold.
func (r *Result) scores(t Trial, name string) [][]float64 {
	if name == r.Metric {
		return t.Scores
	}
	return t.Others[name]
}

// completeScores returns a trial's scores by seed and fold, or nil unless it has them all.
func (r *Result) completeScores(t Trial, name string) [][]float64 {
	if scores := r.scores(t, name); t.Status != Pruned && len(scores) == r.Seeds {
		return scores
	}
	return nil
}
