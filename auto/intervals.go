package auto

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Intervals is what a forecaster's backtest errors say about its future ones.
// Model files hold it as JSON, so its keys never change.
type Intervals struct {
	Columns []Spread `json:"columns"`
}

// Spread is the errors of one column. An interval reaches
//
//	volatility(history) · Size[lead] · quantile(Ratios, level)
//
// to either side of the forecast, and a little further if the errors were few.
type Spread struct {
	// Transform is the scale on which errors and changes are measured, and on which an
	// interval is symmetric.
	Transform Transform `json:"transform,omitempty"`
	// Size is the typical error over each Stride leads, for a volatility of 1. It
	// never falls. It is empty if the data had no row to test on.
	Size   []float64 `json:"size"`
	Stride int       `json:"stride"`
	// Ratios are evenly spaced order statistics of each error over its Size.
	Ratios []float64 `json:"ratios"`
	// Independent is about how many of the errors were independent.
	Independent float64 `json:"independent"`
	// The volatility is the mean of |y[t] - y[t-Lag]| over the last Rows, and at
	// least Floor. If there are fewer than LeastRows changes, the mean in training
	// stands in for the rest.
	Lag       int     `json:"lag"`
	Rows      int     `json:"rows"`
	Floor     float64 `json:"floor"`
	LeastRows int     `json:"least_rows,omitempty"`
	// Lost is the Size of a forecast that has lost track of the series.
	Lost        float64 `json:"lost"`
	NonNegative bool    `json:"non_negative"`
}

// HistoryRows returns how many of a history's last rows [Intervals.Around] reads.
func (iv *Intervals) HistoryRows() (rows int) {
	for _, s := range iv.Columns {
		rows = max(rows, s.Rows+s.Lag)
	}
	return rows
}

// Measured is false if the training data was too short for any backtest.
func (iv *Intervals) Measured() bool {
	return !slices.ContainsFunc(iv.Columns, func(s Spread) bool {
		return len(s.Size) == 0 || len(s.Ratios) == 0 || min(s.Lag, s.Stride) < 1 || s.Independent < 1
	})
}

// Around returns the limits within which each row after a history should lie
// with that probability, given its forecast.
func (iv *Intervals) Around(history, forecast mat.Matrix, level float64) (low, high *mat.Dense, err error) {
	past, future := linalg.Raw(history), linalg.Raw(forecast)
	switch {
	case !iv.Measured():
		return nil, nil, errors.New("auto: the training data had too few values to measure errors for intervals")
	case !(level > 0 && level < 1):
		return nil, nil, fmt.Errorf("auto: the level is %v; want it between 0 and 1", level)
	case future.Rows == 0 || future.Cols != len(iv.Columns) || past.Cols < future.Cols:
		return nil, nil, fmt.Errorf("auto: the intervals are for %d columns; the history has %d and the forecast %d", len(iv.Columns), past.Cols, future.Cols)
	}
	low, high = mat.DenseCopyOf(forecast), mat.DenseCopyOf(forecast)
	for c, s := range iv.Columns {
		factor := s.volatility(past, c) * s.quantile(level)
		for r := range future.Rows {
			centre, reach := low.At(r, c), factor*s.size(r/s.Stride)
			lower, upper := s.Transform.around(centre, reach)
			if s.NonNegative {
				lower = max(lower, min(centre, 0))
			}
			low.Set(r, c, lower)
			high.Set(r, c, upper)
		}
	}
	if simd.NonFinite(high.RawMatrix().Data) >= 0 {
		return nil, nil, errors.New("auto: an interval is not finite")
	}
	return low, high, nil
}

// volatility lets intervals follow a series that grows or calms down. A history
// too short to show it counts as typical.
func (s Spread) volatility(history linalg.Matrix, column int) float64 {
	sum, count := sumChanges(history, column, s.Lag, s.Rows, s.Transform)
	absent := max(float64(max(s.LeastRows, 1))-count, 0)
	return max((sum+absent*(s.Floor/floorShare))/(count+absent), s.Floor)
}

// sumChanges adds up the sizes of a column's changes over a lag, in a table's last rows.
func sumChanges(table linalg.Matrix, column, lag, rows int, t Transform) (sum, count float64) {
	for r := max(table.Rows-rows, lag); r < table.Rows; r++ {
		if change := t.distance(linalg.Row(table, r)[column], linalg.Row(table, r-lag)[column]); known(change) {
			sum, count = sum+change, count+1
		}
	}
	return sum, count
}

// meanChange is the mean size of a column's change over a lag, or 0 if it has none.
func (d *dataset) meanChange(column, lag int, t Transform) (mean float64) {
	for _, table := range d.tables {
		sum, count := sumChanges(table, column, lag, table.Rows, t)
		mean += sum / max(count, 1) / float64(len(d.tables))
	}
	return mean
}

// floorShare is the Floor as a share of the typical change.
const floorShare = 0.2

// quantile is the conformal one, of rank ⌈(n+1)·level⌉, with an exponential tail
// past the last. Overlapping forecasts make errors alike, so it is widened as
// Student's t is wider than the normal law.
func (s Spread) quantile(level float64) float64 {
	n := float64(len(s.Ratios))
	q := s.Ratios[int(min(math.Ceil((n+1)*level), n))-1] * max(math.Log(1-level)/math.Log(1/(n+1)), 1)
	p := max(0.5+level/2, 0.51)
	return q * distuv.StudentsT{Sigma: 1, Nu: s.Independent + 1}.Quantile(p) / distuv.UnitNormal.Quantile(p)
}

// size carries Size on past its end: as a power of the lead or, if it was
// growing far faster, exponentially until the forecast is lost.
func (s Spread) size(lead int) float64 {
	n := len(s.Size)
	if lead < n || s.Size[n-1] == 0 {
		return s.Size[min(lead, n-1)]
	}
	last, beyond := s.Size[n-1], float64(lead+1)/float64(n)
	doublings := math.Log2(last / max(s.Size[(n-1)/2], 1e-9*last))
	slowest := 0.25
	if n < 20 { // too short to show that errors have levelled off
		slowest = 0.5
	}
	size := last * math.Pow(beyond, min(max(doublings, slowest), 1))
	if doublings > 2 {
		size = max(size, min(last*math.Exp2(2*doublings*(beyond-1)), s.Lost))
	}
	return size
}
