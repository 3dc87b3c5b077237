package graph

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
)

// branch is work that one core does while others do the rest of its level: a
// stage, a batch of tied sites or a loop.
type branch interface {
	// run takes the current block through its stages.
	run()
	// cost returns the work for each row, in values passed through a stateless node.
	cost() int
}

// level is branches that do not depend on each other.
type level struct {
	stages   []*stage // of all the branches
	branches []branch
	spare    int // the cost beside that of the heaviest branch
	job      *parallel.Job
}

func newLevel(stages []*stage, branches []branch) *level {
	l, heaviest := &level{stages: stages, branches: branches}, 0
	for _, b := range branches {
		l.spare, heaviest = l.spare+b.cost(), max(heaviest, b.cost())
	}
	l.spare -= heaviest
	if len(branches) > 1 {
		l.job = parallel.NewJob(func(k int) { branches[k].run() })
	}
	return l
}

func (l *level) run(rows int) {
	if l.job != nil && l.spare*rows >= branchWork {
		l.job.Run(len(l.branches))
		return
	}
	for _, b := range l.branches {
		b.run()
	}
}

// fewestSites is the smallest batch that is faster than its sites apart.
const fewestSites = MaxCalls / 2

// branchesOf gives kernels to stages that do not depend on each other. The sites
// of a tied [Batcher] form batches, and any other stage is a branch by itself.
func branchesOf(stages []*stage) (branches []branch) {
	var ties [][]*stage
	for _, st := range stages {
		sites := st.vertex.Sites
		if len(sites) == 0 || st.vertex.Traits.Batcher == nil {
			st.kernel, branches = st.vertex.Op.Kernel(), append(branches, st)
		} else if k := slices.IndexFunc(ties, func(tie []*stage) bool { return tie[0].vertex.Sites[0] == sites[0] }); k >= 0 {
			ties[k] = append(ties[k], st)
		} else {
			ties = append(ties, []*stage{st})
		}
	}
	for _, tie := range ties {
		for sites := range slices.Chunk(tie, MaxCalls) {
			if len(sites) >= fewestSites {
				branches = append(branches, &batch{sites: sites, kernel: sites[0].vertex.Traits.Batcher.BatchKernel()})
				continue
			}
			for _, st := range sites {
				st.kernel, branches = st.vertex.Op.Kernel(), append(branches, st)
			}
		}
	}
	return branches
}

// batch runs sites of one node together, so that they read its weights once.
type batch struct {
	sites  []*stage
	kernel BatchKernel
	calls  []Call
}

func (b *batch) cost() int { return len(b.sites) * b.sites[0].cost() }

func (b *batch) run() {
	b.calls = b.calls[:0]
	for _, st := range b.sites {
		if st.needed() && !st.computed { // a team may have batched it with other lanes
			st.computed, b.calls = true, append(b.calls, Call{&st.state, st.in, st.out})
		}
	}
	if len(b.calls) > 0 {
		b.kernel(b.calls)
	}
	for _, st := range b.sites {
		st.run()
	}
}
