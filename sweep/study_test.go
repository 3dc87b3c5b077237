package sweep_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

func column(rows int, value func(r float64) float64) *mat.Dense {
	m := mat.NewDense(rows, 1, nil)
	for r := range rows {
		m.Set(r, 0, value(float64(r)))
	}
	return m
}

func waves(rows int) *mat.Dense {
	return column(rows, func(r float64) float64 { return math.Sin(0.3*r) + 0.5*math.Sin(0.11*r) })
}

// small is a study whose trials take about a millisecond.
func small(space ...sweep.Dimension) sweep.Study {
	return sweep.Study{
		Recipe:  sweep.Recipe{Factory: "classic_esn", Set: sweep.Params{{Name: "reservoir_size", Value: "20"}}},
		Space:   space,
		Data:    trainers.Series(waves(300)),
		Scoring: sweep.Scoring{Horizon: 10},
		Seed:    1,
	}
}

func smallModel(radius, alpha float64, seed uint64) (*graph.Model, error) {
	return factories.ClassicESN{
		Base:      factories.Base{FeedbackSize: 1, OutputSize: 1, ReadoutAlpha: &alpha},
		Reservoir: nodes.ESNLayer{Units: 20, SpectralRadius: &radius},
	}.Build(seed)
}

func run(t *testing.T, s sweep.Study) *sweep.Result {
	t.Helper()
	result, err := s.Run(t.Context())
	require.NoError(t, err)
	return result
}

func statuses(r *sweep.Result) (list []sweep.Status) {
	for _, t := range r.Trials {
		list = append(list, t.Status)
	}
	return list
}

func TestAScoreIsThatOfForecastsMadeByHand(t *testing.T) {
	for name, table := range map[string]*mat.Dense{"whole": waves(300), "gaps": waves(300)} {
		if name == "gaps" {
			table.Set(238, 0, math.NaN())
			table.Set(275, 0, math.NaN())
		}
		s := small(sweep.Values("readout_alpha", 1e-4, 1e-2))
		s.Data, s.Scoring = trainers.Series(table), sweep.Scoring{Metric: metrics.MAE{}, Horizon: 10, Folds: 2, Share: 0.2, Origins: 2, Seeds: 2}
		trial := run(t, s).Trials[1]
		for seed := range 2 {
			for fold, cut := range []int{240, 270} {
				model, err := factories.ClassicESN{
					Base: factories.Base{FeedbackSize: 1, OutputSize: 1, ReadoutAlpha: new(1e-2)}, Reservoir: nodes.ESNLayer{Units: 20},
				}.Build(uint64(1 + seed))
				require.NoError(t, err)
				model, _, err = trainers.Fit(t.Context(), model, trainers.Series(table.Slice(0, cut, 0, 1)), trainers.Options{})
				require.NoError(t, err)
				futures, err := model.ForecastBatch(t.Context(), []mat.Matrix{table.Slice(0, cut, 0, 1), table.Slice(0, cut+20, 0, 1)}, 10)
				require.NoError(t, err)
				var truth, estimate mat.Dense
				truth.Stack(table.Slice(cut, cut+10, 0, 1), table.Slice(cut+20, cut+30, 0, 1))
				estimate.Stack(futures[0], futures[1])
				want, err := metrics.MAE{}.Score(&truth, &estimate)
				require.NoError(t, err)
				assert.InDelta(t, want, trial.Scores[seed][fold], 1e-10, name)
			}
		}
	}
}

func TestTheSameStudyOnAnyNumberOfWorkers(t *testing.T) {
	for _, name := range sweep.Samplers() {
		s := small(sweep.Linear("spectral_radius", 0, 1.5), sweep.Log("readout_alpha", 1e-8, 1))
		s.Trials, s.Prune, s.Lag, s.Runner = 25, true, 3, sweep.Local{Workers: 1}
		var err error
		s.Sampler, err = sweep.NewSampler(name)
		require.NoError(t, err)
		alone := run(t, s)
		s.Runner = sweep.Local{Workers: 5}
		assert.Equal(t, alone, run(t, s), name)
		assert.Len(t, alone.Trials, 25)
		if name != "grid" { // whose five jobs get better and better
			assert.Contains(t, statuses(alone), sweep.Pruned, name)
		}
	}
}

func TestReadoutTrialsScoreAsAlone(t *testing.T) {
	s := small(sweep.Values("radius", 0.5, 0.9), sweep.Values("alpha", 1e-6, 1e-4, 1e-2, 0))
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		return smallModel(p.Float("radius"), 2*p.Float("alpha"), seed)
	}}
	alone := run(t, s)
	s.Space[1].Readout = true
	for k, trial := range run(t, s).Trials {
		assert.InDelta(t, alone.Trials[k].Score, trial.Score, 1e-7)
	}
	// A parameter that is wrongly marked costs only time.
	s.Space[0].Readout = true
	wrong := run(t, s)
	s.Space[0].Readout = false
	assert.Equal(t, run(t, s).Trials, wrong.Trials)
}

// scripted gives the next score of a list.
type scripted struct {
	scores *[]float64
	higher bool
}

func (m scripted) Score(_, _ mat.Matrix) (score float64, _ error) {
	score, *m.scores = (*m.scores)[0], (*m.scores)[1:]
	return score, nil
}

func (m scripted) HigherIsBetter() bool { return m.higher }

func TestAFailedTrialNeverWins(t *testing.T) {
	winner := func(higher bool, scores ...float64) int {
		s := small(sweep.Values("leak_rate", []float64{0.2, 0.4, 0.6}[:len(scores)]...))
		s.Scoring, s.Runner = sweep.Scoring{Metric: scripted{&scores, higher}, Folds: 1, Horizon: 5}, sweep.Local{Workers: 1}
		best, err := run(t, s).Best()
		require.NoError(t, err)
		return best.Number
	}
	assert.Equal(t, 3, winner(false, 0.2, math.NaN(), 0.1))
	assert.Equal(t, 1, winner(true, 0.9, -16))
	assert.Equal(t, 2, winner(true, math.Inf(1), -16))
}

func TestEveryKindOfFailureIsRecordedWithItsReason(t *testing.T) {
	s := small(sweep.Choice("fate", "error", "panic", "hang", "diverge", "typo", "fine").OfReadout())
	s.Timeout = 400 * time.Millisecond
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		switch p.Text("fate") {
		case "error":
			return nil, errors.New("no such luck")
		case "panic":
			panic("oh dear")
		case "hang":
			<-t.Context().Done()
		case "typo":
			p.Float("fete")
		case "diverge":
			factory, err := factories.New("classic_esn", []factories.Setting{{Key: "feedback_size", Value: "1"}, {Key: "output_size", Value: "1"},
				{Key: "reservoir_size", Value: "5"}, {Key: "activation", Value: "identity"}, {Key: "spectral_radius", Value: "1000"}}...)
			assert.NoError(t, err)
			return factory.Build(seed)
		}
		return smallModel(0.9, 1e-4, seed)
	}}
	result := run(t, s)
	assert.Equal(t, []sweep.Status{sweep.Failed, sweep.Failed, sweep.TimedOut, sweep.Diverged, sweep.Failed, sweep.Complete}, statuses(result))
	for k, reason := range []string{"no such luck", "panic: oh dear", "timed out after 400ms", `"reservoir" diverged`, `did you mean "fate"`} {
		assert.Contains(t, result.Trials[k].Reason, reason)
	}
	assert.Equal(t, 6, result.Ranked()[0].Number)

	s.Space[0].Choices = []string{"error"}
	result, err := s.Run(t.Context())
	assert.ErrorIs(t, err, sweep.ErrNoWinner)
	assert.ErrorContains(t, err, "no such luck")
	assert.Len(t, result.Trials, 1)
}

func TestTheFutureDoesNotLeakIn(t *testing.T) {
	s := small(sweep.Linear("spectral_radius", 0.1, 1))
	s.Trials, s.Scoring.Holdout, s.Recipe.Calibration = 4, 30, "intrinsic_plasticity"
	var lengths []int
	s.Runner = sweep.Local{Workers: 1}
	s.Recipe.Calibrate = func(_ context.Context, model *graph.Model, _ sweep.Params, training trainers.Sequences) (*graph.Model, error) {
		rows, _ := training[0].Inputs.Dims()
		lengths = append(lengths, rows)
		return model, nil
	}
	before := run(t, s)
	assert.Equal(t, append(slices.Repeat([]int{189, 216, 243}, 4), 270), lengths)

	spoilt := waves(300)
	spoilt.Set(270, 0, 3)
	s.Data = trainers.Series(spoilt)
	after := run(t, s)
	assert.Equal(t, before.Trials, after.Trials)
	assert.Greater(t, after.Holdout.Score, before.Holdout.Score)

	s.Recipe.Calibration = ""
	assert.NotEqual(t, after.Trials, run(t, s).Trials)
}

func TestAStudyHoldsOneFormOfPower(t *testing.T) {
	signed := func(factory string, space ...sweep.Dimension) bool {
		s := small(space...)
		s.Recipe.Factory = factory
		model, _, err := s.Fit(t.Context(), sweep.Params{{Name: space[0].Name, Value: "2"}})
		require.NoError(t, err)
		node, err := model.Node("augmented")
		require.NoError(t, err)
		if selective, ok := node.Settings.(nodes.SelectivePower); ok {
			return selective.Power.Signed()
		}
		return node.Settings.(nodes.Power).Signed()
	}
	assert.True(t, signed("power_augmented", sweep.Linear("exponent", 1, 3)))
	assert.True(t, signed("power_augmented", sweep.Values("exponent", 2, 2.5)))
	assert.False(t, signed("power_augmented", sweep.Values("exponent", 2, 3)))
	assert.False(t, signed("ott_esn", sweep.Linear("spectral_radius", 0.5, 2)))

	s := small(sweep.Values("exponent", 1.9999, 2, 2.0001))
	s.Recipe.Factory = "power_augmented"
	trials := run(t, s).Trials
	assert.InEpsilon(t, trials[0].Score, trials[1].Score, 0.01)
	assert.InEpsilon(t, trials[2].Score, trials[1].Score, 0.01)
}

func TestAFlatFoldIsScoredInTheDeviationsBeforeIt(t *testing.T) {
	s := small(sweep.Values("readout_alpha", 1))
	s.Data = trainers.Series(column(100, func(r float64) float64 { return 2 * math.Cos(math.Pi*min(r, 70)) }))
	s.Scoring = sweep.Scoring{Folds: 1, Horizon: 5, Metric: metrics.RMSE{}}
	rmse := run(t, s).Trials[0].Score
	s.Scoring.Metric = nil
	assert.InEpsilon(t, rmse/2, run(t, s).Trials[0].Score, 1e-9)
}

func TestRegressionIsScoredInOpenLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	inputs := column(400, func(float64) float64 { return rng.NormFloat64() })
	targets := column(400, func(r float64) float64 { return inputs.At(max(int(r)-1, 0), 0) })
	s := small(sweep.Values("spectral_radius", 0, 0.5))
	s.Recipe.Set = append(s.Recipe.Set, sweep.Param{Name: "leak_rate", Value: "1"})
	s.Data, s.Scoring = trainers.Sequences{{Inputs: inputs, Targets: map[string]mat.Matrix{"output": targets}}}, sweep.Scoring{Metric: metrics.R2{}}
	trials := run(t, s).Trials
	assert.Less(t, trials[0].Score, 0.1, "without memory")
	assert.Greater(t, trials[1].Score, 0.9)
}

func TestClassificationFoldsBySequence(t *testing.T) {
	var tables []mat.Matrix
	var labels []string
	for i := range 30 {
		speed := []float64{0.2, 0.7, 2}[i/10]
		tables = append(tables, column(20+i%7, func(r float64) float64 { return math.Sin(speed*r + float64(i)) }))
		labels = append(labels, "abc"[i/10:i/10+1])
	}
	data, err := trainers.NewClasses(labels).Sequences("output", tables, labels)
	require.NoError(t, err)
	s := small(sweep.Values("readout_alpha", 1e-4, 1e-3))
	s.Recipe.Factory, s.Data, s.Scoring = "classifier", data, sweep.Scoring{Holdout: 0.1}
	s.Recipe.Set = append(s.Recipe.Set, sweep.Param{Name: "pooling", Value: "max"})
	s.Recipe.Calibrate = func(_ context.Context, model *graph.Model, _ sweep.Params, training trainers.Sequences) (*graph.Model, error) {
		var counts mat.Dense
		counts.Scale(0, training[0].Targets["output"])
		for _, sequence := range training {
			counts.Add(&counts, sequence.Targets["output"])
		}
		assert.Contains(t, [][]float64{{6, 6, 6}, {9, 9, 9}}, counts.RawRowView(0))
		return model, nil
	}
	result := run(t, s)
	assert.Equal(t, "accuracy", result.Metric)
	assert.Greater(t, result.Ranked()[0].Score, 0.9)
	assert.Greater(t, result.Holdout.Score, 0.9)
}

func TestASpecIsSearchedByNodeAndSetting(t *testing.T) {
	s := small(sweep.Linear("pool.units", 5, 30), sweep.Values("output.objective.alpha", 1e-6, 1e-3))
	s.Sampler, s.Recipe = sweep.Grid{Points: 3}, sweep.Recipe{Spec: `nodes:
  y: {type: input, width: feedback_size}
  pool: {type: esn_layer, inputs: [y]}
  output: {type: readout, width: output_size, inputs: [pool]}
feeds:
  - {from: output, to: y}
`}
	result := run(t, s)
	assert.True(t, result.Space[0].Whole && result.Space[1].Readout)
	assert.Equal(t, "pool.units=18 output.objective.alpha=0.001", result.Trials[3].Params.String())
	model, _, err := s.Fit(t.Context(), result.Trials[3].Params)
	require.NoError(t, err)
	node, err := model.Node("output")
	require.NoError(t, err)
	assert.InDelta(t, 1e-3, *node.Settings.(nodes.Readout).Objective.(solvers.Ridge).Alpha, 0)
}

func TestMistakesAreRefusedBeforeAnyTrial(t *testing.T) {
	for want, change := range map[string]func(*sweep.Study){
		`did you mean "spectral_radius"`: func(s *sweep.Study) { s.Space[0].Name = "spectral_raduis" },
		"leak_rate is 2":                 func(s *sweep.Study) { s.Space[0].High = 2 },
		"both set and searched":          func(s *sweep.Study) { s.Space[0].Name = "reservoir_size" },
		"no data":                        func(s *sweep.Study) { s.Data = nil },
		"has 0 rows":                     func(s *sweep.Study) { s.Data = trainers.Series(nil) },
		"0 parameters":                   func(s *sweep.Study) { s.Space = nil },
		"a recipe needs":                 func(s *sweep.Study) { s.Recipe = sweep.Recipe{} },
		"it needs 400":                   func(s *sweep.Study) { s.Scoring.Horizon = 200 },
		"at least 10 rows":               func(s *sweep.Study) { s.Scoring.Holdout = 5 },
		"seeds is -1":                    func(s *sweep.Study) { s.Scoring.Seeds = -1 },
		"-1 trials":                      func(s *sweep.Study) { s.Trials = -1 },
		`unknown calibration "magic"`:    func(s *sweep.Study) { s.Recipe.Calibration = "magic" },
	} {
		s := small(sweep.Linear("leak_rate", 0.1, 1))
		change(&s)
		result, err := s.Run(t.Context())
		assert.ErrorContains(t, err, want)
		assert.Nil(t, result)
	}
}

func TestTheMemoryBudgetLimitsJobsAtOnce(t *testing.T) {
	var running, most atomic.Int32
	s := small(sweep.Linear("leak_rate", 0.1, 1))
	s.Recipe.Calibrate = func(_ context.Context, model *graph.Model, _ sweep.Params, _ trainers.Sequences) (*graph.Model, error) {
		most.Store(max(most.Load(), running.Add(1)))
		defer running.Add(-1)
		time.Sleep(2 * time.Millisecond)
		return model, nil
	}
	s.Trials, s.Runner = 8, sweep.Local{Workers: 4, Memory: 1000}
	run(t, s)
	assert.EqualValues(t, 1, most.Load())
}

func TestMemoryStaysFlatOverManyTrials(t *testing.T) {
	s := small(sweep.Linear("leak_rate", 0.1, 1))
	s.Sampler, s.Trials, s.Scoring = sweep.Random{}, 1000, sweep.Scoring{Folds: 1, Origins: 1, Horizon: 5}
	if s.Data = trainers.Series(waves(60)); testing.Short() {
		s.Trials = 100
	}
	var heaps []float64
	s.Progress = func(p sweep.Progress) {
		if p.Done == 10 || p.Done == p.Total {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, float64(stats.HeapAlloc))
		}
	}
	run(t, s)
	assert.Less(t, heaps[1]-heaps[0], 1e6, "only the trials' records are kept")
}

func TestTheTableHasEverySeedBestFirst(t *testing.T) {
	result := sweep.Result{Space: sweep.Space{sweep.Choice("a", "x", "y,z")}, Seeds: 2, Trials: []sweep.Trial{
		{Number: 1, Params: sweep.Params{{Name: "a", Value: "x"}}, Status: sweep.Failed, Reason: "why"},
		{Number: 2, Params: sweep.Params{{Name: "a", Value: "y,z"}}, Status: sweep.Complete, Score: 3, Scores: [][]float64{{1, 3}, {4, 4}}},
	}}
	var text strings.Builder
	require.NoError(t, result.WriteCSV(&text))
	assert.Equal(t, "trial,a,score,spread,seed_1,seed_2,status,reason\n2,\"y,z\",3,1,2,4,complete,\n1,x,,,,,failed,why\n", text.String())
	assert.Equal(t, [][]float64{nil, {2, 4}}, result.Table().Scores)
}
