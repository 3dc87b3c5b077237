package sweep_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

func scoreOf(t *testing.T, r *sweep.Result, trial int, name string) float64 {
	t.Helper()
	score, ok := r.Score(r.Trials[trial], name)
	require.True(t, ok, "%s: %s", name, r.Trials[trial].Reason)
	return score
}

// linear is a study of a readout that is fed straight back.
func linear(table mat.Matrix) sweep.Study {
	s := small(sweep.Values("alpha", 1e-9))
	s.Data, s.Recipe = trainers.Series(table), sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		g := graph.New(seed)
		u := g.Add("u", nodes.Input{Width: 1})
		g.Feed(g.Add("y", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(p.Float("alpha"))}}, u), u)
		return g.Compile()
	}}
	return s
}

func TestEachScoreIsWhatItWouldBeAlone(t *testing.T) {
	s := small(sweep.Values("spectral_radius", 0.1, 0.9), sweep.Values("readout_alpha", 1e-4, 1e-2))
	all := []sweep.Measure{metrics.MAE{}, metrics.ValidTime{}, metrics.ValidTime{Threshold: 0.01}, sweep.Size{}, sweep.MemoryCapacity{MemoryCapacity: metrics.MemoryCapacity{Rows: 1000}}}
	s.Scoring.Measures = all
	together := run(t, s)
	require.Equal(t, []string{"mae", "valid_time", "valid_time_2", "size", "memory_capacity"}, together.ScoreNames())
	for k, name := range together.ScoreNames() {
		s.Scoring.Measures = all[k : k+1]
		assert.InDelta(t, run(t, s).Trials[3].Score, scoreOf(t, together, 3, name), 0, name)
	}
	assert.InDelta(t, 20*10+20+20+21, scoreOf(t, together, 0, "size"), 6, "and a few in the scalers")
	assert.Greater(t, scoreOf(t, together, 2, "memory_capacity"), scoreOf(t, together, 0, "memory_capacity"))
}

func TestTheLyapunovExponentOfADecayIsItsRate(t *testing.T) {
	s := linear(column(100, func(r float64) float64 { return math.Pow(-0.95, r) }))
	s.Scoring.Measures = []sweep.Measure{sweep.Lyapunov{}, sweep.Lyapunov{Target: new(1.0)}}
	result := run(t, s)
	assert.InDelta(t, math.Log(0.95), result.Trials[0].Score, 1e-4)
	assert.InDelta(t, 1-math.Log(0.95), scoreOf(t, result, 0, "lyapunov_2"), 1e-4)
}

func TestARunawayForecastKeepsItsValidTime(t *testing.T) {
	// The series grows until row 105, and the model believes that it always will.
	s := linear(column(200, func(r float64) float64 { return math.Pow(1.1, min(r, 105)) }))
	s.Scoring = sweep.Scoring{Folds: 1, Share: 0.5, Horizon: 100, Washout: new(0), Measures: []sweep.Measure{metrics.ValidTime{}, metrics.RMSE{}}}
	result := run(t, s)
	assert.InDelta(t, 6, result.Trials[0].Score, 0)
	assert.Contains(t, result.Trials[0].Reason, "no rmse")

	s.Scoring.Measures = []sweep.Measure{metrics.RMSE{}, metrics.ValidTime{}}
	result, err := s.Run(t.Context())
	require.ErrorIs(t, err, sweep.ErrNoWinner)
	assert.Equal(t, sweep.Diverged, result.Trials[0].Status)
	assert.InDelta(t, 6, scoreOf(t, result, 0, "valid_time"), 0)
}

func TestEachHeadHasItsOwnScore(t *testing.T) {
	s, u := small(sweep.Values("units", 10)), waves(300)
	jumps := column(300, func(r float64) float64 { return float64(int(r*r*r) % 7) })
	s.Data, s.Scoring = trainers.Sequences{{Inputs: u, Targets: map[string]mat.Matrix{"easy": u, "hard": jumps}}}, sweep.Scoring{Metric: metrics.MAE{}}
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		g := graph.New(seed)
		x := g.Add("reservoir", nodes.ESNLayer{Units: p.Int("units")}, g.Add("u", nodes.Input{Width: 1}))
		g.Output(g.Add("hard", nodes.Readout{Width: 1}, x), g.Add("easy", nodes.Readout{Width: 1}, x))
		return g.Compile()
	}}
	result := run(t, s)
	easy, hard := scoreOf(t, result, 0, "mae.easy"), scoreOf(t, result, 0, "mae.hard")
	assert.Less(t, easy, 0.01)
	assert.InDelta(t, (easy+hard)/2, result.Trials[0].Score, 1e-12)
	assert.Contains(t, csvOf(t, result), ",mae,mae.easy,mae.hard\n")
}

func TestTheTableShowsASignPreservingPower(t *testing.T) {
	s := small(sweep.Values("exponent", 2, 2.5))
	s.Recipe.Factory = "power_augmented"
	assert.Regexp(t, `reason,sign_preserving\n.*,true\n.*,true\n$`, csvOf(t, run(t, s)))
	s.Space = sweep.Space{sweep.Values("exponent", 2, 3)}
	assert.NotContains(t, csvOf(t, run(t, s)), "sign_preserving")
}

func TestMemoryCapacityOwesNothingToTheDatasUnits(t *testing.T) {
	capacity := func(scale float64) float64 {
		table := mat.NewDense(300, 3, nil)
		table.Apply(func(r, c int, _ float64) float64 { return scale * (5 + math.Sin(0.3*float64(r*(c+1)))) }, table)
		s := small(sweep.Values("readout_alpha", 1e-4))
		s.Data, s.Scoring.Measures = trainers.Series(table), []sweep.Measure{sweep.MemoryCapacity{MemoryCapacity: metrics.MemoryCapacity{Rows: 2000}}}
		return run(t, s).Trials[0].Score
	}
	assert.Greater(t, capacity(1), 4.0)
	assert.InDelta(t, capacity(1), capacity(1e-3), 1e-6)
}
