package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// foldScores is the scores of one model within a fold, or what stopped it.
type foldScores struct {
	model  *graph.Model
	scores []float64
	err    error
}

// testSet is some windows whose estimates are scored together.
type testSet struct {
	scorer  *validation.Scorer
	windows []validation.Window
	truth   *mat.Dense // one window after another
	metric  metrics.Metric
}

// score adds the scores of fitted models that differ only in their final readouts.
// Each sequence gives its own, but labelled sequences give one between them.
func (e *evaluator) score(ctx context.Context, f fold, all []*foldScores) error {
	pairing, err := trainers.Pair(all[0].model, e.Data[0])
	if err != nil {
		return err
	}
	whole, groups := labelled(e.Data), [][]validation.Window{f.windows}
	if !whole {
		if pairing.AtEnd() {
			return errors.New("a head that is read at the end is scored by sequence; give each sequence one row of targets")
		}
		groups = validation.BySequence(f.windows)
	}
	tables := make([]mat.Matrix, len(e.Data))
	for i, sequence := range e.Data {
		tables[i] = sequence.Inputs
	}
	for _, windows := range groups {
		t := &testSet{windows: windows, metric: e.Scoring.Metric}
		options := validation.Options{Pass: pairing.Pass, ClosedLoop: e.Scoring.closed(e.Data), FailFast: true}
		if t.scorer, err = newScorer(options, tables, windows, whole); err != nil {
			return err
		}
		if err := t.readTruth(pairing, e.Data, whole); err != nil {
			return err
		}
		for _, m := range all {
			if m.err == nil {
				m.err = t.score(ctx, m, e.Scoring.Separately && !whole)
			}
		}
	}
	return nil
}

// newScorer runs whole sequences side by side, and otherwise runs down each once.
func newScorer(options validation.Options, tables []mat.Matrix, windows []validation.Window, whole bool) (*validation.Scorer, error) {
	if !whole {
		return validation.NewScorer(options, tables, windows)
	}
	excerpts := make([]validation.Excerpt, len(windows))
	for k, w := range windows {
		excerpts[k] = validation.Excerpt{Table: tables[w.Sequence], Origin: w.Start, Sequence: w.Sequence}
	}
	return validation.NewExcerptScorer(options, excerpts)
}

// readTruth stacks the windows' truth, and gives the metric a scale if it needs one.
func (t *testSet) readTruth(pairing *trainers.Pairing, data trainers.Sequences, whole bool) error {
	var truth []float64
	rows := 0
	for _, w := range t.windows {
		part, err := pairing.Truth(data[w.Sequence], w.Span)
		if err != nil {
			return err
		}
		truth, rows = append(truth, part.RawMatrix().Data...), rows+w.Len()
	}
	t.truth = mat.NewDense(rows, len(truth)/rows, truth)
	rescale := t.rescaler()
	if rescale == nil || whole {
		return nil
	}
	past, err := pairing.Truth(data[t.windows[0].Sequence], graph.Span{End: t.windows[0].Start})
	if err != nil {
		return err
	}
	_, deviations := validation.Scales(past)
	for c, deviation := range deviations {
		if math.IsNaN(deviation) {
			deviations[c] = 0
		}
	}
	t.metric = rescale(deviations)
	return nil
}

// rescaler returns a way to give the metric the deviations of the earlier rows,
// if its own truth cannot say how much the series varies: one forecast is too
// short for that, and some folds are flat.
func (t *testSet) rescaler() func(scale []float64) metrics.Metric {
	flat := func() bool {
		_, err := t.metric.Score(t.truth, t.truth)
		return errors.Is(err, metrics.ErrConstant)
	}
	switch m := t.metric.(type) {
	case metrics.ValidTime:
		if m.Scale == nil {
			return func(scale []float64) metrics.Metric { m.Scale = scale; return m }
		}
	case metrics.NRMSE:
		if m.Scale == nil && flat() {
			return func(scale []float64) metrics.Metric { return metrics.NRMSE{Scale: scale} }
		}
	case metrics.NMSE:
		if m.Scale == nil && flat() {
			return func(scale []float64) metrics.Metric { return metrics.NMSE{Scale: scale} }
		}
	}
	return nil
}

// score adds a model's score on all of the windows, or one for each.
func (t *testSet) score(ctx context.Context, m *foldScores, separately bool) error {
	estimates, err := t.scorer.Estimates(ctx, m.model)
	if err != nil {
		return err
	}
	// The truth has gaps where leading gaps in the inputs leave no estimate.
	rows, width := t.truth.Dims()
	truth, estimate := slices.Repeat([]float64{math.NaN()}, rows*width), make([]float64, rows*width)
	var parts []graph.Span
	top := 0
	for k, e := range estimates {
		at := (top + e.First) * width
		end := at + copy(estimate[at:], e.Values.Data)
		copy(truth[at:end], t.truth.RawMatrix().Data[at:end])
		parts = append(parts, graph.Span{Start: top, End: top + t.windows[k].Len()})
		top = parts[k].End
	}
	if !separately {
		parts = []graph.Span{{End: rows}}
	}
	for _, part := range parts {
		cut := func(values []float64) mat.Matrix {
			return mat.NewDense(part.Len(), width, values[part.Start*width:part.End*width])
		}
		switch score, err := t.metric.Score(cut(truth), cut(estimate)); {
		case errors.Is(err, metrics.ErrNoTruth), errors.Is(err, metrics.ErrConstant): // for every trial alike
		case err != nil:
			return err
		case score-score != 0:
			return fmt.Errorf("the metric gave %v", score)
		default:
			m.scores = append(m.scores, score)
		}
	}
	return nil
}
