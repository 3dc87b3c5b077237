package diffeq

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Windows says how an [Integrator] goes through time. Window k starts at
// From + k·Length. The equation may jump between windows, as it does when it
// reads an input that is held over each, and no step crosses their edges.
type Windows struct {
	From, Length float64
	// Solver is [Tsit5] by default, or [SRIW1] for an SDE.
	Solver Solver
	// MaxSteps limits the steps in a window, rejected ones too. It is 10,000 by default.
	MaxSteps int
	// HistorySteps is how many steps of a DDE's past a state has room for. By
	// default it is enough for fixed steps, and a generous guess for adaptive ones.
	HistorySteps int
	// TimeScale is the equation's shortest time constant, or 0 if that is not
	// known. It informs that guess and the step of an SDE's default solver, and
	// a fixed step that is unstable for it is refused.
	TimeScale float64
	// EndOnly saves the work of dense output. Only the End of a [Solution] may
	// then be read.
	EndOnly bool
}

// Integrator advances states a window at a time. It holds only scratch, so one
// integrator serves any number of states; make one for each goroutine. It
// allocates only when a window has more steps of dense output than any before.
type Integrator struct {
	windows     Windows
	equation    equation
	method      method
	stepper     stepper
	drift       Func      // in the window's own time
	breakpoints []float64 // where steps must end within a window, last its length
	history     *history  // nil without lags
	interrupted func() error

	solution      Solution
	x, next       []float64
	spare         [2][]float64
	t             float64 // the time into the window
	h             float64 // the step to try next
	nextFirstStep float64 // h after this window's first step, with which the next window begins
	steps         int
	scaled        bool      // whether the absolute tolerance follows peaks
	peaks         []float64 // the largest size of each value in this window
}

// A state is x, then these, then the past if there are lags.
const (
	slotWindows = iota // how many are done; a count keeps rounding out of the time
	slotStep           // the step to open the next window with, or 0
	clockSize
)

// NewIntegrator checks a problem and returns an integrator for it.
func NewIntegrator(problem Problem, w Windows) (*Integrator, error) {
	it := &Integrator{windows: w}
	if err := it.prepare(problem); err != nil {
		return nil, fmt.Errorf("diffeq: %w", err)
	}
	return it, nil
}

func (it *Integrator) prepare(problem Problem) (err error) {
	w := &it.windows
	switch {
	case settings.IsNil(problem):
		return errors.New("the problem is nil")
	case !positive(w.Length) || w.From-w.From != 0:
		return fmt.Errorf("the windows start at time %v and are %v long; want finite numbers and a length above 0", w.From, w.Length)
	case w.MaxSteps < 0 || w.HistorySteps < 0 || !(w.TimeScale >= 0):
		return fmt.Errorf("MaxSteps is %d, HistorySteps %d and TimeScale %v; none may be negative", w.MaxSteps, w.HistorySteps, w.TimeScale)
	}
	if it.equation, err = problem.equation(); err != nil {
		return err
	}
	w.MaxSteps = cmp.Or(w.MaxSteps, 10_000)
	if it.method, err = resolve(w.solver(it.equation), it.equation); err != nil {
		return err
	}
	switch steps := equalSteps(w.Length, it.method.step); {
	case steps > float64(w.MaxSteps):
		return fmt.Errorf("%w: a time of %v takes %.6g steps of %v, and max_steps is %d", ErrBudget, w.Length, steps, it.method.step, w.MaxSteps)
	case !it.method.adaptive() && w.TimeScale > 0 && w.Length/steps >= it.method.stableSteps()*w.TimeScale:
		return fmt.Errorf("%w: it is %.3g, and the shortest time constant is %.3g; %s", ErrUnstable, w.Length/steps, w.TimeScale, it.method.remedy())
	}
	n := len(it.equation.start)
	if t := it.method.tableau; t != nil && t.diagonal != 0 {
		if err := memory.Check("the stiff solver's Jacobian", 2*float64(n)*float64(n)); err != nil {
			return err
		}
	}
	it.x, it.next, it.breakpoints = linalg.Aligned(n), linalg.Aligned(n), []float64{w.Length}
	it.spare = [2][]float64{linalg.Aligned(n), linalg.Aligned(n)}
	it.peaks = make([]float64, n)
	it.method.tolerance.setUniform()
	it.solution = Solution{length: w.Length, pieces: denseOutput{n: n, degree: it.method.degree()}}
	it.drift = it.local(it.equation.drift)
	if it.equation.delay != nil {
		if err := it.addHistory(); err != nil {
			return err
		}
	}
	if it.method.stochastic != nil {
		it.stepper = newStochastic(it.method, it.drift, it.local(it.equation.diffusion), n)
	} else {
		it.stepper = newRungeKutta(it.method, it.drift, n)
	}
	return nil
}

func (w Windows) solver(e equation) Solver {
	switch {
	case w.Solver != nil:
		return w.Solver
	case e.diffusion == nil:
		return Tsit5{}
	case w.TimeScale > 0:
		return SRIW1{Step: min(w.Length, w.TimeScale) / 8}
	default:
		return SRIW1{Step: min(w.Length/8, 0.01)}
	}
}

// local gives f the times of the current window. Counting from a window's
// start lets the steps be as short late in a run as they are early.
func (it *Integrator) local(f Func) Func {
	return func(dx, x []float64, t float64) { f(dx, x, it.solution.from+t) }
}

// Interrupt makes the integrator call stop before each step, and fail with any
// error that it returns, such as a context's.
func (it *Integrator) Interrupt(stop func() error) { it.interrupted = stop }

// Size returns the number of values in x.
func (it *Integrator) Size() int { return len(it.x) }

// Init returns the state before the first window. It starts with x, and goes on
// with the time, the step size and the past.
func (it *Integrator) Init() []float64 {
	state := make([]float64, it.stateSize())
	copy(state, it.equation.start)
	return state
}

func (it *Integrator) stateSize() int { return len(it.x) + clockSize + it.history.size() }

// Advance takes a state through its next window, and returns the solution
// there, which is valid until the next call. Only an SDE reads rng. A failure
// is an [*Error], and leaves the state unchanged.
func (it *Integrator) Advance(state []float64, rng *rand.Rand) (*Solution, error) {
	if err := it.integrateWindow(state, rng); err != nil {
		return nil, err
	}
	clock := state[len(it.x):]
	if it.history != nil {
		if err := it.history.save(clock[clockSize:], it.windows.Length); err != nil {
			return nil, &Error{it.solution.from + it.t, err}
		}
	}
	copy(state, it.x)
	clock[slotWindows], clock[slotStep] = readCount(clock[slotWindows], maxWindows)+1, it.nextFirstStep
	return &it.solution, nil
}

// integrate fills the solution for the window after state.
func (it *Integrator) integrate(state []float64, rng *rand.Rand) (err error) {
	defer func() {
		// An equation written for another size of state or input runs off a slice.
		switch p := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("%w: with %d values, the equation panicked: %w", ErrState, len(it.x), p)
		default:
			panic(p)
		}
		if err != nil {
			err = &Error{it.solution.from + it.t, err}
		}
	}()
	if err := it.load(state); err != nil {
		return err
	}
	if s, ok := it.stepper.(*stochastic); ok {
		s.rng = rng
		if rng == nil {
			return errors.New("an SDE needs a random generator")
		}
	}
	if it.scaled {
		clear(it.peaks)
		defer it.method.tolerance.setUniform()
	}
	for _, stop := range it.breakpoints {
		it.stepper.restart()
		if it.method.adaptive() {
			err = it.adaptiveStepsTo(stop)
		} else {
			err = it.fixedStepsTo(stop)
		}
		if err != nil {
			return err
		}
	}
	it.solution.end = it.x
	return nil
}

const maxWindows = 1 << 53

// readCount reads a count from a state, which may have been perturbed.
func readCount(v, most float64) float64 { return min(max(math.Round(v), 0), most) }

func (it *Integrator) load(state []float64) error {
	it.solution.from, it.solution.pieces.count, it.t, it.nextFirstStep, it.steps = it.windows.From, 0, 0, 0, 0
	if len(state) != it.stateSize() {
		return fmt.Errorf("%w: it has %d values; want %d, as Init returns", ErrState, len(state), it.stateSize())
	}
	n := len(it.x)
	if i := simd.NonFinite(state[:min(n+clockSize+ringHeader, len(state))]); i >= 0 {
		return fmt.Errorf("%w: its value %d is %v", ErrState, i, state[i])
	}
	copy(it.x, state)
	clock := state[n:]
	elapsed := readCount(clock[slotWindows], maxWindows) * it.windows.Length
	it.solution.from += elapsed
	if it.h = clock[slotStep]; it.h < epsilon*it.windows.Length {
		it.h = 1e-6 * it.windows.Length // a few steps grow out of it
	}
	if it.history != nil {
		it.history.load(clock[clockSize:], elapsed)
	}
	return nil
}
