package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/series"
)

// Job is a forecast of a table that has been checked and not yet run. It is for
// programs that share the series among machines, each of which makes the same job.
type Job struct {
	table   *series.Table
	options ForecastOptions
	drivers []mat.Matrix // of each series, over the horizon
	// One of these is set.
	model  *Model
	fitter *fitter
}

// NewJob prepares what [FitForecast] does.
func NewJob(t *series.Table, fit Options, o ForecastOptions) (*Job, error) {
	f, err := newForecastFitter(t, fit, o.Horizon)
	if err := cmp.Or(o.Check(), err); err != nil {
		return nil, err
	}
	if o.Progress == nil {
		o.Progress = fit.Progress
	}
	return newJob(Job{table: t, options: o, fitter: f})
}

func newForecastFitter(t *series.Table, o Options, horizon int) (*fitter, error) {
	if t.Schema.Targets != nil || t.Schema.Label != "" {
		return nil, misusef("a table with %v or %v is not forecast; use Fit and Predict", targetsOption, labelOption)
	}
	o.Horizon = cmp.Or(o.Horizon, horizon)
	return newFitter(o)
}

// NewJob prepares what [Model.Forecast] does.
func (m *Model) NewJob(t *series.Table, o ForecastOptions) (*Job, error) {
	switch err := cmp.Or(o.Check(), m.checkReading(&t.Schema)); {
	case err != nil:
		return nil, err
	case m.Task() != Forecaster:
		return nil, fmt.Errorf("a %s does not forecast; use Predict", m.Task())
	case len(o.Levels) > 0 && m.Intervals == nil:
		return nil, ErrNoIntervals
	case o.MinHistory != nil:
		m = new(*m)
		m.History.Rows = *o.MinHistory
	}
	return newJob(Job{table: t, options: o, model: m})
}

func newJob(j Job) (*Job, error) {
	t, o := j.table, &j.options
	o.Levels, j.drivers = sortedLevels(o.Levels), make([]mat.Matrix, len(t.Series))
	if t.Schema.Drivers == nil {
		if o.Future != nil {
			return nil, misusef("%v gives the future of drivers, and there are none; name them with %v", futureOption, driversOption)
		}
		return &j, nil
	}
	for i, s := range t.Series {
		rows, err := s.Ahead(o.Horizon)
		if err == nil {
			j.drivers[i], err = s.Future(slices.Max(rows)+1, o.Future)
		}
		if err != nil {
			return nil, inSeries(t, i, err)
		}
	}
	return &j, nil
}

func sortedLevels(levels []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(levels)))
}

// Series forecasts the table's series i. Goroutines may call it at once.
func (j *Job) Series(ctx context.Context, i int) (f SeriesForecast, err error) {
	t, m, o := j.table, j.model, j.options
	if i < 0 || i >= len(t.Series) {
		return f, fmt.Errorf("there is no series %d among %d", i, len(t.Series))
	}
	past := span{Series: t.Series[i], rows: t.Series[i].Observed}
	if past.rows == 0 {
		return f, errNoValues
	}
	rows, err := past.Ahead(o.Horizon)
	if err != nil {
		return f, err
	}
	if m == nil {
		if err := j.fitter.sharePool(ctx, t, func(s *series.Series) int { return s.Observed }); err != nil {
			return f, err
		}
		spans := []span{past}
		m, err = j.fitter.fit(ctx, &t.Schema, spans, soleProgress(t, o.Progress))
		if err == nil && len(o.Levels) > 0 {
			err = j.fitter.addIntervals(ctx, m, spans)
		}
		if err != nil {
			return f, err
		}
	}
	f, err = m.forecast(ctx, &t.Schema, past, slices.Max(rows)+1, j.drivers[i], o.Levels)
	if err == nil {
		f.keepRows(rows)
	}
	return f, err
}

// Run forecasts every series, on all cores.
func (j *Job) Run(ctx context.Context) (*Forecast, error) {
	return j.Gather(ctx, runtime.GOMAXPROCS(0), j.Series)
}

// Gather is [Job.Run] with another function in place of [Job.Series], such as one
// that asks another machine. It makes at most that many calls at once.
func (j *Job) Gather(ctx context.Context, atOnce int, forecast func(ctx context.Context, i int) (SeriesForecast, error)) (*Forecast, error) {
	t := j.table
	f := &Forecast{Columns: t.Schema.Columns, Series: make([]SeriesForecast, len(t.Series)), withID: t.Schema.ID != ""}
	f.header, f.Notices = header(&t.Schema, t.TimeName(), f.Columns, bandNames(f.Columns, j.options.Levels))
	err := eachSeries(ctx, t, max(atOnce, 1), "forecasting", j.options.Progress, func(i int) (err error) {
		f.Series[i], err = forecast(ctx, i)
		f.Series[i].series = t.Series[i]
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// eachSeries does some work for every series of a table. Every series before a
// failed one finishes, so the error is always the same.
func eachSeries(ctx context.Context, t *series.Table, atOnce int, stage string, progress func(Progress), work func(i int) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	errs := make([]error, len(t.Series))
	var done atomic.Int64
	for i := 0; i < len(errs) && failed.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = work(i)
			if progress != nil {
				progress(Progress{stage, int(done.Add(1)), len(errs)})
			}
			return errs[i]
		})
	}
	_ = group.Wait()
	for i, err := range errs {
		if err != nil {
			return inSeries(t, i, err)
		}
	}
	return ctx.Err()
}

// soleProgress lets the work on a series report its own progress, if there is no other series.
func soleProgress(t *series.Table, progress func(Progress)) func(Progress) {
	if len(t.Series) > 1 {
		return nil
	}
	return progress
}

func inSeries(t *series.Table, i int, err error) error {
	if len(t.Series) == 1 {
		return err
	}
	return fmt.Errorf("series %q: %w", t.Series[i].ID, err)
}
