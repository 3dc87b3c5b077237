// Package solvers fits readouts on plain matrices, whose rows are samples.
//
// An [Objective] says what to fit. It takes its rows a few at a time, so memory
// need not grow with their number; [Fit] is the shortcut for rows in memory.
package solvers

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Objective is the settings of a way to fit a readout.
type Objective interface {
	// Begin starts a fit. The receiver already has its defaults filled in and
	// its ranges checked; to start a fit yourself, call [Begin].
	Begin(p Problem) (Accumulator, error)
}

// Tunable is an Objective with a penalty that a trainer can choose. Its
// accumulator is [Penalised].
type Tunable interface {
	Objective
	// Penalty returns the penalty, and whether the user gave it. One that was
	// not given is only a default, which a trainer may replace.
	Penalty() (value float64, given bool)
	// WithPenalty returns the objective with a given penalty.
	WithPenalty(penalty float64) Objective
}

// Register makes an objective available by name.
func Register(name string, objective Objective) { settings.Register(name, objective) }

// Problem describes a fit before its rows arrive.
type Problem struct {
	Features, Targets int
	// Rows is about how many will come, or 0 if that is unknown. A fit that they
	// would take past the memory is refused at once.
	Rows int
	// Repeatable says that the rows can be added again; see [ErrAnotherPass].
	Repeatable bool
	// AnyPenalty says that [Penalised.SolveWith] will be called with penalties
	// of any size.
	AnyPenalty bool
	// OnePenalty says that neither SolveWith nor [Merger.Summary] will be called, so the
	// sums need be accurate only for the objective's own penalty. AnyPenalty overrules it.
	OnePenalty bool
	// Engine does the arithmetic in place of the CPU. An objective that cannot
	// use it returns an error.
	Engine Engine
}

// Accumulator is a fit in progress. If it is an [io.Closer], its user closes it.
type Accumulator interface {
	// Add takes rows of features x and targets y, and keeps no reference to
	// them. weights is nil, or has a weight for each row; rows of weight zero
	// are skipped and may hold NaN. Rows that are refused leave the fit as it was.
	Add(x, y mat.Matrix, weights []float64) error
	// Solve fits the rows added so far. More may be added afterwards.
	Solve(ctx context.Context) (Predictor, Report, error)
}

// ErrAnotherPass is returned by the Solve of a repeatable problem that has
// forgotten its rows and needs them all again.
var ErrAnotherPass = errors.New("solvers: the rows must be added again")

// Penalised is an Accumulator that serves many penalties from one set of rows.
type Penalised interface {
	Accumulator
	// SolveWith is Solve with another penalty.
	SolveWith(ctx context.Context, penalty float64) (Predictor, Report, error)
	// Penalties returns the range in which the penalty makes a difference.
	Penalties() (low, high float64, err error)
}

// Surveyor is a [Penalised] that can prepare to compare many penalties.
type Surveyor interface {
	Penalised
	// Survey costs a few solutions, and makes SolveWith far faster until more
	// rows are added. Its rounding errors are then a share of the largest
	// feature, not of each, so solve again before keeping a result.
	Survey(ctx context.Context) error
}

// Predictor is a fitted map from features to targets. It never changes.
type Predictor interface {
	Dims() (features, targets int)
	// Kernel returns a function, with scratch for one goroutine, that fills y
	// from x. Each holds the same number of whole rows, one after another.
	Kernel() func(y, x []float64)
	// Weights returns what was learned, by name. It must not be changed.
	Weights() map[string]mat.Matrix
}

// Restorer is an Objective whose predictor is not a [Linear].
type Restorer interface {
	Objective
	// Restore makes a predictor from its saved weights, which it checks.
	Restore(features, targets int, weights map[string]mat.Matrix) (Predictor, error)
}

// Begin fills in an objective's defaults, checks its settings and starts a fit.
func Begin(objective Objective, p Problem) (Accumulator, error) {
	if objective == nil || p.Features < 1 || p.Targets < 1 {
		return nil, fmt.Errorf("solvers: want an objective, features and targets; got %T, %d and %d", objective, p.Features, p.Targets)
	}
	objective, err := settings.Resolve(objective)
	if err != nil {
		return nil, fmt.Errorf("solvers: %w", err)
	}
	return objective.Begin(p)
}

// Fit fits y from x. weights is nil, or has a weight for each row.
func Fit(ctx context.Context, objective Objective, x, y mat.Matrix, weights []float64) (Predictor, Report, error) {
	features, targets := linalg.Raw(x), linalg.Raw(y)
	if features.Rows == 0 || features.Rows != targets.Rows || (weights != nil && len(weights) != features.Rows) {
		return nil, Report{}, fmt.Errorf("solvers: %d rows of features, %d of targets and %d weights; want as many of each, and at least one",
			features.Rows, targets.Rows, len(weights))
	}
	rows := features.Rows - floats.Count(func(w float64) bool { return w == 0 }, weights)
	fit, err := Begin(objective, Problem{Features: features.Cols, Targets: targets.Cols, Rows: rows, Repeatable: true, OnePenalty: true})
	if err != nil {
		return nil, Report{}, err
	}
	if closer, ok := fit.(io.Closer); ok {
		defer closer.Close() //nolint:errcheck // The result is complete by then.
	}
	for {
		if err := addAll(ctx, fit, features, targets, weights); err != nil {
			return nil, Report{}, err
		}
		if predictor, report, err := fit.Solve(ctx); !errors.Is(err, ErrAnotherPass) {
			return predictor, report, err
		}
	}
}

// addAll adds the rows in pieces, between which it can be cancelled.
func addAll(ctx context.Context, fit Accumulator, x, y linalg.Matrix, weights []float64) error {
	for top := 0; top < x.Rows; top += linalg.Depth {
		rows := min(linalg.Depth, x.Rows-top)
		var share []float64
		if weights != nil {
			share = weights[top : top+rows]
		}
		err := fit.Add(linalg.Dense(linalg.View(x, top, 0, rows, x.Cols)), linalg.Dense(linalg.View(y, top, 0, rows, y.Cols)), share)
		if err != nil {
			return fmt.Errorf("from row %d: %w", top, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Predict applies a predictor to the rows of x.
func Predict(p Predictor, x mat.Matrix) (*mat.Dense, error) {
	if settings.IsNil(p) {
		return nil, errors.New("solvers: the predictor is nil")
	}
	features, targets := p.Dims()
	if err := linalg.Check("solvers: x", x, linalg.Rows(x), features); err != nil {
		return nil, err
	}
	y := mat.NewDense(linalg.Rows(x), targets, nil)
	p.Kernel()(y.RawMatrix().Data, mat.DenseCopyOf(x).RawMatrix().Data)
	return y, linalg.Check("solvers: the prediction", y, linalg.Rows(x), targets)
}
