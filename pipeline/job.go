package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tarn-rc/tarn/series"
)

// Job is a forecast of a table that has been checked and not yet run. It is for
// programs that share the series among machines, each of which makes the same job.
type Job struct {
	table   *series.Table
	options ForecastOptions
	// requests has one for each series.
	requests []seriesRequest
	// One of these is set.
	model  *Model
	fitter *fitter
}

// NewJob prepares what [FitForecast] does.
func NewJob(t *series.Table, fit Options, o ForecastOptions) (*Job, error) {
	fit.Floor = cmp.Or(fit.Floor, o.Floor)
	f, err := newForecastFitter(t, fit, o.Horizon)
	if err := cmp.Or(o.Check(), err, fit.checkEffect(&t.Schema)); err != nil {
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
	if o.Separate {
		return nil, misusef("%v is for Fit; here every series has a model of its own", separateOption)
	}
	o.Horizon = cmp.Or(o.Horizon, horizon)
	return newFitter(o)
}

// NewJob prepares what [Model.Forecast] does.
func (m *Model) NewJob(t *series.Table, o ForecastOptions) (*Job, error) {
	switch err := cmp.Or(o.Check(), m.checkForecasts(&t.Schema)); {
	case err != nil:
		return nil, err
	case len(o.Levels) > 0 && !m.HasIntervals():
		return nil, ErrNoIntervals
	}
	if m = m.WithFloor(o.Floor); o.MinHistory != nil {
		m = m.each(func(m *Model) { m.History.Rows = *o.MinHistory })
	}
	return newJob(Job{table: t, options: o, model: m})
}

func newJob(j Job) (*Job, error) {
	t, o := j.table, &j.options
	o.Levels = sortedLevels(o.Levels)
	if t.Schema.Drivers == nil && o.Future != nil {
		return nil, misusef("%v gives the future of drivers, and there are none; name them with %v", futureOption, driversOption)
	}
	j.requests = make([]seriesRequest, len(t.Series))
	for i, s := range t.Series {
		j.requests[i] = j.prepare(s)
	}
	if !slices.ContainsFunc(j.requests, func(r seriesRequest) bool { return r.err == nil }) {
		return nil, inSeries(t, 0, j.requests[0].err)
	}
	return &j, nil
}

// seriesRequest is what a job asks of one series, or else why it cannot be forecast.
type seriesRequest struct {
	request
	rows []int // those of the forecast to keep; nil if the series has no next time stamps
	err  error
}

func (j *Job) prepare(s *series.Series) (r seriesRequest) {
	r.request = request{horizon: j.options.Horizon, levels: j.options.Levels, amongOthers: len(j.table.Series) > 1}
	if s.Observed == 0 {
		r.err = cmp.Or(s.Err, errNoValues)
		return r
	}
	rows, err := s.Ahead(r.horizon)
	if err != nil {
		r.err = err
		return r
	}
	r.rows, r.horizon = rows, slices.Max(rows)+1
	if j.table.Schema.Drivers != nil {
		r.drivers, r.err = s.Future(r.horizon, j.options.Future)
	}
	return r
}

func sortedLevels(levels []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(levels)))
}

// Series forecasts the table's series i. Goroutines may call it at once. If the table
// has other series, one that cannot be forecast falls back and is no error.
func (j *Job) Series(ctx context.Context, i int) (f SeriesForecast, err error) {
	t := j.table
	if i < 0 || i >= len(t.Series) {
		return f, fmt.Errorf("there is no series %d among %d", i, len(t.Series))
	}
	past, ask := span{Series: t.Series[i], rows: t.Series[i].Observed}, j.requests[i]
	if j.fitter != nil {
		if err := j.fitter.sharePool(ctx, t, observedRows); err != nil {
			return f, err
		}
	}
	if err = ask.err; err == nil {
		f, err = j.continueSeries(ctx, past, ask.request)
	}
	if err != nil && !endsRun(ctx, t, err) {
		if ask.rows == nil { // not even the last value is known to hold at those times
			past.rows = 0
		}
		f = blankForecast(ask.request, len(t.Schema.Columns))
		err = f.fallBack(&t.Schema, past, slices.Repeat([]error{err}, len(t.Schema.Columns)))
	}
	f.ID, f.Origin, f.series = past.ID, past.Observed, past.Series
	if err == nil && ask.rows != nil {
		f.keepRows(ask.rows)
	}
	return f, err
}

func (j *Job) continueSeries(ctx context.Context, past span, ask request) (SeriesForecast, error) {
	schema := ownSchema(&j.table.Schema, past.Series)
	if j.model != nil {
		return j.model.forecast(ctx, schema, past, ask)
	}
	m, err := fitParts(ctx, schema, []span{past}, func(schema *series.Schema, spans []span) (*Model, error) {
		m, err := j.fitter.fit(ctx, schema, spans, soleProgress(j.table, j.options.Progress))
		switch {
		case err != nil || len(ask.levels) == 0:
			return m, err
		case ask.amongOthers || len(schema.Columns) < len(j.table.Schema.Columns):
			return m, j.fitter.tryIntervals(ctx, m, spans)
		}
		return m, j.fitter.addIntervals(ctx, m, spans)
	})
	if err != nil {
		return SeriesForecast{}, err
	}
	f, err := m.forecast(ctx, schema, past, ask)
	var notices []string
	for _, part := range m.Graphs() { // the fallbacks name the columns that have none
		notices = append(notices, part.Notices...)
	}
	f.Notices = append(notices, f.Notices...)
	return f, err
}

// ownSchema returns a table's schema with the step of one of its series.
func ownSchema(schema *series.Schema, s *series.Series) *series.Schema {
	own := *schema
	own.Step, own.Steps = s.Step, nil
	return &own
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
	if !slices.ContainsFunc(f.Series, func(s SeriesForecast) bool { return s.Fits != nil }) {
		return nil, inSeries(t, 0, errors.New(f.Series[0].Fallbacks[0].Cause))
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
