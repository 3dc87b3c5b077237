package solvers

import (
	"context"
	"math"
	"slices"
)

// proximalGradient is the accelerated proximal gradient method (FISTA), on features
// scaled to unit length. The momentum starts again whenever it points uphill.
func (p *elasticNetProblem) proximalGradient(ctx context.Context, w []float64, tolerance float64, limit int) (iterations int, err error) {
	violation := p.updateSlope(w)
	// The slope is linear in w, so that at the extrapolated point costs nothing.
	before, slopeBefore, slopeAhead := slices.Clone(w), slices.Clone(p.slope), make([]float64, len(w))
	ahead := make([]float64, len(w))
	curvature, pace := 1.0, 1.0
	for ; !(violation <= tolerance); iterations++ {
		if err := ctx.Err(); err != nil {
			return iterations, err
		}
		if iterations == limit || math.IsNaN(violation) {
			return iterations, notConverged(ProximalGradient, iterations, violation, tolerance)
		}
		next := (1 + math.Sqrt(1+4*pace*pace)) / 2
		momentum := (pace - 1) / next
		for j := range w {
			ahead[j], before[j] = w[j]+momentum*(w[j]-before[j]), w[j]
			slopeAhead[j], slopeBefore[j] = p.slope[j]+momentum*(p.slope[j]-slopeBefore[j]), p.slope[j]
		}
		// No curvature of features of unit length exceeds their number.
		for ; ; curvature *= 1.5 {
			for j, length := range p.lengths {
				if length > 0 {
					step := 1 / (curvature * length * length)
					w[j] = softThreshold(ahead[j]+step*slopeAhead[j], step*p.l1)
				}
			}
			violation = p.updateSlope(w)
			bend, moved, uphill := 0.0, 0.0, 0.0
			for j, length := range p.lengths {
				d := w[j] - ahead[j]
				bend += d * (slopeAhead[j] - p.slope[j])
				moved += d * d * length * length
				uphill -= d * (w[j] - before[j]) * length * length
			}
			if bend <= curvature*moved || curvature >= float64(len(w)) {
				pace = next
				if uphill > 0 {
					pace = 1
				}
				break
			}
		}
	}
	return iterations, nil
}
