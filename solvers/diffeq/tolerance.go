package diffeq

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/simd"
)

const (
	defaultAbs = 1e-8
	// smallState is the size below which defaultAbs is too coarse for a window.
	smallState = 1e-4
)

// tolerance is the error that a step may make. Copies share its slices.
type tolerance struct {
	rel   float64
	given *float64  // the absolute tolerance that the user chose, if any
	abs   []float64 // the one in force, for each value

	scratch []float64 // twice as long as abs
}

// setUniform makes the absolute tolerance the same for every value.
func (tol tolerance) setUniform() {
	abs := defaultAbs
	if tol.given != nil {
		abs = *tol.given
	}
	for i := range tol.abs {
		tol.abs[i] = abs
	}
}

// scale takes x into peaks, the largest size that each value has had, and sets
// the absolute tolerances in proportion. None goes below the rounding error of
// the largest value, since a value that should be 0 may be made of that error.
func (tol tolerance) scale(peaks, x []float64) {
	for i, v := range x {
		peaks[i] = max(peaks[i], math.Abs(v))
	}
	least := max(epsilon*f64.Max(peaks), 1e-290)
	for i, peak := range peaks {
		tol.abs[i] = min(defaultAbs, max(defaultAbs*peak, least))
	}
}

// norm is the size of an error on the way from x to next. 1 is just tolerable.
func (tol tolerance) norm(estimate, x, next []float64) float64 {
	n := len(estimate)
	if n <= fewValues {
		sum := 0.0
		for i, e := range estimate {
			e /= tol.abs[i] + tol.rel*max(math.Abs(x[i]), math.Abs(next[i]))
			sum += e * e
		}
		return math.Sqrt(sum / float64(n))
	}
	size, other := tol.scratch[:n], tol.scratch[n:][:n]
	f64.Abs(size, x)
	f64.Abs(other, next)
	simd.Max(other, other, size)
	simd.Combine(size, tol.abs, other, 0, []float64{tol.rel})
	f64.Div(size, estimate, size)
	return math.Sqrt(simd.SumOfSquares(size) / float64(n))
}

// useScale chooses whether the default absolute tolerance follows the state.
func (it *Integrator) useScale(scaled bool) {
	it.scaled = scaled && it.method.adaptive() && it.method.tolerance.given == nil
}

// setTolerance prepares the tolerance for a step of length h.
func (it *Integrator) setTolerance(h float64) {
	if !it.scaled {
		return
	}
	it.method.tolerance.scale(it.peaks, it.x)
	// No step is short enough for the relative error of a value that leaves 0 at
	// a jump of the right-hand side.
	if h < 1e-10*it.windows.Length {
		it.method.tolerance.setUniform()
	}
}

// integrateWindow is integrate with the tolerance scaled if the state is small.
// A state of zeros has no size yet, so a first try finds the size that it reaches.
func (it *Integrator) integrateWindow(state []float64, rng *rand.Rand) error {
	small := func(size float64) bool { return size > 0 && size < smallState }
	size := f64.MaxAbs(state[:min(len(state), len(it.x))])
	it.useScale(small(size))
	if err := it.integrate(state, rng); err != nil || size != 0 {
		return err
	}
	it.useScale(small(f64.MaxAbs(it.x)))
	if !it.scaled {
		return nil
	}
	return it.integrate(state, rng)
}
