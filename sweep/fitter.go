package sweep

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

// fitter is the usual objective: it fits a recipe's model to each fold of the
// data, and measures it there.
type fitter struct {
	*Experiment
	builder  builder
	measures []namedMeasure
	folds    []fold
	holdout  fold

	signed sync.Map // see signedPowers
	// unread reports a parameter that Build never reads.
	unread func() error
}

func newFitter(experiment *Experiment) (f *fitter, err error) {
	f = &fitter{Experiment: experiment, measures: experiment.Scoring.named()}
	f.unread = sync.OnceValue(f.findUnread)
	if _, err := f.Recipe.rule(); err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	if f.builder, err = f.Recipe.builder(f.Data); err != nil {
		return nil, err
	}
	f.folds, f.holdout, err = f.Scoring.folds(f.Data)
	return f, err
}

func (f *fitter) score(ctx context.Context, r *jobRun, entries []*runningTrial, seed int) error {
	families, err := f.families(entries, f.Seed+uint64(seed))
	if err != nil {
		return err
	}
	if err := r.reserve(footprint(families)); err != nil {
		return err
	}
	for _, members := range families {
		if seed == 0 && r.job.Sign {
			members.setSignatures()
		}
		for _, fold := range f.folds {
			members = slices.DeleteFunc(members, func(v *variant) bool { return v.trial.Status != "" })
			if len(members) > 0 {
				f.runFold(ctx, r, members, fold, seed)
			}
		}
	}
	return nil
}

func (f *fitter) verify(_ context.Context, _ *jobRun, entries []*runningTrial) error {
	for _, t := range entries {
		model, _, err := f.build(t.Params, f.Seed)
		if err != nil {
			t.fail(err)
			continue
		}
		family{{trial: t, model: model}}.setSignatures()
	}
	return nil
}

// runFold fits and scores a family's trials on one fold.
func (f *fitter) runFold(ctx context.Context, r *jobRun, members family, fold fold, seed int) {
	outcomes, err := f.fit(ctx, members, fold.training)
	var all []*foldScores
	for k, v := range members {
		switch {
		case err != nil:
			v.trial.fail(err)
		case outcomes[k].Err != nil:
			v.trial.fail(outcomes[k].Err)
		default:
			all = append(all, newFoldScores(v, outcomes[k].Model))
		}
	}
	if all == nil {
		return
	}
	if err := f.applyMetrics(ctx, fold, all); err != nil {
		for _, m := range all {
			m.trial.fail(err)
		}
		return
	}
	f.diagnose(ctx, fold, all)
	for _, m := range all {
		r.record(m.trial, seed, m.means(f.measures))
	}
}

func (f *fitter) fit(ctx context.Context, members family, training trainers.Sequences) ([]trainers.Outcome, error) {
	model, err := f.Recipe.calibrate(ctx, members[0].model, members[0].trial.Params, training, f.Scoring.Washout)
	if err != nil {
		return nil, err
	}
	var variants []*graph.Model
	for _, v := range members {
		variants = append(variants, v.model)
	}
	return trainers.FitVariants(ctx, model, variants, training, f.Scoring.training())
}

// diagnose adds the diagnostics. They describe a model more than a fold, and some
// cost more than a fit, so each seed's first fit stands for all of its folds.
func (f *fitter) diagnose(ctx context.Context, fold fold, all []*foldScores) {
	for _, measure := range f.measures {
		diagnostic, ok := measure.Measure.(Diagnostic)
		if !ok {
			continue
		}
		capacity, isCapacity := diagnostic.(MemoryCapacity)
		shared := isCapacity && capacity.Node == "" // it does not depend on the readouts
		for k, m := range all {
			result, known := m.diagnosed[measure.name]
			switch {
			case known:
			case shared && k > 0:
				result = all[0].diagnosed[measure.name]
			default:
				result.score, result.err = diagnostic.Diagnose(ctx, m.fitted, fold.training)
			}
			m.diagnosed[measure.name] = result
			m.add(measure.name, result.score, result.err)
		}
	}
}

// scoreHoldout returns the trial's result on the rows that the search never saw.
func (e Experiment) scoreHoldout(ctx context.Context, best Trial) (*Trial, error) {
	f, err := newFitter(&e)
	if err != nil {
		return nil, err
	}
	f.folds, e.Scoring.Folds = []fold{f.holdout}, 1
	trials, err := (&evaluator{Experiment: &e, scorer: f, goals: e.goals()}).Evaluate(ctx, Job{Trials: []Trial{best.blank()}})
	if err != nil {
		return nil, err
	}
	return &trials[0], nil
}
