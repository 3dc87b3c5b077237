package solvers

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// rowStore is the part of an accumulator that checks rows and keeps those of positive
// weight. It serves objectives that need the rows themselves; see [rowSums] for the
// others.
type rowStore struct {
	problem Problem
	x, y    []float64 // row after row
	weights []float64
	rowCount
}

func (s *rowStore) Add(x, y mat.Matrix, weights []float64) error {
	weights, after, err := s.problem.checkRows(x, y, weights, s.rowCount)
	if err != nil {
		return err
	}
	features, targets := linalg.Raw(x), linalg.Raw(y)
	if err := checkValues(features, targets, weights); err != nil {
		return err
	}
	if err := s.reserve(after.rows); err != nil {
		return err
	}
	for r, w := range weights {
		if w > 0 {
			s.x, s.y = append(s.x, linalg.Row(features, r)...), append(s.y, linalg.Row(targets, r)...)
			s.weights = append(s.weights, w)
		}
	}
	s.rowCount = after
	return nil
}

// reserve makes room for that many rows, and for all that are expected if they would fit.
func (s *rowStore) reserve(rows int) error {
	if err := s.checkMemory(rows); err != nil || rows <= cap(s.weights) {
		return err
	}
	more := max(rows-s.rows, s.rows)
	if s.problem.Rows >= rows && s.checkMemory(s.problem.Rows) == nil {
		more = s.problem.Rows - s.rows
	}
	s.x, s.y, s.weights = slices.Grow(s.x, more*s.problem.Features), slices.Grow(s.y, more*s.problem.Targets), slices.Grow(s.weights, more)
	return nil
}

// checkMemory allows for three copies of the rows, which growing them and solving from
// them each hold at most.
func (s *rowStore) checkMemory(rows int) error {
	what := fmt.Sprintf("solvers: keeping %d rows of %d features", rows, s.problem.Features)
	return memory.Check(what, 3*float64(rows)*float64(s.problem.Features+s.problem.Targets))
}

func (s *rowStore) features() linalg.Matrix { return contiguous(s.x, s.problem.Features) }

func (s *rowStore) targets() linalg.Matrix { return contiguous(s.y, s.problem.Targets) }

func contiguous(data []float64, cols int) linalg.Matrix {
	return linalg.Matrix{Rows: len(data) / cols, Cols: cols, Stride: cols, Data: data}
}

// centre returns a copy of m with its weighted mean subtracted from each row, and that
// mean. If centred is false, the mean is taken as zero. A constant column gives exact
// zeros.
func (s *rowStore) centre(m linalg.Matrix, centred bool) (linalg.Matrix, []float64) {
	mean := make([]float64, m.Cols)
	if !centred {
		return linalg.Clone(m), mean
	}
	z, first, back := linalg.New(m.Rows, m.Cols), linalg.Row(m, 0), []float64{-1}
	for r, w := range s.weights {
		simd.Combine(linalg.Row(z, r), linalg.Row(m, r), first, 0, back)
		simd.Axpy(mean, w/s.weight, linalg.Row(z, r))
	}
	for r := range z.Rows {
		simd.Axpy(linalg.Row(z, r), -1, mean)
	}
	simd.Axpy(mean, 1, first)
	return z, mean
}

// weightedSquares returns Σ weight·|row|².
func weightedSquares(m linalg.Matrix, weights []float64) (sum float64) {
	for r, w := range weights {
		sum += w * simd.Dot(linalg.Row(m, r), linalg.Row(m, r))
	}
	return sum
}

// inverseMeanSquare returns one over the rows' mean squared length, or 1 for zeros.
func (s *rowStore) inverseMeanSquare(m linalg.Matrix) float64 {
	square := weightedSquares(m, s.weights) / s.weight
	if square < 1e-300 {
		return 1
	}
	return 1 / square
}
