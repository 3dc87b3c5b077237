package export

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// randomForecaster wires random nodes, each two columns wide after a random projection, to one readout.
func randomForecaster(seed uint64) *graph.Graph {
	random, g := rand.New(rand.NewPCG(seed, 7)), graph.New(seed)
	u := g.Add("u */ \n", nodes.Input{Width: 2})
	pool := []graph.Ref{g.Add("scaled", nodes.Standardize{}, u)}
	pick := func() graph.Ref { return pool[random.IntN(len(pool))] }
	kinds := []graph.Node{
		nodes.ESNLayer{Units: 40, Activation: nodes.ReLU, SpectralRadius: new(0.5)}, nodes.ESNLayer{Units: 3, LeakRates: []float64{0.2, 0.5, 1}},
		nodes.Delay{Lags: []int{0, 3, 1}, Hold: true}, nodes.Delay{Lags: []int{2}}, nodes.Smooth{Period: 5}, nodes.SeasonalPhase{Period: 20.9, Harmonics: 2},
		nodes.ExponentialSmoothing{Period: 4, TrendRate: 0.1, Drift: 0.5, SeasonPrior: 1}, nodes.ExponentialSmoothing{}, nodes.Sqrt{}, nodes.Square{}, nodes.Exp{Shift: 1},
		nodes.Polynomial{Order: 3, LowerOrders: true}, nodes.Polynomial{Order: 4}, nodes.Power{Exponent: new(4.0)}, nodes.Softmax{Temperature: 2},
		nodes.SelectivePower{Power: nodes.Power{SignPreserving: new(true)}, Index: 1}, nodes.Activate{Activation: nodes.Sigmoid},
		nodes.Clamp{Min: []float64{-0.3, -0.1}}, nodes.Select{Columns: []int{1, 1, 0}}, nodes.Harmonics{Period: 5, Count: 2}, nodes.Oscillators{Units: 5},
		nodes.ResidualESN{Layer: nodes.ESNLayer{Units: 6}}, nodes.EulerESN{Layer: nodes.ESNLayer{Units: 6}},
		nodes.Median{}, nodes.Mean{}, nodes.Add{Weights: []float64{1, -2, 0.5}},
	}
	for i := range 9 {
		kind, in := kinds[(int(seed)*9+i)%len(kinds)], []graph.Ref{pick()}
		switch kind.(type) {
		case nodes.Median, nodes.Mean, nodes.Add:
			in = append(in, pick(), pick())
		}
		x := g.Add(fmt.Sprint("n", i), kind, in...)
		pool = append(pool, g.Add(fmt.Sprint("p", i), nodes.ESNLayer{Units: 2, SpectralRadius: new(0.3)}, x))
	}
	late := g.Add("late", nodes.Delay{Lags: []int{1, 2}}, graph.Ref("looped"))
	pool = append(pool, g.Add("looped", nodes.ESNLayer{Units: 4, SpectralRadius: new(0.3)}, pick(), late))
	g.Feed(g.Add("y", nodes.Readout{Width: 2, Objective: solvers.Ridge{Alpha: new(0.1)}}, pool...), u)
	return g
}

func fitGraph(t *testing.T, g *graph.Graph, table *series.Table) *pipeline.Model {
	t.Helper()
	model, err := g.Compile()
	require.NoError(t, err)
	rows, err := table.Series[0].Values(0, table.Series[0].Len)
	require.NoError(t, err)
	model, _, err = trainers.Fit(t.Context(), model, trainers.Series(rows), trainers.Options{})
	require.NoError(t, err)
	return &pipeline.Model{Graph: model}
}

func TestRandomGraphsAgreeWithGo(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			needCompiler(t)
			table := waves(t)
			assertAgrees(t, fitGraph(t, randomForecaster(seed), table), table)
		})
	}
}

func TestAugmentedStatesAgreeWithGo(t *testing.T) {
	needCompiler(t)
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 2})
	for _, units := range []int{1, 6, 7} {
		x := g.Add(fmt.Sprint("x", units), nodes.ESNLayer{Units: units}, u)
		for i, kind := range []graph.Node{nodes.Pad{Value: new(0.5)}, nodes.PartialSquare{}, nodes.ExtendedSquare{}, nodes.NLAT1{}, nodes.NLAT2{}, nodes.NLAT3{}} {
			g.Add(fmt.Sprint("y", units, "_", i), kind, x)
		}
	}
	model, err := g.Compile()
	require.NoError(t, err)
	assertAgrees(t, &pipeline.Model{Graph: model}, waves(t))
}

func TestALoopThatLeavesItsBoundsGivesAnErrorAndNoNumbers(t *testing.T) {
	needCompiler(t)
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	g.Feed(g.Add("y", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(1e-9)}}, u), u)
	doubling := readTable(t, "y", 12, series.Options{}, func(i int) []any { return []any{1 << i} })
	source, err := C(fitGraph(t, g, doubling), Options{})
	require.NoError(t, err)
	requests := script{inputs: 1}
	requests.add(start)
	requests.add(estimate) // before any row
	requests.add(observe, 2048)
	requests.add(estimate)
	requests.add(forecast)
	got, err := source.run(t.Context(), requests)
	require.NoError(t, err)
	assert.InDelta(t, 4096, got[1], 1e-3)
	assert.Equal(t, "[NaN NaN]", fmt.Sprint(slices.Concat(got[:1], got[11:])))
}

func TestAGraphWithoutAReadoutGivesItsStates(t *testing.T) {
	needCompiler(t)
	g := graph.New(1)
	g.Add("reservoir", nodes.ESNLayer{Units: 5, Activation: nodes.Identity}, g.Add("u", nodes.Input{Width: 2}))
	model, err := g.Compile()
	require.NoError(t, err)
	assertAgrees(t, &pipeline.Model{Graph: model}, waves(t))
}
