// Command capacity sweeps a reservoir's memory capacity against its spectral radius
// and its leak rate. It leaves a table and plots in the folder capacity-study, from
// which it resumes if it was stopped.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/report"
)

func capacity(ctx context.Context, p sweep.Params, seed uint64) (sweep.Scores, error) {
	g := graph.New(seed)
	layer := nodes.ESNLayer{Units: 30, SpectralRadius: new(p.Float("radius")), LeakRate: new(p.Float("leak"))}
	g.Add("reservoir", layer, g.Add("u", nodes.Input{Width: 1}))
	model, err := g.Compile()
	if err != nil {
		return nil, err
	}
	total, _, err := metrics.MemoryCapacity{Rows: 3000}.Measure(ctx, model)
	return sweep.Scores{"capacity": total}, err
}

var study = sweep.Study{
	Space:     sweep.Space{sweep.Linear("radius", 0.2, 2), sweep.Values("leak", 0.1, 0.4, 0.7, 1)},
	Objective: sweep.Objective{Name: "capacity", Goals: []sweep.Goal{sweep.Maximise("capacity")}, Score: capacity},
	Sampler:   sweep.Grid{Points: 7},
	Scoring:   sweep.Scoring{Seeds: 3},
	Dir:       "capacity-study",
}

func main() {
	result, err := study.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Write(study.Dir, result); err != nil {
		log.Fatal(err)
	}
	fmt.Println("best:", result.Ranked()[0].Params)
}
