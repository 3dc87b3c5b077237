package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/nodes"
)

func TestPoolsConform(t *testing.T) {
	for _, node := range []graph.Node{nodes.PoolLast{}, nodes.PoolMean{}, nodes.PoolMax{}, nodes.PoolSamples{}, nodes.PoolSamples{Samples: 4, Capacity: 5}, nodes.PoolShares{}} {
		graphtest.Check(t, node, 3)
	}
}

func pooled(t *testing.T, node graph.Node, values []float64) *mat.Dense {
	t.Helper()
	g := graph.New(1)
	g.Add("pool", node, g.Add("u", nodes.Input{Width: 1}))
	model, err := g.Compile()
	require.NoError(t, err)
	require.True(t, model.Plan().Nodes[1].Port.AtEnd)
	out, err := model.Run(t.Context(), mat.NewDense(len(values), 1, values))
	require.NoError(t, err)
	return out
}

func TestPoolsGiveTheSummarySoFar(t *testing.T) {
	values := []float64{-4, -2, -6, 8}
	for node, want := range map[graph.Node][]float64{
		nodes.PoolLast{}:              {-4, -2, -6, 8},
		nodes.PoolMean{}:              {-4, -3, -4, -1},
		nodes.PoolMax{}:               {-4, -2, -2, 8},
		nodes.PoolSamples{Samples: 2}: {-4, -4, -4, -2, -2, -6, -2, 8},
	} {
		require.InDeltaSlice(t, want, pooled(t, node, values).RawMatrix().Data, 1e-15, "%T", node)
	}
}

func TestPoolSamplesStayNearTheirPlaces(t *testing.T) {
	numbers := make([]float64, 2000)
	for i := range numbers {
		numbers[i] = float64(i + 1)
	}
	for _, capacity := range []int{5, 6, 33, 64} {
		out := pooled(t, nodes.PoolSamples{Samples: 5, Capacity: capacity}, numbers)
		for r, length := range numbers {
			for k, got := range out.RawRowView(r) {
				slack := length / float64(capacity)
				if r < capacity || k == 4 {
					slack = 0
				}
				if want := math.Ceil(float64(k+1) * length / 5); math.Abs(got-want) > slack {
					t.Fatalf("capacity %d: sample %d of %v rows is row %v; want %v", capacity, k, length, got, want)
				}
			}
		}
	}
	_, err := graph.Build(nodes.PoolSamples{Samples: 5, Capacity: 4}, []graph.Port{{Width: 1}}, 0)
	require.ErrorContains(t, err, "capacity 4 for 5 samples")
}
