package graph

import "context"

// team runs a few lanes on one goroutine. They go through the graph level by
// level together, so that a [Batcher] gets all of them in one call.
type team struct {
	task     *Task
	schedule *schedule
	runners  []*runner
	kernels  map[int]BatchKernel // by node
	active   []*runner
	calls    []Call
}

func (t *team) advance(ctx context.Context, lanes []*Lane) {
	for len(t.runners) < len(lanes) {
		t.runners = append(t.runners, newRunner(t.task, t.schedule))
	}
	if len(lanes) == 1 {
		t.runners[0].advance(ctx, lanes[0])
		return
	}
	for k, lane := range lanes {
		t.runners[k].bind(ctx, lane)
	}
	for ctx.Err() == nil {
		t.active = t.active[:0]
		for _, r := range t.runners[:len(lanes)] {
			if r.load() {
				t.active = append(t.active, r)
			}
		}
		if len(t.active) == 0 {
			return
		}
		for k, l := range t.active[0].levels {
			for _, st := range l.stages {
				if !st.looped {
					t.batch(st.index)
				}
			}
			for _, r := range t.active {
				r.runLevel(k)
			}
		}
		for _, r := range t.active {
			r.store()
		}
	}
}

// batch computes a node for every lane, if it is a Batcher.
func (t *team) batch(node int) {
	op := t.schedule.nodes[node].Traits.Batcher
	if op == nil {
		return
	}
	if t.kernels[node] == nil {
		t.kernels[node] = op.BatchKernel()
	}
	t.calls = t.calls[:0]
	for _, r := range t.active {
		if st := r.stages[node]; r.rows > 0 && st.needed() {
			st.computed, st.state.Step = true, r.step()
			t.calls = append(t.calls, Call{&st.state, st.in, st.out})
		}
	}
	if len(t.calls) > 0 {
		t.kernels[node](t.calls)
	}
}
