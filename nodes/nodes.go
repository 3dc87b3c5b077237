// Package nodes holds the parts that graphs are made of: inputs, reservoirs,
// transforms and readouts.
//
// Each node is a struct of settings. A nil pointer stands for the default, so
// that zero always means zero:
//
//	nodes.ESNLayer{Units: 300, SpectralRadius: new(0.5)}
package nodes

import (
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Register makes a node available by name, as the built-in ones are.
func Register(name string, node graph.Node) { settings.Register(name, node) }

var errReadsNone = errors.New("reads at least one node, and got none")

// inputWidth returns the width of a node's only input.
func inputWidth(in []graph.Port) (int, error) {
	if len(in) != 1 {
		return 0, fmt.Errorf("reads one node, and got %d; join several with Concatenate", len(in))
	}
	return in[0].Width, nil
}

func totalWidth(in []graph.Port) int {
	width := 0
	for _, port := range in {
		width += port.Width
	}
	return width
}

// transform is an Op without weights, memory or scratch.
type transform struct {
	width  int
	kernel graph.Kernel
}

func (t transform) Port() graph.Port     { return graph.Port{Width: t.width} }
func (t transform) Init() []float64      { return nil }
func (t transform) Kernel() graph.Kernel { return t.kernel }

// blockwise builds a transform of one input from a function of a block.
func blockwise(in []graph.Port, width int, apply func(y, x graph.Block)) (graph.Op, error) {
	_, err := inputWidth(in)
	return stateless(width, apply), err
}

func stateless(width int, apply func(y, x graph.Block)) transform {
	return transform{width, func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		apply(out, in[0])
		return nil
	}}
}

// statefulTransform is a transform with a state that starts at zero.
type statefulTransform struct {
	transform
	values int
}

func (op statefulTransform) Init() []float64 { return make([]float64, op.values) }
