package nodes

import (
	"math"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { Register("delay_reservoir", DelayReservoir{}) }

// DelayReservoir is one Mackey-Glass element with delayed feedback, whose units are
// virtual: they take turns along its delay line (Appeltant et al., 2011). In units
// of the element's response time,
//
//	dx/dt = -x + η·z/(1 + |z|ᵖ),  z = x(t - τ) + M·u + b
//
// A row u lasts for the delay τ = units·θ, and row i of the mask M applies for the
// i-th θ of it. With z held over each θ, the output of row t is exactly
//
//	x[t][i] = exp(-θ)·x[t][i-1] + (1 - exp(-θ))·η·z/(1 + |z|ᵖ),  z = x[t-1][i] + (M·u[t])[i] + b
//
// where the first unit follows the last one of the row before. The paper has no b and
// no modulus: with b = 0 this is its equation wherever z ≥ 0. The modulus removes its
// pole at z = -1, and b keeps z on the curved side.
type DelayReservoir struct {
	Units      int                 `setting:"units" default:"400" min:"1" max:"16777216" show:"true" help:"number of virtual units"`
	Separation float64             `setting:"separation" default:"0.2" above:"0" show:"true" help:"θ, the time between units, in response times; smaller couples more neighbours"`
	Feedback   float64             `setting:"feedback" default:"1" above:"0" show:"true" help:"η, the element's gain; larger remembers longer, until it oscillates"`
	Exponent   float64             `setting:"exponent" default:"1" above:"0" help:"p; larger is more nonlinear"`
	Mask       weights.Initializer `setting:"mask" needs:"input_scale!=0" default:"sign" help:"how M is drawn"`
	InputScale *float64            `setting:"input_scale" default:"0.05" min:"0" help:"factor on M; larger is more nonlinear"`
	Offset     *float64            `setting:"offset" default:"0.05" help:"b, which sets the working point"`
}

// Build implements [graph.Node].
func (n DelayReservoir) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

func (n DelayReservoir) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	if len(in) == 0 {
		return nil, errReadsNone
	}
	if err := memory.Check("the mask", float64(n.Units)*float64(totalWidth(in))); err != nil {
		return nil, err
	}
	mask, err := projection{"mask", nil, n.Mask, n.InputScale}.draw(n.Units, totalWidth(in), seed)
	return graph.Weights{"mask": mask}, err
}

// OutputWidth implements [graph.Sized].
func (n DelayReservoir) OutputWidth() int { return n.Units }

// Restore implements [graph.Restorer].
func (n DelayReservoir) Restore(in []graph.Port, _ graph.Seed, saved graph.Weights) (graph.Op, error) {
	if len(in) == 0 {
		return nil, errReadsNone
	}
	if err := linalg.Check("mask", saved["mask"], n.Units, totalWidth(in)); err != nil {
		return nil, err
	}
	return &delayReservoirOp{n, linalg.NewOperator(saved["mask"]), totalWidth(in)}, nil
}

type delayReservoirOp struct {
	settings DelayReservoir
	mask     *linalg.Operator
	inputs   int
}

func (op *delayReservoirOp) Port() graph.Port       { return graph.Port{Width: op.settings.Units} }
func (op *delayReservoirOp) Init() []float64        { return make([]float64, op.settings.Units) }
func (op *delayReservoirOp) Weights() graph.Weights { return graph.Weights{"mask": op.mask.Matrix()} }

func (op *delayReservoirOp) Kernel() graph.Kernel {
	n, u := op.settings, make([]float64, op.inputs)
	decay, gain, offset := math.Exp(-n.Separation), -math.Expm1(-n.Separation)*n.Feedback, *n.Offset
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		line := s.Values
		for r := range out.Rows {
			joinRow(u, in, r)
			next, x := out.Row(r), line[len(line)-1]
			op.mask.Apply(next, line, u)
			for i, z := range next {
				z += offset
				power := math.Abs(z)
				if n.Exponent != 1 {
					power = math.Pow(power, n.Exponent)
				}
				x = decay*x + gain*z/(1+power)
				next[i] = x
			}
			copy(line, next)
		}
		return nil
	}
}
