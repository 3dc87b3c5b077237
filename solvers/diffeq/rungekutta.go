package diffeq

import (
	"math"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// stepper takes single steps. Its times count from the start of the window.
type stepper interface {
	// restart forgets the earlier steps, because the equation may have jumped.
	restart()
	// attempt writes to next the state at t+h, and returns the size of its
	// error if the method estimates one.
	attempt(next, x []float64, t, h float64) (float64, error)
	// interpolate writes the coefficients of θ, θ², ... for the last attempt.
	interpolate(coefficients, next, x []float64, h float64)
	// accept moves on from the last attempt.
	accept()
}

// unconverged is returned as the error size of a step whose iteration did not converge.
// The step control then about halves the step.
const unconverged = 20

// rungeKutta runs any tableau.
type rungeKutta struct {
	*tableau
	f         Func
	tolerance tolerance
	newton    *newton // for implicit stages

	n, stride       int
	slopes          []float64 // k, a row for each stage
	estimate, zeros []float64
	weights         []float64
	restarted       bool
	hasFirst        bool // whether k[0] is known
}

func newRungeKutta(m method, f Func, n int) *rungeKutta {
	stages, stride := len(m.tableau.c), (n+7)&^7 // rows start on cache lines
	rk := &rungeKutta{tableau: m.tableau, f: f, tolerance: m.tolerance, n: n, stride: stride,
		slopes: linalg.Aligned(stages * stride), estimate: linalg.Aligned(n), zeros: linalg.Aligned(n), weights: make([]float64, stages)}
	if rk.diagonal != 0 {
		rk.newton = newNewton(f, n, m.tolerance)
	}
	return rk
}

func (rk *rungeKutta) slope(stage int) []float64 { return rk.slopes[stage*rk.stride:][:rk.n:rk.n] }

// sum sets dst = start + h·Σ w[j]·k[j].
func (rk *rungeKutta) sum(dst, start []float64, h float64, w []float64) {
	scaled := rk.weights[:len(w)]
	for j, v := range w {
		scaled[j] = h * v
	}
	combine(dst, start, rk.slopes, rk.stride, scaled)
}

// fewValues is the most that go through scalar code. That is faster for so few, and rounds
// alike whichever kernels are in use, so a chaotic orbit is the same.
const fewValues = 4

// combine is [simd.Combine], or scalar code for [fewValues].
func combine(dst, start, m []float64, stride int, w []float64) {
	if len(dst) > fewValues {
		simd.Combine(dst, start, m, stride, w)
		return
	}
	for i := range dst {
		sum := start[i]
		for j, v := range w {
			sum = math.FMA(v, m[j*stride+i], sum)
		}
		dst[i] = sum
	}
}

func (rk *rungeKutta) restart() {
	rk.restarted = true
	if rk.newton != nil {
		rk.newton.stale = true
	}
}

func (rk *rungeKutta) attempt(next, x []float64, t, h float64) (float64, error) {
	if rk.restarted {
		if err := evaluateChecked("right-hand side", rk.f, rk.slope(0), x, t); err != nil {
			return 0, err
		}
	} else if !rk.hasFirst {
		rk.f(rk.slope(0), x, t)
	}
	rk.restarted, rk.hasFirst = false, true
	if rk.newton == nil {
		for i := 1; i < len(rk.c); i++ {
			rk.sum(next, x, h, rk.a[i])
			rk.f(rk.slope(i), next, t+rk.c[i]*h)
		}
	} else if failure := rk.implicitStages(next, x, t, h); failure != 0 {
		return failure, nil
	}
	if rk.b != nil {
		rk.sum(next, x, h, rk.b)
	}
	if rk.e == nil {
		return 0, nil
	}
	rk.sum(rk.estimate, rk.zeros, h, rk.e)
	return rk.tolerance.norm(rk.estimate, x, next), nil
}

// implicitStages leaves the last stage in y. It returns 0, or what stands for
// the step's error if a stage cannot be solved.
func (rk *rungeKutta) implicitStages(y, x []float64, t, h float64) float64 {
	weight, known := h*rk.diagonal, rk.estimate
	rk.newton.prepare(x, t, weight)
	copy(y, x)
	for i := 1; i < len(rk.c); i++ {
		if i > 1 { // guess along the line through the stage before
			ratio := rk.c[i] / rk.c[i-1]
			for j := range y {
				y[j] = x[j] + ratio*(y[j]-x[j])
			}
		}
		rk.sum(known, x, h, rk.a[i])
		if failure := rk.newton.solve(y, known, x, t+rk.c[i]*h, weight); failure != 0 {
			return failure
		}
		// Evaluating f here would magnify what is left of the iteration's error.
		for j, k := 0, rk.slope(i); j < len(k); j++ {
			k[j] = (y[j] - known[j]) / weight
		}
	}
	return 0
}

func (rk *rungeKutta) interpolate(coefficients, _, _ []float64, h float64) {
	for p, w := range rk.dense {
		rk.sum(coefficients[p*rk.n:][:rk.n], rk.zeros, h, w)
	}
}

func (rk *rungeKutta) accept() {
	if rk.hasFirst = rk.b == nil; rk.hasFirst {
		copy(rk.slope(0), rk.slope(len(rk.c)-1))
	}
}
