package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Consistency measures how far the input decides a reservoir's states (Uchida, McAllister
// and Roy, 2004). It is the correlation between a state's responses to the same input,
// averaged over the states: 1 less the share of its variance that lies between such
// responses. It is 1 for a reservoir without noise that forgets its start, and near 0
// for one that ignores its input.
type Consistency struct {
	History   int     `setting:"history" default:"100" min:"1" max:"1000000" help:"the last inputs that two rows must share to be compared"`
	Rows      int     `setting:"rows" default:"2000" min:"2" max:"1000000000" help:"length of a model's input, after that history"`
	Amplitude float64 `setting:"amplitude" default:"0.8" above:"0" help:"a model's input is uniform within this of zero"`
	Seed      uint64  `setting:"seed" help:"fixes a model's input"`
}

// Measure drives a model as [ProcessingCapacity.Measure] does, from a few random
// states, each with its own noise.
func (c Consistency) Measure(ctx context.Context, model *graph.Model) (float64, error) {
	const replicas = 4
	c, err := settings.Resolve(c)
	if err != nil {
		return 0, fmt.Errorf("metrics: %w", err)
	}
	if model, err = prepareToRecord(model, replicas*(c.History+c.Rows)); err != nil {
		return 0, err
	}
	states, err := EchoStateIndex{Starts: replicas - 1}.states(model)
	if err != nil {
		return 0, err
	}
	for k, state := range states {
		state.Sequence = uint64(k)
	}
	recordings, err := record(ctx, model, whiteInput(c.History+c.Rows, c.Amplitude, c.Seed), states...)
	if err != nil {
		return 0, err
	}
	return c.MeasureRecorded(ctx, recordings...)
}

// MeasureRecorded is Measure for recordings of the same input, or for one whose input
// repeats. Without such repeats the error is [ErrNoRepeats].
func (c Consistency) MeasureRecorded(ctx context.Context, recordings ...Recording) (float64, error) {
	const fewest = 20
	c, err := settings.Resolve(c)
	if err != nil {
		return 0, fmt.Errorf("metrics: %w", err)
	}
	d, err := newRecorded(recordings)
	if err != nil {
		return 0, err
	}
	groups := slices.DeleteFunc(d.alike(c.History, 0), func(rows []int) bool { return len(rows) < 2 })
	if len(groups) < fewest {
		return 0, fmt.Errorf("metrics: %w: consistency needs the same %d or more inputs twice", ErrNoRepeats, c.History+fewest-1)
	}
	all := d.standardised(slices.Concat(groups...))
	within, freedom := d.departures(groups)
	overall, between := columnSquares(all), columnSquares(within)
	var sum, count float64
	for k, squares := range overall {
		if variance := squares / float64(all.Rows-1); variance > 1e-18 { // else it only moved at the start
			sum, count = sum+1-between[k]/float64(freedom)/variance, count+1
		}
	}
	if count == 0 {
		return 0, errors.New("metrics: no state varies, so there is no consistency")
	}
	return sum / count, ctx.Err()
}

func columnSquares(x linalg.Matrix) total {
	sums := make(total, x.Cols)
	for r := range x.Rows {
		sums.addSquares(linalg.Row(x, r))
	}
	return sums
}
