package factories

import (
	"errors"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// Base is the settings that factories share: the two ends of the graph.
//
// A table has FeedbackSize columns for the node "input", then DriverSize for
// the node "drivers". If OutputSize equals FeedbackSize, the output is fed back
// and the model is a forecaster; otherwise it is a plain regression.
type Base struct {
	FeedbackSize int   `setting:"feedback_size" required:"true" min:"1" help:"number of input columns"`
	OutputSize   int   `setting:"output_size" required:"true" min:"1" help:"number of output columns"`
	DriverSize   int   `setting:"driver_size" default:"0" min:"0" help:"number of further input columns, which are never fed back"`
	Feed         *bool `setting:"feed" default:"true" help:"feed the output back if its width matches the input's"`
	Standardize  *bool `setting:"standardize" default:"true" help:"scale columns by their training mean and deviation"`
	CleanCopy    bool  `setting:"clean_copy" needs:"input_noise" help:"keep input_noise from the readout's copy of the input"`

	ReadoutAlpha     *float64          `setting:"readout_alpha" needs:"!readout_objective" default:"1e-6" unless:"readout_objective" min:"0" help:"the ridge penalty"`
	ReadoutBias      *bool             `setting:"readout_bias" needs:"!readout_objective" default:"true" unless:"readout_objective" help:"give the ridge readout a constant term"`
	ReadoutObjective solvers.Objective `setting:"readout_objective" help:"another objective in place of that ridge"`
	ReadoutName      string            `setting:"readout_name" default:"output" help:"name of the readout node"`
	DivergenceLimit  *float64          `setting:"divergence_limit" needs:"feed" default:"10" min:"0" help:"a closed loop has diverged this many target ranges outside the targets"`

	defaultAlpha float64 `setting:"-"` // of ReadoutAlpha, if that was unset
}

// wiring adds the middle of a graph and returns the readout's features. Its
// inputs are the scaled input, then the scaled drivers if there are any.
type wiring func(g *graph.Graph, inputs []graph.Ref) graph.Ref

// build checks the factory that b belongs to, and compiles its graph.
func (b Base) build(factory Factory, seed uint64, middle wiring) (*graph.Model, error) {
	return b.frame(factory, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		return b.addReadout(g, b.ReadoutName, b.OutputSize, middle(g, inputs))
	})
}

// frame is build for a body that adds its own readouts, and returns the output.
// The body gets b with its defaults filled in.
func (b Base) frame(factory Factory, seed uint64, body func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref) (*graph.Model, error) {
	if err := check(factory); err != nil {
		return nil, err
	}
	resolved, _ := settings.Resolve(b)
	b = b.withDefaults(resolved)
	if b.ReadoutObjective == nil {
		b.ReadoutObjective = solvers.Ridge{Alpha: b.ReadoutAlpha, DefaultAlpha: b.defaultAlpha, Intercept: b.ReadoutBias}
	} else if b.ReadoutAlpha != nil || b.ReadoutBias != nil {
		return nil, errors.New("factories: readout_alpha and readout_bias are for the default readout; set them in readout_objective")
	}

	g := graph.New(seed)
	inputs := []graph.Ref{b.addInput(g, "input", b.FeedbackSize)}
	if b.DriverSize > 0 {
		inputs = append(inputs, b.addInput(g, "drivers", b.DriverSize))
	}
	y := body(b, g, inputs)
	if b.feeds() {
		g.Feed(y, "input")
	}
	return g.Compile()
}

// withDefaults returns resolved, which is b with its defaults filled in, and
// notes there whether the penalty is one of them.
func (b Base) withDefaults(resolved Base) Base {
	if b.ReadoutAlpha == nil && resolved.ReadoutAlpha != nil {
		resolved.defaultAlpha = *resolved.ReadoutAlpha
	}
	return resolved
}

func (b Base) feeds() bool { return *b.Feed && b.OutputSize == b.FeedbackSize }

func (b Base) addReadout(g *graph.Graph, name string, width int, features graph.Ref) graph.Ref {
	y := g.Add(name, nodes.Readout{Width: width, Objective: b.ReadoutObjective, DivergenceLimit: b.DivergenceLimit}, features)
	if *b.Standardize && scalesTargets(b.ReadoutObjective) {
		return g.Add(name+"_unscaled", nodes.Destandardize{}, y)
	}
	return y
}

func scalesTargets(objective solvers.Objective) bool {
	switch o := objective.(type) {
	case solvers.Ridge: // with a constant term, it gives the same fit in any units
		return !*o.Intercept
	case solvers.Logistic: // its targets are probabilities
		return false
	}
	return true
}

func (b Base) addInput(g *graph.Graph, name string, width int) graph.Ref {
	return b.scaled(g, g.Add(name, nodes.Input{Width: width}))
}

func (b Base) scaled(g *graph.Graph, x graph.Ref) graph.Ref {
	if *b.Standardize {
		return g.Add(string(x)+"_scaled", nodes.Standardize{}, x)
	}
	return x
}
