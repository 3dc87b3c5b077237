package trainers_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

func TestThePenaltyReachesEveryFinalReadout(t *testing.T) {
	// One head can be fitted at once, and the other waits for a scaler.
	model := compiled(t, func(g *graph.Graph) {
		u := g.Add("u", nodes.Input{Width: 1})
		x := g.Add("x", nodes.ESNLayer{Units: 30}, u)
		early := g.Add("early", nodes.Readout{Width: 1}, x)
		late := g.Add("late", nodes.Readout{Width: 1}, g.Add("scaled", nodes.Standardize{}, x))
		g.Feed(g.Add("y", nodes.Mean{}, early, late), u)
	})
	_, report := mustFit(t, model, trainers.Series(twoTones(400, 0.3)), trainers.Options{ChoosePenalty: true})
	require.Len(t, report.Heads, 2)
	for _, head := range report.Heads {
		require.Equal(t, report.Validation.Penalty, head.Fit.Alpha, head.Name)
	}
}

func TestOnlyFittedReadoutsAreKept(t *testing.T) {
	data, model := trainers.Series(twoTones(100, 0)), forecaster(t, factories.Base{})
	_, _, err := trainers.Fit(t.Context(), model, data, trainers.Options{Keep: []string{"output"}})
	require.ErrorContains(t, err, "is not a fitted readout")
	model, _ = mustFit(t, model, data, trainers.Options{})
	_, _, err = trainers.Fit(t.Context(), model, data, trainers.Options{Keep: []string{"input_scaled"}, Rescale: true})
	require.ErrorContains(t, err, "is not a fitted readout")
}

func TestMissingArgumentsAreErrors(t *testing.T) {
	table, model := twoTones(100, 0), forecaster(t, factories.Base{})
	_, _, err := trainers.Fit(t.Context(), model, (*trainers.Sequences)(nil), trainers.Options{})
	require.ErrorContains(t, err, "no data")
	_, err = trainers.Warmup(t.Context(), nil, table, 10)
	require.ErrorContains(t, err, "no model")

	model, _ = mustFit(t, model, trainers.Series(table), trainers.Options{})
	rows, err := trainers.Warmup(t.Context(), model, table, math.MaxInt)
	require.NoError(t, err)
	require.Equal(t, math.MaxInt, rows)
	tapped, err := model.Tap("reservoir")
	require.NoError(t, err)
	_, err = trainers.Warmup(t.Context(), tapped, table, 10)
	require.ErrorContains(t, err, "first columns")
}

func TestOnlineBridgesGapsAsFitDoesWithExplicitTargets(t *testing.T) {
	model := compiled(t, func(g *graph.Graph) {
		u := g.Add("u", nodes.Input{Width: 1})
		g.Feed(g.Add("y", nodes.Readout{Width: 1}, g.Add("x", nodes.Delay{Lags: []int{0, 1}}, u)), u)
	})
	x, y := col(gap, 1, 4, gap, 2, 8, 5, 7), col(1, 2, 3, 4, 5, 6, 7, 9)
	want, report := mustFit(t, model, trainers.Sequences{{Inputs: x, Targets: map[string]mat.Matrix{"y": y}}}, trainers.Options{Washout: new(0)})
	learner, err := trainers.NewOnline(t.Context(), model, trainers.OnlineOptions{Targets: []string{"y"}, Washout: new(0)})
	require.NoError(t, err)
	state := model.NewState()
	for r := range 8 {
		estimated, err := learner.Learn(state, x.RawRowView(r), y.RawRowView(r), nil)
		require.NoError(t, err)
		require.Equal(t, r > 0, estimated)
	}
	require.Equal(t, report.Heads[0].Rows, learner.Rows()["y"])
	got, err := learner.Model()
	require.NoError(t, err)
	a, _ := want.Run(t.Context(), y)
	b, _ := got.Run(t.Context(), y)
	require.True(t, mat.EqualApprox(a, b, 1e-9))
}

func TestAFactoryLeavesProbabilitiesUnscaled(t *testing.T) {
	square := tabulate(200, func(r int) float64 { return float64(r / 2 % 2) })
	model, _ := mustFit(t, forecaster(t, factories.Base{ReadoutObjective: solvers.Logistic{}}), trainers.Series(square), trainers.Options{})
	future, err := model.Forecast(t.Context(), square, 4)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0, 0, 1, 1}, future.RawMatrix().Data, 0.1)
}

func TestThePenaltyIsChosenOnRowsThatSaySomething(t *testing.T) {
	model := compiled(t, func(g *graph.Graph) { g.Add("y", nodes.Readout{Width: 1}, g.Add("u", nodes.Input{Width: 1})) })
	choose := func(x, y func(r int) float64, weights []float64) (float64, error) {
		data := trainers.Sequences{{Inputs: tabulate(2000, x), Targets: map[string]mat.Matrix{"y": tabulate(2000, y)}, Weights: weights}}
		fitted, _, err := trainers.Fit(t.Context(), model, data, trainers.Options{ChoosePenalty: true})
		if err != nil {
			return 0, err
		}
		estimate, err := fitted.Run(t.Context(), col(1))
		return estimate.At(0, 0), err
	}
	wave := func(r int) float64 { return math.Sin(float64(r)) }
	until := func(end int, then float64) func(int) float64 {
		return func(r int) float64 {
			if r < end {
				return wave(r)
			}
			return then
		}
	}
	for name, c := range map[string]struct {
		x, y    func(int) float64
		weights []float64
	}{
		"the last rows have no target": {wave, until(1000, gap), nil},
		"the last rows have no weight": {wave, wave, append(slices.Repeat([]float64{1}, 1000), make([]float64, 1000)...)},
		"the last rows are constant":   {until(1000, 0.5), until(1000, 0.5), nil},
	} {
		estimate, err := choose(c.x, c.y, c.weights)
		require.NoError(t, err, name)
		require.InDelta(t, 1, estimate, 1e-6, name)
	}
}
