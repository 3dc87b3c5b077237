// Command customnode puts two nodes of its own into a graph. A scaler learns from the
// data, and a smoother gives a linear readout the memory to continue a sine wave.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	scaled := g.Add("scaled", PeakScaler{}, u)
	smooth := g.Add("smooth", Smoother{Rate: new(0.3)}, scaled)
	g.Feed(g.Add("next", nodes.Readout{Width: 1}, g.Add("features", nodes.Concatenate{}, scaled, smooth)), u)
	model, err := g.Compile()
	if err != nil {
		return err
	}

	const rows, horizon = 500, 50
	wave := func(row int) float64 { return math.Sin(0.2 * float64(row)) }
	history := mat.NewDense(rows, 1, nil)
	history.Apply(func(row, _ int, _ float64) float64 { return wave(row) }, history)
	fitted, _, err := trainers.Fit(ctx, model, trainers.Series(history), trainers.Options{})
	if err != nil {
		return err
	}
	future, err := fitted.Forecast(ctx, history, horizon)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d steps ahead: forecast %.4f, truth %.4f\n", horizon, future.At(horizon-1, 0), wave(rows+horizon-1))
	return err
}
