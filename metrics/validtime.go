package metrics

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("valid_time", ValidTime{}) }

// ValidTime is how long a forecast stays near the truth: the number of rows
// before the first whose standardised error, as a root mean square over the
// columns, reaches the threshold, times Step and Exponent. By default it
// counts rows; with both set it is in Lyapunov times. Columns of no variance
// are left out, as in [NMSE].
type ValidTime struct {
	Threshold float64   `setting:"threshold" default:"0.3" above:"0" help:"the error, in standard deviations, that ends the valid time"`
	Step      float64   `setting:"dt" default:"1" above:"0" help:"time between rows"`
	Exponent  float64   `setting:"exponent" default:"1" above:"0" help:"the system's largest Lyapunov exponent"`
	Scale     []float64 `setting:"scale" min:"0" help:"each column's standard deviation; by default the truth's"`
}

// Score implements [Metric]. The estimate may have fewer rows than the truth,
// as a forecast that diverged has: it is then valid to its end at most.
func (m ValidTime) Score(truth, estimate mat.Matrix) (float64, error) {
	m, err := settings.Resolve(m)
	if err != nil {
		return 0, fmt.Errorf("metrics: valid_time: %w", err)
	}
	p, err := newPair(truth, truth)
	if err != nil {
		return 0, err
	}
	variance, err := variances(p.truth, m.Scale)
	if err != nil {
		return 0, err
	}
	if p.estimate = linalg.Raw(estimate); p.estimate.Rows == 0 {
		return 0, nil
	}
	if t, e := p.truth, p.estimate; e.Rows > t.Rows || e.Cols != t.Cols {
		return 0, fmt.Errorf("metrics: the truth is %d×%d and the estimate is %d×%d; want the same columns and no more rows", t.Rows, t.Cols, e.Rows, e.Cols)
	}
	p.truth.Rows = p.estimate.Rows
	return finite(float64(p.validRows(variance, m.Threshold)) * m.Step * m.Exponent)
}

// validRows passes over a strip in which no single error nears the threshold.
func (p pair) validRows(variance []float64, threshold float64) int {
	weights := make([]float64, len(variance))
	for c, v := range variance {
		if v > 0 {
			weights[c] = 1 / math.Sqrt(v)
		}
	}
	weights = slices.Repeat(weights, stripRows(p.truth))
	for top, strip := range differences(p.truth, p.estimate) {
		simd.Mul(strip, strip, weights)
		if simd.NonFinite(strip) < 0 && f64.MaxAbs(strip) < 0.99*threshold {
			continue
		}
		for r := top; r < top+len(strip)/len(variance); r++ {
			if !(rowError(linalg.Row(p.truth, r), linalg.Row(p.estimate, r), variance) < threshold) {
				return r
			}
		}
	}
	return p.truth.Rows
}

// HigherIsBetter implements [Metric].
func (ValidTime) HigherIsBetter() bool { return true }

// rowError is 0 for a row with nothing to score.
func rowError(truth, estimate, variance []float64) float64 {
	var sum, count float64
	for c, v := range variance {
		if want := truth[c]; v > 0 && !math.IsNaN(want) {
			miss := estimate[c] - want
			sum, count = sum+miss*miss/v, count+1
		}
	}
	return math.Sqrt(sum / max(count, 1))
}
