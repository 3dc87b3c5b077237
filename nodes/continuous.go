package nodes

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func init() {
	RegisterDynamics("continuous_esn", ContinuousESN{})
	RegisterDynamics("noisy_esn", NoisyESN{})
	RegisterDynamics("delayed_esn", DelayedESN{})
}

// ContinuousESN is the [Dynamics] of an echo state network in continuous time:
//
//	τ·dx/dt = -x + f(W·x + Win·u + Wdrv·d + b)
//
// The same settings, seed and name draw the same weights as for an [ESNLayer].
type ContinuousESN struct {
	Units          int              `setting:"units" default:"500" unless:"recurrent" min:"1" max:"16777216" show:"true" help:"number of units"`
	Topology       weights.Topology `setting:"topology" needs:"spectral_radius!=0" default:"sparse" unless:"recurrent" help:"how the units are connected"`
	SpectralRadius *float64         `setting:"spectral_radius" default:"0.9" unless:"recurrent" min:"0" show:"true" help:"largest modulus of W's eigenvalues; larger remembers longer"`
	TimeConstant   *float64         `setting:"time_constant" default:"1" unless:"time_constants" above:"0" help:"τ; larger suits slower data"`
	TimeConstants  []float64        `setting:"time_constants" above:"0" help:"a τ for each unit"`
	Activation     Activation       `setting:"activation" default:"tanh" choices:"tanh,relu,sigmoid,identity" help:"the units' nonlinearity"`
	Start          []float64        `setting:"start" help:"the initial state; by default zero"`

	InputInitializer  weights.Initializer `setting:"input_initializer" needs:"input_scale!=0" default:"uniform" unless:"input_weights" help:"how Win is drawn"`
	InputScale        *float64            `setting:"input_scale" default:"0.5" unless:"input_weights" min:"0" help:"factor on Win; larger is more nonlinear"`
	DriverInitializer weights.Initializer `setting:"driver_initializer" needs:"driver_size driver_scale!=0" default:"uniform" unless:"driver_weights" help:"how Wdrv is drawn"`
	DriverScale       *float64            `setting:"driver_scale" needs:"driver_size" default:"0.5" unless:"driver_weights" min:"0" help:"factor on Wdrv"`
	Bias              *bool               `setting:"bias" default:"true" help:"give each unit a constant offset b"`
	BiasScale         *float64            `setting:"bias_scale" needs:"bias" default:"0.5" unless:"bias_weights" min:"0" help:"b is uniform within this of zero"`

	// Your own weights are copied and used as they are, unless you also set
	// their radius or scale.
	Recurrent     mat.Matrix `setting:"recurrent" help:"W, units × units"`
	InputWeights  mat.Matrix `setting:"input_weights" help:"Win, units × inputs"`
	DriverWeights mat.Matrix `setting:"driver_weights" help:"Wdrv, units × drivers"`
	BiasWeights   []float64  `setting:"bias_weights" help:"b, one value for each unit"`
}

// NoisyESN is [ContinuousESN] with white noise on each unit, in training and after:
//
//	dx = (-x + f(W·x + Win·u + Wdrv·d + b))/τ·dt + σ·dW
type NoisyESN struct {
	ESN   ContinuousESN `setting:",inline"`
	Noise *float64      `setting:"noise" default:"0.01" min:"0" show:"true" help:"σ, the noise's deviation over a unit of time"`
}

// DelayedESN is [ContinuousESN] with its units coupled through a delay. Before
// time begins, the state is the initial one.
//
//	τ·dx/dt = -x + f(W·x(t - lag) + Win·u + Wdrv·d + b)
type DelayedESN struct {
	ESN ContinuousESN `setting:",inline"`
	Lag *float64      `setting:"lag" default:"1" above:"0" show:"true" help:"the delay of the coupling"`
}

// Build implements [Dynamics].
func (d ContinuousESN) Build(in []graph.Port, seed graph.Seed) (Equation, error) {
	return d.drawAndBuild(d, in, seed)
}

// Build implements [Dynamics].
func (d NoisyESN) Build(in []graph.Port, seed graph.Seed) (Equation, error) {
	return d.ESN.drawAndBuild(d, in, seed)
}

// Build implements [Dynamics].
func (d DelayedESN) Build(in []graph.Port, seed graph.Seed) (Equation, error) {
	return d.ESN.drawAndBuild(d, in, seed)
}

// Restore implements [WeightedDynamics].
func (d ContinuousESN) Restore(in []graph.Port, saved graph.Weights) (Equation, error) {
	return d.equation(in, saved, func(f *esnField) diffeq.Problem { return diffeq.ODE{F: f.undelayed, Start: f.start} })
}

// Restore implements [WeightedDynamics].
func (d NoisyESN) Restore(in []graph.Port, saved graph.Weights) (Equation, error) {
	return d.ESN.equation(in, saved, func(f *esnField) diffeq.Problem {
		noise := slices.Repeat([]float64{*d.Noise}, len(f.start))
		return diffeq.SDE{Drift: f.undelayed, Diffusion: func(g, _ []float64, _ float64) { copy(g, noise) }, Start: f.start}
	})
}

// Restore implements [WeightedDynamics].
func (d DelayedESN) Restore(in []graph.Port, saved graph.Weights) (Equation, error) {
	return d.ESN.equation(in, saved, func(f *esnField) diffeq.Problem {
		delayed := func(dx, x []float64, past [][]float64, _ float64) { f.slope(dx, x, past[0]) }
		return diffeq.DDE{F: delayed, Lags: []float64{*d.Lag}, Start: f.start}
	})
}

// drawAndBuild draws d's weights, and builds form from them. form is d itself, or the noisy or
// delayed equation that holds d.
func (d ContinuousESN) drawAndBuild(form WeightedDynamics, in []graph.Port, seed graph.Seed) (Equation, error) {
	drawn, err := ESNLayer{
		Units: d.Units, Topology: d.Topology, SpectralRadius: d.SpectralRadius, Recurrent: d.Recurrent,
		InputInitializer: d.InputInitializer, InputScale: d.InputScale, InputWeights: d.InputWeights,
		DriverInitializer: d.DriverInitializer, DriverScale: d.DriverScale, DriverWeights: d.DriverWeights,
		Bias: d.Bias, BiasScale: d.BiasScale, BiasWeights: d.BiasWeights,
	}.draw(in, seed)
	if err != nil {
		return nil, err
	}
	return form.Restore(in, drawn)
}

func (d ContinuousESN) equation(in []graph.Port, saved graph.Weights, problem func(*esnField) diffeq.Problem) (Equation, error) {
	w, err := restoreDriveWeights(in, d.Units, saved)
	if err != nil {
		return nil, err
	}
	units := len(w.bias)
	constants, err := perUnit("time_constant", d.TimeConstant, d.TimeConstants, units)
	if err != nil {
		return nil, err
	}
	if d.Start == nil {
		d.Start = make([]float64, units)
	} else if len(d.Start) != units {
		return nil, fmt.Errorf("start has %d values for %d units", len(d.Start), units)
	}
	e := &esnEquation{driveWeights: w, problem: problem, start: d.Start, activate: d.Activation.leaky(units),
		ones: slices.Repeat([]float64{1}, units), timeScale: slices.Min(constants)}
	if !slices.Equal(constants, e.ones) {
		for _, tau := range constants {
			e.rates = append(e.rates, 1/tau)
		}
	}
	return e, nil
}

// esnEquation is any form of a built [ContinuousESN].
type esnEquation struct {
	driveWeights
	problem     func(*esnField) diffeq.Problem
	activate    func(z, previous, leak []float64)
	start, ones []float64
	rates       []float64 // 1/τ, or nil if every τ is 1
	timeScale   float64   // the least τ
}

// esnField is the scratch of an [esnEquation].
type esnField struct {
	*esnEquation
	drive         []float64 // Win·u + Wdrv·d + b, which is constant over a window
	dx, x, source []float64 // the current evaluation; W reads source
	evaluate      func()
}

func (e *esnEquation) Bind() (diffeq.Problem, func(u []float64)) {
	f := &esnField{esnEquation: e, drive: linalg.Aligned(len(e.bias))}
	f.evaluate = e.splitByUnits(e.recurrent.Cost(), f.update)
	return e.problem(f), func(u []float64) { e.input.Apply(f.drive, e.bias, u) }
}

func (f *esnField) undelayed(dx, x []float64, _ float64) { f.slope(dx, x, x) }

func (f *esnField) slope(dx, x, source []float64) {
	f.dx, f.x, f.source = dx, x, source
	f.evaluate()
}

// update computes the slopes of units lo to hi.
func (f *esnField) update(lo, hi int) {
	f.recurrent.ApplyRange(f.dx, f.drive, f.source, lo, hi)
	dx, x := f.dx[lo:hi], f.x[lo:hi]
	f.activate(dx, x, f.ones[lo:hi])
	simd.Axpy(dx, -1, x)
	if f.rates != nil {
		simd.Mul(dx, dx, f.rates[lo:hi])
	}
}
