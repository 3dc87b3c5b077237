package graph

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Cut returns the plan that a pass runs if the rows of some nodes are given; see
// [Pass.Given]. Those nodes are inputs in it, so they read nothing and need no fit.
func (p *Plan) Cut(given []int) *Plan {
	if len(given) == 0 {
		return p
	}
	cut, start := *p, 0
	cut.Nodes = slices.Clone(p.Nodes)
	for _, i := range given {
		v := &cut.Nodes[i]
		v.Op, v.Traits, v.In, v.Late, v.given = InputOp{v.Port.Width}, Traits{}, nil, nil, true
		v.Columns = Span{start, start + v.Port.Width}
		start = v.Columns.End
	}
	return &cut
}

// loadGiven hands the lane the given rows of the steps that it has just loaded.
func (c *cursor) loadGiven(plan *Plan, table blas64.General) error {
	width := plan.Width(c.pass.Given...)
	if table.Rows != c.table.Rows || table.Cols != width {
		return fmt.Errorf("graph: the given rows are %d×%d; want %d×%d", table.Rows, table.Cols, c.table.Rows, width)
	}
	c.given = linalg.View(table, c.first, 0, c.Inputs.Rows, width)
	for r := range c.given.Rows {
		row := linalg.Row(c.given, r)
		for _, i := range c.pass.Given {
			if simd.NonFinite(row[:plan.Width(i)]) >= 0 {
				return &NodeError{plan.Nodes[i].Name, fmt.Errorf("is on a loop, which reads its targets in training, but row %d has none", c.first+r)}
			}
			row = row[plan.Width(i):]
		}
	}
	return nil
}
