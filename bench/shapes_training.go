package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

func trainingShapes() (list []shape) {
	for _, c := range []struct {
		layout
		penalties int // that the search tries on this data
	}{
		{layout{1, 37, 10, 3, 1, 20000}, 9}, {layout{1, 601, 10, 3, 1, 3000}, 14}, {layout{1, 2001, 10, 3, 1, 5000}, 17},
		{layout{1, 6001, 10, 3, 1, 3000}, 17}, {layout{1, 3000, 10, 3, 1, 60}, 16}, {layout{1, 300, 10, 3000, 1, 60}, 9},
	} {
		list = append(list, c.shape("choose", c.chooseLimit(c.penalties), false, fitWith(trainers.Options{ChoosePenalty: true})))
	}
	for _, l := range []layout{{1, 37, 10, 3, 1000, 10}, {1, 601, 10, 3, 200, 10}} {
		rows := l.sequences*l.rows - 200 // They come only once, so a Gram matrix that failed could not be replaced.
		limit := l.runLimit() + triangleLimit(rows, l.units, l.channels) + penaltyLimit(rows, l.units)
		list = append(list, l.shape("partial", limit, false, fitInParts))
	}
	return list
}

// chooseLimit is for one QR of all the rows, a survey of the first four fifths,
// a final solution, and the steps of the model: over the data, over the windows
// for each penalty, and in the one forecast that checks the choice.
func (l layout) chooseLimit(penalties int) nanoseconds {
	const horizon, mostWindows = 100, 24
	rows := l.rows - min(200, l.rows/5)
	held := rows / 5
	length := min(horizon, (held+1)/2)
	scored := l
	scored.rows += penalties * min(mostWindows, held-length+1) * length
	return scored.runLimit() + horizon*stepLimit(l.units, l.connections, l.channels) +
		triangleLimit(rows, l.units, l.channels) + surveyLimit(rows-held, l.units, l.channels, penalties+1) + penaltyLimit(rows, l.units)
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
