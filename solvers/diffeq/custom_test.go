package diffeq_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func ExampleRungeKutta() {
	bogackiShampine := diffeq.RungeKutta{
		A:        [][]float64{{1. / 2}, {0, 3. / 4}, {2. / 9, 1. / 3, 4. / 9}},
		B:        []float64{2. / 9, 1. / 3, 4. / 9, 0},
		Embedded: []float64{7. / 24, 1. / 4, 1. / 3, 1. / 8},
		Order:    3,
	}
	spring := diffeq.ODE{F: func(dx, x []float64, _ float64) { dx[0], dx[1] = x[1], -x[0] }, Start: []float64{1, 0}}
	solution, err := diffeq.Solve(context.Background(), spring, 0, 30, diffeq.Options{Solver: bogackiShampine})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f, and cos 20 is %.4f\n", solution.Value(0, 20), math.Cos(20))
	// Output: 0.4081, and cos 20 is 0.4081
}

// threeEighths is Kutta's other method of order 4.
func threeEighths(step float64) diffeq.Solver {
	return diffeq.RungeKutta{A: [][]float64{{1. / 3}, {-1. / 3, 1}, {1, -1, 1}}, B: []float64{1. / 8, 3. / 8, 3. / 8, 1. / 8},
		Order: 4, Fixed: diffeq.Fixed{Step: step}}
}

func TestATableauIsChecked(t *testing.T) {
	relax := diffeq.ODE{F: func(dx, x []float64, _ float64) { dx[0] = -x[0] }, Start: []float64{1}}
	midpoint, a := []float64{0, 1}, [][]float64{{0.5}}
	overstated, _ := threeEighths(0.1).(diffeq.RungeKutta)
	overstated.Order = 10
	for want, solver := range map[string]diffeq.RungeKutta{
		"has order 4, not 10":     overstated,
		"has order 1, not 2":      {A: [][]float64{{0.4}}, B: midpoint, Order: 2},
		"a has 1 rows, b has 1":   {A: a, B: []float64{1}, Order: 1},
		"row 1 of a has 2 weight": {A: [][]float64{{0.5, 0}}, B: midpoint, Order: 2},
		"must sum to 1":           {A: a, B: midpoint, Embedded: []float64{1, 1}, Order: 2},
		"order is required":       {A: a, B: midpoint},
	} {
		_, err := diffeq.Solve(t.Context(), relax, 0, 1, diffeq.Options{Solver: solver})
		assert.ErrorContains(t, err, want)
	}
	// Every method of order 4 with four stages is stable up to 2.785.
	_, err := diffeq.NewIntegrator(relax, diffeq.Windows{Length: 2.77, TimeScale: 1, Solver: threeEighths(3)})
	require.NoError(t, err)
	_, err = diffeq.NewIntegrator(relax, diffeq.Windows{Length: 2.8, TimeScale: 1, Solver: threeEighths(3)})
	require.ErrorIs(t, err, diffeq.ErrUnstable)
}
