package diffeq

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/settings"
)

func init() {
	settings.Register[Solver]("euler", Euler{})
	settings.Register[Solver]("heun", Heun{})
	settings.Register[Solver]("rk4", RK4{})
	settings.Register[Solver]("tsit5", Tsit5{})
	settings.Register[Solver]("esdirk4", ESDIRK4{})
	settings.Register[Solver]("euler_maruyama", EulerMaruyama{})
	settings.Register[Solver]("sriw1", SRIW1{})
	settings.Register[Solver]("runge_kutta", RungeKutta{})
}

// Solver is the settings of one of this package's methods, or a [RungeKutta] of your own.
type Solver interface{ method() method }

// Fixed is the settings of a method that cuts a window into equal steps.
type Fixed struct {
	Step float64 `setting:"step" default:"0.01" above:"0" help:"the longest step"`
}

// Adaptive is the settings of a method that chooses its steps. It keeps each
// step's error, divided by AbsTol + RelTol·|x|, at a root mean square below 1.
//
// If AbsTol is unset, it is 1e-8 times the largest size that each value has had,
// and at most 1e-8. An [Integrator] scales it only in windows whose whole state
// starts below 1e-4.
type Adaptive struct {
	RelTol  *float64 `setting:"rtol" default:"1e-6" min:"1e-14" help:"relative tolerance"`
	AbsTol  *float64 `setting:"atol" above:"0" help:"absolute tolerance; if unset, 1e-8, or less in proportion to a small state"`
	Longest *float64 `setting:"longest_step" above:"0" help:"a limit on the step, so that none passes over a brief event; if unset, a window, or in Solve a hundredth of the span"`
}

type (
	// Euler is the explicit Euler method, of order 1.
	Euler Fixed
	// Heun is the explicit trapezoidal rule, of order 2.
	Heun Fixed
	// RK4 is the classical Runge-Kutta method, of order 4.
	RK4 Fixed
	// Tsit5 is the explicit pair of orders 5 and 4 of Tsitouras (2011).
	Tsit5 Adaptive
	// ESDIRK4 is for stiff problems. It is the L-stable implicit pair of orders
	// 4 and 3 of Kennedy and Carpenter (2003). It factors a dense Jacobian, so
	// its cost grows with the cube of the state's size.
	ESDIRK4 Adaptive
	// EulerMaruyama is for SDEs. Its strong order is ½ and its weak order 1.
	EulerMaruyama Fixed
	// SRIW1 is the method for SDEs of Rößler (2010). Its strong order is 1½ if
	// each value's diffusion depends on no other value, and ½ otherwise.
	SRIW1 Fixed
)

func (s Euler) method() method   { return method{tableau: &euler, step: s.Step} }
func (s Heun) method() method    { return method{tableau: &heun, step: s.Step} }
func (s RK4) method() method     { return method{tableau: &rk4, step: s.Step} }
func (s Tsit5) method() method   { return Adaptive(s).with(&tsit5) }
func (s ESDIRK4) method() method { return Adaptive(s).with(&esdirk4) }
func (s EulerMaruyama) method() method {
	return method{stochastic: (*stochastic).eulerMaruyama, step: s.Step}
}
func (s SRIW1) method() method { return method{stochastic: (*stochastic).sriw1, step: s.Step} }

func (a Adaptive) with(t *tableau) method {
	m := method{tableau: t, step: math.Inf(1), tolerance: tolerance{rel: *a.RelTol, given: a.AbsTol}}
	if a.Longest != nil {
		m.step = *a.Longest
	}
	return m
}

// method is a solver with its settings resolved.
type method struct {
	tableau    *tableau // or else stochastic
	stochastic func(s *stochastic, next, x []float64, t, h float64)
	step       float64   // the longest
	tolerance  tolerance // zero if the steps are fixed
}

func (m method) adaptive() bool { return m.tolerance.rel > 0 }

// degree is that of the polynomial that a step leaves as its dense output.
func (m method) degree() int {
	if m.tableau == nil {
		return 1
	}
	return len(m.tableau.dense)
}

// stableSteps is the longest fixed step, in time constants, at which the method
// still damps what the equation damps.
func (m method) stableSteps() float64 {
	if m.tableau != nil && m.tableau.stable > 0 {
		return m.tableau.stable
	}
	return 2
}

// remedy is the advice for a problem that the method cannot follow.
func (m method) remedy() string {
	switch {
	case m.tableau == nil:
		return "shorten the step"
	case !m.adaptive():
		return "shorten the step or, if the problem is stiff, try the solver esdirk4"
	case m.tableau.diagonal == 0:
		return "if the problem is stiff, try the solver esdirk4"
	default:
		return "try looser tolerances"
	}
}

// resolve checks a solver's settings, and that it suits the equation.
func resolve(solver Solver, e equation) (method, error) {
	solver, err := settings.Resolve(solver)
	if own, ok := solver.(RungeKutta); ok && err == nil {
		err = own.check()
	}
	if err != nil {
		return method{}, fmt.Errorf("%s: %w", settings.NameOf(solver), err)
	}
	m := solver.method()
	m.tolerance.abs, m.tolerance.scratch = make([]float64, len(e.start)), make([]float64, 2*len(e.start))
	switch {
	case e.diffusion != nil && m.stochastic == nil:
		return m, errors.New("the equation has noise, so its solver must be sriw1 or euler_maruyama")
	case e.diffusion == nil && m.stochastic != nil:
		return m, fmt.Errorf("%s is for equations with noise; try tsit5 or rk4", settings.NameOf(solver))
	default:
		return m, nil
	}
}
