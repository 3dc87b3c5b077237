package pipeline

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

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
	// Floor, if it is FloorNone, lifts the floor of a model that has one.
	Floor Floor
	// Progress is as in [Options].
	Progress func(Progress) `json:"-"`
}

// Check returns the mistakes that can be found without a table.
func (o ForecastOptions) Check() error {
	if o.MinHistory != nil && *o.MinHistory < 0 {
		return misusef("%v is %d; want 0 or more", minHistoryOption, *o.MinHistory)
	}
	return cmp.Or(o.Floor.Check(), checkHorizon(forecastHorizonOption, o.Horizon), checkLevels(forecastLevelsOption, o.Levels))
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
	// Values and Bands hold NaN only in columns that Fallbacks or Notices name.
	Values *mat.Dense
	// Bands has a prediction interval for each level, in rising order.
	Bands []Band
	// Fallbacks has the columns that no model forecast.
	Fallbacks []Fallback
	// Notices say which rows were left out, which limits acted, and where a range was left.
	Notices []string
	// Fits has the reports of each model that made it: one, unless columns were modelled apart.
	Fits []Reports

	series *series.Series
}

// Band is the limits within which each value should lie, Level percent of the time.
type Band struct {
	Level     float64
	Low, High *mat.Dense
}

// Time returns the time stamp of a row. Without a time step, it counts from 1.
func (s SeriesForecast) Time(row int) string { return s.series.TimeAhead(row) }

func (s SeriesForecast) matrices() []*mat.Dense {
	list := []*mat.Dense{s.Values}
	for _, band := range s.Bands {
		list = append(list, band.Low, band.High)
	}
	return list
}

// keepRows picks the rows that [series.Series.Ahead] asks for.
func (s *SeriesForecast) keepRows(rows []int) {
	if !s.series.Step.MeetsClockChanges() {
		return
	}
	for _, m := range s.matrices() {
		picked := mat.NewDense(len(rows), m.RawMatrix().Cols, nil)
		for r, from := range rows {
			picked.SetRow(r, m.RawRowView(from))
		}
		*m = *picked
	}
}

// ErrNoIntervals means that levels were asked of a model that was saved without intervals.
var ErrNoIntervals = errors.New("the model has no prediction intervals")

// Forecast continues each series of a table, which is its history. One of several
// series that cannot be forecast falls back, and it is an error only if all do.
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
