package solvers

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// solveDual is ridge on the kept rows, at half the cost of their reduction. The
// weights are Xᵀ·a, where (X·Xᵀ + alpha·I)·a = Y. Rounding spoils these far more
// than those of XᵀX, so they are refined against the rows themselves. It reports
// false if that would take too long.
func (s *scatter) solveDual(ctx context.Context, alpha, trace float64) (linalg.Matrix, bool) {
	const (
		// A target costs as much as this many more rows would in the reduction.
		targetRows = 40
		mostSteps  = 5
		// Each step leaves about eps·trace/alpha of the error, so one after a change
		// this small is as accurate as Cholesky on XᵀX.
		settled = 1e-4
	)
	n, p, targets := s.keptRows, s.layout.Features, s.layout.Targets
	if targets > max(8, n/targetRows) || !(alpha > 100*eps*trace) {
		return linalg.Matrix{}, false
	}
	u := linalg.Clone(s.outerProducts(ctx))
	for i := range n {
		linalg.Row(u, i)[i] += alpha
	}
	if ctx.Err() != nil || linalg.Cholesky(ctx, u) != nil {
		s.outer = linalg.Matrix{}
		return linalg.Matrix{}, false
	}
	y := linalg.New(n, targets)
	s.keptTargetsTo(y)
	w, goal := linalg.New(targets, p), linalg.Transpose(y) // goal is Y - alpha·a
	for step := range mostSteps {
		a, done := linalg.Clone(goal), true
		if step > 0 {
			s.subtractFitted(a, w)
		}
		for t := range targets {
			linalg.SolveUpperTransposed(u, linalg.Row(a, t))
		}
		linalg.SolveUpper(u, a)
		change := s.combineKept(a)
		for t := range targets {
			simd.Axpy(linalg.Row(goal, t), -alpha, linalg.Row(a, t))
			simd.Axpy(linalg.Row(w, t), 1, linalg.Row(change, t))
			done = done && floats.Norm(linalg.Row(change, t), 2) <= settled*floats.Norm(linalg.Row(w, t), 2)
		}
		if done {
			return w, true
		}
	}
	return linalg.Matrix{}, false
}

// outerProducts returns the upper triangle of X·Xᵀ, which lasts until more rows come.
func (s *scatter) outerProducts(ctx context.Context) linalg.Matrix {
	if s.outer.Rows != s.keptRows {
		s.outer = linalg.New(s.keptRows, s.keptRows)
		product := linalg.Product{C: s.outer, Alpha: 1, A: &s.tile, B: &s.tile, Upper: true}
		for left := 0; left < s.layout.Features && ctx.Err() == nil; left += linalg.TileColumns {
			s.tile.PackColumns(s.kept, left, s.layout.Features)
			product.Run()
		}
	}
	return s.outer
}

// combineKept returns a·X.
func (s *scatter) combineKept(a linalg.Matrix) linalg.Matrix {
	w := linalg.New(a.Rows, s.layout.Features)
	s.eachKept(func(top, left int, x linalg.Matrix) {
		for t := range a.Rows {
			some := linalg.Row(w, t)[left:][:x.Cols]
			simd.Combine(some, some, x.Data, x.Stride, linalg.Row(a, t)[top:][:x.Rows])
		}
	})
	return w
}

// subtractFitted takes w·Xᵀ from y.
func (s *scatter) subtractFitted(y, w linalg.Matrix) {
	fitted := linalg.New(y.Rows, y.Cols)
	s.eachKept(func(top, left int, x linalg.Matrix) {
		for t := range w.Rows {
			simd.AddDots(linalg.Row(fitted, t)[top:][:x.Rows], x.Data, x.Stride, linalg.Row(w, t)[left:][:x.Cols])
		}
	})
	simd.Axpy(y.Data, -1, fitted.Data)
}

// eachKept visits the kept features a panel at a time.
func (s *scatter) eachKept(visit func(top, left int, x linalg.Matrix)) {
	top, p := 0, s.layout.Features
	for _, tile := range s.kept {
		for left := 0; left < p; left += simd.PanelWidth {
			visit(top, left, linalg.View(tile.Panel(left/simd.PanelWidth), 0, 0, tile.Rows, min(simd.PanelWidth, p-left)))
		}
		top += tile.Rows
	}
}
