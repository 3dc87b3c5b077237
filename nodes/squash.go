package nodes

import (
	"math"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("squash", Squash{}) }

// Squash gives tanh(x), between -1 and 1, or the sigmoid of x, between 0 and 1. The
// readout before it is fitted to the inverse of the targets. A target beyond that
// range counts as missing, and the fit's report counts it.
type Squash struct {
	Activation Activation `setting:"activation" default:"tanh" choices:"tanh,sigmoid" show:"true" help:"the function"`
	// The ends of the range have no inverse.
	Margin float64 `setting:"margin" default:"1e-4" min:"1e-15" max:"0.25" help:"a target nearer than this to an end of the range is fitted as if it were this far"`
}

// Build implements [graph.Node].
func (n Squash) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	forward, err := Activate{n.Activation}.Build(in, seed)
	if err != nil {
		return nil, err
	}
	least, inverse := -1.0, math.Atanh
	if n.Activation == Sigmoid {
		least, inverse = 0, func(p float64) float64 { return math.Log(p / (1 - p)) }
	}
	return invertibleOp{transform{forward.Port().Width, forward.Kernel()}, func(x, target []float64) {
		for i, y := range target {
			x[i] = math.NaN()
			if y >= least && y <= 1 {
				x[i] = inverse(min(max(y, least+n.Margin), 1-n.Margin))
			}
		}
	}}, nil
}
