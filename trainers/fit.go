// Package trainers fits the readouts and scalers of a model: all at once with
// [Fit], a part of the data at a time with [Partial], or row by row with
// [Online]. Reservoirs never see a target; [Calibrate] suits their gains to the
// input.
package trainers

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Options adjust [Fit]. The zero value gives the defaults.
type Options struct {
	// Washout is the number of steps at the start of each sequence that only
	// warm the state. The default is a fifth of the sequence, at most 200, but
	// enough to fill every delay; it is 0 for a model without memory.
	Washout *int `setting:"washout" min:"0"`
	// ChoosePenalty replaces the penalty of the final readouts with the one
	// that does best on the last fifth of the rows with targets: in closed loop if
	// the table supplies the targets, and otherwise in open loop. With a head that
	// is read at the end, a fifth of the sequences of each class is held out instead.
	// The result is fitted to all of the rows, which are accumulated only once.
	// Each head gets its own penalty, unless they share a loop or a target.
	ChoosePenalty bool
	// KeepPenalty keeps the default penalty even if it leaves a loop unstable.
	// Otherwise Fit then chooses one; see [Report.DefaultDiverged].
	KeepPenalty bool
	// Horizon is the length of the forecasts that choose the penalty.
	Horizon int `setting:"horizon" default:"100" min:"1"`
	// States asks for [Report.States].
	States bool
	// Partial asks for [Report.Partial].
	Partial bool
	// Rescale takes the scalers' statistics afresh when refitting a model.
	Rescale bool
	// Keep names fitted readouts, or parts that hold some, to leave as they are.
	Keep []string
	// Progress is called often, from the calling goroutine.
	Progress func(Progress)
}

// Progress is how far one pass over the data has come. Passes count from 1.
type Progress struct{ Pass, Done, Total int }

// Fit returns a model with every readout fitted, each after those it depends
// on. Scalers are fitted first, if they are not already.
//
// Leading gaps are dropped, and other gaps carry the last observation. A row is
// left out of the regression if its target is missing or its input was filled.
func Fit(ctx context.Context, model *graph.Model, data Source, options Options) (*graph.Model, *Report, error) {
	f, err := newFit(ctx, model, data, options)
	if err != nil {
		return nil, nil, err
	}
	err = f.fitInStages(ctx, nil)
	if err == nil {
		err = f.stabilise(ctx, data)
	}
	if err == nil && options.States {
		err = f.finalStates(ctx)
	}
	if err == nil && options.Partial {
		f.report.Partial, err = f.partial()
	}
	if err != nil {
		return nil, nil, err
	}
	return f.model, f.report, nil
}

var errNoModel = errors.New("trainers: there is no model")

// fit is the state of one call of [Fit].
type fit struct {
	model        *graph.Model // as far as it has been fitted
	data         *dataset
	options      Options
	routing      *routing
	report       *Report
	partialHeads []*partialHead       // for Options.Partial
	probeStates  map[int]*graph.State // see statesToProbe; nil if the penalty stays as it is
}

func newFit(ctx context.Context, model *graph.Model, data Source, options Options) (*fit, error) {
	options, err := settings.Resolve(options)
	if err != nil {
		return nil, fmt.Errorf("trainers: %w", err)
	}
	if model == nil {
		return nil, errNoModel
	}
	plan := model.Plan()
	kept, err := keptReadouts(plan, options.Keep)
	if err != nil {
		return nil, err
	}
	f := &fit{model: model, options: options}
	if err := f.loadData(ctx, data, kept); err != nil {
		return nil, err
	}
	unfitted := map[string]graph.Built{}
	for i, v := range plan.Nodes {
		routed := f.routing.routes[i] != nil
		scaler := v.Learns(graph.FromInputs) || v.Learns(graph.FromTargets) && routed
		if v.Learns(graph.Supervised) && routed || scaler && options.Rescale {
			unfitted[v.Name] = graph.Built{}
		}
	}
	f.model, err = model.Replace(unfitted)
	return f, err
}

// loadData surveys the data, and routes its targets to the readouts that are not kept.
func (f *fit) loadData(ctx context.Context, data Source, kept []int) (err error) {
	if f.data, err = scanData(ctx, data, f.model.Plan()); err != nil {
		return err
	}
	f.report = &Report{Sequences: len(f.data.extents), Rows: f.data.rows}
	for _, e := range f.data.extents {
		f.report.Leading += e.leading
	}
	if f.routing, err = newRouting(f.model.Plan(), f.data.targets, kept); err != nil {
		return err
	}
	f.data.delayed = f.routing.delayed
	return nil
}

// firstSites returns one node for each set of weights among some nodes, in order.
func firstSites(plan *graph.Plan, nodes []int) []int {
	firsts := make([]int, len(nodes))
	for k, i := range nodes {
		firsts[k] = plan.FirstSite(i)
	}
	return union(firsts, nil)
}

const maxWashout = 200

func (f *fit) washout(sequence int) int {
	switch e := f.data.extents[sequence]; {
	case f.options.Washout != nil:
		return *f.options.Washout
	case len(f.model.Plan().Initial) == 0:
		return 0
	default:
		return max(min(maxWashout, max(e.end-e.leading, 0)/5), f.data.lag)
	}
}

// runPass runs the model over the data once, and reports its progress.
func (f *fit) runPass(ctx context.Context, r dataPass) error {
	f.report.Passes++
	r.model, r.pass.Aligned, r.pass.Bridge = f.model, f.routing.aligned, true
	if f.options.Progress != nil {
		r.progress = func(done int) { f.options.Progress(Progress{f.report.Passes, done, f.data.rows}) }
	}
	err := f.data.runPass(ctx, r)
	if err == nil && r.progress != nil {
		r.progress(f.data.rows)
	}
	return err
}

// finalStates runs the fitted model over the data, without training noise.
func (f *fit) finalStates(ctx context.Context) error {
	states := map[int]*graph.State{}
	for i := range f.data.extents {
		states[i] = newState(f.model, i)
		f.report.States = append(f.report.States, states[i])
	}
	return f.runPass(ctx, dataPass{states: states})
}
