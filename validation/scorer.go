package validation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Options says how a [Scorer] runs a model. The zero value gives one-step
// estimates of its outputs.
type Options struct {
	// Pass says what to tap and how to read the tables. If it has no taps, they
	// are read as by [graph.Model.Observe].
	Pass graph.Pass
	// ClosedLoop hides the fed columns from each origin onwards, which makes the
	// estimates a forecast.
	ClosedLoop bool
	// FailFast makes the first failure in any window an error of the whole call.
	// Otherwise it is that window's [Estimate.Err], and the others go on.
	FailFast bool
}

// A Scorer gives models' estimates on the same windows. It keeps the state at
// each origin, so that models that differ only in their final readouts run the
// earlier rows once between them. One goroutine at a time may use it.
type Scorer struct {
	options    Options
	excerpts   []Excerpt
	continuous bool // each excerpt starts at the first row of its sequence

	model  uuid.UUID      // the fingerprint of the models that may use the states, if any
	states []*graph.State // at each origin, or nil to run the whole excerpt
	tables []mat.Matrix   // the rows that remain to be run
}

// Excerpt is a window at the end of a table, after the rows that warm a fresh state for it.
type Excerpt struct {
	Table  mat.Matrix
	Origin int
	// Sequence keys the model's noise.
	Sequence int
}

// Estimate is a model's taps, side by side, over one window.
type Estimate struct {
	// Values starts at row First of the window. Earlier rows have no estimate,
	// because some column had not yet had a value.
	Values graph.Block
	First  int
	// Err is what stopped the model before the window's end, such as a
	// [*graph.DivergenceError].
	Err error
}

// NewScorer returns a scorer that estimates each window after observing all the
// earlier rows of its table. The tables must not change while it is in use.
func NewScorer(options Options, tables []mat.Matrix, windows []Window) (*Scorer, error) {
	s := &Scorer{options: options, continuous: true}
	var table mat.Matrix
	for k, w := range windows {
		if err := w.Check(len(tables), func(i int) int { return linalg.Rows(tables[i]) }); err != nil {
			return nil, err
		}
		if k == 0 || w.Sequence != windows[k-1].Sequence {
			table = linalg.Dense(linalg.Raw(tables[w.Sequence]))
		}
		s.excerpts = append(s.excerpts, Excerpt{rowsOf(table, 0, w.End), w.Start, w.Sequence})
	}
	return s, nil
}

// NewExcerptScorer returns a scorer that starts each excerpt from a fresh state.
// That suits whole sequences, and data too long to run or to hold in memory.
func NewExcerptScorer(options Options, excerpts []Excerpt) (*Scorer, error) {
	for k, e := range excerpts {
		if rows := linalg.Rows(e.Table); e.Origin < 0 || e.Origin >= rows {
			return nil, fmt.Errorf("validation: excerpt %d has its origin at row %d of %d", k, e.Origin, rows)
		}
	}
	return &Scorer{options: options, excerpts: slices.Clone(excerpts)}, nil
}

// Estimates returns a fitted model's estimate of each window, which the caller
// may change.
func (s *Scorer) Estimates(ctx context.Context, model *graph.Model) ([]Estimate, error) {
	if model == nil {
		return nil, errors.New("validation: the model is nil")
	}
	pass := s.options.Pass
	if len(pass.Taps) == 0 {
		pass = graph.Pass{Taps: model.Plan().Outputs, Aligned: true, Bridge: true}
	}
	if slices.Min(pass.Taps) < 0 || slices.Max(pass.Taps) >= len(model.Plan().Nodes) {
		return nil, fmt.Errorf("validation: the pass taps nodes %v of a model with %d", pass.Taps, len(model.Plan().Nodes))
	}
	if s.model != model.Fingerprint() {
		if err := s.prepare(ctx, model, pass); err != nil {
			return nil, err
		}
	}
	sequences, estimates := make([]graph.Sequence, len(s.excerpts)), make([]Estimate, len(s.excerpts))
	origins := make([]int, len(s.excerpts)) // within the rows that are run
	for k, e := range s.excerpts {
		sequences[k], origins[k] = graph.Sequence{Rows: s.tables[k], ID: uint64(e.Sequence)}, e.Origin
		if s.states[k] != nil {
			sequences[k].State, origins[k] = s.states[k].Clone(), 0
		}
		estimates[k].Values = graph.NewBlock(linalg.Rows(e.Table)-e.Origin, model.Plan().Width(pass.Taps...)).Resized(0)
	}
	return estimates, model.Stream(ctx, pass, sequences, func(tile *graph.Tile) error {
		estimates[tile.Sequence].add(tile, origins[tile.Sequence])
		if s.options.FailFast {
			return tile.Err
		}
		return nil
	})
}

// add appends the rows of a tile that are at or after the origin.
func (e *Estimate) add(tile *graph.Tile, origin int) {
	e.Err = tile.Err
	skip := max(origin-tile.Row, 0)
	rows, at := len(tile.Filled)-skip, len(e.Values.Data)
	if rows < 1 {
		return
	}
	if at == 0 {
		e.First = tile.Row + skip - origin
	}
	e.Values = e.Values.Resized(e.Values.Rows + rows)
	for _, tap := range tile.Taps {
		linalg.CopyRows(e.Values.Data[at:], e.Values.Cols, tap.Data[skip*tap.Cols:], tap.Cols, rows, tap.Cols)
		at += tap.Cols
	}
}
