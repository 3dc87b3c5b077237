package trainers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func TestDifferencedLoopCannotDriftAway(t *testing.T) {
	growth := mat.NewDense(20, 1, nil) // 1 to 2¹⁹, whose logarithm changes by a constant
	growth.Apply(func(r, _ int, _ float64) float64 { return math.Ldexp(1, r) }, growth)
	for limit, good := range map[float64]int{10: 3, 1000: 9} {
		g := graph.New(1)
		u := g.Add("u", nodes.Input{Width: 1})
		x := g.Add("log", nodes.Log{}, u)
		change := g.Add("change", nodes.Readout{Width: 1, DivergenceLimit: &limit}, g.Add("squashed", nodes.Activate{}, x))
		g.Feed(g.Add("y", nodes.Exp{}, g.Add("level", nodes.Add{}, x, change)), u)
		model, err := g.Compile()
		require.NoError(t, err)
		model, report, err := trainers.Fit(t.Context(), model, trainers.Series(growth), trainers.Options{Partial: true})
		require.NoError(t, err)
		parts, err := trainers.NewPartial(model, trainers.Options{})
		require.NoError(t, err)
		require.NoError(t, parts.Add(t.Context(), trainers.Series(growth)))
		require.NoError(t, report.Partial.Merge(parts))
		merged, _, err := report.Partial.Fit(t.Context(), model)
		require.NoError(t, err)
		added, _, err := parts.Fit(t.Context(), model)
		require.NoError(t, err)

		v, err := model.Node("change")
		require.NoError(t, err)
		v.Op, err = graph.Saved{Settings: v.Settings, Weights: v.Op.(graph.Weighted).Weights()}.Build(v.Ports, 0)
		require.NoError(t, err)
		restored, err := model.Replace(map[string]graph.Built{"change": v})
		require.NoError(t, err)

		for _, m := range []*graph.Model{model, restored, merged, added} {
			rows, err := m.Forecast(t.Context(), growth, 100)
			var diverged *graph.DivergenceError
			require.ErrorAs(t, err, &diverged)
			require.Equal(t, "y", diverged.Node)
			require.Equal(t, good, rows.RawMatrix().Rows)

			later := mat.NewDense(3, 1, []float64{0x1p40, 0x1p41, math.NaN()}) // far above the levels of training
			rows, err = m.Forecast(t.Context(), later, 100)
			require.ErrorAs(t, err, &diverged)
			require.InEpsilon(t, 0x1p43, rows.At(0, 0), 1e-9)
		}
	}
}
