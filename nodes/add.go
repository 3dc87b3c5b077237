package nodes

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("add", Add{}) }

// Add sums nodes of one width, entry by entry, each times its weight. Weights
// of 1 and -1 take a difference. A readout that is added to another node is
// fitted to what that node leaves of the target.
type Add struct {
	Weights []float64 `setting:"weights" show:"true" help:"a factor for each input; if unset, all are 1"`
}

// Commutes implements [graph.Commutative].
func (n Add) Commutes() bool {
	return !slices.ContainsFunc(n.Weights, func(w float64) bool { return w != n.Weights[0] })
}

// Build implements [graph.Node].
func (n Add) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	weights := slices.Clone(n.Weights)
	if len(weights) == 0 {
		weights = slices.Repeat([]float64{1}, len(in))
	}
	if len(weights) != len(in) {
		return nil, fmt.Errorf("has %d weights for %d inputs", len(weights), len(in))
	}
	return newSum(in, weights)
}

// sameWidth returns the width that a node's inputs share.
func sameWidth(in []graph.Port) (int, error) {
	if len(in) == 0 {
		return 0, errReadsNone
	}
	if k := slices.IndexFunc(in, func(p graph.Port) bool { return p.Width != in[0].Width }); k >= 0 {
		return 0, fmt.Errorf("reads nodes of one width, and got %d and %d", in[0].Width, in[k].Width)
	}
	return in[0].Width, nil
}

// sumOp is a weighted sum.
type sumOp struct {
	transform
	weights []float64
}

func newSum(in []graph.Port, weights []float64) (graph.Op, error) {
	width, err := sameWidth(in)
	return sumOp{transform{width, func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		clear(out.Data)
		for k, block := range in {
			simd.Axpy(out.Data, weights[k], block.Data)
		}
		return nil
	}}, weights}, err
}

// Invert implements [graph.Inverter]. It subtracts the inputs that do not come from a
// readout, and divides the rest by the total weight of those that do. So every readout
// gets the same target.
func (op sumOp) Invert(dst graph.Block, _ int, target graph.Block, in []graph.Block) {
	copy(dst.Data, target.Data)
	share := 0.0
	for k, block := range in {
		if block.Rows == 0 {
			share += op.weights[k]
		} else {
			simd.Axpy(dst.Data, -op.weights[k], block.Data)
		}
	}
	for i := range dst.Data {
		dst.Data[i] /= share
	}
}

// Monotone implements [graph.Monotone].
func (sumOp) Monotone() {}
