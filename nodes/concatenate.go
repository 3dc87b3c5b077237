package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("concatenate", Concatenate{}) }

// Concatenate puts its inputs side by side, in the order they are given.
type Concatenate struct{}

// Build implements [graph.Node].
func (Concatenate) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	if len(in) == 0 {
		return nil, errReadsNone
	}
	return transform{totalWidth(in), func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		concatenate(out, in)
		return nil
	}}, nil
}

func concatenate(out graph.Block, in []graph.Block) {
	first := 0
	for _, block := range in {
		place(out, first, block)
		first += block.Cols
	}
}

// joinRow puts row r of each block side by side.
func joinRow(row []float64, in []graph.Block, r int) {
	for _, block := range in {
		row = row[copy(row, block.Row(r)):]
	}
}

// grow gives a block of scratch that many rows, and returns it.
func grow(b *graph.Block, rows int) graph.Block {
	b.Data = slices.Grow(b.Data[:0], rows*b.Cols)
	*b = b.Resized(rows)
	return *b
}
