package solvers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// coordinateDescent is coordinate descent on a working set: the nonzero weights and the
// zeros that most want to move. Among features as collinear as a reservoir's,
// sweeps soon find the signs but take 1e5 more to settle the values, so each
// iteration ends by solving for those values outright. Where they come to
// outnumber the rows by half, a [elasticNetDual] does that for far less.
func (p *elasticNetProblem) coordinateDescent(ctx context.Context, w []float64, tolerance float64, limit int) (iterations int, err error) {
	dual := p.y != nil && p.l2 > 0 // is yet to be tried
	for ; ctx.Err() == nil; iterations++ {
		violation := p.updateSlope(w)
		if violation <= tolerance {
			return iterations, nil
		}
		if iterations == limit || math.IsNaN(violation) {
			return iterations, notConverged(CoordinateDescent, iterations, violation, tolerance)
		}
		set := p.workingSet(w, tolerance)
		if dual && 2*floats.Count(func(v float64) bool { return v != 0 }, w) > 3*len(p.y) {
			p.solveDual(ctx, w)
			dual = false
			continue
		}
		// Every target may be at this point at once.
		copies := 2 * float64(min(p.cross.Rows, runtime.GOMAXPROCS(0)))
		if err := memory.Check("solvers: coordinate descent on so many nonzero weights", copies*float64(len(set))*float64(len(set))); err != nil {
			return iterations, fmt.Errorf("%w; raise alpha or l1_ratio, or use the solver proximal_gradient", err)
		}
		part := subproblem{gram: p.block(set), l1: p.l1}
		for a, j := range set {
			linalg.Row(part.gram, a)[a] += p.l2
			part.w, part.slope = append(part.w, w[j]), append(part.slope, p.slope[j])
		}
		for range 1 + len(set)/64 { // about as dear as the factorisation
			part.sweep()
		}
		part.solveActive(ctx)
		for a, j := range set {
			w[j] = part.w[a]
		}
	}
	return iterations, ctx.Err()
}

func (p *elasticNetProblem) workingSet(w []float64, tolerance float64) (set []int) {
	var waiting []int
	violations := make([]float64, len(w))
	for j := range w {
		if w[j] != 0 {
			set = append(set, j)
		} else if violations[j] = p.violation(w, j); violations[j] > tolerance {
			waiting = append(waiting, j)
		}
	}
	slices.SortFunc(waiting, func(i, j int) int { return cmp.Compare(violations[j], violations[i]) })
	return append(set, waiting[:min(len(waiting), 8+len(set)/2)]...)
}

// subproblem is a elasticNetProblem on a working set, with l2 taken into its matrix.
type subproblem struct {
	gram     linalg.Matrix
	l1       float64
	w, slope []float64
}

// sweep minimises over each weight in turn.
func (s *subproblem) sweep() {
	for j, old := range s.w {
		row := linalg.Row(s.gram, j)
		if s.w[j] = softThreshold(s.slope[j]+row[j]*old, s.l1) / row[j]; s.w[j] != old {
			simd.Axpy(s.slope, old-s.w[j], row)
		}
	}
}

// solveActive minimises over the nonzero weights with their signs held, where the
// objective is quadratic. A weight that reaches zero on the way stays there,
// and the others go on. It leaves the slope out of date.
func (s *subproblem) solveActive(ctx context.Context) {
	var active []int
	for j, w := range s.w {
		if w != 0 {
			active = append(active, j)
		}
	}
	// u is [U U⁻ᵀr], where UᵀU is the active block and r the slope with the penalty.
	u := principal(s.gram, active, len(active)+1)
	for a, j := range active {
		row := linalg.Row(u, a)
		// Dependent features then give a long step, which ends at a zero.
		row[a] *= 1 + roundingMargin(len(active))
		row[len(active)] = s.slope[j] - math.Copysign(s.l1, s.w[j])
	}
	if linalg.Cholesky(ctx, u) != nil {
		return // the sweeps still make progress
	}
	step := make([]float64, len(active))
	for len(active) > 0 && ctx.Err() == nil {
		size := len(active)
		for a := range size {
			step[a] = linalg.Row(u, a)[size]
		}
		linalg.SolveUpper(u, contiguous(step[:size], size))
		length, blocked := 1.0, -1
		for a, j := range active {
			if reach := -s.w[j] / step[a]; s.l1 > 0 && math.Signbit(s.w[j]) != math.Signbit(step[a]) && reach < length {
				length, blocked = reach, a
			}
		}
		for a, j := range active {
			s.w[j] += length * step[a]
			linalg.Row(u, a)[size] *= 1 - length
		}
		if blocked < 0 {
			return
		}
		s.w[active[blocked]] = 0
		u, active = dropColumn(u, blocked), slices.Delete(active, blocked, blocked+1)
	}
}

// roundingMargin is the share of its diagonal that keeps a Gram matrix of that
// size positive definite, however dependent its features.
func roundingMargin(size int) float64 { return eps * float64(32+4*size) }

// dropColumn removes a column of an upper triangle, and restores the triangle
// by Givens rotations.
func dropColumn(u linalg.Matrix, column int) linalg.Matrix {
	for i := range u.Rows {
		row := linalg.Row(u, i)[max(column, i-1):]
		copy(row, row[1:])
	}
	u.Cols--
	for i := column; i < u.Rows-1; i++ {
		upper := linalg.Row(u, i)[i:]
		lower := linalg.Row(u, i+1)[i:][:len(upper)]
		norm := math.Hypot(upper[0], lower[0])
		cos, sin := upper[0]/norm, lower[0]/norm
		for k, v := range upper {
			upper[k], lower[k] = cos*v+sin*lower[k], cos*lower[k]-sin*v
		}
	}
	u.Rows--
	return u
}
