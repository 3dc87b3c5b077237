package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// esnGroup steps [simd.GroupSize] states of one layer together, on one reading of the
// weights. It keeps them interleaved from step to step. It is scratch for one goroutine.
type esnGroup struct {
	*ESNOp
	onState  TrainingNoise
	activate func(z, previous, leak []float64)
	update   func()

	// These are interleaved.
	previous, next, u, biases, leaks []float64

	inRows, outRows simd.Group  // the rows of the coming step
	noise           graph.Block // if the layer has training noise, each state's bias with any of that
	spare           []float64   // receives the states that nobody wants
}

func (op *ESNOp) newGroup() *esnGroup {
	units := len(op.leak)
	g := &esnGroup{
		ESNOp: op, activate: op.activation.leaky(simd.GroupSize * units),
		previous: linalg.NewGroup(units), next: linalg.NewGroup(units), u: linalg.NewGroup(op.inputs),
		biases: linalg.Repeated(op.bias), leaks: linalg.Repeated(op.leak), spare: make([]float64, units),
	}
	_, g.onState = op.TrainingNoise()
	if g.onState.Deviation > 0 {
		g.noise = graph.NewBlock(simd.GroupSize, units)
	}
	g.update = op.splitByUnits(op.recurrent.Cost()+op.input.Cost(), g.updateUnits)
	return g
}

// load sets the states.
func (g *esnGroup) load(states *simd.Group) { simd.Interleave(g.previous, states, 0, len(g.leak)) }

// aim makes state i read row r of a block u in the coming step. The new state goes to out,
// unless that is nil. s belongs to the block.
func (g *esnGroup) aim(i int, s *graph.NodeState, u graph.Block, r int, out []float64) {
	if out == nil {
		out = g.spare
	}
	g.inRows[i], g.outRows[i] = u.Row(r), out
	if g.noise.Rows == 0 {
		return
	}
	copy(g.noise.Row(i), g.bias)
	if s.Training {
		g.onState.addRow(g.noise.Row(i), s, r)
	}
}

// step advances the states, each of which must have been aimed.
func (g *esnGroup) step() {
	simd.Interleave(g.u, &g.inRows, 0, g.inputs)
	g.update()
	g.previous, g.next = g.next, g.previous
}

// updateUnits computes units lo to hi of the next states.
func (g *esnGroup) updateUnits(lo, hi int) {
	part, start := graph.Span{Start: lo * simd.GroupSize, End: hi * simd.GroupSize}, g.biases
	if g.noise.Rows > 0 {
		var rows simd.Group
		for i := range rows {
			rows[i] = g.noise.Row(i)
		}
		start = g.next
		simd.Interleave(part.Of(start), &rows, lo, hi)
	}
	g.input.ApplyGroup(g.next, start, g.u, lo, hi)
	g.recurrent.ApplyGroup(g.next, g.next, g.previous, lo, hi)
	g.activate(part.Of(g.next), part.Of(g.previous), part.Of(g.leaks))
	simd.Separate(&g.outRows, part.Of(g.next), lo, hi)
}
