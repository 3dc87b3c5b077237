package trainers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// piece is a [Chunk] that has been checked, with its position in the data.
type piece struct {
	sequence int
	start    int // the row of the sequence that is its row 0
	inputs   linalg.Matrix
	targets  []target // in the order of their names
	weights  []float64
}

type target struct {
	name string
	linalg.Matrix
	weights []float64 // nil if they are the piece's
}

// weightsOf returns how much each row of a route's targets counts, or nil.
func (p *piece) weightsOf(r *route) []float64 {
	for _, t := range p.targets {
		if t.weights != nil && r != nil && t.name == r.root().name {
			return t.weights
		}
	}
	return p.weights
}

// target returns the targets of that name, which have no rows if there are none.
func (p *piece) target(name string) linalg.Matrix {
	for _, t := range p.targets {
		if t.name == name {
			return t.Matrix
		}
	}
	return linalg.Matrix{}
}

// cut returns the part of p within a span of its sequence's rows.
func (p piece) cut(rows graph.Span) piece {
	top := min(max(rows.Start-p.start, 0), p.inputs.Rows)
	count := max(min(rows.End-p.start, p.inputs.Rows)-top, 0)
	if count == p.inputs.Rows {
		return p
	}
	part := piece{sequence: p.sequence, start: p.start + top, targets: slices.Clone(p.targets)}
	part.inputs = linalg.View(p.inputs, top, 0, count, p.inputs.Cols)
	for k, target := range p.targets {
		if target.Rows == p.inputs.Rows {
			part.targets[k].Matrix = linalg.View(target.Matrix, top, 0, count, target.Cols)
		}
		if target.weights != nil {
			part.targets[k].weights = target.weights[top : top+count]
		}
	}
	if p.weights != nil {
		part.weights = p.weights[top : top+count]
	}
	return part
}

func (p *piece) fill(chunk Chunk, plan *graph.Plan) error {
	p.inputs = linalg.Raw(chunk.Inputs)
	if p.inputs.Rows > 0 && p.inputs.Cols != plan.InputWidth {
		return fmt.Errorf("the data has %d columns, and the model reads %d; rows are time and columns are channels", p.inputs.Cols, plan.InputWidth)
	}
	if p.weights != nil && len(p.weights) != p.inputs.Rows {
		return fmt.Errorf("%d weights for %d rows", len(p.weights), p.inputs.Rows)
	}
	for name, m := range chunk.Targets {
		p.targets = append(p.targets, target{name: name, Matrix: linalg.Raw(m)})
	}
	slices.SortFunc(p.targets, func(a, b target) int { return strings.Compare(a.name, b.name) })
	return nil
}

// hasTarget reports whether a row has a weight and, if any is explicit, a target.
func (p *piece) hasTarget(r int) bool {
	if p.weights != nil && p.weights[r] == 0 {
		return false
	}
	for _, target := range p.targets {
		// A target of another shape is refused when it is read.
		if target.Rows != p.inputs.Rows || simd.NonFinite(linalg.Row(target.Matrix, r)) < 0 {
			return true
		}
	}
	return len(p.targets) == 0
}
