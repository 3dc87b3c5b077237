// Command mutual forecasts the Mackey-Glass series with two reservoirs that drive
// each other. The slow one never sees the data, and the fast one reads it a step late.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

const trainingRows, horizon = 4000, 300

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func compose() (*graph.Model, error) {
	g := graph.New(1)
	x := g.Add("x", nodes.Input{Width: 1})
	scaled := g.Add("scaled", nodes.Standardize{}, x)
	earlier := g.Add("earlier", nodes.Delay{}, "slow") // slow is added below
	fast := g.Add("fast", nodes.ESNLayer{Units: 150, SpectralRadius: new(0.5), DriverScale: new(0.03)}, scaled, earlier)
	slow := g.Add("slow", nodes.ESNLayer{Units: 150, LeakRate: new(0.2), InputScale: new(0.1)}, fast)
	g.Feed(g.Add("next", nodes.Readout{Width: 1}, fast, slow), x)
	return g.Compile()
}

func run(ctx context.Context, out io.Writer) error {
	model, err := compose()
	if err != nil {
		return err
	}
	data, err := systems.Generate(systems.MackeyGlass{}, trainingRows+horizon)
	if err != nil {
		return err
	}
	past, truth := data.Slice(0, trainingRows, 0, 1), data.Slice(trainingRows, trainingRows+horizon, 0, 1)
	fitted, _, err := trainers.Fit(ctx, model, trainers.Series(past), trainers.Options{ChoosePenalty: true})
	if err != nil {
		return err
	}
	forecast, err := fitted.Forecast(ctx, past, horizon)
	if err != nil {
		return err
	}
	miss, err := metrics.NRMSE{}.Score(truth, forecast)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "NRMSE over %d steps: %.2g\n", horizon, miss)
	return err
}
