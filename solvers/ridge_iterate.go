package solvers

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// iterate is [Scatter.Solve] by conjugate gradients on the Gram matrix.
func (r Ridge) iterate(ctx context.Context, s *scatter, probe []float64, report *Report) (*mat.Dense, error) {
	equations, targets := s.normalEquations(), s.layout.Targets
	method := conjugateGradients{
		multiply: func(dst, x []float64) {
			equations.multiply(dst, x)
			simd.Axpy(dst, report.Alpha, x)
		},
		precondition:    func(dst, x []float64) { copy(dst, x) },
		reorthogonalise: true,
	}
	const probeTolerance = 1e-4 // it only gauges the condition
	enough := 2*len(probe) + 10
	wanted, allowed := cmp.Or(r.Tolerance, 1e-13), cmp.Or(r.MaxIterations, enough)
	solutions := linalg.New(targets+1, len(probe))
	iterations, relativeErrors := make([]int, targets+1), make([]float64, targets+1)
	parallel.For(targets+1, func(t int) {
		b, tolerance, limit := probe, probeTolerance, enough
		if t < targets {
			b, tolerance, limit = linalg.Row(equations.cross, t), wanted, allowed
		}
		// A right side of unit length keeps the products in range, in any units.
		if x, length := linalg.Row(solutions, t), floats.Norm(b, 2); length > 0 {
			iterations[t], relativeErrors[t] = method.solve(ctx, x, floats.ScaleTo(make([]float64, len(b)), 1/length, b), tolerance, limit)
			floats.Scale(length, x)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for t := range targets {
		report.Iterations = max(report.Iterations, iterations[t])
		if relativeErrors[t] <= wanted {
			continue
		}
		if iterations[t] < allowed { // it broke down
			return nil, ErrNotPositive
		}
		return nil, notConverged(ConjugateGradient, iterations[t], relativeErrors[t], wanted)
	}
	if !(relativeErrors[targets] <= probeTolerance) {
		return nil, ErrNotPositive
	}
	return linalg.Dense(solutions), nil
}
