package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// Fit makes one model from all of a table's series: a regression if the table has
// Targets, a classifier if it has a Label, and otherwise a forecaster with intervals.
// A series or a column that cannot be fitted is left out; see [Model.AllNotices].
func Fit(ctx context.Context, t *series.Table, o Options) (*Model, error) {
	f, err := newFitter(o)
	if err := cmp.Or(err, o.checkEffect(&t.Schema)); err != nil {
		return nil, err
	}
	if o.Separate && isForecast(&t.Schema) {
		if err := f.sharePool(ctx, t, observedRows); err != nil {
			return nil, err
		}
	}
	return tableFit{t, o.Separate, o.Progress, func(_ string, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
		return f.fitWhole(ctx, schema, spans, progress)
	}}.run(ctx)
}

// fitWhole makes a model of some spans that is ready to be saved.
func (f *fitter) fitWhole(ctx context.Context, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
	return fitSpans(ctx, schema, spans, func(schema *series.Schema, spans []span) (*Model, error) {
		m, err := f.fit(ctx, schema, spans, progress)
		if err != nil {
			return nil, err
		}
		return f.finish(ctx, m, spans)
	})
}

// fitSpans makes a model of any task. Only a forecaster can do without some columns.
func fitSpans(ctx context.Context, schema *series.Schema, spans []span, fit fitFunc) (*Model, error) {
	if isForecast(schema) {
		return fitParts(ctx, schema, spans, fit)
	}
	return fit(schema, spans)
}

func observedRows(s *series.Series) int { return s.Observed }

func isForecast(schema *series.Schema) bool { return schema.Targets == nil && schema.Label == "" }

// fitter makes models from the series of one table.
type fitter struct {
	Options
	design design // empty for automatic tuning
	// The series that are tuned one by one share a pool, which may be nil.
	pooling  sync.Once
	pool     *auto.Pool
	unpooled error
	// graphs has the [unfitted] of each shape.
	graphs sync.Map
}

func newFitter(o Options) (f *fitter, err error) {
	f = &fitter{Options: o}
	if err = o.checkValues(); err == nil && !o.Tunes() {
		f.design, err = newDesign(o)
	}
	return f, err
}

// fit returns a model of some spans, and sets their scales.
func (f *fitter) fit(ctx context.Context, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
	m, s, err := f.newModel(schema, spans)
	if err != nil {
		return nil, err
	}
	if err := f.prepare(m, spans, s.Feeds); err != nil {
		return nil, err
	}
	if f.Tunes() {
		err = f.tune(ctx, m, spans, progress)
	} else {
		err = f.train(ctx, m, s, spans, progress)
	}
	if err != nil {
		return nil, err
	}
	m.noteLeftOut(spans)
	return m, nil
}

// prepare gives a model its ranges, and the spans their outliers and scales.
func (f *fitter) prepare(m *Model, spans []span, forecasts bool) (err error) {
	if forecasts && longest(spans) < 2 {
		return errors.New("one row is too few to fit a forecaster; rows are time and columns are channels")
	}
	m.History.ReplacesOutliers, m.Holidays = f.Tunes() && forecasts && !f.KeepOutliers, f.Holidays
	if err := m.findOutliers(spans); err != nil {
		return err
	}
	if m.History.Scale, err = scaleSpans(spans, f.Scale, forecasts); err != nil {
		return err
	}
	return m.measure(spans, f.mostRows(m.Schema), forecasts)
}

// mostRows returns how many of a series' latest rows are fitted.
func (f *fitter) mostRows(schema *series.Schema) int {
	if f.Tunes() && schema.Label == "" {
		return f.Effort.Rows()
	}
	return math.MaxInt
}

// noteLeftOut says which rows a fit could not use, since some input had not yet begun.
func (m *Model) noteLeftOut(spans []span) {
	names, rows := inputNames(m.Schema), 0
	var late []string
	var until string
	for _, s := range spans {
		starts := s.starts(len(names))
		if first, last := slices.Min(starts), slices.Max(starts); first < last && last < s.rows {
			rows, until = rows+last-first, s.rowName(last)
			late = append(late, names[slices.Index(starts, last)])
		}
	}
	m.LeftOut = rows
	if m.Fit != nil && len(m.Fit.Heads) > 0 {
		atGaps := m.Fit.Heads[len(m.Fit.Heads)-1].Rows
		m.LeftOut += atGaps.Missing + atGaps.Filled
	}
	if late == nil {
		return
	}
	notice := fmt.Sprintf("left out %s before %s has a value", phrase.Count(rows, "row"), phrase.List(slices.Compact(slices.Sorted(slices.Values(late)))))
	if len(spans) == 1 {
		notice += ", at " + until
	}
	m.Notices = append(m.Notices, notice)
}

// train fills in a model from the factory or the spec.
func (f *fitter) train(ctx context.Context, m *Model, s factories.Shape, spans []span, progress func(Progress)) error {
	g, err := f.unfittedGraph(s, spans)
	if err == nil {
		err = f.install(m, g, s)
	}
	if err != nil {
		return err
	}
	if plan := g.Plan(); f.Washout != nil && plan.Nodes[plan.Outputs[0]].Port.AtEnd {
		return misusef("%v has no effect, since %s reads whole sequences; leave it out", washoutOption, f.design.name)
	}
	return f.fitGraph(ctx, m, spans, trainers.Options{}, progress)
}

// fitGraph fits a model's graph, under the fitter's options and some others.
func (f *fitter) fitGraph(ctx context.Context, m *Model, spans []span, options trainers.Options, progress func(Progress)) (err error) {
	options.Horizon, options.Washout, options.ChoosePenalty = f.Horizon, f.Washout, f.choosesPenalty(m.Graph)
	options.KeepPenalty = f.ChoosePenalty != nil && !*f.ChoosePenalty
	if progress != nil {
		options.Progress = func(p trainers.Progress) {
			progress(Progress{"fitting, pass " + strconv.Itoa(p.Pass), p.Done, p.Total})
		}
	}
	m.Graph, m.Fit, err = trainers.Fit(ctx, m.Graph.On(f.Backend), source{m, spans}, options)
	for k := 0; err == nil && k < len(m.Fit.Heads); k++ {
		if head := m.Fit.Heads[k]; len(head.Fit.Degenerate) > 0 {
			m.Notices = append(m.Notices, fmt.Sprintf("the readout %s gives a constant for %s, since all of its weights are zero there",
				head.Name, phrase.Count(len(head.Fit.Degenerate), "target")))
		}
	}
	return err
}

// newModel returns a model that has no graph yet, and the shape that its graph needs.
func (f *fitter) newModel(schema *series.Schema, spans []span) (m *Model, s factories.Shape, _ error) {
	m = &Model{Schema: new(*schema)} // a copy, so as not to keep the table alive
	m.Columns, m.History.Floor = schema.Columns, f.Floor
	m.training = training{Horizon: f.Horizon, Washout: f.Washout, Seasons: f.Seasons}
	s = factories.Shape{Feedback: schema.InputWidth(), Output: len(schema.Targets)}
	switch d := f.design; {
	case factories.Classifies(d.factory) && schema.Label == "":
		return nil, s, misusef("%s makes classifiers; fit it to a table with %v", d.name, labelOption)
	case d.factory != nil && !factories.Classifies(d.factory) && schema.Label != "":
		return nil, s, misusef("%s does not classify; with %v, use %s", d.name, labelOption, factoryOption.Is("classifier"))
	case schema.Label != "":
		m.Classes = trainers.NewClasses(labels(spans))
		s.Output = len(m.Classes)
		if s.Output < 2 {
			return nil, s, fmt.Errorf("a classifier needs two labels or more, and the column %q has %d", schema.Label, s.Output)
		}
	case schema.Targets == nil:
		s = factories.Shape{Feedback: len(schema.Columns), Driver: schema.DriverWidth(), Output: len(schema.Columns), Feeds: true}
	}
	return m, s, nil
}

// install gives a model the design's graph, if that suits the model's table.
func (f *fitter) install(m *Model, g *graph.Model, s factories.Shape) error {
	m.Graph = g
	if s.Feeds != m.forecasts() {
		return misusef("%s must feed its output back to forecast, and must not with %v or %v", f.design.name, targetsOption, labelOption)
	}
	_, err := m.graphFor(m.Schema)
	return err
}

// finish measures what a forecaster needs in order to serve other tables: the
// rows of history that synchronise it, at most its washout, and its intervals.
func (f *fitter) finish(ctx context.Context, m *Model, spans []span) (*Model, error) {
	if m.Ranges == nil { // the winner of a search
		if err := m.measure(spans, math.MaxInt, m.forecasts()); err != nil {
			return nil, err
		}
	}
	if !m.forecasts() {
		return m, nil
	}
	m.noteOutliers(spans) // a forecast names its own
	if err := m.training.recordEnds(spans); err != nil {
		return nil, err
	}
	most := 0
	for _, head := range m.Fit.Heads {
		most = max(most, head.Rows.Washout/m.Fit.Sequences)
	}
	if m.Tuning != nil {
		most = m.Tuning.Warmup
	}
	g, err := m.graphFor(m.Schema)
	if err != nil {
		return nil, err
	}
	sample := slices.MaxFunc(spans, func(a, b span) int { return a.rows - b.rows })
	rows, err := sample.last(3*most + 4)
	if err == nil {
		count := rows.RawMatrix().Rows
		rows, err = m.withCalendar(sample, rows, sample.rows-count, count)
	}
	if err != nil {
		return nil, err
	}
	if m.History.Rows, err = trainers.Warmup(ctx, g, rows, most); err != nil {
		return nil, err
	}
	return m, f.tryIntervals(ctx, m, spans)
}

// addIntervals gives a named forecaster its intervals. A tuned one has them.
func (f *fitter) addIntervals(ctx context.Context, m *Model, spans []span) error {
	if m.Intervals != nil {
		return nil
	}
	g, err := m.graphFor(m.Schema)
	if err != nil {
		return err
	}
	tables, err := lastRows(spans, auto.CalibrationRows)
	if err != nil {
		return err
	}
	m.Intervals, err = auto.Calibrate(ctx, g, f.autoOptions(m.Schema), trainers.Options{Washout: f.Washout}, tables...)
	return err
}

// tryIntervals is addIntervals for a model that is of use without them.
func (f *fitter) tryIntervals(ctx context.Context, m *Model, spans []span) error {
	if f.NoIntervals {
		return nil
	}
	if err := f.addIntervals(ctx, m, spans); err != nil {
		m.Notices = append(m.Notices, fmt.Sprintf("%v: %v", ErrNoIntervals, err))
	}
	return ctx.Err()
}
