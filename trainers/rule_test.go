package trainers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// centring is a user's rule. It moves each offset until the unit's mean activity is 0.
type centring struct{ offset, sums []float64 }

func (centring) Begin(layer *trainers.Layer) (trainers.Adapter, error) {
	_, offset := layer.Gains()
	return centring{offset, make([]float64, len(offset))}, nil
}

func (c centring) Observe(s trainers.Signals, units graph.Span) {
	for i := units.Start; i < units.End; i++ {
		c.sums[i] += s.Activity[i]
	}
}

func (c centring) Update(sequences int) {
	for i, sum := range c.sums {
		c.offset[i], c.sums[i] = c.offset[i]-0.01*sum/float64(sequences), 0
	}
}

func (centring) Finish() error { return nil }

func TestAUsersRuleAdaptsEveryReservoirWithGains(t *testing.T) {
	table, layer := whiteNoise(1000, 1, 0.3), nodes.ESNLayer{Units: 20, BiasScale: new(1.0), SpectralRadius: new(0.5)}
	largestMean := func(model *graph.Model) (largest float64) {
		states, err := model.Run(t.Context(), table)
		require.NoError(t, err)
		for unit := range layer.Units {
			largest = max(largest, math.Abs(stat.Mean(mat.Col(nil, unit, states), nil)))
		}
		return largest
	}
	for _, node := range []graph.Node{layer, nodes.ES2N{Layer: layer}, nodes.ResidualESN{Layer: layer}} {
		drawn := layerOn(t, node, 1)
		model, _, err := trainers.Calibrate(t.Context(), drawn, "x", trainers.Series(table), centring{}, trainers.CalibrationOptions{})
		require.NoError(t, err)
		require.Greater(t, largestMean(drawn), 0.3, "%T", node)
		require.Less(t, largestMean(model), 0.05, "%T", node)

		built, err := model.Node("x")
		require.NoError(t, err)
		restored := layerOn(t, graph.Saved{Settings: built.Settings, Seed: built.Seed, Weights: model.Plan().Nodes[1].Weights()}, 1)
		require.Equal(t, largestMean(model), largestMean(restored), "%T", node)
	}
}

func TestOjaFollowsItsEquation(t *testing.T) {
	table := whiteNoise(60, 1, 1)
	drawn := layerOn(t, nodes.ESNLayer{Units: 30, LeakRate: new(0.7)}, 1)
	op := esnOf(t, drawn)
	for _, rate := range []float64{0.01, -0.01} {
		w, x := mat.DenseCopyOf(op.Recurrent()), mat.NewVecDense(30, nil)
		for r := range 60 {
			var y mat.VecDense
			y.MulVec(w, x)
			for i := range 30 {
				y.SetVec(i, math.Tanh(y.AtVec(i)+op.Input().At(i, 0)*table.At(r, 0)+op.Bias()[i]))
			}
			w.Apply(func(i, j int, v float64) float64 {
				if v == 0 {
					return 0
				}
				return v + rate*y.AtVec(i)*(x.AtVec(j)-y.AtVec(i)*v)
			}, w)
			x.ScaleVec(0.3, x)
			x.AddScaledVec(x, 0.7, &y)
		}
		rule, once := trainers.Oja{LearningRate: 0.01, Anti: rate < 0, Rescale: new(false)}, trainers.CalibrationOptions{Epochs: 1, Washout: new(0)}
		model, _, err := trainers.Calibrate(t.Context(), drawn, "x", trainers.Series(table, table), rule, once)
		require.NoError(t, err)
		require.True(t, mat.EqualApprox(w, esnOf(t, model).Recurrent(), 1e-12))
		require.False(t, mat.EqualApprox(w, op.Recurrent(), 1e-2))

		rule.Rescale = nil
		_, report, err := trainers.Calibrate(t.Context(), drawn, "x", trainers.Series(table), rule, once)
		require.NoError(t, err)
		require.InDelta(t, 0.9, report.After.Radius, 1e-6)
	}
	_, _, err := trainers.Calibrate(t.Context(), drawn, "x", trainers.Series(table), trainers.Oja{LearningRate: 1, Anti: true}, trainers.CalibrationOptions{})
	require.ErrorIs(t, err, trainers.ErrUnsettled)
}
