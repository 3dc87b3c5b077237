package graph_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// apart is a layer that the scheduler cannot join to another.
type apart struct {
	nodes.ESNLayer `setting:",inline"`
}

func (n apart) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	op, err := n.ESNLayer.Build(in, seed)
	return struct{ graph.Op }{op}, err
}

func TestSmallLayersGiveTheSameJoinedOrApart(t *testing.T) {
	build := func(as func(nodes.ESNLayer) graph.Node) *graph.Model {
		return fit(t, compile(t, func(g *graph.Graph) {
			u, d := g.Add("u", nodes.Input{Width: 2}), g.Add("d", nodes.Input{Width: 1})
			reads := [][]graph.Ref{{u}, {d, u}, {u, d}, {u, u}, {d}}
			var layers []graph.Ref
			for i := range 14 {
				layer := nodes.ESNLayer{Units: 1 + i, LeakRate: new(1 / float64(1+i%3))}
				switch i {
				case 5, 6:
					layer.Activation = nodes.Sigmoid
				case 9:
					layer.StateNoise = 0.01
				}
				layers = append(layers, g.Add(fmt.Sprint("x", i), as(layer), reads[i%len(reads)]...))
			}
			deep := g.Add("deep", as(nodes.ESNLayer{Units: 5}), g.Add("squared", nodes.Power{}, layers[2]))
			y := g.Add("y", nodes.Readout{Width: 2}, g.Add("all", nodes.Concatenate{}, append(layers[1:], deep)...))
			g.Feed(y, u)
			g.Output(y, layers[0])
		}), wave(400, 3))
	}
	var histories, drivers []mat.Matrix
	for i := range 17 {
		histories, drivers = append(histories, wave(60+i, 3)), append(drivers, wave(66+i, 3).Slice(60+i, 66+i, 2, 3))
	}
	want, err := build(func(n nodes.ESNLayer) graph.Node { return apart{n} }).ForecastBatch(t.Context(), histories, 6, graph.Drivers(drivers...))
	require.NoError(t, err)
	joined := build(func(n nodes.ESNLayer) graph.Node { return n })
	for _, count := range []int{1, 17} {
		got, err := joined.ForecastBatch(t.Context(), histories[:count], 6, graph.Drivers(drivers[:count]...))
		require.NoError(t, err)
		for i := range got {
			require.True(t, mat.EqualApprox(want[i], got[i], 1e-8), "sequence %d of %d", i, count)
		}
	}
}

func TestAJoinedLayerThatOverflowsIsNamed(t *testing.T) {
	model := compile(t, func(g *graph.Graph) {
		u := g.Add("u", nodes.Input{Width: 1})
		for i, growth := range []float64{0.5, 1e200, 0.5} {
			g.Add(fmt.Sprint("x", i), nodes.ESNLayer{Recurrent: mat.NewDiagDense(2, []float64{0, growth}),
				InputWeights: mat.NewDense(2, 1, []float64{1, 1e200}), Bias: new(false), Activation: nodes.Identity}, u)
		}
	})
	good, err := model.Run(t.Context(), mat.NewDense(3, 1, []float64{1, 1, 1}))
	require.Equal(t, &graph.DivergenceError{Node: "x1", Step: 1, Column: 1, Value: math.Inf(1)}, diverged(t, err))
	require.Equal(t, []float64{1, 1e200, 1, 1e200, 1, 1e200}, good.RawMatrix().Data)
}

func diverged(t *testing.T, err error) (found *graph.DivergenceError) {
	t.Helper()
	require.ErrorAs(t, err, &found)
	return found
}
