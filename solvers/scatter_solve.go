package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// factor returns [U  U⁻ᵀXᵀY  U⁻ᵀprobe], where UᵀU = XᵀX + alpha·I. What lies
// below the diagonal has no meaning.
func (s *scatter) factor(ctx context.Context, alpha float64, probe []float64) (linalg.Matrix, error) {
	p, width := s.layout.Features, s.width()
	u := s.spare
	if s.spare = (linalg.Matrix{}); u.Data == nil {
		u = linalg.New(p, width+1)
	}
	if !s.layout.Orthogonal {
		for j := range p {
			copy(linalg.Row(u, j)[j:], linalg.Row(s.sums, j)[j:])
			linalg.Row(u, j)[j] += alpha
			linalg.Row(u, j)[width] = probe[j]
		}
		return u, linalg.Cholesky(ctx, u)
	}
	err := s.penalise(ctx, linalg.View(u, 0, 0, p, width), alpha)
	image := slices.Clone(probe)
	linalg.SolveUpperTransposed(u, image)
	for j, v := range image {
		linalg.Row(u, j)[width] = v
	}
	return u, err
}

func (s *scatter) Solve(ctx context.Context, alpha float64, probe []float64) (*mat.Dense, error) {
	u, err := s.factor(ctx, alpha, probe)
	if err != nil {
		return nil, err
	}
	solutions := linalg.Transpose(linalg.View(u, 0, u.Rows, u.Rows, s.layout.Targets+1))
	linalg.SolveUpper(u, solutions)
	s.spare = u
	return linalg.Dense(solutions), nil
}

// penalise sets r to the triangle of √alpha·I stacked on the sums. The other way
// up, the rounding of a large row would land among the penalty's small ones. Each
// tile is zero to the left of its diagonal, so that part of r is left alone.
func (s *scatter) penalise(ctx context.Context, r linalg.Matrix, alpha float64) error {
	for j := range r.Rows {
		if row := linalg.Row(r, j)[j:]; alpha > 0 {
			clear(row)
			row[0] = math.Sqrt(alpha)
		} else {
			copy(row, linalg.Row(s.sums, j)[j:])
		}
	}
	const each = linalg.Depth / 2
	for first := 0; alpha > 0 && first < r.Rows && ctx.Err() == nil; first += each {
		rows, size := min(each, r.Rows-first), r.Cols-first
		s.tile.PackPadded(linalg.View(s.sums, first, first, rows, size), wholeStrips(rows))
		s.qr.Add(linalg.View(r, first, first, r.Rows-first, size), &s.tile, nil)
	}
	return ctx.Err()
}
