package trainers

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func TestAForecastMayLeaveTheDataOnlyIfTheDataDrifts(t *testing.T) {
	g := graph.New(1)
	g.Feed(g.Add("y", nodes.Readout{Width: 1}, g.Add("u", nodes.Input{Width: 1})), "u")
	model, err := g.Compile()
	require.NoError(t, err)
	rising := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	addsOne, _, err := Fit(t.Context(), model, Series(mat.NewDense(8, 1, rising)), Options{})
	require.NoError(t, err)

	continues := func(values []float64, steps int) bool {
		rows := graph.Block{Rows: len(values), Cols: 1, Data: values}
		h := holdout{
			Pairing: &Pairing{Pass: graph.Pass{Aligned: true, Bridge: true, Taps: addsOne.Plan().Outputs}},
			scales:  []float64{1},
			windows: []window{{table: rows, truth: rows, last: true}},
		}
		steady, err := h.continuation(addsOne.Plan(), steps).stable(t.Context(), addsOne, []int{0})
		require.NoError(t, err)
		return steady
	}
	level := []float64{1, 8, 1, 8, 1, 8, 1, 8}
	require.True(t, continues(level, 3))
	require.False(t, continues(level, 20), "28 is short of divergence, and far from the data")
	require.True(t, continues(rising, 20))
}
