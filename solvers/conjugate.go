package solvers

import (
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/simd"
)

// conjugateGradients solves A·x = b for a positive semidefinite A, by the
// method of Hestenes and Stiefel.
type conjugateGradients struct {
	multiply func(dst, x []float64) // dst = A·x
	// precondition applies a cheap approximation M⁻¹ of A⁻¹.
	precondition func(dst, x []float64)
	// reorthogonalise keeps the residuals, and each new one orthogonal to them. Without
	// it, rounding makes an ill-conditioned A take many times len(b) iterations.
	// It needs M to be the identity.
	reorthogonalise bool
}

// solve sets x, and stops when the residual is within tolerance of b in the
// norm of M⁻¹. It returns the ratio that it reached.
func (c conjugateGradients) solve(ctx context.Context, x, b []float64, tolerance float64, limit int) (iterations int, relativeError float64) {
	residual, z, image := slices.Clone(b), make([]float64, len(b)), make([]float64, len(b))
	clear(x)
	c.precondition(z, residual)
	direction, first := slices.Clone(z), simd.Dot(residual, z)
	if first == 0 {
		return 0, 0
	}
	size, past := first, []float64(nil)
	for ; size > tolerance*tolerance*first && iterations < limit && ctx.Err() == nil; iterations++ {
		if c.reorthogonalise && iterations < len(b) {
			past = append(past, make([]float64, len(b))...)
			simd.Axpy(past[iterations*len(b):], 1/math.Sqrt(size), residual)
		}
		c.multiply(image, direction)
		curvature := simd.Dot(direction, image)
		if !(curvature > 0) {
			break
		}
		simd.Axpy(x, size/curvature, direction)
		simd.Axpy(residual, -size/curvature, image)
		for unit := range slices.Chunk(past, len(b)) {
			simd.Axpy(residual, -simd.Dot(unit, residual), unit)
		}
		c.precondition(z, residual)
		next := simd.Dot(residual, z)
		simd.Axpy(z, next/size, direction)
		direction, z, size = z, direction, next
	}
	return iterations, math.Sqrt(math.Abs(size / first))
}
