package solvers

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// reduction restates ridge on n rows of more features with only n unknowns, so
// that its cost is that of the rows: features × n². With X = L·Qᵀ, the weights are
// Q times those that fit Y from L. It lasts until more rows come, and then only
// those are factored.
type reduction struct {
	lq       linalg.LQ
	factored int // the kept tiles that are in lq
	// sums is of [L Y] with the rows and L's columns backwards, which makes it an
	// upper triangle already.
	sums *scatter
}

// reduce brings the reduction of the kept rows up to date.
func (s *scatter) reduce(ctx context.Context) (*reduction, error) {
	r := &s.reduced
	if r.factored == len(s.kept) {
		return r, nil
	}
	r.lq.Cols, r.sums = s.layout.Features, nil
	if err := r.lq.Add(ctx, s.kept[r.factored:]...); err != nil {
		*r = reduction{}
		return nil, err
	}
	n := s.keptRows
	r.factored, r.sums = len(s.kept), newScatter(Layout{Features: n, Targets: s.layout.Targets, Orthogonal: s.layout.Orthogonal})
	both := linalg.New(n, r.sums.width())
	r.lq.LTo(both)
	s.keptTargetsTo(linalg.View(both, 0, n, n, s.layout.Targets))
	reverse(both, n)
	if s.layout.Orthogonal {
		r.sums.sums = both
		return r, nil
	}
	r.sums.sums = linalg.New(n, both.Cols)
	err := r.sums.addRows(both)
	r.sums.gram.Wait()
	return r, err
}

// reverse reverses the order of the rows of m, which must be even in number, and the
// order of its first cols columns.
func reverse(m linalg.Matrix, cols int) {
	spare := make([]float64, m.Cols)
	for i := range m.Rows / 2 {
		upper, lower := linalg.Row(m, i), linalg.Row(m, m.Rows-1-i)
		copy(spare, upper)
		copy(upper, lower)
		copy(lower, spare)
		slices.Reverse(upper[:cols])
		slices.Reverse(lower[:cols])
	}
}

// expand turns solutions, which it overwrites, into weights on the features.
func (r *reduction) expand(z linalg.Matrix) linalg.Matrix {
	for t := range z.Rows {
		slices.Reverse(linalg.Row(z, t))
	}
	return r.lq.Expand(z)
}

// factorLQ factors X = L·Qᵀ. Under any penalty on their squares, the weights for X
// are Q times those for L.
func factorLQ(ctx context.Context, x linalg.Matrix) (l linalg.Matrix, q *linalg.LQ, err error) {
	var rows linalg.Panels
	rows.Pack(x)
	l, q = linalg.New(x.Rows, x.Rows), &linalg.LQ{Cols: x.Cols}
	err = q.Add(ctx, &rows)
	q.LTo(l)
	return l, q, err
}
