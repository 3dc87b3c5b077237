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
func (f *fit) stage(ctx context.Context, learners []int, last bool) error {
	choose := last && f.options.ChoosePenalty
	var pupils []*pupil
	for _, i := range learners {
		p, err := f.enrol(i, choose || f.options.Partial)
		if err != nil {
			return err
		}
		defer p.close()
		pupils = append(pupils, p)
	}
	solve := f.solve
	if choose {
		solve = f.solveChoosing
	}
	fitted, err := solve(ctx, pupils)
	if err == nil && f.options.Partial {
		err = f.keepShares(pupils)
	}
	if err != nil {
		return err
	}
	for _, p := range pupils {
		fitted[p.vertex.Name] = p.level.attach(fitted[p.vertex.Name])
		if p.vertex.Learns(graph.Supervised) {
			head := HeadReport{Name: p.vertex.Name, Rows: p.counts}
			if p.readout != nil {
				head.Fit = p.readout.Report
			}
			f.report.Heads = append(f.report.Heads, head)
		}
	}
	f.model, err = f.model.Replace(fitted)
	return err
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

// solve teaches the pupils, again for those whose solvers ask for it.
func (f *fit) solve(ctx context.Context, pupils []*pupil) (map[string]graph.Built, error) {
	fitted := map[string]graph.Built{}
	for len(pupils) > 0 {
		if err := f.teach(ctx, pupils, reading{}); err != nil {
			return nil, err
		}
		var again []*pupil
		for _, p := range pupils {
			switch op, err := p.accumulator.Finish(ctx); {
			case errors.Is(err, solvers.ErrAnotherPass):
				p.counts, again = RowCounts{}, append(again, p)
			case err != nil:
				return nil, p.blame(err)
			default:
				fitted[p.vertex.Name] = graph.Built{Op: op}
			}
		}
		pupils = again
	}
	return fitted, nil
}

// teach is present, and refuses a reading that leaves a pupil without rows.
func (f *fit) teach(ctx context.Context, pupils []*pupil, r reading) error {
	err := f.present(ctx, pupils, r)
	for i := 0; err == nil && i < len(pupils); i++ {
		err = pupils[i].counts.check(pupils[i].vertex.Name)
	}
	return err
}

// present streams the rows of a reading to the pupils.
func (f *fit) present(ctx context.Context, pupils []*pupil, r reading) error {
	r.pass.Training = true
	for _, p := range pupils {
		input, sides, _ := f.routing.reads(p.index)
		if p.readout != nil {
			r.pass.Resident, input = union(r.pass.Resident, input), nil
		}
		r.pass.Taps = union(r.pass.Taps, slices.Concat(input, sides))
	}
	targets := &targeter{plan: f.model.Plan(), taps: r.pass.Taps, buffers: map[*route]graph.Block{}}
	r.visit = func(from *piece, tile *graph.Tile) error {
		targets.read = nil
		for _, p := range pupils {
			var x mat.Matrix
			if source := p.vertex.In[0]; p.readout != nil {
				x = tile.Resident[slices.Index(r.pass.Resident, source)]
			} else if !p.vertex.Learns(graph.FromTargets) {
				x = tile.Taps[slices.Index(r.pass.Taps, source)].Dense()
			}
			if err := p.learn(f, from, tile, x, targets); err != nil {
				return err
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
