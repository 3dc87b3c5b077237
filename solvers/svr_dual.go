package solvers

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// svrDual is one target's problem: minimise ½βᵀKβ - y·β + epsilon·|β|₁, where
// Σβ = 0 and |β| <= bound.
//
// It runs SMO on a working set of a few hundred rows, and only then brings the
// other rows up to date. So a column of K is needed only for a row that really
// moved, and many columns are computed as one product.
type svrDual struct {
	dualVariables
	cache      *kernelCache
	iterations int
	block      []float64 // room for K on a working set
}

// dualVariables is β, and what says which way each entry wants to move.
type dualVariables struct {
	epsilon     float64
	beta, bound []float64
	residual    []float64 // y - Kβ
	// Raising β gains residual + rise for each unit, and lowering it costs
	// residual + fall. They are infinite at the bounds.
	rise, fall []float64
}

func (r *dualVariables) add(beta, bound, residual float64) {
	r.beta, r.bound, r.residual = append(r.beta, beta), append(r.bound, bound), append(r.residual, residual)
	r.rise, r.fall = append(r.rise, 0), append(r.fall, 0)
	r.set(len(r.beta)-1, beta)
}

func (r *dualVariables) set(i int, beta float64) {
	r.beta[i], r.rise[i], r.fall[i] = beta, -r.epsilon, r.epsilon
	switch {
	case beta >= r.bound[i]:
		r.rise[i], r.fall[i] = math.Inf(-1), -r.epsilon
	case beta <= -r.bound[i]:
		r.rise[i], r.fall[i] = r.epsilon, math.Inf(1)
	case beta > 0:
		r.fall[i] = -r.epsilon
	case beta < 0:
		r.rise[i] = r.epsilon
	}
}

func (r *dualVariables) free(i int) bool { return r.beta[i] != 0 && math.Abs(r.beta[i]) < r.bound[i] }

// extremes finds the best row to raise and the best to lower, in a range. At
// the minimum the gain is no more than the cost, and the intercept lies between.
func (r *dualVariables) extremes(from, to int) (up, down int, gain, cost float64) {
	up, down, gain, cost = from, from, math.Inf(-1), math.Inf(1)
	rise, fall := r.rise[from:to], r.fall[from:to]
	for i, residual := range r.residual[from:to] {
		if v := residual + rise[i]; v > gain {
			up, gain = from+i, v
		}
		if v := residual + fall[i]; v < cost {
			down, cost = from+i, v
		}
	}
	return up, down, gain, cost
}

// newSVRDual will leave its solution in beta.
func newSVRDual(cache *kernelCache, beta, y, weights []float64, settings SVR) *svrDual {
	d := &svrDual{dualVariables: dualVariables{epsilon: *settings.Epsilon, beta: beta[:0]}, cache: cache}
	most := min(len(y), 2*sectors+maxCarried)
	d.block = make([]float64, most*most)
	for i, weight := range weights {
		d.add(0, max(settings.C*weight, math.SmallestNonzeroFloat64), y[i])
	}
	return d
}

const (
	// sectors is the number of stretches into which the rows are cut. Each gives its two
	// extremes to the working set. Neighbours in a series are nearly alike, so the worst
	// rows overall would make a poor set.
	sectors = 32
	// maxCarried is the most free rows that stay in the working set.
	maxCarried = 320
	// A set is left when its gap falls to this share, or after this many steps a row.
	innerShare, innerSteps = 0.3, 10
)

// solve returns the intercept.
func (d *svrDual) solve(ctx context.Context, tolerance float64, limit int) (float64, error) {
	var set []int
	bySector := make([]sectorExtremes, min(sectors, len(d.beta)))
	for ctx.Err() == nil {
		gain, cost := d.scanSectors(bySector)
		if gain-cost <= tolerance {
			return d.intercept(gain, cost), nil
		}
		if d.iterations >= limit || simd.NonFinite(d.residual) >= 0 {
			return 0, notConverged(SMO, d.iterations, gain-cost, tolerance)
		}
		set = d.nextSet(set, bySector, gain, cost)
		beta := d.improve(set, max(tolerance/2, innerShare*(gain-cost)), min(limit, d.iterations+innerSteps*len(set)))
		var moves []move
		for a, i := range set {
			if beta[a] != d.beta[i] {
				amount := beta[a] - d.beta[i]
				d.set(i, beta[a])
				moves = append(moves, move{i, amount, d.free(i)})
			}
		}
		d.cache.subtract(d.residual, moves)
	}
	return 0, ctx.Err()
}

// sectorExtremes is what [dualVariables.extremes] finds in one sector.
type sectorExtremes struct {
	up, down   int
	gain, cost float64
}

// scanSectors fills in each sector's extremes, and returns those of all the rows.
func (d *svrDual) scanSectors(bySector []sectorExtremes) (gain, cost float64) {
	gain, cost = math.Inf(-1), math.Inf(1)
	for s := range bySector {
		e := &bySector[s]
		e.up, e.down, e.gain, e.cost = d.extremes(s*len(d.beta)/len(bySector), (s+1)*len(d.beta)/len(bySector))
		gain, cost = max(gain, e.gain), min(cost, e.cost)
	}
	return gain, cost
}

// nextSet takes each sector's extremes, then the newest free rows of the last set.
func (d *svrDual) nextSet(last []int, bySector []sectorExtremes, gain, cost float64) (set []int) {
	for _, e := range bySector {
		if e.gain > cost {
			set = append(set, e.up)
		}
		if e.cost < gain && (e.down != e.up || e.gain <= cost) {
			set = append(set, e.down)
		}
	}
	fresh := len(set)
	for _, i := range last {
		if d.free(i) && len(set) < fresh+maxCarried && !slices.Contains(set[:fresh], i) {
			set = append(set, i)
		}
	}
	return set
}

// improve returns better β for a working set. Each step raises the row that
// gains most, and lowers the one with which the objective then falls furthest
// (the second-order rule of Fan, Chen and Lin).
func (d *svrDual) improve(set []int, tolerance float64, limit int) []float64 {
	part, diagonal := dualVariables{epsilon: d.epsilon}, make([]float64, len(set))
	for a, i := range set {
		part.add(d.beta[i], d.bound[i], d.residual[i])
		diagonal[a] = d.cache.diagonal[i]
	}
	columns := make([][]float64, len(set))
	keys := sync.OnceValue(func() linalg.Matrix { return d.cache.keysOf(set) })
	column := func(a int) []float64 {
		if columns[a] == nil {
			columns[a] = d.block[a*len(set):][:len(set)]
			d.cache.entries(columns[a], set[a], set, keys)
		}
		return columns[a]
	}
	for ; d.iterations < limit; d.iterations++ {
		i, j, gain, cost := part.extremes(0, len(set))
		if gain-cost <= tolerance {
			break
		}
		// The fall is gap²/curvature; the products spare a division.
		first, gap, curvature := column(i), 0.0, 1.0
		least := 1e-14*diagonal[i] + 1e-300
		for a, residual := range part.residual {
			g, c := gain-residual-part.fall[a], diagonal[i]+diagonal[a]-2*first[a]+least
			if g*math.Abs(g)*curvature > gap*gap*c && g > 0 {
				j, gap, curvature = a, g, max(c, least)
			}
		}
		// Each moves no further than its next corner: zero, or the bound.
		top, bottom := part.bound[i], -part.bound[j]
		if part.beta[i] < 0 {
			top = 0
		}
		if part.beta[j] > 0 {
			bottom = 0
		}
		step := min(gap/curvature, top-part.beta[i], part.beta[j]-bottom)
		part.move(i, step, top)
		part.move(j, -step, bottom)
		simd.Axpy(part.residual, -step, first)
		simd.Axpy(part.residual, step, column(j))
	}
	return part.beta
}

// move lands exactly on the corner if the step reaches it.
func (r *dualVariables) move(i int, step, corner float64) {
	if math.Abs(step) < math.Abs(corner-r.beta[i]) {
		corner = r.beta[i] + step
	}
	r.set(i, corner)
}

// intercept is the mean of the intercepts that the free rows imply. Without free rows,
// it is the middle of the range that the others allow.
func (d *svrDual) intercept(gain, cost float64) float64 {
	sum, count := 0.0, 0.0
	for i, residual := range d.residual {
		if d.free(i) {
			sum, count = sum+residual+d.rise[i], count+1
		}
	}
	if count == 0 {
		return (gain + cost) / 2
	}
	return sum / count
}
