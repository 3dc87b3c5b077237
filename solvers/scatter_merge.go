package solvers

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// merge adds the other's sums, and the one row that accounts for the distance
// between the two means.
func (s *scatter) merge(other *Summary) error {
	if err := s.prepare(); err != nil || other.Rows == 0 {
		return err
	}
	defer s.gram.Wait()
	sums := other.Sums.RawMatrix()
	empty := s.keepsRows() && s.keptRows == 0
	// Whatever can be refused for its size comes before the first change.
	s.gram.Wait()
	if !other.Orthogonal || !s.canKeep(s.queuedRows()+sums.Rows+2*simd.TileRows) {
		if err := s.allocate(); err != nil {
			return err
		}
	}
	s.surveyed = nil
	var err error
	switch {
	case !other.Orthogonal || empty && s.layout.Orthogonal && sums.Rows == s.sums.Rows && isUpper(sums):
		for j := range sums.Rows { // Gram matrices add, and the first triangle stands as it is
			simd.Axpy(linalg.Row(s.sums, j)[j:], 1, linalg.Row(sums, j)[j:])
		}
	case sums.Rows < linalg.Depth:
		err = s.queue(sums)
	default:
		err = s.addRows(sums)
	}
	if err != nil || !s.layout.Centred {
		return err
	}
	return s.queue(contiguous(s.centring.merge(other.Mean, other.Remainder, other.Weight), s.width()))
}

func isUpper(m linalg.Matrix) bool {
	for r := range m.Rows {
		if firstColumn(linalg.View(m, r, 0, 1, m.Cols)) < r {
			return false
		}
	}
	return true
}

// addRows adds ZᵀZ to the sums, and leaves the mean alone.
func (s *scatter) addRows(z linalg.Matrix) error {
	for top := 0; top < z.Rows; top += linalg.Depth {
		rows := min(linalg.Depth, z.Rows-top)
		block, left := linalg.View(z, top, 0, rows, z.Cols), 0
		if s.layout.Orthogonal && !s.keepsRows() {
			left = firstColumn(block) // a triangle costs a third of a square
		}
		if err := s.addTile(linalg.WholeStrips(rows), func(tile *linalg.Panels) {
			tile.PackPadded(linalg.View(block, 0, left, rows, z.Cols-left), linalg.WholeStrips(rows))
		}); err != nil {
			return err
		}
	}
	return nil
}

// queue is addRows for a few rows at a time. Any tile costs a pass over the sums.
func (s *scatter) queue(z linalg.Matrix) error {
	s.queued = slices.Grow(s.queued, min(z.Rows, linalg.Depth-s.queuedRows())*z.Cols)
	for r := range z.Rows {
		s.queued = append(s.queued, linalg.Row(z, r)...)
		if s.queuedRows() == linalg.Depth {
			if err := s.sendQueued(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scatter) queuedRows() int { return len(s.queued) / s.width() }

func (s *scatter) sendQueued() error {
	err := s.addRows(contiguous(s.queued, s.width()))
	if err == nil {
		s.queued = s.queued[:0]
	}
	return err
}

// firstColumn returns the first column that is not zero, or else the last.
func firstColumn(m linalg.Matrix) int {
	first := m.Cols - 1
	for r := range m.Rows {
		if j := slices.IndexFunc(linalg.Row(m, r)[:first], func(v float64) bool { return v != 0 }); j >= 0 {
			first = j
		}
	}
	return first
}
