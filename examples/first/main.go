// Command first builds a graph that uses one sub-graph twice, fits it to the
// Mackey-Glass series, forecasts, and draws the graph. first.yaml is the same graph.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/viz"
)

func main() {
	layer := graph.New(1)
	state := layer.Add("reservoir", nodes.ESNLayer{Units: 100}, layer.Add("in", nodes.Input{}))
	layer.Add("squares", nodes.ExtendedSquare{}, state)

	g := graph.New(1) // 1 is the seed of the random weights
	x := g.Add("x", nodes.Input{Width: 1})
	scaled := g.Add("scaled", nodes.Standardize{}, x)
	lower := g.AddPart("lower", layer, scaled)
	upper := g.AddPart("upper", layer, lower)
	next := g.Add("next", nodes.Readout{Width: 1}, lower, upper)
	g.Feed(next, x) // in a forecast, each estimate becomes the next x
	model, err := g.Compile()
	check(err)

	data, err := systems.Generate(systems.MackeyGlass{}, 2100)
	check(err)
	history, truth := data.Slice(0, 2000, 0, 1), data.Slice(2000, 2100, 0, 1)

	ctx := context.Background()
	fitted, _, err := trainers.Fit(ctx, model, trainers.Series(history), trainers.Options{ChoosePenalty: true})
	check(err)
	future, err := fitted.Forecast(ctx, history, 100)
	check(err)
	miss, err := metrics.NRMSE{}.Score(truth, future)
	check(err)
	fmt.Printf("NRMSE over 100 steps: %.3f\n", miss)
	check(viz.Save("first.svg", fitted))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
