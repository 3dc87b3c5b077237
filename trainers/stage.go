package trainers

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/solvers"
)

// fitStage fits learners that do not depend on each other, in one pass. last says that no
// others remain.
func (f *fit) fitStage(ctx context.Context, indices []int, last bool) error {
	choose := last && f.options.ChoosePenalty
	anyPenalty := choose || f.options.Partial
	path, err := f.startPath(indices, solvers.Problem{AnyPenalty: anyPenalty, OnePenalty: !anyPenalty})
	if err != nil {
		return err
	}
	defer path.Close()
	if last && !choose && f.mayChoose(f.model, indices) {
		f.probeStates = f.statesToProbe()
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
	for _, l := range path.heads {
		if l.vertex.Learns(graph.Supervised) {
			head := f.routing.headReport(l.index, l.counts)
			head.Validation = l.validation
			if l.readout != nil {
				head.Fit = l.readout.Report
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
			if err := f.fitStage(ctx, []int{i}, false); err != nil {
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
	for r := (dataPass{states: f.probeStates}); len(learners) > 0; r.states = nil {
		if err := f.accumulate(ctx, learners, r); err != nil {
			return nil, err
		}
		var again []*learner
		for _, l := range learners {
			switch op, err := l.accumulator.Finish(ctx); {
			case errors.Is(err, solvers.ErrAnotherPass):
				l.counts, again = RowCounts{}, append(again, l)
			case err != nil:
				return nil, l.nodeError(err)
			default:
				fitted[l.vertex.Name] = l.fitted(graph.Built{Op: op})
			}
		}
		learners = again
	}
	return f.model.Replace(fitted)
}

// accumulate runs one pass over the data. It returns an error if a learner got
// too few training rows.
func (f *fit) accumulate(ctx context.Context, learners []*learner, r dataPass) error {
	err := f.streamRows(ctx, learners, r)
	for i := 0; err == nil && i < len(learners); i++ {
		err = learners[i].counts.check(learners[i].vertex, f.report.Leading)
	}
	return err
}

// streamRows runs one pass over the data, and gives each learner its rows.
func (f *fit) streamRows(ctx context.Context, learners []*learner, r dataPass) error {
	plan := f.model.Plan()
	r.pass.Training, r.pass.Given = true, f.teacherForced()
	if given := r.pass.Given; len(given) > 0 {
		r.given = func(l *piece) (mat.Matrix, error) { return f.forcedRows(given, l) }
	}
	r.pass.Ends = len(r.pass.Given) == 0
	for _, l := range learners {
		for _, at := range l.sites {
			r.pass.Ends = r.pass.Ends && readsEnds(&plan.Nodes[at.index])
			input, sides, _ := f.routing.dependencies(at.index)
			if l.readout != nil {
				r.pass.Resident, input = union(r.pass.Resident, input), nil
			}
			r.pass.Taps = union(r.pass.Taps, slices.Concat(input, sides))
		}
	}
	targets := &targetReader{plan: plan, taps: r.pass.Taps, buffers: map[*route]graph.Block{}}
	r.visit = func(from *piece, tile *graph.Tile) error {
		targets.read = nil
		for _, l := range learners {
			for _, at := range l.sites {
				var x mat.Matrix
				source := plan.Nodes[at.index].In[0]
				if l.readout != nil {
					x = tile.Resident[slices.Index(r.pass.Resident, source)]
				} else if !l.vertex.Learns(graph.FromTargets) {
					x = tile.Taps[slices.Index(r.pass.Taps, source)].Dense()
				}
				if err := l.addTile(f, at, from, tile, x, targets); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return f.runPass(ctx, r)
}

func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// fitInStages fits every unfitted learner, except some that no other depends on. A stage
// is one pass over the data, for all the learners whose inputs are ready.
func (f *fit) fitInStages(ctx context.Context, except []int) error {
	for {
		plan := f.model.Plan()
		unfitted, left := plan.Where(func(v *graph.Vertex) bool { return !v.Ready() }), plan.Tied(except...)
		pending := slices.DeleteFunc(slices.Clone(unfitted), func(i int) bool { return slices.Contains(left, i) })
		if len(pending) == 0 {
			return nil
		}
		ready := f.fittable(pending)
		if len(ready) == 0 {
			return f.explainUnfittable(pending[0])
		}
		if f.options.ChoosePenalty {
			ready = f.finalLast(ready)
		}
		if err := f.fitStage(ctx, ready, len(ready) == len(unfitted)); err != nil {
			return err
		}
	}
}

// finalLast holds back the final readouts while anything else can be fitted, so
// that they choose their penalty together.
func (f *fit) finalLast(ready []int) []int {
	final := finalReadouts(f.model.Plan())
	if others := slices.DeleteFunc(slices.Clone(ready), func(i int) bool { return slices.Contains(final, i) }); len(others) > 0 {
		return others
	}
	return ready
}

// fittable returns the learners of a list that need no other to be fitted first.
func (f *fit) fittable(learners []int) []int {
	plan := f.model.Plan()
	running, waits := plan.Cut(f.teacherForced()), map[int]bool{}
	for _, first := range firstSites(plan, learners) {
		var read, inverters []int
		for _, site := range plan.Tied(first) {
			input, sides, above := f.routing.dependencies(site)
			read, inverters = slices.Concat(read, input, sides), append(inverters, above...)
		}
		waits[first] = !f.routing.hasSites(first) ||
			slices.ContainsFunc(running.Upstream(read...), func(i int) bool { return !running.Nodes[i].Ready() }) ||
			slices.ContainsFunc(inverters, func(i int) bool { return !plan.Nodes[i].Ready() })
	}
	return slices.DeleteFunc(slices.Clone(learners), func(i int) bool { return waits[plan.FirstSite(i)] })
}

// explainUnfittable explains a learner that waits for something that will never be fitted.
func (f *fit) explainUnfittable(node int) error {
	plan := f.model.Plan()
	v := &plan.Nodes[node]
	reason := "it is kept while its input changes, or its target depends on its own output"
	upstream := plan.Upstream(v.Sources()...)
	for _, site := range v.Sites {
		upstream = union(upstream, plan.Upstream(plan.Nodes[site].Sources()...))
	}
	switch {
	case slices.Contains(slices.Concat(plan.Loops()...), node):
		reason = "a loop leads its own output back to it, and no targets can stand in for that; move it off the loop, or close the loop from the output that has the targets"
	case slices.ContainsFunc(v.Sites, func(site int) bool { return slices.Contains(upstream, site) }):
		reason = "one of its tied sites reads another"
	}
	return &graph.NodeError{Node: v.Name, Err: errors.New("cannot be fitted: " + reason)}
}
