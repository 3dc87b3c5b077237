package pipeline

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/option"
)

var predictLevelsOption = option.New("Predictor.SetLevels", "--level")

// SetLevels asks for a band around each estimate, at each of these percentages. Call
// it before the first row. A band is the conformal quantile of the series' own latest
// errors, so it needs rows with true values, and nothing from the fit.
func (p *Predictor) SetLevels(levels []float64) error {
	if len(levels) > 0 && len(p.Errors) == 0 {
		return misusef("%v bounds estimates of known columns, and this model has none", predictLevelsOption)
	}
	p.levels = sortedLevels(levels)
	return checkLevels(predictLevelsOption, levels)
}

// Bands returns the limits around the latest estimate of a series: for each column and
// level, the lower and then the upper. They are NaN until enough errors have been seen,
// which is 4 for 80% and 19 for 95%.
func (p *Predictor) Bands(id string) []float64 {
	if t := p.byID[id]; t != nil {
		return t.bands
	}
	return nil
}

// bound sets a track's bands, and only then learns from the row's true values.
func (p *Predictor) bound(t *track, truth []float64, absent int) {
	if t.errors == nil {
		t.errors = make([]latestErrors, len(truth))
	}
	t.bands = t.bands[:0]
	for c := range t.errors {
		errors, centre := &t.errors[c], t.estimate[c]
		// After a gap a forecaster is several steps from its last value, and errs as a random walk would.
		growth := 1.0
		if p.model.Task() == Forecaster {
			growth = math.Sqrt(float64(1 + errors.gaps + absent))
		}
		for _, level := range p.levels {
			reach := growth * errors.quantile(level/100)
			t.bands = append(t.bands, centre-reach, centre+reach)
		}
		errors.gaps += absent + 1
		if size := math.Abs(truth[c]-centre) / growth; !math.IsNaN(size) {
			errors.add(size)
		}
		if !math.IsNaN(truth[c]) {
			errors.gaps = 0
		}
	}
}

// latestErrors holds the sizes of a column's last 500 errors, in time order and sorted.
type latestErrors struct {
	inTime, sorted []float64
	gaps           int // rows since the last true value
}

func (e *latestErrors) add(size float64) {
	if len(e.inTime) == 500 {
		at, _ := slices.BinarySearch(e.sorted, e.inTime[0])
		e.inTime, e.sorted = e.inTime[1:], slices.Delete(e.sorted, at, at+1)
	}
	at, _ := slices.BinarySearch(e.sorted, size)
	e.inTime, e.sorted = append(e.inTime, size), slices.Insert(e.sorted, at, size)
}

// quantile returns the error of rank ⌈(n+1)·level⌉ among n, or NaN if there is none.
func (e *latestErrors) quantile(level float64) float64 {
	rank := max(int(math.Ceil(float64(len(e.sorted)+1)*level-1e-9)), 1)
	if rank > len(e.sorted) {
		return math.NaN()
	}
	return e.sorted[rank-1]
}
