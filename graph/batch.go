package graph

import "context"

// laneBatch runs up to [MaxCalls] lanes on one goroutine. They go through the graph together,
// level by level, so that a [Batcher] gets all of them in one call and reads its weights
// once.
type laneBatch struct {
	task     *Task
	schedule *schedule
	runners  []*runner
	kernels  map[int]BatchKernel // by node
	active   []*runner
	calls    []Call
}

func (b *laneBatch) advance(ctx context.Context, lanes []*Lane) {
	for len(b.runners) < len(lanes) {
		b.runners = append(b.runners, newRunner(b.task, b.schedule))
	}
	if len(lanes) == 1 {
		b.runners[0].advance(ctx, lanes[0])
		return
	}
	for k, lane := range lanes {
		b.runners[k].bind(ctx, lane)
	}
	for ctx.Err() == nil {
		b.active = b.active[:0]
		for _, r := range b.runners[:len(lanes)] {
			if r.load() {
				b.active = append(b.active, r)
			}
		}
		if len(b.active) == 0 {
			return
		}
		for k, l := range b.active[0].levels {
			for _, n := range l.nodes {
				if !n.onLoop {
					b.runBatcher(n.index)
				}
			}
			for _, r := range b.active {
				r.runLevel(k)
			}
		}
		for _, r := range b.active {
			r.store()
		}
	}
}

// runBatcher computes a node for every active lane in one call, if it is a [Batcher]. Each
// runner then only checks the node's output.
func (b *laneBatch) runBatcher(node int) {
	op := b.schedule.nodes[node].Traits.Batcher
	if op == nil {
		return
	}
	if b.kernels[node] == nil {
		b.kernels[node] = op.BatchKernel()
	}
	b.calls = b.calls[:0]
	for _, r := range b.active {
		if n := r.nodes[node]; r.rows > 0 && n.needed() {
			n.computed, n.state.Step = true, r.step()
			b.calls = append(b.calls, Call{&n.state, n.in, n.out})
		}
	}
	if len(b.calls) > 0 {
		b.kernels[node](b.calls)
	}
}

// minBatchedSites is the smallest batch that is faster than running its sites one by one.
const minBatchedSites = MaxCalls / 2

// siteBatch runs tied sites in one call of their [BatchKernel], so that it reads their
// weights once.
type siteBatch struct {
	sites  []*boundNode
	kernel BatchKernel
	calls  []Call
}

func (b *siteBatch) cost() int { return len(b.sites) * b.sites[0].cost() }

func (b *siteBatch) run() {
	b.calls = b.calls[:0]
	for _, n := range b.sites {
		if n.needed() && !n.computed { // a laneBatch may already have computed it
			n.computed, b.calls = true, append(b.calls, Call{&n.state, n.in, n.out})
		}
	}
	if len(b.calls) > 0 {
		b.kernel(b.calls)
	}
	for _, n := range b.sites {
		n.run()
	}
}
