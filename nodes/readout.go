package nodes

import (
	"errors"
	"maps"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/solvers"
)

func init() { Register("readout", Readout{}) }

// Readout is the node that training fits to targets. Its features are its inputs
// side by side.
type Readout struct {
	Width     int               `setting:"width" required:"true" min:"1" help:"number of outputs"`
	Objective solvers.Objective `setting:"objective" default:"ridge" show:"true" help:"what the fit minimises"`
	// DivergenceLimit is how far a closed loop may leave the range of the
	// training targets, in multiples of that range.
	DivergenceLimit *float64 `setting:"divergence_limit" needs:"feed" default:"10" min:"0" help:"a closed loop has diverged this many target ranges outside the targets"`
}

// Build implements [graph.Node].
func (n Readout) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	features, err := inputWidth(in)
	return &ReadoutOp{settings: n, features: features}, err
}

// Gather implements [graph.Gatherer].
func (Readout) Gather() graph.Node { return Concatenate{} }

// OutputWidth implements [graph.Sized].
func (n Readout) OutputWidth() int { return n.Width }

// Restore implements [graph.Restorer].
func (n Readout) Restore(in []graph.Port, _ graph.Seed, weights graph.Weights) (graph.Op, error) {
	features, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	predictor, badPredictor := solvers.Restore(n.Objective, features, n.Width, weights)
	op := &ReadoutOp{settings: n, features: features, predictor: predictor, guard: graph.Guard{Limit: *n.DivergenceLimit}}
	return op, errors.Join(badPredictor, op.guard.Load(weights, "", n.Width))
}

// ReadoutOp is a built [Readout].
type ReadoutOp struct {
	settings  Readout
	features  int
	predictor solvers.Predictor
	guard     graph.Guard
}

// ReadoutOf returns the readout that is fitted at a vertex, inside any wrappers.
// It returns nil for another kind of node.
func ReadoutOf(v *graph.Vertex) *ReadoutOp {
	op, _ := v.Traits.Learner.(*ReadoutOp)
	return op
}

// Predictor returns what was fitted, such as a [*solvers.Linear], or nil.
func (op *ReadoutOp) Predictor() solvers.Predictor { return op.predictor }

// Settings returns the readout's settings, with the defaults filled in.
func (op *ReadoutOp) Settings() Readout { return op.settings }

// Port implements [graph.Op].
func (op *ReadoutOp) Port() graph.Port { return graph.Port{Width: op.settings.Width} }

// Init implements [graph.Op].
func (op *ReadoutOp) Init() []float64 { return nil }

// Kernel implements [graph.Op].
func (op *ReadoutOp) Kernel() graph.Kernel {
	predict := op.predictor.Kernel()
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		predict(out.Data, in[0].Data)
		return nil
	}
}

// BatchKernel implements [graph.Batcher].
func (op *ReadoutOp) BatchKernel() graph.BatchKernel {
	const wide = 16 // the fewest targets that gain from one product
	var joint rowStack
	predict := op.predictor.Kernel()
	return func(calls []graph.Call) {
		if op.settings.Width >= wide && stackable(calls) {
			joint.apply(calls, predict)
			return
		}
		for _, call := range calls {
			predict(call.Out.Data, call.In[0].Data)
		}
	}
}

// Guard implements [graph.Guarded]. The guard must not be changed.
func (op *ReadoutOp) Guard() *graph.Guard { return &op.guard }

// With returns the readout with a predictor of its widths, which was fitted to
// targets of that range.
func (op *ReadoutOp) With(predictor solvers.Predictor, least, most []float64) *ReadoutOp {
	guard := graph.Guard{Targets: graph.Range{Least: slices.Clone(least), Most: slices.Clone(most)}, Limit: *op.settings.DivergenceLimit}
	return &ReadoutOp{op.settings, op.features, predictor, guard}
}

// WithGuard returns the readout with another guard, whose slices it shares.
func (op *ReadoutOp) WithGuard(guard graph.Guard) *ReadoutOp {
	return &ReadoutOp{op.settings, op.features, op.predictor, guard}
}

// Weights implements [graph.Weighted].
func (op *ReadoutOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	weights := graph.Weights{}
	op.guard.Save(weights, "")
	maps.Copy(weights, op.predictor.Weights())
	return weights
}

// Lesson implements [graph.Learner].
func (op *ReadoutOp) Lesson() graph.Lesson { return graph.Supervised }

// Fitted implements [graph.Learner].
func (op *ReadoutOp) Fitted() bool { return op.predictor != nil }

// Accumulator implements [graph.Learner], for rows that come only once.
func (op *ReadoutOp) Accumulator() (graph.Accumulator, error) { return op.Begin(solvers.Problem{}) }

// Begin starts a fit. It fills in the problem's widths.
func (op *ReadoutOp) Begin(p solvers.Problem) (*ReadoutFit, error) {
	p.Features, p.Targets = op.features, op.settings.Width
	solver, err := solvers.Begin(op.settings.Objective, p)
	if err != nil {
		return nil, err
	}
	return &ReadoutFit{Solver: solver, op: op, targets: linalg.NewRange(p.Targets)}, nil
}
