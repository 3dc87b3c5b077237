package graph_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// The input doubles at each row, and two heads are given ten times the input as targets.
func ExampleGraph_Observer() {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	g.Feed(g.Add("next", nodes.Readout{Width: 1}, u), u)
	g.Add("ahead", nodes.Readout{Width: 1}, u)
	g.Observer(g.Add("now", nodes.Readout{Width: 1}, u))
	model, err := g.Compile()
	if err != nil {
		log.Fatal(err)
	}

	targets := mat.NewDense(4, 1, []float64{10, 20, 40, 80})
	data := trainers.Sequences{{
		Inputs:  mat.NewDense(4, 1, []float64{1, 2, 4, 8}),
		Targets: map[string]mat.Matrix{"ahead": targets, "now": targets},
	}}
	fitted, report, err := trainers.Fit(context.Background(), model, data, trainers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := fitted.Forecast(context.Background(), data[0].Inputs, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, head := range report.Heads {
		coefficients, err := nodes.CoefficientsOf(fitted, head.Name)
		if err != nil {
			log.Fatal(err)
		}
		columns, err := fitted.Output(forecast, head.Name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s, weight %.0f, forecast %.0f\n", head.Name, head.Estimates, coefficients.Of["u"].At(0, 0), columns.At(0, 0))
	}
	// Output:
	// next: next row, weight 2, forecast 16
	// ahead: next row, weight 20, forecast 160
	// now: same row, weight 10, forecast 80
}
