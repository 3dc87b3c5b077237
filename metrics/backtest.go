package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/validation"
)

// Backtest scores forecasts from past origins beside two baselines: the last
// value (naive) and the last season (seasonal naive).
type Backtest struct {
	Horizon int `setting:"horizon" required:"true" min:"1"`
	// Origins are spread evenly over the last fifth of the rows, or over as much
	// of the last half as keeps their forecasts apart.
	Origins int `setting:"origins" default:"5" min:"1"`
	// From is the first origin, if the others are to be spread over all the rows after it.
	From int `setting:"from" min:"1"`
	// At lists the origins, in order, in place of Origins.
	At []int `setting:"at" min:"1"`
	// Season is the number of rows in a cycle. The default is what
	// [DetectSeasons] finds in the rows before the first origin.
	Season int `setting:"season" min:"1"`
	// Drivers is the number of last columns that are known ahead and not scored.
	Drivers int `setting:"drivers" min:"0"`
}

// Forecaster returns the rows from an origin onwards, given the drivers of
// those rows (nil without drivers). It may learn only from the rows before.
type Forecaster func(ctx context.Context, origin int, drivers mat.Matrix) (*mat.Dense, error)

// BacktestResult is the outcome of a [Backtest].
type BacktestResult struct {
	// Origins are the first rows of the Forecasts.
	Origins   []int
	Forecasts []*mat.Dense
	Season    int
	// Each method has a score for each column. SeasonalNaive is nil if less than a
	// season precedes the first origin, and is Naive if the season is 1.
	Model, Naive, SeasonalNaive []Score
}

// Score is the errors of one column over all of the origins.
type Score struct {
	MAE  float64 `json:"mae"`
	RMSE float64 `json:"rmse"`
	// MASE is the MAE over the mean of |y[t] - y[t-season]| before the first
	// origin (Hyndman and Koehler, 2006). It is nil if that mean is zero, or only
	// rounding error.
	MASE *float64 `json:"mase"`
}

// Run backtests a forecaster on a table, in which NaN is a gap.
func (b Backtest) Run(ctx context.Context, table mat.Matrix, forecast Forecaster) (*BacktestResult, error) {
	b, err := settings.Resolve(b)
	if err != nil {
		return nil, fmt.Errorf("metrics: backtest: %w", err)
	}
	data := linalg.Raw(table)
	if len(b.At) > 0 && (!slices.IsSorted(b.At) || slices.Max(b.At) > data.Rows-b.Horizon) {
		return nil, fmt.Errorf("metrics: a backtest's origins must be in order, and at most %d", data.Rows-b.Horizon)
	}
	width := data.Cols - b.Drivers
	result := &BacktestResult{Origins: b.origins(data), Season: b.Season}
	if width < 1 || len(result.Origins) == 0 {
		return nil, fmt.Errorf("metrics: a backtest at horizon %d needs %d rows or more, the last half with values and with no gap in a driver; there are %d",
			b.Horizon, 2*b.Horizon, data.Rows)
	}
	training := linalg.View(data, 0, 0, result.Origins[0], width)
	if result.Season == 0 {
		found := DetectSeasons(linalg.Dense(training))
		result.Season = cmp.Or(found.Short, int(math.Round(found.Cycle)), 1)
	}
	model, naive, seasonal := make([]Tally, width), make([]Tally, width), make([]Tally, width)
	for _, origin := range result.Origins {
		var drivers mat.Matrix
		if b.Drivers > 0 {
			drivers = linalg.Dense(linalg.View(data, origin, width, b.Horizon, b.Drivers))
		}
		rows, err := forecast(ctx, origin, drivers)
		if err != nil {
			return nil, err
		}
		if r, c := rows.Dims(); r != b.Horizon || c != width {
			return nil, fmt.Errorf("metrics: the forecast is %d×%d; want %d×%d", r, c, b.Horizon, width)
		}
		result.Forecasts = append(result.Forecasts, rows)
		for r := range b.Horizon {
			for c, truth := range linalg.Row(data, origin+r)[:width] {
				model[c].Add(truth, rows.At(r, c))
				naive[c].Add(truth, lastSeason(data, origin, 0, c, 1))
				seasonal[c].Add(truth, lastSeason(data, origin, r, c, result.Season))
			}
		}
	}
	if slices.ContainsFunc(naive, func(t Tally) bool { return t.Count == 0 }) {
		return nil, ErrNoTruth
	}
	units, err := seasonalSteps(training, result.Season)
	if err != nil {
		return nil, err
	}
	result.Model, result.Naive, result.SeasonalNaive = scores(model, units), scores(naive, units), scores(seasonal, units)
	if result.Season > training.Rows {
		result.SeasonalNaive = nil
	}
	return result, nil
}

// origins places the origins, each moved back until its drivers are all known.
func (b Backtest) origins(data linalg.Matrix) (list []int) {
	last, earliest := data.Rows-b.Horizon, cmp.Or(b.From, (data.Rows+1)/2)
	if len(b.At) > 0 {
		return slices.Clone(b.At)
	}
	if last < earliest || b.Drivers >= data.Cols {
		return nil
	}
	count := min(b.Origins, last-earliest+1)
	first := cmp.Or(b.From, max(earliest, min(data.Rows-data.Rows/5, last-(count-1)*b.Horizon)))
	spacing := validation.Spacing{Length: b.Horizon, Count: count}
	for _, window := range spacing.Windows(validation.NewWindow(0, first, data.Rows)) {
		origin := window.Start
		for r := origin + b.Horizon - 1; r >= origin && origin >= earliest; r-- {
			if simd.NonFinite(linalg.Row(data, r)[data.Cols-b.Drivers:]) >= 0 {
				origin = r - b.Horizon
			}
		}
		if origin >= earliest {
			list = append(list, origin)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// lastSeason returns the latest value before an origin that is a whole number
// of seasons before the row ahead, or else the latest value of all.
func lastSeason(data linalg.Matrix, origin, ahead, column, season int) float64 {
	for r := origin - season + ahead%season; r >= 0; r -= season {
		if v := linalg.Row(data, r)[column]; !math.IsNaN(v) {
			return v
		}
	}
	if season > 1 {
		return lastSeason(data, origin, 0, column, 1)
	}
	return math.NaN()
}

// seasonalSteps returns each column's mean of |y[t] - y[t-season]|, or 0 if
// there is none or it is only rounding error.
func seasonalSteps(table linalg.Matrix, season int) ([]float64, error) {
	rows := table.Rows - season
	if rows < 1 {
		return make([]float64, table.Cols), nil
	}
	later, earlier := linalg.View(table, season, 0, rows, table.Cols), linalg.View(table, 0, 0, rows, table.Cols)
	sizes := newTotal(later)
	counts, err := misses(later, earlier, func(a, b float64) bool { return math.IsNaN(a - b) }, sizes.addSizes)
	if err != nil {
		return nil, errors.New("metrics: the rows before a backtest's first origin hold an infinite value")
	}
	means := sizes.byColumn(table.Cols)
	for c, count := range counts {
		means[c] /= max(count, 1)
		// A cycle that was computed, such as a sine of a large angle, repeats only to many roundings.
		const computed = 1e-9
		values := validation.Known(c, linalg.Dense(table))
		if count > 0 {
			least, most := slices.Min(values), slices.Max(values)
			if means[c] <= max(computed*(most-least), rounding*max(most, -least)) {
				means[c] = 0
			}
		}
	}
	return means, nil
}

func scores(tallies []Tally, units []float64) []Score {
	list := make([]Score, len(tallies))
	for c, t := range tallies {
		list[c] = Score{MAE: t.MAE(), RMSE: t.RMSE()}
		if units[c] > 0 {
			list[c].MASE = new(t.MAE() / units[c])
		}
	}
	return list
}

// MeanScore averages the scores of several series, each MASE that there is.
func MeanScore(list []Score) Score {
	var mean Score
	var scaled []float64
	for _, s := range list {
		mean.MAE, mean.RMSE = mean.MAE+s.MAE/float64(len(list)), mean.RMSE+s.RMSE/float64(len(list))
		if s.MASE != nil {
			scaled = append(scaled, *s.MASE)
		}
	}
	if scaled != nil {
		mean.MASE = new(stat.Mean(scaled, nil))
	}
	return mean
}
