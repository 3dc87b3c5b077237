package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// factor returns [U  U⁻ᵀXᵀY  U⁻ᵀprobe], where UᵀU = XᵀX + alpha·I. What lies
// below the diagonal has no meaning.
func (s *scatter) factor(ctx context.Context, alpha float64, probe []float64) (linalg.Matrix, error) {
	p, width := s.layout.Features, s.width()
	u := s.factorScratch
	s.factorScratch = (linalg.Matrix{})
	if u.Data == nil {
		u = linalg.New(p, width+1)
	}
	if !s.layout.Orthogonal {
		eachRow(u, func(j int) {
			copy(linalg.Row(u, j)[j:], linalg.Row(s.sums, j)[j:])
			linalg.Row(u, j)[j] += alpha
			linalg.Row(u, j)[width] = probe[j]
		})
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
	s.factorScratch = u
	return linalg.Dense(solutions), nil
}

// penalise sets r to the triangle of the sums stacked with √alpha·I. Of the two
// rows that begin in a column, the one with the larger pivot goes on top, or its
// rounding would swamp the other. Each tile is zero to the left of its diagonal,
// so that part of r is left alone.
func (s *scatter) penalise(ctx context.Context, r linalg.Matrix, alpha float64) error {
	root := math.Sqrt(alpha)
	leads := func(j int) bool { return math.Abs(linalg.Row(s.sums, j)[j]) >= root }
	eachRow(r, func(j int) {
		row := linalg.Row(r, j)[j:]
		if leads(j) {
			copy(row, linalg.Row(s.sums, j)[j:])
		} else {
			clear(row)
			row[0] = root
		}
	})
	const each = linalg.Depth / 2
	for first := 0; alpha > 0 && first < r.Rows && ctx.Err() == nil; first += each {
		rows, size := min(each, r.Rows-first), r.Cols-first
		s.tile.PackPadded(linalg.View(s.sums, first, first, rows, size), linalg.WholeStrips(rows))
		for j := range rows {
			if leads(first + j) {
				for q := range s.tile.Count() {
					clear(linalg.Row(s.tile.Panel(q), j))
				}
				linalg.Row(s.tile.Panel(j/simd.PanelWidth), j)[j%simd.PanelWidth] = root
			}
		}
		s.qr.Add(linalg.View(r, first, first, r.Rows-first, size), &s.tile, nil)
	}
	return ctx.Err()
}
