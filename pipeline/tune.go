package pipeline

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

func (o Options) autoOptions(schema *series.Schema) auto.Options {
	options := auto.Options{Horizon: o.Horizon, Effort: o.Effort, Seasons: o.Seasons, Likely: schema.Step.Season(), Drivers: schema.DriverWidth(), Seed: defaultSeed}
	options.Signed = o.Floor == FloorNone
	if o.Seed != nil {
		options.Seed = *o.Seed
	}
	return options
}

// tune fills in a model by automatic tuning.
func (f *fitter) tune(ctx context.Context, m *Model, spans []span, progress func(Progress)) error {
	options := f.autoOptions(m.Schema)
	options.Pool, options.Dated = f.pool, isForecast(m.Schema) && isDated(spans)
	if err := f.checkHolidays(spans); err != nil {
		return err
	}
	if progress != nil {
		const typical = 90 // trials in all
		options.Progress = func(trials int) {
			progress(Progress{"tuning, " + phrase.Count(trials, "trial"), trials, max(typical, trials+10)})
		}
	}
	defer m.noteUnusedHolidays()
	return m.tuneOn(spans, f.mostRows(m.Schema), options.Dated, func(tables []mat.Matrix) (*auto.Result, error) {
		if m.Classes != nil {
			return auto.Classifier(ctx, options, tables, labels(spans))
		}
		if m.Schema.Targets == nil {
			return auto.Forecaster(ctx, options, tables...)
		}
		inputs, targets := splitTargets(m.Schema, tables)
		return auto.Regressor(ctx, options, inputs, targets)
	})
}

func splitTargets(schema *series.Schema, tables []mat.Matrix) (inputs, targets []mat.Matrix) {
	for _, table := range tables {
		rows, width := table.Dims()
		inputs = append(inputs, table.(*mat.Dense).Slice(0, rows, 0, schema.InputWidth()))
		targets = append(targets, table.(*mat.Dense).Slice(0, rows, schema.InputWidth(), width))
	}
	return inputs, targets
}

// sharePool fits, on its first call, the pool for a table whose series are tuned one by
// one. It reads that many first rows of each. Drivers matter more than a pool, which
// ignores them, so a table with drivers gets none.
func (f *fitter) sharePool(ctx context.Context, t *series.Table, rows func(*series.Series) int) error {
	f.pooling.Do(func() {
		if !f.Tunes() || len(t.Series) == 1 || len(t.Series)*len(t.Schema.Columns) < auto.MinPoolSeries || t.Schema.Drivers != nil || f.Scale == ScaleEach {
			return
		}
		var spans []span
		count := min(len(t.Series), auto.MaxPoolSeries)
		for k := range count {
			if s := t.Series[k*len(t.Series)/count]; rows(s) > 0 {
				spans = append(spans, span{Series: s, rows: rows(s)})
			}
		}
		f.pool, f.unpooled = f.newPool(ctx, &t.Schema, spans)
	})
	return f.unpooled
}

func (f *fitter) newPool(ctx context.Context, schema *series.Schema, spans []span) (*auto.Pool, error) {
	for i := 0; !f.KeepOutliers && i < len(spans); i++ {
		if err := spans[i].findOutliers(schema, f.Seasons); err != nil {
			return nil, err
		}
	}
	tables, err := lastRows(spans, auto.PoolRows)
	if err != nil {
		return nil, err
	}
	return auto.NewPool(ctx, f.autoOptions(schema), tables...)
}

// refit returns a tuned model with the same choices and intervals, fitted to other rows.
func (m Model) refit(ctx context.Context, past span) (*Model, error) {
	spans := []span{past}
	m.Notices = nil
	if err := m.findOutliers(spans); err != nil {
		return nil, err
	}
	if err := m.measure(spans, m.Tuning.Effort.Rows(), true); err != nil {
		return nil, err
	}
	return &m, m.tuneOn(spans, m.Tuning.Effort.Rows(), m.ReadsCalendar(), func(tables []mat.Matrix) (*auto.Result, error) {
		return m.result().Refit(ctx, tables...)
	})
}

// tuneOn shows package auto at most that many rows of each span, with the calendar if they are
// dated, and adopts its result.
func (m *Model) tuneOn(spans []span, most int, dated bool, tune func([]mat.Matrix) (*auto.Result, error)) error {
	tables, err := lastRows(spans, most)
	for i := 0; dated && err == nil && i < len(spans); i++ {
		tables[i], err = spans[i].withCalendar(tables[i].(*mat.Dense), max(spans[i].rows-most, 0), min(spans[i].rows, most), m.Holidays)
	}
	if err != nil {
		return err
	}
	tuned, err := tune(tables)
	if err != nil {
		return err
	}
	m.adopt(tuned)
	for _, s := range spans {
		m.Tuning.Rows += max(s.rows-most, 0) // the report counts all that there were
	}
	return nil
}
