package graph

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Forecast observes the history, then closes the loop. Row 0 of the result is
// the first sample after the history. The history may be nil when [From] gives
// a state that training or [Model.Observe] left. A model with drivers needs
// their future from [Drivers].
//
// If the loop runs away, the rows before that come back with a
// [*DivergenceError].
func (m *Model) Forecast(ctx context.Context, history mat.Matrix, horizon int, opts ...Option) (*mat.Dense, error) {
	return firstResult(m.ForecastBatch(ctx, []mat.Matrix{history}, horizon, opts...))
}

// ForecastBatch is [Model.Forecast] for many sequences in parallel. One that
// diverges does not stop the others.
func (m *Model) ForecastBatch(ctx context.Context, histories []mat.Matrix, horizon int, opts ...Option) ([]*mat.Dense, error) {
	o, err := collectOptions(opts, len(histories))
	if err != nil {
		return nil, err
	}
	futures, err := m.futures(len(histories), horizon, o.drivers)
	if err != nil {
		return nil, err
	}
	sequences, err := o.sequences(m, histories)
	if err != nil {
		return nil, err
	}
	c := newCollector(o, len(histories))
	for i := range sequences {
		c.total += linalg.Rows(histories[i]) + horizon
		if sequences[i].State == nil {
			// It never leaves the call, so no weights are hashed for a fingerprint.
			state := m.plan.blankState()
			state.Values, state.Sequence, sequences[i].State = slices.Clone(m.plan.Initial), sequences[i].ID, state
		}
	}
	if err := c.gather(ctx, m, Pass{Aligned: true, Bridge: true}, sequences); err != nil {
		return nil, err
	}
	fed, _ := m.plan.Columns()
	for i := range sequences {
		sequences[i].Rows = nil
		if c.failures[i] != nil {
			continue
		}
		if err := checkPrimed(sequences[i].State, fed, linalg.Rows(histories[i])); err != nil {
			return nil, inSequence(i, len(sequences), err)
		}
		sequences[i].Rows = futures[i]
	}
	if err := c.gather(ctx, m, Pass{Taps: m.plan.Outputs, Aligned: true, Bridge: true}, sequences); err != nil {
		return nil, err
	}
	return c.finish(sequences)
}

// checkPrimed refuses to forecast from a state that has not read its history.
// One row may lack its drivers, since it only primes the loop.
func checkPrimed(s *State, fed []int, history int) error {
	for column, held := range s.Held {
		switch {
		case !math.IsNaN(held):
		case history > 1:
			return fmt.Errorf("graph: the history has no value in column %d to continue from", column)
		case slices.Contains(fed, column):
			return fmt.Errorf("graph: the history has no value in column %d to continue from; after Run or Step, pass the next observation as history", column)
		}
	}
	return nil
}

// futures writes each sequence's future as a table whose fed columns are gaps.
func (m *Model) futures(sequences, horizon int, drivers []mat.Matrix) ([]mat.Matrix, error) {
	_, columns := m.plan.Columns()
	switch {
	case len(m.plan.Feeds) == 0:
		return nil, errors.New("graph: the model has no Feed edge, so it cannot forecast; use Run")
	case horizon < 1:
		return nil, fmt.Errorf("graph: the horizon is %d; want at least 1", horizon)
	case drivers == nil && len(columns) > 0 && sequences > 0:
		return nil, fmt.Errorf("graph: the forecast needs %d future rows of %d driver columns; pass them with graph.Drivers", horizon, len(columns))
	}
	size := float64(max(sequences, 1)) * (float64(horizon)*float64(m.InputWidth()+m.OutputWidth()) + float64(len(m.plan.Initial)))
	if err := memory.Check("graph: the forecast", size); err != nil {
		return nil, err
	}
	gap := slices.Repeat([]float64{math.NaN()}, m.InputWidth())
	blank := linalg.Dense(linalg.Matrix{Rows: horizon, Cols: len(gap), Data: gap}) // one row, again and again
	tables := slices.Repeat([]mat.Matrix{blank}, sequences)
	for i, given := range drivers {
		future, table := linalg.Raw(given), mat.NewDense(horizon, len(gap), slices.Repeat(gap, horizon))
		if future.Rows != horizon || future.Cols != len(columns) {
			return nil, inSequence(i, sequences, fmt.Errorf("graph: the future drivers are %d×%d; want %d×%d, a row for each step of the horizon",
				future.Rows, future.Cols, horizon, len(columns)))
		}
		for r := range horizon {
			row := linalg.Row(future, r)
			if bad := simd.NonFinite(row); bad >= 0 {
				return nil, inSequence(i, sequences, fmt.Errorf("graph: future drivers: %w", &InputError{r, bad, row[bad]}))
			}
			for k, column := range columns {
				table.Set(r, column, row[k])
			}
		}
		tables[i] = table
	}
	return tables, nil
}
