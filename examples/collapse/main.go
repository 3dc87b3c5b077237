// Command collapse predicts an extinction that is not in its training data (Kong, Fan,
// Grebogi and Lai, 2021). A reservoir learns a chaotic food chain at three safe values
// of a parameter, which it reads as a driver, and then forecasts at larger ones.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers/diffeq"
	"github.com/tarn-rc/tarn/trainers"
)

const (
	trainingRows, warmup = 5000, 100
	starts, horizon      = 20, 3000
	predators            = 2   // their column
	collapsed            = 0.5 // in the training data they never fall this low
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// foodChain returns rows of a resource, its consumers and their predators (McCann and
// Yodzis, 1994). The predators die out if the resource's capacity is above 0.99976.
func foodChain(ctx context.Context, capacity float64, start []float64, rows int) (*mat.Dense, error) {
	equation := diffeq.ODE{Start: start, F: func(dx, x []float64, _ float64) {
		resource, consumers, predators := x[0], x[1], x[2]
		grazing, hunting := 2.009*resource/(resource+0.16129), 2.876*consumers/(consumers+0.5)
		dx[0] = resource*(1-resource/capacity) - 0.4*consumers*grazing
		dx[1] = 0.4*consumers*(grazing-1) - 0.08*predators*hunting
		dx[2] = 0.08 * predators * (hunting - 1)
	}}
	solution, err := diffeq.Solve(ctx, equation, 0, float64(rows), diffeq.Options{})
	if err != nil {
		return nil, err
	}
	return solution.Sample(floats.Span(make([]float64, rows), 1, float64(rows))...), nil
}

func constant(value float64, rows int) *mat.Dense {
	return mat.NewDense(rows, 1, slices.Repeat([]float64{value}, rows))
}

func compose() (*graph.Model, error) {
	g := graph.New(1)
	species := g.Add("species", nodes.Input{Width: 3})
	capacity := g.Add("capacity", nodes.Input{Width: 1})
	state := g.Add("reservoir", nodes.ESNLayer{Units: 300, SpectralRadius: new(0.3), InputScale: new(0.3), DriverScale: new(0.01)},
		g.Add("species_scaled", nodes.Standardize{}, species), g.Add("capacity_scaled", nodes.Standardize{}, capacity))
	g.Feed(g.Add("next", nodes.Readout{Width: 3}, state), species)
	return g.Compile()
}

func run(ctx context.Context, out io.Writer) error {
	var tables []mat.Matrix
	var latest *mat.Dense
	for _, capacity := range []float64{0.97, 0.98, 0.99} {
		species, err := foodChain(ctx, capacity, []float64{0.55, 0.35, 0.8}, trainingRows)
		if err != nil {
			return err
		}
		latest = &mat.Dense{}
		latest.Augment(species, constant(capacity, trainingRows))
		tables = append(tables, latest)
	}
	model, err := compose()
	if err != nil {
		return err
	}
	fitted, _, err := trainers.Fit(ctx, model, trainers.Series(tables...), trainers.Options{})
	if err != nil {
		return err
	}
	for _, capacity := range []float64{0.995, 0.998, 1.002, 1.01} {
		predicted, actual, err := countCollapses(ctx, fitted, latest, capacity)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "capacity %.3f: %d of %d forecasts collapse, and %d true runs\n", capacity, predicted, starts, actual); err != nil {
			return err
		}
	}
	return nil
}

// countCollapses changes the capacity at several moments of a table, and goes on from
// each with the model and with the equations.
func countCollapses(ctx context.Context, model *graph.Model, table *mat.Dense, capacity float64) (predicted, actual int, err error) {
	for k := range starts {
		end := trainingRows - 2*warmup*k
		forecast, err := model.Forecast(ctx, table.Slice(end-warmup, end, 0, 4), horizon, graph.Drivers(constant(capacity, horizon)))
		// The model knows nothing of life after the collapse, so it may diverge there.
		if _, diverged := errors.AsType[*graph.DivergenceError](err); err != nil && !diverged {
			return 0, 0, err
		}
		truth, err := foodChain(ctx, capacity, table.RawRowView(end - 1)[:3], horizon)
		if err != nil {
			return 0, 0, err
		}
		if !forecast.IsEmpty() && mat.Min(forecast.ColView(predators)) < collapsed {
			predicted++
		}
		if mat.Min(truth.ColView(predators)) < collapsed {
			actual++
		}
	}
	return predicted, actual, nil
}
