package trainers_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// driven returns a table of y[t] = y[t-1]/2 + tanh(d[t]) + noise and d, with gaps.
func driven(rows int) *mat.Dense {
	table := whiteNoise(rows, 2, 1)
	for r := 1; r < rows; r++ {
		table.Set(r, 0, table.At(r-1, 0)/2+math.Tanh(table.At(r, 1))+0.05*table.At(r, 0))
	}
	table.Set(0, 1, math.NaN())
	table.Set(250, 1, math.NaN())
	return table
}

// drivenModel has its scalers fitted to the table.
func drivenModel(t *testing.T, table mat.Matrix, base factories.Base, layer nodes.ESNLayer) *graph.Model {
	t.Helper()
	base.FeedbackSize, base.OutputSize, base.DriverSize, layer.Units = 1, 1, 1, 30
	model, err := factories.ClassicESN{Base: base, Reservoir: layer}.Build(1)
	require.NoError(t, err)
	model, err = trainers.Prepare(t.Context(), model, trainers.Series(table), trainers.Options{})
	require.NoError(t, err)
	return model
}

func requireAlike(t *testing.T, want, got *graph.Model, table mat.Matrix) {
	t.Helper()
	a, err := want.Observe(t.Context(), table)
	require.NoError(t, err)
	b, err := got.Observe(t.Context(), table)
	require.NoError(t, err)
	require.InDeltaSlice(t, a.RawMatrix().Data, b.RawMatrix().Data, 1e-7)
}

func TestAStreamInChunksEqualsOneFit(t *testing.T) {
	table := driven(1200)
	table.Set(499, 0, math.NaN())
	model := drivenModel(t, table, factories.Base{ReadoutBias: new(false)}, nodes.ESNLayer{StateNoise: 0.01})
	want, whole := mustFit(t, model, trainers.Series(table), trainers.Options{})

	partial, err := trainers.NewPartial(model, trainers.Options{})
	require.NoError(t, err)
	state := model.NewState()
	for top := 0; top < 1200; top += 50 {
		chunk := trainers.Sequence{Inputs: table.Slice(top, top+50, 0, 2)}
		spoilt := mat.DenseCopyOf(chunk.Inputs)
		spoilt.Set(40, 1, math.Inf(1))
		require.Error(t, partial.Continue(t.Context(), state, trainers.Sequence{Inputs: spoilt}))
		require.NoError(t, partial.Continue(t.Context(), state, chunk))
		if top == 0 {
			_, _, err = partial.Fit(t.Context(), model)
			require.ErrorContains(t, err, "fell in the washout")
		}
	}
	got, report, err := partial.Fit(t.Context(), model)
	require.NoError(t, err)
	requireAlike(t, want, got, table)
	require.Equal(t, whole.Heads[0].Rows, report.Heads[0].Rows)
	require.Equal(t, []int{1, 1200, 1}, []int{report.Sequences, report.Rows, report.Leading})
	require.NoError(t, got.CheckState(state))
}

func TestPartialFitsMerge(t *testing.T) {
	a, b, c := driven(400), driven(500), driven(600)
	model := drivenModel(t, a, factories.Base{}, nodes.ESNLayer{})
	_, report := mustFit(t, model, trainers.Series(a), trainers.Options{Partial: true})
	other, err := trainers.NewPartial(model, trainers.Options{})
	require.NoError(t, err)
	require.NoError(t, other.Add(t.Context(), trainers.Series(b)))
	require.NoError(t, report.Partial.Merge(other))
	require.NoError(t, report.Partial.Add(t.Context(), trainers.Series(c)))

	// The sums serve a model with another penalty too.
	for _, model := range []*graph.Model{model, drivenModel(t, a, factories.Base{ReadoutAlpha: new(3.0)}, nodes.ESNLayer{})} {
		want, whole := mustFit(t, model, trainers.Series(a, b, c), trainers.Options{})
		got, merged, err := report.Partial.Fit(t.Context(), model)
		require.NoError(t, err)
		requireAlike(t, want, got, c)
		require.Equal(t, whole.Heads[0].Rows, merged.Heads[0].Rows)
	}

	for _, foreign := range []*graph.Model{drivenModel(t, b, factories.Base{}, nodes.ESNLayer{}), drivenModel(t, a, factories.Base{}, nodes.ESNLayer{LeakRate: new(0.5)})} {
		_, _, err = other.Fit(t.Context(), foreign)
		require.ErrorIs(t, err, trainers.ErrForeignFit)
		stranger, err := trainers.NewPartial(foreign, trainers.Options{})
		require.NoError(t, err)
		require.ErrorIs(t, stranger.Merge(other), trainers.ErrForeignFit)
		require.ErrorIs(t, stranger.Continue(t.Context(), model.NewState(), trainers.Sequence{Inputs: a}), graph.ErrForeignState)
	}
}

func TestPartialFitsRefuse(t *testing.T) {
	factory := factories.Classifier{InputSize: 1, Classes: 2, Reservoir: nodes.ESNLayer{Units: 20}}
	start := func() (*graph.Model, *trainers.Partial, error) {
		model, err := factory.Build(1)
		require.NoError(t, err)
		partial, err := trainers.NewPartial(model, trainers.Options{})
		return model, partial, err
	}
	_, _, err := start()
	require.ErrorContains(t, err, "call trainers.Prepare")

	factory.Standardize = new(false)
	model, partial, err := start()
	require.NoError(t, err)
	require.ErrorContains(t, partial.Continue(t.Context(), model.NewState(), trainers.Sequence{Inputs: col(1, 2)}), "whole sequences")

	factory.ReadoutObjective = solvers.Logistic{}
	_, _, err = start()
	require.ErrorIs(t, err, nodes.ErrNoMerge)
}

func ExamplePartial() {
	ctx := context.Background()
	chunks := []mat.Matrix{sine(0, 500), sine(500, 500), sine(1000, 500)}
	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}, Reservoir: nodes.ESNLayer{Units: 50}}.Build(1)
	if err != nil {
		log.Fatal(err)
	}

	model, err = trainers.Prepare(ctx, model, trainers.Series(chunks[0]), trainers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	partial, err := trainers.NewPartial(model, trainers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	state := model.NewState()
	for _, chunk := range chunks {
		err = partial.Continue(ctx, state, trainers.Sequence{Inputs: chunk})
		if err != nil {
			log.Fatal(err)
		}
	}
	fitted, report, err := partial.Fit(ctx, model)
	if err != nil {
		log.Fatal(err)
	}

	next, err := fitted.Forecast(ctx, nil, 1, graph.From(state))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rows; forecast %.3f, truth %.3f\n", report.Heads[0].Rows.Used, next.At(0, 0), sine(1500, 1).At(0, 0))
	// Output: 1299 rows; forecast -1.000, truth -1.000
}

func sine(first, rows int) *mat.Dense {
	return tabulate(rows, func(r int) float64 { return math.Sin(0.2 * float64(first+r)) })
}

// One head's rows are held and then added, and several heads' are fitted apart.
func TestARefusedPartChangesNoHead(t *testing.T) {
	x := whiteNoise(40, 2, 1)
	for _, heads := range [][]string{{"a"}, {"a", "b"}} {
		g := graph.New(1)
		u := g.Add("u", nodes.Input{Width: 2})
		good := trainers.Sequence{Inputs: x, Targets: map[string]mat.Matrix{}}
		for _, name := range heads {
			g.Add(name, nodes.Readout{Width: 1}, u)
			good.Targets[name] = whiteNoise(40, 1, 2)
		}
		model, err := g.Compile()
		require.NoError(t, err)
		spoilt, huge := trainers.Sequence{Inputs: whiteNoise(40, 2, 3), Targets: maps.Clone(good.Targets)}, whiteNoise(40, 1, 2)
		huge.Set(39, 0, 1e200)
		spoilt.Targets[heads[len(heads)-1]] = huge

		partial, err := trainers.NewPartial(model, trainers.Options{})
		require.NoError(t, err)
		require.NoError(t, partial.Add(t.Context(), trainers.Sequences{good}))
		require.ErrorContains(t, partial.Add(t.Context(), trainers.Sequences{good, spoilt}), "too large to square")
		require.NoError(t, partial.Add(t.Context(), trainers.Sequences{good}))
		got, report, err := partial.Fit(t.Context(), model)
		require.NoError(t, err)
		want, _ := mustFit(t, model, trainers.Sequences{good, good}, trainers.Options{})
		requireAlike(t, want, got, x)
		require.Equal(t, 80, report.Heads[0].Rows.Used)
	}
}
