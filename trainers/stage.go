package trainers

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/solvers"
)

// stage fits learners that do not depend on each other, in one pass.
func (f *fit) stage(ctx context.Context, indices []int, last bool) error {
	choose := last && f.options.ChoosePenalty
	path, err := f.startPath(indices, choose || f.options.Partial)
	if err != nil {
		return err
	}
	defer path.Close()
	if last && !choose && f.mayChoose(f.model, indices) {
		f.ends = f.statesToProbe()
	}
	var model *graph.Model
	if choose {
		model, err = path.choosePenalties(ctx)
	} else {
		model, err = f.solve(ctx, path.heads)
	}
	if err == nil && f.options.Partial {
		err = f.keepPartialHeads(path.heads)
	}
	if err != nil {
		return err
	}
	for _, p := range path.heads {
		if p.vertex.Learns(graph.Supervised) {
			head := f.routing.headReport(p.index, p.counts)
			head.Validation = p.validation
			if p.readout != nil {
				head.Fit = p.readout.Report
			}
			f.report.Heads = append(f.report.Heads, head)
		}
	}
	f.model = model
	return nil
}

// fitScalers fits the scalers among some nodes, whose readouts must be fitted.
func (f *fit) fitScalers(ctx context.Context, among []int) error {
	for _, i := range among {
		switch v := &f.model.Plan().Nodes[i]; {
		case v.Ready():
		case !v.Learns(graph.FromInputs):
			return &graph.NodeError{Node: v.Name, Err: graph.ErrUnfitted}
		default:
			if err := f.stage(ctx, []int{i}, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// solve fits the learners as their settings say, with further passes for those
// whose solvers ask for one.
func (f *fit) solve(ctx context.Context, learners []*learner) (*graph.Model, error) {
	fitted := map[string]graph.Built{}
	for r := (reading{states: f.ends}); len(learners) > 0; r.states = nil {
		if err := f.accumulate(ctx, learners, r); err != nil {
			return nil, err
		}
		var again []*learner
		for _, p := range learners {
			switch op, err := p.accumulator.Finish(ctx); {
			case errors.Is(err, solvers.ErrAnotherPass):
				p.counts, again = RowCounts{}, append(again, p)
			case err != nil:
				return nil, p.nodeError(err)
			default:
				fitted[p.vertex.Name] = p.fitted(graph.Built{Op: op})
			}
		}
		learners = again
	}
	return f.model.Replace(fitted)
}

// accumulate runs one pass over the data. It returns an error if a learner got
// too few training rows.
func (f *fit) accumulate(ctx context.Context, learners []*learner, r reading) error {
	err := f.streamRows(ctx, learners, r)
	for i := 0; err == nil && i < len(learners); i++ {
		err = learners[i].counts.check(learners[i].vertex, f.report.Leading)
	}
	return err
}

// streamRows runs one pass over the data, and gives each learner its rows.
func (f *fit) streamRows(ctx context.Context, learners []*learner, r reading) error {
	plan := f.model.Plan()
	r.pass.Training, r.pass.Given = true, f.forced()
	if given := r.pass.Given; len(given) > 0 {
		r.given = func(p *piece) (mat.Matrix, error) { return f.forcedRows(given, p) }
	}
	r.pass.Ends = len(r.pass.Given) == 0
	for _, p := range learners {
		for _, at := range p.sites {
			r.pass.Ends = r.pass.Ends && readsEnds(&plan.Nodes[at.index])
			input, sides, _ := f.routing.reads(at.index)
			if p.readout != nil {
				r.pass.Resident, input = union(r.pass.Resident, input), nil
			}
			r.pass.Taps = union(r.pass.Taps, slices.Concat(input, sides))
		}
	}
	targets := &targetReader{plan: plan, taps: r.pass.Taps, buffers: map[*route]graph.Block{}}
	r.visit = func(from *piece, tile *graph.Tile) error {
		targets.read = nil
		for _, p := range learners {
			for _, at := range p.sites {
				var x mat.Matrix
				source := plan.Nodes[at.index].In[0]
				if p.readout != nil {
					x = tile.Resident[slices.Index(r.pass.Resident, source)]
				} else if !p.vertex.Learns(graph.FromTargets) {
					x = tile.Taps[slices.Index(r.pass.Taps, source)].Dense()
				}
				if err := p.learn(f, at, from, tile, x, targets); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return f.read(ctx, r)
}

func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
