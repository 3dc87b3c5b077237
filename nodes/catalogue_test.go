package nodes_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/trainers"
)

func TestTheCatalogueKeepsTheContracts(t *testing.T) {
	layer := nodes.ESNLayer{Units: 37, StateNoise: 0.1, InputNoise: 0.1}
	for _, c := range []struct {
		node   graph.Node
		widths []int
	}{
		{nodes.ES2N{Layer: layer}, []int{3, 1}},
		{nodes.ResidualESN{Layer: layer, Skip: nodes.Skip{Topology: weights.Cycle{}}}, []int{20}},
		{nodes.EulerESN{Layer: layer}, []int{2}},
		{nodes.GatedESN{Layer: layer}, []int{2, 3}},
		{nodes.LegendreDelay{Order: 19}, []int{3}}, {nodes.LegendreDelay{Order: 1}, []int{2}},
		{nodes.DelayReservoir{Units: 37}, []int{3, 1}}, {nodes.DelayReservoir{Units: 1, Exponent: 7}, []int{1}},
		{nodes.Noise{}, []int{3}}, {nodes.Squash{}, []int{3}}, {nodes.Squash{Activation: nodes.Sigmoid}, []int{9}},
		{nodes.Oscillators{Units: 37}, []int{1}}, {nodes.Oscillators{Units: 37}, []int{30}},
		{nodes.Liquid{Units: 37}, []int{3, 1}},
		{nodes.Polynomial{Order: 4}, []int{3}}, {nodes.Polynomial{Order: 1}, []int{3}},
		{nodes.Pad{}, []int{2}}, {nodes.PartialSquare{}, []int{1}}, {nodes.ExtendedSquare{}, []int{11}},
		{nodes.Activate{Activation: nodes.Sigmoid}, []int{9}}, {nodes.Softmax{}, []int{4}},
		{nodes.Function{F: func(y, x []float64) { y[1] += x[0] }, Width: 2}, []int{4}},
		{nodes.Partition{Parts: 3, Overlap: 2}, []int{10}}, {nodes.Join{}, []int{2, 3}},
		{nodes.PCA{Components: 3}, []int{30}},
	} {
		t.Run(fmt.Sprintf("%T", c.node), func(t *testing.T) { graphtest.Check(t, c.node, c.widths...) })
	}
}

func whiteNoise(rows, cols int) *mat.Dense {
	m, rng := mat.NewDense(rows, cols, nil), rand.New(rand.NewPCG(1, 2))
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

func conditionalExponents(t *testing.T, node graph.Node, count int) []float64 {
	model, err := alone(node, 1)
	require.NoError(t, err)
	exponents, err := metrics.Lyapunov{Count: count}.Conditional(t.Context(), model, whiteNoise(3000, 1))
	require.NoError(t, err)
	return exponents
}

// The Jacobian is (1 - β)·O plus at most β·|W|, so every exponent is near log(1 - β).
func TestES2NIsAtTheEdgeOfStability(t *testing.T) {
	for _, exponent := range conditionalExponents(t, nodes.ES2N{Layer: nodes.ESNLayer{Units: 20}, Proximity: 0.02}, 20) {
		require.InDelta(t, math.Log(0.98), exponent, 0.02)
	}
}

func TestEulerExponentsAreNearZero(t *testing.T) {
	for _, exponent := range conditionalExponents(t, nodes.EulerESN{Layer: nodes.ESNLayer{Units: 20}}, 20) {
		require.InDelta(t, 0, exponent, 1e-3)
	}
}

func TestResidualWithSelfLoopsIsALeakyLayer(t *testing.T) {
	u := whiteNoise(50, 2)
	leaky := runAlone(t, nodes.ESNLayer{Units: 30, LeakRate: new(0.3)}, u)
	residual := nodes.ResidualESN{Layer: nodes.ESNLayer{Units: 30}, Skip: nodes.Skip{Topology: weights.SelfLoops{}}, Alpha: new(0.7), Beta: new(0.3)}
	require.True(t, mat.EqualApprox(leaky, runAlone(t, residual, u), 1e-13))
}

func TestGatedFollowsItsEquation(t *testing.T) {
	node, u := nodes.GatedESN{Layer: nodes.ESNLayer{Units: 5}, GateScale: new(2.0)}, whiteNoise(10, 2)
	model, err := alone(node, 2)
	require.NoError(t, err)
	w, got, x := model.Plan().Nodes[1].Op.(graph.Weighted).Weights(), runAlone(t, node, u), make([]float64, 5)
	for row := range 10 {
		drive := func(prefix string, x []float64, i int) float64 {
			return floats.Dot(mat.Row(nil, i, w[prefix+"recurrent"]), x) + floats.Dot(mat.Row(nil, i, w[prefix+"input"]), u.RawRowView(row)) + w[prefix+"bias"].At(i, 0)
		}
		reset, next := make([]float64, 5), make([]float64, 5)
		for i := range x {
			reset[i] = x[i] / (1 + math.Exp(-drive("reset_", x, i)))
		}
		for i := range x {
			z := 1 / (1 + math.Exp(-drive("update_", x, i)))
			next[i] = (1-z)*x[i] + z*math.Tanh(drive("", reset, i))
		}
		x = next
		require.InDeltaSlice(t, x, got.RawRowView(row), 1e-13)
	}
}

func TestLegendreCoefficientsGiveThePast(t *testing.T) {
	const rows, window = 600, 100
	signal := func(at float64) float64 { return math.Sin(at/20) + math.Cos(at/31) }
	u := mat.NewDense(rows, 2, nil)
	for r := range rows {
		u.SetRow(r, []float64{3, signal(float64(r) + 0.5)})
	}
	m := runAlone(t, nodes.LegendreDelay{Order: 10, Window: window}, u).RawRowView(rows - 1)
	require.InDeltaSlice(t, []float64{3, 0, 0}, m[:3], 1e-9)
	for _, share := range []float64{0.25, 0.5, 1} {
		sum, before, p := 0.0, 0.0, 1.0
		for i, coefficient := range m[10:] { // Bonnet's recursion
			sum += coefficient * p
			before, p = p, (float64(2*i+1)*(2*share-1)*p-float64(i)*before)/float64(i+1)
		}
		require.InDelta(t, signal(rows-share*window), sum, 2e-3)
	}
}

func TestLiquidFiresAtTheTextbookRate(t *testing.T) {
	unit := nodes.Liquid{Units: 1, WeightScale: new(0.0), InputInitializer: weights.Minimal{}, InputScale: new(1.0), BiasScale: new(0.0),
		Steps: 20000, MembraneTime: 100, TraceTime: 3000, Refractory: new(20)}
	rate := func(current float64) float64 {
		return runAlone(t, unit, mat.NewDense(1, 1, []float64{-current})).At(0, 0)
	}
	require.Zero(t, rate(0.99))
	for _, current := range []float64{1.5, 4} {
		require.InEpsilon(t, 1/(20+100*math.Log(current/(current-1))), rate(current), 0.03)
	}
}

func TestLiquidSpikesExciteOrInhibit(t *testing.T) {
	activity := func(inhibitory float64) float64 {
		return mat.Sum(runAlone(t, nodes.Liquid{Units: 50, Inhibitory: &inhibitory}, whiteNoise(100, 2)))
	}
	unconnected := mat.Sum(runAlone(t, nodes.Liquid{Units: 50, WeightScale: new(0.0)}, whiteNoise(100, 2)))
	require.Greater(t, activity(0), 1.05*unconnected)
	require.Less(t, activity(1), 0.95*unconnected)
}

func TestRowTransforms(t *testing.T) {
	for _, c := range []struct {
		node    graph.Node
		x, want []float64
	}{
		{nodes.Polynomial{Order: 3, LowerOrders: true}, []float64{2, 3}, []float64{2, 3, 4, 6, 9, 8, 12, 18, 27}},
		{nodes.Polynomial{Order: 4}, []float64{2, 3}, []float64{2, 3, 16, 24, 36, 54, 81}},
		{nodes.Softmax{Temperature: 2}, []float64{5000, 5000 + math.Log(9), -1e300}, []float64{0.25, 0.75, 0}},
		{nodes.Activate{Activation: nodes.ReLU}, []float64{-1, 2}, []float64{0, 2}},
		{nodes.Activate{Activation: nodes.Sigmoid}, []float64{math.Log(3)}, []float64{0.75}},
		{nodes.Partition{Parts: 2, Overlap: 1, Periodic: new(false)}, []float64{0, 1, 2, 3, 4}, []float64{0, 1, 2}},
		{nodes.Partition{Parts: 2, Index: 1, Overlap: 1}, []float64{0, 1, 2, 3, 4}, []float64{1, 2, 3, 4, 0}},
	} {
		require.InDeltaSlice(t, c.want, runAlone(t, c.node, mat.NewDense(1, len(c.x), c.x)).RawRowView(0), 1e-11, "%T", c.node)
	}
}

func TestPCAMatchesTheSingularVectors(t *testing.T) {
	var table mat.Dense
	table.Mul(whiteNoise(700, 30), whiteNoise(30, 30))
	var reference stat.PC
	require.True(t, reference.PrincipalComponents(&table, nil))
	table.Apply(func(_, _ int, v float64) float64 { return v + 1e8 }, &table)
	model, err := alone(nodes.PCA{Components: 4}, 30)
	require.NoError(t, err)
	fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(&table), trainers.Options{})
	require.NoError(t, err)
	y, err := fitted.Run(t.Context(), &table)
	require.NoError(t, err)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, y, nil)
	require.True(t, mat.EqualApprox(mat.NewDiagDense(4, reference.VarsTo(nil)[:4]), &covariance, 1e-5))
	require.InDelta(t, 0, mat.Sum(y)/700, 1e-5)
}

func TestADelayLineHoldsItsInput(t *testing.T) {
	line := nodes.ESNLayer{Units: 3, Topology: weights.DelayLine{}, Activation: nodes.Identity, InputWeights: mat.NewDense(3, 1, []float64{1, 0, 0}), Bias: new(false)}
	require.InDeltaSlice(t, []float64{0, 0, 0.81}, runAlone(t, line, mat.NewDense(3, 1, []float64{1, 0, 0})).RawRowView(2), 1e-15)
}

func TestBadCatalogueNodesAreRefused(t *testing.T) {
	two := mat.NewDense(2, 2, slices.Repeat([]float64{1}, 4))
	for want, node := range map[string]graph.Node{
		"skip_weights is 2×2":   nodes.ES2N{Skip: nodes.Skip{Weights: two}},
		"and a skip_topology":   nodes.ES2N{Skip: nodes.Skip{Weights: two, Topology: weights.Cycle{}}},
		"monomials":             nodes.Polynomial{Order: 64},
		"index is 2":            nodes.Partition{Parts: 2, Index: 2},
		"has 11 parts":          nodes.Partition{Parts: 11},
		"keeps 11 components":   nodes.PCA{Components: 11},
		"f is required":         nodes.Function{},
		"connections and densi": nodes.ESNLayer{Topology: weights.ErdosRenyi{Connections: 1, Density: 1}},
	} {
		_, err := alone(node, 10)
		require.ErrorContains(t, err, want)
	}
}
