package trainers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Learn takes the next row of the sequence that has come as far as the state,
// without allocating. Any number of sequences may take turns, each with a state
// from the model's NewState.
//
// It writes the model's outputs to estimate, unless that is nil, and only then
// learns. Rows are aligned and gaps bridged as in [Fit], so a row that only
// primes the loop has no estimate, and the result is false.
//
// targets are those of [OnlineOptions.Targets], or nil if all are missing. A
// head that is read at the end is given its target with a sequence's last row
// only. A row that is refused leaves the state unchanged.
func (o *Online) Learn(state *graph.State, row, targets, estimate []float64) (bool, error) {
	if err := o.loadRow(state, row, targets, estimate); err != nil {
		return false, err
	}
	o.backup.CopyFrom(state)
	estimated, filled, err := o.step(state)
	if err != nil || !estimated {
		return false, err
	}
	for _, h := range o.heads {
		for k := range h.sites {
			if err := o.updateHead(h, k, o.backup.Step, filled); err != nil {
				state.CopyFrom(&o.backup)
				return false, &graph.StepError{Node: h.vertex.Name, Step: state.Step, Err: err}
			}
		}
	}
	copy(estimate, o.result)
	return true, nil
}

// loadRow checks a row and copies it to the learner's buffers.
func (o *Online) loadRow(state *graph.State, row, targets, estimate []float64) error {
	infinite := func(v float64) bool { return math.IsInf(v, 0) }
	switch column := slices.IndexFunc(row, infinite); {
	case len(row) != len(o.row) || targets != nil && len(targets) != len(o.targets) || estimate != nil && len(estimate) != o.model.OutputWidth():
		return fmt.Errorf("trainers: a row has %d values, %d targets and an estimate of %d; want %d, %d and %d",
			len(row), len(targets), len(estimate), len(o.row), len(o.targets), o.model.OutputWidth())
	case column >= 0:
		return &graph.InputError{Column: column, Value: row[column]}
	case slices.ContainsFunc(targets, infinite):
		return fmt.Errorf("trainers: target %d is infinite; want a finite number, or NaN if it is missing", slices.IndexFunc(targets, infinite))
	}
	copy(o.row, row)
	if copy(o.targets, targets) == 0 {
		floats.AddConst(math.NaN(), o.targets)
	}
	return o.model.CheckState(state)
}

// step advances the state. It reports whether that made an estimate, and
// whether the estimate rests on a gap.
func (o *Online) step(state *graph.State) (estimated, filled bool, err error) {
	if len(o.fed) > 0 && !o.routing.aligned {
		return o.stepUnshifted(state)
	}
	copy(o.input, o.row)
	primed := state.Aligned && simd.NonFinite(state.Held) < 0
	closed := o.options.Force && primed && state.Step >= int64(*o.options.Washout)
	for _, column := range o.fed {
		o.input[column] = 0
	}
	// An estimate fed back is no gap in FORCE learning, but a missing driver is.
	filled = simd.NonFinite(o.input) >= 0 || state.Filled && len(o.fed) > 0 && !o.options.Force
	for _, column := range o.fed {
		o.input[column] = o.row[column]
		if closed {
			o.input[column] = math.NaN()
		}
	}
	estimated, err = o.stepper.Observe(state, o.input, o.result)
	return estimated, filled, err
}

// stepUnshifted is step for a loop whose heads have explicit targets. Every gap
// keeps the last value.
func (o *Online) stepUnshifted(state *graph.State) (estimated, filled bool, err error) {
	for c, v := range o.row {
		o.input[c] = v
		if math.IsNaN(v) {
			o.input[c], filled = state.Held[c], true
		}
	}
	if simd.NonFinite(o.input) >= 0 {
		copy(state.Held, o.input)
		return false, false, nil
	}
	return true, filled, o.stepper.Step(state, o.input, o.result)
}

// updateHead lets a head learn from the current row at its k-th site, or counts why it cannot.
func (o *Online) updateHead(h *onlineHead, k int, step int64, filled bool) error {
	route, atEnd := h.sites[k].route, o.routing.plan.Nodes[h.sites[k].index].Port.AtEnd
	if step < int64(*o.options.Washout) && !atEnd {
		h.counts.Washout++
		return nil
	}
	o.targetReader.read = nil
	y, err := o.targetReader.targetsOf(route, &o.piece, &o.tile)
	switch {
	case err != nil:
		return err
	case simd.NonFinite(y.Data) >= 0:
		h.counts.Missing++
	case filled && !atEnd:
		h.counts.Filled++
	default:
		output, _ := o.targetReader.targetsOf(route.root(), &o.piece, &o.tile) // it has just been read
		return h.learn(h.features[k].Data, y.Data, output.Data)
	}
	return nil
}
