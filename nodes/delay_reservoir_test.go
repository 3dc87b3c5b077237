package nodes_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// As the units come closer together, the node tends to the paper's delay equation,
// which small Euler steps solve here.
func TestADelayReservoirFollowsItsDelayEquation(t *testing.T) {
	const units, separation, rows, steps = 200, 0.01, 8, 20 // steps to a unit
	model, err := alone(nodes.DelayReservoir{Units: units, Separation: separation, Feedback: 0.8, Exponent: 2, InputScale: new(0.5), Offset: new(0.0)}, 1)
	require.NoError(t, err)
	u := mat.NewDense(rows, 1, []float64{1, 2, 0.5, 3, 1, 0, 2, 1})
	got, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	mask := model.Plan().Nodes[1].Weights()["mask"]
	x := make([]float64, units*steps+1)
	for k := range rows * units * steps {
		row, unit := k/(units*steps), k/steps%units
		z, now := x[k]+mask.At(unit, 0)*u.At(row, 0), x[len(x)-1]
		x = append(x, now+separation/steps*(0.8*z/(1+z*z)-now))
		if k%steps == steps-1 {
			require.InDelta(t, x[len(x)-1], got.At(row, unit), 2e-3)
		}
	}
	require.Greater(t, mat.Norm(got, math.Inf(1)), 1.0)
}

func narmaError(t *testing.T, reservoir graph.Node) float64 {
	const rows, training = 2500, 2000
	u, y, rng := make([]float64, rows), make([]float64, rows), rand.New(rand.NewPCG(1, 2))
	for k := range rows {
		if u[k] = rng.Float64() / 2; k >= 10 {
			y[k] = 0.3*y[k-1] + 0.05*y[k-1]*mat.Sum(mat.NewVecDense(10, y[k-10:k])) + 1.5*u[k]*u[k-9] + 0.1
		}
	}
	g := graph.New(1)
	x := g.Add("x", reservoir, g.Add("scaled", nodes.Standardize{}, g.Add("u", nodes.Input{Width: 1})))
	g.Add("y", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(1e-28)}}, x)
	model, err := g.Compile()
	require.NoError(t, err)
	data := trainers.Sequences{{Inputs: mat.NewVecDense(training, u[:training]), Targets: map[string]mat.Matrix{"y": mat.NewVecDense(training, y[:training])}}}
	model, _, err = trainers.Fit(t.Context(), model, data, trainers.Options{})
	require.NoError(t, err)
	estimates, err := model.Run(t.Context(), mat.NewVecDense(rows, u))
	require.NoError(t, err)
	miss, err := metrics.NRMSE{}.Score(mat.NewVecDense(rows-training, y[training:]), estimates.Slice(training, rows, 0, 1))
	require.NoError(t, err)
	return miss
}

// No linear model of the inputs gets below about 0.4. The input is as faint as the paper's.
func TestADelayReservoirLearnsNARMA10(t *testing.T) {
	require.Less(t, narmaError(t, nodes.DelayReservoir{Feedback: 0.5, InputScale: new(1e-3), Offset: new(0.02)}), 0.3)
}
