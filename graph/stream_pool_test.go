package graph_test

import (
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
)

func TestACallOwesNothingToThoseBefore(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the model's pool of streams
	model := branched(t)
	forecast := func(m *graph.Model, sequences, rows int) ([]*mat.Dense, error) {
		histories, drivers := make([]mat.Matrix, sequences), make([]mat.Matrix, sequences)
		for i := range histories {
			histories[i], drivers[i] = wave(rows+i, 3), wave(2, 1)
		}
		return m.ForecastBatch(t.Context(), histories, 2, graph.Drivers(drivers...))
	}
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() {
			for _, size := range [][2]int{{1, 3}, {1, 90}, {17, 4}, {2, 9}, {1, 3}, {16, 2}} {
				unused, err := model.Replace(nil)
				assert.NoError(t, err)
				want, err := forecast(unused, size[0], size[1])
				assert.NoError(t, err)
				got, err := forecast(model, size[0], size[1])
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			}
		})
	}
	callers.Wait()

	table := wave(20, 3)
	require.Less(t, testing.AllocsPerRun(5, func() { _, _ = model.Run(t.Context(), table) }), 20.0)
}
