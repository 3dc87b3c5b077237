package solvers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

func init() { Register("svr", SVR{}) }

// SVR is epsilon-support vector regression, with a model for each target:
// f(x) = Σ β[i]·K(x[i], x) + b minimises
// ½|f|² + C·Σ weight·max(0, |y - f(x)| - Epsilon). It keeps its rows. With the
// linear kernel its predictor is a [Linear], and otherwise an [Expansion].
type SVR struct {
	Kernel  KernelName `setting:"kernel" default:"rbf" choices:"rbf,linear,poly" show:"true" help:"the similarity of two rows"`
	C       float64    `setting:"c" default:"1" above:"0" show:"true" help:"weight of the errors against smoothness"`
	Epsilon *float64   `setting:"epsilon" default:"0.01" min:"0" help:"errors up to this size cost nothing"`
	Gamma   float64    `setting:"gamma" needs:"kernel!=linear" above:"0" help:"for rbf and poly: the scale of the kernel; one over the rows' mean squared length (about their mean, for rbf) if unset"`
	Degree  int        `setting:"degree" needs:"kernel=poly" min:"1" max:"100" help:"for poly: the power; 3 if unset"`
	Coef0   *float64   `setting:"coef0" needs:"kernel=poly" min:"0" help:"for poly: the constant; 1 if unset"`

	Solver        Solver  `setting:"solver" default:"auto" choices:"auto,smo" help:"how to minimise"`
	Tolerance     float64 `setting:"tolerance" default:"1e-3" above:"0" help:"the optimality gap at which to stop, in deviations of the target"`
	MaxIterations int     `setting:"max_iterations" min:"1" help:"updates of a pair of rows before the fit fails; ten million plus 1000 a row if unset"`
	CacheMB       float64 `setting:"cache_mb" default:"256" above:"0" help:"megabytes of kernel values to keep"`
}

// Begin implements [Objective].
func (s SVR) Begin(p Problem) (Accumulator, error) {
	switch {
	case s.Kernel != PolynomialKernel && (s.Degree != 0 || s.Coef0 != nil):
		return nil, errors.New("solvers: degree and coef0 need kernel=poly")
	case s.Kernel == LinearKernel && s.Gamma != 0:
		return nil, errors.New("solvers: gamma needs kernel=rbf or kernel=poly")
	}
	return &svrFit{rowStore{problem: p}, s}, p.onCPU("svr")
}

func (s SVR) kernel(gamma float64) kernel {
	if s.Kernel == LinearKernel {
		return kernel{gamma: 1, degree: 1}
	}
	if s.Kernel == PolynomialKernel {
		return kernel{gamma: gamma, coef0: *cmp.Or(s.Coef0, new(1.0)), degree: cmp.Or(s.Degree, 3)}
	}
	return kernel{shape: gaussian, gamma: gamma}
}

// Restore implements [Restorer].
func (s SVR) Restore(features, targets int, weights map[string]mat.Matrix) (Predictor, error) {
	if s.Kernel == LinearKernel {
		return Restore(nil, features, targets, weights)
	}
	return restoreExpansion(s.kernel(0), features, targets, weights)
}

type svrFit struct {
	rowStore
	settings SVR
}

func (f *svrFit) Solve(ctx context.Context) (Predictor, Report, error) {
	report := Report{Solver: SMO, Rows: f.rows, Features: f.problem.Features, Alpha: 1 / f.settings.C}
	if f.rows == 0 {
		return nil, report, errNoRows
	}
	// Only the polynomial kernel depends on the origin, since Σβ = 0.
	x, mean := f.centre(f.features(), f.settings.Kernel != PolynomialKernel)
	k := f.settings.kernel(cmp.Or(f.settings.Gamma, f.inverseMeanSquare(x)))
	cache, err := newKernelCache(k, x, f.settings.CacheMB)
	if err != nil {
		return nil, report, err
	}
	y, intercept := f.centre(f.targets(), true)
	beta := linalg.New(y.Cols, y.Rows)
	for t := range y.Cols {
		tolerance := f.settings.Tolerance / math.Sqrt(f.inverseMeanSquare(linalg.View(y, 0, t, y.Rows, 1)))
		d := newSVRDual(cache, linalg.Row(beta, t), mat.Col(nil, t, linalg.Dense(y)), f.weights, f.settings)
		offset, err := d.solve(ctx, tolerance, cmp.Or(f.settings.MaxIterations, 10_000_000+1000*f.rows))
		report.Iterations = max(report.Iterations, d.iterations)
		if err != nil {
			return nil, report, err
		}
		intercept[t] += offset
	}
	support, dual := supportOf(beta, &report)
	if f.settings.Kernel == LinearKernel {
		w := linalg.New(y.Cols, x.Cols)
		for t := range w.Rows {
			addCombination(linalg.Row(w, t), x, linalg.Row(beta, t))
		}
		return finishLinear(w, append(mean, intercept...), report)
	}
	linear, err := NewLinear(linalg.Dense(dual), linalg.Column(intercept))
	if err != nil {
		return nil, report, err
	}
	report.Degenerate = zeroRows(dual)
	return newExpansion(k, gather(f.features(), support), linear), report, nil
}

// supportOf returns the rows that any target uses, and β on those. It takes at
// least one, because no matrix is empty.
func supportOf(beta linalg.Matrix, report *Report) (support []int, dual linalg.Matrix) {
	report.SupportVectors = make([]int, beta.Rows)
	linalg.DoNonZero(linalg.Dense(beta), func(t, row int, _ float64) {
		report.SupportVectors[t]++
		support = append(support, row)
	})
	slices.Sort(support)
	if support == nil {
		support = []int{0}
	}
	support = slices.Compact(support)
	return support, linalg.Transpose(gather(linalg.Transpose(beta), support))
}
