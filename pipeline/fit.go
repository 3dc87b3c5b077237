package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// Fit makes one model from all of a table's series: a regression if the table has
// Targets, a classifier if it has a Label, and otherwise a forecaster with intervals.
func Fit(ctx context.Context, t *series.Table, o Options) (*Model, error) {
	f, err := newFitter(o)
	if err != nil {
		return nil, err
	}
	spans := wholeSeries(t)
	m, err := f.fit(ctx, &t.Schema, spans, o.Progress)
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, m, spans)
}

// fitter makes models from the series of one table.
type fitter struct {
	Options
	design design // empty for automatic tuning
	// The series that are tuned one by one share a pool, which may be nil.
	pooling  sync.Once
	pool     *auto.Pool
	unpooled error
	// Every series and origin starts from the same unfitted graph.
	once     sync.Once
	unfitted *graph.Model
	unbuilt  error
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
	if s.Feeds && longest(spans) < 2 {
		return nil, errors.New("one row is too few to fit a forecaster; rows are time and columns are channels")
	}
	if err := checkValues(schema, spans); err != nil {
		return nil, err
	}
	if m.History.Scale, err = scaleSpans(spans, f.Scale, s.Feeds); err != nil {
		return nil, err
	}
	if f.Tunes() {
		return m, f.tune(ctx, m, spans, progress)
	}
	if err := f.design.checkEffect(s); err != nil {
		return nil, err
	}
	if err := f.checkMemory(spans, s.Output, schema.Label != ""); err != nil {
		return nil, err
	}
	f.once.Do(func() { f.unfitted, f.unbuilt = f.design.build(s) })
	if f.unbuilt != nil {
		return nil, f.unbuilt
	}
	if err := f.install(m, f.unfitted, s); err != nil {
		return nil, err
	}
	options := trainers.Options{Horizon: f.Horizon, Washout: f.Washout, ChoosePenalty: f.choosesPenalty(m.Graph)}
	options.KeepPenalty = f.ChoosePenalty != nil && !*f.ChoosePenalty
	if progress != nil {
		options.Progress = func(p trainers.Progress) {
			progress(Progress{"fitting, pass " + strconv.Itoa(p.Pass), p.Done, p.Total})
		}
	}
	m.Graph, m.Fit, err = trainers.Fit(ctx, m.Graph.On(f.Backend), source{m, spans}, options)
	return m, err
}

// newModel returns a model that has no graph yet, and the shape that its graph needs.
func (f *fitter) newModel(schema *series.Schema, spans []span) (m *Model, s factories.Shape, _ error) {
	m = &Model{Schema: new(*schema)} // a copy, so as not to keep the table alive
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

// checkMemory refuses a ridge fit that is too large before the reservoir is
// drawn, which at such sizes takes seconds.
func (f *fitter) checkMemory(spans []span, targets int, pooled bool) error {
	units, _ := strconv.Atoi(f.design.given("reservoir_size"))
	if units == 0 || pooled || f.design.given("readout_objective") != "" {
		return nil
	}
	rows, washout := 0, 0
	if f.Washout != nil {
		washout = *f.Washout
	}
	for _, s := range spans {
		rows += max(s.rows-max(washout, min(s.rows/5, 200)), 0)
	}
	_, err := solvers.Begin(solvers.Ridge{}, solvers.Problem{Features: units, Targets: targets, Rows: rows})
	return err
}

// finish measures what a forecaster needs in order to serve other tables: the
// rows of history that synchronise it, at most its washout, and its intervals.
func (f *fitter) finish(ctx context.Context, m *Model, spans []span) (*Model, error) {
	if !m.forecasts() {
		return m, nil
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
	sample := slices.MaxFunc(spans, func(a, b span) int { return a.Observed - b.Observed })
	sample.rows = sample.Observed
	rows, err := sample.last(3*most + 4)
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
	if err := f.addIntervals(ctx, m, spans); err != nil {
		m.Notices = append(m.Notices, fmt.Sprintf("%v: %v", ErrNoIntervals, err))
	}
	return ctx.Err()
}
