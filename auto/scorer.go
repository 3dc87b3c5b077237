package auto

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/validation"
)

// residuals is the truth less the estimate, for each window. NaN marks a gap.
type residuals []graph.Block

// upTo returns the first rows of each window.
func (all residuals) upTo(leads int) residuals {
	list := make(residuals, len(all))
	for k, block := range all {
		list[k] = block.Resized(min(block.Rows, leads))
	}
	return list
}

// scorer runs a fold's windows through models that differ only in their readouts.
type scorer struct {
	*fold
	skipDiverged bool               // a window that diverges is left out, and is no error
	runner       *validation.Scorer // made for the first model
}

func (s *scorer) residuals(ctx context.Context, model *graph.Model) (_ residuals, err error) {
	if s.runner == nil {
		if s.runner, err = s.newRunner(model); err != nil {
			return nil, err
		}
	}
	estimates, err := s.runner.Estimates(ctx, model)
	if err != nil {
		return nil, err
	}
	list := make(residuals, len(s.windows))
	for k, w := range s.windows {
		e := estimates[k]
		if _, diverged := errors.AsType[*graph.DivergenceError](e.Err); e.Err != nil && !diverged {
			return nil, e.Err
		}
		warmup := e.Values.Rows - w.Len() // a regression also estimates the rows before its window
		if warmup < 0 {
			list[k] = graph.Block{Rows: w.Len(), Cols: s.width, Data: slices.Repeat([]float64{math.NaN()}, w.Len()*s.width)}
			continue
		}
		list[k] = graph.NewBlock(w.Len(), s.width)
		for r := range w.Len() {
			floats.SubTo(list[k].Row(r), linalg.Row(s.tables[w.Sequence], w.Start+r)[:s.width], e.Values.Row(warmup+r))
		}
	}
	return list, nil
}

// newRunner lets a forecaster observe all the rows before each window. A
// regression never sees its targets, and starts a washout before the window.
func (s *scorer) newRunner(model *graph.Model) (*validation.Scorer, error) {
	options := validation.Options{ClosedLoop: !s.regression, FailFast: !s.skipDiverged}
	if s.regression {
		excerpts := make([]validation.Excerpt, len(s.windows))
		for k, w := range s.windows {
			start := max(w.Start-s.washout(), 0)
			inputs := linalg.View(s.tables[w.Sequence], start, s.width, w.End-start, s.drivers)
			excerpts[k] = validation.Excerpt{Table: regressionTable(model, s.means(), linalg.Dense(inputs)), Sequence: w.Sequence}
		}
		return validation.NewExcerptScorer(options, excerpts)
	}
	tables, windows := make([]mat.Matrix, len(s.tables)), make([]validation.Window, len(s.windows))
	for k, w := range s.windows {
		tables[w.Sequence], windows[k] = linalg.Dense(s.tables[w.Sequence]), w.Window
	}
	return validation.NewScorer(options, tables, windows)
}
