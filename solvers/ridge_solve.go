package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

const (
	eps = 0x1p-52
	// rankCut is the singular value, as a share of the matrix's norm, below
	// which a direction is only rounding.
	rankCut = 10 * eps
)

var errInaccurate = errors.New("is not accurate for these features and this penalty; raise the penalty, or use the solver auto")

// resolution is the least eigenvalue of XᵀX + alpha·I, as a share of the trace,
// that the layout's sums can tell from zero.
func resolution(layout Layout) float64 {
	if layout.Orthogonal {
		return rankCut * rankCut
	}
	return 10 * eps
}

// solve returns the weights, targets × features, for report.Alpha, and
// completes the report.
func (r Ridge) solve(ctx context.Context, s Scatter, layout Layout, trace float64, report *Report) (linalg.Matrix, error) {
	cpu, onCPU := s.(*scatter)
	if onCPU && cpu.keepsRows() {
		return r.solveKept(ctx, cpu, trace, report)
	}
	report.Solver = Cholesky
	if layout.Orthogonal {
		report.Solver = QR
	}
	if onCPU && cpu.surveyed != nil && r.Solver != SVD && report.Alpha > resolution(layout)*trace {
		report.Condition = math.Sqrt((trace + report.Alpha) / (cpu.surveyed.least + report.Alpha))
		return cpu.surveyed.Ridge(report.Alpha), ctx.Err()
	}
	if r.Solver == SVD {
		return solveSVD(ctx, s, layout, trace, report)
	}
	// The Rayleigh quotient after one step of inverse iteration from a random
	// vector estimates the least eigenvalue.
	probe, rng := make([]float64, layout.Features), rand.New(rand.NewPCG(1, 2))
	size := math.Sqrt(trace + report.Alpha)
	for i := range probe {
		probe[i] = size * rng.NormFloat64()
	}
	var (
		solutions *mat.Dense
		err       error
	)
	if r.Solver == ConjugateGradient {
		report.Solver = ConjugateGradient
		solutions, err = r.iterate(ctx, cpu, probe, report)
	} else {
		solutions, err = s.Solve(ctx, report.Alpha, probe)
	}
	if err != nil && !errors.Is(err, ErrNotPositive) {
		return linalg.Matrix{}, err
	}
	if err == nil {
		image := solutions.RawRowView(layout.Targets)
		least := max(report.Alpha, simd.Dot(probe, image)/simd.Dot(image, image))
		if least > resolution(layout)*trace {
			report.Condition = math.Sqrt((trace + report.Alpha) / least)
			return linalg.View(solutions.RawMatrix(), 0, 0, layout.Targets, layout.Features), nil
		}
	}
	if r.Solver == Auto && layout.Orthogonal {
		return solveSVD(ctx, s, layout, trace, report)
	}
	return linalg.Matrix{}, fmt.Errorf("solvers: %s %w", report.Solver, errInaccurate)
}

// solveKept is solve for rows that were only kept, by the cheapest way that is accurate.
func (r Ridge) solveKept(ctx context.Context, s *scatter, trace float64, report *Report) (linalg.Matrix, error) {
	if !s.layout.Orthogonal && r.Solver != ConjugateGradient {
		if w, ok := s.solveDual(ctx, report.Alpha, trace); ok {
			report.Solver, report.Condition = Cholesky, math.Sqrt((trace+report.Alpha)/report.Alpha)
			return w, nil
		}
	}
	// From half as many rows as features, XᵀX costs less than the reduction.
	if !s.layout.Orthogonal && 2*s.keptRows > s.layout.Features && s.allocate() == nil {
		return r.solve(ctx, s, s.layout, trace, report)
	}
	reduced, err := s.reduce(ctx)
	if err != nil {
		return linalg.Matrix{}, err
	}
	w, err := r.solve(ctx, reduced.sums, reduced.sums.layout, trace, report)
	if err != nil {
		return w, err
	}
	// The directions outside the span of the rows are zero too.
	if report.Solver == SVD {
		report.Dropped += s.layout.Features - w.Cols
	}
	return reduced.expand(w), nil
}

// solveSVD takes w = V·diag(σ/(σ² + alpha))·Uᵀ·(QᵀY), with R = U·diag(σ)·Vᵀ.
func solveSVD(ctx context.Context, s Scatter, layout Layout, trace float64, report *Report) (linalg.Matrix, error) {
	const squares = 8 // the bidiagonal form, and the record of its rotations
	p := float64(layout.Features)
	if err := memory.Check("solvers: the SVD", squares*p*p); err != nil {
		return linalg.Matrix{}, err
	}
	triangle, err := s.Triangle()
	if err != nil {
		return linalg.Matrix{}, err
	}
	form, err := bidiagonal(ctx, triangle.RawMatrix(), layout.Targets)
	if err != nil {
		return linalg.Matrix{}, err
	}
	report.Solver, report.Condition = SVD, 1
	return form.Filter(ctx, func(sigma float64) float64 {
		if !(sigma > rankCut*math.Sqrt(trace)) {
			report.Dropped++
			return 0
		}
		report.Condition = max(report.Condition, math.Sqrt((trace+report.Alpha)/(sigma*sigma+report.Alpha)))
		return sigma / (sigma*sigma + report.Alpha)
	})
}
