package weights

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Entry is one element of a matrix. In a reservoir, it is the weight from unit
// Col to unit Row.
type Entry struct {
	Row, Col int
	Value    float64
}

// Sparse is a matrix that stores only its nonzero entries. It never changes.
type Sparse struct {
	rows, cols int
	entries    []Entry // sorted by place
}

// NewSparse returns the matrix with those entries, in any order; entries at
// the same place are added. It takes over the slice.
func NewSparse(rows, cols int, entries []Entry) (*Sparse, error) {
	if rows < 1 || cols < 1 {
		return nil, fmt.Errorf("weights: the matrix is %d×%d; want at least 1×1", rows, cols)
	}
	if !slices.IsSortedFunc(entries, byPosition) {
		slices.SortStableFunc(entries, byPosition)
	}
	merged := entries[:0]
	for _, e := range entries {
		switch last := len(merged) - 1; {
		case e.Row < 0 || e.Row >= rows || e.Col < 0 || e.Col >= cols:
			return nil, fmt.Errorf("weights: entry (%d, %d) is outside a %d×%d matrix", e.Row, e.Col, rows, cols)
		case last >= 0 && byPosition(merged[last], e) == 0:
			merged[last].Value += e.Value
		default:
			merged = append(merged, e)
		}
	}
	return &Sparse{rows, cols, slices.DeleteFunc(merged, func(e Entry) bool { return e.Value == 0 })}, nil
}

func byPosition(a, b Entry) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Col, b.Col)) }

// Dims implements [mat.Matrix].
func (s *Sparse) Dims() (rows, cols int) { return s.rows, s.cols }

// At implements [mat.Matrix].
func (s *Sparse) At(i, j int) float64 {
	if k, found := slices.BinarySearchFunc(s.entries, Entry{Row: i, Col: j}, byPosition); found {
		return s.entries[k].Value
	}
	return 0
}

// T implements [mat.Matrix].
func (s *Sparse) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// DoNonZero implements [mat.NonZeroDoer], row by row.
func (s *Sparse) DoNonZero(visit func(i, j int, v float64)) {
	for _, e := range s.entries {
		visit(e.Row, e.Col, e.Value)
	}
}

// Scaled returns factor·m, which is sparse if m implements [mat.NonZeroDoer].
func Scaled(m mat.Matrix, factor float64) (mat.Matrix, error) {
	if _, sparse := m.(mat.NonZeroDoer); sparse {
		return Map(m, func(e Entry) float64 { return factor * e.Value })
	}
	var scaled mat.Dense
	scaled.Scale(factor, m)
	return &scaled, nil
}

// Map returns m with new values for its nonzero entries.
func Map(m mat.Matrix, value func(Entry) float64) (mat.Matrix, error) {
	count := 0
	linalg.DoNonZero(m, func(_, _ int, _ float64) { count++ })
	entries := make([]Entry, 0, count)
	linalg.DoNonZero(m, func(i, j int, v float64) { entries = append(entries, Entry{i, j, value(Entry{i, j, v})}) })
	rows, cols := m.Dims()
	return NewSparse(rows, cols, entries)
}
