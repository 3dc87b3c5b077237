package diffeq_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func solve(t *testing.T, p diffeq.Problem, to float64, solver diffeq.Solver) *diffeq.Solution {
	t.Helper()
	s, err := diffeq.Solve(t.Context(), p, 0, to, diffeq.Options{Solver: solver})
	require.NoError(t, err)
	return s
}

// measuredOrder fits error = C·h^order over four halvings of the step.
func measuredOrder(h float64, miss func(h float64) float64) float64 {
	var logStep, logMiss []float64
	for range 4 {
		logStep, logMiss = append(logStep, math.Log(h)), append(logMiss, math.Log(miss(h)))
		h /= 2
	}
	_, slope := stat.LinearRegression(logStep, logMiss, nil, false)
	return slope
}

// methods holds each method at a constant step. Tsit5 is given a
// tolerance that it always meets.
var methods = []struct {
	name  string
	order float64
	at    func(h float64) diffeq.Solver
}{
	{"euler", 1, func(h float64) diffeq.Solver { return diffeq.Euler{Step: h} }},
	{"heun", 2, func(h float64) diffeq.Solver { return diffeq.Heun{Step: h} }},
	{"rk4", 4, func(h float64) diffeq.Solver { return diffeq.RK4{Step: h} }},
	{"three_eighths", 4, threeEighths},
	{"tsit5", 5, func(h float64) diffeq.Solver { return diffeq.Tsit5{RelTol: new(1.0), Longest: &h} }},
	{"esdirk4", 4, func(h float64) diffeq.Solver { return diffeq.ConstantESDIRK4{Step: h} }},
}

// worst is the largest error of value 0 between the steps as well as at them.
func worst(s *diffeq.Solution, exact func(t float64) float64) (miss float64) {
	from, to := s.Span()
	for k := range 998 {
		t := from + (to-from)*float64(k)/997
		miss = max(miss, math.Abs(s.Value(0, t)-exact(t)))
	}
	return miss
}

func TestOrderOnAnODE(t *testing.T) {
	exact := func(t float64) float64 { return 2 + math.Sin(3*t) }
	problem := diffeq.ODE{Start: []float64{2}, F: func(dx, x []float64, t float64) {
		dx[0] = 3*math.Cos(3*t) + (exact(t)*exact(t)-x[0]*x[0])/4
	}}
	for _, m := range methods {
		atSteps := measuredOrder(0.05, func(h float64) (miss float64) {
			for time, x := range solve(t, problem, 6, m.at(h)).Steps() {
				miss = max(miss, math.Abs(x[0]-exact(time)))
			}
			return miss
		})
		dense := measuredOrder(0.05, func(h float64) float64 { return worst(solve(t, problem, 6, m.at(h)), exact) })
		t.Logf("%s: %.2f at the steps, %.2f between them", m.name, atSteps, dense)
		assert.InDelta(t, m.order, atSteps, 0.3, m.name)
		assert.InDelta(t, m.order, dense, 0.3, m.name)
	}
}

// decay is x' = -x(t - lag) with x = 1 up to time 0, and its exact solution.
func decay(lag float64) (diffeq.DDE, func(t float64) float64) {
	problem := diffeq.DDE{
		F:    func(dx, _ []float64, past [][]float64, _ float64) { dx[0] = -past[0][0] },
		Lags: []float64{lag}, Start: []float64{1},
	}
	return problem, func(t float64) float64 {
		sum := 1.0
		for k := 1.0; k < 60 && t > (k-1)*lag; k++ {
			sum += math.Pow((k-1)*lag-t, k) / math.Gamma(k+1)
		}
		return sum
	}
}

func TestOrderOnADDE(t *testing.T) {
	for _, lag := range []float64{0.73, 0.001} { // off the grid, and shorter than a step
		problem, exact := decay(lag)
		for _, m := range methods[:3] {
			order := measuredOrder(0.1, func(h float64) float64 { return worst(solve(t, problem, 5, m.at(h)), exact) })
			t.Logf("%s, lag %v: %.2f", m.name, lag, order)
			assert.InDelta(t, m.order, order, 0.3, "%s, lag %v", m.name, lag)
		}
	}
}

func TestToleranceIsMet(t *testing.T) {
	for _, lag := range []float64{3, 0.73, 0.05, 0.001, 1e-9} {
		problem, exact := decay(lag)
		for _, tol := range []float64{1e-4, 1e-7, 1e-10} {
			for _, solver := range []diffeq.Solver{diffeq.Tsit5{RelTol: &tol, AbsTol: &tol}, diffeq.ESDIRK4{RelTol: &tol, AbsTol: &tol}} {
				assert.Less(t, worst(solve(t, problem, 5, solver), exact), 20*tol, "%T, lag %v", solver, lag)
			}
		}
	}
}

func constant(v float64) diffeq.Func {
	return func(dx, _ []float64, _ float64) {
		for i := range dx {
			dx[i] = v
		}
	}
}

func linear(rate, offset float64) diffeq.Func {
	return func(dx, x []float64, _ float64) {
		for i, v := range x {
			dx[i] = rate*v + offset
		}
	}
}

// paths returns the ends, at time 1, of many paths from x = 1.
func paths(t *testing.T, count int, drift, diffusion diffeq.Func, solver diffeq.Solver) []float64 {
	t.Helper()
	start := make([]float64, count)
	constant(1)(start, nil, 0)
	return solve(t, diffeq.SDE{Drift: drift, Diffusion: diffusion, Start: start}, 1, solver).End()
}

func TestStrongOrderOnAnSDE(t *testing.T) {
	const rate, volatility, count = 0.2, 0.8, 1000
	for want, at := range map[float64]func(h float64) diffeq.Solver{
		0.5: func(h float64) diffeq.Solver { return diffeq.EulerMaruyama{Step: h} },
		1.5: func(h float64) diffeq.Solver { return diffeq.SRIW1{Step: h} },
	} {
		order := measuredOrder(1./16, func(h float64) (miss float64) {
			wiener := paths(t, count, constant(0), constant(1), at(h)) // the same seed gives the same noise
			for i, x := range paths(t, count, linear(rate, 0), linear(volatility, 0), at(h)) {
				miss += math.Abs(x - math.Exp(rate-volatility*volatility/2+volatility*(wiener[i]-1)))
			}
			return miss
		})
		t.Logf("%T: %.2f", at(1), order)
		assert.InDelta(t, want, order, 0.12)
	}
}

func TestOrnsteinUhlenbeckMoments(t *testing.T) {
	const theta, level, sigma, count = 2.0, 3.0, 0.5, 20000
	mean, variance := level+(1-level)*math.Exp(-theta), sigma*sigma/(2*theta)*(1-math.Exp(-2*theta))
	for _, solver := range []diffeq.Solver{diffeq.EulerMaruyama{Step: 0.004}, diffeq.SRIW1{Step: 0.04}} {
		t.Run(fmt.Sprintf("%T", solver), func(t *testing.T) {
			gotMean, gotVariance := stat.MeanVariance(paths(t, count, linear(-theta, theta*level), constant(sigma), solver), nil)
			t.Logf("mean %.4f of %.4f, variance %.5f of %.5f", gotMean, mean, gotVariance, variance)
			assert.InDelta(t, mean, gotMean, 4*math.Sqrt(variance/count))
			assert.InEpsilon(t, variance, gotVariance, 4*math.Sqrt(2.0/count))
		})
	}
}
