package nodes_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

// relax is dx/dt = -x + u.
func relax(dx, x, u []float64, _ float64) {
	for i := range x {
		dx[i] = u[i] - x[i]
	}
}

var (
	relaxing   = nodes.ODE{F: relax, Start: []float64{0}}
	tightTsit5 = diffeq.Tsit5{RelTol: new(1e-11), AbsTol: new(1e-12)}
)

func constantRows(value float64, rows int) *mat.Dense {
	return mat.NewDense(rows, 1, slices.Repeat([]float64{value}, rows))
}

func integrate(t *testing.T, node graph.Node, u mat.Matrix) *mat.Dense {
	t.Helper()
	model, err := alone(node, columns(u))
	require.NoError(t, err)
	got, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	return got
}

func TestODEReservoirKeepsTheContracts(t *testing.T) {
	esn := nodes.ContinuousESN{Units: 21}
	for name, node := range map[string]nodes.ODEReservoir{
		"defaults": {Dynamics: esn},
		"heun":     {Dynamics: esn, Solver: diffeq.Heun{Step: 0.3}, Sampler: nodes.WindowPoints{}},
		"stiff":    {Dynamics: nodes.ContinuousESN{Units: 9, TimeConstant: new(0.01)}, Solver: diffeq.ESDIRK4{RelTol: new(1e-3)}},
		"noisy":    {Dynamics: nodes.NoisyESN{ESN: esn}, Sampler: nodes.WindowMean{}},
		"delayed":  {Dynamics: nodes.DelayedESN{ESN: esn, Lag: new(2.3)}},
		"brief":    {Dynamics: nodes.DelayedESN{ESN: esn, Lag: new(0.01)}, Solver: diffeq.RK4{Step: 0.25}},
		"large":    {Dynamics: nodes.ContinuousESN{Units: 2500}, Solver: diffeq.Euler{Step: 1}},
		"ode":      {Dynamics: nodes.ODE{F: relax, Start: []float64{0, 1, 2}}},
		"sde":      {Dynamics: nodes.SDE{Drift: relax, Diffusion: relax, Start: []float64{0}}, Solver: diffeq.EulerMaruyama{}},
		"dde": {Dynamics: nodes.DDE{Lags: []float64{0.4, 3}, Start: []float64{1},
			F: func(dx, _ []float64, past [][]float64, u []float64, t float64) {
				dx[0] = u[2]*math.Sin(t) - past[0][0] + 0.2*past[1][0]
			}}},
	} {
		t.Run(name, func(t *testing.T) { graphtest.Check(t, node, 2, 1) })
	}
}

func TestRowKIsWindowK(t *testing.T) {
	node := nodes.ODEReservoir{Dynamics: relaxing, Span: []float64{0, 1}, Samples: 10, Solver: tightTsit5}
	worst := 0.0
	for k, x := range integrate(t, node, constantRows(1, 10)).RawMatrix().Data {
		worst = max(worst, math.Abs(x-(1-math.Exp(-0.1*float64(k+1)))))
	}
	t.Logf("largest error %.2g", worst)
	assert.Less(t, worst, 1e-9)

	node.Sampler = nodes.WindowPoints{Count: 5}
	for k, x := range integrate(t, node, constantRows(1, 10)).RawMatrix().Data {
		assert.InDelta(t, 1-math.Exp(-0.02*float64(k+1)), x, 1e-9)
	}
}

func TestStateAndTimeCarryOverBetweenCalls(t *testing.T) {
	clocked := nodes.ODE{Start: []float64{0, 0}, F: func(dx, x, u []float64, t float64) { dx[0], dx[1] = u[0]-x[0], t }}
	model, err := alone(nodes.ODEReservoir{Dynamics: clocked, Span: []float64{2, 2.5}, Samples: 5}, 1)
	require.NoError(t, err)
	state := model.NewState()
	first, err := model.Run(t.Context(), constantRows(1, 5), graph.Advance(state))
	require.NoError(t, err)
	second, err := model.Run(t.Context(), constantRows(1, 5), graph.Advance(state))
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0.63212, 2.5}, second.RawRowView(4), 1e-5)
	fresh, err := model.Run(t.Context(), constantRows(1, 5))
	require.NoError(t, err)
	assert.Equal(t, first, fresh)
}

// One Euler step of h·τ is a leaky update.
func TestContinuousESNDrawsTheWeightsOfESNLayer(t *testing.T) {
	u := mat.NewDense(4, 2, []float64{1, 2, -1, 0.5, 0, 3, 1, 1})
	for _, units := range []int{30, 3000} {
		topology := weights.RandomSparse{Connections: 12}
		want := integrate(t, nodes.ESNLayer{Units: units, Topology: topology, LeakRate: new(0.25), Activation: nodes.Sigmoid}, u)
		got := integrate(t, nodes.ODEReservoir{Solver: diffeq.Euler{Step: 1},
			Dynamics: nodes.ContinuousESN{Units: units, Topology: topology, TimeConstant: new(4.0), Activation: nodes.Sigmoid}}, u)
		assert.True(t, mat.EqualApprox(want, got, 1e-13))
	}
}

// Without weights, each unit is an Ornstein-Uhlenbeck process of variance σ²τ/2.
func TestNoisyESNHasTheRightVariance(t *testing.T) {
	for _, tau := range []float64{2, 0.05} {
		esn := nodes.ContinuousESN{Units: 400, TimeConstant: &tau, SpectralRadius: new(0.0), Bias: new(false)}
		node := nodes.ODEReservoir{Dynamics: nodes.NoisyESN{ESN: esn, Noise: new(0.3)}, Window: new(4 * tau)}
		got := integrate(t, node, constantRows(0, 40))
		assert.InEpsilon(t, 0.09*tau/2, stat.Variance(got.RawMatrix().Data, nil), 0.05)
		assert.InDelta(t, 0, stat.Correlation(got.RawRowView(10), got.RawRowView(11), nil), 0.2, "each window has its own noise")
		assert.Equal(t, got, integrate(t, node, constantRows(0, 40)))
	}
}

func TestSequencesHaveTheirOwnNoise(t *testing.T) {
	model, err := alone(nodes.ODEReservoir{Dynamics: nodes.NoisyESN{ESN: nodes.ContinuousESN{Units: 5}}}, 1)
	require.NoError(t, err)
	got, err := model.RunBatch(t.Context(), []mat.Matrix{constantRows(0, 3), constantRows(0, 3)})
	require.NoError(t, err)
	assert.NotEqual(t, got[0], got[1])
}

func TestDefaultHistoryHasRoom(t *testing.T) {
	u, rng := constantRows(0, 40), graph.Seed(1).Rand("input")
	u.Apply(func(int, int, float64) float64 { return 3 * rng.NormFloat64() }, u)
	for _, tau := range []float64{0.02, 1, 30} {
		for _, lag := range []float64{0.2, 1, 4.3} {
			for _, solver := range []diffeq.Solver{nil, diffeq.Tsit5{RelTol: new(1e-3)}, diffeq.RK4{Step: 0.03}} {
				esn := nodes.ContinuousESN{Units: 100, TimeConstant: &tau, SpectralRadius: new(1.3)}
				t.Run(fmt.Sprintf("%v %v %T", tau, lag, solver), func(t *testing.T) {
					got := integrate(t, nodes.ODEReservoir{Dynamics: nodes.DelayedESN{ESN: esn, Lag: &lag}, Solver: solver}, u)
					assert.Less(t, mat.Max(got), 1.01)
				})
			}
		}
	}
}

func TestODEReservoirRefusesBadSettings(t *testing.T) {
	for want, node := range map[string]nodes.ODEReservoir{
		"window is 0":                      {Dynamics: relaxing, Window: new(0.0)},
		"window is -1":                     {Dynamics: relaxing, Window: new(-1.0)},
		"solver.rtol is 0":                 {Dynamics: relaxing, Solver: diffeq.Tsit5{RelTol: new(0.0)}},
		"solver.atol is -1":                {Dynamics: relaxing, Solver: diffeq.ESDIRK4{AbsTol: new(-1.0)}},
		"span is [1 1]":                    {Dynamics: relaxing, Span: []float64{1, 1}, Samples: 2},
		"only one of span and samples":     {Dynamics: relaxing, Samples: 2},
		"both a window and a span":         {Dynamics: relaxing, Span: []float64{0, 1}, Samples: 2, Window: new(1.0)},
		"dynamics.f is required":           {Dynamics: nodes.ODE{Start: []float64{0}}},
		"dynamics.start is required":       {Dynamics: nodes.ODE{F: relax}},
		"start has 1 values for 3 units":   {Dynamics: nodes.ContinuousESN{Units: 3, Start: []float64{0}}},
		"has 1 time_constants for 3 units": {Dynamics: nodes.ContinuousESN{Units: 3, TimeConstants: []float64{1}}},
		"dynamics.lag is 0":                {Dynamics: nodes.DelayedESN{Lag: new(0.0)}},
		"a delay history of":               {Dynamics: nodes.DelayedESN{ESN: nodes.ContinuousESN{Units: 3}, Lag: new(1e30)}},
		"max_steps is 10000":               {Dynamics: relaxing, Solver: diffeq.RK4{Step: 1e-9}},
		"try the solver esdirk4":           {Dynamics: nodes.ContinuousESN{Units: 3, TimeConstant: new(0.003)}, Solver: diffeq.RK4{}},
		"must be sriw1":                    {Dynamics: nodes.NoisyESN{ESN: nodes.ContinuousESN{Units: 3}}, Solver: diffeq.Tsit5{}},
	} {
		_, err := alone(node, 1)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*graph.NodeError))
	}
}

func TestODEReservoirFailuresNameTheNodeAndTheTime(t *testing.T) {
	ode := func(f func(x, u float64) float64) nodes.ODE {
		return nodes.ODE{F: func(dx, x, u []float64, _ float64) { dx[0] = f(x[0], u[0]) }, Start: []float64{1}}
	}
	u := mat.NewDense(4, 1, []float64{0, 0, 1, 1})
	for want, c := range map[string]struct {
		dynamics nodes.ODE
		row      int64
		time     float64
	}{
		"gave NaN":               {ode(func(_, u float64) float64 { return math.Sqrt(-u) }), 2, 2},
		"underflowed":            {ode(func(x, u float64) float64 { return 2 * u * x * x }), 2, 2.5},
		"try the solver esdirk4": {ode(func(x, u float64) float64 { return -1e9 * u * x }), 2, 2},
		"with 2 values":          {nodes.ODE{F: relax, Start: []float64{0, 0}}, 0, 0},
	} {
		model, err := alone(nodes.ODEReservoir{Dynamics: c.dynamics}, 1)
		require.NoError(t, err)
		_, err = model.Run(t.Context(), u)
		require.ErrorContains(t, err, want)
		step, _ := errors.AsType[*graph.StepError](err)
		require.NotNil(t, step)
		assert.Equal(t, c.row, step.Step)
		assert.NotEmpty(t, step.Node)
		failure, _ := errors.AsType[*diffeq.Error](err)
		require.NotNil(t, failure)
		assert.InDelta(t, c.time, failure.Time, 1e-3)
	}
}

// Released model files hold no tolerances for an unset solver.
func TestAnUnsetSolverKeepsItsTolerances(t *testing.T) {
	run := func(solver diffeq.Solver) *mat.Dense {
		dynamics := nodes.ContinuousESN{Units: 4, Bias: new(false)}
		return integrate(t, nodes.ODEReservoir{Dynamics: dynamics, Solver: solver}, constantRows(1e-9, 5))
	}
	assert.Equal(t, run(diffeq.Tsit5{RelTol: new(1e-6), AbsTol: new(1e-8)}), run(nil))
	assert.NotEqual(t, run(diffeq.Tsit5{}), run(nil))
}
