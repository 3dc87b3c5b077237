package trainers

import (
	"context"
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// tunableOf returns a readout's objective if it has a penalty, or else nil.
func tunableOf(v *graph.Vertex) (objective solvers.Tunable) {
	if readout := nodes.ReadoutOf(v); readout != nil {
		objective, _ = readout.Settings().Objective.(solvers.Tunable)
	}
	return objective
}

// PenaltyUnset reports whether every readout of a model has a penalty and the
// user gave none of them, so that [Options.ChoosePenalty] would overrule nothing.
func PenaltyUnset(model *graph.Model) bool {
	return penaltiesUnset(model, model.Plan().Where(func(v *graph.Vertex) bool { return v.Learns(graph.Supervised) }))
}

func penaltiesUnset(model *graph.Model, heads []int) bool {
	return !slices.ContainsFunc(heads, func(i int) bool {
		objective := tunableOf(&model.Plan().Nodes[i])
		if objective == nil {
			return true
		}
		_, given := objective.Penalty()
		return given
	})
}

// mayChoose reports whether a fit may replace the penalty of some readouts, if
// it leaves the loop unstable.
func (f *fit) mayChoose(model *graph.Model, heads []int) bool {
	return f.routing.aligned && !f.options.KeepPenalty && penaltiesUnset(model, heads)
}

// statesToProbe returns fresh states for a few of the sequences. The pass that fits the
// readouts carries them to the end, so that [fit.diverges] needs no pass of its own.
func (f *fit) statesToProbe() map[int]*graph.State {
	const most = 4
	states, sequences := map[int]*graph.State{}, len(f.data.extents)
	for k := range most {
		i := sequences - 1 - k*sequences/most
		states[i] = newState(f.model, f.data.first+i)
	}
	return states
}

// diverges reports whether a forecast of three horizons from one of the states
// diverges. Drivers keep their last values. A forecast is at most a fifth as long
// as its sequence, so that it costs little and following a trend does not count.
func (f *fit) diverges(ctx context.Context, model *graph.Model, ends map[int]*graph.State) (diverged bool) {
	var forecasts []graph.Sequence
	for i, state := range ends {
		e := f.data.extents[i]
		if steps := min(3*min(f.options.Horizon, maxForecast), (e.end-e.leading)/5); steps > 0 {
			forecasts = append(forecasts, graph.Sequence{Rows: nanBlock(steps, model.InputWidth()).Dense(), State: state.Clone()})
		}
	}
	// A model that cannot take the states, or a cancelled run, shows nothing.
	_ = model.Stream(ctx, graph.Pass{Aligned: true, Bridge: true}, forecasts, func(tile *graph.Tile) error {
		_, ok := errors.AsType[*graph.DivergenceError](tile.Err)
		diverged = diverged || ok
		return nil
	})
	return diverged
}

// unstable reports whether the fitted loop diverges. Drivers that stand still can
// upset a sound model, so one that has drivers must also diverge with their true values.
func (f *fit) unstable(ctx context.Context) bool {
	if !f.diverges(ctx, f.model, f.probeStates) {
		return false
	}
	if _, drivers := f.model.Plan().Columns(); len(drivers) == 0 {
		return true
	}
	held, err := f.holdOut(ctx)
	if err != nil {
		return false
	}
	estimates, err := held.scorer.Estimates(ctx, f.model)
	return err == nil && held.loss(estimates, nil).Diverged > 0
}

// stabilise fits again with a chosen penalty if the default one is unstable. It
// keeps the first fit if no penalty can be chosen, or if the chosen one diverges too.
func (f *fit) stabilise(ctx context.Context, data Source) error {
	if f.probeStates == nil || !f.unstable(ctx) {
		return ctx.Err()
	}
	options := f.options
	options.ChoosePenalty, options.Rescale = true, false
	again, err := newFit(ctx, f.model, data, options)
	if err != nil {
		return err
	}
	again.report.Passes = f.report.Passes
	if again.fitInStages(ctx, nil) == nil && !f.diverges(ctx, again.model, f.probeStates) {
		*f = *again
		f.report.DefaultDiverged = true
	}
	return ctx.Err()
}
