package nodes

import (
	"context"
	"errors"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/solvers"
)

// ReadoutFit is a readout's fit in progress.
type ReadoutFit struct {
	Solver solvers.Accumulator
	// Report is that of the latest solution.
	Report solvers.Report

	op      *ReadoutOp
	targets linalg.Range
}

// Add implements [graph.Accumulator].
func (f *ReadoutFit) Add(x, y mat.Matrix, weights []float64) error {
	if err := f.Solver.Add(x, y, weights); err != nil {
		return err
	}
	f.targets.AddWeighted(linalg.Raw(y), weights)
	return nil
}

// Finish implements [graph.Accumulator].
func (f *ReadoutFit) Finish(ctx context.Context) (graph.Op, error) {
	predictor, report, err := f.Solver.Solve(ctx)
	if err != nil {
		return nil, err
	}
	return f.fitted(f.op.settings, predictor, report), nil
}

// FinishWith is Finish with another penalty, for a [solvers.Penalised] solver.
// It returns the node, with that penalty in its settings.
func (f *ReadoutFit) FinishWith(ctx context.Context, penalty float64) (graph.Built, error) {
	solver, ok := f.Solver.(solvers.Penalised)
	objective, tunable := f.op.settings.Objective.(solvers.Tunable)
	if !ok || !tunable {
		return graph.Built{}, errors.New("its objective has no penalty to choose")
	}
	predictor, report, err := solver.SolveWith(ctx, penalty)
	if err != nil {
		return graph.Built{}, err
	}
	settings := f.op.settings
	settings.Objective = objective.WithPenalty(penalty)
	return graph.Built{Settings: settings, Op: f.fitted(settings, predictor, report)}, nil
}

func (f *ReadoutFit) fitted(settings Readout, predictor solvers.Predictor, report solvers.Report) *ReadoutOp {
	f.Report = report
	op := f.op.With(predictor, f.targets.Least, f.targets.Most)
	op.settings = settings
	return op
}

// ErrNoMerge means that an objective cannot sum up its rows.
var ErrNoMerge = errors.New("its objective needs all of the rows at once; ridge is one that takes them in parts")

// Merges reports whether the solver is a [solvers.Merger].
func (f *ReadoutFit) Merges() bool {
	_, ok := f.Solver.(solvers.Merger)
	return ok
}

// Summary returns what the solver knows of its rows.
func (f *ReadoutFit) Summary() (*solvers.Summary, error) {
	if solver, ok := f.Solver.(solvers.Merger); ok {
		return solver.Summary()
	}
	return nil, ErrNoMerge
}

// Merge has the effect of adding another fit's rows.
func (f *ReadoutFit) Merge(other *ReadoutFit) error {
	solver, ok := f.Solver.(solvers.Merger)
	if !ok {
		return ErrNoMerge
	}
	summary, err := other.Summary()
	if err == nil {
		err = solver.Merge(summary)
	}
	if err == nil {
		f.targets.Merge(other.targets)
	}
	return err
}

// Close releases the solver.
func (f *ReadoutFit) Close() error {
	if closer, ok := f.Solver.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
