package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

// BacktestOptions say what to score. Only Horizon is required.
type BacktestOptions struct {
	// Horizon is the number of rows in each forecast.
	Horizon int
	// Origins is the number of forecasts of each series. The default is 5.
	Origins int
	// Levels are the percentages of the intervals whose coverage is reported.
	Levels []float64
}

// Check returns the mistakes that can be found without a table.
func (o BacktestOptions) Check() error {
	if o.Origins < 0 {
		return misusef("%v must be at least 1", originsOption)
	}
	return cmp.Or(checkHorizon(backtestHorizonOption, o.Horizon), checkLevels(backtestLevelsOption, o.Levels))
}

// Backtest forecasts each series from several past origins, and scores the forecasts
// beside two baselines. It tunes and finds intervals before the first origin, and at
// each fits a model to the rows before it. The seasonal baseline takes the first of
// fit.Seasons, if there is one.
func Backtest(ctx context.Context, t *series.Table, fit Options, o BacktestOptions) (*BacktestReport, error) {
	f, err := newForecastFitter(t, fit, o.Horizon)
	if err := cmp.Or(o.Check(), err); err != nil {
		return nil, err
	}
	o.Levels, o.Origins = sortedLevels(o.Levels), cmp.Or(o.Origins, 5)
	// No origin is earlier than this, so the pool sees nothing that is scored.
	unscored := func(s *series.Series) int {
		return max(s.Observed/2, min(s.Observed-s.Observed/5, s.Observed-o.Origins*o.Horizon))
	}
	if err := f.sharePool(ctx, t, unscored); err != nil {
		return nil, err
	}
	report := &BacktestReport{Horizon: o.Horizon, Levels: o.Levels, Series: make([]SeriesBacktest, len(t.Series))}
	err = eachSeries(ctx, t, runtime.GOMAXPROCS(0), "backtesting", fit.Progress, func(i int) (err error) {
		report.Series[i], err = f.backtest(ctx, &t.Schema, t.Series[i], o, soleProgress(t, fit.Progress))
		return err
	})
	if err != nil {
		return nil, err
	}
	report.average()
	return report, nil
}

func (f *fitter) backtest(ctx context.Context, schema *series.Schema, s *series.Series, o BacktestOptions, progress func(Progress)) (result SeriesBacktest, _ error) {
	rows, err := s.Values(0, s.Observed)
	if err != nil {
		return result, err
	}
	b := metrics.Backtest{Horizon: o.Horizon, Origins: o.Origins, Drivers: schema.DriverWidth()}
	if len(f.Seasons) > 0 {
		b.Season = int(math.Round(f.Seasons[0]))
	} else if season := schema.Step.Season(); season > 1 && 2*season < s.Observed {
		b.Season = season
	}
	var covered [][]mean // by column and level
	for range schema.Columns {
		covered = append(covered, make([]mean, len(o.Levels)))
	}
	var m *Model
	scores, err := b.Run(ctx, rows, func(ctx context.Context, origin int, drivers mat.Matrix) (_ *mat.Dense, err error) {
		if progress != nil {
			progress(Progress{"backtesting", len(result.Origins), o.Origins})
		}
		past := span{Series: s, rows: origin}
		if m, err = f.fitAtOrigin(ctx, schema, past, m); err == nil {
			levels := o.Levels
			if m.Intervals == nil || !m.Intervals.Measured() {
				levels = nil
			}
			result.Last, err = m.forecast(ctx, schema, past, o.Horizon, drivers, levels)
		}
		if err != nil {
			return nil, fmt.Errorf("from origin %s: %w", s.Time(origin), err)
		}
		if m.Tuning == nil || result.Fits == nil {
			result.Fits = append(result.Fits, m.Reports)
		}
		result.Origins = append(result.Origins, s.Time(origin))
		result.Last.cover(covered, rows.Slice(origin, origin+o.Horizon, 0, len(schema.Columns)))
		return result.Last.Values, nil
	})
	if err != nil {
		return result, err
	}
	result.ID, result.Season = s.ID, scores.Season
	for c, column := range schema.Columns {
		result.Scores = append(result.Scores, Score{column, modelMethod, scores.Model[c], means(covered[c])},
			Score{column, "naive", scores.Naive[c], nil})
		if scores.SeasonalNaive != nil {
			result.Scores = append(result.Scores, Score{column, "seasonal_naive", scores.SeasonalNaive[c], nil})
		}
	}
	return result, nil
}

// fitAtOrigin returns the model for an origin, given that of the one before or nil.
func (f *fitter) fitAtOrigin(ctx context.Context, schema *series.Schema, past span, before *Model) (*Model, error) {
	if before != nil && before.Tuning != nil {
		return before.refit(ctx, past)
	}
	m, err := f.fit(ctx, schema, []span{past}, nil)
	if err != nil {
		return nil, err
	}
	if before != nil {
		m.Intervals = before.Intervals
		return m, nil
	}
	return m, f.tryIntervals(ctx, m, []span{past})
}
