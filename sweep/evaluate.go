package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/trainers"
)

// evaluator is the [Evaluator] that does the work, here or on a worker.
type evaluator struct {
	*Experiment
	builder builder
	folds   []fold
	holdout fold
	signed  sync.Map // see signedPowers

	slots  int
	budget int64
	memory *semaphore.Weighted // or nil for no limit
}

func newEvaluator(experiment *Experiment) (e *evaluator, err error) {
	e = &evaluator{Experiment: experiment}
	if _, err := e.Recipe.rule(); err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	if e.builder, err = e.Recipe.builder(e.Data); err != nil {
		return nil, err
	}
	e.folds, e.holdout, err = e.Scoring.folds(e.Data)
	return e, err
}

func (e *evaluator) Slots() int   { return e.slots }
func (e *evaluator) Close() error { return nil }

var errTimedOut = errors.New("timed out")

func (e *evaluator) Evaluate(ctx context.Context, job Job) ([]Trial, error) {
	trials, err := e.attempt(ctx, job)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil:
		return trials, nil
	case len(job.Trials) == 1:
		return job.Fail(err), nil
	}
	// Any one of the trials may have brought down the others.
	for k := range job.Trials {
		alone, err := e.Evaluate(ctx, Job{Trials: job.Trials[k : k+1], Bars: job.Bars})
		if err != nil {
			return nil, err
		}
		trials = append(trials, alone...)
	}
	return trials, nil
}

// attempt turns a panic or a timeout into an error. It does not wait for a
// user's code that ignores its context.
func (e *evaluator) attempt(ctx context.Context, job Job) ([]Trial, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := e.Timeout
	if limit == 0 {
		limit = math.MaxInt64
	}
	clock := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w after %v", errTimedOut, limit)) })
	defer clock.Stop()
	r := &run{evaluator: e, trials: slices.Clone(job.Trials), bars: job.Bars}
	r.reserve = func(bytes int64) error {
		clock.Stop() // waiting for other jobs is no part of this one
		defer clock.Reset(limit)
		return e.memory.Acquire(ctx, bytes)
	}
	done := make(chan error, 1)
	go func() { done <- guard(func() error { return r.do(ctx) }) }()
	select {
	case err := <-done:
		if err == nil && ctx.Err() == nil {
			return r.trials, nil
		}
		cancel(err)
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return work()
}

// run is one attempt at a job.
type run struct {
	*evaluator
	trials  []Trial
	bars    []float64
	reserve func(bytes int64) error
}

func (r *run) do(ctx context.Context) error {
	for seed := range r.Scoring.Seeds {
		var live []*Trial
		for k := range r.trials {
			if r.trials[k].Status == "" {
				live = append(live, &r.trials[k])
			}
		}
		families := r.families(live, r.Seed+uint64(seed))
		if bytes := int64(min(footprint(families), float64(r.budget))); seed == 0 && r.memory != nil {
			if err := r.reserve(bytes); err != nil {
				return err
			}
			defer r.memory.Release(bytes)
		}
		for _, family := range families {
			for k := range r.folds {
				r.runFold(ctx, family, seed, k)
			}
		}
	}
	for k := range r.trials {
		if t := &r.trials[k]; t.Status == "" {
			t.Status = Complete
		}
	}
	return nil
}

// runFold fits and scores a family's trials on one fold.
func (r *run) runFold(ctx context.Context, f family, seed, fold int) {
	f = slices.DeleteFunc(slices.Clone(f), func(v variant) bool { return v.trial.Status != "" })
	if len(f) == 0 {
		return
	}
	for k, m := range r.fitAndScore(ctx, f, r.folds[fold]) {
		t := f[k].trial
		if m.err != nil {
			t.fail(m.err)
			continue
		}
		if fold == 0 {
			t.Scores = append(t.Scores, nil)
		}
		t.Scores[seed] = append(t.Scores[seed], stat.Mean(m.scores, nil))
		scores := slices.Concat(t.Scores...)
		step := len(scores) - 1
		switch t.Score = stat.Mean(scores, nil); {
		case t.Score-t.Score != 0:
			t.fail(fmt.Errorf("the mean score is %v", t.Score))
		case step < len(r.bars) && metrics.Loss(r.Scoring.Metric, t.Score) > r.bars[step]:
			t.Status, t.Reason = Pruned, fmt.Sprintf("worse than the median after %d of %d fits", len(scores), r.Scoring.Seeds*len(r.folds))
		}
	}
}

var errNothingScored = errors.New("a fold has nothing to score, because its truth is missing or never varies; for a constant, use rmse or mae")

// fitAndScore fits each member of a family to a fold, and returns its scores.
func (e *evaluator) fitAndScore(ctx context.Context, f family, fold fold) []foldScores {
	all := make([]foldScores, len(f))
	outcomes, err := e.fit(ctx, f, fold.training)
	var fitted []*foldScores
	for k, o := range outcomes {
		all[k].model, all[k].err = o.Model, o.Err
		if o.Err == nil && err == nil {
			fitted = append(fitted, &all[k])
		}
	}
	if fitted != nil {
		err = e.score(ctx, fold, fitted)
	}
	for k := range all {
		switch m := &all[k]; {
		case m.err != nil:
		case err != nil:
			m.err = err
		case m.scores == nil:
			m.err = errNothingScored
		}
	}
	return all
}

func (e *evaluator) fit(ctx context.Context, f family, training trainers.Sequences) ([]trainers.Outcome, error) {
	model, err := e.Recipe.calibrate(ctx, f[0].model, f[0].trial.Params, training, e.Scoring.Washout)
	if err != nil {
		return nil, err
	}
	var variants []*graph.Model
	for _, v := range f {
		variants = append(variants, v.model)
	}
	return trainers.FitVariants(ctx, model, variants, training, e.Scoring.training())
}
