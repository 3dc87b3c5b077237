package diffeq_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func TestASmallAdaptiveOrbitIsTheSameOnEveryKernel(t *testing.T) {
	lorenz := diffeq.ODE{Start: []float64{1, 1, 1}, F: func(dx, x []float64, _ float64) {
		dx[0], dx[1], dx[2] = 10*(x[1]-x[0]), x[0]*(28-x[2])-x[1], x[0]*x[1]-8*x[2]/3
	}}
	end := func() []float64 {
		it, err := diffeq.NewIntegrator(lorenz, diffeq.Windows{Length: 30, MaxSteps: 100_000, EndOnly: true})
		require.NoError(t, err)
		state := it.Init()
		_, err = it.Advance(state, nil)
		require.NoError(t, err)
		return state
	}
	fast := end()
	defer simd.UsePlain()()
	require.Equal(t, end(), fast)
}
