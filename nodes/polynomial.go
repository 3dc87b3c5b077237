package nodes

import (
	"fmt"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("polynomial", Polynomial{}) }

// Polynomial gives x and then its monomials x[i]·x[j]·… with i ≤ j ≤ …, in
// lexicographic order. After a [Delay], these are the features of
// next-generation reservoir computing (Gauthier et al., 2021).
type Polynomial struct {
	Order       int  `setting:"order" default:"2" min:"1" max:"64" show:"true" help:"degree of the monomials; 1 gives x alone"`
	LowerOrders bool `setting:"lower_orders" needs:"order!=1|2" help:"also give the degrees between 1 and that, in turn"`
}

// maxMonomials is far more features than a readout can fit.
const maxMonomials = 1 << 20

// Build implements [graph.Node].
func (n Polynomial) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	// The monomials whose first factor is x[i] begin at starts[i], and those of
	// the latest degree at starts[0].
	op, starts := &polynomialOp{inputs: width, all: width}, make([]int, width)
	for i := range starts {
		starts[i] = i
	}
	for degree := 2; degree <= n.Order; degree++ {
		end := op.all
		if count := float64(end-starts[0]) * float64(width+degree-1) / float64(degree); count > maxMonomials {
			return nil, fmt.Errorf("would make %.0f monomials of degree %d from %d columns; want at most %d", count, degree, width, maxMonomials)
		}
		for i, start := range starts {
			op.runs = append(op.runs, monomials{factor: i, lower: graph.Span{Start: start, End: end}})
			starts[i], op.all = op.all, op.all+end-start
		}
	}
	op.width = op.all
	if !n.LowerOrders && n.Order > 1 {
		op.width = width + op.all - starts[0]
	}
	return op, nil
}

// polynomialOp makes x and the monomials of every degree, one after another.
type polynomialOp struct {
	inputs, all, width int
	runs               []monomials
}

// monomials are x[factor] times some of the degree below.
type monomials struct {
	factor int
	lower  graph.Span
}

func (op *polynomialOp) Port() graph.Port { return graph.Port{Width: op.width} }
func (op *polynomialOp) Init() []float64  { return nil }

func (op *polynomialOp) Kernel() graph.Kernel {
	var all []float64
	if op.all > op.width {
		all = make([]float64, op.all)
	}
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		copyColumns(out, 0, in[0])
		if all == nil {
			op.multiply(out.Data)
			return nil
		}
		for r := range out.Rows {
			copy(all, in[0].Row(r))
			op.multiply(all)
			copy(out.Row(r)[op.inputs:], all[op.all-op.width+op.inputs:])
		}
		return nil
	}
}

// multiply completes rows of every degree, each of which begins with its x.
func (op *polynomialOp) multiply(rows []float64) {
	for ; len(rows) > 0; rows = rows[op.all:] {
		higher := rows[op.inputs:]
		for _, run := range op.runs {
			lower, factor := run.lower.Of(rows), rows[run.factor]
			if len(lower) > 2*narrowRow {
				f64.Scale(higher, lower, factor)
			} else {
				for k, v := range lower {
					higher[k] = factor * v
				}
			}
			higher = higher[len(lower):]
		}
	}
}
