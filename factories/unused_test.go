package factories_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func TestSettingsWithoutEffectAreRefused(t *testing.T) {
	const ends, classes = " feedback_size=1 output_size=1 ", "classifier input_size=1 classes=2 reservoir_size=9 "
	for _, c := range []struct{ recipe, remedy, message string }{
		{classes + "samples=5", "pooling=samples", "samples has no effect without the pooling samples"},
		{classes + "sample_capacity=50", "pooling=last,samples", "sample_capacity has no effect"},
		{classes + "driver_scale=2", "driver_scale=0.5", "driver_scale has no effect without drivers"},
		{"deep_esn" + ends + "reservoir_size=9 driver_scale=2", "driver_size=1", "driver_scale has no effect without drivers"},
		{"es2n" + ends + "reservoir_size=9 driver_initializer=sign", "driver_size=1", "driver_initializer has no effect"},
		{"continuous_esn" + ends + "reservoir_size=9 driver_scale=0", "driver_size=1", "driver_scale has no effect"},
		{"continuous_esn" + ends + "reservoir_size=9 history_steps=99", "lag=1", "history_steps has no effect without a lag"},
		{"optical_esn" + ends + "detector.full_scale=9", "detector.bits=8", "full_scale has no effect without detector.bits"},
		{"optical_esn" + ends + "feedback.0.period=255", "feedback=saturable", "feedback.0.period has no effect without a mask"},
	} {
		build := func(words ...string) error {
			var changes []factories.Setting
			for _, word := range words[1:] {
				key, value, _ := strings.Cut(word, "=")
				changes = append(changes, factories.Setting{Key: key, Value: value})
			}
			factory, err := factories.New(words[0], changes...)
			require.NoError(t, err)
			_, err = factory.Build(1)
			return err
		}
		require.ErrorContains(t, build(strings.Fields(c.recipe)...), c.message)
		require.NoError(t, build(append(strings.Fields(c.recipe), c.remedy)...))
	}
}

func TestSavedNodesMayHoldSettingsWithoutEffect(t *testing.T) {
	in := []graph.Port{{Width: 1}}
	restore := func(node graph.Node, weights graph.Weights) {
		_, err := graph.Build(node, in, 1)
		require.ErrorContains(t, err, "has no effect")
		_, err = graph.Saved{Settings: node, Weights: weights}.Build(in, 1)
		require.NoError(t, err)
	}
	weightsOf := func(node graph.Node) graph.Weights {
		op, err := graph.Build(node, in, 1)
		require.NoError(t, err)
		return op.(graph.Weighted).Weights()
	}
	for _, dynamics := range []nodes.Dynamics{nodes.ContinuousESN{Units: 9}, nodes.ODE{F: func(dx, _, u []float64, _ float64) { dx[0] = u[0] }, Start: []float64{0}}} {
		restore(nodes.ODEReservoir{Dynamics: dynamics, HistorySteps: 9}, weightsOf(nodes.ODEReservoir{Dynamics: dynamics}))
	}
	restore(nodes.ESNLayer{Units: 9, DriverScale: new(2.0)}, weightsOf(nodes.ESNLayer{Units: 9}))
	var bench nodes.OpticalReservoir
	bench.Detector.FullScale = new(9.0)
	restore(bench, weightsOf(nodes.OpticalReservoir{}))
}
