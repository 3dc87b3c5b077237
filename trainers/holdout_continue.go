package trainers

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
)

// continuation is a forecast past the last window of each sequence.
type continuation struct {
	pass      graph.Pass
	steps     int
	sequences []graph.Sequence
	corridors [][][]corridor // by sequence, tap and column; none if there are drivers
}

// continuation lays out one of so many steps. Drivers keep their last values,
// which may well lead a forecast astray, so then only divergence counts.
func (h *holdout) continuation(plan *graph.Plan, steps int) *continuation {
	c := &continuation{pass: h.pass, steps: steps}
	_, drivers := plan.Columns()
	for _, w := range h.windows {
		if w.observed.Rows == 0 {
			continue
		}
		rows := graph.NewBlock(w.observed.Rows+steps, w.observed.Cols)
		copy(rows.Data, w.observed.Data)
		hide(rows, graph.Span{Start: w.observed.Rows, End: rows.Rows})
		if c.sequences = append(c.sequences, graph.Sequence{Rows: rows.Dense(), ID: uint64(w.sequence)}); len(drivers) == 0 {
			c.corridors = append(c.corridors, h.corridors(w.sequence))
		}
	}
	return c
}

var errAstray = errors.New("the forecast is not plausible")

// steady reports whether a model makes the forecast without diverging or straying.
func (c *continuation) steady(ctx context.Context, model *graph.Model) (bool, error) {
	err := model.Stream(ctx, c.pass, c.sequences, func(tile *graph.Tile) error {
		if tile.Err != nil {
			return errAstray
		}
		rows, _ := c.sequences[tile.Sequence].Rows.Dims()
		for k, tap := range tile.Taps {
			for r := max(rows-c.steps-tile.Row, 0); r < tap.Rows && c.corridors != nil; r++ {
				for column, v := range tap.Row(r) {
					if within := c.corridors[tile.Sequence][k][column]; !(v >= within.low && v <= within.high) {
						return errAstray
					}
				}
			}
		}
		return nil
	})
	if errors.Is(err, errAstray) {
		return false, nil
	}
	return err == nil, err
}

// corridor is where a forecast of one column is plausible.
type corridor struct{ low, high float64 }

// corridors widens the range of each column in a sequence's windows by half, and
// for a column that drifts by so much that only divergence limits it.
func (h *holdout) corridors(sequence int) [][]corridor {
	const driftWeight = 20
	var values []float64
	all := make([][]corridor, len(h.scales))
	for k := range all {
		for c := range h.scales[k] {
			drift := 0.0
			values = values[:0]
			for i := range h.windows {
				w := &h.windows[i]
				if w.sequence != sequence {
					continue
				}
				first := len(values)
				values = w.appendTruth(values, k, c)
				if middle := (first + len(values)) / 2; middle > first {
					drift = math.Abs(stat.Mean(values[middle:], nil) - stat.Mean(values[first:middle], nil))
				}
			}
			within := corridor{math.Inf(-1), math.Inf(1)}
			if len(values) > 0 && floats.Max(values) > floats.Min(values) {
				least, most := floats.Min(values), floats.Max(values)
				margin := (most-least)/2 + driftWeight*drift
				within = corridor{least - margin, most + margin}
			}
			all[k] = append(all[k], within)
		}
	}
	return all
}
