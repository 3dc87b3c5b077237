package trainers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/decades"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// PenaltyUnset reports whether every readout of a model has a penalty and the
// user gave none of them, so that [Options.ChoosePenalty] would overrule nothing.
func PenaltyUnset(model *graph.Model) bool {
	for _, v := range model.Plan().Nodes {
		if readout, ok := v.Settings.(nodes.Readout); ok && !penaltyUnset(readout.Objective) {
			return false
		}
	}
	return true
}

func penaltyUnset(objective solvers.Objective) bool {
	tunable, ok := objective.(solvers.Tunable)
	if !ok {
		return false
	}
	_, given := tunable.Penalty()
	return !given
}

// solveChoosing accumulates the rows before the held-out ones, scores
// penalties, then adds the held-out rows to the same sums and solves.
func (f *fit) solveChoosing(ctx context.Context, learners []*learner) (map[string]graph.Built, error) {
	for _, p := range learners {
		if p.penalised() == nil {
			return nil, p.nodeError(errors.New("a penalty is chosen only for readouts that have one, such as ridge, lasso and logistic; give this objective its own settings instead"))
		}
	}
	held, err := f.holdOut(ctx)
	if err != nil {
		return nil, err
	}
	states := map[int]*graph.State{}
	for sequence := range held.cuts {
		states[sequence] = newState(f.model, sequence)
	}
	if err := f.accumulate(ctx, learners, reading{rows: held.before, states: states}); err != nil {
		return nil, err
	}
	v := &Validation{ClosedLoop: held.closed, Windows: len(held.windows), Horizon: held.horizon}
	if err := f.search(ctx, learners, held, v); err != nil {
		return nil, err
	}
	if err := f.accumulate(ctx, learners, reading{rows: held.after, states: states}); err != nil {
		return nil, err
	}
	f.report.Validation = v
	return f.settle(ctx, learners, held, v)
}

// settle solves with the best penalty whose forecast from the end of the data
// stays plausible, or with the best of all if none does.
func (f *fit) settle(ctx context.Context, learners []*learner, held *holdout, v *Validation) (map[string]graph.Built, error) {
	if !held.closed {
		return finishWith(ctx, learners, v.Penalty)
	}
	forecast := held.continuation(f.model.Plan(), min(f.options.Horizon, maxContinuation))
	for rest := slices.Clone(v.Candidates); len(rest) > 0; {
		penalty := choose(rest)
		model, fitted, err := f.modelWith(ctx, learners, penalty)
		if err != nil {
			return nil, err
		}
		if steady, err := forecast.steady(ctx, model); steady || err != nil {
			v.Penalty = penalty
			return fitted, err
		}
		rest = slices.DeleteFunc(rest, func(c Candidate) bool { return c.Penalty == penalty })
	}
	return finishWith(ctx, learners, v.Penalty)
}

// maxContinuation bounds the steps that settle tries.
const maxContinuation = 10000

func (p *learner) penalised() solvers.Penalised {
	if p.readout == nil {
		return nil
	}
	solver, _ := p.readout.Solver.(solvers.Penalised)
	return solver
}

func finishWith(ctx context.Context, learners []*learner, penalty float64) (map[string]graph.Built, error) {
	fitted := map[string]graph.Built{}
	for _, p := range learners {
		node, err := p.readout.FinishWith(ctx, penalty)
		if err != nil {
			return nil, p.nodeError(err)
		}
		fitted[p.vertex.Name] = p.fitted(node)
	}
	return fitted, nil
}

// modelWith returns the model whose learners are solved with a penalty, and those nodes.
func (f *fit) modelWith(ctx context.Context, learners []*learner, penalty float64) (*graph.Model, map[string]graph.Built, error) {
	fitted, err := finishWith(ctx, learners, penalty)
	if err != nil {
		return nil, nil, err
	}
	model, err := f.model.Replace(fitted)
	return model, fitted, err
}

// penaltyRange returns the penalties that all of the solvers can tell apart.
func penaltyRange(learners []*learner) (low, high float64, err error) {
	low, high = 1e-300, 1e-300
	for _, p := range learners {
		least, most, err := p.penalised().Penalties()
		if err != nil {
			return 0, 0, p.nodeError(err)
		}
		low, high = max(low, least), max(high, most)
	}
	return low, high, nil
}

// surveySolvers prepares them for many penalties.
func surveySolvers(ctx context.Context, learners []*learner) error {
	for _, p := range learners {
		if solver, ok := p.penalised().(solvers.Surveyor); ok {
			if err := solver.Survey(ctx); err != nil {
				return p.nodeError(err)
			}
		}
	}
	return nil
}

// search scores the powers of ten that the solvers can tell apart.
func (f *fit) search(ctx context.Context, learners []*learner, held *holdout, v *Validation) error {
	low, high, err := penaltyRange(learners)
	if err = cmp.Or(err, surveySolvers(ctx, learners)); err != nil {
		return err
	}
	try := func(penalty float64) (trial decades.Trial, err error) {
		model, _, err := f.modelWith(ctx, learners, penalty)
		if err == nil && len(v.Candidates) == 0 {
			err = held.warm(ctx, model)
		}
		if err != nil {
			return trial, err
		}
		candidate, err := held.score(ctx, model)
		candidate.Penalty, trial = penalty, decades.Trial{Error: candidate.Error, Condition: 1}
		for _, p := range learners {
			trial.Condition *= p.readout.Report.Condition
		}
		v.Candidates = append(v.Candidates, candidate)
		slices.SortFunc(v.Candidates, func(a, b Candidate) int { return cmp.Compare(a.Penalty, b.Penalty) })
		v.Penalty = choose(v.Candidates)
		return trial, err
	}
	return decades.Search{Low: low, High: high, Try: try, Best: func() float64 { return v.Penalty }}.Run(1)
}

// choose returns the largest penalty that is nearly as good as the best, since
// a larger one is less likely to run away on other rows.
func choose(candidates []Candidate) float64 {
	const nearly = 1.02
	best := slices.MinFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Error, b.Error) })
	for _, c := range slices.Backward(candidates) {
		if c.Error <= nearly*best.Error {
			return c.Penalty
		}
	}
	return best.Penalty
}
