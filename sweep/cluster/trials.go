package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/sweep"
)

const trialsKind = "trials"

// Start implements [sweep.Runner].
func (c Coordinator) Start(ctx context.Context, e *sweep.Experiment) (sweep.Evaluator, error) {
	setup, err := encodeExperiment(e)
	if err != nil {
		return nil, fmt.Errorf("cluster: the study cannot be sent to workers: %w", err)
	}
	q, err := c.Open(ctx, Work{Kind: trialsKind, Setup: setup, Dir: e.Dir})
	if err != nil {
		return nil, err
	}
	return remote{q}, nil
}

// remote is the [sweep.Evaluator] of a coordinator.
type remote struct{ *Queue }

func (r remote) Evaluate(ctx context.Context, job sweep.Job) (trials []sweep.Trial, err error) {
	task, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	answer, err := r.Do(ctx, task)
	if half := len(job.Trials) / 2; half > 0 && errors.Is(err, errTooLarge) {
		first, second := job, job
		first.Trials, second.Trials = job.Trials[:half], job.Trials[half:]
		if trials, err = r.Evaluate(ctx, first); err != nil {
			return nil, err
		}
		rest, err := r.Evaluate(ctx, second)
		return append(trials, rest...), err
	}
	if errors.Is(err, ErrLost) {
		return job.Fail(err), nil
	}
	if err == nil {
		err = json.Unmarshal(answer, &trials)
	}
	return trials, err
}

// trials is the [Kind] that runs jobs as a local study does.
func (w Worker) trials(ctx context.Context, setup []byte) (Handler, error) {
	e, hasCode, err := decodeExperiment(setup)
	if err != nil {
		return nil, err
	}
	if err := w.supply(e, hasCode); err != nil {
		return nil, err
	}
	evaluator, err := w.Local.Start(ctx, e)
	return func(ctx context.Context, task []byte) ([]byte, error) {
		var job sweep.Job
		if err := json.Unmarshal(task, &job); err != nil {
			return nil, err
		}
		trials, err := evaluator.Evaluate(ctx, job)
		if err != nil {
			return nil, err
		}
		return json.Marshal(trials)
	}, err
}

// supply gives an experiment the functions that no message can carry.
func (w Worker) supply(e *sweep.Experiment, hasCode bool) error {
	if name := e.Objective.Name; name != "" {
		k := slices.IndexFunc(w.Objectives, func(o sweep.Objective) bool { return o.Name == name })
		if k < 0 {
			return fmt.Errorf("the study's objective %q is a Go function that this worker does not have", name)
		}
		e.Objective.Score = w.Objectives[k].Score
		return nil
	}
	if hasCode {
		k := slices.IndexFunc(w.Recipes, func(r sweep.Recipe) bool { return r.Factory == e.Recipe.Factory && r.HasCode() })
		if k < 0 {
			return fmt.Errorf("the study's factory %q is a Go function that this worker does not have", e.Recipe.Factory)
		}
		e.Recipe.Build, e.Recipe.Calibrate = w.Recipes[k].Build, w.Recipes[k].Calibrate
	}
	// A part that only the coordinator has would otherwise fail every trial.
	return e.Recipe.Check(e.Space)
}
