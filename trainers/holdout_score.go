package trainers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

// A window's error, in deviations of the targets, counts as within these limits.
const (
	leastMiss = 1e-15
	worstMiss = 10
)

// appendTruth appends one column of a tap's targets, without its gaps.
func (w *window) appendTruth(values []float64, tap, column int) []float64 {
	truth := w.truth[tap]
	for i := column; i < len(truth.Data); i += truth.Cols {
		if v := truth.Data[i]; !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func (h *holdout) measureScales() {
	var values []float64
	varies, level := false, 0.0
	for k, first := range h.windows[0].truth {
		scales := make([]float64, first.Cols)
		for c := range scales {
			values = values[:0]
			for i := range h.windows {
				values = h.windows[i].appendTruth(values, k, c)
			}
			mean, deviation := stat.PopMeanStdDev(values, nil)
			if scales[c] = deviation; !(deviation > 1e-12*math.Abs(mean)) {
				scales[c] = math.Inf(1) // a constant column says little about the penalty
			} else {
				varies = true
			}
			if !math.IsNaN(mean) {
				level = max(level, math.Abs(mean))
			}
		}
		h.scales = append(h.scales, scales)
	}
	// If all are constant, the model must at least keep to their level.
	for k := 0; k < len(h.scales) && !varies; k++ {
		h.scales[k] = slices.Repeat([]float64{cmp.Or(level, 1)}, len(h.scales[k]))
	}
}

// warm runs each window up to its origin once, for all of the models that differ
// from this one only in their final readouts. Where there is a gap, the state
// could depend on their estimates.
func (h *holdout) warm(ctx context.Context, model *graph.Model) error {
	if slices.ContainsFunc(h.pass.Taps, func(i int) bool { return model.Plan().Nodes[i].Port.AtEnd }) {
		return nil
	}
	var sequences []graph.Sequence
	var warmed []*window
	for k := range h.windows {
		w := &h.windows[k]
		if before := w.table.Resized(w.origin); w.origin > 0 && simd.NonFinite(before.Data) < 0 {
			w.warm = newState(model, w.sequence)
			sequences, warmed = append(sequences, graph.Sequence{Rows: before.Dense(), State: w.warm}), append(warmed, w)
		}
	}
	return model.Stream(ctx, h.pass, sequences, func(tile *graph.Tile) error {
		if tile.Err != nil {
			warmed[tile.Sequence].warm = nil
		}
		return nil
	})
}

// start is the first row that each model must run.
func (w *window) start() int {
	if w.warm == nil {
		return 0
	}
	return w.origin
}

func (h *holdout) score(ctx context.Context, model *graph.Model) (Candidate, error) {
	type tally struct {
		squares, count float64
		diverged       bool
	}
	sequences, tallies := make([]graph.Sequence, len(h.windows)), make([]tally, len(h.windows))
	for k, w := range h.windows {
		sequences[k] = graph.Sequence{Rows: w.table.Dense().Slice(w.start(), w.table.Rows, 0, w.table.Cols), ID: uint64(w.sequence)}
		if w.warm != nil {
			sequences[k].State = w.warm.Clone()
		}
	}
	err := model.Stream(ctx, h.pass, sequences, func(tile *graph.Tile) error {
		w, t := &h.windows[tile.Sequence], &tallies[tile.Sequence]
		t.diverged = tile.Err != nil
		top := w.start() + tile.Row
		for k, tap := range tile.Taps {
			for r := max(w.origin-top, 0); r < tap.Rows; r++ {
				for c, truth := range w.truth[k].Row(top + r) {
					if miss := (tap.Row(r)[c] - truth) / h.scales[k][c]; !math.IsNaN(miss) {
						t.squares, t.count = t.squares+miss*miss, t.count+1
					}
				}
			}
		}
		return nil
	})
	var candidate Candidate
	var misses []float64
	for _, t := range tallies {
		if t.diverged {
			candidate.Diverged++
			misses = append(misses, worstMiss)
		} else if t.count > 0 {
			misses = append(misses, min(max(math.Sqrt(t.squares/t.count), leastMiss), worstMiss))
		}
	}
	// Errors of a closed loop grow by factors. Their plain mean would be that of
	// the one hardest window, which a flat line wins.
	if len(misses) > 0 && h.closed {
		candidate.Error = stat.GeometricMean(misses, nil)
	} else if len(misses) > 0 {
		candidate.Error = stat.Mean(misses, nil)
	}
	return candidate, err
}
