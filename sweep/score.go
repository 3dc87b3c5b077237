package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// foldScores collects one fitted model's scores within a fold, by name.
type foldScores struct {
	*variant
	fitted *graph.Model
	values map[string][]float64
	errs   map[string]error
}

func newFoldScores(v *variant, fitted *graph.Model) *foldScores {
	return &foldScores{v, fitted, map[string][]float64{}, map[string]error{}}
}

func (m *foldScores) add(name string, score float64, err error) {
	switch {
	case errors.Is(err, metrics.ErrNoTruth), errors.Is(err, metrics.ErrConstant): // for every trial alike
	case err != nil:
		m.errs[name] = cmp.Or(m.errs[name], err)
	default:
		m.values[name] = append(m.values[name], score)
	}
}

var errNothingScored = errors.New("a fold has nothing to score, because its truth is missing or never varies; for a constant, use rmse or mae")

// means averages each score over the series, or over the forecasts.
func (m *foldScores) means(measures []namedMeasure) stepScores {
	step := newStepScores()
	for name, values := range m.values {
		step.set(name, stat.Mean(values, nil), m.errs[name])
	}
	for _, measure := range measures {
		if m.values[measure.name] == nil {
			step.missing[measure.name] = cmp.Or(m.errs[measure.name], errNothingScored)
		}
	}
	return step
}

// testSet is some windows whose estimates are scored together.
type testSet struct {
	scorer  *validation.Scorer
	windows []validation.Window
	truth   linalg.Matrix // one window after another
	tests   []metricTest
}

// metricTest is a metric of some columns: all of them, or one head's.
type metricTest struct {
	name       string
	metric     metrics.Metric
	columns    graph.Span
	separately bool
}

// applyMetrics scores fitted models that differ only in their final readouts. Each
// sequence gives its own scores, but labelled sequences give one between them.
func (f *fitter) applyMetrics(ctx context.Context, fold fold, all []*foldScores) error {
	pairing, err := trainers.Pair(all[0].fitted, f.Data[0])
	if err != nil {
		return err
	}
	byLabel, groups := labelled(f.Data), [][]validation.Window{fold.windows}
	tests := f.tests(all[0].fitted.Plan(), pairing.Pass.Taps, byLabel)
	switch {
	case tests == nil:
		return nil
	case !byLabel && pairing.AtEnd():
		return errors.New("a head that is read at the end is scored by sequence; give each sequence one row of targets")
	case !byLabel:
		groups = validation.BySequence(fold.windows)
	}
	tables := make([]mat.Matrix, len(f.Data))
	for i, sequence := range f.Data {
		tables[i] = sequence.Inputs
	}
	// A valid time needs every forecast, even after one has run away.
	failFast := byLabel || !slices.ContainsFunc(f.Scoring.Measures, isValidTime)
	options := validation.Options{Pass: pairing.Pass, ClosedLoop: f.Scoring.closedLoop(f.Data), FailFast: failFast}
	for _, windows := range groups {
		t := &testSet{windows: windows, tests: slices.Clone(tests)}
		if t.scorer, err = newScorer(options, tables, windows, byLabel); err != nil {
			return err
		}
		if err := t.readTruth(pairing, f.Data, byLabel); err != nil {
			return err
		}
		for _, m := range all {
			t.score(ctx, m)
		}
	}
	return nil
}

// tests applies each metric to all of the heads together and, if there are several,
// to each alone, as "nrmse.HEAD".
func (f *fitter) tests(plan *graph.Plan, heads []int, byLabel bool) (tests []metricTest) {
	for _, m := range f.measures {
		metric, ok := m.Measure.(metrics.Metric)
		if !ok {
			continue
		}
		separately := !byLabel && (f.Scoring.Separately || isValidTime(metric))
		tests = append(tests, metricTest{m.name, metric, graph.Span{End: plan.Width(heads...)}, separately})
		for k := 0; k < len(heads) && len(heads) > 1; k++ {
			columns := graph.Span{Start: plan.Width(heads[:k]...), End: plan.Width(heads[:k+1]...)}
			own := metric
			if scale := scaleOf(metric); len(scale) >= columns.End {
				own = withScale(metric, scale[columns.Start:columns.End])
			}
			tests = append(tests, metricTest{m.name + "." + plan.Nodes[heads[k]].Name, own, columns, separately})
		}
	}
	return tests
}

// newScorer runs whole sequences side by side, and otherwise runs down each once.
func newScorer(options validation.Options, tables []mat.Matrix, windows []validation.Window, byLabel bool) (*validation.Scorer, error) {
	if !byLabel {
		return validation.NewScorer(options, tables, windows)
	}
	excerpts := make([]validation.Excerpt, len(windows))
	for k, w := range windows {
		excerpts[k] = validation.Excerpt{Table: tables[w.Sequence], Origin: w.Start, Sequence: w.Sequence}
	}
	return validation.NewExcerptScorer(options, excerpts)
}

// readTruth stacks the windows' truth, and gives a scale to each metric that needs one.
func (t *testSet) readTruth(pairing *trainers.Pairing, data trainers.Sequences, byLabel bool) error {
	var truth []float64
	rows := 0
	for _, w := range t.windows {
		part, err := pairing.Truth(data[w.Sequence], w.Span)
		if err != nil {
			return err
		}
		truth, rows = append(truth, part.RawMatrix().Data...), rows+w.Len()
	}
	t.truth = linalg.Raw(mat.NewDense(rows, len(truth)/rows, truth))
	var deviations []float64
	for k, test := range t.tests {
		if byLabel || !t.needsScale(test) {
			continue
		}
		if deviations == nil {
			past, err := pairing.Truth(data[t.windows[0].Sequence], graph.Span{End: t.windows[0].Start})
			if err != nil {
				return err
			}
			_, deviations = validation.Scales(past)
			for c, deviation := range deviations {
				if math.IsNaN(deviation) {
					deviations[c] = 0
				}
			}
		}
		t.tests[k].metric = withScale(test.metric, deviations[test.columns.Start:test.columns.End])
	}
	return nil
}

// needsScale reports whether a metric must take the deviations of the earlier rows,
// because its own truth cannot say how much the series varies: one forecast is too
// short for that, and some folds are flat.
func (t *testSet) needsScale(test metricTest) bool {
	switch test.metric.(type) {
	case metrics.ValidTime:
		return scaleOf(test.metric) == nil
	case metrics.NRMSE, metrics.NMSE:
		truth := cut(t.truth, graph.Span{End: t.truth.Rows}, test.columns)
		_, err := test.metric.Score(truth, truth)
		return scaleOf(test.metric) == nil && errors.Is(err, metrics.ErrConstant)
	}
	return false
}

func scaleOf(metric metrics.Metric) []float64 {
	switch m := metric.(type) {
	case metrics.ValidTime:
		return m.Scale
	case metrics.NRMSE:
		return m.Scale
	case metrics.NMSE:
		return m.Scale
	}
	return nil
}

func withScale(metric metrics.Metric, scale []float64) metrics.Metric {
	switch m := metric.(type) {
	case metrics.ValidTime:
		m.Scale = scale
		return m
	case metrics.NRMSE:
		return metrics.NRMSE{Scale: scale}
	case metrics.NMSE:
		return metrics.NMSE{Scale: scale}
	}
	return metric
}

func cut(m linalg.Matrix, rows, columns graph.Span) *mat.Dense {
	if rows.Len() == 0 {
		return &mat.Dense{}
	}
	return linalg.Dense(linalg.View(m, rows.Start, columns.Start, rows.Len(), columns.Len()))
}

// forecast is some rows of a test set. Those from reached onwards have no
// estimate, because err stopped the model.
type forecast struct {
	rows    graph.Span
	reached int
	err     error
}

// score adds a model's scores on all of the windows together, or on each.
func (t *testSet) score(ctx context.Context, m *foldScores) {
	estimates, err := t.scorer.Estimates(ctx, m.fitted)
	if err != nil {
		for _, test := range t.tests {
			m.add(test.name, 0, err)
		}
		return
	}
	// The truth has gaps where leading gaps in the inputs leave no estimate.
	width := t.truth.Cols
	truth, estimate := t.truth, linalg.New(t.truth.Rows, width)
	truth.Data = slices.Repeat([]float64{math.NaN()}, len(truth.Data))
	var each []forecast
	var stacked forecast
	for k, e := range estimates {
		rows := graph.Span{Start: stacked.rows.End, End: stacked.rows.End + t.windows[k].Len()}
		first := rows.Start + e.First
		for r := range e.Values.Rows {
			copy(linalg.Row(estimate, first+r), e.Values.Row(r))
		}
		if e.Values.Rows > 0 || e.Err != nil {
			copy(truth.Data[first*width:rows.End*width], t.truth.Data[first*width:])
		}
		each = append(each, forecast{rows, first + e.Values.Rows, e.Err})
		stacked.rows.End, stacked.err = rows.End, cmp.Or(stacked.err, e.Err)
	}
	for _, test := range t.tests {
		parts := []forecast{stacked}
		if test.separately {
			parts = each
		}
		for _, part := range parts {
			score, err := test.score(truth, estimate, part)
			m.add(test.name, score, err)
		}
	}
}

// score gives a forecast that ran away its valid time up to there, and no other score.
func (t metricTest) score(truth, estimate linalg.Matrix, f forecast) (float64, error) {
	estimated := f.rows
	if _, ranAway := errors.AsType[*graph.DivergenceError](f.err); ranAway && isValidTime(t.metric) {
		estimated.End = f.reached
	} else if f.err != nil {
		return 0, f.err
	}
	return t.metric.Score(cut(truth, f.rows, t.columns), cut(estimate, estimated, t.columns))
}
