package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// coupled has two reservoirs that read each other: a reads b one and three steps late.
func coupled(t *testing.T) *graph.Model {
	return compile(t, func(g *graph.Graph) {
		u := g.Add("u", nodes.Input{Width: 2})
		a := g.Add("a", nodes.ESNLayer{Units: 6}, u, g.Add("late", nodes.Delay{Lags: []int{1, 3}}, "squared"))
		b := g.Add("b", nodes.ESNLayer{Units: 4}, a, g.Add("products", nodes.NLAT1{}, u))
		g.Add("squared", nodes.Power{}, b)
		g.Add("both", nodes.Concatenate{}, a, b)
	})
}

func TestReservoirsOnALoopFollowTheirEquations(t *testing.T) {
	model, table := coupled(t), wave(2500, 2) // several tiles
	got, products := output(t, model, table), output(t, model, table, "products")
	step := func(name string, state []float64, in ...[]float64) []float64 {
		w, err := model.Weights(name)
		require.NoError(t, err)
		u := append(append([]float64{}, in[0]...), in[1]...)
		next := make([]float64, len(state))
		for i := range next {
			next[i] = w["bias"].At(i, 0)
			for j, x := range state {
				next[i] += w["recurrent"].At(i, j) * x
			}
			for j, x := range u {
				next[i] += w["input"].At(i, j) * x
			}
			next[i] = math.Tanh(next[i])
		}
		return next
	}
	a, b, squares := make([]float64, 6), make([]float64, 4), mat.NewDense(103, 4, nil)
	for r := range 100 {
		a = step("a", a, table.RawRowView(r), append(mat.Row(nil, r+2, squares), squares.RawRowView(r)...))
		b = step("b", b, a, products.RawRowView(r))
		for c, x := range b {
			squares.Set(r+3, c, x*x)
		}
		require.InDeltaSlice(t, append(a[:6:6], b...), got.RawRowView(r), 1e-9)
	}

	state := model.NewState()
	_, err := model.Run(t.Context(), rows(table, 0, 1100), graph.Advance(state))
	require.NoError(t, err)
	rest, err := model.Run(t.Context(), rows(table, 1100, 2500), graph.From(state))
	require.NoError(t, err)
	require.True(t, mat.Equal(rows(got, 1100, 2500), rest))
}

// counter is a node that notes the most rows that it gets at once.
type counter struct {
	most *int `setting:"-"`
}

func (c counter) Build([]graph.Port, graph.Seed) (graph.Op, error) { return c, nil }
func (counter) Port() graph.Port                                   { return graph.Port{Width: 1} }
func (counter) Init() []float64                                    { return nil }
func (c counter) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		*c.most = max(*c.most, copy(out.Data, in[0].Data))
		return nil
	}
}

func TestOnlyTheLoopGoesARowAtATime(t *testing.T) {
	var before, on, after int
	model := compile(t, func(g *graph.Graph) {
		u := g.Add("before", counter{&before}, g.Add("u", nodes.Input{Width: 1}))
		sum := g.Add("sum", nodes.Add{}, u, g.Add("late", nodes.Delay{}, "on"))
		g.Add("after", counter{&after}, g.Add("on", counter{&on}, sum))
	})
	require.Equal(t, []float64{1, 3, 6, 10}, output(t, model, mat.NewDense(4, 1, []float64{1, 2, 3, 4})).RawMatrix().Data)
	require.Equal(t, []int{4, 1, 4}, []int{before, on, after})

	stepper, err := model.NewStepper()
	require.NoError(t, err)
	state, row := model.NewState(), []float64{0}
	require.Zero(t, testing.AllocsPerRun(10, func() { _ = stepper.Step(state, row, row) }))
}

func TestALoopThatOverflowsReturnsItsGoodRows(t *testing.T) {
	model := compile(t, func(g *graph.Graph) {
		sum := g.Add("sum", nodes.Add{}, g.Add("u", nodes.Input{Width: 1}), g.Add("late", nodes.Delay{}, "square"))
		g.Add("square", nodes.Power{}, sum)
		g.Output(sum)
	})
	out, err := model.Run(t.Context(), mat.NewDense(6, 1, []float64{1e50, 0, 0, 0, 0, 0}))
	failure := diverged(t, err)
	require.Equal(t, "square", failure.Node)
	require.EqualValues(t, 2, failure.Step)
	require.InEpsilonSlice(t, []float64{1e50, 1e100}, out.RawMatrix().Data, 1e-12)
}

func TestLoopsThatCannotRunAreRefused(t *testing.T) {
	for _, c := range []struct {
		want        string
		node, delay graph.Node
	}{
		{"cycle late -> n -> late", nodes.Add{}, nodes.Delay{Lags: []int{0, 1}}},
		{"cycle late -> n -> late", nodes.Add{}, nodes.Delay{Hold: true}},
		{`closes a loop from "n", whose width depends on its own`, nodes.Concatenate{}, nodes.Delay{}},
		{`closes a loop from "n", whose width cannot be worked out`, nodes.Power{}, nodes.Delay{}},
	} {
		g := graph.New(1)
		g.Add("n", c.node, g.Add("u", nodes.Input{Width: 1}), g.Add("late", c.delay, "n"))
		_, err := g.Compile()
		require.ErrorContains(t, err, c.want)
	}
}
