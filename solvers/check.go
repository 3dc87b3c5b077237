package solvers

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

var (
	errNoRows    = errors.New("solvers: there are no rows to fit")
	errNotFinite = errors.New("solvers: the rows hold NaN, an infinity or numbers too large to square")
)

// rowCount counts the rows of positive weight.
type rowCount struct {
	rows   int
	weight float64
	ones   []float64
}

// checkRows checks the arguments of [Accumulator.Add], but for the values of x
// and y. It returns a weight for each row, and the tally with those rows added.
func (p Problem) checkRows(x, y mat.Matrix, weights []float64, t rowCount) ([]float64, rowCount, error) {
	rows := linalg.Rows(x)
	if weights == nil {
		if len(t.ones) < rows {
			t.ones = slices.Repeat([]float64{1}, rows)
		}
		weights = t.ones[:rows]
	}
	if rows != len(weights) || rows != linalg.Rows(y) {
		return nil, t, fmt.Errorf("solvers: %d rows of features, %d of targets and %d weights; want as many of each", rows, linalg.Rows(y), len(weights))
	}
	if rows == 0 {
		return nil, t, nil
	}
	_, features := x.Dims()
	if _, targets := y.Dims(); features != p.Features || targets != p.Targets {
		return nil, t, fmt.Errorf("solvers: rows of %d features and %d targets; want %d and %d", features, targets, p.Features, p.Targets)
	}
	for r, w := range weights {
		if t.weight += w; !(w >= 0 && t.weight <= math.MaxFloat64) {
			return nil, t, fmt.Errorf("solvers: row %d has weight %v; want a number at least 0, and a finite total", r, w)
		}
		if w > 0 {
			t.rows++
		}
	}
	return weights, t, nil
}

// maxSquares bounds a row's weighted squares, so that sums of them stay finite.
const maxSquares = 1e290

// checkValues refuses rows that would spoil sums, before any of them is added.
func checkValues(x, y linalg.Matrix, weights []float64) error {
	if len(weights) > 0 && x.Stride == x.Cols && y.Stride == y.Cols {
		xs, ys := x.Data[:x.Rows*x.Cols], y.Data[:y.Rows*y.Cols]
		if max(floats.Sum(weights), 1)*(simd.SumOfSquares(xs)+simd.SumOfSquares(ys)) <= maxSquares {
			return nil
		}
	}
	for r, w := range weights {
		xs, ys := linalg.Row(x, r), linalg.Row(y, r)
		if w > 0 && !(max(w, 1)*(simd.SumOfSquares(xs)+simd.SumOfSquares(ys)) <= maxSquares) {
			return fmt.Errorf("solvers: row %d holds NaN, an infinity or a number too large to square", r)
		}
	}
	return nil
}

func checkPenalty(alpha float64) error {
	if !(alpha >= 0 && alpha <= math.MaxFloat64) {
		return fmt.Errorf("solvers: the penalty is %v; want a finite number at least 0", alpha)
	}
	return nil
}

// onCPU refuses an engine on behalf of an objective that cannot use one.
func (p Problem) onCPU(what string) error {
	if p.Engine != nil {
		return fmt.Errorf("solvers: %s is fitted only on the CPU; use the CPU back end, or plain ridge", what)
	}
	return nil
}
