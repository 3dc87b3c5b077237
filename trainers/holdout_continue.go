package trainers

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/validation"
)

// continuation is a forecast past the end of each held-out sequence. It has no
// truth, and shows only whether a model stays plausible.
type continuation struct {
	pass      graph.Pass
	steps     int
	sequences []graph.Sequence
	bounds    [][]bounds // by sequence and column; none if there are drivers
}

// continuation lays out a forecast of the given steps. Drivers keep their last values,
// which may well lead it astray. So with drivers, only divergence counts.
func (h *holdout) continuation(plan *graph.Plan, steps int) *continuation {
	c := &continuation{pass: h.Pass, steps: steps}
	_, drivers := plan.Columns()
	for _, w := range h.windows {
		if !w.last {
			continue
		}
		rows := nanBlock(w.table.Rows+steps, w.table.Cols)
		copy(rows.Data, w.table.Data)
		c.sequences = append(c.sequences, graph.Sequence{Rows: rows.Dense(), ID: uint64(w.Sequence)})
		if len(drivers) == 0 {
			c.bounds = append(c.bounds, h.plausibleBounds(w.Sequence))
		}
	}
	return c
}

var errImplausible = errors.New("the forecast is not plausible")

// stable reports whether a model makes the forecast without diverging, and with
// some heads within their bounds.
func (c *continuation) stable(ctx context.Context, model *graph.Model, heads []int) (bool, error) {
	err := model.Stream(ctx, c.pass, c.sequences, func(tile *graph.Tile) error {
		if tile.Err != nil {
			return errImplausible
		}
		rows, _ := c.sequences[tile.Sequence].Rows.Dims()
		left := 0
		for head, tap := range tile.Taps {
			for r := max(rows-c.steps-tile.Row, 0); r < tap.Rows && c.bounds != nil && slices.Contains(heads, head); r++ {
				for column, v := range tap.Row(r) {
					if b := c.bounds[tile.Sequence][left+column]; !(v >= b.low && v <= b.high) {
						return errImplausible
					}
				}
			}
			left += tap.Cols
		}
		return nil
	})
	if errors.Is(err, errImplausible) {
		return false, nil
	}
	return err == nil, err
}

// bounds is where a forecast of one column is plausible.
type bounds struct{ low, high float64 }

// plausibleBounds returns each column's range in a sequence's windows, widened by half on
// each side. The margin of a column that drifts is so wide that only divergence limits it.
func (h *holdout) plausibleBounds(sequence int) []bounds {
	const driftWeight = 20
	all := slices.Repeat([]bounds{{math.Inf(-1), math.Inf(1)}}, len(h.scales))
	for c := range all {
		var values []float64
		drift := 0.0
		for _, w := range h.windows {
			if w.Sequence != sequence {
				continue
			}
			known := validation.Known(c, w.truth.Dense())
			if middle := len(known) / 2; middle > 0 {
				drift = math.Abs(stat.Mean(known[middle:], nil) - stat.Mean(known[:middle], nil))
			}
			values = append(values, known...)
		}
		if len(values) > 0 && floats.Max(values) > floats.Min(values) {
			least, most := floats.Min(values), floats.Max(values)
			margin := (most-least)/2 + driftWeight*drift
			all[c] = bounds{least - margin, most + margin}
		}
	}
	return all
}
