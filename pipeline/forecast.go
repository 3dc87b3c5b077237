package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// ForecastOptions say what to forecast. Only Horizon is required.
type ForecastOptions struct {
	// Horizon is the number of rows.
	Horizon int
	// Levels are the percentages of the prediction intervals, such as 80 and 95.
	Levels []float64
	// Future has the drivers of those rows, read under [series.Schema.OfDrivers].
	// Without it they are the table's last rows, whose other cells are empty.
	Future *series.Table `json:"-"`
	// MinHistory is the fewest rows to forecast from, in place of the model's own number.
	MinHistory *int
	// Progress is as in [Options].
	Progress func(Progress) `json:"-"`
}

// Check returns the mistakes that can be found without a table.
func (o ForecastOptions) Check() error {
	if o.MinHistory != nil && *o.MinHistory < 0 {
		return misusef("%v is %d; want 0 or more", minHistoryOption, *o.MinHistory)
	}
	return cmp.Or(checkHorizon(forecastHorizonOption, o.Horizon), checkLevels(forecastLevelsOption, o.Levels))
}

// Forecast continues every series of a table. It may outlive the table's Close.
type Forecast struct {
	// Columns name the columns of each matrix.
	Columns []string
	// Series are in the table's order.
	Series []SeriesForecast
	// Notices say which columns [Forecast.WriteCSV] renames.
	Notices []string

	header []string
	withID bool
}

// SeriesForecast is the forecast of one series, in the series' own units.
type SeriesForecast struct {
	ID string
	// Origin is the number of rows of history. Row 0 of Values is the first after them.
	Origin int
	Values *mat.Dense
	// Bands has a prediction interval for each level, in rising order.
	Bands []Band
	// Reports are those of the model that made it.
	Reports

	series *series.Series
}

// Band is the limits within which each value should lie, Level percent of the time.
type Band struct {
	Level     float64
	Low, High *mat.Dense
}

// Time returns the time stamp of a row. Without a time step, it counts from 1.
func (s SeriesForecast) Time(row int) string { return s.series.TimeAhead(row) }

// keepRows picks the rows that [series.Series.Ahead] asks for.
func (s *SeriesForecast) keepRows(rows []int) {
	if !s.series.Step.MeetsClockChanges() {
		return
	}
	matrices := []*mat.Dense{s.Values}
	for _, band := range s.Bands {
		matrices = append(matrices, band.Low, band.High)
	}
	for _, m := range matrices {
		picked := mat.NewDense(len(rows), m.RawMatrix().Cols, nil)
		for r, from := range rows {
			picked.SetRow(r, m.RawRowView(from))
		}
		*m = *picked
	}
}

// ErrNoIntervals means that levels were asked of a model that was saved without intervals.
var ErrNoIntervals = errors.New("the model has no prediction intervals")

// Forecast continues each series of a table, which is its history.
func (m *Model) Forecast(ctx context.Context, t *series.Table, o ForecastOptions) (*Forecast, error) {
	job, err := m.NewJob(t, o)
	if err != nil {
		return nil, err
	}
	return job.Run(ctx)
}

// FitForecast fits a model to each series by itself, on all cores, and continues the series.
func FitForecast(ctx context.Context, t *series.Table, fit Options, o ForecastOptions) (*Forecast, error) {
	job, err := NewJob(t, fit, o)
	if err != nil {
		return nil, err
	}
	return job.Run(ctx)
}

// forecast continues one span. The drivers are nil if the schema has none.
func (m *Model) forecast(ctx context.Context, schema *series.Schema, past span, horizon int, drivers mat.Matrix, levels []float64) (f SeriesForecast, _ error) {
	g, err := m.graphFor(schema)
	if err != nil {
		return f, err
	}
	if past.rows < m.History.Rows {
		return f, fmt.Errorf("the history has %s, too short to synchronise the model, which needs %d", phrase.Count(past.rows, "row"), m.History.Rows)
	}
	if m.History.Scale == ScaleEach {
		if past.scale, err = past.Scale(past.rows); err != nil {
			return f, err
		}
	}
	if m.Tuning != nil { // it was fitted to no more
		if past.first, err = past.startOfLatest(m.Tuning.Effort.Rows(), schema.InputWidth()); err != nil {
			return f, err
		}
	}
	state := g.NewState()
	for block, err := range past.blocks() {
		if err == nil {
			_, err = g.Observe(ctx, block, graph.Advance(state))
		}
		if err != nil {
			return f, fmt.Errorf("in the history: %w", err)
		}
	}
	options := []graph.Option{graph.From(state)}
	if drivers != nil {
		options = append(options, graph.Drivers(drivers))
	}
	f = SeriesForecast{ID: past.ID, Origin: past.rows, Reports: m.Reports, series: past.Series}
	f.Values, err = g.Forecast(ctx, nil, horizon, options...)
	if diverged, ok := errors.AsType[*graph.DivergenceError](err); ok {
		return f, fmt.Errorf("the forecast ran away at row %d of %d: %w", diverged.Step-state.Step+1, horizon, err)
	}
	if err == nil && len(levels) > 0 {
		f.Bands, err = m.bands(past, f.Values, levels)
	}
	if err == nil && past.scale != nil {
		f.unscale(past.scale, m.Tuning != nil)
	}
	return f, err
}

func (m *Model) bands(past span, values *mat.Dense, levels []float64) ([]Band, error) {
	history, err := past.last(max(m.Intervals.HistoryRows(), 1))
	bands := make([]Band, len(levels))
	for k := 0; err == nil && k < len(levels); k++ {
		bands[k].Level = levels[k]
		bands[k].Low, bands[k].High, err = m.Intervals.Around(history, values, levels[k]/100)
	}
	return bands, err
}

// unscale returns a forecast to the series' units. Intervals and tuned models
// keep a series that was never negative from going below zero. Scaling hid that
// from them, so it is done here.
func (s SeriesForecast) unscale(scale *series.Scale, tuned bool) {
	series.EachRow(s.Values, scale.Undo)
	if tuned {
		series.EachRow(s.Values, scale.KeepSigns)
	}
	for _, band := range s.Bands {
		for _, limit := range []*mat.Dense{band.Low, band.High} {
			series.EachRow(limit, scale.Undo)
			series.EachRow(limit, scale.KeepSigns)
		}
	}
}
