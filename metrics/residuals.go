package metrics

import (
	"errors"
	"fmt"
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// pair is a truth and an estimate of the same shape.
type pair struct{ truth, estimate linalg.Matrix }

func newPair(truth, estimate mat.Matrix) (pair, error) {
	p := pair{linalg.Raw(truth), linalg.Raw(estimate)}
	switch t, e := p.truth, p.estimate; {
	case t.Rows == 0 || e.Rows == 0:
		return p, fmt.Errorf("metrics: the truth has %d rows and the estimate %d; want at least 1", t.Rows, e.Rows)
	case t.Rows != e.Rows || t.Cols != e.Cols:
		return p, fmt.Errorf("metrics: the truth is %d×%d and the estimate is %d×%d; want the same shape", t.Rows, t.Cols, e.Rows, e.Cols)
	}
	return p, nil
}

// sums adds up each column's errors in some way, and counts them.
func (p pair) sums(add func(total, []float64)) (sums, counts []float64, err error) {
	t := newTotal(p.truth)
	if counts, err = misses(p.truth, p.estimate, noTruth, func(strip []float64) { add(t, strip) }); err == nil && f64.Sum(counts) == 0 {
		err = ErrNoTruth
	}
	return t.byColumn(p.truth.Cols), counts, err
}

// variances returns what normalises each column's squared error: the square of
// the caller's scale, or else the truth's variance. It is 0 for a column that
// cannot be scored.
func variances(truth linalg.Matrix, scale []float64) ([]float64, error) {
	list, counts, err := spread(truth)
	if err != nil {
		return nil, err
	}
	if scale != nil && len(scale) != truth.Cols {
		return nil, fmt.Errorf("metrics: scale has %d values for %d columns", len(scale), truth.Cols)
	}
	for i, count := range counts {
		switch {
		case count == 0 || scale == nil:
		case scale[i] >= 0:
			list[i] = scale[i] * scale[i]
		default:
			return nil, fmt.Errorf("metrics: scale %d is %v; want at least 0", i, scale[i])
		}
		if _, err := finite(list[i]); err != nil {
			return nil, err
		}
	}
	if f64.Max(list) == 0 {
		return nil, ErrConstant
	}
	return list, nil
}

// rounding is the share of a value within which differences are a few roundings,
// and no measure for an error.
const rounding = 4e-15

// spread returns the variance and the number of each column's known values. It
// measures from the first of them, and again from the mean if that lies so far off
// that digits would cancel. A column that is constant but for rounding gives 0.
func spread(truth linalg.Matrix) (variance, counts []float64, err error) {
	origin := make([]float64, truth.Cols)
	for c := range origin {
		origin[c] = math.NaN()
		for r := 0; r < truth.Rows && math.IsNaN(origin[c]); r++ {
			origin[c] = linalg.Row(truth, r)[c]
		}
	}
	for pass, far := 0, true; pass < 2 && far; pass++ {
		var sums []float64
		squares := newTotal(truth)
		sums, counts, err = pair{truth, repeated(origin, truth)}.sums(func(t total, strip []float64) {
			t.add(strip)
			squares.addSquares(strip)
		})
		if err != nil {
			return nil, nil, err
		}
		variance, far = squares.byColumn(truth.Cols), false
		for c, count := range counts {
			mean := sums[c] / max(count, 1)
			variance[c] = max(variance[c]-sums[c]*mean, 0) / max(count, 1)
			origin[c], far = origin[c]+mean, far || mean*mean > 16*variance[c]
			if math.Sqrt(variance[c]) <= rounding*math.Abs(origin[c]) {
				variance[c] = 0
			}
		}
	}
	return variance, counts, nil
}

func finite(score float64) (float64, error) {
	if score-score != 0 {
		return 0, errors.New("metrics: the values are too large to score")
	}
	return score, nil
}
