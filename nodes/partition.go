package nodes

import (
	"fmt"

	"github.com/tarn-rc/tarn/graph"
)

func init() {
	Register("partition", Partition{})
	Register("join", Join{})
}

// Partition cuts a field of columns into nearly equal parts, and gives one of
// them with some neighbouring columns on each side.
type Partition struct {
	Parts    int   `setting:"parts" required:"true" min:"1" show:"true" help:"number of parts"`
	Index    int   `setting:"index" min:"0" show:"true" help:"the part to give, counted from 0"`
	Overlap  int   `setting:"overlap" min:"0" show:"true" help:"further columns on each side"`
	Periodic *bool `setting:"periodic" needs:"overlap" default:"true" help:"the last column neighbours the first; otherwise the overlap stops at the ends"`
}

// Own returns the part's columns, without the overlap, in a field of that width.
func (n Partition) Own(width int) graph.Span {
	return graph.Span{Start: n.Index * width / n.Parts, End: (n.Index + 1) * width / n.Parts}
}

// Build implements [graph.Node].
func (n Partition) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	switch {
	case err != nil:
		return nil, err
	case n.Parts > width || n.Overlap > width:
		return nil, fmt.Errorf("has %d parts and an overlap of %d; want each at most the %d columns that it reads", n.Parts, n.Overlap, width)
	case n.Index >= n.Parts:
		return nil, fmt.Errorf("index is %d; want 0 to %d", n.Index, n.Parts-1)
	}
	var columns []int
	own := n.Own(width)
	for c := own.Start - n.Overlap; c < own.End+n.Overlap; c++ {
		if *n.Periodic || c >= 0 && c < width {
			columns = append(columns, (c+width)%width)
		}
	}
	return Select{Columns: columns}.Build(in, seed)
}

// Join is [Concatenate] for the parts of an output: each readout before it is
// fitted to its own columns of the target.
type Join struct{}

// Build implements [graph.Node].
func (Join) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	joined, err := Concatenate{}.Build(in, seed)
	op := joinOp{joined, make([]int, len(in))}
	for k := 1; k < len(in); k++ {
		op.starts[k] = op.starts[k-1] + in[k-1].Width
	}
	return op, err
}

type joinOp struct {
	graph.Op
	starts []int // each input's first column
}

// Invert implements [graph.Inverter].
func (op joinOp) Invert(dst graph.Block, port int, target graph.Block, _ []graph.Block) {
	for r := range dst.Rows {
		copy(dst.Row(r), target.Row(r)[op.starts[port]:])
	}
}
