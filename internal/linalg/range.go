package linalg

import (
	"math"
	"slices"
)

// Range is the least and the greatest value of each column of some rows. A
// column that has had none has +Inf and -Inf.
type Range struct{ Least, Most []float64 }

// NewRange returns the range of no rows.
func NewRange(cols int) Range {
	return Range{slices.Repeat([]float64{math.Inf(1)}, cols), slices.Repeat([]float64{math.Inf(-1)}, cols)}
}

// Add takes in a row, and passes over its gaps.
func (r Range) Add(row []float64) {
	for c, v := range row {
		if !math.IsNaN(v) {
			r.Least[c], r.Most[c] = min(r.Least[c], v), max(r.Most[c], v)
		}
	}
}

// AddWeighted takes in the rows whose weight is not zero, or all if weights is nil.
func (r Range) AddWeighted(rows Matrix, weights []float64) {
	for i := range rows.Rows {
		if weights == nil || weights[i] != 0 {
			r.Add(Row(rows, i))
		}
	}
}

// Merge takes in the rows of another range.
func (r Range) Merge(other Range) {
	for c := range r.Least {
		r.Least[c], r.Most[c] = min(r.Least[c], other.Least[c]), max(r.Most[c], other.Most[c])
	}
}
