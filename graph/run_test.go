package graph_test

import (
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/trainers"
)

func wave(rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(r, c int, _ float64) float64 { return math.Sin(float64(r)*0.3/float64(c+1) + float64(c)) }, m)
	return m
}

func rows(m *mat.Dense, from, to int) *mat.Dense {
	return mat.DenseCopyOf(m.Slice(from, to, 0, m.RawMatrix().Cols))
}

func fit(t *testing.T, model *graph.Model, table mat.Matrix) *graph.Model {
	t.Helper()
	fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(table), trainers.Options{})
	require.NoError(t, err)
	return fitted
}

// branched has two fed columns, a driver, parallel branches and a layer that
// is split between cores.
func branched(t *testing.T) *graph.Model {
	return fit(t, compile(t, func(g *graph.Graph) {
		u, d := g.Add("u", nodes.Input{Width: 2}), g.Add("d", nodes.Input{Width: 1})
		left := g.Add("left", nodes.ESNLayer{Units: 340, Topology: weights.RandomDense{}}, u, d)
		right := g.Add("right", nodes.ESNLayer{Units: 61, StateNoise: 1e-3}, g.Add("scaled", nodes.Standardize{}, u))
		deep := g.Add("deep", nodes.ESNLayer{Units: 61}, g.Add("squared", nodes.Power{}, right))
		g.Feed(g.Add("y", nodes.Readout{Width: 2}, g.Add("all", nodes.Concatenate{}, u, left, deep)), u)
	}), wave(600, 3))
}

func TestOneCodePath(t *testing.T) {
	model, table := branched(t), wave(250, 3)
	whole, err := model.Run(t.Context(), table)
	require.NoError(t, err)

	t.Run("in parts", func(t *testing.T) {
		state := model.NewState()
		tapped, err := model.Tap("scaled")
		require.NoError(t, err)
		_, err = tapped.Run(t.Context(), rows(table, 0, 101), graph.Advance(state))
		require.NoError(t, err)
		before := state.Clone()
		rest, err := model.Run(t.Context(), rows(table, 101, 250), graph.From(state))
		require.NoError(t, err)
		require.True(t, mat.EqualApprox(rows(whole, 101, 250), rest, 1e-10))
		require.Equal(t, before, state)
	})
	t.Run("in steps", func(t *testing.T) {
		stepper, err := model.NewStepper()
		require.NoError(t, err)
		state, out := model.NewState(), make([]float64, 2)
		for r := range 250 {
			require.NoError(t, stepper.Step(state, table.RawRowView(r), out))
			require.InDeltaSlice(t, whole.RawRowView(r), out, 1e-10)
		}
		require.Zero(t, testing.AllocsPerRun(50, func() {
			err = stepper.Step(state, table.RawRowView(0), out)
			_, _ = stepper.Observe(state, table.RawRowView(0), out)
			_, _ = stepper.Observe(state, table.RawRowView(1), out)
		}))
	})
	t.Run("in a ragged batch", func(t *testing.T) {
		tables := []mat.Matrix{nil}
		for n := 1; n < 130; n += 3 {
			tables = append(tables, rows(table, 0, n))
		}
		results, err := model.RunBatch(t.Context(), tables)
		require.NoError(t, err)
		require.True(t, results[0].IsEmpty())
		for i, result := range results[1:] {
			require.True(t, mat.EqualApprox(rows(whole, 0, 1+3*i), result, 1e-10))
		}
	})
}

func TestABatchOfForecastsEqualsEachAlone(t *testing.T) {
	model := branched(t)
	var histories, drivers []mat.Matrix
	for i := range 21 {
		history := wave(20+3*i, 3)
		history.Set(5+i, i%2, math.NaN())
		histories, drivers = append(histories, history), append(drivers, wave(6, 1))
	}
	futures, err := model.ForecastBatch(t.Context(), histories, 6, graph.Drivers(drivers...))
	require.NoError(t, err)
	for i, future := range futures {
		alone, err := model.Forecast(t.Context(), histories[i], 6, graph.Drivers(drivers[i]))
		require.NoError(t, err)
		require.True(t, mat.EqualApprox(alone, future, 1e-9), "sequence %d", i)
	}
}

func TestAnyNumberOfWorkersGivesTheSameBits(t *testing.T) {
	forecast := func(workers int) *mat.Dense {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
		future, err := branched(t).Forecast(t.Context(), wave(100, 3), 20, graph.Drivers(wave(20, 1)))
		require.NoError(t, err)
		return future
	}
	require.Equal(t, forecast(1), forecast(3))
}

func TestGapsTakeTheModelsOwnEstimate(t *testing.T) {
	model, table := branched(t), wave(60, 3)
	gappy := mat.DenseCopyOf(table)
	for _, at := range [][2]int{{0, 1}, {30, 0}, {40, 0}, {40, 1}, {41, 0}, {41, 1}, {42, 1}, {50, 2}} {
		gappy.Set(at[0], at[1], math.NaN())
	}
	estimates, err := model.Observe(t.Context(), gappy)
	require.NoError(t, err)
	require.Equal(t, 58, estimates.RawMatrix().Rows, "row 0 is a leading gap, and row 1 primes the loop")

	// The same by hand, in open loop.
	stepper, err := model.NewStepper()
	require.NoError(t, err)
	byHand, streamed := model.NewState(), model.NewState()
	in, out := mat.Row(nil, 1, table), make([]float64, 2)
	for r := range 60 {
		estimated, err := stepper.Observe(streamed, gappy.RawRowView(r), out)
		require.NoError(t, err)
		if require.Equal(t, r >= 2, estimated); !estimated {
			continue
		}
		require.InDeltaSlice(t, estimates.RawRowView(r-2), out, 1e-9)
		if r != 50 {
			in[2] = table.At(r, 2)
		}
		require.NoError(t, stepper.Step(byHand, in, out))
		require.InDeltaSlice(t, estimates.RawRowView(r-2), out, 1e-9, "row %d", r)
		for c := range 2 {
			if in[c] = gappy.At(r, c); math.IsNaN(in[c]) {
				in[c] = out[c]
			}
		}
	}
}

func TestAForecastContinuesInParts(t *testing.T) {
	model, table := branched(t), wave(230, 3)
	history, drivers := rows(table, 0, 200), mat.DenseCopyOf(table.Slice(200, 230, 2, 3))
	whole, err := model.Forecast(t.Context(), history, 30, graph.Drivers(drivers))
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(table.Slice(200, 230, 0, 2), whole, 0.01))

	state := model.NewState()
	_, err = model.Forecast(t.Context(), history, 10, graph.Drivers(rows(drivers, 0, 10)), graph.Advance(state))
	require.NoError(t, err)
	rest, err := model.Forecast(t.Context(), nil, 20, graph.Drivers(rows(drivers, 10, 30)), graph.From(state))
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(rows(whole, 10, 30), rest, 1e-10))

	_, err = model.Run(t.Context(), history, graph.Advance(state))
	require.NoError(t, err)
	_, err = model.Forecast(t.Context(), nil, 30, graph.Drivers(drivers), graph.From(state))
	require.ErrorContains(t, err, "pass the next observation as history")

	drivers.Set(3, 0, math.NaN())
	for want, options := range map[string][]graph.Option{
		"needs 30 future rows": nil,
		"want 30×1":            {graph.Drivers(rows(drivers, 0, 29))},
		"row 3, column 0":      {graph.Drivers(drivers)},
	} {
		_, err = model.Forecast(t.Context(), history, 30, options...)
		require.ErrorContains(t, err, want)
	}
	_, err = model.Run(t.Context(), history, graph.From(model.NewState()), graph.Advance(state))
	require.ErrorContains(t, err, "given twice")
	_, err = model.Forecast(t.Context(), history, math.MaxInt, graph.Drivers(drivers))
	require.ErrorContains(t, err, "GB of memory")
}

func TestOverflowNamesTheNodeAndKeepsTheGoodRows(t *testing.T) {
	one := mat.NewDense(1, 1, []float64{1})
	model := compile(t, func(g *graph.Graph) {
		unit := nodes.ESNLayer{Recurrent: mat.NewDense(1, 1, []float64{1.5}), InputWeights: one, Bias: new(false), Activation: nodes.Identity}
		g.Add("copy", nodes.Concatenate{}, g.Add("unit", unit, g.Add("u", nodes.Input{Width: 1})))
	})
	pulse := mat.NewDense(3000, 1, nil)
	pulse.Set(0, 0, 1)
	tables, states := []mat.Matrix{pulse}, []*graph.State{model.NewState()}
	for range 17 {
		tables, states = append(tables, mat.NewDense(3000, 1, nil)), append(states, model.NewState())
	}
	results, err := model.RunBatch(t.Context(), tables, graph.Advance(states...))
	var diverged *graph.DivergenceError
	require.ErrorAs(t, err, &diverged)
	require.Equal(t, "unit", diverged.Node)
	require.EqualValues(t, 1751, diverged.Step) // 1.5¹⁷⁵¹ is the first power beyond float64
	require.Equal(t, 1751, results[0].RawMatrix().Rows)
	require.InEpsilon(t, math.Pow(1.5, 1750), results[0].At(1750, 0), 1e-10)
	require.Equal(t, []int64{0, 3000}, []int64{states[0].Step, states[1].Step})
}

func TestARefusedStepLeavesTheState(t *testing.T) {
	model := compile(t, func(g *graph.Graph) {
		u := g.Add("u", nodes.Input{Width: 1})
		g.Add("x", nodes.ESNLayer{Units: 3}, u)
		g.Add("root", nodes.Power{Exponent: new(0.5), SignPreserving: new(false)}, u)
	})
	stepper, err := model.NewStepper()
	require.NoError(t, err)
	state, out := model.NewState(), make([]float64, 4)
	require.NoError(t, stepper.Step(state, []float64{1}, out))
	before := state.Clone()
	for _, in := range [][]float64{{math.NaN()}, {math.Inf(1)}, {1, 2}, {-1}} {
		require.Error(t, stepper.Step(state, in, out))
		require.Equal(t, before, state)
	}
	good, err := model.Run(t.Context(), mat.NewDense(3, 1, []float64{4, 9, -1}))
	require.ErrorContains(t, err, `node "root" failed at step 2`)
	require.InDeltaSlice(t, []float64{2, 3}, mat.Col(nil, 3, good), 1e-14)
}

func TestAStateFitsModelsThatDifferOnlyInFinalReadouts(t *testing.T) {
	build := func(units int) *graph.Model {
		return compile(t, func(g *graph.Graph) {
			u := g.Add("u", nodes.Input{Width: 1})
			g.Feed(g.Add("y", nodes.Readout{Width: 1}, g.Add("x", nodes.ESNLayer{Units: 8, LeakRate: new(1 / float64(units))}, g.Add("s", nodes.Standardize{}, u))), u)
		})
	}
	_, err := build(1).Run(t.Context(), wave(5, 1))
	require.ErrorIs(t, err, graph.ErrUnfitted)

	model := fit(t, build(1), wave(100, 1))
	state := model.NewState()
	require.NoError(t, fit(t, model, wave(70, 1)).CheckState(state))
	require.ErrorIs(t, fit(t, build(1), wave(70, 1)).CheckState(state), graph.ErrForeignState, "other scaling")
	require.ErrorIs(t, fit(t, build(2), wave(100, 1)).CheckState(state), graph.ErrForeignState, "another leak rate")
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	seen := 0
	_, err := branched(t).Run(ctx, wave(5000, 3), graph.Progress(func(done, _ int) { seen = done; cancel() }))
	require.ErrorIs(t, err, context.Canceled)
	require.Less(t, seen, 1000)
}
