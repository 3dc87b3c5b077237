package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/decades"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Criterion names a way for [Ridge] to choose its own penalty.
type Criterion string

const (
	// BlockedCV cuts the rows, in their order, into equal blocks and predicts
	// each from the others. It reads the rows twice, the first time to count them.
	BlockedCV Criterion = "cv"
	// GCV is generalised cross-validation: the training error, divided by
	// (1 - degrees of freedom/rows)². It takes the errors to be independent.
	GCV Criterion = "gcv"
)

// Choice is how a penalty was chosen.
type Choice struct {
	Criterion Criterion `json:"criterion"`
	// Scores are in increasing order of penalty.
	Scores []Score `json:"scores"`
}

// Score is one penalty that was tried.
type Score struct {
	Alpha float64 `json:"alpha"`
	// Error is the estimated squared error on new rows, as a share of the
	// target's variance, averaged over the targets.
	Error float64 `json:"error"`
}

func (r Ridge) beginChoosing(p Problem) (Accumulator, error) {
	switch {
	case r.Solver == Cholesky || r.Solver == ConjugateGradient:
		return nil, fmt.Errorf("solvers: %s cannot reach the small penalties that choose=%s tries; want the solver auto, qr or svd", r.Solver, r.Choose)
	case p.AnyPenalty:
		return nil, fmt.Errorf("solvers: ridge has choose=%s, so the trainer cannot choose its penalty too; ask for one of them", r.Choose)
	case r.Choose == BlockedCV && !p.Repeatable:
		return nil, errors.New("solvers: choose=cv reads the rows twice, and these come only once; use choose=gcv")
	}
	rows := r.newRowSums(p)
	if r.Choose == BlockedCV {
		return &blockedFit{ridge: r, folds: cmp.Or(r.Folds, 5), block: rows}, nil
	}
	f := &gcvFit{rows, r}
	return f, f.restart(true)
}

// triangle returns the sums that an orthogonal layout solves, with the targets last.
func (f *ridgeFit) triangle(ctx context.Context) (linalg.Matrix, error) {
	_, _, err := f.moments()
	sums := f.scatter
	if cpu, ok := sums.(*scatter); ok && err == nil {
		sums, err = cpu.compact(ctx)
	}
	if err != nil {
		return linalg.Matrix{}, err
	}
	triangle, err := sums.Triangle()
	return linalg.Raw(triangle), err
}

// estimator returns each target's summed squared error on new rows, or nil for a
// penalty that it cannot judge, and the condition as in [decades.Trial].
type estimator func(alpha float64) (residuals []float64, condition float64, err error)

// choose solves with the best penalty.
func (f *ridgeFit) choose(ctx context.Context, estimate estimator) (Predictor, Report, error) {
	triangle, err := f.triangle(ctx)
	if err != nil {
		return nil, Report{}, err
	}
	low, high, err := f.Penalties()
	if err != nil {
		return nil, Report{}, err
	}
	variation := make([]float64, f.layout.Targets)
	addSquares(variation, linalg.View(triangle, 0, triangle.Cols-len(variation), triangle.Rows, len(variation)))
	choice := &Choice{Criterion: f.ridge.Choose}
	try := func(alpha float64) (decades.Trial, error) {
		residuals, condition, err := estimate(alpha)
		if errors.Is(err, errInaccurate) {
			err = nil
		}
		return decades.Trial{Error: choice.add(alpha, residuals, variation), Condition: condition}, err
	}
	switch {
	case len(f.ridge.Alphas) > 0:
		for k := 0; k < len(f.ridge.Alphas) && err == nil; k++ {
			_, err = try(f.ridge.Alphas[k])
		}
	case high == 0: // constant features, for which every penalty is alike
		_, err = try(1)
	default:
		err = decades.Search{
			Least: decades.Exponent(low), Most: decades.Exponent(100 * high), Best: choice.best,
			Try: func(exponent float64) (decades.Trial, error) { return try(decades.Power(exponent)) },
		}.Run(1, 0.5)
	}
	if err == nil && len(choice.Scores) == 0 {
		err = fmt.Errorf("solvers: choose=%s could judge no penalty; give more rows or larger alphas", choice.Criterion)
	}
	if err != nil {
		return nil, Report{}, err
	}
	predictor, report, err := f.SolveWith(ctx, choice.best())
	report.Choice = choice
	return predictor, report, err
}

// add records a score, if there is one, and returns its error.
func (c *Choice) add(alpha float64, residuals, variation []float64) float64 {
	score := Score{Alpha: alpha}
	for t, squaredError := range residuals {
		if variation[t] > 0 { // a constant target says nothing about the penalty
			score.Error += squaredError / variation[t] / float64(len(variation))
		}
	}
	if residuals == nil || !(score.Error <= math.MaxFloat64) {
		return math.NaN()
	}
	c.Scores = append(c.Scores, score)
	slices.SortFunc(c.Scores, func(a, b Score) int { return cmp.Compare(a.Alpha, b.Alpha) })
	return score.Error
}

// best returns the largest penalty within a thousandth of the least error, or 0.
func (c *Choice) best() (alpha float64) {
	least := math.Inf(1)
	for _, score := range c.Scores {
		least = min(least, score.Error)
	}
	for _, score := range c.Scores {
		if score.Error <= 1.001*least {
			alpha = score.Alpha
		}
	}
	return alpha
}
