package diffeq

import (
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/simd"
)

// The limits on how an adaptive step changes.
const (
	safety    = 0.9
	maxShrink = 0.2
	maxGrowth = 10
)

// equalSteps is how many equal steps, none longer than the given one but for
// rounding, cover a length.
func equalSteps(length, step float64) float64 { return max(1, math.Ceil(length/step*(1-1e-12))) }

// fixedStepsTo takes equal steps to the stop.
func (it *Integrator) fixedStepsTo(stop float64) error {
	from, steps := it.t, equalSteps(stop-it.t, it.method.step)
	h := (stop - from) / steps
	for k := 1.0; k <= steps; k++ {
		if _, err := it.attempt(h); err != nil {
			return err
		}
		if i := simd.NonFinite(it.next); i >= 0 {
			return fmt.Errorf("%w: value %d became %v; check the right-hand side, or %s", ErrNotFinite, i, it.next[i], it.method.remedy())
		}
		if err := it.accept(h, from+k*h); err != nil {
			return err
		}
	}
	it.t = stop
	if it.unstable(h) {
		return fmt.Errorf("%w: it makes the solution grow where the equation damps it; %s", ErrUnstable, it.method.remedy())
	}
	return nil
}

// unstable reports whether the state has run away only because the step is too
// long. It then moves along an eigenvector of the Jacobian, whose eigenvalue λ
// the last step shows, and h·λ is outside the method's stable range.
func (it *Integrator) unstable(h float64) bool {
	x, before, start := it.x, it.next, it.equation.start
	if size := simd.Dot(x, x); size <= 1e6*(1+simd.Dot(start, start)) || size <= simd.Dot(before, before) {
		return false
	}
	slope, slopeBefore := it.spare[0], it.spare[1]
	it.drift(slope, x, it.t)
	it.drift(slopeBefore, before, it.t)
	scale := 0.0 // keeps the squares from overflowing
	for _, v := range x {
		scale = max(scale, math.Abs(v))
	}
	var moved, pulled float64
	for i := range x {
		move := (x[i] - before[i]) / scale
		moved, pulled = moved+move*move, pulled+move*(slope[i]-slopeBefore[i])/scale
	}
	return moved > 1e-12 && h*pulled < -it.method.stableSteps()*moved
}

// adaptiveStepsTo takes steps to the stop, each as long as the tolerance allows.
func (it *Integrator) adaptiveStepsTo(stop float64) error {
	growth, errorSize := float64(maxGrowth), 0.0
	for it.t < stop {
		if it.h <= 4*epsilon*max(it.t, epsilon*stop) {
			if math.IsNaN(errorSize) {
				return fmt.Errorf("%w: the right-hand side gives NaN or an infinity just after this time", ErrNotFinite)
			}
			return fmt.Errorf("%w to %.3g; the solution may be singular here, or %s", ErrUnderflow, it.h, it.method.remedy())
		}
		steps := equalSteps(stop-it.t, it.history.limit(min(it.h, it.method.step)))
		h := (stop - it.t) / steps
		it.setTolerance(h)
		var err error
		if errorSize, err = it.attempt(h); err != nil {
			return err
		}
		if errorSize <= 1 && simd.NonFinite(it.next) >= 0 {
			errorSize = math.NaN()
		}
		// The estimated error is proportional to h to the power of the order.
		factor := maxShrink
		if !math.IsNaN(errorSize) {
			factor = max(factor, safety*math.Exp(-math.Log(errorSize)/float64(it.method.tableau.order)))
		}
		if !(errorSize <= 1) {
			it.h, growth = h*factor, 1
			continue
		}
		// If a stop cut this step short, the longer step that was planned may still be
		// tried.
		it.h, growth = min(h*factor, max(h*growth, it.h)), maxGrowth
		if it.nextFirstStep == 0 {
			it.nextFirstStep = it.h // a window's first step, just after a jump, is most like the next window's
		}
		end := it.t + h
		if steps == 1 {
			end = stop
		}
		if err := it.accept(h, end); err != nil {
			return err
		}
	}
	return nil
}

// attempt writes to it.next the state a step h later, and returns the size of its error.
func (it *Integrator) attempt(h float64) (float64, error) {
	if it.steps++; it.steps > it.windows.MaxSteps {
		return 0, fmt.Errorf("%w after %d steps, the last of %.3g; raise max_steps, or %s", ErrBudget, it.windows.MaxSteps, h, it.method.remedy())
	}
	if it.interrupted != nil {
		if err := it.interrupted(); err != nil {
			return 0, err
		}
	}
	if it.history != nil {
		return it.attemptDelayed(h)
	}
	return it.stepper.attempt(it.next, it.x, it.t, h)
}

// accept moves to the end of the last attempt.
func (it *Integrator) accept(h, end float64) error {
	if !it.windows.EndOnly {
		coefficients, err := it.openPiece(h)
		if err != nil {
			return err
		}
		it.stepper.interpolate(coefficients, it.next, it.x, h)
	}
	it.stepper.accept()
	it.x, it.next, it.t = it.next, it.x, end
	return nil
}

// openPiece adds the current step to the solution, and returns its
// coefficients of θ, θ², ... to be filled.
func (it *Integrator) openPiece(h float64) ([]float64, error) {
	if err := it.solution.pieces.reserve(); err != nil {
		return nil, err
	}
	coefficients := it.solution.pieces.push(it.t, h)
	return coefficients[copy(coefficients, it.x):], nil
}
