package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/phrase"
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
	// Season is the rows in the seasonal baseline's cycle. The default is the first of
	// the fit's Seasons, or else follows from the time step, or else is detected.
	Season int
	// Rows asks for [SeriesBacktest.Rows].
	Rows bool
	// Progress is as in [Options].
	Progress func(Progress)
}

const defaultOrigins = 5

// Check returns the mistakes that can be found without a table.
func (o BacktestOptions) Check() error {
	switch {
	case o.Origins < 0:
		return misusef("%v must be at least 1", originsOption)
	case o.Season < 0 || o.Season > MaxHorizon:
		return misusef("%v must be at least 1 and at most %d", backtestSeasonOption, MaxHorizon)
	}
	return cmp.Or(checkHorizon(backtestHorizonOption, o.Horizon), checkLevels(backtestLevelsOption, o.Levels))
}

// Backtest forecasts each series from several past origins, and scores the forecasts
// beside two baselines. It tunes and finds intervals before the first origin, and at
// each fits a model to the rows before it. Columns are scored over their own lifetimes.
// A series or a column that cannot be scored is left out, unless that is all of them.
func Backtest(ctx context.Context, t *series.Table, fit Options, o BacktestOptions) (*BacktestReport, error) {
	f, err := newForecastFitter(t, fit, o.Horizon)
	seasonless := fit
	seasonless.Seasons = nil // they also set the seasonal baseline
	if err := cmp.Or(o.Check(), err, seasonless.checkEffect(&t.Schema)); err != nil {
		return nil, err
	}
	if len(fit.Seasons) > 0 {
		o.Season = cmp.Or(o.Season, int(math.Round(fit.Seasons[0])))
	}
	if o.Progress == nil {
		o.Progress = fit.Progress
	}
	// No origin is earlier than this, so the pool sees nothing that is scored.
	unscored := func(s *series.Series) int {
		return max(s.Observed/2, min(s.Observed-s.Observed/5, s.Observed-cmp.Or(o.Origins, defaultOrigins)*o.Horizon))
	}
	if err := f.sharePool(ctx, t, unscored); err != nil {
		return nil, err
	}
	return backtester{BacktestOptions: o, table: t, fitter: f}.run(ctx)
}

// Backtest scores the model as it is, on the rows of a table that come after those
// that it was fitted to.
func (m *Model) Backtest(ctx context.Context, t *series.Table, o BacktestOptions) (*BacktestReport, error) {
	if err := cmp.Or(o.Check(), m.checkForecasts(&t.Schema)); err != nil {
		return nil, err
	}
	report, err := backtester{BacktestOptions: o, table: t, saved: m}.run(ctx)
	if err == nil && m.Graphs()[0].training.Ends == nil {
		report.Notices = append(report.Notices, "the model does not say which rows it was fitted to; scores on those would flatter it")
	}
	return report, err
}

// backtester scores the series of one table.
type backtester struct {
	BacktestOptions
	table *series.Table
	// One of these is set.
	saved  *Model
	fitter *fitter
}

func (b backtester) run(ctx context.Context) (*BacktestReport, error) {
	t := b.table
	b.Levels, b.Origins = sortedLevels(b.Levels), cmp.Or(b.Origins, defaultOrigins)
	report := &BacktestReport{Horizon: b.Horizon, Levels: b.Levels, Series: make([]SeriesBacktest, len(t.Series)), schema: &t.Schema, timeName: t.TimeName()}
	failures := make([]error, len(t.Series))
	err := eachSeries(ctx, t, runtime.GOMAXPROCS(0), "backtesting", b.Progress, func(i int) error {
		result := &report.Series[i]
		result.ID = t.Series[i].ID
		if failures[i] = b.series(ctx, t.Series[i], result); failures[i] == nil || endsRun(ctx, t, failures[i]) {
			return failures[i]
		}
		result.Notices = []string{fmt.Sprint("not scored: ", failures[i])}
		return nil
	})
	if err == nil && !slices.Contains(failures, nil) {
		err = inSeries(t, 0, failures[0])
	}
	if err != nil {
		return nil, err
	}
	report.average()
	return report, nil
}

// series scores each group of a series' columns.
func (b backtester) series(ctx context.Context, s *series.Series, result *SeriesBacktest) (failure error) {
	schema, whole := ownSchema(&b.table.Schema, s), span{Series: s, rows: s.Observed}
	if whole.rows == 0 {
		return cmp.Or(s.Err, errNoValues)
	}
	var groups [][]int
	var models []*Model
	if b.saved == nil {
		groups, failure = groupColumns(schema, []span{whole})
	} else if models = b.saved.partsFor(s.ID); models == nil {
		return errNewID
	}
	for _, m := range models {
		groups = append(groups, m.columnsOf(schema))
	}
	for k := 0; k < len(groups); k++ {
		g := &groupTest{backtester: b, schema: withColumns(schema, groups[k]), columns: groups[k], result: result}
		if models != nil {
			g.model = models[k]
		}
		err := errNoValues
		if spans := partSpans(schema, []span{whole}, groups[k]); spans != nil {
			err = g.run(ctx, spans[0])
		}
		switch {
		case errors.Is(err, metrics.ErrNoTruth) && b.saved == nil && len(groups[k]) > 1: // find which column lacks it
			groups = append(groups, slices.Collect(slices.Chunk(groups[k], 1))...)
		case err != nil:
			failure = cmp.Or(failure, err)
			result.Notices = append(result.Notices, fmt.Sprintf("%s is not scored: %v", phrase.List(g.schema.Columns), err))
		}
	}
	if result.Scores == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), failure)
	}
	return nil
}

// groupTest is the backtest of some columns of a series.
type groupTest struct {
	backtester
	schema  *series.Schema
	columns []int  // in the table
	model   *Model // of the latest origin
	result  *SeriesBacktest
}

func (g *groupTest) run(ctx context.Context, whole span) error {
	first := slices.MinFunc(whole.lifetimes(), func(a, b series.Lifetime) int { return a.From - b.From }).From
	rows, err := whole.Values(first, whole.rows)
	if err != nil {
		return err
	}
	test, err := g.protocol(whole, first)
	if err != nil {
		return err
	}
	var forecasts []SeriesForecast
	scores, err := test.Run(ctx, rows, func(ctx context.Context, origin int, drivers mat.Matrix) (*mat.Dense, error) {
		if progress := soleProgress(g.table, g.Progress); progress != nil {
			progress(Progress{"backtesting", len(forecasts), g.Origins})
		}
		past := whole
		past.rows = first + origin
		f, err := g.forecast(ctx, past, drivers)
		if err != nil {
			return nil, fmt.Errorf("from origin %s: %w", whole.Time(past.rows), err)
		}
		forecasts = append(forecasts, f)
		return f.Values, nil
	})
	if err != nil {
		return err
	}
	if whole.rows < whole.Observed {
		g.result.note(fmt.Sprintf("%s has no value after %s, and is scored on the rows up to there", phrase.List(g.schema.Columns), whole.rowName(whole.rows-1)))
	}
	g.record(scores, forecasts, func(f SeriesForecast, row, column int) float64 { return rows.At(f.Origin-first+row, column) })
	return nil
}

// protocol places the origins among the rows from the first, and chooses the season.
func (g *groupTest) protocol(whole span, first int) (metrics.Backtest, error) {
	test := metrics.Backtest{Horizon: g.Horizon, Origins: g.Origins, Season: g.Season, Drivers: g.schema.DriverWidth()}
	if season := g.schema.Step.Season(); test.Season == 0 && season > 1 && 2*season < whole.rows-first {
		test.Season = season
	}
	if g.saved == nil {
		return test, nil
	}
	fitted, err := g.model.training.fittedRows(whole)
	if err == nil && fitted > first {
		test.From = max(fitted-first, g.model.History.Rows)
		if later := whole.rows - first - test.From; later < g.Horizon {
			err = fmt.Errorf("the model was fitted to the rows up to %s, which leaves %d to score a horizon of %d; give a table with later rows",
				whole.rowName(fitted-1), max(later, 0), g.Horizon)
		}
	}
	return test, err
}

// forecast continues the rows before an origin, with a model fitted to them unless one is saved.
func (g *groupTest) forecast(ctx context.Context, past span, drivers mat.Matrix) (f SeriesForecast, err error) {
	isNew := g.saved == nil && (g.model == nil || g.model.Tuning == nil)
	if g.saved == nil {
		if g.model, err = g.fitter.fitAtOrigin(ctx, g.schema, past, g.model); err != nil {
			return f, err
		}
	}
	ask := request{horizon: g.Horizon}
	if drivers != nil {
		ask.drivers = mat.DenseCopyOf(drivers)
	}
	if g.model.hasIntervals() {
		ask.levels = g.Levels
	}
	f, err = g.model.continueSpan(ctx, g.schema, past, ask)
	f.ID, f.Origin, f.series = past.ID, past.rows, past.Series
	if f.Fits = nil; isNew {
		f.Fits, f.Notices = []Reports{g.model.Reports}, slices.Concat(g.model.Notices, f.Notices)
	}
	return f, err
}

// record adds the group's scores to those of its series.
func (g *groupTest) record(scores *metrics.BacktestResult, forecasts []SeriesForecast, truth func(f SeriesForecast, row, column int) float64) {
	result, last := g.result, forecasts[len(forecasts)-1]
	if result.Scores == nil {
		result.Season = scores.Season
		result.Last = blankForecast(request{horizon: g.Horizon, levels: g.Levels[:len(last.Bands)]}, len(g.table.Schema.Columns))
		result.Last.ID, result.Last.Origin, result.Last.series = last.ID, last.Origin, last.series
		result.Last.place(last, g.columns)
		for _, f := range forecasts {
			result.Origins = append(result.Origins, f.series.Time(f.Origin))
		}
	}
	covered := make([][]mean, len(g.columns))
	for _, f := range forecasts {
		result.Fits = append(result.Fits, f.Fits...)
		result.note(f.Notices...)
		for i := range g.Horizon * len(g.columns) {
			r, c := i/len(g.columns), i%len(g.columns)
			row := BacktestRow{Column: g.schema.Columns[c], Lead: r + 1, Truth: truth(f, r, c), Forecast: f.Values.At(r, c)}
			for _, band := range f.Bands {
				row.Limits = append(row.Limits, band.Low.At(r, c), band.High.At(r, c))
			}
			covered[c] = row.cover(covered[c])
			if g.Rows {
				row.Origin, row.Time = f.series.Time(f.Origin), f.series.Time(f.Origin+r)
				result.Rows = append(result.Rows, row)
			}
		}
	}
	for c, column := range g.schema.Columns {
		result.Scores = append(result.Scores, Score{Column: column, Method: modelMethod, Score: scores.Model[c], Coverage: means(covered[c])},
			Score{Column: column, Method: naiveMethod, Score: scores.Naive[c]})
		if scores.Season > 1 && scores.SeasonalNaive != nil {
			result.Scores = append(result.Scores, Score{Column: column, Method: seasonalMethod, Score: scores.SeasonalNaive[c]})
		}
	}
	if scores.SeasonalNaive == nil {
		result.note(fmt.Sprintf("there is no %s, since less than a season of %d rows precedes the first origin", seasonalMethod, scores.Season))
	}
}

// fitAtOrigin returns the model for an origin, given that of the one before or nil.
func (f *fitter) fitAtOrigin(ctx context.Context, schema *series.Schema, past span, before *Model) (*Model, error) {
	if before != nil && before.Tuning != nil {
		return before.refit(ctx, past)
	}
	spans := []span{past}
	m, err := f.fit(ctx, schema, spans, nil)
	if err != nil {
		return nil, err
	}
	if before != nil {
		m.Intervals = before.Intervals
		return m, nil
	}
	return m, f.tryIntervals(ctx, m, spans)
}
