package main

import (
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/graph"
)

// Ripple maps each value x to sin(frequency·x).
type Ripple struct {
	Frequency float64 `setting:"frequency" default:"1" above:"0" show:"true" help:"radians for each unit of the input"`
}

// Build implements [graph.Node].
func (n Ripple) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	if len(in) != 1 {
		return nil, fmt.Errorf("reads one node, and got %d", len(in))
	}
	return rippleOp{in[0], n.Frequency}, nil
}

type rippleOp struct {
	port      graph.Port
	frequency float64
}

func (op rippleOp) Port() graph.Port { return op.port }

func (op rippleOp) Init() []float64 { return nil }

func (op rippleOp) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		for r := range out.Rows {
			for c, x := range in[0].Row(r) {
				out.Row(r)[c] = math.Sin(op.frequency * x)
			}
		}
		return nil
	}
}
