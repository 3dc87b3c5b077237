package trainers

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Warmup measures how many rows of history a fitted forecaster needs, from 1 to
// most: after that many, starting afresh changes its estimates by less than a
// tenth of their own error. The model's outputs must be its first columns, and
// the table should have three times most rows.
func Warmup(ctx context.Context, model *graph.Model, table mat.Matrix, most int) (int, error) {
	const starts, share = 4, 0.1
	data := linalg.Raw(table)
	most = max(most, 1)
	switch {
	case model == nil:
		return 0, errNoModel
	case model.OutputWidth() > model.InputWidth():
		return 0, fmt.Errorf("trainers: the model gives %d columns, so they are not the first columns of the %d that it reads", model.OutputWidth(), model.InputWidth())
	case (data.Rows-starts)/2 < most:
		return most, nil
	}
	tables := []mat.Matrix{table}
	for k := range starts {
		top := most + k*(data.Rows-2*most)/starts
		tables = append(tables, linalg.Dense(linalg.View(data, top, 0, data.Rows-top, data.Cols)))
	}
	estimates, err := model.ObserveBatch(ctx, tables)
	if err != nil {
		return 0, err
	}
	// Estimates are for the last rows of a table, so they line up from the end.
	warm, needed := linalg.Raw(estimates[0]), 1
	for c := range warm.Cols {
		squares, count := 0.0, 0.0
		for back := 1; back <= warm.Rows-most; back++ {
			if residual := linalg.Row(warm, warm.Rows-back)[c] - linalg.Row(data, data.Rows-back)[c]; !math.IsNaN(residual) {
				squares, count = squares+residual*residual, count+1
			}
		}
		tolerance := share * math.Sqrt(squares/max(count, 1))
		for _, estimate := range estimates[1:] {
			cold := linalg.Raw(estimate)
			for r := range min(cold.Rows, most) {
				if math.Abs(linalg.Row(cold, r)[c]-linalg.Row(warm, warm.Rows-cold.Rows+r)[c]) > tolerance {
					needed = max(needed, r+2) // row r came after r+1 rows of history
				}
			}
		}
	}
	return min(needed, most), nil
}
