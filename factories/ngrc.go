package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

func init() { Register("ngrc", NGRC{}) }

// NGRC is next-generation reservoir computing (Gauthier et al., 2021): the
// readout sees a few past rows and their products. Nothing in it is random.
//
//	input ─┬─ taps ── features ── output_change ─┬─ output
//	       └─────────────────────────────────────┘
type NGRC struct {
	Base       Base             `setting:",inline" rename:"clean_copy=-"`
	Taps       int              `setting:"taps" default:"2" min:"1" max:"100000" help:"rows that the readout sees, the current one included"`
	Stride     int              `setting:"stride" needs:"taps!=1" default:"1" min:"1" max:"100000" help:"rows from one tap to the next"`
	Polynomial nodes.Polynomial `setting:",inline"`
	Increment  *bool            `setting:"increment" needs:"feed" default:"true" help:"in a forecaster, fit the change from the last row"`
}

// Build implements [Factory].
func (f NGRC) Build(seed uint64) (*graph.Model, error) {
	return f.Base.frame(f, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		f, _ := settings.Resolve(f) // frame has checked it
		lags := make([]int, f.Taps)
		for k := range lags {
			lags[k] = k * f.Stride
		}
		features := g.Add("features", f.Polynomial, g.Add("taps", nodes.Delay{Lags: lags}, joined(g, "joined", inputs)))
		if !b.feeds() || !*f.Increment {
			return b.addReadout(g, b.ReadoutName, b.OutputSize, features)
		}
		return g.Add(b.ReadoutName, nodes.Add{}, b.addReadout(g, b.ReadoutName+"_change", b.OutputSize, features), "input")
	})
}

// joined returns the nodes side by side, adding a node only if there are several.
func joined(g *graph.Graph, name string, parts []graph.Ref) graph.Ref {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.Add(name, nodes.Concatenate{}, parts...)
}
