package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

// Dynamics is the settings of the equation in an [ODEReservoir]. [ODE], [SDE]
// and [DDE] wrap Go functions. For an equation with parameters of its own, write
// a struct of settings whose Build returns one of them, and register it.
type Dynamics interface {
	// Build checks the ports that arrive, one or more, and draws any weights.
	// Its receiver already has its defaults filled in.
	Build(in []graph.Port, seed graph.Seed) (Equation, error)
}

// WeightedDynamics is Dynamics whose weights a model file stores. Its Equation
// hands them out through a method Weights() [graph.Weights].
type WeightedDynamics interface {
	Dynamics
	// Restore is Build from saved weights, which it checks.
	Restore(in []graph.Port, saved graph.Weights) (Equation, error)
}

// RegisterDynamics makes dynamics available by name.
func RegisterDynamics(name string, dynamics Dynamics) { settings.Register(name, dynamics) }

func init() {
	RegisterDynamics("ode", ODE{})
	RegisterDynamics("sde", SDE{})
	RegisterDynamics("dde", DDE{})
}

// Equation is built [Dynamics]. It never changes.
type Equation interface {
	// Bind returns the problem with scratch of its own, for one goroutine, and
	// the function that gives it the input u before each window. u stays as it
	// is until the next call.
	Bind() (problem diffeq.Problem, hold func(u []float64))
}

// DrivenFunc sets every value of dx from the state x, the input u and the time
// t. It must not change or keep x and u, and goroutines may call it together.
type DrivenFunc func(dx, x, u []float64, t float64)

// heldInput is the input u that an equation reads during one window. Each goroutine has its
// own.
type heldInput struct{ u []float64 }

func (h *heldInput) set(u []float64) { h.u = u }

func (h *heldInput) bind(f DrivenFunc) diffeq.Func {
	if f == nil {
		return nil
	}
	return func(dx, x []float64, t float64) { f(dx, x, h.u, t) }
}

// ODE is your own equation dx/dt = F(x, u, t).
type ODE struct {
	F     DrivenFunc `setting:"f" required:"true" help:"the right-hand side"`
	Start []float64  `setting:"start" required:"true" help:"the initial state"`
}

// Build implements [Dynamics].
func (e ODE) Build([]graph.Port, graph.Seed) (Equation, error) { return e, nil }

// Bind implements [Equation].
func (e ODE) Bind() (diffeq.Problem, func(u []float64)) {
	h := &heldInput{}
	return diffeq.ODE{F: h.bind(e.F), Start: e.Start}, h.set
}

// SDE is your own Itô equation dx = Drift(x, u, t)·dt + Diffusion(x, u, t)·dW,
// with a Wiener process for each value of x. The noise is part of the dynamics,
// so it goes on in a forecast.
type SDE struct {
	Drift     DrivenFunc `setting:"drift" required:"true" help:"the factor on dt"`
	Diffusion DrivenFunc `setting:"diffusion" required:"true" help:"the factor on each value's dW"`
	Start     []float64  `setting:"start" required:"true" help:"the initial state"`
}

// Build implements [Dynamics].
func (e SDE) Build([]graph.Port, graph.Seed) (Equation, error) { return e, nil }

// Bind implements [Equation].
func (e SDE) Bind() (diffeq.Problem, func(u []float64)) {
	h := &heldInput{}
	return diffeq.SDE{Drift: h.bind(e.Drift), Diffusion: h.bind(e.Diffusion), Start: e.Start}, h.set
}

// DelayedFunc is a [DrivenFunc] that also reads past[k], the state a lag k earlier.
type DelayedFunc func(dx, x []float64, past [][]float64, u []float64, t float64)

// DDE is your own delay equation dx/dt = F(x, past, u, t).
type DDE struct {
	F       DelayedFunc                  `setting:"f" required:"true" help:"the right-hand side"`
	Lags    []float64                    `setting:"lags" required:"true" above:"0" help:"the delays"`
	Start   []float64                    `setting:"start" required:"true" help:"the initial state"`
	History func(x []float64, t float64) `setting:"history" help:"sets the state at a time up to the first; by default to start"`
}

// Build implements [Dynamics].
func (e DDE) Build([]graph.Port, graph.Seed) (Equation, error) { return e, nil }

// Bind implements [Equation].
func (e DDE) Bind() (diffeq.Problem, func(u []float64)) {
	h, problem := &heldInput{}, diffeq.DDE{Lags: e.Lags, Start: e.Start, History: e.History}
	if e.F != nil {
		problem.F = func(dx, x []float64, past [][]float64, t float64) { e.F(dx, x, past, h.u, t) }
	}
	return problem, h.set
}
