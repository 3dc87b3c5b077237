package nodes

import "github.com/tarn-rc/tarn/graph"

// BatchKernel implements [graph.Batcher].
func (op *ESNOp) BatchKernel() graph.BatchKernel {
	k, recurrent := op.newKernel(), op.recurrent.NewGroup()
	var previous, next [][]float64
	var joint stack
	input := func(call graph.Call) graph.Block { return k.join(call.State, call.In) }
	drive := func(y, u []float64) { k.batch.Apply(y, k.bias, u) }
	return func(calls []graph.Call) {
		rows, together := 0, k.batch.Pays(len(calls)) && stackable(calls) && !calls[0].State.Training
		if together {
			joint.apply(calls, input, drive)
		}
		for _, call := range calls {
			if !together {
				k.driveAhead(call.State, input(call), call.Out)
			}
			rows = max(rows, call.Out.Rows)
		}
		for r := range rows {
			previous, next = previous[:0], next[:0]
			for _, call := range calls {
				if r == 0 {
					previous, next = append(previous, call.State.Values), append(next, call.Out.Row(0))
				} else if r < call.Out.Rows {
					previous, next = append(previous, call.Out.Row(r-1)), append(next, call.Out.Row(r))
				}
			}
			recurrent.AddTo(next, previous)
			for i := range next {
				op.activate(next[i], previous[i], op.leak)
			}
		}
		for _, call := range calls {
			copy(call.State.Values, call.Out.Row(call.Out.Rows-1))
		}
	}
}
