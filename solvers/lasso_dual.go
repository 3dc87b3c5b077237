package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// elasticNetDual restates an elastic net of few rows in its residuals r = y - X·w. They
// minimise ½|r|² - y·r + ½·l2·|w|², where w = shrink(Xᵀr, l1)/l2. That is
// quadratic by pieces, and a Newton step costs rows² for each nonzero weight.
type elasticNetDual struct {
	columns linalg.Matrix // Xᵀ
	y, w    []float64
	l1, l2  float64
	active  []float64 // scratch: the rows of Xᵀ whose weights are not zero
	packed  linalg.Panels
}

// solveDual sets w to the minimum if it finds that, which a tiny l2 can
// prevent. As in [logLoss.minimise], the penalty starts large.
func (p *elasticNetProblem) solveDual(ctx context.Context, w []float64) {
	const mostSteps, fall = 200, 0.25
	d := elasticNetDual{columns: p.columns, y: p.y, w: make([]float64, len(w))}
	r, trial := make([]float64, len(p.y)), make([]float64, len(p.y))
	boost := max(1, 1e-4*floats.Sum(p.diagonal)/p.l2)
	for range mostSteps {
		d.l1, d.l2 = boost*p.l1, boost*p.l2
		value := d.evaluate(r)
		step, slope, err := d.newtonStep(ctx, r)
		if err != nil || ctx.Err() != nil {
			return
		}
		size := math.Abs(value)
		if boost == 1 && slope <= 1e-14*size {
			// The last step goes to w itself, since 1/l2 magnifies the rounding of r.
			for j, weight := range d.w {
				w[j] = weight
				if weight != 0 {
					w[j] -= simd.Dot(linalg.Row(d.columns, j), step) / d.l2
				}
			}
			return
		}
		for length := 1.0; length > eps; length /= 2 {
			if d.evaluate(floats.AddScaledTo(trial, r, -length, step)) <= value+100*eps*size-1e-4*length*slope {
				break
			}
		}
		r, trial = trial, r
		if slope <= 0.01*size { // scaling r with the penalty leaves w as it is
			lower := max(1, fall*boost)
			floats.Scale(lower/boost, r)
			boost = lower
		}
	}
}

// evaluate sets w from r, and returns the objective.
func (d *elasticNetDual) evaluate(r []float64) float64 {
	clear(d.w)
	simd.AddDots(d.w, d.columns.Data, d.columns.Stride, r)
	for j, z := range d.w {
		d.w[j] = softThreshold(z, d.l1) / d.l2
	}
	return simd.Dot(r, r)/2 - simd.Dot(d.y, r) + d.l2*simd.Dot(d.w, d.w)/2
}

// newtonStep returns the Newton step at the latest evaluation, and gradient·step.
func (d *elasticNetDual) newtonStep(ctx context.Context, r []float64) (step []float64, slope float64, err error) {
	n := len(r)
	gradient, hessian := floats.SubTo(make([]float64, n), r, d.y), linalg.New(n, n)
	addCombination(gradient, d.columns, d.w)
	d.active = d.active[:0]
	for j, w := range d.w {
		if w != 0 {
			d.active = append(d.active, linalg.Row(d.columns, j)...)
		}
	}
	d.packed.Pack(contiguous(d.active, n))
	(&linalg.Product{C: hessian, Alpha: 1 / d.l2, A: &d.packed, B: &d.packed, Upper: true}).Run()
	for i := range n {
		linalg.Row(hessian, i)[i] = 1 + linalg.Row(hessian, i)[i]*(1+roundingMargin(n))
	}
	if err := linalg.Cholesky(ctx, hessian); err != nil {
		return nil, 0, err
	}
	step = slices.Clone(gradient)
	linalg.SolveUpperTransposed(hessian, step)
	linalg.SolveUpper(hessian, contiguous(step, n))
	return step, simd.Dot(gradient, step), nil
}
