package metrics

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// drive moves some states over the same rows in open loop, and hands visit the
// outputs of each in tiles, with the row at which they begin. No state's rows
// come before the first state's.
func drive(ctx context.Context, model *graph.Model, states []*graph.State, rows linalg.Matrix, visit func(state, top int, outputs graph.Block)) error {
	sequences, table := make([]graph.Sequence, len(states)), linalg.Dense(rows)
	for i, state := range states {
		sequences[i] = graph.Sequence{Rows: table, State: state}
	}
	joined := graph.Block{Cols: model.OutputWidth()}
	return model.Stream(ctx, graph.Pass{Taps: model.Plan().Outputs}, sequences, func(tile *graph.Tile) error {
		if tile.Err != nil {
			return tile.Err
		}
		joined.Data = slices.Grow(joined.Data[:0], len(tile.Filled)*joined.Cols)
		joined = joined.Resized(len(tile.Filled))
		rest := joined.Data
		for _, tap := range tile.Taps {
			linalg.CopyRows(rest, joined.Cols, tap.Data, tap.Cols, tap.Rows, tap.Cols)
			rest = rest[tap.Cols:]
		}
		visit(tile.Sequence, tile.Row, joined)
		return nil
	})
}
