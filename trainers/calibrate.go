package trainers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
)

// CalibrationOptions adjust [Calibrate]. The zero value gives the defaults.
type CalibrationOptions struct {
	Epochs int `setting:"epochs" default:"5" min:"1" help:"passes over the data, each from a fresh state"`
	// Washout has the default of [Options.Washout].
	Washout *int    `setting:"washout" min:"0" help:"steps at the start of each sequence that change no gain"`
	MinGain float64 `setting:"min_gain" default:"0.001" above:"0" help:"the least that a gain may become"`
	MaxGain float64 `setting:"max_gain" default:"100" above:"0" help:"the most that a gain may become"`
	// Progress counts epochs as passes, and steps of the longest sequence. It is
	// called from the calling goroutine.
	Progress func(Progress)
}

// CalibrationReport says what a calibration changed.
type CalibrationReport struct {
	Before Activity `json:"before"`
	After  Activity `json:"after"`
	// LearningRate is the one that was used, whether given or chosen.
	LearningRate float64 `json:"learning_rate"`
	// Updates counts the steps that changed the gains.
	Updates int `json:"updates"`
	// AtLimit counts the units whose gain ended at the least or most allowed.
	AtLimit int `json:"at_limit"`
}

// Calibrate returns a model in which the named [nodes.Adaptable] reservoir has been
// adapted to the data's inputs. It reads no targets. Scalers before the layer are
// fitted if they are not already, and readouts after it become unfitted. A layer
// that has gains goes on from them.
//
// The sequences advance side by side and share the gains, so the rows that
// reach the layer are kept in memory.
func Calibrate(ctx context.Context, model *graph.Model, layer string, data Source, rule Calibration, options CalibrationOptions) (*graph.Model, *CalibrationReport, error) {
	c, err := newCalibration(model, layer, rule, options)
	if err != nil {
		return nil, nil, err
	}
	if model, err = c.collectInputs(ctx, model, data); err != nil {
		return nil, nil, err
	}
	if c.adapter, err = c.rule.Begin(&c.Layer); err != nil {
		return nil, nil, &graph.NodeError{Node: layer, Err: err}
	}
	report := &CalibrationReport{LearningRate: c.LearningRate}
	var measureErr error
	before := parallel.NewJob(func(int) { report.Before, measureErr = measureActivity(ctx, c.reservoir, c.inputs) })
	before.Start(1)
	err = c.adapt(ctx, report)
	before.Wait()
	var op *nodes.ESNOp
	if err == nil {
		err = measureErr
	}
	if err == nil {
		op, err = c.current()
	}
	if err == nil {
		report.After, err = measureActivity(ctx, c.reservoir.WithLayer(op), c.inputs)
	}
	if err != nil {
		return nil, nil, &graph.NodeError{Node: layer, Err: err}
	}
	model, err = model.Replace(map[string]graph.Built{layer: {Op: c.wrap(c.reservoir.WithLayer(op))}})
	return model, report, err
}

// calibration is one call of Calibrate.
type calibration struct {
	Layer
	index     int
	reservoir nodes.Adaptable
	wrap      func(graph.Op) graph.Op // puts the layer's wrappers back
	rule      Calibration
	adapter   Adapter
}

// layerInput is the rows of one sequence that reach the layer, side by side.
type layerInput struct {
	graph.Block
	washout int
}

func newCalibration(model *graph.Model, layer string, rule Calibration, options CalibrationOptions) (c *calibration, err error) {
	options, badOptions := settings.Resolve(options)
	rule, badRule := settings.Resolve(rule)
	switch err := errors.Join(badOptions, badRule); {
	case model == nil:
		return nil, errNoModel
	case rule == nil:
		return nil, errors.New("trainers: there is no calibration rule")
	case err != nil:
		return nil, fmt.Errorf("trainers: %w", err)
	case options.MinGain > options.MaxGain:
		return nil, fmt.Errorf("trainers: min_gain is %v, above max_gain %v", options.MinGain, options.MaxGain)
	}
	c = &calibration{Layer: Layer{options: options}, rule: rule}
	if c.index, err = model.Plan().Index(layer); err != nil {
		return nil, err
	}
	v := &model.Plan().Nodes[c.index]
	c.reservoir, c.wrap = graph.Innermost[nodes.Adaptable](v.Op)
	switch {
	case c.reservoir == nil:
		err = fmt.Errorf("is a %s, and only an esn_layer, or a reservoir that is built around one, can be calibrated", settings.NameOf(v.Settings))
	case slices.ContainsFunc(slices.Concat(model.Plan().Loops()...), func(i int) bool { return model.Plan().FirstSite(i) == model.Plan().FirstSite(c.index) }):
		err = errors.New("is on a loop, so its input depends on its gains; calibrate it in a graph without the loop, and add it here with its weights")
	default:
		c.Op = c.reservoir.Layer()
		c.gains = c.Op.Gains()
	}
	if err != nil {
		return nil, &graph.NodeError{Node: layer, Err: err}
	}
	return c, nil
}

// collectInputs stores the rows that reach the layer. It first fits the scalers that they
// pass through, and returns the model with those.
func (c *calibration) collectInputs(ctx context.Context, model *graph.Model, data Source) (*graph.Model, error) {
	plan := model.Plan()
	d, err := scanData(ctx, data, plan)
	if err != nil {
		return nil, err
	}
	f := &fit{model: model, data: d, options: Options{Washout: c.options.Washout}, report: &Report{},
		routing: &routing{plan: plan, aligned: len(plan.Feeds) > 0 && len(d.targets) == 0}}
	// Each tied site gives the layer another copy of every sequence.
	sites, ports := plan.Tied(c.index), len(plan.Nodes[c.index].In)
	var sources []int
	for _, site := range sites {
		sources = append(sources, plan.Nodes[site].In...)
	}
	if err := c.allocate(ctx, f, plan.Width(sources[:ports]...), len(sites)); err != nil {
		return nil, err
	}
	if err := f.fitScalers(ctx, plan.Upstream(sources...)); err != nil {
		return nil, err
	}
	err = f.runPass(ctx, dataPass{pass: graph.Pass{Taps: sources, Training: true}, visit: func(p *piece, tile *graph.Tile) error {
		for k := range sites {
			s := &c.inputs[p.sequence*len(sites)+k]
			for r := range tile.Filled {
				row := s.Row(int(tile.Step) + r)
				for _, tap := range tile.Taps[k*ports:][:ports] {
					row = row[copy(row, tap.Row(r)):]
				}
			}
		}
		return nil
	}})
	return f.model, err
}

// allocate refuses data that a calibration cannot use, and makes room for the rest.
func (c *calibration) allocate(ctx context.Context, f *fit, width, sites int) error {
	for p, err := range f.data.pieces(ctx) {
		for r := 0; err == nil && r < p.inputs.Rows; r++ {
			row := linalg.Row(p.inputs, r)
			if bad := simd.NonFinite(row); bad >= 0 {
				err = fmt.Errorf("trainers: sequence %d: %w", p.sequence, &graph.InputError{Row: p.start + r, Column: bad, Value: row[bad]})
			}
		}
		if err != nil {
			return err
		}
	}
	need := float64(f.data.rows)*float64(width) + 2*float64(len(f.data.extents))*float64(c.units())
	if err := memory.Check("trainers: the calibration", need*float64(sites)); err != nil {
		return err
	}
	for i, e := range f.data.extents {
		if e.rows == 0 {
			return fmt.Errorf("trainers: sequence %d has no rows", i)
		}
		if f.routing.aligned {
			e.rows-- // the first only primes the loop
		}
		for range sites {
			c.inputs = append(c.inputs, layerInput{graph.NewBlock(e.rows, width), f.washout(i)})
		}
	}
	if !slices.ContainsFunc(c.inputs, func(s layerInput) bool { return s.Rows > s.washout }) {
		return fmt.Errorf("trainers: a washout of %d steps leaves no rows to calibrate on", c.inputs[0].washout)
	}
	return nil
}
