package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func TestOneCellForecastsBothRings(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 400))
	var small, large float64
	_, err := fmt.Sscanf(out.String(), "16 cells: valid for %f Lyapunov times\n32 cells: valid for %f", &small, &large)
	require.NoError(t, err)
	require.Greater(t, min(small, large), 1.5)
}

// The experiment kuramoto-tied measures the factory, and so this ring.
func TestTheRingIsTheTiedFactory(t *testing.T) {
	want, err := factories.ParallelESN{
		Base: factories.Base{FeedbackSize: 128, OutputSize: 128}, Tied: true,
		Reservoir: nodes.ESNLayer{Units: 50, Topology: weights.RandomSparse{Connections: 3}, SpectralRadius: new(0.1), InputScale: new(0.2), InputNoise: 1e-3},
	}.Build(1)
	require.NoError(t, err)
	got, err := ring(16, 50)
	require.NoError(t, err)
	require.Len(t, got.Plan().Nodes, len(want.Plan().Nodes))
	for i, v := range want.Plan().Nodes {
		own := got.Plan().Nodes[i]
		require.Equal(t, []any{v.Name, v.In, v.Sites, v.Port, v.Weights()}, []any{own.Name, own.In, own.Sites, own.Port, own.Weights()})
	}
}
