package nodes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("standardize", Standardize{})
	Register("destandardize", Destandardize{})
}

// Standardize gives (x - mean)/deviation, with each column's statistics taken
// from the training rows. A constant column is only shifted.
type Standardize struct{}

// Build implements [graph.Node].
func (Standardize) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return &ScaleOp{width: width}, err
}

// Restore implements [graph.Restorer].
func (Standardize) Restore(in []graph.Port, _ graph.Seed, weights graph.Weights) (graph.Op, error) {
	return restoreScale(in, weights)
}

// Destandardize gives mean + deviation·x, with each column's statistics taken
// from the training targets. The readout before it is fitted to standardised
// targets, and the result is in the data's own units.
type Destandardize struct{}

// Build implements [graph.Node].
func (Destandardize) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return &UnscaleOp{ScaleOp{width: width}}, err
}

// Restore implements [graph.Restorer].
func (Destandardize) Restore(in []graph.Port, _ graph.Seed, weights graph.Weights) (graph.Op, error) {
	op, err := restoreScale(in, weights)
	return &UnscaleOp{*op}, err
}

func restoreScale(in []graph.Port, weights graph.Weights) (*ScaleOp, error) {
	width, badInput := inputWidth(in)
	mean, badMean := linalg.Vector("mean", weights["mean"], width)
	deviation, badDeviation := linalg.Vector("deviation", weights["deviation"], width)
	if badDeviation == nil && slices.Min(deviation) <= 0 {
		badDeviation = fmt.Errorf("a deviation is %v; want it above 0", slices.Min(deviation))
	}
	return newScaleOp(mean, deviation), errors.Join(badInput, badMean, badDeviation)
}

// ScaleOp is a built [Standardize].
type ScaleOp struct {
	width           int
	mean, deviation []float64 // as strips
}

func newScaleOp(mean, deviation []float64) *ScaleOp {
	return &ScaleOp{len(mean), stripOf(mean), stripOf(deviation)}
}

// Statistics returns each column's mean and deviation, which must not be changed.
func (op *ScaleOp) Statistics() (mean, deviation []float64) {
	if !op.Fitted() {
		return nil, nil
	}
	return op.mean[:op.width:op.width], op.deviation[:op.width:op.width]
}

// Port implements [graph.Op].
func (op *ScaleOp) Port() graph.Port { return graph.Port{Width: op.width} }

// Init implements [graph.Op].
func (op *ScaleOp) Init() []float64 { return nil }

// Kernel implements [graph.Op].
func (op *ScaleOp) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		op.standardize(out, in[0])
		return nil
	}
}

func (op *ScaleOp) standardize(out, in graph.Block) {
	inStrips(out, in, len(op.mean), func(y, x []float64) {
		f64.Sub(y, x, op.mean)
		f64.Div(y, y, op.deviation)
	})
}

// Weights implements [graph.Weighted].
func (op *ScaleOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	return graph.Weights{"mean": linalg.Column(op.mean[:op.width]), "deviation": linalg.Column(op.deviation[:op.width])}
}

// Lesson implements [graph.Learner].
func (op *ScaleOp) Lesson() graph.Lesson { return graph.FromInputs }

// Fitted implements [graph.Learner].
func (op *ScaleOp) Fitted() bool { return op.mean != nil }

// Accumulator implements [graph.Learner].
func (op *ScaleOp) Accumulator() (graph.Accumulator, error) { return newMoments(op.width, false), nil }

// UnscaleOp is a built [Destandardize].
type UnscaleOp struct{ ScaleOp }

// Kernel implements [graph.Op].
func (op *UnscaleOp) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		inStrips(out, in[0], len(op.mean), func(y, x []float64) {
			simd.Mul(y, x, op.deviation)
			f64.Add(y, y, op.mean)
		})
		return nil
	}
}

// Invert implements [graph.Inverter].
func (op *UnscaleOp) Invert(dst graph.Block, _ int, target graph.Block, _ []graph.Block) {
	op.standardize(dst, target)
}

// Monotone implements [graph.Monotone].
func (*UnscaleOp) Monotone() {}

// Lesson implements [graph.Learner].
func (op *UnscaleOp) Lesson() graph.Lesson { return graph.FromTargets }

// Accumulator implements [graph.Learner].
func (op *UnscaleOp) Accumulator() (graph.Accumulator, error) { return newMoments(op.width, true), nil }
