package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func TestSmoothAveragesEachPlaceInThePeriod(t *testing.T) {
	node := nodes.Smooth{Period: 2, Rate: new(0.4)}
	graphtest.Check(t, node, 3)
	model, err := alone(node, 1)
	require.NoError(t, err)
	got, err := model.Run(t.Context(), mat.NewDense(6, 1, []float64{2, 10, 4, 20, 13, 15}))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{2, 10, 3, 15, 7, 15}, got.RawMatrix().Data, 1e-14)
}

func TestSeasonalPhaseNeedsNoClock(t *testing.T) {
	node := nodes.SeasonalPhase{Period: 12.5, Harmonics: 2}
	graphtest.Check(t, node, 3)
	model, err := alone(node, 2)
	require.NoError(t, err)
	for _, start := range []float64{0, 2, 5} {
		table, angle := mat.NewDense(200, 2, nil), 0.0
		for r := range 200 {
			angle = start + 2*math.Pi*float64(r)/12.5
			table.SetRow(r, []float64{1e6 + 3*math.Cos(angle), 7})
		}
		got, err := model.Run(t.Context(), table)
		require.NoError(t, err)
		want := []float64{math.Cos(angle), math.Sin(angle), math.Cos(2 * angle), math.Sin(2 * angle), 0, 0, 0, 0}
		require.InDeltaSlice(t, want, got.RawRowView(199), 0.04)
	}
}

func TestHarmonicsOfTheHour(t *testing.T) {
	node := nodes.Harmonics{Period: 24, Count: 2}
	graphtest.Check(t, node, 3)
	model, err := alone(node, 2)
	require.NoError(t, err)
	got, err := model.Run(t.Context(), mat.NewDense(1, 2, []float64{6, 26}))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0, 1, -1, 0, math.Sqrt(0.75), 0.5, 0.5, math.Sqrt(0.75)}, got.RawRowView(0), 1e-14)
}

func TestConfineStopsALoopAtItsMargin(t *testing.T) {
	graphtest.Check(t, nodes.Confine{}, 3)
	g := graph.New(0)
	x := g.Add("x", nodes.Input{Width: 1})
	g.Feed(g.Add("y", nodes.Confine{Margin: new(0.5)}, g.Add("next", nodes.Readout{Width: 1}, x)), x)
	model, err := g.Compile()
	require.NoError(t, err)
	history := mat.NewDense(6, 1, []float64{0, 1, 2, 3, 4, 5})
	model, _, err = trainers.Fit(t.Context(), model, trainers.Series(history), trainers.Options{})
	require.NoError(t, err)
	future, err := model.Forecast(t.Context(), history, 4)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{6, 7, 7, 7}, future.RawMatrix().Data, 1e-5)
}
