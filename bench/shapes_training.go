package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

func trainingShapes() (list []shape) {
	for _, l := range []layout{{1, 37, 10, 3, 1, 20000}, {1, 601, 10, 3, 1, 3000}, {1, 2001, 10, 3, 1, 5000}, {1, 3000, 10, 3, 1, 60}, {1, 300, 10, 3000, 1, 60}} {
		list = append(list, l.shape("choose", l.fitLimit(), false, fitWith(trainers.Options{ChoosePenalty: true})))
	}
	for _, l := range []layout{{1, 37, 10, 3, 1000, 10}, {1, 601, 10, 3, 200, 10}} {
		list = append(list, l.shape("partial", l.fitLimit(), false, fitInParts))
	}
	return list
}

func fitInParts(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
	partial, err := trainers.NewPartial(model, trainers.Options{})
	for k, state := 0, model.NewState(); err == nil && k < len(tables); k++ {
		err = partial.Continue(ctx, state, trainers.Sequence{Inputs: tables[k]})
	}
	if err == nil {
		_, _, err = partial.Fit(ctx, model)
	}
	return err
}
