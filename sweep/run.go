package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// jobRun is one attempt at a job.
type jobRun struct {
	*evaluator
	job      Job
	acquire  func(bytes int64) error
	reserved int64
}

// runningTrial is a trial while it runs. Its status is empty until it stops.
type runningTrial struct {
	Trial
	// steps counts the folds that it has been scored on, over all of its seeds.
	steps int
	// scoreErr is why it lacks the first score. It goes on for the sake of the others.
	scoreErr error
}

func (r *jobRun) do(ctx context.Context) ([]Trial, error) {
	defer func() {
		if r.reserved > 0 {
			r.memory.Release(r.reserved)
		}
	}()
	entries := make([]*runningTrial, len(r.job.Trials))
	for k, t := range r.job.Trials {
		t.Scores, t.Others = slices.Clip(t.Scores), maps.Clone(t.Others)
		entries[k] = &runningTrial{Trial: t, steps: len(t.Scores) * r.Scoring.Folds}
	}
	var err error
	if r.job.verify {
		err = r.scorer.verify(ctx, r, entries)
	}
	for seed := 0; seed < r.Scoring.Seeds && !r.job.verify && err == nil; seed++ {
		due := slices.DeleteFunc(slices.Clone(entries), func(t *runningTrial) bool { return t.Status != "" || t.steps > seed*r.Scoring.Folds })
		err = cmp.Or(r.scorer.score(ctx, r, due, seed), ctx.Err())
	}
	trials := make([]Trial, len(entries))
	for k, t := range entries {
		trials[k] = t.finish()
	}
	return trials, err
}

// reserve waits until the job's estimated memory is free. Only the first call counts.
func (r *jobRun) reserve(bytes float64) error {
	if r.memory == nil || r.reserved > 0 {
		return nil
	}
	need := int64(min(bytes, float64(r.budget)))
	if err := r.acquire(need); err != nil {
		return err
	}
	r.reserved = need
	return nil
}

// stepScores is a trial's scores on one fold, and why any are missing.
type stepScores struct {
	scores  Scores
	missing map[string]error
}

func newStepScores() stepScores { return stepScores{Scores{}, map[string]error{}} }

func (s stepScores) set(name string, score float64, err error) {
	switch {
	case err != nil:
		s.missing[name] = err
	case score-score != 0:
		s.missing[name] = fmt.Errorf("%s is %v", name, score)
	default:
		s.scores[name] = score
	}
}

// record adds one fold's scores to a trial, and stops the trial if it is pruned or
// has no goal left. A score that is missing once is dropped for good, since a
// mean over the other folds would flatter it.
func (r *jobRun) record(t *runningTrial, seed int, step stepScores) {
	first := r.goals[0]
	r.recordOthers(t, seed, step)
	t.steps++
	if t.scoreErr = cmp.Or(t.scoreErr, step.missing[first.Name]); t.scoreErr == nil {
		t.Scores = appendScore(t.Scores, seed, step.scores[first.Name])
		if t.Score = mean(t.Scores); t.Score-t.Score != 0 {
			t.scoreErr = fmt.Errorf("the mean score is %v", t.Score)
		}
	}
	switch {
	case t.scoreErr != nil:
		if !slices.ContainsFunc(r.goals[1:], func(g Goal) bool { return t.Others[g.Name] != nil }) {
			t.fail(t.scoreErr)
		}
	case t.steps <= len(r.job.Bars) && first.loss(t.Score) > r.job.Bars[t.steps-1]:
		t.Status, t.Reason = Pruned, fmt.Sprintf("worse than the median after %d of %d fits", t.steps, r.Scoring.Seeds*r.Scoring.Folds)
	}
}

func (r *jobRun) recordOthers(t *runningTrial, seed int, step stepScores) {
	for name, score := range step.scores {
		if name == r.goals[0].Name || t.steps > 0 && t.Others[name] == nil {
			continue
		}
		if t.Others == nil {
			t.Others = map[string][][]float64{}
		}
		t.Others[name] = appendScore(slices.Clip(t.Others[name]), seed, score)
	}
	maps.DeleteFunc(t.Others, func(name string, scores [][]float64) bool {
		_, scored := step.scores[name]
		return !scored || mean(scores)-mean(scores) != 0
	})
	for _, g := range r.goals[1:] {
		if err := step.missing[g.Name]; err != nil && t.Reason == "" {
			t.Reason = reason(fmt.Errorf("no %s: %w", g.Name, err))
		}
	}
}

func appendScore(scores [][]float64, seed int, score float64) [][]float64 {
	if seed == len(scores) {
		scores = append(scores, nil)
	}
	scores[seed] = append(scores[seed], score)
	return scores
}

// finish gives its status to a trial that has run to the end.
func (t *runningTrial) finish() Trial {
	others := t.Others
	switch {
	case t.Status != "":
	case t.scoreErr != nil:
		t.fail(t.scoreErr)
		t.Others = others
	default:
		t.Status = Complete
	}
	if len(t.Others) == 0 {
		t.Others = nil
	}
	return t.Trial
}
