package nodes_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func randomBlock(rows, cols int, seed uint64) graph.Block {
	block, rng := graph.NewBlock(rows, cols), rand.New(rand.NewPCG(seed, 0))
	for i := range block.Data {
		block.Data[i] = rng.NormFloat64()
	}
	return block
}

// inBlocksOf runs a node's kernel on that many rows at a time.
func inBlocksOf(t *testing.T, rows int, node graph.Node, in ...graph.Block) graph.Block {
	t.Helper()
	op, err := graph.Build(node, slices.Repeat([]graph.Port{{Width: in[0].Cols}}, len(in)), 1)
	require.NoError(t, err)
	out, kernel, state := graph.NewBlock(in[0].Rows, op.Port().Width), op.Kernel(), graph.NodeState{Values: op.Init()}
	for first := 0; first < out.Rows; first += rows {
		cut := func(b graph.Block) graph.Block {
			return graph.Block{Cols: b.Cols, Data: b.Data[first*b.Cols:]}.Resized(min(rows, out.Rows-first))
		}
		var blocks []graph.Block
		for _, b := range in {
			blocks = append(blocks, cut(b))
		}
		state.Step = int64(first)
		require.NoError(t, kernel(&state, blocks, cut(out)))
	}
	return out
}

func TestBlocksOfAnyShapeGiveWhatSingleRowsDo(t *testing.T) {
	for _, width := range []int{1, 3, 11, 300} {
		x := randomBlock(3+900/width, width, 1)
		for _, node := range []graph.Node{
			nodes.Activate{Activation: nodes.Sigmoid}, nodes.Clamp{Max: randomBlock(1, width, 2).Data}, nodes.Softmax{},
			nodes.Pad{}, nodes.PartialSquare{}, nodes.ExtendedSquare{}, nodes.NLAT3{}, nodes.SelectivePower{},
			nodes.Delay{Lags: []int{0, 9, 2}}, nodes.Smooth{Period: 5}, nodes.SeasonalPhase{Period: 7},
			nodes.Smooth{}, nodes.Select{Columns: []int{width - 1}}, nodes.PoolMean{}, nodes.PoolMax{}, nodes.PoolSamples{Capacity: 5},
		} {
			want := inBlocksOf(t, 1, node, x)
			for _, rows := range []int{4, 13, x.Rows} {
				require.True(t, slices.Equal(want.Data, inBlocksOf(t, rows, node, x).Data), "%T, %d rows of %d", node, rows, width)
			}
		}
	}
}

func TestMedianOfAnyNumber(t *testing.T) {
	var in []graph.Block
	for n := 1; n <= 35; n++ {
		in = append(in, randomBlock(100, 3, uint64(n)))
		for i, got := range inBlocksOf(t, 100, nodes.Median{}, in...).Data {
			var values []float64
			for _, block := range in {
				values = append(values, block.Data[i])
			}
			slices.Sort(values)
			require.Zero(t, values[(n-1)/2]/2+values[n/2]/2-got, "%d inputs", n)
		}
	}
}

func TestSeasonalPhaseInAnyUnits(t *testing.T) {
	x := randomBlock(30, 1, 1)
	want := inBlocksOf(t, 30, nodes.SeasonalPhase{Period: 7}, x)
	for _, power := range []int{-700, 1400} {
		for i, v := range x.Data {
			x.Data[i] = math.Ldexp(v, power)
		}
		require.InDeltaSlice(t, want.Data, inBlocksOf(t, 30, nodes.SeasonalPhase{Period: 7}, x).Data, 1e-14)
	}
}
