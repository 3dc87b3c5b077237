package factories

import (
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() {
	Register("deep_esn", DeepESN{})
	Register("multi_timescale", MultiTimescale{})
}

// DeepESN stacks reservoirs, each reading the one before, and reads out the
// input and all of them (Gallicchio and Micheli, 2017). Each has reservoir_size units.
//
//	input ─┬─ reservoir_1 ─┬─ reservoir_2 ─┬─ features ── output
//	       └───────────────┴───────────────┘
type DeepESN struct {
	Base       Base           `setting:",inline"`
	Reservoir  nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
	Layers     int            `setting:"layers" default:"3" min:"1" max:"1000" help:"number of reservoirs"`
	LayerScale *float64       `setting:"layer_scale" needs:"layers!=1" default:"0.3" min:"0" help:"factor on the weights between layers, of which a unit has about 10"`
}

// Build implements [Factory].
func (f DeepESN) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		f, _ := settings.Resolve(f) // build has checked it
		f.Reservoir, inputs = f.Base.shareNoise(g, "", f.Reservoir, inputs)
		upper, units := f.Reservoir, max(f.Reservoir.Units, linalg.Rows(f.Reservoir.Recurrent))
		upper.InputInitializer, upper.InputScale = weights.SparseInput{Density: min(1, 10/float64(units))}, f.LayerScale
		upper.InputWeights, upper.DriverWeights, upper.InputNoise = nil, nil, 0
		all := []graph.Ref{inputs[0], g.Add("reservoir_1", f.Reservoir, inputs...)}
		for k := 1; k < f.Layers; k++ {
			all = append(all, g.Add("reservoir"+suffix(k), upper, all[k]))
		}
		return g.Add("features", nodes.Concatenate{}, all...)
	})
}

// suffix ends the names of part k, counted from 0.
func suffix(k int) string { return fmt.Sprint("_", k+1) }

// MultiTimescale puts reservoirs of different speeds side by side, with leak
// rates in equal ratios. Each has reservoir_size units.
//
//	input ─┬─ reservoir_1 ─┬─ features ── output
//	       ├─ reservoir_2 ─┤
//	       └───────────────┘
type MultiTimescale struct {
	Base       Base           `setting:",inline"`
	Reservoir  nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer,leak_rates=-"`
	Reservoirs int            `setting:"reservoirs" default:"3" min:"1" max:"1000" help:"number of reservoirs; the first has the leak_rate"`
	LeakRatio  float64        `setting:"leak_ratio" needs:"reservoirs!=1" default:"0.3" above:"0" max:"1" help:"each reservoir's leak rate over that of the one before"`
}

// Build implements [Factory].
func (f MultiTimescale) Build(seed uint64) (*graph.Model, error) {
	if f.Reservoir.LeakRates != nil {
		return nil, errors.New("factories: multi_timescale: takes a leak_rate and a leak_ratio, and no leak_rates")
	}
	return f.Base.build(f, seed, func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		f, _ := settings.Resolve(f) // build has checked it
		f.Reservoir, inputs = f.Base.shareNoise(g, "", f.Reservoir, inputs)
		all := []graph.Ref{inputs[0]}
		for k := range f.Reservoirs {
			all = append(all, g.Add("reservoir"+suffix(k), f.Reservoir, inputs...))
			f.Reservoir.LeakRate = new(*f.Reservoir.LeakRate * f.LeakRatio)
		}
		return g.Add("features", nodes.Concatenate{}, all...)
	})
}
