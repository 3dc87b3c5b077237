package factories

import (
	"errors"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

func init() {
	Register("headless_esn", HeadlessESN{})
	Register("linear_esn", LinearESN{})
	Register("es2n", ES2N{})
}

// HeadlessESN is a reservoir alone, to study or to take features from. It has
// nothing to fit: run it, and the states come out.
//
//	input ── reservoir
type HeadlessESN struct {
	FeedbackSize int            `setting:"feedback_size" required:"true" min:"1" help:"number of input columns"`
	DriverSize   int            `setting:"driver_size" default:"0" min:"0" help:"number of further input columns"`
	Reservoir    nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
}

// Build implements [Factory].
func (f HeadlessESN) Build(seed uint64) (*graph.Model, error) {
	if err := check(f); err != nil {
		return nil, err
	}
	g := graph.New(seed)
	inputs := []graph.Ref{g.Add("input", nodes.Input{Width: f.FeedbackSize})}
	if f.DriverSize > 0 {
		inputs = append(inputs, g.Add("drivers", nodes.Input{Width: f.DriverSize}))
	}
	g.Add("reservoir", f.Reservoir, inputs...)
	return g.Compile()
}

// LinearESN is [ClassicESN] without a nonlinearity: the baseline that shows what
// one is worth.
type LinearESN struct {
	Base      Base           `setting:",inline"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer,activation=-"`
}

// Build implements [Factory].
func (f LinearESN) Build(seed uint64) (*graph.Model, error) {
	if a := f.Reservoir.Activation; a != "" && a != nodes.Identity {
		return nil, errors.New("factories: linear_esn: takes no activation; use classic_esn")
	}
	f.Reservoir.Activation = nodes.Identity
	return f.Base.build(f, seed, f.Base.augmented(f.Reservoir, nil))
}

// ES2N is wired as [ClassicESN], around a [nodes.ES2N].
type ES2N struct {
	Base      Base       `setting:",inline"`
	Reservoir nodes.ES2N `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
}

// Build implements [Factory].
func (f ES2N) Build(seed uint64) (*graph.Model, error) {
	return f.Base.build(f, seed, func(g *graph.Graph, inputs []graph.Ref) graph.Ref {
		f.Reservoir.Layer, inputs = f.Base.shareNoise(g, "", f.Reservoir.Layer, inputs)
		return beside("", f.Reservoir, nil)(g, inputs)
	})
}
