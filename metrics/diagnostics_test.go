package metrics_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

func ExampleMemoryCapacity() {
	model, err := factories.HeadlessESN{
		FeedbackSize: 1,
		Reservoir:    nodes.ESNLayer{Units: 20, Topology: weights.DelayLine{}, Activation: nodes.Identity, InputWeights: mat.NewVecDense(20, append([]float64{1}, make([]float64, 19)...))},
	}.Build(1)
	if err != nil {
		log.Fatal(err)
	}
	total, byLag, err := metrics.MemoryCapacity{}.Measure(context.Background(), model)
	fmt.Printf("%.1f %.1f %v\n", total, byLag[17:21], err)
	// Output: 19.0 [1.0 1.0 0.0 0.0] <nil>
}

func reservoir(t *testing.T, node graph.Node) *graph.Model {
	g := graph.New(1)
	g.Add("x", node, g.Add("u", nodes.Input{Width: 1}))
	model, err := g.Compile()
	require.NoError(t, err)
	return model
}

func generate(t *testing.T, system systems.System, rows int) *mat.Dense {
	data, err := systems.Generate(system, rows)
	require.NoError(t, err)
	return data
}

// A linear ring of n units and weight r has the capacity n - 1 + r²ⁿ.
func TestCapacityOfARing(t *testing.T) {
	ring := nodes.ESNLayer{Units: 11, Topology: weights.Cycle{}, SpectralRadius: new(0.97), Activation: nodes.Identity}
	total, _, err := metrics.MemoryCapacity{Lags: 150}.Measure(t.Context(), reservoir(t, ring))
	require.NoError(t, err)
	require.InDelta(t, 10+math.Pow(0.97, 22), total, 0.2)

	total, _, err = metrics.MemoryCapacity{}.Measure(t.Context(), reservoir(t, nodes.ESNLayer{Units: 3, InputScale: new(0.0), Bias: new(false)}))
	require.NoError(t, err)
	require.Zero(t, total)
}

func TestChanceAddsNoCapacity(t *testing.T) {
	total, _, err := metrics.MemoryCapacity{Lags: 500, Rows: 2500}.Measure(t.Context(), reservoir(t, nodes.Delay{Lags: []int{2}}))
	require.NoError(t, err)
	require.InDelta(t, 1, total, 0.1) // the 500 chance terms sum to 1 more
}

func TestASpikingNodeHasNoExponents(t *testing.T) {
	_, err := metrics.Lyapunov{}.Conditional(t.Context(), reservoir(t, nodes.Liquid{Units: 20}), generate(t, systems.Logistic{}, 1500))
	require.ErrorContains(t, err, "has a state that jumps")
}

func TestCapacityDoesNotDependOnTheScaler(t *testing.T) {
	capacity := func(model *graph.Model) float64 {
		tapped, err := model.Tap("reservoir")
		require.NoError(t, err)
		total, _, err := metrics.MemoryCapacity{Rows: 2000}.Measure(t.Context(), tapped)
		require.NoError(t, err)
		return total
	}
	table := generate(t, systems.Logistic{}, 300)
	table.Apply(func(_, _ int, v float64) float64 { return 1000 + 100*v }, table)
	var want float64
	for _, before := range [][]graph.Node{nil, {nodes.Standardize{}}, {nodes.Log{}, nodes.Standardize{}}} {
		g := graph.New(1)
		input := g.Add("u", nodes.Input{Width: 1})
		last := input
		for i, node := range before {
			last = g.Add(fmt.Sprint("transform", i), node, last)
		}
		g.Feed(g.Add("y", nodes.Readout{Width: 1}, g.Add("reservoir", nodes.ESNLayer{Units: 30}, last)), input)
		model, err := g.Compile()
		require.NoError(t, err)
		fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(table), trainers.Options{})
		require.NoError(t, err)
		if before == nil {
			want = capacity(model)
		}
		require.InDelta(t, want, capacity(fitted), 1e-6)
	}
}

func TestConditionalExponents(t *testing.T) {
	table := generate(t, systems.Logistic{}, 1500)
	linear := nodes.ESNLayer{Recurrent: mat.NewDense(3, 3, []float64{0.2, 0, 0, 1, -0.9, 0, 0, 1, 0.5}), Activation: nodes.Identity}
	exponents, err := metrics.Lyapunov{}.Conditional(t.Context(), reservoir(t, linear), table)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{math.Log(0.9), math.Log(0.5), math.Log(0.2)}, exponents, 1e-5)

	// The integrator's clock is no variable, and adds no exponent of 0.
	relax := nodes.ODE{Start: []float64{0, 0}, F: func(dx, x, u []float64, _ float64) { dx[0], dx[1] = u[0]-x[0], u[0]-2*x[1] }}
	exponents, err = metrics.Lyapunov{Count: 2, Dt: 0.1}.Conditional(t.Context(), reservoir(t, nodes.ODEReservoir{Dynamics: relax, Window: new(0.1)}), table)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{-1, -2}, exponents, 1e-3)

	exponents, err = metrics.Lyapunov{Count: 2}.Conditional(t.Context(), reservoir(t, nodes.Delay{Lags: []int{2}}), table)
	require.NoError(t, err)
	require.Less(t, exponents[0], -5.0, "a delay line forgets altogether")
}

func TestEchoStatesAreLostAtALargeRadius(t *testing.T) {
	table := generate(t, systems.Logistic{}, 1200)
	for radius, forgets := range map[float64]bool{0.8: true, 4: false} {
		model := reservoir(t, nodes.ESNLayer{Units: 100, SpectralRadius: &radius})
		index, err := metrics.EchoStateIndex{Starts: 2}.Measure(t.Context(), model, table)
		require.NoError(t, err)
		exponents, err := metrics.Lyapunov{Count: 1}.Conditional(t.Context(), model, table)
		require.NoError(t, err)
		states, err := model.Run(t.Context(), table)
		require.NoError(t, err)
		saturation, err := metrics.Saturation(states, 0.9)
		require.NoError(t, err)
		require.Equal(t, []bool{forgets, forgets, forgets}, []bool{index < 1e-9, exponents[0] < 0, saturation < 0.2}, "radius %v", radius)
	}
}

// Hénon's exponents are 0.419 and log(0.3) less that, in any units.
func TestSpectrumOfAFittedHenonMap(t *testing.T) {
	for _, scale := range []float64{1, 1e9, 1e-9} {
		data := generate(t, systems.Henon{}, 500)
		data.Apply(func(_, _ int, v float64) float64 { return scale * (v + 5) }, data)
		model, err := factories.NGRC{Base: factories.Base{FeedbackSize: 2, OutputSize: 2}, Taps: 1}.Build(1)
		require.NoError(t, err)
		fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(data), trainers.Options{})
		require.NoError(t, err)
		exponents, err := metrics.Lyapunov{Count: 2, Steps: 20000}.Spectrum(t.Context(), fitted, data)
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{0.419, math.Log(0.3) - 0.419}, exponents, 0.01)
		dimension, err := metrics.KaplanYorke(exponents)
		require.NoError(t, err)
		require.InDelta(t, 1.258, dimension, 0.01)

		_, err = metrics.Lyapunov{}.Spectrum(t.Context(), fitted, data)
		require.ErrorContains(t, err, "only 2 variables")
		_, err = metrics.Lyapunov{Count: 1}.Spectrum(t.Context(), model, data)
		require.ErrorIs(t, err, graph.ErrUnfitted)
	}
}

func TestKaplanYorke(t *testing.T) {
	for want, exponents := range map[float64][]float64{0: {-1, -2}, 1: {0, -3}, 2.25: {-4, 1, 0}} {
		got, err := metrics.KaplanYorke(exponents)
		require.NoError(t, err)
		require.InDelta(t, want, got, 1e-15)
	}
}

func TestBadDiagnostics(t *testing.T) {
	ctx, model, table := t.Context(), reservoir(t, nodes.ESNLayer{Units: 5}), generate(t, systems.Logistic{}, 100)
	second := func(_ any, err error) error { return err }
	_, _, tooFew := metrics.MemoryCapacity{Rows: 100}.Measure(ctx, model)
	for want, err := range map[string]error{
		"no Feed edge":        second(metrics.Lyapunov{}.Spectrum(ctx, model, table)),
		"twice the transient": second(metrics.Lyapunov{}.Conditional(ctx, model, table)),
		"a model and some":    second(metrics.Lyapunov{}.Spectrum(ctx, nil, nil)),
		"has 100 columns":     second(metrics.EchoStateIndex{}.Measure(ctx, model, table.T())),
		"than the transient":  second(metrics.EchoStateIndex{}.Measure(ctx, model, table)),
		"find more":           second(metrics.KaplanYorke([]float64{1, 0})),
		"has NaN":             second(metrics.Saturation(mat.NewDense(1, 1, []float64{math.NaN()}), 0.9)),
		"too few":             tooFew,
	} {
		require.ErrorContains(t, err, want)
	}
}

// A linear unit of weight 0.99 keeps that share of its disturbance at each step.
func TestEchoIndexOfALongTable(t *testing.T) {
	const units, rows, transient = 600, 500, 230
	decay := mat.NewDiagDense(units, slices.Repeat([]float64{0.99}, units))
	model, table := reservoir(t, nodes.ESNLayer{Recurrent: decay, Activation: nodes.Identity}), generate(t, systems.Logistic{}, rows)
	index, err := metrics.EchoStateIndex{Starts: 17, Transient: new(transient)}.Measure(t.Context(), model, table)
	require.NoError(t, err)
	kept := (math.Pow(0.99, transient+1) - math.Pow(0.99, rows+1)) / 0.01 / (rows - transient)
	require.InEpsilon(t, math.Sqrt(units/3)*kept, index, 0.01)

	exponents, err := metrics.Lyapunov{Transient: new(5)}.Conditional(t.Context(), model, table.Slice(0, 30, 0, 1))
	require.NoError(t, err)
	require.InDeltaSlice(t, slices.Repeat([]float64{math.Log(0.99)}, 3), exponents, 1e-5)

	table.Set(rows-1, 0, math.NaN())
	_, err = metrics.EchoStateIndex{Starts: 1, Transient: new(0)}.Measure(t.Context(), model, table)
	require.ErrorContains(t, err, "row 499")
}
