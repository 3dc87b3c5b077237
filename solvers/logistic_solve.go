package solvers

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/simd"
)

// newton minimises a [logLoss] by a truncated Newton method.
type newton struct {
	*logLoss
	sketch                   *sketch
	v, trial, gradient, step []float64
	value                    float64
	// Since the sketch was drawn: the steps, and their products beyond the first.
	steps, products int
}

// minimise returns the rows of [W b]. Where classes nearly separate, Newton's
// method creeps under a small penalty unless it starts near the minimum. So the
// penalty starts large, and falls to alpha whenever the minimum is near.
func (l *logLoss) minimise(ctx context.Context, alpha float64, settings Logistic, report *Report) ([]float64, error) {
	sketch, err := newSketch(l)
	if err != nil {
		return nil, err
	}
	zeros := func() []float64 { return make([]float64, len(l.shards[0].sums)) }
	n := &newton{logLoss: l, sketch: sketch, v: zeros(), trial: zeros(), gradient: zeros(), step: zeros()}
	l.alpha = max(alpha, 1e-5*weightedSquares(l.x, l.weights))
	n.value = l.evaluate(n.gradient, n.v)
	gap := 1.0 // estimates the share of the objective that is above its minimum
	for report.Iterations < settings.MaxIterations {
		report.Iterations++
		solved, err := n.findStep(ctx, min(0.3, math.Cbrt(gap)))
		if err != nil {
			return nil, err
		}
		slope := simd.Dot(n.gradient, n.step)
		if gap = math.Abs(slope) / 2 / n.value; gap <= settings.Tolerance && solved && l.alpha == alpha {
			return floats.SubTo(n.v, n.v, n.step), nil
		}
		n.lineSearch(slope)
		if gap < 0.1 && l.alpha > alpha {
			lower := max(alpha, l.alpha*min(0.1, 10*math.Sqrt(gap)))
			l.alpha, gap = lower, 1
			n.value = l.evaluate(n.gradient, n.v)
		}
	}
	return nil, notConverged(Newton, report.Iterations, gap, settings.Tolerance)
}

// findStep solves Hessian·step = gradient by preconditioned conjugate gradients, and
// reports false if they were cut short. It first draws a new sketch if the old one has
// already cost as many Hessian products as a new one would. If a single step cost that
// much, the new sketch takes twice the rows.
func (n *newton) findStep(ctx context.Context, tolerance float64) (solved bool, err error) {
	if s := n.sketch; float64(n.products) >= s.cost {
		if n.steps == 1 {
			s.draws = min(2*s.draws, 1/eps)
		}
		if err := s.draw(ctx); err != nil {
			return false, err
		}
		n.steps, n.products = 0, 0
	}
	most := 10 * len(n.step)
	limit := int(min(n.sketch.draws/4, float64(most)))
	products, _ := conjugateGradients{multiply: n.hessianProduct, precondition: n.sketch.solve}.solve(ctx, n.step, n.gradient, tolerance, limit)
	n.steps, n.products = n.steps+1, n.products+max(products-1, 0)
	return products < limit || limit == most, ctx.Err()
}

// lineSearch backtracks until the objective falls, as far as its rounding can show.
func (n *newton) lineSearch(slope float64) {
	length := 1.0
	if slope > 0.1*n.value { // far from the minimum, the curvature fades along the step
		length = 1.5
	}
	for ; length > eps; length /= 2 {
		next := n.evaluate(n.gradient, floats.AddScaledTo(n.trial, n.v, -length, n.step))
		if next <= n.value*(1+100*eps)-1e-4*length*slope {
			n.value = next
			break
		}
	}
	n.v, n.trial = n.trial, n.v
}
