package graph_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// cell is a reservoir and its squares, for an input of that width, or of any if it is 0.
func cell(width int) *graph.Graph {
	g := graph.New(7)
	g.Add("squared", nodes.SelectivePower{}, g.Add("reservoir", nodes.ESNLayer{Units: 70}, g.Add("u", nodes.Input{Width: width})))
	return g
}

func output(t *testing.T, model *graph.Model, table mat.Matrix, taps ...string) *mat.Dense {
	t.Helper()
	if len(taps) > 0 {
		var err error
		model, err = model.Tap(taps...)
		require.NoError(t, err)
	}
	out, err := model.Run(t.Context(), table)
	require.NoError(t, err)
	return out
}

func TestAPartIsItsNodesUnderScopedNames(t *testing.T) {
	nested := compile(t, func(g *graph.Graph) {
		pair := graph.New(9)
		pair.AddPart("second", cell(0), pair.AddPart("first", cell(2), pair.Add("u", nodes.Input{})))
		g.AddPart("pair", pair, g.Add("x", nodes.Input{Width: 2}))
	})
	flat := compile(t, func(g *graph.Graph) {
		x := g.Add("x", nodes.Input{Width: 2})
		for _, scope := range []string{"pair/first/", "pair/second/"} {
			x = g.Add(scope+"squared", nodes.SelectivePower{}, g.Add(scope+"reservoir", nodes.ESNLayer{Units: 70}, x))
		}
	})
	require.Equal(t, flat.Fingerprint(), nested.Fingerprint())
	require.Equal(t, output(t, flat, wave(9, 2)), output(t, nested, wave(9, 2)))
	require.Equal(t, "pair/first", nested.Plan().Nodes[1].Scope())
	require.Empty(t, nested.Plan().Nodes[0].Scope())
	_, err := nested.Tap("pair/first")
	require.ErrorContains(t, err, `"pair/first" is a part; name one of its nodes, such as "pair/first/squared"`)
}

func TestAFittedModelKeepsItsWeightsAsAPart(t *testing.T) {
	fitted := branched(t)
	whole := compile(t, func(g *graph.Graph) {
		g.AddPart("old", fitted, g.Add("x", nodes.Input{Width: 2}), g.Add("d", nodes.Input{Width: 1}))
		require.ErrorContains(t, g.Set("old/left.units", "3"), "brings its weights")
	})
	require.Empty(t, whole.Plan().Feeds)
	require.Equal(t, output(t, fitted, wave(9, 3)), output(t, whole, wave(9, 3)))
}

// ring ties a cell to each column.
func ring(t *testing.T, sites int, changes ...string) *graph.Model {
	return compile(t, func(g *graph.Graph) {
		x, cells := g.Add("x", nodes.Input{Width: sites}), make([]graph.Ref, sites)
		for k := range cells {
			cells[k] = g.AddPart(fmt.Sprint("cell", k), cell(1), g.Add(fmt.Sprint("column", k), nodes.Select{Columns: []int{k}}, x))
		}
		g.Tie(cells...)
		for k := 0; k < len(changes); k += 2 {
			require.NoError(t, g.Set(changes[k], changes[k+1]))
		}
	})
}

func TestTiedSitesShareWeightsAndNotStates(t *testing.T) {
	const sites = 11 // a full batch, and three that run apart
	model, alone, table := ring(t, sites), ring(t, 1), wave(40, sites)
	first, err := model.Node("cell0/reservoir")
	require.NoError(t, err)
	for k := range sites {
		site, err := model.Node(fmt.Sprintf("cell%d/reservoir", k))
		require.NoError(t, err)
		require.Same(t, first.Op, site.Op)
		want := output(t, alone, table.ColView(k))
		require.True(t, mat.EqualApprox(want, output(t, model, table, fmt.Sprintf("cell%d/squared", k)), 1e-12))
	}
	require.Equal(t, sites*5, ring(t, sites, "cell3/reservoir.units", "5").OutputWidth())
}

func TestTiedSitesHaveTheirOwnNoise(t *testing.T) {
	model := ring(t, 2, "cell0/reservoir.input_noise", "0.1")
	pass := graph.Pass{Taps: model.Plan().Outputs, Training: true}
	require.NoError(t, model.Stream(t.Context(), pass, []graph.Sequence{{Rows: mat.NewDense(3, 2, nil)}}, func(tile *graph.Tile) error {
		require.NotEqual(t, tile.Taps[0].Data, tile.Taps[1].Data)
		return nil
	}))
}

func TestMistakesWithPartsGiveScopedNames(t *testing.T) {
	two := cell(0)
	two.Output("reservoir", "squared")
	for want, wire := range map[string]func(g *graph.Graph){
		`node "c": the part reads 1 input ["c/u"], and got 2`:            func(g *graph.Graph) { g.AddPart("c", cell(0), "x", "y") },
		`node "c": the part reads 1 input ["c/u"], and got 0`:            func(g *graph.Graph) { g.AddPart("c", cell(0)) },
		`node "c/u": has width 3, but the part is given "x" of width 1`:  func(g *graph.Graph) { g.AddPart("c", cell(3), "x") },
		`node "c": the part is nil`:                                      func(g *graph.Graph) { g.AddPart("c", (*graph.Model)(nil), "x") },
		`the part "c" has the outputs ["c/reservoir" "c/squared"]; name`: func(g *graph.Graph) { g.Add("p", nodes.Power{}, g.AddPart("c", two, "x")) },
		`cycle c/u -> c/reservoir -> c/squared -> c -> c/u; only a Feed`: func(g *graph.Graph) { g.AddPart("c", cell(0), "c") },
		`node "b/reservoir": reads inputs of widths [2], but is tied to "a/reservoir", which reads [1]`: func(g *graph.Graph) {
			g.Tie(g.AddPart("a", cell(0), "x"), g.AddPart("b", cell(0), "y"))
		},
		`node "b": is tied to "a", but has other settings`: func(g *graph.Graph) {
			g.Tie(g.Add("a", nodes.ESNLayer{Units: 4}, "x"), g.Add("b", nodes.ESNLayer{Units: 5}, "x"))
		},
		`node "x": is tied to "a", but they do not hold the same nodes`: func(g *graph.Graph) { g.Tie(g.AddPart("a", cell(0), "x"), "x") },
		`Tie: unknown node "z"`:                                   func(g *graph.Graph) { g.Tie("x", "z") },
		`node "z": is an Input`:                                   func(g *graph.Graph) { g.Tie("x", g.Add("z", nodes.Input{Width: 1})) },
		`node "x": is not a readout, so it cannot be an observer`: func(g *graph.Graph) { g.Observer("x") },
	} {
		g := graph.New(1)
		g.Add("x", nodes.Input{Width: 1})
		g.Add("y", nodes.Input{Width: 2})
		wire(g)
		_, err := g.Compile()
		require.ErrorContains(t, err, want)
	}
}

type refusedBackend struct{}

func (refusedBackend) Load(*graph.Task) (graph.Executor, error) { return nil, errors.New("loaded") }

func TestABackEndIsNotGivenTiesOrLoops(t *testing.T) {
	for _, model := range []*graph.Model{ring(t, 2), coupled(t)} {
		_, err := model.On(refusedBackend{}).Run(t.Context(), wave(3, 2))
		require.ErrorContains(t, err, "run this model on the CPU")
	}
}

func TestResultsAndWeightsByName(t *testing.T) {
	model := compile(t, func(g *graph.Graph) {
		x := g.Add("x", nodes.Input{Width: 2})
		g.Add("a", nodes.ESNLayer{Units: 3}, x)
		g.Add("b", nodes.ESNLayer{Units: 4}, x)
	})
	all := output(t, model, wave(5, 2))
	b, err := model.Output(all, "b")
	require.NoError(t, err)
	require.True(t, mat.Equal(output(t, model, wave(5, 2), "b"), b))
	_, err = model.Output(all, "x")
	require.ErrorContains(t, err, "Tap makes it one")
	_, err = model.Output(b, "a")
	require.ErrorContains(t, err, "the result has 4 columns, and the model gives 7")

	weights, err := model.Weights("b")
	require.NoError(t, err)
	units, inputs := weights["input"].Dims()
	require.Equal(t, []int{4, 2}, []int{units, inputs})
}
