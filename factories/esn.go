package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func init() {
	Register("classic_esn", ClassicESN{})
	Register("ott_esn", OttESN{})
	Register("power_augmented", PowerAugmented{})
}

// ClassicESN reads out the input and the state.
//
//	input ─┬─ reservoir ─┬─ features ── output
//	       └─────────────┘
type ClassicESN struct {
	Base      Base           `setting:",inline"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
}

// Build implements [Factory].
func (f ClassicESN) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, f.Base.augmented(f.Reservoir, nil))
}

// OttESN squares the even-indexed units before the readout, which breaks the
// reservoir's odd symmetry (Pathak, Hunt, Girvan, Lu and Ott, 2018).
//
//	input ─┬─ reservoir ── augmented ─┬─ features ── output
//	       └──────────────────────────┘
type OttESN struct {
	Base      Base           `setting:",inline"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
}

// Build implements [Factory].
func (f OttESN) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, f.Base.augmented(f.Reservoir, nodes.SelectivePower{}))
}

// PowerAugmented is wired as [OttESN], and raises every unit to a power.
type PowerAugmented struct {
	Base      Base           `setting:",inline"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
	Power     nodes.Power    `setting:",inline"`
}

// Build implements [Factory].
func (f PowerAugmented) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, f.Base.augmented(f.Reservoir, f.Power))
}

// augmented gives the features [input, transform(state)]. Drivers reach only the
// reservoir.
func (b Base) augmented(layer nodes.ESNLayer, transform graph.Node) wiring {
	return b.numbered("", layer, transform)
}

// numbered is [Base.augmented] for one of several, whose names end in a suffix.
func (b Base) numbered(suffix string, layer nodes.ESNLayer, transform graph.Node) wiring {
	return func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		layer, inputs := b.shareNoise(g, suffix, layer, inputs)
		return beside(suffix, layer, transform)(g, inputs)
	}
}

// beside is [Base.numbered] for any reservoir, and adds no noise.
func beside(suffix string, reservoir, transform graph.Node) wiring {
	return func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		x := g.Add("reservoir"+suffix, reservoir, inputs...)
		if transform != nil {
			x = g.Add("augmented"+suffix, transform, x)
		}
		return g.Add("features"+suffix, nodes.Concatenate{}, inputs[0], x)
	}
}
