package diffeq

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
)

// Options are the choices of [Solve]. The zero value gives the defaults.
type Options struct {
	// Solver is [Tsit5] by default, or [SRIW1] for an SDE.
	Solver Solver
	// MaxSteps limits the steps, rejected ones too. It is a million by default.
	MaxSteps int
	// Seed fixes the noise of an SDE.
	Seed uint64
}

// minSteps is how many adaptive steps [Solve] takes at least, unless the solver
// has a longest step.
const minSteps = 100

// Solve integrates a problem from its initial state, at time from, to a later
// time. A failure on the way is an [*Error].
func Solve(ctx context.Context, problem Problem, from, to float64, o Options) (*Solution, error) {
	if !positive(to - from) {
		return nil, fmt.Errorf("diffeq: the span is from %v to %v; want finite times, the earlier first", from, to)
	}
	// There is only one window, so no history need be kept for a next one.
	it, err := NewIntegrator(problem, Windows{From: from, Length: to - from, Solver: o.Solver,
		MaxSteps: cmp.Or(o.MaxSteps, 1_000_000), HistorySteps: 1})
	if err != nil {
		return nil, err
	}
	// Where nothing happens the steps grow, and would pass over a later event.
	if math.IsInf(it.method.step, 1) {
		it.method.step = (to - from) / minSteps
	}
	it.useScale(true)
	it.Interrupt(ctx.Err)
	if err := it.integrate(it.Init(), rand.New(rand.NewPCG(o.Seed, 0))); err != nil {
		return nil, err
	}
	return &it.solution, nil
}
