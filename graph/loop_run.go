package graph

import "slices"

// loop runs nodes that depend on each other through delays. It takes a whole block,
// as any branch does, and goes down it a row at a time: the delays recall their
// rows, the other nodes follow in order, and the delays then store the new rows.
type loop struct {
	nodes  []*boundNode
	delays []*boundNode
	levels []*level // the delays are the last
	// views are the nodes' inputs and outputs. During a run they point at the current
	// row, and blocks keeps the whole blocks that they held before.
	views  []*Block
	blocks []Block
}

// newLoop takes a loop's nodes in the order of the plan.
func newLoop(nodes []*boundNode) *loop {
	l, depths := &loop{nodes: nodes}, map[int]int{}
	var levels [][]*boundNode
	for _, n := range nodes {
		l.views = append(l.views, &n.out)
		for k := range n.in {
			l.views = append(l.views, &n.in[k])
		}
		if len(n.vertex.Late) > 0 {
			l.delays = append(l.delays, n)
			continue
		}
		depth := 0
		for _, source := range n.sources {
			depth = max(depth, depths[source])
		}
		if depth == len(levels) {
			levels = append(levels, nil)
		}
		levels[depth], depths[n.index] = append(levels[depth], n), depth+1
	}
	for _, members := range append(levels, l.delays) {
		l.levels = append(l.levels, newLevel(members, branchesOf(members)))
	}
	l.blocks = make([]Block, len(l.views))
	return l
}

func (l *loop) cost() (total int) {
	for _, n := range l.nodes {
		total += n.cost()
	}
	return total
}

func (l *loop) run() {
	for k, view := range l.views {
		l.blocks[k] = *view
	}
	for _, n := range l.nodes {
		n.err = nil
	}
	for r := range l.blocks[0].Rows {
		for k, view := range l.views {
			view.Rows, view.Data = 1, l.blocks[k].Row(r)
		}
		if failed := l.step(); failed != nil {
			failed.goodRows = r
			break
		}
	}
	for k, view := range l.views {
		*view = l.blocks[k]
	}
}

// step takes one row round the loop. It returns the first node that failed, or nil.
func (l *loop) step() *boundNode {
	for _, n := range l.delays {
		n.vertex.Traits.Recaller.Recall(&n.state, n.out.Data)
	}
	for _, level := range l.levels {
		level.run(1)
		if k := slices.IndexFunc(level.nodes, func(n *boundNode) bool { return n.err != nil }); k >= 0 {
			for _, n := range level.nodes[k+1:] {
				n.err = nil
			}
			return level.nodes[k]
		}
	}
	for _, n := range l.nodes {
		n.state.Step++
	}
	return nil
}
