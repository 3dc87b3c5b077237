package solvers

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// reduction restates ridge on n rows of more features with only n unknowns, so
// that its cost is that of the rows: features × n².
type reduction struct {
	scatter *scatter
	// expand turns its solutions, which it may overwrite, into weights on the features.
	expand func(linalg.Matrix) linalg.Matrix
}

// reduce returns the reduction of the rows that a scatter has only kept.
func (s *scatter) reduce(ctx context.Context) (*reduction, error) {
	if s.reduced != nil {
		return s.reduced, nil
	}
	n, p := s.keptRows, s.layout.Features
	small := newScatter(Layout{Features: n, Targets: s.layout.Targets, Orthogonal: s.layout.Orthogonal})
	small.sums = linalg.New(n, small.width())
	top := 0
	for _, tile := range s.kept {
		tile.UnpackFrom(p, linalg.View(small.sums, top, n, tile.Rows, s.layout.Targets))
		top += tile.Rows
	}
	fill := s.dual
	if s.layout.Orthogonal {
		fill = s.rotated
	}
	expand := fill(ctx, small.sums)
	if err := ctx.Err(); err != nil {
		s.lq, s.factored = linalg.LQ{}, 0
		return nil, err
	}
	s.reduced = &reduction{small, expand}
	return s.reduced, nil
}

// dual puts X·Xᵀ beside Y. The weights are Xᵀ·a, where (X·Xᵀ + alpha·I)·a = Y.
func (s *scatter) dual(ctx context.Context, sums linalg.Matrix) func(linalg.Matrix) linalg.Matrix {
	p := s.layout.Features
	product := linalg.Product{C: linalg.View(sums, 0, 0, sums.Rows, sums.Rows), Alpha: 1, A: &s.tile, B: &s.tile, Upper: true}
	for left := 0; left < p && ctx.Err() == nil; left += linalg.Stretch {
		s.tile.PackStretch(s.kept, left, p)
		product.Run()
	}
	return func(a linalg.Matrix) linalg.Matrix {
		top, weights := 0, linalg.Product{C: linalg.New(a.Rows, p), Alpha: 1, A: &s.tile}
		for _, weights.B = range s.kept {
			s.tile.PackTransposed(linalg.View(a, 0, top, a.Rows, weights.B.Rows), weights.B.Rows)
			weights.Run()
			top += weights.B.Rows
		}
		return weights.C
	}
}

// rotated puts L beside Y, where X = L·Qᵀ. The weights are Q times those that fit
// Y from L. Its rows and columns go backwards, which makes L an upper triangle.
func (s *scatter) rotated(ctx context.Context, sums linalg.Matrix) func(linalg.Matrix) linalg.Matrix {
	s.lq.Cols = s.layout.Features
	if s.lq.Add(ctx, s.kept[s.factored:]...) != nil {
		return nil
	}
	n, row := sums.Rows, make([]float64, sums.Cols)
	s.factored = len(s.kept)
	s.lq.LTo(sums)
	for i := range n {
		slices.Reverse(linalg.Row(sums, i)[:n])
	}
	for i := range n / 2 {
		copy(row, linalg.Row(sums, i))
		copy(linalg.Row(sums, i), linalg.Row(sums, n-1-i))
		copy(linalg.Row(sums, n-1-i), row)
	}
	return func(z linalg.Matrix) linalg.Matrix {
		for t := range z.Rows {
			slices.Reverse(linalg.Row(z, t))
		}
		return s.lq.Expand(z)
	}
}

// rotation is the Q of X = L·Qᵀ. Under any penalty on their squares, the weights
// for X are Q times those for L.
type rotation struct{ lq linalg.LQ }

// rotate returns L, and Q.
func rotate(ctx context.Context, x linalg.Matrix) (linalg.Matrix, *rotation, error) {
	var rows linalg.Panels
	rows.Pack(x)
	l, r := linalg.New(x.Rows, x.Rows), &rotation{linalg.LQ{Cols: x.Cols}}
	err := r.lq.Add(ctx, &rows)
	r.lq.LTo(l)
	return l, r, err
}

func (r *rotation) expand(reduced linalg.Matrix) linalg.Matrix { return r.lq.Expand(reduced) }

func wholeStrips(rows int) int { return (rows + simd.TileRows - 1) / simd.TileRows * simd.TileRows }
