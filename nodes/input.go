package nodes

import (
	"fmt"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("input", Input{}) }

// Input is some columns of the caller's table. A model's inputs take their
// columns in the order they were added.
type Input struct {
	Width int `setting:"width" required:"true" min:"1" help:"number of columns"`
}

// Build implements [graph.Node].
func (n Input) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	if len(in) > 0 {
		return nil, fmt.Errorf("an Input reads no node, and got %d; use Feed to lead an output back to it", len(in))
	}
	return graph.InputOp{Width: n.Width}, nil
}

// InputWidth implements [graph.Inlet].
func (n Input) InputWidth() int { return n.Width }
