package nodes

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("legendre_delay", LegendreDelay{}) }

// LegendreDelay is the linear memory of Voelker et al. (2019). For each input
// column in turn, it gives the coefficients m of the last Window rows in
// Legendre polynomials, so that u(t - r·Window) ≈ Σ m[i]·Pᵢ(2r - 1):
//
//	Window·dm/dt = A·m + B·u,  B[i] = (2i + 1)·(-1)ⁱ
//	A[i][j] = (2i + 1)·(-1 if i < j, else (-1)^(i-j+1))
//
// Each row is held for one unit of time, over which this is solved exactly.
type LegendreDelay struct {
	Order  int     `setting:"order" default:"16" min:"1" max:"1024" show:"true" help:"coefficients for each input column"`
	Window float64 `setting:"window" default:"32" min:"1" show:"true" help:"rows that they describe"`
}

// Build implements [graph.Node].
func (n LegendreDelay) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	// The exponential of [A B; 0 0] holds the step of both m and u.
	d := n.Order
	rates := mat.NewDense(d+1, d+1, nil)
	for i := range d {
		rate := float64(2*i+1) / n.Window
		for j := range d {
			rates.Set(i, j, -rate)
			if i > j && (i-j)%2 == 1 {
				rates.Set(i, j, rate)
			}
		}
		rates.Set(i, d, rate*float64(1-2*(i%2)))
	}
	var step mat.Dense
	step.Exp(rates)
	op := &legendreOp{width * d, linalg.NewOperator(step.Slice(0, d, 0, d)), mat.Col(nil, d, &step)[:d]}
	return op, memory.Check("the coefficients", float64(width)*float64(d))
}

type legendreOp struct {
	width int
	a     *linalg.Operator
	b     []float64
}

func (op *legendreOp) Port() graph.Port { return graph.Port{Width: op.width} }
func (op *legendreOp) Init() []float64  { return make([]float64, op.width) }

func (op *legendreOp) Kernel() graph.Kernel {
	d := len(op.b)
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		clear(out.Data)
		for r := range out.Rows {
			for c, u := range in[0].Row(r) {
				m := out.Row(r)[c*d:][:d]
				simd.Axpy(m, u, op.b)
				op.a.Apply(m, m, s.Values[c*d:])
			}
			copy(s.Values, out.Row(r))
		}
		return nil
	}
}
