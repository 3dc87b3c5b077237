package auto

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// leaveOneOut gives what a ridge readout would estimate for each row if it were fitted
// to all of the others, without those fits. Let G = X·Xᵀ for the centred features X, and
// P be (G + alpha·I)⁻¹ less its part along the constant vector, which the intercept fits.
// The error for row i is then (P·Y)[i] / P[i][i] (Rifkin and Lippert, 2007).
type leaveOneOut struct {
	gram  linalg.Matrix // the upper triangle of G
	trace float64
}

// newLeaveOneOut centres the features in place.
func newLeaveOneOut(features linalg.Matrix) leaveOneOut {
	n, mean := features.Rows, make([]float64, features.Cols)
	for r := range n {
		simd.Axpy(mean, 1/float64(n), linalg.Row(features, r))
	}
	l := leaveOneOut{gram: linalg.New(n, n)}
	for r := range n {
		simd.Axpy(linalg.Row(features, r), -1, mean)
		l.trace += simd.SumOfSquares(linalg.Row(features, r))
	}
	var tile linalg.Panels
	product := linalg.Product{C: l.gram, Alpha: 1, A: &tile, B: &tile, Upper: true}
	for left := 0; left < features.Cols; left += linalg.TileColumns {
		columns := min(linalg.TileColumns, features.Cols-left)
		tile.PackTransposed(linalg.View(features, 0, left, n, columns), linalg.WholeStrips(columns))
		product.Run()
	}
	return l
}

// addEstimates adds a share of the estimates of the targets to dst.
func (l leaveOneOut) addEstimates(ctx context.Context, dst linalg.Matrix, share float64, targets linalg.Matrix, alpha float64) error {
	// G is singular along the constant vector. Adding a constant to every entry changes
	// only that part, and keeps it from swamping the rest at a small alpha.
	n := l.gram.Rows
	constant := l.trace / float64(n*n)
	system := linalg.New(n, 2*n) // [G + alpha·I, I], and then [U, U⁻ᵀ]
	for i := range n {
		row := linalg.Row(system, i)
		copy(row[i:n], linalg.Row(l.gram, i)[i:])
		floats.AddConst(constant, row[i:n])
		row[i], row[n+i] = row[i]+alpha, 1
	}
	if err := linalg.Cholesky(ctx, system); err != nil {
		return err
	}
	// P = Vᵀ·V, where V is U⁻ᵀ with each row centred.
	v, columns := linalg.View(system, 0, n, n, n), linalg.Transpose(targets)
	diagonal, squares, projected, errs := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for k := range n {
		row := linalg.Row(v, k)
		floats.AddConst(-floats.Sum(row)/float64(n), row)
		simd.Mul(squares, row, row)
		simd.Axpy(diagonal, 1, squares)
	}
	for t := range targets.Cols {
		y := linalg.Row(columns, t)
		clear(projected)
		clear(errs)
		simd.AddDots(projected, v.Data, v.Stride, y)
		simd.Combine(errs, errs, v.Data, v.Stride, projected)
		for i := range n {
			linalg.Row(dst, i)[t] += share * (y[i] - errs[i]/diagonal[i])
		}
	}
	return nil
}
