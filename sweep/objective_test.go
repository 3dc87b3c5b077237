package sweep_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
)

// minimising is a study of a function that needs no seed.
func minimising(loss func(sweep.Params) float64, space ...sweep.Dimension) sweep.Study {
	return sweep.Study{Space: space, Objective: sweep.Objective{
		Goals: []sweep.Goal{sweep.Minimise("loss")},
		Score: func(_ context.Context, p sweep.Params, _ uint64) (sweep.Scores, error) {
			return sweep.Scores{"loss": loss(p)}, nil
		},
	}}
}

func csvOf(t *testing.T, r *sweep.Result) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, r.WriteCSV(&text))
	return text.String()
}

func TestAnObjectiveGivesNamedScores(t *testing.T) {
	s := sweep.Study{Space: sweep.Space{sweep.Integer("n", 1, 6)}, Sampler: sweep.Grid{}, Seed: 10, Scoring: sweep.Scoring{Seeds: 3}}
	s.Objective = sweep.Objective{
		Goals: []sweep.Goal{sweep.Maximise("gain"), sweep.Minimise("cost")},
		Score: func(_ context.Context, p sweep.Params, seed uint64) (sweep.Scores, error) {
			n := p.Float("n")
			scores := sweep.Scores{"gain": n + []float64{0, 0, 3}[seed-10], "cost": math.Abs(n - 2), "n": n}
			switch {
			case n == 4 && seed == 11:
				scores["cost"] = math.NaN()
			case n == 5:
				delete(scores, "gain")
			case n == 6:
				return nil, errors.New("too many")
			}
			return scores, nil
		},
	}
	result := run(t, s)
	assert.Equal(t, `trial,n,score,spread,seed_1,seed_2,seed_3,status,reason,median,gain,cost,n_,front
4,4,5,1.4142135623730951,4,4,7,complete,no cost: cost is NaN,4,5,,4,false
3,3,4,1.4142135623730951,3,3,6,complete,,3,4,1,3,true
2,2,3,1.4142135623730951,2,2,5,complete,,2,3,0,2,true
1,1,2,1.4142135623730951,1,1,4,complete,,1,2,1,1,false
5,5,,,,,,failed,"the objective returned no score named ""gain""",,,3,5,false
6,6,,,,,,failed,too many,,,,,false
`, csvOf(t, result))
	assert.InDelta(t, math.Sqrt(3), result.Lead().Scatter, 1e-12)
	assert.False(t, result.Lead().Clear)

	s.Scoring.Horizon = 5
	_, err := s.Run(t.Context())
	assert.ErrorContains(t, err, "does its own scoring")
}

func TestAnObjectiveIsPrunedBetweenSeeds(t *testing.T) {
	s := minimising(func(p sweep.Params) float64 { return p.Float("x") }, sweep.Linear("x", 0, 1))
	s.Sampler, s.Prune, s.Scoring.Seeds = sweep.Halton{}, true, 3
	result := run(t, s)
	assert.Contains(t, statuses(result), sweep.Pruned)
	assert.Len(t, result.Ranked()[49].Scores, 1)
	assert.True(t, result.Lead().Clear)
}

func TestDummiesHaveNoImportance(t *testing.T) {
	space := sweep.Space{sweep.Linear("a", 0, 1), sweep.Linear("x", -2, 2), sweep.Choice("b", "u", "v", "w"), sweep.Log("y", 0.01, 100), sweep.Integer("c", 1, 9)}
	s := minimising(func(p sweep.Params) float64 {
		return math.Pow(p.Float("x")-0.5, 2) + math.Pow(math.Log10(p.Float("y")), 2)
	}, space...)
	for k, sampler := range []sweep.Sampler{sweep.TPE{}, sweep.Random{}, sweep.CMAES{}, sweep.TPE{}} {
		s.Sampler, s.Seed = sampler, uint64(k)
		importances := run(t, s).Importances()
		require.Len(t, importances, 5)
		for _, importance := range importances {
			if importance.Name == "x" || importance.Name == "y" {
				assert.Greater(t, importance.Share, 0.1, "%T %v", sampler, importances)
			} else {
				assert.Less(t, importance.Share, 0.05, "%T %v", sampler, importances)
			}
		}
	}
	assert.Nil(t, run(t, minimising(flat, space...)).Importances())
}

func TestAnInactiveParameterTakesNoImportanceFromItsCondition(t *testing.T) {
	s := minimising(func(p sweep.Params) float64 { return float64(len(p.Text("kind"))) },
		sweep.Linear("dummy", 0, 1).When("kind", "a"), sweep.Choice("kind", "a", "bb"), sweep.Linear("other", 0, 1))
	assert.Greater(t, run(t, s).Importances()[1].Share, 0.95)
}

func TestTPESpreadsAlongTheFront(t *testing.T) {
	// The front is where y and z are 0.3, and a+b is 1 there.
	s := sweep.Study{Space: sweep.Space{sweep.Linear("x", 0, 1), sweep.Linear("y", 0, 1), sweep.Linear("z", 0, 1)}, Trials: 150}
	s.Objective = sweep.Objective{
		Goals: []sweep.Goal{sweep.Minimise("a"), sweep.Minimise("b")},
		Score: func(_ context.Context, p sweep.Params, _ uint64) (sweep.Scores, error) {
			off := math.Hypot(p.Float("y")-0.3, p.Float("z")-0.3)
			return sweep.Scores{"a": p.Float("x") + off, "b": 1 - p.Float("x") + off}, nil
		},
	}
	beaten := func(sampler sweep.Sampler) (area float64) {
		for s.Seed = 0; s.Seed < 3; s.Seed++ {
			s.Sampler = sampler
			result, top := run(t, s), 1.0
			for _, trial := range result.Front() {
				b, _ := result.Score(trial, "b")
				area, top = area+max(1-trial.Score, 0)*max(top-b, 0), min(top, b)
			}
		}
		return area / 3
	}
	front := beaten(sweep.TPE{Front: true})
	assert.Greater(t, front, beaten(sweep.TPE{})+0.03)
	assert.Greater(t, front, beaten(sweep.Halton{})+0.03)

	s.Prune, s.Sampler = true, sweep.TPE{Front: true}
	_, err := s.Run(t.Context())
	assert.ErrorContains(t, err, "without pruning")
}
