package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("pool_last", PoolLast{})
	Register("pool_mean", PoolMean{})
	Register("pool_max", PoolMax{})
}

// PoolLast sums up a sequence by its last row. Like every pooling node, it
// gives at each step the summary of the rows so far, and the readouts after it
// learn from one row of each sequence, the last, with no washout.
type PoolLast struct{}

// Build implements [graph.Node].
func (PoolLast) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return pool{width: width, kernel: func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		copy(out.Data, in[0].Data)
		return nil
	}}, err
}

// PoolMean sums up a sequence by the mean of each column. See [PoolLast].
type PoolMean struct{}

// Build implements [graph.Node].
func (PoolMean) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return pool{width, width, func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		runningMeans(s, out, in[0], 0)
		return nil
	}}, err
}

// PoolMax sums up a sequence by the largest value of each column. See [PoolLast].
type PoolMax struct{}

// Build implements [graph.Node].
func (PoolMax) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return pool{width, width, func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		most := s.Values
		if s.Step == 0 {
			copy(most, in[0].Data)
		}
		runningMaxima(most, out, in[0])
		return nil
	}}, err
}

func runningMaxima(most []float64, y, x graph.Block) {
	if x.Cols > narrowRow {
		for r := range y.Rows {
			simd.Max(most, x.Row(r), most)
			copy(y.Row(r), most)
		}
		return
	}
	for c, largest := range most {
		for i := c; i < len(x.Data); i += x.Cols {
			if x.Data[i] > largest {
				largest = x.Data[i]
			}
			y.Data[i] = largest
		}
		most[c] = largest
	}
}

// pool is an Op without weights or scratch that is read at a sequence's end.
type pool struct {
	width, memory int
	kernel        graph.Kernel
}

func (p pool) Port() graph.Port     { return graph.Port{Width: p.width, AtEnd: true} }
func (p pool) Init() []float64      { return make([]float64, p.memory) }
func (p pool) Kernel() graph.Kernel { return p.kernel }
