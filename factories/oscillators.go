package factories

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

func init() { Register("oscillator_classifier", OscillatorClassifier{}) }

// OscillatorClassifier tells sequences apart by the shapes that they contain,
// wherever those lie. It needs no tuning. The node "output" takes the targets.
// The shares are not standardised, which would amplify those that hardly vary.
//
//	input ── oscillators ── shares ── output
type OscillatorClassifier struct {
	InputSize   int   `setting:"input_size" size:"feedback_size" required:"true" min:"1" help:"number of input columns"`
	Classes     int   `setting:"classes" size:"output_size" required:"true" min:"2" help:"number of classes"`
	Standardize *bool `setting:"standardize" default:"true" help:"scale columns by their training mean and deviation"`

	ReadoutAlpha     *float64          `setting:"readout_alpha" needs:"!readout_objective" default:"0.1" unless:"readout_objective" min:"0" help:"the ridge penalty"`
	ReadoutObjective solvers.Objective `setting:"readout_objective" help:"another objective in place of that ridge"`

	Reservoir nodes.Oscillators `setting:",inline" rename:"units=reservoir_size"`
	Shares    nodes.PoolShares  `setting:",inline"`
}

// Classifies marks a factory whose outputs score classes; see [Classifies].
func (OscillatorClassifier) Classifies() bool { return true }

// Build implements [Factory].
func (f OscillatorClassifier) Build(seed uint64) (*graph.Model, error) {
	if err := check(f); err != nil {
		return nil, err
	}
	f, _ = settings.Resolve(f)
	readout := nodes.Readout{Width: f.Classes, Objective: f.ReadoutObjective}
	switch {
	case f.ReadoutObjective != nil && f.ReadoutAlpha != nil:
		return nil, errAlphaWithObjective
	case f.ReadoutObjective == nil:
		// The default counts as given: held-out sequences are mostly too few to improve on it.
		readout.Objective = solvers.Ridge{Alpha: f.ReadoutAlpha}
	}

	g := graph.New(seed)
	input := Base{Standardize: f.Standardize}.addInput(g, "input", f.InputSize)
	shares := g.Add("shares", f.Shares, g.Add("oscillators", f.Reservoir, input))
	g.Add("output", readout, shares)
	return g.Compile()
}
