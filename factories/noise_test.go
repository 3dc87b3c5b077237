package factories_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/trainers"
)

// On a clean copy of the input, a readout would learn the identity exactly. With noise
// as large as the signal, the best weight is a half.
func TestInputNoiseReachesTheReadoutsCopy(t *testing.T) {
	table := sines(4000, 1)
	for _, name := range []string{"classic_esn", "ott_esn", "power_augmented", "linear_esn", "es2n", "deep_esn", "multi_timescale", "coupled_ensemble"} {
		for clean, want := range map[string]float64{"false": 0.5, "true": 1} {
			model, err := byName(name, "feedback_size=1 output_size=1 feed=false reservoir_size=11 input_scale=0 input_noise=1 clean_copy="+clean)
			require.NoError(t, err)
			data := trainers.Sequences{{Inputs: table, Targets: map[string]mat.Matrix{"output": table}}}
			model, _, err = trainers.Fit(t.Context(), model, data, trainers.Options{})
			require.NoError(t, err)
			ends, err := model.Run(t.Context(), table)
			require.NoError(t, err)
			_, slope := stat.LinearRegression(mat.Col(nil, 0, table)[100:], mat.Col(nil, 0, ends)[100:], nil, false)
			require.InDelta(t, want, slope, 0.04, name)
		}
	}
}
