package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func init() { Register("readout_only", ReadoutOnly{}) }

// ReadoutOnly has no reservoir. It fits a readout to states that were measured
// elsewhere, such as those of a physical reservoir.
//
//	input ── output
type ReadoutOnly struct {
	Base Base `setting:",inline"`
}

// Build implements [Factory].
func (f ReadoutOnly) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		if len(inputs) == 1 {
			return inputs[0]
		}
		return g.Add("features", nodes.Concatenate{}, inputs...)
	})
}
