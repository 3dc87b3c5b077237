package nodes

import (
	"errors"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// joinCost is the most nonzero weights of a layer that gains from being joined. The steps
// of so small a layer mostly wait for the step before, and joined layers wait together. In
// a larger one, the sparse product costs more than that saves.
const joinCost = 512

// Joins implements [graph.Joiner]. Training noise is each layer's own.
func (op *ESNOp) Joins(other graph.Op, training bool) bool {
	o, ok := other.(*ESNOp)
	return ok && o.activation == op.activation && o.recurrent.Entries()+o.input.Entries() <= joinCost &&
		(!training || o.stateNoise+o.inputNoise == 0)
}

// Join implements [graph.Joiner]: layers side by side are one layer whose W is
// block diagonal.
func (op *ESNOp) Join(members []graph.Member, inputs int) (graph.Op, error) {
	joined := &ESNOp{activation: op.activation, inputs: inputs}
	var within, from []weights.Entry
	for _, member := range members {
		layer, top := member.Op.(*ESNOp), len(joined.leak)
		linalg.DoNonZero(layer.Recurrent(), func(i, j int, v float64) {
			within = append(within, weights.Entry{Row: top + i, Col: top + j, Value: v})
		})
		linalg.DoNonZero(layer.Input(), func(i, j int, v float64) {
			from = append(from, weights.Entry{Row: top + i, Col: member.Columns[j], Value: v})
		})
		joined.leak, joined.bias = append(joined.leak, layer.leak...), append(joined.bias, layer.bias...)
	}
	units := len(joined.leak)
	recurrent, badRecurrent := weights.NewSparse(units, units, within)
	input, badInput := weights.NewSparse(units, inputs, from)
	if err := errors.Join(badRecurrent, badInput); err != nil {
		return nil, err
	}
	joined.recurrent, joined.input = linalg.NewSparseOperator(recurrent), linalg.NewOperator(input)
	joined.drawn, joined.activate = joined.driveWeights, op.activation.leaky(units)
	return joined, nil
}
