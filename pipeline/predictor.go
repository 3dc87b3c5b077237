package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// Prediction is what a model makes of one series in open loop.
type Prediction struct {
	ID string
	// Values has an estimate for each row of the file, and Times its time stamp.
	// NaN marks a row without one, such as a forecaster's first.
	Values *mat.Dense
	Times  []string
	// Decision is a classifier's, in place of those. Given is the table's own label, if any.
	trainers.Decision
	Given string
}

// Predict estimates each row of each series, or labels each series. A forecaster
// estimates a row before it sees it.
func (m *Model) Predict(ctx context.Context, t *series.Table) ([]Prediction, error) {
	p, err := m.NewPredictor(&t.Schema)
	if err != nil {
		return nil, err
	}
	list, values := make([]Prediction, len(t.Series)), make([][]float64, len(t.Series))
	for row, err := range t.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		estimate, err := p.Step(row)
		if err != nil {
			return nil, err
		}
		if i := row.Series; m.Classes == nil {
			list[i].Times, values[i] = append(list[i].Times, row.Time), append(values[i], estimate...)
		}
	}
	if m.Classes != nil {
		return p.Labels()
	}
	for i, s := range t.Series {
		list[i].ID, list[i].Values = s.ID, mat.NewDense(len(list[i].Times), len(p.Columns), values[i])
	}
	return list, nil
}

// Predictor is [Model.Predict] a row at a time, as for a [series.Stream]. It keeps
// a state for each id, and is for one goroutine.
type Predictor struct {
	// Columns name the estimates.
	Columns []string
	// Errors scores each column whose true values the rows have.
	Errors []metrics.Tally

	model    *Model
	schema   *series.Schema
	stepper  *graph.Stepper
	truthAt  int // where a row's true values start
	tracks   []*track
	byID     map[string]*track
	in, gaps []float64
	absent   []float64 // the values at a time stamp that the table lacks
}

// track is what a predictor keeps of one series.
type track struct {
	id, label string
	state     *graph.State
	scale     *series.Scale // of the rows so far, if each series has its own
	estimate  []float64     // of the latest row, or NaN
}

// NewPredictor returns a predictor for the rows of a table or a stream with that schema.
func (m *Model) NewPredictor(schema *series.Schema) (*Predictor, error) {
	g, err := m.graphFor(schema)
	if err := cmp.Or(m.checkReading(schema), err); err != nil {
		return nil, err
	}
	p := &Predictor{Columns: slices.Clone(schema.Columns), model: m, schema: schema, byID: map[string]*track{}, in: gaps(g.InputWidth()), gaps: gaps(g.InputWidth())}
	p.absent = make([]float64, schema.Width())
	schema.FillAbsent(p.absent)
	if !m.forecasts() {
		p.Columns, p.truthAt = slices.Clone(schema.Targets), schema.InputWidth()
	}
	p.Errors = make([]metrics.Tally, len(p.Columns))
	for len(p.Columns) < g.OutputWidth() {
		p.Columns = append(p.Columns, fmt.Sprint("y", len(p.Columns)+1))
	}
	p.stepper, err = g.NewStepper()
	return p, err
}

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Header returns distinct names for a table of the results, and a notice for each
// that it had to change: the id if there is one, then the time and the estimates, or
// a classifier's label and classes.
func (p *Predictor) Header(time string) (names, notices []string) {
	if p.model.Classes != nil {
		return header(p.schema, "label", nil, p.model.Classes)
	}
	return header(p.schema, time, p.Columns[:len(p.Errors)], p.Columns[len(p.Errors):])
}

// Truth returns the values that a row's estimates are of, if the schema has them.
func (p *Predictor) Truth(row *series.Row) []float64 { return row.Values[p.truthAt:][:len(p.Errors)] }

// Step returns the estimate of a row. It is valid until the next row of that series.
func (p *Predictor) Step(row *series.Row) (_ []float64, err error) {
	if len(row.Values) != p.schema.Width() {
		return nil, fmt.Errorf("the row has %d values; want %d", len(row.Values), p.schema.Width())
	}
	t := p.byID[row.ID]
	if t == nil {
		t, err = p.addTrack(row.ID)
	}
	for i := 0; err == nil && i < row.Absent; i++ {
		err = p.step(t, p.absent)
	}
	if err = cmp.Or(err, p.step(t, row.Values)); err != nil {
		return nil, fmt.Errorf("line %d: %w", row.Line, err)
	}
	t.label = cmp.Or(row.Label, t.label)
	for c, truth := range p.Truth(row) {
		p.Errors[c].Add(truth, t.estimate[c])
	}
	return t.estimate, nil
}

// addTrack starts a series. A regression that feeds its output back is primed once.
// Its fed columns then stay gaps, so it never reads the true targets.
func (p *Predictor) addTrack(id string) (t *track, err error) {
	t = &track{id: id, state: p.model.Graph.NewState(), estimate: gaps(len(p.Columns))}
	p.tracks, p.byID[id] = append(p.tracks, t), t
	if p.model.History.Scale == ScaleEach {
		t.scale = series.NewScale(len(p.Columns))
	}
	if p.model.start != nil {
		row := slices.Clone(p.gaps)
		copy(row, p.model.start)
		_, err = p.stepper.Observe(t.state, row, t.estimate)
	}
	return t, err
}

// step estimates one row. A series' own scale takes the row in only after the
// estimate is made, so nothing looks ahead.
func (p *Predictor) step(t *track, values []float64) error {
	copy(p.in[len(p.model.start):], values)
	if t.scale == nil {
		_, err := p.stepper.Observe(t.state, p.in, t.estimate)
		return err
	}
	before := t.scale.Clone()
	t.scale.Add(p.in)
	t.scale.Apply(p.in)
	made, err := p.stepper.Observe(t.state, p.in, t.estimate)
	if made {
		before.Undo(t.estimate)
		if p.model.Tuning != nil {
			before.KeepSigns(t.estimate)
		}
	}
	return err
}

// Labels returns a classifier's decision on each series, from its rows so far.
func (p *Predictor) Labels() (list []Prediction, _ error) {
	if p.model.Classes == nil {
		return nil, fmt.Errorf("a %s gives no labels", p.model.Task())
	}
	for _, t := range p.tracks {
		decision, err := p.model.Classes.Decide(t.estimate)
		if err != nil {
			return nil, fmt.Errorf("sequence %q cannot be classified, since some column never has a value", t.id)
		}
		list = append(list, Prediction{ID: t.id, Decision: decision, Given: t.label})
	}
	return list, nil
}
