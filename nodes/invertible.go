package nodes

import (
	"github.com/tarn-rc/tarn/graph"
)

// invertibleOp is a function of each entry that can carry a target backwards.
type invertibleOp struct {
	transform
	inverse func(y, x []float64)
}

func invertible(in []graph.Port, apply, inverse func(y, x []float64)) (graph.Op, error) {
	width, err := inputWidth(in)
	return invertibleOp{stateless(width, func(y, x graph.Block) { apply(y.Data, x.Data) }), inverse}, err
}

// Invert implements [graph.Inverter].
func (op invertibleOp) Invert(dst graph.Block, _ int, target graph.Block, _ []graph.Block) {
	op.inverse(dst.Data, target.Data)
}

// Monotone implements [graph.Monotone].
func (invertibleOp) Monotone() {}

func unchanged(y, x []float64) { copy(y, x) }
