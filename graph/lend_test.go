package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func TestOnlyWeightsThatWouldBeDrawnAgainAreLent(t *testing.T) {
	build := func(seed uint64, radius float64) *graph.Model {
		g := graph.New(seed)
		g.Add("x", nodes.ESNLayer{Units: 10, SpectralRadius: &radius}, g.Add("u", nodes.Input{Width: 1}))
		model, err := g.Compile()
		require.NoError(t, err)
		return model
	}
	op := func(m *graph.Model) graph.Op { return m.Plan().Nodes[1].Op }
	first := build(1, 0.9)
	stop := first.Lend()
	require.Same(t, op(first), op(build(1, 0.9)))
	require.NotSame(t, op(first), op(build(2, 0.9)))
	require.NotSame(t, op(first), op(build(1, 0.5)))
	stop()
	require.NotSame(t, op(first), op(build(1, 0.9)))

	changed, err := first.Replace(map[string]graph.Built{"x": {Op: op(build(2, 0.9))}})
	require.NoError(t, err)
	stop = changed.Lend()
	defer stop()
	require.Equal(t, first.Fingerprint(), build(1, 0.9).Fingerprint())
}
