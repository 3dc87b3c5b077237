// Command ring forecasts a chaotic field with 16 cells that share one reservoir and
// one readout. The same cell then forecasts a ring twice as long, with no more fitting.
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
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

const (
	points, overlap = 8, 6 // a cell forecasts its own points, and reads more on each side
	cellLength, dt  = 6.25, 0.25
	exponent        = 0.09 // the largest Lyapunov exponent
	history         = 5000
	horizon         = 500
)

func main() {
	if err := run(context.Background(), os.Stdout, 1000); err != nil {
		log.Fatal(err)
	}
}

func ring(cells, units int) (*graph.Model, error) {
	cell := graph.New(1)
	patch := cell.Add("input_scaled", nodes.Standardize{}, cell.Add("input", nodes.Input{}))
	state := cell.Add("reservoir", nodes.ESNLayer{
		Units: units, Topology: weights.RandomSparse{Connections: 3}, SpectralRadius: new(0.1),
		InputInitializer: weights.OnePerUnit{}, InputScale: new(0.2), InputNoise: 1e-3,
	}, patch)
	features := cell.Add("augmented", nodes.SelectivePower{}, state)
	cell.Add("output", nodes.Readout{Width: points, Objective: solvers.Ridge{Alpha: new(1e-7)}}, features)

	g := graph.New(1)
	field := g.Add("input", nodes.Input{Width: cells * points})
	sites := make([]graph.Ref, cells)
	for k := range sites {
		local := g.Add(fmt.Sprint("part_", k+1), nodes.Partition{Parts: cells, Index: k, Overlap: overlap}, field)
		sites[k] = g.AddPart(fmt.Sprint("cell_", k+1), cell, local)
	}
	g.Tie(sites...)
	g.Feed(g.Add("output", nodes.Join{}, sites...), field)
	return g.Compile()
}

func run(ctx context.Context, out io.Writer, units int) error {
	var fitted *graph.Model
	for _, cells := range []int{16, 32} {
		width := cells * points
		data, err := systems.Generate(systems.KuramotoSivashinsky{Length: cellLength * float64(cells), Points: width, Dt: dt}, history+horizon)
		if err != nil {
			return err
		}
		past, truth := data.Slice(0, history, 0, width), data.Slice(history, history+horizon, 0, width)

		model, err := ring(cells, units)
		if err != nil {
			return err
		}
		if fitted == nil {
			fitted, _, err = trainers.Fit(ctx, model, trainers.Series(past), trainers.Options{})
		} else {
			fitted, err = model.WithWeightsOf(fitted)
		}
		if err != nil {
			return err
		}

		forecast, err := fitted.Forecast(ctx, past, horizon)
		if err != nil {
			return err
		}
		valid, err := metrics.ValidTime{Step: dt, Exponent: exponent}.Score(truth, forecast)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%d cells: valid for %.1f Lyapunov times\n", cells, valid); err != nil {
			return err
		}
	}
	return nil
}
