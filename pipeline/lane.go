package pipeline

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/series"
)

// estimator steps one graph for a [Predictor]. It holds scratch, and no state.
type estimator struct {
	*Model
	watch   watch
	stepper *graph.Stepper
	// pick has the place in a row of each input, and outputs that of each estimate.
	pick, outputs []int
	fed           int // the first inputs, which are forecast
	in, inner     []float64
	out, innerOut []float64
	counts        *rowCounts
}

// rowCounts counts the rows at which a limit acted, or a model was outside its ranges.
type rowCounts struct {
	floored, limited, continued, withheld int
	// outside has the names of the inputs for which estimates were withheld.
	outside map[string]bool
}

func (m *Model) newEstimator(table *series.Schema, counts *rowCounts, taps []string) (*estimator, error) {
	columns := m.columnsOf(table)
	schema := withColumns(table, columns)
	g, err := m.graphFor(schema)
	if err == nil && m.Tuning != nil && m.forecasts() { // a row may disprove a floor at any time
		g, err = withoutFloors(g, nil)
	}
	if err != nil {
		return nil, err
	}
	e := &estimator{Model: m, pick: pickOf(table, columns)[:schema.InputWidth()], fed: fedColumns(schema, m.forecasts()), counts: counts}
	if e.outputs = columns; !m.forecasts() {
		e.outputs = upTo(g.OutputWidth())
	}
	if e.watch, err = newWatch(g, taps...); err != nil {
		return nil, err
	}
	e.in, e.inner, e.out, e.innerOut = gaps(g.InputWidth()), gaps(g.InputWidth()), gaps(e.watch.OutputWidth()), gaps(e.watch.OutputWidth())
	e.stepper, err = e.watch.NewStepper()
	return e, err
}

// lane is what an estimator remembers of one series.
type lane struct {
	*estimator
	state *graph.State
	// twin is the state under drivers that are reflected into their ranges. It is nil
	// until one with a linear effect leaves its range; see [future].
	twin *graph.State
	// scale is that of the rows so far, if the model scales each series or has floors.
	scale *series.Scale
	// last is the latest value of each forecast column. While that is outside its range, the
	// others are running means of the model's and the naive forecast's errors.
	last, missed, naive []float64
	rows, outsideRows   int
	// tapped is the output of the tapped nodes at the latest estimate.
	tapped []float64
}

// newLane starts a series. A regression that feeds its output back is primed once.
// Its fed columns then stay gaps, so it never reads the true targets.
func (e *estimator) newLane() (l *lane, err error) {
	l = &lane{estimator: e, state: e.watch.NewState(), last: gaps(e.fed), missed: make([]float64, e.fed), naive: make([]float64, e.fed)}
	if e.History.Scale == ScaleEach || e.Tuning != nil && e.fed > 0 {
		l.scale = series.NewScale(e.fed)
	}
	if e.start != nil {
		row := gaps(len(e.in))
		copy(row, e.start)
		_, err = e.stepper.Observe(l.state, row, e.out)
	}
	return l, err
}

// reflection is how many times further a linear effect is continued than it is measured.
const reflection = 2

// step writes the estimate of a row into its places. A series' own scale takes the
// row in only after the estimate is made, so nothing looks ahead.
func (l *lane) step(row, calendar, estimate []float64) error {
	in := l.in[len(l.start):][:len(l.pick)]
	copy(l.in[len(l.start)+len(in):], calendar)
	copy(l.inner[len(l.start)+len(in):], calendar)
	for k, c := range l.pick {
		in[k] = row[c]
	}
	var before *series.Scale
	if l.scale != nil {
		before = l.scale.Clone()
		l.scale.Add(in)
	}
	if l.History.Scale == ScaleEach {
		l.scale.Apply(in)
	}
	refused := l.admit(in)
	made, err := l.stepper.Observe(l.state, l.in, l.out)
	if err == nil && l.twin != nil {
		_, err = l.stepper.Observe(l.twin, l.inner, l.innerOut)
	}
	if err != nil || !made {
		return err
	}
	copy(l.tapped, l.out[len(l.out)-len(l.tapped):])
	out, limited := l.out[:l.watch.width], false
	l.watch.eachActing(l.out, func(int, int) { limited = true })
	for c := 0; l.twin != nil && c < len(out); c++ {
		out[c] += reflection * (out[c] - l.innerOut[c])
	}
	if lost := l.follow(in, out); refused < 0 {
		refused = lost
	}
	if l.History.Scale == ScaleEach {
		before.Undo(out)
	}
	l.rows++
	if refused >= 0 {
		l.outsideRows++
		l.counts.outside[inputNames(l.Schema)[refused]] = true
	}
	if refused >= 0 && l.Classes == nil {
		l.counts.withheld++
		copy(out, gaps(len(out)))
	} else {
		l.limit(out, before, limited)
	}
	for k, c := range l.outputs {
		estimate[c] = out[k]
	}
	return nil
}

// admit brings the drivers of a row within their ranges, and gives the twin its row.
// It returns an input that the model cannot take, or -1.
func (l *lane) admit(in []float64) (refused int) {
	refused = -1
	inner, continued := l.inner[len(l.start):], false
	copy(inner, in)
	for c := l.fed; c < len(l.Ranges); c++ {
		r := l.Ranges[c]
		given, excess, ok := r.admit(in[c])
		if !ok || math.Abs(excess) > reflection*r.width() {
			refused = c
		}
		in[c], inner[c], continued = given, given-excess/reflection, continued || excess != 0
	}
	if continued {
		l.counts.continued++
		if l.twin == nil {
			l.twin = l.state.Clone()
		}
	}
	return refused
}

// follow returns a forecast column that has left its range and in which the model has
// lately erred twice as much as the naive forecast, or -1. It then takes in the row's errors.
func (l *lane) follow(truth, estimate []float64) (lost int) {
	const rate = 0.1
	lost = -1
	for c := 0; l.Ranges != nil && l.History.Scale != ScaleEach && c < l.fed; c++ {
		outside := l.Ranges[c].beyond(l.last[c], nearMargin)
		if outside && l.missed[c] > max(2*l.naive[c], 1e-9*math.Abs(l.last[c])) {
			lost = c
		}
		if math.IsNaN(truth[c]) {
			continue
		}
		if outside {
			l.missed[c] += rate * (math.Abs(truth[c]-estimate[c]) - l.missed[c])
			l.naive[c] += rate * (math.Abs(truth[c]-l.last[c]) - l.naive[c])
		}
		l.last[c] = truth[c]
	}
	return lost
}

// limit applies a tuned forecaster's floors, given the scale of the earlier rows, and counts the limits that acted.
func (l *lane) limit(out []float64, before *series.Scale, limited bool) {
	if limited {
		l.counts.limited++
	}
	if l.Tuning == nil || l.fed == 0 || slices.Min(out) >= 0 {
		return
	}
	raised := false
	for c, floored := range l.floors(before, l.fed) {
		if floored && out[c] < 0 {
			out[c], raised = 0, true
		}
	}
	if raised {
		l.counts.floored++
	}
}
