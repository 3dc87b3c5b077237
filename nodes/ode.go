package nodes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func init() { Register("ode_reservoir", ODEReservoir{}) }

// ODEReservoir is a reservoir in continuous time, which any ordinary,
// stochastic or delay differential equation drives. Input row k, the nodes that
// it reads side by side, is held over window k, and output row k is sampled
// from that same window.
type ODEReservoir struct {
	Dynamics Dynamics `setting:"dynamics" default:"continuous_esn" show:"true" help:"the equation"`

	Window  *float64  `setting:"window" default:"1" unless:"samples" above:"0" show:"true" help:"time for which each row is held"`
	Span    []float64 `setting:"span" help:"a first and a last time, in place of window; rows past the last go on at the same pace"`
	Samples int       `setting:"samples" min:"1" help:"number of windows in the span"`

	Solver       diffeq.Solver `setting:"solver" help:"by default tsit5 with an atol of 1e-8, or sriw1 for an equation with noise; for a state below 1e-4, name tsit5"`
	Sampler      Sampler       `setting:"sampler" default:"terminal" help:"what a window gives as output"`
	MaxSteps     int           `setting:"max_steps" default:"10000" min:"1" help:"most steps in one window"`
	HistorySteps int           `setting:"history_steps" needs:"dynamics!=continuous_esn|noisy_esn" min:"1" help:"steps of a delay equation's past that a state has room for; by default worked out from the lag and the solver"`
}

// Build implements [graph.Node].
func (n ODEReservoir) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	if len(in) == 0 {
		return nil, errNoInput
	}
	equation, err := n.Dynamics.Build(in, seed)
	if err != nil {
		return nil, err
	}
	return n.build(equation, in, seed)
}

// Restore implements [graph.Restorer].
func (n ODEReservoir) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	if len(in) == 0 {
		return nil, errNoInput
	}
	dynamics, ok := n.Dynamics.(WeightedDynamics)
	if !ok {
		return nil, fmt.Errorf("has saved weights, but %T has no Restore method", n.Dynamics)
	}
	equation, err := dynamics.Restore(in, saved)
	if err != nil {
		return nil, err
	}
	return n.build(equation, in, seed)
}

func (n ODEReservoir) build(equation Equation, in []graph.Port, seed graph.Seed) (graph.Op, error) {
	if equation == nil {
		return nil, fmt.Errorf("%T built no equation", n.Dynamics)
	}
	windows, err := n.windows()
	if err != nil {
		return nil, err
	}
	if e, ok := equation.(*esnEquation); ok {
		windows.TimeScale = e.timeScale
	}
	problem, _ := equation.Bind()
	if !isStochastic(problem) && windows.Solver == nil {
		// A model file has no tolerances for an unset solver, so these can never change.
		windows.Solver = diffeq.Tsit5{RelTol: new(1e-6), AbsTol: new(1e-8)}
	}
	integrator, err := diffeq.NewIntegrator(problem, windows)
	if err != nil {
		return nil, err
	}
	op := &odeOp{equation: equation, windows: windows, sampler: n.Sampler, initial: integrator.Init(),
		size: integrator.Size(), inputs: totalWidth(in), width: n.Sampler.Width(integrator.Size()), seed: seed}
	return op, memory.Check("a row of samples", float64(op.width))
}

func isStochastic(problem diffeq.Problem) bool {
	switch problem.(type) {
	case diffeq.SDE, *diffeq.SDE:
		return true
	}
	return false
}

func (n ODEReservoir) windows() (diffeq.Windows, error) {
	_, endOnly := n.Sampler.(Terminal)
	w := diffeq.Windows{Solver: n.Solver, MaxSteps: n.MaxSteps, HistorySteps: n.HistorySteps, EndOnly: endOnly}
	switch {
	case (n.Span == nil) != (n.Samples == 0):
		return w, errors.New("has only one of span and samples; give both, or a window")
	case n.Span == nil:
		w.Length = *n.Window
	case n.Window != nil:
		return w, errors.New("has both a window and a span; give one")
	case len(n.Span) != 2 || n.Span[1] <= n.Span[0]:
		return w, fmt.Errorf("span is %v; want a first time and a later one", n.Span)
	default:
		w.From, w.Length = n.Span[0], (n.Span[1]-n.Span[0])/float64(n.Samples)
	}
	return w, nil
}

// odeOp is a built [ODEReservoir]. Its state is that of a [diffeq.Integrator].
type odeOp struct {
	equation      Equation
	windows       diffeq.Windows
	sampler       Sampler
	initial       []float64
	size          int // of x
	inputs, width int
	seed          graph.Seed
}

func (op *odeOp) Port() graph.Port { return graph.Port{Width: op.width} }

func (op *odeOp) Init() []float64 { return slices.Clone(op.initial) }

// Variables implements [graph.Bookkeeper].
func (op *odeOp) Variables() int { return op.size }

func (op *odeOp) Weights() graph.Weights {
	if e, ok := op.equation.(interface{ Weights() graph.Weights }); ok {
		return e.Weights()
	}
	return nil
}

func (op *odeOp) Kernel() graph.Kernel {
	problem, hold := op.equation.Bind()
	integrator, err := diffeq.NewIntegrator(problem, op.windows)
	u, noise := make([]float64, op.inputs), op.seed.Noise("diffusion")
	if err != nil {
		return func(*graph.NodeState, []graph.Block, graph.Block) error { return err }
	}
	var state *graph.NodeState // of the current block
	integrator.Interrupt(func() error { return state.Cancelled() })
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		state = s
		for r := range out.Rows {
			joinRow(u, in, r)
			hold(u)
			window, err := integrator.Advance(s.Values, noise.At(s, r))
			if err != nil {
				return graph.AtRow(r, err)
			}
			op.sampler.Sample(out.Row(r), window)
		}
		return nil
	}
}
