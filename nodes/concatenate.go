package nodes

import "github.com/tarn-rc/tarn/graph"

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
		copyColumns(out, first, block)
		first += block.Cols
	}
}

// joinRow puts row r of each block side by side.
func joinRow(row []float64, in []graph.Block, r int) {
	for _, block := range in {
		row = row[copy(row, block.Row(r)):]
	}
}
