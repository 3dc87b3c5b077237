package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("pad", Pad{})
	Register("partial_square", PartialSquare{})
	Register("extended_square", ExtendedSquare{})
}

// Pad appends a constant column.
type Pad struct {
	Value *float64 `setting:"value" default:"1" show:"true" help:"the constant"`
}

// Build implements [graph.Node].
func (n Pad) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return blockwise(in, totalWidth(in)+1, func(y, x graph.Block) {
		copyColumns(y, 0, x)
		for i := x.Cols; i < len(y.Data); i += y.Cols {
			y.Data[i] = *n.Value
		}
	})
}

// PartialSquare squares the first ⌊share·width⌋ entries, and copies the rest
// (Barbosa et al., 2021).
type PartialSquare struct {
	Share *float64 `setting:"share" default:"0.5" min:"0" max:"1" show:"true" help:"share of the entries that are squared"`
}

// Build implements [graph.Node].
func (n PartialSquare) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	squared := int(*n.Share * float64(totalWidth(in)))
	return blockwise(in, totalWidth(in), func(y, x graph.Block) {
		copy(y.Data, x.Data)
		copySquares(y, 0, x, squared)
	})
}

// ExtendedSquare gives x and then x² (Herteux and Räth, 2020).
type ExtendedSquare struct{}

// Build implements [graph.Node].
func (ExtendedSquare) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return blockwise(in, 2*totalWidth(in), func(y, x graph.Block) {
		copyColumns(y, 0, x)
		copySquares(y, x.Cols, x, x.Cols)
	})
}

// copySquares is [copyColumns] for the squares of x's leading columns.
func copySquares(y graph.Block, first int, x graph.Block, columns int) {
	if columns > narrowRow {
		for r := range y.Rows {
			simd.Mul(y.Row(r)[first:][:columns], x.Row(r), x.Row(r))
		}
		return
	}
	for c := range columns {
		for to, from := first+c, c; from < len(x.Data); to, from = to+y.Cols, from+x.Cols {
			y.Data[to] = x.Data[from] * x.Data[from]
		}
	}
}
