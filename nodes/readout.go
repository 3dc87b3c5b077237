package nodes

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/solvers"
)

func init() { Register("readout", Readout{}) }

// Readout is the node that training fits to targets.
type Readout struct {
	Width     int               `setting:"width" required:"true" min:"1" help:"number of outputs"`
	Objective solvers.Objective `setting:"objective" default:"ridge" show:"true" help:"what the fit minimises"`
	// DivergenceLimit is how far a closed loop may leave the range of the
	// training targets, in multiples of that range.
	DivergenceLimit *float64 `setting:"divergence_limit" default:"10" min:"0" help:"a closed loop has diverged this many target ranges outside the targets"`
}

// Build implements [graph.Node].
func (n Readout) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	features, err := single(in)
	return &ReadoutOp{settings: n, features: features}, err
}

// Restore implements [graph.Restorer].
func (n Readout) Restore(in []graph.Port, _ graph.Seed, weights graph.Weights) (graph.Op, error) {
	features, err := single(in)
	if err != nil {
		return nil, err
	}
	predictor, badPredictor := solvers.Restore(n.Objective, features, n.Width, weights)
	least, badLeast := linalg.Vector("target_min", weights["target_min"], n.Width)
	most, badMost := linalg.Vector("target_max", weights["target_max"], n.Width)
	op := &ReadoutOp{settings: n, features: features, predictor: predictor, least: least, most: most}
	op, badLevel := op.restoreLevel(weights)
	return op, errors.Join(badPredictor, badLeast, badMost, badLevel)
}

// ReadoutOp is a built [Readout].
type ReadoutOp struct {
	settings    Readout
	features    int
	predictor   solvers.Predictor
	least, most []float64   // of the training targets
	level       graph.Block // the two ends of a level's range, or empty
}

// ReadoutOf returns the readout that is fitted at a vertex, or nil if the vertex
// is another kind of node.
func ReadoutOf(v *graph.Vertex) *ReadoutOp {
	op, _ := v.Op.(*ReadoutOp)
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
	var joint stack
	predict := op.predictor.Kernel()
	return func(calls []graph.Call) {
		if op.settings.Width >= wide && stackable(calls) {
			joint.apply(calls, func(call graph.Call) graph.Block { return call.In[0] }, predict)
			return
		}
		for _, call := range calls {
			predict(call.Out.Data, call.In[0].Data)
		}
	}
}

// Bounds implements [graph.Bounded].
func (op *ReadoutOp) Bounds() (low, high []float64) {
	for c, least := range op.least {
		below, above := op.Limits(least, op.most[c])
		low, high = append(low, below), append(high, above)
	}
	return low, high
}

// Limits implements [graph.Ranged].
func (op *ReadoutOp) Limits(least, most float64) (low, high float64) {
	// The floor keeps rounding on a constant series from counting.
	margin := *op.settings.DivergenceLimit * max(most-least, 1e-6*math.Abs(most), 1e-300)
	return least - margin, most + margin
}

// Range returns the least and greatest training target of each column, which
// must not be changed.
func (op *ReadoutOp) Range() (least, most []float64) { return op.least, op.most }

// With returns the readout with a predictor of its widths, which was fitted to
// targets of that range.
func (op *ReadoutOp) With(predictor solvers.Predictor, least, most []float64) *ReadoutOp {
	return &ReadoutOp{op.settings, op.features, predictor, slices.Clone(least), slices.Clone(most), graph.Block{}}
}

// Weights implements [graph.Weighted].
func (op *ReadoutOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	weights := graph.Weights{"target_min": linalg.Column(op.least), "target_max": linalg.Column(op.most)}
	if least, most := op.Level(); len(least) > 0 {
		weights["level_min"], weights["level_max"] = linalg.Column(least), linalg.Column(most)
	}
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
