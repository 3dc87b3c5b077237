package solvers

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Continue returns a learner that has, without forgetting, already learned the
// rows of a summary. Its weights are those of ridge with the rule's Alpha.
func (r RLS) Continue(ctx context.Context, from *Summary) (Learner, error) {
	r, err := settings.Resolve(r)
	if err != nil {
		return nil, fmt.Errorf("solvers: %w", err)
	}
	factor, err := from.Factor(ctx, *r.Alpha)
	if err != nil {
		return nil, err
	}
	if from.Centred != (*r.Intercept && !r.LaggingIntercept) {
		return nil, errors.New("solvers: rls must have a free intercept if, and only if, the fit that it continues has")
	}
	l, err := r.blank(from.Features, from.Targets)
	if err != nil {
		return nil, err
	}
	n, triangle := from.Features, factor.RawMatrix()
	for j := range n {
		for k, v := range linalg.Row(triangle, j)[j:n] {
			l.energy[j+k] += v * v
		}
		diagonal := factor.At(j, j)
		if l.d[j] = 1 / (diagonal * diagonal); !(l.d[j]*l.energy[j]*resolution(from.Layout) < 1) {
			return nil, fmt.Errorf("solvers: rls cannot continue with alpha %v, since feature %d depends on those before it; raise alpha", *r.Alpha, j)
		}
	}
	l.total[0] = from.Weight
	if from.Rows > 0 {
		copy(l.centre, from.Mean)
		copy(l.offset, from.Mean[n:])
	}
	linalg.Dense(l.w).Copy(factor.Slice(0, n, n, triangle.Cols).T())
	linalg.SolveUpper(triangle, l.w)
	l.invert(ctx, triangle)
	return l, ctx.Err()
}

// invert takes U from U·√D = R⁻¹, a band of columns at a time.
func (l *rls) invert(ctx context.Context, r linalg.Matrix) {
	const band = 32
	n := len(l.d)
	parallel.For((n+band-1)/band, func(k int) {
		top, end := k*band, min((k+1)*band, n)
		for j := top; j < end; j++ {
			linalg.Row(l.ut, j)[j] = linalg.Row(r, j)[j]
		}
		if ctx.Err() == nil {
			linalg.SolveUpper(r, linalg.View(l.ut, top, 0, end-top, end))
		}
		for j := top; j < end; j++ {
			linalg.Row(l.ut, j)[j] = 0
		}
	})
}
