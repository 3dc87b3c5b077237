package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func init() { Register("hybrid", Hybrid{}) }

// Hybrid puts an imperfect physical model beside a reservoir (Pathak, Wikner et
// al., 2018). The reservoir and the readout both see the input and that model's
// estimate, and learn its errors.
//
//	input ─┬─ physics ─┬─ informed ─┬─ reservoir ── augmented ─┬─ features ── output
//	       └───────────┘            └──────────────────────────┘
type Hybrid struct {
	Base      Base           `setting:",inline"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
	// Physics estimates the output from the input and then the drivers, all in
	// the data's own units.
	Physics nodes.RowFunc `setting:"physics" required:"true" help:"your model of one step, as a Go function"`
}

// Build implements [Factory].
func (f Hybrid) Build(seed uint64) (*graph.Model, error) {
	return f.Base.frame(f, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		raw := joined(g, "joined", []graph.Ref{"input", "drivers"}[:len(inputs)])
		estimate := g.Add("physics", nodes.Function{F: f.Physics, Width: b.OutputSize}, raw)
		inputs[0] = g.Add("informed", nodes.Concatenate{}, inputs[0], b.scaled(g, estimate))
		return b.addReadout(g, b.ReadoutName, b.OutputSize, b.augmented(f.Reservoir, nodes.SelectivePower{})(g, inputs))
	})
}
