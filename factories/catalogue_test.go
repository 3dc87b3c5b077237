package factories_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func fitNamed(t *testing.T, name, changes string, table mat.Matrix, options trainers.Options) *graph.Model {
	t.Helper()
	model, err := byName(name, changes)
	require.NoError(t, err)
	fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(table), options)
	require.NoError(t, err)
	return fitted
}

func TestTheCatalogueForecastsAndHeedsItsSettings(t *testing.T) {
	table := sines(420, 3)
	history, truth := rows(table, 0, 400), table.Slice(400, 420, 0, 2)
	for name, changes := range map[string]string{
		"linear_esn":       "leak_rate=0.5",
		"es2n":             "proximity=0.3 skip_topology=cycle",
		"deep_esn":         "layers=2 layer_scale=0.1",
		"multi_timescale":  "reservoirs=2 leak_ratio=0.5 leak_rate=0.8",
		"ngrc":             "taps=3 stride=2 order=1 increment=false",
		"coupled_ensemble": "members=2 aggregate=median exponent=1",
		"parallel_esn":     "parts=2 overlap=0 periodic=false",
	} {
		base := "feedback_size=2 output_size=2 driver_size=1 "
		if name != "ngrc" {
			base += "reservoir_size=40 spectral_radius=0.4 input_scale=0.5 "
		}
		if name == "parallel_esn" {
			base += "feedback_initializer=uniform overlap=1 "
		}
		forecast := func(change string, options trainers.Options) *mat.Dense {
			future, err := fitNamed(t, name, base+change, history, options).Forecast(t.Context(), history, 20, graph.Drivers(table.Slice(400, 420, 2, 3)))
			require.NoError(t, err, name)
			require.InDeltaSlice(t, mat.DenseCopyOf(truth).RawMatrix().Data, future.RawMatrix().Data, 0.05, "%s %s", name, change)
			return future
		}
		plain := forecast("", trainers.Options{})
		forecast("readout_objective=ridge readout_objective.solver=qr", trainers.Options{ChoosePenalty: true, Horizon: 10})
		for change := range strings.FieldsSeq(changes) {
			require.NotEqual(t, plain, forecast(change, trainers.Options{}), "%s %s", name, change)
		}
	}
}

func TestALinearESNIsLinear(t *testing.T) {
	model, err := byName("linear_esn", "feedback_size=1 output_size=1 reservoir_size=9 bias=false standardize=false")
	require.NoError(t, err)
	model, err = model.Tap("reservoir")
	require.NoError(t, err)
	u := sines(20, 1)
	once, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	u.Scale(100, u)
	once.Scale(100, once)
	scaled, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(once, scaled, 1e-12))

	_, err = byName("linear_esn", "activation=tanh")
	require.ErrorContains(t, err, `unknown setting "activation"`)
	_, err = factories.LinearESN{Reservoir: nodes.ESNLayer{Activation: nodes.Tanh}}.Build(1)
	require.ErrorContains(t, err, "takes no activation")
}

func TestEnsembleMembersReadTheirAggregate(t *testing.T) {
	table := sines(100, 1)
	model := fitNamed(t, "coupled_ensemble", "feedback_size=1 output_size=1 reservoir_size=5 members=2", table, trainers.Options{})
	tapped, err := model.Tap("output_1", "output_2", "output", "input")
	require.NoError(t, err)
	y, err := tapped.Forecast(t.Context(), table, 2)
	require.NoError(t, err)
	require.NotEqual(t, y.At(0, 0), y.At(0, 1))
	require.InDelta(t, (y.At(0, 0)+y.At(0, 1))/2, y.At(0, 2), 1e-14)
	require.Equal(t, y.At(0, 2), y.At(1, 3))
}

func TestParallelPartsSeeOnlyTheirNeighbours(t *testing.T) {
	table := sines(100, 10)
	model := fitNamed(t, "parallel_esn", "feedback_size=10 output_size=10 reservoir_size=8 parts=4 overlap=1", table, trainers.Options{})
	before, err := model.Run(t.Context(), table)
	require.NoError(t, err)
	table.Set(99, 9, 0)
	after, err := model.Run(t.Context(), table)
	require.NoError(t, err)
	for c := range 10 { // the parts start at 0, 2, 5 and 7
		require.Equal(t, c >= 2 && c < 7, before.At(99, c) == after.At(99, c), "column %d", c)
	}
	reservoir, err := model.Node("reservoir_1")
	require.NoError(t, err)
	require.InDelta(t, 0.2, *reservoir.Settings.(nodes.ESNLayer).SpectralRadius, 0, "the factory's own default")
	_, err = byName("parallel_esn", "feedback_size=4 output_size=3")
	require.ErrorContains(t, err, "as many outputs as inputs")
}

func TestDivergenceLimitSetsHowFarATrendIsFollowed(t *testing.T) {
	trend := mat.NewDense(50, 1, nil)
	trend.Apply(func(r, _ int, _ float64) float64 { return float64(r) }, trend)
	for limit, diverges := range map[float64]bool{10: true, 100: false} {
		model, err := factories.NGRC{Base: factories.Base{FeedbackSize: 1, OutputSize: 1, DivergenceLimit: &limit}}.Build(1)
		require.NoError(t, err)
		model, _, err = trainers.Fit(t.Context(), model, trainers.Series(trend), trainers.Options{})
		require.NoError(t, err)
		_, err = model.Forecast(t.Context(), trend, 1000)
		require.Equal(t, diverges, err != nil, err)
	}
}
