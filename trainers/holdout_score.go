package trainers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/validation"
)

// A window's error, in deviations of the targets, counts as within these limits.
const (
	minWindowError = 1e-15
	maxWindowError = 10
)

// errorScales returns the unit of each column's errors, which is its deviation.
// A constant column says little about the penalty, so its unit is infinite. If
// all are constant, the model must at least stay near their values, so the unit is the
// largest of those.
func errorScales(truths []mat.Matrix) []float64 {
	means, scales := validation.Scales(truths[0], truths[1:]...)
	size := 0.0
	for c, mean := range means {
		if !(scales[c] > 1e-12*math.Abs(mean)) {
			scales[c] = math.Inf(1)
		}
		if !math.IsNaN(mean) {
			size = max(size, math.Abs(mean))
		}
	}
	if math.IsInf(slices.Min(scales), 1) {
		return slices.Repeat([]float64{cmp.Or(size, 1)}, len(scales))
	}
	return scales
}

// loss returns the error of the scorer's estimates for some heads together.
// A window that diverged counts against every head.
func (h *holdout) loss(estimates []validation.Estimate, heads []int) (c Candidate) {
	var columns []graph.Span
	for _, head := range heads {
		columns = append(columns, h.columns(head))
	}
	var errs []float64
	for k, estimate := range estimates {
		if estimate.Err != nil {
			c.Diverged++
			errs = append(errs, maxWindowError)
		} else if rms := h.windowError(h.windows[k], estimate, columns); !math.IsNaN(rms) {
			errs = append(errs, min(max(rms, minWindowError), maxWindowError))
		}
	}
	// Errors of a closed loop grow by factors. Their plain mean would be that of
	// the one hardest window, which a flat line wins.
	if len(errs) > 0 && h.closed {
		c.Error = stat.GeometricMean(errs, nil)
	} else if len(errs) > 0 {
		c.Error = stat.Mean(errs, nil)
	}
	return c
}

// windowError returns the RMS error in some columns, or NaN if they have no truth.
func (h *holdout) windowError(w window, estimate validation.Estimate, columns []graph.Span) float64 {
	squares, count := 0.0, 0.0
	for _, span := range columns {
		for r := range estimate.Values.Rows {
			values, truth := estimate.Values.Row(r), w.truth.Row(w.origin+estimate.First+r)
			for c := span.Start; c < span.End; c++ {
				if residual := (values[c] - truth[c]) / h.scales[c]; !math.IsNaN(residual) {
					squares, count = squares+residual*residual, count+1
				}
			}
		}
	}
	return math.Sqrt(squares / count)
}
