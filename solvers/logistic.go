package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

func init() { Register("logistic", Logistic{}) }

// Logistic is logistic regression. It minimises C·Σ weight·(-log P(class)) +
// ½|W|², where P = softmax(W·x + b), and predicts P. It keeps its rows.
//
// The targets have a column for each class, and each row holds probabilities:
// usually a 1 among zeros. A single column is the probability of the second of
// two classes.
type Logistic struct {
	C             float64 `setting:"c" default:"1" record:"DefaultC" above:"0" show:"true" help:"weight of the log loss against the squared weights"`
	Intercept     *bool   `setting:"intercept" default:"true" help:"fit a free constant term"`
	Solver        Solver  `setting:"solver" default:"auto" choices:"auto,newton" help:"how to minimise"`
	Tolerance     float64 `setting:"tolerance" default:"1e-12" above:"0" help:"stop when a step would gain less than this share of the objective"`
	MaxIterations int     `setting:"max_iterations" default:"1000" min:"1" help:"Newton steps before the fit fails"`
	// DefaultC is to C what [Ridge.DefaultAlpha] is to its penalty.
	DefaultC float64 `setting:"-"`
}

// Penalty implements [Tunable]. The penalty is 1/C.
func (l Logistic) Penalty() (value float64, given bool) {
	l, _ = settings.Resolve(l)
	return 1 / l.C, isGiven(l.C, l.DefaultC)
}

// WithPenalty implements [Tunable].
func (l Logistic) WithPenalty(penalty float64) Objective {
	l.C, l.DefaultC = 1/penalty, 0
	return l
}

// Begin implements [Objective]. The accumulator is [Penalised], by 1/C.
func (l Logistic) Begin(p Problem) (Accumulator, error) {
	return &logisticFit{rowStore{problem: p}, l}, p.onCPU("logistic regression")
}

// Restore implements [Restorer].
func (Logistic) Restore(features, targets int, weights map[string]mat.Matrix) (Predictor, error) {
	scores, err := restoreLinear(features, freeScores(targets), weights)
	if err != nil {
		return nil, err
	}
	return &Softmax{scores, targets}, nil
}

// freeScores is the number of rows of W. Of two classes, the first scores 0.
func freeScores(targets int) int {
	if targets <= 2 {
		return 1
	}
	return targets
}

type logisticFit struct {
	rowStore
	settings Logistic
}

func (f *logisticFit) Add(x, y mat.Matrix, weights []float64) error {
	weights, _, err := f.problem.checkRows(x, y, weights, f.rowCount)
	if err != nil {
		return err
	}
	targets := linalg.Raw(y)
	for r, w := range weights {
		row := linalg.Row(targets, r)
		if w > 0 && !(slices.Min(row) >= 0 && slices.Max(row) <= 1 && (len(row) == 1 || math.Abs(floats.Sum(row)-1) < 1e-3)) {
			return fmt.Errorf("solvers: row %d has the targets %.4g; logistic regression wants a probability for each class, such as a 1 among zeros", r, row)
		}
	}
	return f.rowStore.Add(x, y, weights)
}

// classes returns the targets with a row for each class, and columns that sum to 1.
func (f *logisticFit) classes() (linalg.Matrix, error) {
	y := linalg.New(max(f.problem.Targets, 2), f.rows)
	totals := make([]float64, y.Rows)
	for r := range f.rows {
		given := linalg.Row(f.targets(), r)
		if len(given) == 1 {
			given = []float64{1 - given[0], given[0]}
		}
		sum := floats.Sum(given)
		for k, p := range given {
			y.Data[k*y.Stride+r], totals[k] = p/sum, totals[k]+p
		}
	}
	if floats.Count(func(total float64) bool { return total > 0 }, totals) < 2 {
		return y, errors.New("solvers: logistic regression needs rows of at least two classes")
	}
	return y, nil
}

func (f *logisticFit) Solve(ctx context.Context) (Predictor, Report, error) {
	return f.SolveWith(ctx, 1/f.settings.C)
}

func (f *logisticFit) Penalties() (low, high float64, err error) {
	if f.rows == 0 {
		return 0, 0, errNoRows
	}
	x, _ := f.centre(f.features(), *f.settings.Intercept)
	high = weightedSquares(x, f.weights)
	return 1e-10 * high, high, nil
}

func (f *logisticFit) SolveWith(ctx context.Context, alpha float64) (Predictor, Report, error) {
	report := Report{Solver: Newton, Rows: f.rows, Features: f.problem.Features, Alpha: alpha}
	if !(alpha > 0 && alpha <= math.MaxFloat64) {
		return nil, report, fmt.Errorf("solvers: the penalty 1/C is %v; want a finite number above 0", alpha)
	}
	if f.rows == 0 {
		return nil, report, errNoRows
	}
	y, err := f.classes()
	if err != nil {
		return nil, report, err
	}
	x, mean := f.centre(f.features(), *f.settings.Intercept)
	var rotation *linalg.LQ
	if x.Rows < x.Cols {
		if x, rotation, err = factorLQ(ctx, x); err != nil {
			return nil, report, err
		}
	}
	loss := newLogLoss(x, y, f.weights, *f.settings.Intercept)
	v, err := loss.minimise(ctx, alpha, f.settings, &report)
	if err != nil {
		return nil, report, err
	}
	w, whole := loss.split(v)
	b := mat.Col(nil, w.Cols, linalg.Dense(whole))
	if rotation != nil {
		w = rotation.Expand(w)
	}
	if len(zeroRows(w)) == w.Rows {
		for t := range f.problem.Targets {
			report.Degenerate = append(report.Degenerate, t)
		}
	}
	scores, err := withIntercept(w, append(mean, b...))
	if err != nil {
		return nil, report, err
	}
	return &Softmax{scores, f.problem.Targets}, report, nil
}
