package nodes

import (
	"github.com/tarn-rc/tarn/graph"
)

// cell takes single steps of an [ESNLayer] from any state, as part of a
// reservoir with another equation. It is scratch for one goroutine.
type cell struct {
	kernel *esnKernel
	drives graph.Block // what the inputs give each row
}

func newCell(layer graph.Op) *cell {
	return &cell{kernel: layer.(*ESNOp).newKernel(), drives: graph.Block{Cols: layer.Port().Width}}
}

// load takes a tile's inputs, whose rows then share one product.
func (c *cell) load(s *graph.NodeState, in []graph.Block) {
	c.kernel.inputDrive(s, c.kernel.joinInputs(&c.kernel.joined, s, in), grow(&c.drives, in[0].Rows))
}

// step sets next to the state that follows x, given row r of the tile.
func (c *cell) step(next, x []float64, r int) {
	copy(next, c.drives.Row(r))
	c.kernel.previous, c.kernel.next = x, next
	c.kernel.step()
}

// drawAndRestore builds a node from the weights that it draws.
func drawAndRestore(node graph.Restorer, in []graph.Port, seed graph.Seed, draw func([]graph.Port, graph.Seed) (graph.Weights, error)) (graph.Op, error) {
	drawn, err := draw(in, seed)
	if err != nil {
		return nil, err
	}
	return node.Restore(in, seed, drawn)
}

// restoreLayer is [ESNLayer.Restore], for an Op that is built around an [ESNOp].
func restoreLayer(layer ESNLayer, in []graph.Port, seed graph.Seed, saved graph.Weights) (*ESNOp, error) {
	op, err := layer.Restore(in, seed, saved)
	esn, _ := op.(*ESNOp)
	return esn, err
}
