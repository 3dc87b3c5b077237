package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/semaphore"
)

// scorer gives trials their scores. It is an [Objective], or a [fitter].
type scorer interface {
	// score runs some trials with one seed, and records each fold's scores.
	score(ctx context.Context, r *jobRun, entries []*runningTrial, seed int) error
	// verify does the least work that shows whether stored trials are still valid.
	verify(ctx context.Context, r *jobRun, entries []*runningTrial) error
}

// evaluator is the [Evaluator] that does the work, here or on a worker.
type evaluator struct {
	*Experiment
	scorer scorer
	goals  []Goal

	slots  int
	budget int64
	memory *semaphore.Weighted // or nil for no limit
}

func newEvaluator(experiment *Experiment) (e *evaluator, err error) {
	e = &evaluator{Experiment: experiment, scorer: experiment.Objective, goals: experiment.goals()}
	if experiment.Objective.given() {
		return e, experiment.Objective.check()
	}
	e.scorer, err = newFitter(experiment)
	return e, err
}

func (e *evaluator) Slots() int   { return e.slots }
func (e *evaluator) Close() error { return nil }

// timeout is the error of a trial that met this limit.
type timeout time.Duration

func (t timeout) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(t)) }

func (e *evaluator) Evaluate(ctx context.Context, job Job) ([]Trial, error) {
	trials, err := e.attempt(ctx, job)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil || errors.Is(err, ErrNoEffect):
		return trials, err
	case len(job.Trials) == 1:
		t := job.Trials[0]
		t.fail(err)
		return []Trial{t}, nil
	}
	// Any one of the trials may have brought down the others.
	for k := range job.Trials {
		part := job
		part.Trials = job.Trials[k : k+1]
		alone, err := e.Evaluate(ctx, part)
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
	clock := time.AfterFunc(limit, func() { cancel(timeout(limit)) })
	defer clock.Stop()
	r := &jobRun{evaluator: e, job: job}
	r.acquire = func(bytes int64) error {
		clock.Stop() // waiting for other jobs is no part of this one
		defer clock.Reset(limit)
		return e.memory.Acquire(ctx, bytes)
	}
	var trials []Trial
	done := make(chan error, 1)
	go func() {
		done <- recoverPanic(func() (err error) {
			trials, err = r.do(ctx)
			return err
		})
	}()
	select {
	case err := <-done:
		if err == nil && ctx.Err() == nil {
			return trials, nil
		}
		cancel(err)
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func recoverPanic(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return work()
}
