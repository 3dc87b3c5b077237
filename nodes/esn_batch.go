package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

// fewCalls is the most sequences that are faster to run one by one.
const fewCalls = 2

// BatchKernel implements [graph.Batcher].
func (op *ESNOp) BatchKernel() graph.BatchKernel {
	k, group := op.newKernel(), op.newGroup()
	var inputs [simd.GroupSize]graph.Block
	joined := slices.Repeat([]graph.Block{{Cols: op.inputs}}, simd.GroupSize)
	return func(calls []graph.Call) {
		if len(calls) <= fewCalls {
			for _, call := range calls {
				k.runInOrder(call.State, k.joinInputs(&k.joined, call.State, call.In), call.Out)
			}
			return
		}
		rows := 0
		for i, call := range calls {
			inputs[i], rows = k.joinInputs(&joined[i], call.State, call.In), max(rows, call.Out.Rows)
		}
		// Spare places in the group repeat a sequence, and one that has ended repeats its last input.
		var states simd.Group
		for i := range states {
			states[i] = calls[i%len(calls)].State.Values
		}
		group.load(&states)
		for r := range rows {
			for i := range states {
				call := &calls[i%len(calls)]
				if i < len(calls) && r < call.Out.Rows {
					group.aim(i, call.State, inputs[i], r, call.Out.Row(r))
				} else {
					group.aim(i, call.State, inputs[i%len(calls)], call.Out.Rows-1, nil)
				}
			}
			group.step()
		}
		for _, call := range calls {
			copy(call.State.Values, call.Out.Row(call.Out.Rows-1))
		}
	}
}
