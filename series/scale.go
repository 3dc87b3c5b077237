package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Scale standardises the first columns of one series by the rows that it has
// been given, so that one model can serve series of different levels.
type Scale struct{ count, mean, squares, least []float64 }

// NewScale returns the scale of that many columns, before any row.
func NewScale(columns int) *Scale {
	return &Scale{make([]float64, columns), make([]float64, columns), make([]float64, columns), make([]float64, columns)}
}

// Scale returns the scale of the schema's Columns over the first rows.
func (s *Series) Scale(rows int) (*Scale, error) {
	scale := NewScale(len(s.table.Schema.Columns))
	for block, err := range s.Blocks(rows) {
		if err != nil {
			return nil, err
		}
		EachRow(block, scale.Add)
	}
	return scale, nil
}

// EachRow calls a method of a [Scale] on every row of a matrix.
func EachRow(m *mat.Dense, do func(row []float64)) {
	for r := range m.RawMatrix().Rows {
		do(m.RawRowView(r))
	}
}

// Add takes a row into account, by Welford's recurrence. Gaps do not count.
func (s *Scale) Add(row []float64) {
	for c, mean := range s.mean {
		if v := row[c]; !math.IsNaN(v) {
			s.count[c], s.least[c] = s.count[c]+1, min(s.least[c], v)
			s.mean[c] += (v - mean) / s.count[c]
			s.squares[c] += (v - mean) * (v - s.mean[c])
		}
	}
}

func (s *Scale) deviation(c int) float64 { return math.Sqrt(s.squares[c] / max(s.count[c], 1)) }

// Apply standardises a row in place. A column that has been constant becomes 0.
func (s *Scale) Apply(row []float64) {
	for c, mean := range s.mean {
		row[c] -= mean
		if s.squares[c] > 0 {
			row[c] /= s.deviation(c)
		}
	}
}

// Undo puts a standardised row back into the series' units.
func (s *Scale) Undo(row []float64) {
	for c, mean := range s.mean {
		row[c] = mean + s.deviation(c)*row[c]
	}
}

// KeepSigns raises a row to zero in each column that has never been below it.
func (s *Scale) KeepSigns(row []float64) {
	for c, least := range s.least {
		if least == 0 {
			row[c] = max(row[c], 0)
		}
	}
}

// LevelsDiffer reports whether some series are too unlike to share one scale:
// in some column, their means lie further apart than 10 times the median
// deviation, or the deviations differ by a factor of more than 10.
func LevelsDiffer(scales []*Scale) bool {
	const widely = 10
	for c := 0; len(scales) > 1 && c < len(scales[0].mean); c++ {
		var means, deviations []float64
		for _, s := range scales {
			if s.squares[c] > 0 {
				means, deviations = append(means, s.mean[c]), append(deviations, s.deviation(c))
			}
		}
		slices.Sort(deviations)
		if n := len(means); n > 1 && (slices.Max(means)-slices.Min(means) > widely*deviations[(n-1)/2] || deviations[n-1] > widely*deviations[0]) {
			return true
		}
	}
	return false
}

// Clone returns an independent copy.
func (s *Scale) Clone() *Scale {
	return &Scale{slices.Clone(s.count), slices.Clone(s.mean), slices.Clone(s.squares), slices.Clone(s.least)}
}
