package nodes

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
)

func esnOp(t *testing.T, layer ESNLayer, inputs int) *ESNOp {
	t.Helper()
	g := graph.New(1)
	g.Add("x", layer, g.Add("u", Input{Width: inputs}))
	model, err := g.Compile()
	require.NoError(t, err)
	op, _ := model.Plan().Nodes[1].Op.(*ESNOp)
	return op
}

func TestEachCallOfABatchKeepsItsOwnLengthAndNoise(t *testing.T) {
	op := esnOp(t, ESNLayer{Units: 50, StateNoise: 0.1, InputNoise: 0.1}, 2)
	newCalls := func() (calls []graph.Call) {
		for i, rows := range []int{3, 9, 1, 6, 9} {
			u := graph.NewBlock(rows, 2)
			for k := range u.Data {
				u.Data[k] = math.Sin(float64(i + k*k))
			}
			state := &graph.NodeState{Values: op.Init(), Sequence: uint64(i), Training: i%2 == 0}
			calls = append(calls, graph.Call{State: state, In: []graph.Block{u}, Out: graph.NewBlock(rows, 50)})
		}
		return calls
	}
	together := newCalls()
	op.BatchKernel()(together)
	for i, alone := range newCalls() {
		require.NoError(t, op.Kernel()(alone.State, alone.In, alone.Out))
		require.InDeltaSlice(t, alone.Out.Data, together[i].Out.Data, 1e-14)
		require.InDeltaSlice(t, alone.State.Values, together[i].State.Values, 1e-14)
	}
}

func TestSharedStepsFollowTheStateThatTheyAreGiven(t *testing.T) {
	op := esnOp(t, ESNLayer{Units: 3001}, 1)
	k, u := op.newKernel(), graph.Block{Rows: 3, Cols: 1, Data: []float64{0.3, -1, 0.5}}
	require.True(t, k.shared)
	want := runInBlocks(t, op, u, 3)
	first, second := &graph.NodeState{Values: op.Init()}, &graph.NodeState{Values: op.Init()}
	for _, s := range []*graph.NodeState{first, first, second, first, second, second} {
		out := graph.NewBlock(1, 3001)
		require.NoError(t, k.run(s, []graph.Block{u.Slice(int(s.Step), int(s.Step)+1)}, out))
		require.Equal(t, want[s.Step*3001:][:3001], out.Data)
		s.Step++
	}
}
