package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func TestAReadoutBeforeASquashLearnsItsArgument(t *testing.T) {
	for activation, f := range map[nodes.Activation]func(float64) float64{
		nodes.Tanh:    math.Tanh,
		nodes.Sigmoid: func(z float64) float64 { return 1 / (1 + math.Exp(-z)) },
	} {
		g := graph.New(1)
		g.Add("y", nodes.Squash{Activation: activation}, g.Add("z", nodes.Readout{Width: 1}, g.Add("u", nodes.Input{Width: 1})))
		model, err := g.Compile()
		require.NoError(t, err)
		u, wanted := whiteNoise(50, 1), &mat.Dense{}
		wanted.Apply(func(_, _ int, v float64) float64 { return f(0.8*v + 0.3) }, u)
		fit := func() (*graph.Model, trainers.RowCounts) {
			fitted, report, err := trainers.Fit(t.Context(), model, trainers.Sequences{{Inputs: u, Targets: map[string]mat.Matrix{"y": wanted}}}, trainers.Options{Washout: new(0)})
			require.NoError(t, err)
			return fitted, report.Heads[0].Rows
		}
		wanted.Set(7, 0, 1.5)
		fitted, counts := fit()
		require.Equal(t, 1, counts.Missing, "a target beyond the range")
		got, err := fitted.Run(t.Context(), mat.NewDense(2, 1, []float64{1, -4}))
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{f(1.1), f(-2.9)}, got.RawMatrix().Data, 1e-5)

		wanted.Set(7, 0, 1)
		_, counts = fit()
		require.Equal(t, 50, counts.Used, "a target at the end of the range")
	}
}
