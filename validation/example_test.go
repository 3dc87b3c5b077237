package validation_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// Fit a forecaster to all but the last fifth of a sine wave, and score three
// forecasts within that fifth.
func Example() {
	ctx := context.Background()
	table := mat.NewDense(500, 1, nil)
	for t := range 500 {
		table.Set(t, 0, math.Sin(0.2*float64(t)))
	}
	folds, err := validation.Split(validation.Tail{Folds: 1, Share: 0.2}, []validation.Extent{{Rows: 500}})
	if err != nil {
		log.Fatal(err)
	}
	train, test := folds[0].Train[0], folds[0].Test[0]

	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}, Reservoir: nodes.ESNLayer{Units: 50}}.Build(1)
	if err != nil {
		log.Fatal(err)
	}
	model, _, err = trainers.Fit(ctx, model, trainers.Series(table.Slice(train.Start, train.End, 0, 1)), trainers.Options{})
	if err != nil {
		log.Fatal(err)
	}

	windows := validation.Spacing{Length: 20, Count: 3}.Windows(test)
	scorer, err := validation.NewScorer(validation.Options{ClosedLoop: true, FailFast: true}, []mat.Matrix{table}, windows)
	if err != nil {
		log.Fatal(err)
	}
	estimates, err := scorer.Estimates(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	for k, w := range windows {
		mae, err := metrics.MAE{}.Score(table.Slice(w.Start, w.End, 0, 1), estimates[k].Values.Dense())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("rows %d to %d: error %.2f\n", w.Start, w.End, mae)
	}
	// Output:
	// rows 400 to 420: error 0.00
	// rows 440 to 460: error 0.00
	// rows 480 to 500: error 0.00
}
