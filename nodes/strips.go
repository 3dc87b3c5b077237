package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// A call for each row would cost far more than a narrow row's arithmetic. So a
// function of each entry takes a block in strips of whole rows, about this long.
const stripValues = 256

// stripOf repeats a value for each column, to give one for each entry of a strip.
func stripOf(columns []float64) []float64 {
	return slices.Repeat(columns, max(1, stripValues/max(1, len(columns))))
}

// inStrips calls apply on matching pieces of y and x, as long as a strip or less.
func inStrips(y, x graph.Block, strip int, apply func(y, x []float64)) {
	for first := 0; first < len(x.Data); first += strip {
		end := min(first+strip, len(x.Data))
		apply(y.Data[first:end], x.Data[first:end])
	}
}

// narrowRow is the widest row for which a plain loop is faster than a call of a vector
// kernel.
const narrowRow = 4

// copyColumns copies x into y's columns from first onwards.
func copyColumns(y graph.Block, first int, x graph.Block) {
	linalg.CopyRows(y.Data[first:], y.Cols, x.Data, x.Cols, y.Rows, x.Cols)
}

// grow gives a block of scratch that many rows, and returns it.
func grow(b *graph.Block, rows int) graph.Block {
	b.Data = slices.Grow(b.Data[:0], rows*b.Cols)
	*b = b.Resized(rows)
	return *b
}
