package nodes

import (
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// WithLevel returns the readout with the range of the level whose changes it
// was fitted to. See [graph.Levelled].
func (op *ReadoutOp) WithLevel(least, most []float64) *ReadoutOp {
	with := *op
	with.level = graph.Block{Rows: 2, Cols: len(least), Data: slices.Concat(least, most)}
	return &with
}

// Level implements [graph.Levelled].
func (op *ReadoutOp) Level() (least, most []float64) { return op.level.Row(0), op.level.Row(1) }

// restoreLevel reads the range of a level, if the weights have one.
func (op *ReadoutOp) restoreLevel(weights graph.Weights) (*ReadoutOp, error) {
	width := max(linalg.Rows(weights["level_min"]), linalg.Rows(weights["level_max"]))
	if width == 0 {
		return op, nil
	}
	if err := memory.Check("level_min", float64(width)); err != nil {
		return op, err
	}
	least, badLeast := linalg.Vector("level_min", weights["level_min"], width)
	most, badMost := linalg.Vector("level_max", weights["level_max"], width)
	if err := errors.Join(badLeast, badMost); err != nil {
		return op, err
	}
	return op.WithLevel(least, most), nil
}
