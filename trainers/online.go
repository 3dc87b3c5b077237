package trainers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
)

// OnlineOptions adjust [NewOnline]. The zero value gives the defaults.
type OnlineOptions struct {
	// Rule is [solvers.RLS] or [solvers.LMS]. Where it leaves its penalty or
	// intercept unset, it takes those of each ridge readout.
	Rule solvers.Rule
	// Washout is the number of steps at the start of each sequence that only warm
	// the state. The default is 200 or the longest delay, and 0 without memory.
	Washout *int `setting:"washout" min:"0"`
	// Force feeds back the model's own estimates after the washout, in place of
	// the observations, which serve only as targets (FORCE learning).
	Force bool
	// Targets names the heads whose targets [Online.Learn] is given, side by
	// side. The default is the outputs that are not fed back.
	Targets []string
	// Keep names fitted readouts to leave as they are.
	Keep []string
	// From is an offline fit to continue; see [Options.Partial]. Without it, LMS
	// starts from a fitted readout's weights, and RLS refuses such a readout,
	// whose knowledge its first few rows would overwrite.
	From *Partial
	// Restart starts from zero weights, whatever the readouts knew.
	Restart bool
}

// Online fits a model's final readouts row by row, on the CPU and without
// training noise. One goroutine at a time may use it.
type Online struct {
	model   *graph.Model
	options OnlineOptions
	heads   []*onlineHead
	routing *routing
	fed     []int

	// The stepper runs the model with the heads' live weights. Its result holds
	// the outputs, then the heads' features, then the sides of their routes.
	stepper      *graph.Stepper
	result       []float64
	targetReader targetReader
	tile         graph.Tile
	piece        piece // views of row and targets
	row          []float64
	targets      []float64
	input        []float64 // the row that the stepper reads, in which FORCE learning hides the fed columns
	backup       graph.State
}

// NewOnline returns a learner for the model's final readouts, which must be
// linear. The rest of the model must be fitted; see [Prepare].
func NewOnline(ctx context.Context, model *graph.Model, options OnlineOptions) (*Online, error) {
	var offline *Report
	if options.From != nil {
		if options.Restart {
			return nil, errors.New("trainers: an online learner cannot both continue a fit and restart")
		}
		var err error
		if model, offline, err = options.From.Fit(ctx, model); err != nil {
			return nil, err
		}
	}
	return newOnline(model, options, func(h *onlineHead) error { return h.start(ctx, options, offline) })
}

func newOnline(model *graph.Model, options OnlineOptions, start func(*onlineHead) error) (*Online, error) {
	options, err := settings.Resolve(options)
	if err != nil {
		return nil, fmt.Errorf("trainers: %w", err)
	}
	heads, kept, err := splitReadouts(model, options.Keep)
	if err != nil {
		return nil, err
	}
	plan := model.Plan()
	if options.Targets == nil {
		options.Targets = unfedOutputs(plan, plan.Tied(heads...))
	}
	options.Washout, options.From = new(streamWashout(plan, options.Washout)), nil
	options.Targets, options.Keep = slices.Clone(options.Targets), slices.Clone(options.Keep)
	o := &Online{model: model, options: options}
	if o.routing, err = newRouting(plan, options.Targets, kept); err != nil {
		return nil, err
	}
	if err := o.routing.checkNoObserver(); err != nil {
		return nil, err
	}
	if options.Force && !o.routing.aligned {
		return nil, errors.New("trainers: FORCE learning needs a head that is fed back and learns the next row of the table")
	}
	for _, i := range heads {
		h, err := newOnlineHead(o.routing, i)
		if err == nil {
			err = start(h)
		}
		if err != nil {
			return nil, &graph.NodeError{Node: plan.Nodes[i].Name, Err: err}
		}
		o.heads = append(o.heads, h)
	}
	return o, o.buildStepper()
}

// unfedOutputs names the outputs that come from the heads and are not fed back.
func unfedOutputs(plan *graph.Plan, heads []int) (names []string) {
	fed := plan.Upstream(feedSources(plan)...)
	reached := plan.Downstream(slices.DeleteFunc(slices.Clone(heads), func(i int) bool { return slices.Contains(fed, i) })...)
	for _, i := range plan.Outputs {
		if slices.Contains(reached, i) {
			names = append(names, plan.Nodes[i].Name)
		}
	}
	return names
}

// buildStepper makes the stepper, and every buffer that a row needs.
func (o *Online) buildStepper() error {
	plan, live := o.model.Plan(), map[string]graph.Built{}
	var features, sides []int
	for _, h := range o.heads {
		for _, at := range h.sites {
			input, own, _ := o.routing.dependencies(at.index)
			features, sides = append(features, input...), union(sides, own)
		}
		live[h.vertex.Name] = h.live()
	}
	var names []string
	var taps []graph.Block
	tapped := slices.Concat(plan.Outputs, features, sides)
	o.result = make([]float64, plan.Width(tapped...))
	rest := o.result
	for _, i := range tapped {
		width := plan.Width(i)
		names, taps, rest = append(names, plan.Nodes[i].Name), append(taps, graph.Block{Rows: 1, Cols: width, Data: rest[:width]}), rest[width:]
	}
	next := len(plan.Outputs)
	for _, h := range o.heads {
		h.features, next = taps[next:next+len(h.sites)], next+len(h.sites)
	}
	o.tile = graph.Tile{Filled: []bool{false}, Taps: taps[len(taps)-len(sides):]}
	o.targetReader = targetReader{plan: plan, taps: sides, buffers: map[*route]graph.Block{}}

	view := func(x []float64) linalg.Matrix { return linalg.Matrix{Rows: 1, Cols: len(x), Stride: len(x), Data: x} }
	o.fed, _ = plan.Columns()
	o.row, o.input = make([]float64, plan.InputWidth), make([]float64, plan.InputWidth)
	o.piece = piece{inputs: view(o.row)}
	var explicit []int
	for _, root := range o.routing.roots[:len(o.options.Targets)] {
		explicit = append(explicit, root.node)
	}
	o.targets = make([]float64, plan.Width(explicit...))
	for k, name := range o.options.Targets {
		o.piece.targets = append(o.piece.targets, target{name: name, Matrix: view(o.targets[plan.Width(explicit[:k]...):][:plan.Width(explicit[k])])})
	}

	model, err := o.model.On(nil).Replace(live)
	if err == nil {
		model, err = model.Tap(names...)
	}
	if err == nil {
		o.stepper, err = model.NewStepper()
	}
	return err
}

// Model returns an ordinary model with the weights as they are now. The
// learner's states work with it.
func (o *Online) Model() (*graph.Model, error) {
	fitted := map[string]graph.Built{}
	for _, h := range o.heads {
		node, err := h.snapshot()
		if err != nil {
			return nil, err
		}
		fitted[h.vertex.Name] = node
	}
	return o.model.Replace(fitted)
}

// Rows says, by readout, what became of the steps so far.
func (o *Online) Rows() map[string]RowCounts {
	counts := map[string]RowCounts{}
	for _, h := range o.heads {
		counts[h.vertex.Name] = h.counts
	}
	return counts
}
