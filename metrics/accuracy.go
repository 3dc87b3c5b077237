package metrics

import (
	"errors"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"
)

func init() { Register("accuracy", Accuracy{}) }

// Accuracy is the share of rows whose largest column is the truth's largest,
// where each column is a class. A row with a gap is not scored.
type Accuracy struct{}

// Score implements [Metric].
func (Accuracy) Score(truth, estimate mat.Matrix) (float64, error) {
	p, err := newPair(truth, estimate)
	if err != nil {
		return 0, err
	}
	_, counts, err := p.sums(func(total, []float64) {})
	if err != nil {
		return 0, err
	}
	if p.truth.Cols < 2 {
		return 0, errors.New("metrics: accuracy needs a column for each of at least 2 classes")
	}
	right, known, gaps, classes := 0, 0, int(f64.Min(counts)) < p.truth.Rows, p.truth.Cols
	for r := range p.truth.Rows {
		want, got := p.truth.Data[r*p.truth.Stride:][:classes], p.estimate.Data[r*p.estimate.Stride:][:classes]
		if !gaps || !slices.ContainsFunc(want, math.IsNaN) {
			known, right = known+1, right+oneIf(largest(want) == largest(got))
		}
	}
	if known == 0 {
		return 0, ErrNoTruth
	}
	return float64(right) / float64(known), nil
}

// largest returns the first place of the largest value.
func largest(row []float64) (place int) {
	if len(row) > 16 {
		return slices.Index(row, f64.Max(row))
	}
	for c := 1; c < len(row); c++ {
		place += (c - place) * oneIf(row[c] > row[place])
	}
	return place
}

// oneIf compiles to no branch, which here would be a toss of a coin.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// HigherIsBetter implements [Metric].
func (Accuracy) HigherIsBetter() bool { return true }
