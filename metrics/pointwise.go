package metrics

import (
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"
)

func init() {
	Register("mse", MSE{})
	Register("rmse", RMSE{})
	Register("mae", MAE{})
	Register("nmse", NMSE{})
	Register("nrmse", NRMSE{})
	Register("r2", R2{})
}

// MSE is the mean squared error over all known values.
type MSE struct{}

// Score implements [Metric].
func (MSE) Score(truth, estimate mat.Matrix) (float64, error) {
	return pooled(truth, estimate, total.addSquares)
}

// HigherIsBetter implements [Metric].
func (MSE) HigherIsBetter() bool { return false }

// RMSE is the square root of [MSE].
type RMSE struct{}

// Score implements [Metric].
func (RMSE) Score(truth, estimate mat.Matrix) (float64, error) {
	score, err := MSE{}.Score(truth, estimate)
	return math.Sqrt(score), err
}

// HigherIsBetter implements [Metric].
func (RMSE) HigherIsBetter() bool { return false }

// MAE is the mean absolute error over all known values.
type MAE struct{}

// Score implements [Metric].
func (MAE) Score(truth, estimate mat.Matrix) (float64, error) {
	return pooled(truth, estimate, total.addSizes)
}

// HigherIsBetter implements [Metric].
func (MAE) HigherIsBetter() bool { return false }

func pooled(truth, estimate mat.Matrix, add func(total, []float64)) (float64, error) {
	p, err := newPair(truth, estimate)
	if err != nil {
		return 0, err
	}
	sums, counts, err := p.sums(add)
	if err != nil {
		return 0, err
	}
	return finite(f64.Sum(sums) / f64.Sum(counts))
}

// NMSE is each column's mean squared error over its variance, averaged over
// the columns. A column of no variance is left out; if all are, the error is
// [ErrConstant].
type NMSE struct {
	Scale []float64 `setting:"scale" min:"0" help:"each column's standard deviation; by default the truth's"`
}

// Score implements [Metric].
func (m NMSE) Score(truth, estimate mat.Matrix) (float64, error) {
	p, err := newPair(truth, estimate)
	if err != nil {
		return 0, err
	}
	squares, counts, err := p.sums(total.addSquares)
	if err != nil {
		return 0, err
	}
	variance, err := variances(p.truth, m.Scale)
	if err != nil {
		return 0, err
	}
	var sum, count float64
	for c, v := range variance {
		if v > 0 {
			sum, count = sum+squares[c]/counts[c]/v, count+1
		}
	}
	return finite(sum / count)
}

// HigherIsBetter implements [Metric].
func (NMSE) HigherIsBetter() bool { return false }

// NRMSE is the square root of [NMSE]: the error in standard deviations.
type NRMSE NMSE

// Score implements [Metric].
func (m NRMSE) Score(truth, estimate mat.Matrix) (float64, error) {
	score, err := NMSE(m).Score(truth, estimate)
	return math.Sqrt(score), err
}

// HigherIsBetter implements [Metric].
func (NRMSE) HigherIsBetter() bool { return false }

// R2 is the coefficient of determination averaged over the columns, 1 - [NMSE].
// It is negative for an estimate that is worse than the truth's mean.
type R2 struct{}

// Score implements [Metric].
func (R2) Score(truth, estimate mat.Matrix) (float64, error) {
	score, err := NMSE{}.Score(truth, estimate)
	if err != nil {
		return 0, err
	}
	return 1 - score, nil
}

// HigherIsBetter implements [Metric].
func (R2) HigherIsBetter() bool { return true }
