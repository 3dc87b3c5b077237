package sweep_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

func TestBuildSeesOnlyATrialsOwnValues(t *testing.T) {
	var mu sync.Mutex
	var seen []float64
	reservoirs := map[graph.Op]bool{}
	s := small(sweep.Values("alpha", 1e-10, 1e-8))
	s.Data = trainers.Series(column(600, func(r float64) float64 { return math.Sin(0.2*r) + 0.5*math.Sin(0.311*r) }))
	s.Recipe = sweep.Recipe{Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		alpha, g := p.Float("alpha"), graph.New(seed)
		u := g.Add("u", nodes.Input{Width: 1})
		x := g.Add("squared", nodes.Power{Exponent: new(2.0)}, g.Add("reservoir", nodes.ESNLayer{Units: 30}, u))
		a := g.Add("a", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: &alpha}}, x)
		b := g.Add("b", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(10 * alpha)}}, x)
		g.Feed(g.Add("mean", nodes.Mean{}, a, b), u)
		model, err := g.Compile()
		if err != nil {
			return nil, err
		}
		reservoir, err := model.Node("reservoir")
		mu.Lock()
		defer mu.Unlock()
		seen, reservoirs[reservoir.Op] = append(seen, alpha), true
		return model, err
	}}
	alone := run(t, s).Trials
	s.Space[0].Readout, seen = true, nil
	clear(reservoirs)
	for k, trial := range run(t, s).Trials {
		require.Equal(t, sweep.Complete, trial.Status)
		assert.InEpsilon(t, alone[k].Score, trial.Score, 1e-6)
	}
	assert.NotEqual(t, alone[0].Score, alone[1].Score)
	assert.Equal(t, []float64{1e-10, 1e-8}, seen)
	assert.Len(t, reservoirs, 1, "the reservoir is drawn once")
}
