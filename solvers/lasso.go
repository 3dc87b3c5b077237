package solvers

import (
	"cmp"
	"context"
	"math"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/settings"
)

func init() {
	Register("lasso", Lasso{})
	Register("elastic_net", ElasticNet{})
}

// Lasso is [ElasticNet] with an L1Ratio of 1: it sets many weights to zero.
type Lasso struct {
	Alpha     *float64 `setting:"alpha" default:"1e-4" record:"DefaultAlpha" min:"0" show:"true" help:"penalty on the weights, against half the mean squared error"`
	Intercept *bool    `setting:"intercept" default:"true" help:"fit a free constant term"`
	Solver    Solver   `setting:"solver" default:"auto" choices:"auto,coordinate_descent,proximal_gradient" help:"auto is coordinate descent"`
	// Tolerance bounds how far any weight is from optimal given the others, as
	// a share of the greatest correlation between a feature and the target.
	Tolerance     float64 `setting:"tolerance" above:"0" help:"the relative gradient at which to stop; 1e-12 for coordinate descent and 1e-9 for proximal gradient if unset"`
	MaxIterations int     `setting:"max_iterations" min:"1" help:"iterations before the fit fails; 5000 for coordinate descent and 1000000 for proximal gradient if unset"`
	// DefaultAlpha is as in [Ridge].
	DefaultAlpha float64 `setting:"-"`
}

// ElasticNet minimises, for each target, half the weighted mean of
// (y - w·x - b)², plus Alpha·(L1Ratio·|w|₁ + (1 - L1Ratio)·½|w|²). Its memory
// does not grow with the rows.
type ElasticNet struct {
	Lasso   `setting:",inline"`
	L1Ratio *float64 `setting:"l1_ratio" needs:"alpha" default:"0.5" min:"0" max:"1" show:"true" help:"the share of the penalty that is on absolute values"`
}

// Penalty implements [Tunable].
func (l Lasso) Penalty() (value float64, given bool) {
	l, _ = settings.Resolve(l)
	return *l.Alpha, isGiven(*l.Alpha, l.DefaultAlpha)
}

// WithPenalty implements [Tunable].
func (l Lasso) WithPenalty(penalty float64) Objective {
	l.Alpha, l.DefaultAlpha = &penalty, 0
	return l
}

// WithPenalty implements [Tunable].
func (e ElasticNet) WithPenalty(penalty float64) Objective {
	e.Alpha, e.DefaultAlpha = &penalty, 0
	return e
}

// Begin implements [Objective]. The accumulator is [Penalised] and a [Merger].
func (l Lasso) Begin(p Problem) (Accumulator, error) { return ElasticNet{Lasso: l}.Begin(p) }

// Begin implements [Objective]. The accumulator is [Penalised] and a [Merger].
func (e ElasticNet) Begin(p Problem) (Accumulator, error) {
	if err := p.onCPU("lasso or elastic net"); err != nil {
		return nil, err
	}
	f := &elasticNetFit{rowSums{problem: p, centred: *e.Intercept}, e}
	return f, f.restart(false)
}

type elasticNetFit struct {
	rowSums
	settings ElasticNet // without a ratio for Lasso
}

func (f *elasticNetFit) ratio() float64 { return *cmp.Or(f.settings.L1Ratio, new(1.0)) }

func (f *elasticNetFit) Solve(ctx context.Context) (Predictor, Report, error) {
	return f.SolveWith(ctx, *f.settings.Alpha)
}

// Penalties ends where every weight is zero, or shrunk to almost nothing.
func (f *elasticNetFit) Penalties() (low, high float64, err error) {
	_, trace, err := f.moments()
	if err != nil {
		return 0, 0, err
	}
	high = trace
	if f.ratio() > 0 {
		high = 0
		linalg.DoNonZero(linalg.Dense(f.scatter.(*scatter).normalEquations().cross), func(_, _ int, v float64) { high = max(high, math.Abs(v)/f.ratio()) })
	}
	return 1e-8 * high / f.weight, high / f.weight, nil
}

func (f *elasticNetFit) SolveWith(ctx context.Context, alpha float64) (Predictor, Report, error) {
	report := Report{Solver: CoordinateDescent, Rows: f.rows, Features: f.layout.Features, Alpha: alpha}
	solve, tolerance, limit := (*elasticNetProblem).coordinateDescent, 1e-12, 5000
	if f.settings.Solver == ProximalGradient {
		report.Solver, solve, tolerance, limit = ProximalGradient, (*elasticNetProblem).proximalGradient, 1e-9, 1000000
	}
	mean, _, err := f.moments()
	if err := cmp.Or(checkPenalty(alpha), err); err != nil {
		return nil, report, err
	}
	equations := f.scatter.(*scatter).normalEquations()
	w := linalg.New(f.layout.Targets, f.layout.Features)
	iterations, errs := make([]int, w.Rows), make([]error, w.Rows)
	parallel.For(w.Rows, func(t int) {
		p := newElasticNetProblem(equations, t, alpha*f.ratio()*f.weight, alpha*(1-f.ratio())*f.weight)
		iterations[t], errs[t] = solve(p, ctx, linalg.Row(w, t), cmp.Or(f.settings.Tolerance, tolerance), cmp.Or(f.settings.MaxIterations, limit))
	})
	for _, count := range iterations {
		report.Iterations = max(report.Iterations, count)
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, report, err
	}
	return finishLinear(w, mean, report)
}

// elasticNetProblem is ½wᵀGw - c·w + l1·|w|₁ + ½·l2·|w|², for one target.
type elasticNetProblem struct {
	*normalEquations
	c, y    []float64 // y is set if the rows are
	l1, l2  float64
	lengths []float64 // √(G[j][j] + l2)
	scale   float64   // the greatest |c|/length

	// As of the latest measure:
	slope    []float64 // c - (G + l2·I)·w
	rounding float64   // in the slope, for each unit of length
}

func newElasticNetProblem(equations *normalEquations, target int, l1, l2 float64) *elasticNetProblem {
	p := &elasticNetProblem{normalEquations: equations, c: linalg.Row(equations.cross, target), l1: l1, l2: l2}
	if p.targets.Data != nil {
		p.y = linalg.Row(p.targets, target)
	}
	p.slope, p.lengths = make([]float64, len(p.c)), make([]float64, len(p.c))
	for j, square := range p.diagonal {
		if p.lengths[j] = math.Sqrt(square + l2); p.lengths[j] > 0 {
			p.scale = max(p.scale, math.Abs(p.c[j])/p.lengths[j])
		}
	}
	return p
}

// violation is how far weight j is from optimal: slope = l1·sign(w) where w is
// not zero, and |slope| <= l1 where it is.
func (p *elasticNetProblem) violation(w []float64, j int) float64 {
	excess := math.Abs(p.slope[j]) - p.l1
	if w[j] != 0 {
		excess = math.Abs(p.slope[j] - math.Copysign(p.l1, w[j]))
	}
	if excess -= p.rounding * p.lengths[j]; excess <= 0 || p.lengths[j] == 0 {
		return 0
	}
	return excess / p.lengths[j] / p.scale
}

// updateSlope sets the slope at w, and returns the worst violation.
func (p *elasticNetProblem) updateSlope(w []float64) (worst float64) {
	p.multiply(p.slope, w)
	p.rounding = 0
	for j, c := range p.c {
		p.slope[j] = c - p.slope[j] - p.l2*w[j]
		p.rounding += 2 * eps * math.Abs(w[j]) * p.lengths[j]
	}
	for j := range w {
		worst = max(worst, p.violation(w, j))
	}
	return worst
}

// softThreshold moves v towards zero by the threshold, but not past zero.
func softThreshold(v, threshold float64) float64 {
	switch {
	case v > threshold:
		return v - threshold
	case v < -threshold:
		return v + threshold
	default:
		return 0
	}
}
