package diffeq

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
)

const (
	epsilon = 0x1p-52

	maxIterations  = 10
	slowIterations = 5    // after which the next step takes a new Jacobian
	newtonError    = 0.03 // what a stage may be off by, in tolerances
	maxWeightDrift = 0.25 // how far the step may move from the one that was factored
)

// newton solves an implicit stage, y = known + weight·f(y, t), by a simplified
// Newton iteration. It keeps the Jacobian J and the factors of I - weight·J for
// as long as they make the iteration converge.
type newton struct {
	f         Func
	tolerance tolerance
	jacobian  linalg.Matrix // a row for each column of J
	factors   *linalg.LU
	factored  float64 // the weight in factors
	stale     bool
	slope, y  []float64
}

func newNewton(f Func, n int, tol tolerance) *newton {
	return &newton{f: f, tolerance: tol, jacobian: linalg.New(n, n), factors: linalg.NewLU(n),
		slope: linalg.Aligned(n), y: linalg.Aligned(n)}
}

// prepare brings the factors up to date for a step from x.
func (s *newton) prepare(x []float64, t, weight float64) {
	if s.stale {
		s.differentiate(x, t, weight)
	} else if math.Abs(weight/s.factored-1) <= maxWeightDrift {
		return
	}
	for j := range x {
		column := s.factors.Column(j)
		for i, v := range linalg.Row(s.jacobian, j) {
			column[i] = -weight * v
		}
		column[j]++
	}
	s.factors.Factor()
	s.stale, s.factored = false, weight
}

// differentiate takes J by forward differences.
func (s *newton) differentiate(x []float64, t, weight float64) {
	s.f(s.slope, x, t)
	copy(s.y, x)
	least := slices.Max(s.tolerance.abs) / s.tolerance.rel
	for j, at := range x {
		size := max(math.Abs(at), math.Abs(weight*s.slope[j]), least)
		s.y[j] += math.Sqrt(epsilon) * size
		column, inverse := linalg.Row(s.jacobian, j), 1/(s.y[j]-at)
		s.f(column, s.y, t)
		for i, base := range s.slope {
			column[i] = (column[i] - base) * inverse
		}
		s.y[j] = at
	}
}

// solve improves the guess y. It returns 0, [unconverged] or NaN.
func (s *newton) solve(y, known, x []float64, t, weight float64) float64 {
	change, previous := s.slope, 0.0
	for iteration := 1; iteration <= maxIterations; iteration++ {
		s.f(change, y, t)
		for i := range change {
			change[i] = known[i] + weight*change[i] - y[i]
		}
		s.factors.Solve(change)
		for i, v := range change {
			y[i] += v
		}
		size := s.tolerance.norm(change, x, y)
		s.stale = s.stale || iteration > slowIterations
		// With changes shrinking at a rate r, the rest sum to size·r/(1 - r).
		switch rate := size / previous; {
		case math.IsNaN(size):
			s.stale = true
			return size
		case size*s.tolerance.rel <= 4*epsilon, rate < 1 && size*rate <= newtonError*(1-rate):
			return 0
		case iteration > 1 && rate >= 1:
			iteration = maxIterations
		}
		previous = size
	}
	s.stale = true
	return unconverged
}
