package graph

import "slices"

// loop runs nodes that depend on each other through delays. It takes a whole block,
// as any branch does, and goes down it a row at a time: the delays recall their
// rows, the other nodes follow in order, and the delays then store the new rows.
type loop struct {
	stages []*stage
	delays []*stage
	levels []*level // the delays are the last
	// views are the stages' inputs and outputs, which point at the current row, and
	// blocks are what they were before.
	views  []*Block
	blocks []Block
}

// newLoop takes a loop's stages in the order of the plan.
func newLoop(stages []*stage) *loop {
	l, depths := &loop{stages: stages}, map[int]int{}
	var levels [][]*stage
	for _, st := range stages {
		l.views = append(l.views, &st.out)
		for k := range st.in {
			l.views = append(l.views, &st.in[k])
		}
		if len(st.vertex.Late) > 0 {
			l.delays = append(l.delays, st)
			continue
		}
		depth := 0
		for _, source := range st.sources {
			depth = max(depth, depths[source])
		}
		if depth == len(levels) {
			levels = append(levels, nil)
		}
		levels[depth], depths[st.index] = append(levels[depth], st), depth+1
	}
	for _, members := range append(levels, l.delays) {
		l.levels = append(l.levels, newLevel(members, branchesOf(members)))
	}
	l.blocks = make([]Block, len(l.views))
	return l
}

func (l *loop) cost() (total int) {
	for _, st := range l.stages {
		total += st.cost()
	}
	return total
}

func (l *loop) run() {
	for k, view := range l.views {
		l.blocks[k] = *view
	}
	for _, st := range l.stages {
		st.err = nil
	}
	for r := range l.blocks[0].Rows {
		for k, view := range l.views {
			view.Rows, view.Data = 1, l.blocks[k].Row(r)
		}
		if failed := l.step(); failed != nil {
			failed.good = r
			break
		}
	}
	for k, view := range l.views {
		*view = l.blocks[k]
	}
}

// step takes one row round the loop. It returns the first stage that failed, or nil.
func (l *loop) step() *stage {
	for _, st := range l.delays {
		st.vertex.Traits.Recaller.Recall(&st.state, st.out.Data)
	}
	for _, level := range l.levels {
		level.run(1)
		if k := slices.IndexFunc(level.stages, func(st *stage) bool { return st.err != nil }); k >= 0 {
			for _, st := range level.stages[k+1:] {
				st.err = nil
			}
			return level.stages[k]
		}
	}
	for _, st := range l.stages {
		st.state.Step++
	}
	return nil
}
