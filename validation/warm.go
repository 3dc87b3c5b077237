package validation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/google/uuid"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// prepare finds the state at each origin, and lays out the rows that follow it.
func (s *Scorer) prepare(ctx context.Context, model *graph.Model, pass graph.Pass) error {
	s.model, s.states, s.tables = uuid.Nil, make([]*graph.State, len(s.excerpts)), nil
	warm := s.warmExcerpts
	if s.continuous {
		warm = s.warmSequences
	}
	shared, err := warm(ctx, model, pass)
	if err != nil {
		return err
	}
	fed, _ := model.Plan().Columns()
	for k, e := range s.excerpts {
		rows, columns := e.Table.Dims()
		if columns != model.InputWidth() {
			return fmt.Errorf("validation: the data has %d columns, and the model reads %d", columns, model.InputWidth())
		}
		if s.states[k] != nil {
			e.Table, e.Origin = rowsOf(e.Table, e.Origin, rows), 0
		}
		if s.options.ClosedLoop {
			e.Table = hide(e.Table, e.Origin, fed)
		}
		s.tables = append(s.tables, e.Table)
	}
	if shared {
		s.model = model.Fingerprint()
	}
	return nil
}

// warmSequences runs down each sequence once, copying the state at each origin.
// Other readouts cannot share those states if an estimate was fed back across a gap.
func (s *Scorer) warmSequences(ctx context.Context, model *graph.Model, pass graph.Pass) (shared bool, err error) {
	fed, _ := model.Plan().Columns()
	var state *graph.State
	done := 0
	shared, pass.Taps = true, nil
	for k, e := range s.excerpts {
		if k == 0 || e.Sequence != s.excerpts[k-1].Sequence || e.Origin < done {
			state, done = newState(model, e.Sequence), 0
		}
		history := rowsOf(e.Table, done, e.Origin)
		err := model.Stream(ctx, pass, []graph.Sequence{{Rows: history, State: state}}, func(tile *graph.Tile) error { return tile.Err })
		if err != nil {
			return false, err
		}
		shared = shared && !(pass.Aligned && hasGap(history, func(column int) bool { return slices.Contains(fed, column) }))
		s.states[k], done = state.Clone(), e.Origin
	}
	return shared, nil
}

// warmExcerpts runs the excerpts up to their origins, in parallel. It keeps only
// the states that other readouts can share, and each model runs the other
// excerpts whole. So it does with all, if a tap is read at the end.
func (s *Scorer) warmExcerpts(ctx context.Context, model *graph.Model, pass graph.Pass) (shared bool, err error) {
	if slices.ContainsFunc(pass.Taps, func(i int) bool { return model.Plan().Nodes[i].Port.AtEnd }) {
		return true, nil
	}
	var histories []graph.Sequence
	var warmed []int
	for k, e := range s.excerpts {
		if history := rowsOf(e.Table, 0, e.Origin); e.Origin > 0 && !hasGap(history, func(int) bool { return true }) {
			s.states[k] = newState(model, e.Sequence)
			histories, warmed = append(histories, graph.Sequence{Rows: history, State: s.states[k]}), append(warmed, k)
		}
	}
	if histories == nil {
		return true, nil
	}
	return true, model.Stream(ctx, pass, histories, func(tile *graph.Tile) error {
		if tile.Err != nil {
			s.states[warmed[tile.Sequence]] = nil
		}
		return nil
	})
}

func newState(model *graph.Model, sequence int) *graph.State {
	state := model.NewState()
	state.Sequence = uint64(sequence)
	return state
}

// hasGap reports whether a table has a gap in a column that counts.
func hasGap(table *mat.Dense, counts func(column int) bool) bool {
	rows := table.RawMatrix()
	if rows.Rows == 0 || simd.NonFinite(rows.Data[:(rows.Rows-1)*rows.Stride+rows.Cols]) < 0 {
		return false
	}
	for r := range rows.Rows {
		for column, v := range linalg.Row(rows, r) {
			if math.IsNaN(v) && counts(column) {
				return true
			}
		}
	}
	return false
}

// rowsOf returns some rows of a table, sharing its memory.
func rowsOf(table mat.Matrix, start, end int) *mat.Dense {
	raw := linalg.Raw(table)
	return linalg.Dense(linalg.View(raw, start, 0, end-start, raw.Cols))
}

// hide returns a copy of a table with gaps in some columns from a row onwards.
func hide(table mat.Matrix, from int, columns []int) *mat.Dense {
	hidden := linalg.Clone(linalg.Raw(table))
	for r := from; r < hidden.Rows; r++ {
		for _, column := range columns {
			linalg.Row(hidden, r)[column] = math.NaN()
		}
	}
	return linalg.Dense(hidden)
}
