package diffeq_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/solvers/diffeq"
)

var adaptiveDefaults = []diffeq.Solver{nil, diffeq.Tsit5{}, diffeq.ESDIRK4{}}

func TestDefaultsFindAPulse(t *testing.T) {
	for _, solver := range adaptiveDefaults {
		for _, height := range []float64{1e-12, 1, 1e6} {
			for _, begins := range []float64{0.7, 5, 9.3} {
				pulse := diffeq.ODE{Start: []float64{0}, F: func(dx, _ []float64, t float64) {
					dx[0] = 0
					if t > begins && t < begins+0.5 {
						dx[0] = height
					}
				}}
				solution, err := diffeq.Solve(t.Context(), pulse, 0, 10, diffeq.Options{Solver: solver})
				require.NoError(t, err)
				assert.InEpsilon(t, height/2, solution.End()[0], 1e-3, "%T, height %v from %v", solver, height, begins)
			}
		}
	}
}

func TestDefaultsFollowASmallState(t *testing.T) {
	for _, solver := range adaptiveDefaults {
		// The third value is a bystander, of any size.
		for _, start := range [][]float64{{1e-9, 0, 0}, {1e-30, 0, 0}, {1e-9, 0, 1}, {1e9, 0, 0}} {
			for _, end := range []float64{20, 200} {
				spring := diffeq.ODE{Start: start, F: func(dx, x []float64, _ float64) { dx[0], dx[1], dx[2] = x[1], -x[0], 0 }}
				solution, err := diffeq.Solve(t.Context(), spring, 0, end, diffeq.Options{Solver: solver})
				require.NoError(t, err)
				assert.InEpsilon(t, start[0]*math.Cos(end), solution.End()[0], 2e-3, "%T from %v", solver, start)
			}
		}
	}
}

func TestWindowsFollowASmallStateFromRest(t *testing.T) {
	pushed := diffeq.ODE{Start: []float64{0, 0}, F: func(dx, x []float64, _ float64) { dx[0], dx[1] = x[1], 1e-9-x[0] }}
	integrator, err := diffeq.NewIntegrator(pushed, diffeq.Windows{Length: 10})
	require.NoError(t, err)
	state := integrator.Init()
	for _, end := range []float64{10, 20} {
		_, err := integrator.Advance(state, nil)
		require.NoError(t, err)
		assert.InEpsilon(t, 1e-9*(1-math.Cos(end)), state[0], 1e-4)
	}
}
