package trainers

import (
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// targetReader works out, tile by tile, the targets of each node on a route.
type targetReader struct {
	plan    *graph.Plan
	taps    []int // the pass's
	buffers map[*route]graph.Block
	sides   []graph.Block
	// read is the root whose buffer holds this tile's targets, which many heads
	// may share. It is nil at the start of a tile.
	read *route
}

// targetsOf returns the targets of a route's node for the rows of a tile. It reads them at
// the root, and inverts them through each node on the way. The result is valid until the
// next tile.
func (t *targetReader) targetsOf(r *route, p *piece, tile *graph.Tile) (graph.Block, error) {
	rows, width := len(tile.Filled), t.plan.Width(r.node)
	if t.buffers[r].Rows < rows {
		t.buffers[r] = graph.NewBlock(rows, width)
	}
	dst := t.buffers[r].Resized(rows)
	if r == t.read {
		return dst, nil
	}
	if r.parent == nil {
		t.read = r
		return dst, r.read(dst, t.plan, p, tile.Row)
	}
	above, err := t.targetsOf(r.parent, p, tile)
	if err != nil {
		return dst, err
	}
	parent := &t.plan.Nodes[r.parent.node]
	t.sides = t.sides[:0]
	for _, source := range parent.In {
		var side graph.Block
		if k := slices.Index(t.taps, source); k >= 0 {
			side = tile.Taps[k]
		}
		t.sides = append(t.sides, side)
	}
	parent.Traits.Inverter.Invert(dst, r.port, above, t.sides)
	return dst, nil
}

// read copies a root's targets, from row top of a piece onwards.
func (r *route) read(dst graph.Block, plan *graph.Plan, p *piece, top int) error {
	if r.name == "" {
		for row := range dst.Rows {
			copy(dst.Row(row), r.columns.Of(linalg.Row(p.inputs, top+row)))
		}
		return nil
	}
	target := p.target(r.name)
	single := plan.Nodes[r.node].Port.AtEnd && target.Rows == 1
	if (target.Rows != p.inputs.Rows && !single) || target.Cols != dst.Cols {
		return fmt.Errorf("trainers: sequence %d: the targets of %q are %d×%d; want %d×%d",
			p.sequence, r.name, target.Rows, target.Cols, p.inputs.Rows, dst.Cols)
	}
	for row := range dst.Rows {
		copy(dst.Row(row), linalg.Row(target, min(top+row, target.Rows-1)))
	}
	if at := slices.IndexFunc(dst.Data, func(v float64) bool { return math.IsInf(v, 0) }); at >= 0 {
		return fmt.Errorf("trainers: sequence %d: the target of %q in row %d is %v; want a finite number, or NaN if it is missing",
			p.sequence, r.name, p.start+top+at/dst.Cols, dst.Data[at])
	}
	return nil
}
