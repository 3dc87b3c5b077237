package trainers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// Partial is a fit of a model's final readouts that takes its data a part at a
// time, in memory that does not grow. Their objectives are ones whose fits
// merge, such as ridge. Data that is refused changes nothing. One goroutine at
// a time may use it.
type Partial struct {
	model   *graph.Model
	options Options
	heads   []*partialHead
	kept    []int
	report  Report
	buffer  rowBuffer
	routing *routing // of the latest data
}

// partialHead is one readout's sums over the rows so far.
type partialHead struct {
	index  int
	fit    *nodes.ReadoutFit
	counts RowCounts
	fed    linalg.Range // see newFedRange
}

// ErrForeignFit means that a partial fit belongs to another model.
var ErrForeignFit = errors.New("trainers: the partial fit belongs to a model with other nodes, weights or scaling")

// NewPartial starts a fit with no rows. The rest of the model must be fitted;
// see [Prepare]. Of the options, Washout, Keep and Progress apply.
func NewPartial(model *graph.Model, options Options) (*Partial, error) {
	options, err := settings.Resolve(options)
	if err != nil {
		return nil, fmt.Errorf("trainers: %w", err)
	}
	if options.ChoosePenalty || options.States || options.Rescale {
		return nil, errors.New("trainers: ChoosePenalty, States and Rescale need all of the data at once; use Fit")
	}
	heads, kept, err := splitReadouts(model, options.Keep)
	if err != nil {
		return nil, err
	}
	p := &Partial{model: model, options: options, kept: kept}
	for _, i := range heads {
		head, err := newPartialHead(model, i)
		if err != nil {
			return nil, err
		}
		p.heads = append(p.heads, head)
	}
	return p, nil
}

// newPartialHead returns sums on the CPU that hold the rows of some others.
func newPartialHead(model *graph.Model, i int, others ...*partialHead) (*partialHead, error) {
	v := &model.Plan().Nodes[i]
	fit, err := nodes.ReadoutOf(v).Begin(solvers.Problem{})
	if err == nil && !fit.Merges() {
		err = nodes.ErrNoMerge
	}
	s := &partialHead{index: i, fit: fit}
	for k := 0; k < len(others) && err == nil; k++ {
		err = s.merge(others[k])
	}
	if err != nil {
		return nil, &graph.NodeError{Node: v.Name, Err: err}
	}
	return s, nil
}

func (s *partialHead) merge(other *partialHead) error {
	if err := s.fit.Merge(other.fit); err != nil {
		return err
	}
	s.counts.add(other.counts)
	s.fed = mergeRanges(s.fed, other.fed)
	return nil
}

// Add takes whole sequences, as [Fit] does.
func (p *Partial) Add(ctx context.Context, data Source) error {
	return p.add(ctx, data, p.options, nil)
}

// Continue takes the next rows of a sequence of any length, which has come as
// far as the state, and advances the state. The default washout is as online.
func (p *Partial) Continue(ctx context.Context, state *graph.State, chunk Sequence) error {
	if err := p.model.CheckState(state); err != nil {
		return err
	}
	for _, head := range p.heads {
		if v := &p.model.Plan().Nodes[head.index]; v.Port.AtEnd {
			return &graph.NodeError{Node: v.Name, Err: errors.New("is read at a sequence's end, so it takes whole sequences; use Add")}
		}
	}
	options, next, before := p.options, state.Clone(), p.report
	options.Washout = new(streamWashout(p.model.Plan(), options.Washout))
	if err := p.add(ctx, Sequences{chunk}, options, map[int]*graph.State{0: next}); err != nil {
		return err
	}
	if begun := slices.ContainsFunc(state.Held, func(v float64) bool { return !math.IsNaN(v) }); begun {
		p.report.Sequences = before.Sequences
	}
	if simd.NonFinite(state.Held) < 0 { // the chunk's first gaps were bridged
		p.report.Leading = before.Leading
	}
	state.CopyFrom(next)
	return nil
}

// add changes no head until all of the data has run, so that a failure spoils nothing.
func (p *Partial) add(ctx context.Context, data Source, options Options, states map[int]*graph.State) (err error) {
	f := &fit{model: p.model, options: options}
	if err := f.loadData(ctx, data, p.kept); err != nil {
		return err
	}
	if err := f.routing.checkNoObserver(); states != nil && err != nil {
		return err
	}
	f.data.first = p.report.Sequences
	take := p.addByMerging
	// With several heads, one could refuse rows that another had taken.
	if len(p.heads) == 1 && f.bufferedValues(p.heads[0].index) <= maxBufferedValues {
		take = p.addBuffered
	}
	if err := take(ctx, f, dataPass{states: states}); err != nil {
		return err
	}
	p.report.add(f.report)
	p.routing = f.routing
	return nil
}

// addBuffered collects all the rows of a single head, and then adds them in one call.
func (p *Partial) addBuffered(ctx context.Context, f *fit, r dataPass) error {
	head := p.heads[0]
	l := f.newLearner(head.index)
	l.accumulator = &p.buffer
	p.buffer.reset()
	if err := f.streamRows(ctx, []*learner{l}, r); err != nil {
		return err
	}
	if err := p.buffer.addTo(head.fit); err != nil {
		return l.nodeError(err)
	}
	head.counts.add(l.counts)
	head.fed = mergeRanges(head.fed, l.fed)
	return nil
}

// addByMerging fits the data by itself, and then merges those sums into the heads'.
func (p *Partial) addByMerging(ctx context.Context, f *fit, r dataPass) error {
	var learners []*learner
	for _, head := range p.heads {
		l, err := f.startLearner(head.index, solvers.Problem{AnyPenalty: true})
		if err != nil {
			return err
		}
		defer l.close()
		learners = append(learners, l)
	}
	if err := f.streamRows(ctx, learners, r); err != nil {
		return err
	}
	var parts []*partialHead
	for _, l := range learners {
		parts = append(parts, &partialHead{l.index, l.readout, l.counts, l.fed})
	}
	return p.mergeHeads(parts)
}

// Merge adds the rows of another partial fit, which is left as it was. Their
// models may differ only in their final readouts.
func (p *Partial) Merge(other *Partial) error {
	if other == nil || other.model.Fingerprint() != p.model.Fingerprint() {
		return ErrForeignFit
	}
	if !slices.EqualFunc(p.heads, other.heads, func(a, b *partialHead) bool { return a.index == b.index }) {
		return errors.New("trainers: the partial fits keep different readouts")
	}
	// With several heads, each must be known to merge before any is changed.
	for k := 1; k < len(p.heads); k++ {
		if _, err := newPartialHead(p.model, p.heads[k].index, other.heads[k]); err != nil {
			return err
		}
	}
	if err := p.mergeHeads(other.heads); err != nil {
		return err
	}
	p.report.add(&other.report)
	p.routing = cmp.Or(p.routing, other.routing)
	return nil
}

func (p *Partial) mergeHeads(parts []*partialHead) error {
	for k, head := range p.heads {
		if err := head.merge(parts[k]); err != nil {
			return &graph.NodeError{Node: p.model.Plan().Nodes[head.index].Name, Err: err}
		}
	}
	return nil
}

// Fit returns a model with its final readouts fitted to the rows so far. More
// may be added afterwards. The model is the one that the fit began with, or one
// that differs only in those readouts, such as in their penalties.
func (p *Partial) Fit(ctx context.Context, model *graph.Model) (*graph.Model, *Report, error) {
	if model == nil || model.Fingerprint() != p.model.Fingerprint() {
		return nil, nil, ErrForeignFit
	}
	report, fitted := p.report, map[string]graph.Built{}
	report.Passes = 1
	for _, head := range p.heads {
		v := &model.Plan().Nodes[head.index]
		if nodes.ReadoutOf(v) == nil {
			return nil, nil, ErrForeignFit
		}
		if err := head.counts.check(v, report.Leading); err != nil {
			return nil, nil, err
		}
		own, err := newPartialHead(model, head.index, head)
		if err != nil {
			return nil, nil, err
		}
		solved, err := own.fit.Finish(ctx)
		if err != nil {
			return nil, nil, &graph.NodeError{Node: v.Name, Err: err}
		}
		fitted[v.Name] = fittedNode(v, graph.Built{Op: solved}, head.fed)
		headReport := p.routing.headReport(head.index, head.counts)
		headReport.Fit = own.fit.Report
		report.Heads = append(report.Heads, headReport)
	}
	model, err := model.Replace(fitted)
	return model, &report, err
}

// keepPartialHeads saves what the final readouts among some learners have learned.
func (f *fit) keepPartialHeads(learners []*learner) error {
	for _, p := range learners {
		if slices.Contains(finalReadouts(f.model.Plan()), p.index) {
			s, err := newPartialHead(f.model, p.index, &partialHead{p.index, p.readout, p.counts, p.fed})
			if err != nil {
				return err
			}
			f.partialHeads = append(f.partialHeads, s)
		}
	}
	return nil
}

// partial returns a finished fit as one that can go on.
func (f *fit) partial() (*Partial, error) {
	p, err := NewPartial(f.model, Options{Washout: f.options.Washout, Keep: f.options.Keep, Progress: f.options.Progress})
	if err != nil {
		return nil, err
	}
	p.heads = slices.SortedFunc(slices.Values(f.partialHeads), func(a, b *partialHead) int { return a.index - b.index })
	p.routing = f.routing
	p.report = Report{Sequences: f.report.Sequences, Rows: f.report.Rows, Leading: f.report.Leading}
	return p, nil
}
