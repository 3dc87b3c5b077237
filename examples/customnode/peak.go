package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
)

// PeakScaler is a node that learns: it divides each column by the largest size
// that it had in training.
type PeakScaler struct{}

// Build implements [graph.Node]. The Op is not fitted yet.
func (n PeakScaler) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return n.Restore(in, seed, nil)
}

// Restore implements [graph.Restorer], by which a model file brings the peaks back.
func (PeakScaler) Restore(in []graph.Port, _ graph.Seed, saved graph.Weights) (graph.Op, error) {
	if len(in) != 1 {
		return nil, fmt.Errorf("reads one node, and got %d", len(in))
	}
	op := peakOp{width: in[0].Width}
	if peaks := saved["peaks"]; peaks != nil {
		if rows, columns := peaks.Dims(); rows != op.width || columns != 1 {
			return nil, fmt.Errorf("has %d×%d peaks for %d columns", rows, columns, op.width)
		}
		op.peaks = mat.Col(nil, 0, peaks)
	}
	return op, nil
}

type peakOp struct {
	width int
	peaks []float64 // nil until it is fitted
}

func (op peakOp) Port() graph.Port  { return graph.Port{Width: op.width} }
func (peakOp) Init() []float64      { return nil }
func (peakOp) Lesson() graph.Lesson { return graph.FromInputs }
func (op peakOp) Fitted() bool      { return op.peaks != nil }

func (op peakOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	return graph.Weights{"peaks": mat.NewVecDense(op.width, op.peaks)}
}

func (op peakOp) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		for i, x := range in[0].Data {
			out.Data[i] = x / op.peaks[i%op.width]
		}
		return nil
	}
}

func (op peakOp) Accumulator() (graph.Accumulator, error) { return make(peakFinder, op.width), nil }

var _ graph.Learner = peakOp{}

// peakFinder is the largest sizes so far. They do not depend on the order of the rows.
type peakFinder []float64

func (peaks peakFinder) Add(x, _ mat.Matrix, weights []float64) error {
	for r, weight := range weights {
		for c := 0; weight > 0 && c < len(peaks); c++ {
			peaks[c] = max(peaks[c], math.Abs(x.At(r, c)))
		}
	}
	return nil
}

func (peaks peakFinder) Finish(context.Context) (graph.Op, error) {
	for c, peak := range peaks {
		if peak == 0 { // a column of zeros stays as it is
			peaks[c] = 1
		}
	}
	return peakOp{len(peaks), peaks}, nil
}
