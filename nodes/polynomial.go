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
	LowerOrders bool `setting:"lower_orders" help:"also give the degrees between 1 and that, in turn"`
}

// mostMonomials is far more features than a readout can fit.
const mostMonomials = 1 << 20

// Build implements [graph.Node].
func (n Polynomial) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := single(in)
	if err != nil {
		return nil, err
	}
	op := &polynomialOp{counts: []int{width}, width: width, all: n.LowerOrders}
	for degree := 2; degree <= n.Order; degree++ {
		count := float64(op.counts[degree-2]) * float64(width+degree-1) / float64(degree)
		if count > mostMonomials {
			return nil, fmt.Errorf("would make %.0f monomials of degree %d from %d columns; want at most %d", count, degree, width, mostMonomials)
		}
		if op.counts = append(op.counts, int(count)); op.all || degree == n.Order {
			op.width += int(count)
		}
	}
	return op, nil
}

type polynomialOp struct {
	counts []int // of the monomials of each degree, from 1
	width  int
	all    bool
}

func (op *polynomialOp) Port() graph.Port { return graph.Port{Width: op.width} }
func (op *polynomialOp) Init() []float64  { return nil }

func (op *polynomialOp) Kernel() graph.Kernel {
	most := op.counts[len(op.counts)-1]
	scratch, starts := [2][]float64{make([]float64, most), make([]float64, most)}, make([]int, op.counts[0])
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		place(out, 0, in[0])
		for r := range out.Rows {
			x := in[0].Row(r)
			lower, rest := x, out.Row(r)[len(x):]
			for i := range starts {
				starts[i] = i
			}
			for k, count := range op.counts[1:] {
				higher := scratch[k%2][:count]
				if op.all || k == len(op.counts)-2 {
					higher, rest = rest[:count], rest[count:]
				}
				raiseDegree(higher, lower, x, starts)
				lower = higher
			}
		}
		return nil
	}
}

// raiseDegree makes the monomials of the next degree. Those whose first factor
// is x[i] begin at starts[i], which it moves on likewise.
func raiseDegree(higher, lower, x []float64, starts []int) {
	done := 0
	for i, factor := range x {
		tail := lower[starts[i]:]
		if len(tail) > 2*narrowRow {
			f64.Scale(higher[done:], tail, factor)
		} else {
			for k, v := range tail {
				higher[done+k] = factor * v
			}
		}
		starts[i] = done
		done += len(tail)
	}
}
