package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func init() { Register("optical_esn", OpticalESN{}) }

// OpticalESN reads out the input and the image of an optical delay loop. The
// image is always standardised, because its pixels differ by orders of magnitude.
//
//	input ─┬─ reservoir ── image ─┬─ features ── output
//	       └──────────────────────┘
type OpticalESN struct {
	Base      Base                   `setting:",inline" rename:"clean_copy=-"`
	Reservoir nodes.OpticalReservoir `setting:",inline"`
}

// Build implements [Factory].
func (f OpticalESN) Build(seed uint64) (*graph.Model, error) {
	if f.Reservoir.InputOffset == nil {
		f.Reservoir.InputOffset = new(3.0) // keeps a standardised input positive
	}
	return f.Base.build(f, seed, func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		image := g.Add("image", nodes.Standardize{}, g.Add("reservoir", f.Reservoir, inputs...))
		return g.Add("features", nodes.Concatenate{}, inputs[0], image)
	})
}
