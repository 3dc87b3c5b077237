package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// BatchKernel implements [graph.Batcher].
func (op *ESNOp) BatchKernel() graph.BatchKernel {
	k, group := op.newKernel(), op.newGroupStep(func(_, _ int) {})
	var joint rowStack
	input := func(call graph.Call) graph.Block { return k.joinInputs(call.State, call.In) }
	drive := func(y, u []float64) { k.batch.Apply(y, k.bias, u) }
	return func(calls []graph.Call) {
		rows, together := 0, k.batch.Pays(len(calls)) && stackable(calls) && !calls[0].State.Training
		if together {
			joint.apply(calls, input, drive)
		}
		for _, call := range calls {
			if !together {
				k.inputDrive(call.State, input(call), call.Out)
			}
			rows = max(rows, call.Out.Rows)
		}
		for r := range rows {
			group.reset()
			for _, call := range calls {
				if r == 0 {
					group.add(call.State.Values, call.Out.Row(0))
				} else if r < call.Out.Rows {
					group.add(call.Out.Row(r-1), call.Out.Row(r))
				}
			}
			group.run()
		}
		for _, call := range calls {
			copy(call.State.Values, call.Out.Row(call.Out.Rows-1))
		}
	}
}

// groupStep takes one step from each of a few states.
type groupStep struct {
	previous, next [][]float64
	recurrent      *linalg.Group
	update         func()
}

// newGroupStep returns a step that calls prepare on each range of units before it updates them.
func (op *ESNOp) newGroupStep(prepare func(lo, hi int)) *groupStep {
	g := &groupStep{recurrent: op.recurrent.NewGroup()}
	g.update = op.splitByUnits(op.recurrent.Cost(), func(lo, hi int) {
		prepare(lo, hi)
		g.recurrent.AddRange(g.next, lo, hi)
		for i, next := range g.next {
			op.activate(next[lo:hi], g.previous[i][lo:hi], op.leak[lo:hi])
		}
	})
	return g
}

func (g *groupStep) reset() { g.previous, g.next = g.previous[:0], g.next[:0] }

// add includes a state in the step. next holds the part of the drive that is not
// recurrent, and receives the new state.
func (g *groupStep) add(previous, next []float64) {
	g.previous, g.next = append(g.previous, previous), append(g.next, next)
}

func (g *groupStep) run() {
	g.recurrent.Load(g.previous)
	g.update()
}
