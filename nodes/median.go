package nodes

import (
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("median", Median{}) }

// Median takes the middle of nodes of one width, entry by entry, or the mean of
// the middle two. Over readouts it makes an ensemble that a wild member cannot
// lead astray: each is fitted to the median's own target.
type Median struct{}

// Commutes implements [graph.Commutative].
func (Median) Commutes() bool { return true }

// Build implements [graph.Node].
func (Median) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := sameWidth(in)
	return medianOp{width, len(in)}, err
}

type medianOp struct{ width, inputs int }

func (op medianOp) Port() graph.Port { return graph.Port{Width: op.width} }
func (op medianOp) Init() []float64  { return nil }

func (op medianOp) Kernel() graph.Kernel {
	spare, sorted := make([]float64, stripValues), slices.Collect(slices.Chunk(make([]float64, op.inputs*stripValues), stripValues))
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		for first := 0; first < len(out.Data); first += stripValues {
			y := out.Data[first:min(first+stripValues, len(out.Data))]
			for k, block := range in {
				copy(sorted[k], block.Data[first:])
			}
			sortingNetwork(op.inputs, func(i, j int) {
				simd.Min(spare[:len(y)], sorted[i], sorted[j])
				simd.Max(sorted[j][:len(y)], sorted[i], sorted[j])
				sorted[i], spare = spare, sorted[i]
			})
			f64.Scale(y, sorted[(op.inputs-1)/2], 0.5)
			simd.Axpy(y, 0.5, sorted[op.inputs/2])
		}
		return nil
	}
}

// sortingNetwork sorts n things by Batcher's merge exchange. Its pairs i < j do
// not depend on the values, so whole vectors can be put in order together.
func sortingNetwork(n int, order func(i, j int)) {
	top := 1 << bits.Len(uint(n-1)) >> 1
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range n - d {
				if i&p == r {
					order(i, i+d)
				}
			}
		}
	}
}

// Invert implements [graph.Inverter].
func (medianOp) Invert(dst graph.Block, _ int, target graph.Block, _ []graph.Block) {
	copy(dst.Data, target.Data)
}

// Monotone implements [graph.Monotone].
func (medianOp) Monotone() {}
