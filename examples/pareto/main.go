// Command pareto finds the front of a forecaster's error against its size: the
// models that no other beats on both. It leaves a table and plots in the folder
// pareto-study, from which it resumes if it was stopped.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/report"
	"github.com/tarn-rc/tarn/trainers"
)

func newStudy() sweep.Study {
	data, err := systems.Generate(systems.Lorenz{}, 1000)
	if err != nil {
		log.Fatal(err)
	}
	return sweep.Study{
		Recipe: sweep.Recipe{Factory: "classic_esn"},
		Space: sweep.Space{
			sweep.Log("reservoir_size", 10, 150), sweep.Linear("spectral_radius", 0.05, 1.2),
			sweep.Log("input_scale", 0.05, 2), sweep.Log("readout_alpha", 1e-12, 1e-4),
		},
		Data:    trainers.Series(data),
		Scoring: sweep.Scoring{Measures: []sweep.Measure{metrics.NRMSE{}, sweep.Size{}}, Horizon: 25, Folds: 1},
		Sampler: sweep.TPE{Front: true},
		Trials:  100,
		Dir:     "pareto-study",
	}
}

func main() {
	study := newStudy()
	result, err := study.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	found := report.New(result)
	found.LogScore = true
	if err := found.Write(study.Dir); err != nil {
		log.Fatal(err)
	}
	for _, trial := range result.Front() {
		size, _ := result.Score(trial, "size")
		fmt.Printf("%3d units, %4.0f weights: nrmse %.2g\n", trial.Params.Int("reservoir_size"), size, trial.Score)
	}
}
