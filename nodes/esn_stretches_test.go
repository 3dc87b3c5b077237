package nodes

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// runInBlocks returns the states of a layer that gets its rows so many at a time.
func runInBlocks(t *testing.T, op graph.Op, u graph.Block, each int) []float64 {
	t.Helper()
	out, kernel := graph.NewBlock(u.Rows, op.Port().Width), op.Kernel()
	s := &graph.NodeState{Values: op.Init(), Training: true}
	for top := 0; top < u.Rows; top += each {
		s.Step = int64(top)
		require.NoError(t, kernel(s, []graph.Block{u.Slice(top, top+each)}, out.Slice(top, top+each)))
	}
	return append(out.Data, s.Values...)
}

func TestStretchesGiveTheStatesOfOneRun(t *testing.T) {
	const rows = 1100
	dense := weights.RandomSparse{Connections: 340}
	for name, c := range map[string]struct {
		layer     ESNLayer
		inputs    int
		loudUntil int // after this row the input is silent
	}{
		"dense":             {ESNLayer{Units: 340, Topology: dense, SpectralRadius: new(0.6)}, 2, rows},
		"sparse with noise": {ESNLayer{Units: 501, Topology: weights.RandomSparse{Connections: 70}, StateNoise: 0.01, InputNoise: 0.01}, 20, rows},
		"slow to forget":    {ESNLayer{Units: 340, Topology: dense, LeakRate: new(0.02)}, 2, rows},
		"stops forgetting":  {ESNLayer{Units: 340, Topology: dense, SpectralRadius: new(1.0), Bias: new(false), InputScale: new(2.0)}, 2, 100},
	} {
		t.Run(name, func(t *testing.T) {
			g := graph.New(1)
			g.Add("x", c.layer, g.Add("u", Input{Width: c.inputs}))
			model, err := g.Compile()
			require.NoError(t, err)
			vertex := model.Plan().Nodes[1]
			u := graph.NewBlock(rows, c.inputs)
			for i := range c.loudUntil * c.inputs {
				u.Data[i] = math.Sin(float64(i * i))
			}

			got, worst := runInBlocks(t, vertex.Op, u, rows), 0.0
			for i, want := range runInBlocks(t, vertex.Op, u, 100) {
				worst = max(worst, math.Abs(got[i]-want))
			}
			require.Less(t, worst, 1e-13)
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			pass, sequences := graph.Pass{Taps: []int{1}, Training: true}, []graph.Sequence{{Rows: u.Dense()}}
			require.NoError(t, model.Stream(t.Context(), pass, sequences, func(tile *graph.Tile) error {
				require.True(t, slices.Equal(got[:rows*c.layer.Units], tile.Taps[0].Data), "one core gives the same bits, in one tile")
				return nil
			}))
		})
	}
}
