package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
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
	// Cause says why the decision has no label.
	Cause error
}

// Predict estimates each row of each series, or labels each series. A forecaster
// estimates a row before it sees it. [Predictor.Notices] says more of what happened.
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
		if m.Classes != nil {
			if err := p.Add(row); err != nil {
				return nil, err
			}
			continue
		}
		estimate, err := p.Step(row)
		if err != nil {
			return nil, err
		}
		i := row.Series
		list[i].Times, values[i] = append(list[i].Times, row.Time), append(values[i], estimate...)
	}
	if m.Classes != nil {
		return p.Labels()
	}
	for i, s := range t.Series {
		if list[i].ID = s.ID; values[i] != nil {
			list[i].Values = mat.NewDense(len(list[i].Times), len(p.Columns), values[i])
		}
	}
	return list, p.Err()
}

// Predictor is [Model.Predict] a row at a time, as for a [series.Stream]. It keeps
// a state for each id, and is for one goroutine.
type Predictor struct {
	// Columns name the estimates.
	Columns []string
	// Errors scores each column whose true values the rows have.
	Errors []metrics.Tally

	model      *Model
	schema     *series.Schema
	estimators map[*Model]*estimator
	counts     rowCounts
	rows       int
	levels     []float64
	taps       []string
	tapColumns []string
	truthAt    int // where a row's true values start
	tracks     []*track
	byID       map[string]*track
	absent     []float64 // the values at a time stamp that the table lacks
	// stopped says why some series have no more estimates.
	stopped []string
}

// track is what a predictor keeps of one series.
type track struct {
	// holds says that its rows wait in held; see [Predictor.Add]. failure is what stopped their run.
	holds   bool
	held    []float64
	failure error

	id, label string
	lanes     []*lane   // one for each model that serves it
	estimate  []float64 // of the latest row, or NaN
	bands     []float64
	errors    []latestErrors // of each column, if bands are asked for
}

// NewPredictor returns a predictor for the rows of a table or a stream with that schema.
func (m *Model) NewPredictor(schema *series.Schema) (*Predictor, error) {
	if err := m.checkReading(schema); err != nil {
		return nil, err
	}
	p := &Predictor{Columns: slices.Clone(schema.Columns), model: m, schema: schema, byID: map[string]*track{}, absent: make([]float64, schema.Width()),
		estimators: map[*Model]*estimator{}, counts: rowCounts{outside: map[string]bool{}}}
	schema.FillAbsent(p.absent)
	first, err := p.estimator(m.Graphs()[0])
	if err != nil {
		return nil, err
	}
	if m.Task() != Forecaster {
		p.Columns, p.truthAt = slices.Clone(schema.Targets), schema.InputWidth()
	}
	p.Errors = make([]metrics.Tally, len(p.Columns))
	for len(p.Columns) < len(first.outputs) {
		p.Columns = append(p.Columns, fmt.Sprint("y", len(p.Columns)+1))
	}
	return p, nil
}

func (p *Predictor) estimator(m *Model) (_ *estimator, err error) {
	if p.estimators[m] == nil {
		p.estimators[m], err = m.newEstimator(p.schema, &p.counts, p.taps)
	}
	return p.estimators[m], err
}

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Header returns distinct names for a table of the results, and a notice for each
// that it had to change: the id if there is one, then the time, the estimates and their bands, or
// a classifier's label and classes, or the columns of tapped nodes.
func (p *Predictor) Header(time string) (names, notices []string) {
	if p.taps != nil {
		return header(p.schema, time, nil, p.tapColumns)
	}
	if p.model.Classes != nil {
		return header(p.schema, "label", nil, p.model.Classes)
	}
	known := p.Columns[:len(p.Errors)]
	return header(p.schema, time, known, slices.Concat(p.Columns[len(known):], bandNames(known, p.levels)))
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
		if t, err = p.addTrack(row.ID); err != nil {
			return nil, err
		}
	}
	if t.holds {
		t.holds, err = false, t.catchUp()
	}
	p.rows++
	for i := 0; err == nil && i < row.Absent; i++ {
		err = p.step(t, p.absent, row, row.Absent-i)
	}
	if err = cmp.Or(err, p.step(t, row.Values, row, 0)); err != nil {
		return nil, fmt.Errorf("line %d: %w", row.Line, err)
	}
	t.label = cmp.Or(row.Label, t.label)
	for c, truth := range p.Truth(row) {
		p.Errors[c].Add(truth, t.estimate[c])
	}
	if len(p.levels) > 0 {
		p.bound(t, p.Truth(row), row.Absent)
	}
	return t.estimate, nil
}

func (p *Predictor) addTrack(id string) (*track, error) {
	t := &track{id: id, estimate: gaps(len(p.Columns))}
	for _, m := range p.model.partsFor(id) {
		e, err := p.estimator(m)
		if err != nil {
			return nil, err
		}
		l, err := e.newLane()
		if err != nil {
			return nil, err
		}
		l.tapped, t.lanes = gaps(len(p.tapColumns)), append(t.lanes, l)
	}
	if t.lanes == nil {
		p.stopped = append(p.stopped, aboutSeries(id, fmt.Sprint("no estimates, since ", errNewID)))
	}
	p.tracks, p.byID[id] = append(p.tracks, t), t
	return t, nil
}

// step estimates the values that lie some steps back from a row. A model that runs away
// in a gap gives no more estimates of that series,
// which is an error only if it has nothing else to estimate.
func (p *Predictor) step(t *track, values []float64, row *series.Row, back int) error {
	var calendar [auto.CalendarWidth]float64
	for k := 0; k < len(t.lanes); k++ {
		l := t.lanes[k]
		if err := l.calendarOf(calendar[:], row, back); err != nil {
			return err
		}
		err := l.step(values, calendar[:], t.estimate)
		if _, diverged := errors.AsType[*graph.DivergenceError](err); !diverged || p.schema.ID == "" && len(t.lanes) == 1 {
			if err != nil {
				return err
			}
			continue
		}
		for _, c := range l.outputs {
			t.estimate[c] = math.NaN()
		}
		p.stopped = append(p.stopped, aboutSeries(t.id, fmt.Sprint("the estimates end early: ", err)))
		t.lanes, k = slices.Delete(t.lanes, k, k+1), k-1
	}
	return nil
}

// Notices say which rows so far got no estimate, and at how many a limit acted.
func (p *Predictor) Notices() []string {
	notices := slices.Clone(p.stopped)
	add := func(rows int, format string, args ...any) {
		if rows > 0 {
			notices = append(notices, fmt.Sprintf("at %s, ", phrase.Count(rows, "row"))+fmt.Sprintf(format, args...))
		}
	}
	for c, tally := range p.Errors {
		if len(p.levels) > 0 && tally.Count == 0 {
			notices = append(notices, fmt.Sprintf("%s has no bands, since they come from errors and no row has its true value", p.Columns[c]))
		}
	}
	add(p.counts.floored, "the estimate reached the floor at zero; %s lifts the floor", floorOption.Is(FloorNone))
	add(p.counts.limited, "a clamp or a confinement within the model acted")
	add(p.counts.continued, "an input left the range that the model was fitted to, and its linear effect was continued")
	add(p.counts.withheld, "there is no estimate, since %v", p.outside())
	return notices
}

func (p *Predictor) outside() error {
	return fmt.Errorf("%s lies outside what the model was fitted to; %w", phrase.List(slices.Sorted(maps.Keys(p.counts.outside))), ErrOutside)
}

// Err returns an error if the model was of no use for the rows so far: it serves none of
// their series, or most of the rows of the only one lie outside what it was fitted to.
func (p *Predictor) Err() error {
	switch {
	case len(p.tracks) > 0 && !slices.ContainsFunc(p.tracks, func(t *track) bool { return p.model.partsFor(t.id) != nil }):
		return errNewID
	case len(p.tracks) == 1 && len(p.tracks[0].lanes) == 1 && 2*p.counts.withheld > p.rows:
		return p.outside()
	}
	return nil
}

// Labels returns a classifier's decision on each series, from its rows so far. One that
// cannot be classified has no label, and it is an error only if none has.
func (p *Predictor) Labels() (list []Prediction, _ error) {
	if p.model.Classes == nil {
		return nil, fmt.Errorf("a %s gives no labels", p.model.Task())
	}
	if err := runHeld(p.tracks); err != nil {
		return nil, err
	}
	var failure error
	labelled := false
	for _, t := range p.tracks {
		one := Prediction{ID: t.id, Given: t.label}
		decision, err := p.model.Classes.Decide(t.estimate)
		if err != nil {
			err = fmt.Errorf("sequence %q cannot be classified, since some column never has a value", t.id)
		} else if l := t.lanes[0]; 2*l.outsideRows > l.rows {
			err = fmt.Errorf("sequence %q cannot be classified, since %w", t.id, p.outside())
		}
		err = cmp.Or(t.failure, err)
		if one.Decision = decision; err != nil {
			one.Decision, one.Cause = trainers.Decision{Probabilities: gaps(len(p.model.Classes))}, err
		}
		list, failure, labelled = append(list, one), cmp.Or(failure, err), labelled || err == nil
	}
	if !labelled {
		return nil, failure
	}
	return list, nil
}
