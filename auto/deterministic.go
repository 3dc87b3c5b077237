package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// minDeterministicRows is the fewest rows from which the law of a system is worth learning.
const minDeterministicRows = 200

// differences returns a column's differences of some order, without the gaps.
// Those of order 0 are its values.
func (d *dataset) differences(column, order int) (list []float64) {
	for _, table := range d.tables {
		x := make([]float64, table.Rows)
		for r := range x {
			x[r] = linalg.Row(table, r)[column]
		}
		for range min(order, len(x)) {
			for r := range len(x) - 1 {
				x[r] = x[r+1] - x[r]
			}
			x = x[:len(x)-1]
		}
		list = append(list, slices.DeleteFunc(x, math.IsNaN)...)
	}
	return list
}

// isSmooth reports whether every column samples a curve closely and with little
// noise. A curve's differences shrink with their order. Those of noise grow, as do
// the later ones of a running total, or of points that are joined by straight lines.
func (d *dataset) isSmooth() bool {
	typicalSize := func(values []float64) float64 {
		for k, v := range values {
			values[k] = math.Abs(v)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	for c := range d.width {
		third := d.differences(c, 3)
		if len(third) < minDeterministicRows || typicalSize(third) >= min(typicalSize(d.differences(c, 1))/4, typicalSize(d.differences(c, 2))) {
			return false
		}
	}
	return true
}

// showsLaw reports whether a nonlinear recipe estimates the next row ten times
// as well as any linear one. That reveals a map, or a flow that is sampled coarsely.
func (s *search) showsLaw() bool {
	linear, nonlinear := math.Inf(1), math.Inf(1)
	for _, t := range s.done {
		if t.nonlinear() {
			nonlinear = min(nonlinear, t.firstLoss)
		} else {
			linear = min(linear, t.firstLoss)
		}
	}
	return s.rows >= minDeterministicRows && 10*nonlinear < linear
}

// timeScale is the rows in which the fastest column moves by its deviation. For a
// sine that is the period over 2π.
func (d *dataset) timeScale() float64 {
	rows := float64(d.longest())
	for c := range d.width {
		scale := stat.PopStdDev(d.differences(c, 0), nil) / math.Sqrt(stat.MomentAbout(2, d.differences(c, 1), 0, nil))
		if scale > 0 { // a constant column has none
			rows = min(rows, scale)
		}
	}
	return rows
}

// trackingLoss is the loss of deterministic data: the geometric mean, over the
// leads and the windows, of the largest error so far. Such errors grow by many
// powers of ten, and each power that a model saves keeps it right for longer. So
// every lead counts, a forecast that starts with a jump never makes up for it, and
// one lost window does not outweigh the rest. Only the worse half of the windows
// count at each lead, since any model may be exact where the data stands still.
func (f *fold) trackingLoss(all residuals) float64 {
	byLead := make([][]float64, f.horizon)
	for k, block := range all {
		largest := 0.0 // the logarithm of an error over minLoss
		bound := minLoss
		for lead := range block.Rows {
			for c, residual := range block.Row(lead) {
				if size := math.Abs(residual) / f.windows[k].scale[c]; size > bound {
					bound, largest = size, math.Log(size/minLoss)
				}
			}
			if slices.ContainsFunc(block.Row(lead), known) {
				byLead[lead] = append(byLead[lead], largest)
			}
		}
	}
	var sum, count float64
	for _, logarithms := range byLead {
		slices.Sort(logarithms)
		for _, v := range logarithms[len(logarithms)/2:] {
			sum, count = sum+v, count+1
		}
	}
	if count == 0 {
		return math.Inf(1)
	}
	return minLoss * math.Exp(sum/count)
}

// jumps reports whether a trial's forecasts of deterministic data start further from
// the truth than the last value is. No skill at long leads makes up for that.
func (d *dataset) jumps(t, lastValue trial) bool {
	return d.deterministic && lastValue.model != nil && t.firstLoss > lastValue.firstLoss
}

// trialMargin is the [Recipe.Margin] of a nonlinear recipe on trial. A readout that
// has learned the law of a system can follow it far past the rows that it saw.
func (d *dataset) trialMargin() float64 {
	if d.deterministic {
		return linearMargin
	}
	return 0
}

// isLost reports whether any error is as large as its column's deviation.
func (f *fold) isLost(all residuals) bool {
	for k, block := range all {
		for i, residual := range block.Data {
			if math.Abs(residual) >= f.windows[k].scale[i%f.width] {
				return true
			}
		}
	}
	return false
}
