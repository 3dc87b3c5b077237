package main

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
	"github.com/tarn-rc/tarn/trainers"
)

func init() {
	workloads = append(workloads,
		workload{"cluster-1", simulatedCluster{workers: 1, trials: 2000}.prepare},
		workload{"cluster-200", simulatedCluster{workers: 200, trials: 2000, sleep: time.Second}.prepare})
}

// simulatedCluster is a random search by simulated workers: each has a TLS connection of its
// own on loopback, and does one trial at a time, a sleep and then a tiny fit.
// The time is that of the whole study, from starting the server to stopping it.
type simulatedCluster struct {
	workers, trials int
	sleep           time.Duration
}

func (c simulatedCluster) prepare(ctx context.Context) (job, error) {
	var result *sweep.Result
	took := time.Duration(math.MaxInt64) // by the best run
	return job{
		run: func() (err error) {
			began := time.Now()
			result, err = c.run(ctx)
			took = min(took, time.Since(began))
			return err
		},
		result:    func() ([]float64, error) { return scoresOf(result) },
		tolerance: 1e-6,
		figures: func() map[string]float64 {
			if c.sleep == 0 { // the fit counts as overhead too
				return map[string]float64{"ms_per_trial": 1000 * took.Seconds() / float64(c.trials)}
			}
			return map[string]float64{"busy": float64(c.trials) * c.sleep.Seconds() / (float64(c.workers) * took.Seconds())}
		},
	}, nil
}

func (c simulatedCluster) run(ctx context.Context) (*sweep.Result, error) {
	dir, err := os.MkdirTemp("", "tarn-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.
	recipe := sweep.Recipe{Factory: "linear", Build: func(p sweep.Params, seed uint64) (*graph.Model, error) {
		time.Sleep(c.sleep)
		g := graph.New(seed)
		u := g.Add("input", nodes.Input{Width: 3})
		g.Feed(g.Add("output", nodes.Readout{Width: 3, Objective: solvers.Ridge{Alpha: new(p.Float("x"))}}, u), u)
		return g.Compile()
	}}
	workers, ctx := errgroup.WithContext(ctx)
	hire := func(e cluster.Endpoint) {
		for range c.workers {
			workers.Go(func() error {
				return cluster.Worker{Endpoint: e, Recipes: []sweep.Recipe{recipe}, Local: sweep.Local{Workers: 1}, Wait: 10 * time.Second}.Run(ctx)
			})
		}
	}
	result, err := sweep.Study{
		Recipe: recipe, Space: sweep.Space{sweep.Linear("x", 0, 1)}, Sampler: sweep.Random{}, Trials: c.trials,
		Data: trainers.Series(lorenz(40)), Scoring: sweep.Scoring{Folds: 1, OpenLoop: true},
		Dir: dir, Runner: cluster.Coordinator{Listen: "127.0.0.1:0", Ready: hire},
	}.Run(ctx)
	return result, errors.Join(err, workers.Wait())
}
