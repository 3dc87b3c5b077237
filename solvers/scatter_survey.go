package solvers

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// survey is the triangle R in banded form, which solves for any penalty in features²
// steps for each target.
type survey struct {
	*linalg.Band
	least float64 // an estimate of the least eigenvalue that is more than rounding
}

// survey prepares an orthogonal layout's sums. It lasts until more rows come.
func (s *scatter) survey(ctx context.Context, trace float64) error {
	s, err := s.compact(ctx)
	if err != nil {
		return err
	}
	p := s.layout.Features
	if err := memory.Check("solvers: the banded form", 4*float64(p)*float64(s.width())); err != nil {
		return err
	}
	band, err := linalg.NewBand(ctx, linalg.View(s.sums, 0, 0, p, s.width()))
	if err == nil {
		s.surveyed = &survey{band, leastEigenvalue(linalg.View(s.sums, 0, 0, p, p), math.Sqrt(trace))}
	}
	return err
}

// leastEigenvalue estimates that of RᵀR by inverse iteration, given the norm of R.
// It passes over the directions that are only rounding, such as that of a constant
// feature: raising k diagonal entries lifts at most k singular values past the rest.
func leastEigenvalue(r linalg.Matrix, norm float64) (least float64) {
	x, diagonal, rng := make([]float64, r.Rows), make([]float64, r.Rows), rand.New(rand.NewPCG(1, 2))
	for j := range x {
		if x[j], diagonal[j] = rng.NormFloat64(), linalg.Row(r, j)[j]; math.Abs(diagonal[j]) <= rankCut*norm {
			linalg.Row(r, j)[j] = norm
		}
	}
	for range 2 {
		linalg.Normalise(x)
		linalg.SolveUpperTransposed(r, x)
		least = 1 / simd.Dot(x, x)
		linalg.Normalise(x)
		linalg.SolveUpper(r, contiguous(x, len(x)))
	}
	for j, d := range diagonal {
		linalg.Row(r, j)[j] = d
	}
	if !(least <= math.MaxFloat64) {
		return 0
	}
	return least
}

// compact returns the sums that are solved: for a few kept rows, their reduction.
func (s *scatter) compact(ctx context.Context) (*scatter, error) {
	if !s.keepsRows() {
		return s, nil
	}
	reduced, err := s.reduce(ctx)
	if err != nil {
		return nil, err
	}
	return reduced.sums, nil
}

// bidiagonal takes a triangle whose last columns are targets.
func bidiagonal(ctx context.Context, triangle linalg.Matrix, targets int) (*linalg.Bidiagonal, error) {
	p := triangle.Cols - targets
	if err := memory.Check("solvers: the bidiagonal form", 5*float64(p)*float64(triangle.Cols)); err != nil {
		return nil, err
	}
	return linalg.NewBidiagonal(ctx, linalg.View(triangle, 0, 0, p, triangle.Cols))
}
