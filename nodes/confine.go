package nodes

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

func init() { Register("confine", Confine{}) }

// Confine is a [Clamp] that takes its limits from the training targets: the
// range of each column, and a margin on either side. It goes after a readout.
type Confine struct {
	Margin *float64 `setting:"margin" default:"0.25" min:"0" show:"true" help:"how far outside the targets an entry may go, as a share of their range"`
}

// Build implements [graph.Node].
func (n Confine) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return &confineOp{invertibleOp: invertibleOp{transform{width: width}, unchanged}, margin: *n.Margin}, err
}

// Restore implements [graph.Restorer].
func (n Confine) Restore(in []graph.Port, _ graph.Seed, weights graph.Weights) (graph.Op, error) {
	width, badInput := inputWidth(in)
	low, badMin := linalg.Vector("min", weights["min"], width)
	high, badMax := linalg.Vector("max", weights["max"], width)
	if err := errors.Join(badInput, badMin, badMax); err != nil {
		return nil, err
	}
	return newConfineOp(*n.Margin, low, high)
}

type confineOp struct {
	invertibleOp
	margin    float64
	low, high []float64 // the limits, once fitted
}

func newConfineOp(margin float64, low, high []float64) (graph.Op, error) {
	clamp, err := newClamp(low, high)
	return &confineOp{clamp, margin, low, high}, err
}

func (op *confineOp) Lesson() graph.Lesson { return graph.FromTargets }
func (op *confineOp) Fitted() bool         { return op.low != nil }

func (op *confineOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	return graph.Weights{"min": linalg.Column(op.low), "max": linalg.Column(op.high)}
}

func (op *confineOp) Accumulator() (graph.Accumulator, error) {
	return &rangeFit{op.margin, linalg.NewRange(op.width)}, nil
}

// rangeFit keeps the range of the targets.
type rangeFit struct {
	margin  float64
	targets linalg.Range
}

func (e *rangeFit) Add(_, y mat.Matrix, weights []float64) error {
	e.targets.AddWeighted(linalg.Raw(y), weights)
	return nil
}

func (e *rangeFit) Finish(context.Context) (graph.Op, error) {
	var low, high []float64
	for c, least := range e.targets.Least {
		most := e.targets.Most[c]
		margin := e.margin * (most - least)
		low, high = append(low, least-margin), append(high, most+margin)
	}
	return newConfineOp(e.margin, low, high)
}
