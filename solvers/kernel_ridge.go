package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("kernel_ridge", KernelRidge{}) }

// KernelRidge is kernel ridge regression, which is also the mean of a Gaussian
// process: f(x) = Σ β[i]·K(x[i], x) + b minimises Σ weight·|y - f(x)|² + Alpha·|f|².
// K is Matérn's kernel of order 5/2,
//
//	K(a, b) = (1 + r + r²/3)·exp(-r),  r = |a - b| / (Length·spread)
//
// where spread is the rows' RMS distance from their mean. With a small penalty, f
// gives each training row its own target and blends those of the nearest in
// between. It suits a few features of clean data. The predictor is an [Expansion].
type KernelRidge struct {
	Alpha  *float64 `setting:"alpha" default:"1e-6" record:"DefaultAlpha" min:"0" show:"true" help:"penalty on roughness"`
	Length float64  `setting:"length" default:"1" above:"0" show:"true" help:"how far a row's influence reaches, in spreads of the rows"`
	// MaxRows bounds the time of a fit, which is cubic in it.
	MaxRows int `setting:"max_rows" default:"2000" min:"1" help:"of more rows than this, only an evenly spread sample is fitted"`

	// DefaultAlpha is as in [Ridge].
	DefaultAlpha float64 `setting:"-"`
}

// Penalty implements [Tunable].
func (k KernelRidge) Penalty() (value float64, given bool) {
	k, _ = settings.Resolve(k)
	return *k.Alpha, isGiven(*k.Alpha, k.DefaultAlpha)
}

// WithPenalty implements [Tunable].
func (k KernelRidge) WithPenalty(penalty float64) Objective {
	k.Alpha, k.DefaultAlpha = &penalty, 0
	return k
}

// Begin implements [Objective]. The accumulator is [Penalised].
func (k KernelRidge) Begin(p Problem) (Accumulator, error) {
	return &kernelRidgeFit{rowStore: rowStore{problem: p}, settings: k}, p.onCPU("kernel_ridge")
}

// Restore implements [Restorer].
func (KernelRidge) Restore(features, targets int, weights map[string]mat.Matrix) (Predictor, error) {
	return restoreExpansion(kernel{shape: matern}, features, targets, weights)
}

type kernelRidgeFit struct {
	rowStore
	settings KernelRidge

	// What every penalty shares, until more rows arrive.
	sample    []int         // the rows that are fitted
	expansion *Expansion    // of those rows, without β
	factor    linalg.Matrix // scratch for K, the targets and a column of ones
}

func (f *kernelRidgeFit) Add(x, y mat.Matrix, weights []float64) error {
	f.expansion = nil
	return f.rowStore.Add(x, y, weights)
}

func (f *kernelRidgeFit) Solve(ctx context.Context) (Predictor, Report, error) {
	return f.SolveWith(ctx, *f.settings.Alpha)
}

// Penalties runs from the rounding error of K to its trace.
func (f *kernelRidgeFit) Penalties() (low, high float64, err error) {
	if f.rows == 0 {
		return 0, 0, errNoRows
	}
	return 10 * eps * f.weight, f.weight, nil
}

// factorise factors K + alpha/weight, beside the targets and a column of ones. A
// row of the sample has the weight of as many rows as it stands for.
func (f *kernelRidgeFit) factorise(ctx context.Context, alpha float64) error {
	n, support := len(f.sample), f.expansion.support
	products, spare := f.expansion.products(), make([]float64, n)
	var batch linalg.Matrix
	for i, r := range f.sample {
		if i%batchRows == 0 {
			batch = products(linalg.View(support, i, 0, min(batchRows, n-i), support.Cols))
		}
		row := linalg.Row(f.factor, i)
		copy(row[i:n], linalg.Row(batch, i%batchRows)[i:])
		finishMatern(row[i:n], spare[i:])
		row[i] = 1 + alpha/f.weights[r]*float64(n)/float64(f.rows)
		copy(row[n:], linalg.Row(f.targets(), r))
		row[len(row)-1] = 1
	}
	return cmp.Or(ctx.Err(), linalg.Cholesky(ctx, f.factor))
}

// SolveWith solves (K + alpha/weight)·β = y - b, with the b that makes Σβ zero.
// A penalty that rounding would swamp is raised, and the report has the one used.
func (f *kernelRidgeFit) SolveWith(ctx context.Context, alpha float64) (Predictor, Report, error) {
	report := Report{Solver: Cholesky, Rows: f.rows, Features: f.problem.Features, Alpha: alpha}
	if err := cmp.Or(checkPenalty(alpha), f.prepare()); err != nil {
		return nil, report, err
	}
	err := f.factorise(ctx, alpha)
	for errors.Is(err, linalg.ErrNotPositive) && report.Alpha < f.weight {
		report.Alpha = 100 * max(report.Alpha, eps*f.weight)
		err = f.factorise(ctx, report.Alpha)
	}
	if err != nil {
		return nil, report, fmt.Errorf("solvers: kernel_ridge: %w", err)
	}
	n, targets := len(f.sample), f.problem.Targets
	solved := linalg.Transpose(linalg.View(f.factor, 0, n, n, targets+1))
	beta, ones, intercept := linalg.View(solved, 0, 0, targets, n), linalg.Row(solved, targets), make([]float64, targets)
	for t := range intercept {
		intercept[t] = simd.Dot(ones, linalg.Row(beta, t)) / simd.Dot(ones, ones)
		simd.Axpy(linalg.Row(beta, t), -intercept[t], ones)
	}
	linalg.SolveUpper(f.factor, beta)
	dual, err := NewLinear(linalg.Dense(beta), linalg.Column(intercept))
	if err != nil {
		return nil, report, err
	}
	fitted := *f.expansion
	fitted.dual = dual
	report.SupportVectors, report.Degenerate = slices.Repeat([]int{n}, targets), zeroRows(beta)
	return &fitted, report, nil
}

// prepare chooses the rows to fit, and the scale of the kernel.
func (f *kernelRidgeFit) prepare() error {
	if f.rows == 0 {
		return errNoRows
	}
	if f.expansion != nil {
		return nil
	}
	n := min(f.rows, f.settings.MaxRows)
	if err := memory.Check(fmt.Sprintf("solvers: kernel_ridge on %d rows", n), float64(n)*float64(n+f.problem.Targets)); err != nil {
		return err
	}
	centred, _ := f.centre(f.features(), true)
	k := kernel{shape: matern, gamma: f.inverseMeanSquare(centred) / f.settings.Length / f.settings.Length}
	if !(k.gamma > 0 && k.gamma <= math.MaxFloat64) {
		return fmt.Errorf("solvers: a length of %g is out of range for these rows", f.settings.Length)
	}
	f.sample = spreadSample(f.rows, n)
	f.expansion = newExpansion(k, gather(f.features(), f.sample), nil)
	f.factor = linalg.New(n, n+f.problem.Targets+1)
	return nil
}

// spreadSample picks one of some rows from each of count equal runs. Its place
// in the run moves on by the golden ratio, so that it keeps step with no cycle.
func spreadSample(rows, count int) []int {
	sample := make([]int, count)
	for k := range sample {
		start, end := k*rows/count, (k+1)*rows/count
		_, place := math.Modf(float64(k) * math.Phi)
		sample[k] = start + int(place*float64(end-start))
	}
	return sample
}
