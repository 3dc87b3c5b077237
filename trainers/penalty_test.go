package trainers_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

var choosing = trainers.Options{ChoosePenalty: true}

// withHeads is a reservoir on the input "u", and a readout for each name. The
// first fed of them are fed back, each to an input of its own.
func withHeads(t *testing.T, fed int, names ...string) *graph.Model {
	return compiled(t, func(g *graph.Graph) {
		inputs := []graph.Ref{g.Add("u", nodes.Input{Width: 1})}
		if fed == 2 {
			inputs = append(inputs, g.Add("v", nodes.Input{Width: 1}))
		}
		x := g.Add("reservoir", nodes.ESNLayer{Units: 60}, inputs...)
		for k, name := range names {
			if y := g.Add(name, nodes.Readout{Width: 1}, x); k < fed {
				g.Feed(y, inputs[k])
			}
		}
	})
}

func TestANoisyHeadLeavesACleanOneAsItWouldBeAlone(t *testing.T) {
	x, noisy := twoTones(1000, 0), twoTones(1000, 1)
	for fed, targets := range []map[string]mat.Matrix{{"clean": x}, {}} {
		_, alone := mustFit(t, withHeads(t, fed, "clean"), trainers.Sequences{{Inputs: x, Targets: targets}}, choosing)
		targets["noisy"] = noisy
		_, both := mustFit(t, withHeads(t, fed, "clean", "noisy"), trainers.Sequences{{Inputs: x, Targets: targets}}, choosing)
		assert.Equal(t, alone.Validation, both.Heads[0].Validation)
		assert.Less(t, 1e4*both.Heads[0].Fit.Alpha, both.Heads[1].Fit.Alpha)
		assert.InDelta(t, both.Heads[1].Validation.Penalty, both.Heads[1].Fit.Alpha, 0)
	}
}

func TestHeadsInOneLoopShareAPenalty(t *testing.T) {
	var table mat.Dense
	table.Augment(twoTones(600, 0), twoTones(600, 0.3))
	_, report := mustFit(t, withHeads(t, 2, "a", "b"), trainers.Series(&table), choosing)
	for _, head := range report.Heads {
		assert.InDelta(t, report.Validation.Penalty, head.Fit.Alpha, 0)
	}
}

func TestNoisyTargetsAreFittedNearlyAsWellAsByCrossValidation(t *testing.T) {
	const rows, seeds = 2000, 16
	orbit, err := systems.Generate(systems.Lorenz{}, rows+500)
	require.NoError(t, err)
	x, y := mat.Col(nil, 0, orbit), mat.Col(nil, 1, orbit)
	for _, noise := range []float64{0.1, 0.5, 2} {
		ratio := 0.0
		for seed := range uint64(seeds) {
			rng, size := rand.New(rand.NewPCG(seed, 1)), noise*stat.StdDev(y, nil)
			targets := tabulate(rows, func(r int) float64 { return y[r] + size*rng.NormFloat64() })
			miss := func(objective solvers.Ridge, options trainers.Options) float64 {
				base := factories.Base{FeedbackSize: 1, OutputSize: 1, Feed: new(false), ReadoutName: "y", ReadoutObjective: objective}
				model, err := factories.ClassicESN{Base: base, Reservoir: nodes.ESNLayer{Units: 60}}.Build(seed)
				require.NoError(t, err)
				fitted, _ := mustFit(t, model, trainers.Sequences{pair(col(x[:rows]...), targets)}, options)
				return floats.Distance(mustRun(t, fitted, col(x...)).RawMatrix().Data[rows:], y[rows:], 2)
			}
			ratio += miss(solvers.Ridge{}, choosing) / miss(solvers.Ridge{Choose: solvers.BlockedCV}, trainers.Options{}) / seeds
		}
		assert.Less(t, ratio, 1.2, "noise %v", noise)
	}
}

func TestFitChoosesAPenaltyOnlyIfTheDefaultDiverges(t *testing.T) {
	rng, walk := rand.New(rand.NewPCG(0, 7)), mat.NewDense(1200, 3, nil)
	walk.Apply(func(r, c int, _ float64) float64 { return walk.At(max(r-1, 0), c) + rng.NormFloat64() }, mat.NewDense(1200, 3, nil))
	build := func(alpha *float64) *graph.Model {
		model, err := factories.PowerAugmented{
			Base:      factories.Base{FeedbackSize: 3, OutputSize: 3, ReadoutAlpha: alpha},
			Reservoir: nodes.ESNLayer{Units: 500}, Power: nodes.Power{Exponent: new(3.0)},
		}.Build(0)
		require.NoError(t, err)
		return model
	}
	diverges := func(model *graph.Model) bool {
		_, err := model.Forecast(t.Context(), walk, 1000)
		return err != nil
	}
	unset, given := build(nil), build(new(1e-6))
	assert.True(t, trainers.PenaltyUnset(unset))
	assert.False(t, trainers.PenaltyUnset(given))

	fitted, report := mustFit(t, unset, trainers.Series(walk), trainers.Options{})
	require.True(t, report.DefaultDiverged)
	assert.Greater(t, report.Validation.Penalty, 1e-6)
	assert.False(t, diverges(fitted))
	fitted, _ = mustFit(t, unset, trainers.Series(walk), trainers.Options{KeepPenalty: true})
	assert.True(t, diverges(fitted))

	outcomes, err := trainers.FitVariants(t.Context(), unset, []*graph.Model{unset, given}, trainers.Series(walk), trainers.Options{})
	require.NoError(t, err)
	assert.False(t, diverges(outcomes[0].Model))
	assert.True(t, diverges(outcomes[1].Model), "a penalty that was given stays")
}

func TestAStableDefaultFitIsLeftAlone(t *testing.T) {
	trend := tabulate(600, func(r int) float64 { return 0.01*float64(r) + math.Sin(0.2*float64(r)) })
	for _, series := range []*mat.Dense{twoTones(600, 0), trend} {
		unset, report := mustFit(t, forecaster(t, factories.Base{}), trainers.Series(series), trainers.Options{})
		given, want := mustFit(t, forecaster(t, factories.Base{ReadoutAlpha: new(1e-6)}), trainers.Series(series), trainers.Options{})
		assert.Equal(t, want, report)
		assert.Equal(t, mustForecast(t, given, series, 20), mustForecast(t, unset, series, 20))
	}
}
