package tarn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// forecasters returns each factory that closes a loop unaided, and one with
// each objective that regresses.
func forecasters(t *testing.T) map[string]*graph.Model {
	models := map[string]*graph.Model{}
	add := func(name string, changes ...factories.Setting) {
		factory, err := factories.New(name, changes...)
		require.NoError(t, err)
		for _, change := range changes {
			name += "-" + change.Value
		}
		// The hybrid's prior is a function in particular units, and a readout alone has no memory for a cycle.
		if model, err := small(factory, 12).Build(1); err == nil && len(model.Plan().Feeds) > 0 && name != "hybrid" && name != "readout_only" {
			models[name] = model
		}
	}
	for _, name := range factories.Names() {
		add(name)
	}
	for _, name := range settings.Names[solvers.Objective]() {
		if name != "logistic" {
			add("ott_esn", factories.Setting{Key: "readout_objective", Value: name})
		}
	}
	require.Greater(t, len(models), 15)
	return models
}

func TestEveryForecasterAvoidsThePitfalls(t *testing.T) {
	for name, model := range forecasters(t) {
		forecast := func(f func(r float64) float64) []float64 {
			table := mat.NewDense(150, 1, nil)
			table.Apply(func(r, _ int, _ float64) float64 { return f(float64(r)) }, table)
			fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(table), trainers.Options{})
			require.NoError(t, err, name)
			future, err := fitted.Forecast(t.Context(), table, 3)
			require.NoError(t, err, name)
			return future.RawMatrix().Data
		}
		cycle := func(r float64) float64 { return math.Mod(r, 3) + 1e-3*math.Sin(r*r) }
		plain := forecast(cycle)
		require.InDeltaSlice(t, []float64{0, 1, 2}, plain, 0.2, "%s starts a step early or late", name)
		require.InDeltaSlice(t, []float64{5, 5, 5}, forecast(func(float64) float64 { return 5 }), 1e-12, name)
		for r, v := range forecast(func(r float64) float64 { return 1000*cycle(r) + 5000 }) {
			require.InDelta(t, plain[r], (v-5000)/1000, 1e-3, "%s depends on the units", name)
		}
	}
}
