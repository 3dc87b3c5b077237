package main

import (
	"context"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
)

// problem is a loss to minimise over a space. It is finite and never below 0.
type problem struct {
	name  string
	space sweep.Space
	loss  func(sweep.Params) float64
}

func problems(ctx context.Context) []problem {
	common := sweep.Space{
		sweep.Linear("spectral_radius", 0.05, 1.5), sweep.Log("input_scale", 0.01, 3), sweep.Log("readout_alpha", 1e-12, 1),
	}
	return []problem{
		{"reservoir", append(sweep.Space{sweep.Linear("leak_rate", 0.05, 1), sweep.Linear("bias_scale", 0, 2)}, common...), forecastError(ctx)},
		{"topologies", append(sweep.Space{
			sweep.Choice("topology", "sparse", "watts_strogatz", "cycle_jumps", "cycle"),
			sweep.Integer("topology.connections", 1, 20).When("topology", "sparse"),
			sweep.Linear("topology.rewire", 0, 1).When("topology", "watts_strogatz"),
			sweep.Integer("topology.jump", 2, 12).When("topology", "cycle_jumps"),
			sweep.Linear("topology.weight", 0.05, 2).When("topology", "cycle_jumps"),
			sweep.Choice("activation", "tanh", "relu", "sigmoid"),
		}, common...), forecastError(ctx)},
		{"branches", append(cube(2, 0, 1),
			sweep.Choice("kind", "a", "b", "c"), sweep.Linear("a", 0, 1).When("kind", "a"),
			sweep.Linear("b1", 0, 1).When("kind", "b"), sweep.Log("b2", 1e-4, 1).When("kind", "b"),
			sweep.Integer("c", 1, 20).When("kind", "c")), branches},
		{"hartmann6", cube(6, 0, 1), hartmann6},
		{"rosenbrock4", cube(4, -2, 2), rosenbrock},
	}
}

// forecastError is the NRMSE of 30 units over 20 steps of the Lorenz system, up to 10.
func forecastError(ctx context.Context) func(sweep.Params) float64 {
	const worst = 10
	data := trainers.Series(lorenz(600))
	return func(p sweep.Params) float64 {
		study := sweep.Study{
			Recipe: sweep.Recipe{Factory: "classic_esn"}, Space: sweep.Space{sweep.Values("reservoir_size", 30)},
			Data: data, Scoring: sweep.Scoring{Horizon: 20, Folds: 1}, Seed: 1,
		}
		for _, param := range p {
			if param.Value != "" {
				study.Recipe.Set = append(study.Recipe.Set, param)
			}
		}
		result, err := study.Run(ctx)
		if err != nil {
			return worst
		}
		return min(result.Trials[0].Score, worst)
	}
}

// cube is the space of x0, x1 and so on, each with the same range.
func cube(dimensions int, low, high float64) (space sweep.Space) {
	for i := range dimensions {
		space = append(space, sweep.Linear(fmt.Sprint("x", i), low, high))
	}
	return space
}

func square(x float64) float64 { return x * x }

// branches is conditional. The best kind has the most to tune, so it looks worst at first.
func branches(p sweep.Params) float64 {
	x, y := p.Float("x0"), p.Float("x1")
	switch p.Text("kind") {
	case "a":
		return 0.1 + square(x-0.3) + square(y-0.6) + square(p.Float("a")-0.2)
	case "b":
		return square(x-0.4) + square(y-0.7) + 2*square(p.Float("b1")-0.75) + square(math.Log10(p.Float("b2"))+2.5)/8
	}
	return 0.2 + square(x-0.5) + square(y-0.5) + square(p.Float("c")-7)/400
}

// hartmann6 is Hartmann's function of six variables (Dixon and Szegő, 1978), less its least value.
func hartmann6(p sweep.Params) float64 {
	heights := []float64{1, 1.2, 3, 3.2}
	sharpness := [][]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	centres := [][]float64{
		{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
		{0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
	}
	loss := 3.32237
	for k, height := range heights {
		distance := 0.0
		for i, param := range p {
			distance += sharpness[k][i] * square(p.Float(param.Name)-centres[k][i])
		}
		loss -= height * math.Exp(-distance)
	}
	return loss
}

func rosenbrock(p sweep.Params) (loss float64) {
	for i := 1; i < len(p); i++ {
		x, y := p.Float(p[i-1].Name), p.Float(p[i].Name)
		loss += 100*square(y-x*x) + square(1-x)
	}
	return loss
}
